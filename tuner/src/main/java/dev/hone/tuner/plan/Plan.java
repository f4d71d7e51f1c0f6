package dev.hone.tuner.plan;

import com.google.common.cache.CacheBuilder;
import dev.hone.codegen.profile.ProfiledKernel;
import dev.hone.codegen.schedule.ScheduleSpace;
import dev.hone.codegen.schedule.Scheduler;
import dev.hone.model.Candidate;
import dev.hone.model.Checked;
import dev.hone.model.Code;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.Extent;
import dev.hone.model.HoneException;
import dev.hone.model.KeyBuilder;
import dev.hone.model.Oracle;
import dev.hone.model.Problem;
import dev.hone.model.Rewrite;
import dev.hone.model.Signature;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.domain.Domains;
import dev.hone.tuner.kernel.Instance;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.program.CheckedLaunch;
import dev.hone.tuner.program.Program;
import dev.hone.tuner.range.CheckedSizes;
import dev.hone.tuner.range.RangeGrid;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.search.Space;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One kernel at one shape on one target. Every candidate is checked against one reference, so a tuned value that
 * changes the result is found out. Code for a range is searched, checked and timed at its typical size.
 */
public final class Plan {
    /** A reference within these limits compiles and runs in some tens of milliseconds. */
    private static final long CHEAP_CHARACTERS = 30_000;

    private static final long CHEAP_BYTES = 4L << 20;

    /** A count, or a register tile's rows and vectors. */
    private static final Pattern TILE = Pattern.compile("(\\d{1,9})(?:x(\\d{1,9}))?");

    /** A program, and what all its candidates share. */
    private record Variant(ScheduleSpace schedules, Optional<CheckedLaunch> checkedLaunch, List<Long> tiles) {
        Variant(Program program, Target target) {
            this(
                    program.on(target.device(), target.threads()),
                    program.checkedOn(target.device()),
                    program.tiles().toList());
        }

        Optional<Checked> checked() {
            return checkedLaunch.map(CheckedLaunch::described);
        }
    }

    private final Instance instance;
    private final Target target;
    private final Optional<Shape> range;
    private final Map<Map<String, String>, Variant> variants = softCache();
    private final Map<Map<String, String>, Optional<Rewrite>> rewrites = softCache();

    /** A final, its record and the export each ask again for the default and the winner. */
    private final Map<Configuration, Candidate> recent = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumSize(4)
            .softValues()
            .<Configuration, Candidate>build()
            .asMap();

    private final Domains domains;
    private final Problem problem;
    private final Space space;
    private final Map<String, String> unscheduled;
    private final double operations;
    private final double checkingBytes;

    public Plan(Instance instance, Target target) {
        this(instance, target, Optional.empty());
    }

    private Plan(Instance instance, Target target, Optional<Shape> range) {
        this.instance = instance;
        this.target = target;
        this.range = range;
        ProblemAtSize typical = ProblemAtSize.of(instance, instance.concrete(), target);
        checkingBytes = typical.checkingBytes();
        domains = typical.domains();
        problem = instance.sizes().isEmpty()
                ? typical.problem()
                : typical.problem().withKey(rangedKey(typical.problem()));
        ScheduleSpace schedules = instance.standard().on(target.device(), target.threads());
        space = new Space(instance.variantSet(), schedules.knobs());
        unscheduled = schedules.unscheduled();
        operations = schedules.matmulOperations();
    }

    /** A candidate's code shows an edit to its own program at any size. One to another that it is checked against may not show at the typical. */
    private String rangedKey(Problem typical) {
        List<Shape> others = instance.isOwnReference() ? List.of() : RangeGrid.samples(instance.shape());
        return new KeyBuilder()
                .add(typical.key(), instance.sizes().stream().map(Extent::of).toList())
                .each(others, (key, size) -> key.add(problemAt(size).key()))
                .build();
    }

    /**
     * A plan for each exact shape of each kernel, and for each anchor of its ranges. A shape that cannot be planned does not stop
     * the others.
     */
    public static List<Plan> all(List<Kernel> kernels, Target target, Consumer<HoneException> errors) {
        List<Plan> plans = new ArrayList<>();
        for (Kernel kernel : kernels) {
            for (Shape shape : kernel.shapes()) {
                try {
                    plans.addAll(
                            shape.isRanged()
                                    ? anchors(kernel, shape, target)
                                    : List.of(new Plan(kernel.at(shape), target)));
                } catch (HoneException error) {
                    errors.accept(error);
                }
            }
        }
        return plans;
    }

    private static List<Plan> anchors(Kernel kernel, Shape range, Target target) {
        // An error then names the user's range, and a cure for that.
        Instance whole = kernel.at(range);
        List<Instance> anchors = RangeGrid.anchors(range).stream()
                .map(anchor -> kernel.at(anchor).requireBuffersOf(whole))
                .toList();
        // A range that is too large for the machine is refused before anything is tuned.
        Instance last = anchors.getLast();
        var _ = ProblemAtSize.of(last, last.at(range.corners().getLast()), target);
        return anchors.stream()
                .map(anchor -> new Plan(anchor, target, Optional.of(range)))
                .toList();
    }

    /** The same problem on another device. */
    public Plan on(Device device) {
        return device.equals(target.device())
                ? this
                : new Plan(
                        instance,
                        new Target(
                                device,
                                target.toolchain(),
                                target.memoryBytes(),
                                target.threads(),
                                target.trialTime(),
                                target.cache()),
                        range);
    }

    /** About what the checks take of a worker's memory. */
    public double checkingBytes() {
        return checkingBytes;
    }

    /** Refuses a machine whose memory is too small for the checks. */
    public void requireRoom(long memoryBytes) {
        Target.requireMemory("checking " + subject(), checkingBytes, memoryBytes);
    }

    public Instance instance() {
        return instance;
    }

    public Target target() {
        return target;
    }

    /** What its winner is stored under. */
    public Winner.Origin origin(Path project) {
        return new Winner.Origin(project.toString(), target.threads(), target.trialTime(), target.cache());
    }

    public Subject subject() {
        return new Subject(
                instance.kernel().name(),
                instance.shape().toString(),
                target.device().name());
    }

    /** The user's range, if this was planned as one of its anchors. */
    public Optional<Shape> range() {
        return range;
    }

    public Problem problem() {
        return problem;
    }

    /** What its candidates meet at an exact shape within its ranges. That is the same for all anchors of a range. */
    public Problem problemAt(Shape size) {
        return instance.sizes().isEmpty()
                ? problem
                : ProblemAtSize.of(instance, instance.at(size), target).problem();
    }

    /** Of its candidates' code. Unlike the problem's, its types may be ranged. */
    public Signature signature() {
        return instance.sizes().isEmpty()
                ? problem.signature()
                : instance.standard().signature();
    }

    /** Where a configuration's code is checked, before it serves some part of its ranges. */
    public CheckedSizes checkedSizes(Configuration configuration) {
        long characters =
                problem.oracle().kernels().stream().mapToLong(Code::size).sum();
        boolean cheap = characters <= CHEAP_CHARACTERS && problem.signature().bytes() <= CHEAP_BYTES;
        // A model's tails are Hone's own, and all inputs would cost each part as much as a final.
        return new CheckedSizes(List.copyOf(tiles(configuration)), cheap, cheap || !instance.isOwnReference());
    }

    /** The numbers at whose multiples a configuration's loops may change course: its tiles, blocks and tuned values. */
    public SortedSet<Long> tiles(Configuration configuration) {
        Stream<String> knobs = schedules(configuration) instanceof Scheduler<?, ?> scheduler
                ? scheduler.schedule(configuration.knobs()).stages().values().stream()
                        .flatMap(stage -> stage.values().stream())
                : configuration.knobs().values().stream();
        long lanes = target.device() instanceof CpuDevice cpu ? cpu.vectorBits() / Float.SIZE : 1;
        SortedSet<Long> tiles = new TreeSet<>(variantOf(configuration).tiles);
        Stream.concat(knobs, configuration.variant().values().stream())
                .map(TILE::matcher)
                .filter(Matcher::matches)
                .forEach(tile -> {
                    tiles.add(Long.parseLong(tile.group(1)));
                    Optional.ofNullable(tile.group(2)).ifPresent(vectors -> tiles.add(Long.parseLong(vectors) * lanes));
                });
        return tiles;
    }

    /** Whether candidates are only compared with the default configuration. */
    public boolean isConsistencyOnly() {
        return problem.oracle() instanceof Oracle.Baseline;
    }

    public Space space() {
        return space;
    }

    /** The multiplications and additions of the kernel's matmuls, or 0 if they cannot be counted. */
    public double operations() {
        return operations;
    }

    /** The default variant with no schedule: slow, and right if anything is. */
    public Configuration safeDefault() {
        return new Configuration(space.defaults().variant()).with(unscheduled);
    }

    public boolean offers(Configuration configuration) {
        return space.contains(configuration) || configuration.equals(safeDefault()) || isAssembled(configuration);
    }

    /** Whether it is made of its stages' own configurations. */
    private boolean isAssembled(Configuration configuration) {
        return configuration.values().entrySet().containsAll(Scheduler.BY_STAGE.entrySet())
                && configuration
                        .variant()
                        .keySet()
                        .equals(space.defaults().variant().keySet())
                && space.contains(space.defaults().with(configuration.variant()));
    }

    /** Of the program with a configuration's tuned values. */
    ScheduleSpace schedules(Configuration configuration) {
        return variantOf(configuration).schedules;
    }

    /** Throws a {@link HoneException} if the source is not valid with the configuration's tuned values. */
    public Candidate candidate(Configuration configuration) {
        return recent.computeIfAbsent(configuration, this::emit);
    }

    private Candidate emit(Configuration configuration) {
        Variant built = variantOf(configuration);
        Code code = built.schedules.emit(configuration.knobs()).code();
        target.requireMemory(subject().toString(), (double) problem.signature().bytes() + (double) code.scratchBytes());
        return new Candidate(
                Keys.candidate(problem.key(), code, built.checked()),
                code,
                built.checked(),
                rewrites.computeIfAbsent(
                        configuration.variant(),
                        variant -> rewrite(
                                instance.concrete().program(instance.variant(variant)),
                                new Configuration(new LinkedHashMap<>(variant)).toString())));
    }

    /** A tensor function's code for a configuration, with a timer for each stage. Empty for an Ave kernel. */
    public Optional<ProfiledKernel> profiled(Configuration configuration) {
        return variantOf(configuration).schedules instanceof Scheduler<?, ?> scheduler
                ? Optional.of(scheduler.profile(configuration.knobs()))
                : Optional.empty();
    }

    /** What the checker needs to know of one of the kernel's programs at the problem's size, unless that is the reference. */
    public Optional<Rewrite> rewrite(Program program, String label) {
        String source = instance.kernel().source().text();
        String key = Keys.of(problem.key(), subject().kernel(), subject().shape(), source, label);
        return domains.rewrite(key, label, program.form());
    }

    /** A stored result's candidate, if the configuration is still on offer and still gives that key. */
    public Optional<Candidate> current(Configuration configuration, String key) {
        return offered(configuration).filter(candidate -> candidate.key().equals(key));
    }

    /** Empty if the configuration is not on offer, or gives no code. */
    public Optional<Candidate> offered(Configuration configuration) {
        return offers(configuration) ? HoneException.unlessThrown(() -> candidate(configuration)) : Optional.empty();
    }

    /** Whether the source is valid with the configuration's tuned values. */
    public boolean builds(Configuration configuration) {
        return HoneException.unlessThrown(() -> variantOf(configuration)).isPresent();
    }

    private static <K, V> Map<K, V> softCache() {
        return CacheBuilder.newBuilder().softValues().<K, V>build().asMap();
    }

    private Variant variantOf(Configuration configuration) {
        return variants.computeIfAbsent(
                configuration.variant(), variant -> new Variant(instance.program(instance.variant(variant)), target));
    }
}
