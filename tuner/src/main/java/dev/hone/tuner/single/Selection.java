package dev.hone.tuner.single;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.fusion.FusionPrinter;
import dev.hone.codegen.profile.ProfiledKernel;
import dev.hone.codegen.reference.References;
import dev.hone.codegen.schedule.DistinctStage;
import dev.hone.codegen.schedule.KnobNames;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.ScheduleSpace;
import dev.hone.codegen.schedule.Scheduler;
import dev.hone.codegen.schedule.Tunable;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Suggestions;
import dev.hone.model.Candidate;
import dev.hone.model.Checked;
import dev.hone.model.Code;
import dev.hone.model.Contents;
import dev.hone.model.Domain;
import dev.hone.model.Extent;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Reference;
import dev.hone.model.Report;
import dev.hone.model.Role;
import dev.hone.model.Scalar;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.node.Machine;
import dev.hone.runner.Reply;
import dev.hone.runner.SingleRun;
import dev.hone.tuner.kernel.Instance;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.kernel.RunOptions;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.program.CheckedLaunch;
import dev.hone.tuner.program.Printer;
import dev.hone.tuner.program.TensorProgram;
import dev.hone.tuner.report.Breakdown;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One kernel at one shape, with the values and the schedule that the user chose. */
public final class Selection {
    private static final Pattern IDENTIFIER = Pattern.compile("\\w+", Pattern.UNICODE_CHARACTER_CLASS);

    private final Instance instance;

    /** The kernel specialized at the size that it is called at. */
    private final Instance exact;

    private final Target target;
    private final Optional<CheckedLaunch> checkedLaunch;
    private final ScheduleSpace schedules;
    private final Map<String, String> knobs;

    /** Those among the values of the kernel's own names, which may be tiles. */
    private final List<Long> integers;

    private final EmittedKernel emitted;

    /**
     * Takes defaults for what is not chosen.
     *
     * @param settings values for the kernel's own names and for the schedule's knobs
     * @param inputShapes of the inputs that are given, which may tell the shape
     */
    public Selection(
            Kernel kernel,
            Shape shape,
            Map<String, String> settings,
            Map<String, List<Long>> inputShapes,
            Target target) {
        this.target = target;
        Map<String, Scalar> own = new LinkedHashMap<>();
        // What cannot be a name in a source is checked as a knob, so that a misspelt one gets the right suggestion.
        Maps.filterKeys(settings, IDENTIFIER.asMatchPredicate()::test)
                .forEach((name, value) -> own.put(name, scalar(name, value)));
        integers = own.values().stream()
                .flatMap(value -> value instanceof Scalar.Int(long integer) && integer <= Integer.MAX_VALUE
                        ? Stream.of(integer)
                        : Stream.empty())
                .toList();
        RunOptions.Call call = new RunOptions(kernel, shape, own, inputShapes).call();
        instance = call.instance();
        exact = instance.at(call.size());
        schedules = instance.standard().on(target.device(), target.threads());
        checkedLaunch = instance.standard().checkedOn(target.device());
        knobs = Maps.filterKeys(settings, name -> !own.containsKey(name));
        if (!knobs.isEmpty() && !knobs.equals(schedules.unscheduled())) {
            Map<String, Tunable> known = Maps.uniqueIndex(offered(), Tunable::name);
            knobs.forEach((name, value) -> {
                requireKnown("setting", name, List.copyOf(known.keySet()));
                // Emitting would not notice a bad value of a knob that is inactive.
                var _ = requireNonNull(known.get(name)).knob().parse(name, value);
            });
        }
        emitted = schedules.emit(knobs);
    }

    /** The function's knobs, and those of its stages if a setting names one. */
    private List<Tunable> offered() {
        List<Tunable> offered = new ArrayList<>(schedules.knobs());
        if (schedules instanceof Scheduler<?, ?> scheduler
                && knobs.keySet().stream()
                        .anyMatch(name -> KnobNames.isOfStage(name) || Scheduler.BY_STAGE.containsKey(name))) {
            offered.add(new Tunable(Knobs.SHARED, Knobs.SHARED.name(), List.of("true", "false"), Map.of()));
            for (DistinctStage stage : scheduler.distinctStages()) {
                new TensorProgram(stage.graph())
                        .on(target.device(), target.threads())
                        .knobs()
                        .forEach(knob -> offered.add(new Tunable(
                                knob.knob(), KnobNames.ofStage(stage.number(), knob.name()), knob.values(), Map.of())));
            }
        }
        return offered;
    }

    private static void requireKnown(String what, String name, List<String> known) {
        if (!known.contains(name)) {
            String hint = Suggestions.nearest(name, known)
                    .map(nearest -> "did you mean `" + nearest + "`?")
                    .orElse(known.isEmpty() ? "it has none" : "it has " + String.join(", ", known));
            throw HoneException.usage("the kernel has no %s `%s`; %s".formatted(what, name, hint));
        }
    }

    private static Scalar scalar(String name, String text) {
        if (text.matches("(?i)true|false")) {
            return new Scalar.Bool(Boolean.parseBoolean(text));
        }
        try {
            return text.matches("[-+]?[0-9]+")
                    ? new Scalar.Int(Long.parseLong(text))
                    : new Scalar.Real(Double.parseDouble(text.replaceFirst("inf$", "Infinity")));
        } catch (NumberFormatException _) {
            throw HoneException.usage("%s needs a number, true or false, not '%s'".formatted(name, text));
        }
    }

    /** The MLIR of the reference lowering: a tensor function's own, and for any other kernel its reference's. */
    public String linalg() {
        if (exact.standard() instanceof TensorProgram(Graph graph)) {
            return References.plain(graph).code().mlir();
        }
        if (exact.oracle(target.device()) instanceof Reference reference) {
            return reference.plain().mlir();
        }
        throw HoneException.usage(
                "an Ave kernel has no linalg stage of its own, and `%s` has no reference".formatted(instance.kernel()));
    }

    /** A tensor function's stages, after the chosen fusions. */
    public String stages() {
        return FusionPrinter.print(scheduler().stages(knobs));
    }

    private Scheduler<?, ?> scheduler() {
        if (schedules instanceof Scheduler<?, ?> scheduler) {
            return scheduler;
        }
        throw HoneException.usage(
                "`%s` is an Ave kernel, and only a tensor function has stages".formatted(instance.kernel()));
    }

    public List<String> warnings() {
        return instance.standard().warnings();
    }

    public Code code() {
        return emitted.code();
    }

    /** At the size that it is called at. */
    public Signature signature() {
        return exact.standard().signature().withSizes(Lists.transform(instance.sizes(), Extent.Symbol::name));
    }

    /** For a person, unless the shape is exact. */
    public Optional<String> describeCall() {
        List<String> ranged = instance.shape().ranged();
        return Optional.of("this is the code for %s, called with %s"
                        .formatted(
                                instance.shape(),
                                ranged.stream()
                                        .map(name -> name + "=" + size(name))
                                        .collect(joining(","))))
                .filter(_ -> !ranged.isEmpty());
    }

    private long size(String name) {
        return exact.shape().bounds(name).min();
    }

    private List<Contents> contents() {
        return Stream.concat(
                        exact.contents().stream(),
                        instance.sizes().stream().map(size -> new Contents.Size(size(size.name()))))
                .toList();
    }

    private List<TensorType> printed(EmittedKernel code) {
        return code.printed().stream()
                .map(type -> type.at(size -> size(size.name())))
                .toList();
    }

    /** The inputs that {@link #run} draws at random, given those that the user supplies. */
    public List<String> seededInputs(Set<String> given) {
        List<Signature.Parameter> inputs = signature().having(Role::isInput);
        List<Contents> contents = exact.contents();
        return IntStream.range(0, contents.size())
                .filter(index -> !(contents.get(index) instanceof Contents.Given))
                .mapToObj(index -> inputs.get(index).name())
                .filter(name -> !given.contains(name))
                .toList();
    }

    /** Runs the kernel once, in checked mode or not, and returns the buffers that it writes. */
    public List<Tensor> run(Machine machine, Map<String, Tensor> given, boolean checked, Printer printer) {
        EmittedKernel chosen = checked ? checkedLaunch.map(CheckedLaunch::emit).orElse(emitted) : emitted;
        requireRoom(chosen);
        List<Tensor> inputs = inputs(given, List.of());
        Reply reply = machine.attempt(
                chosen.code(),
                signature(),
                inputs,
                printed(chosen),
                instance.standard().printingTo(printer, target.device()));
        if (reply instanceof Reply.Ran ran) {
            requireSuccess(ran, chosen);
            return ran.outputs();
        }
        Failure failure = ((Reply.Failed) reply).failure();
        String message = "the kernel " + failure.kind().phrase() + ": " + failure.message();
        Optional<EmittedKernel> explanation =
                failure.kind() == Failure.Kind.CRASH ? checkedLaunch.map(CheckedLaunch::emit) : Optional.empty();
        if (explanation.isEmpty()) {
            throw HoneException.environment(message);
        }
        EmittedKernel slow = explanation.get();
        if (machine.attempt(slow.code(), signature(), inputs, printed(slow), _ -> {}) instanceof Reply.Ran again) {
            requireSuccess(again, slow, "note: " + message + ", and this is what checked mode then found");
        }
        throw HoneException.input(message);
    }

    /** Times a tensor function's stages, and measures their roofs. */
    public Breakdown profile(Machine machine, Map<String, Tensor> given, Consumer<String> warnings) {
        ProfiledKernel kernel = scheduler().profile(knobs);
        instance.standard().print().ifPresent(print -> {
            throw new CompileException(Diagnostic.error(
                    print,
                    "a function that prints cannot be profiled",
                    "it is called many times, so leave `print` out"));
        });
        if (!exact.shape().equals(instance.typicalSize())) {
            throw HoneException.usage(
                    "code for a range is profiled at its typical size, and this is %s; give that size after an @ in --shape"
                            .formatted(exact.shape()));
        }
        EmittedKernel timed = kernel.known().isPresent() ? emitted : kernel.emitted();
        requireRoom(timed);
        // As in tuning. A deep model would otherwise saturate, and its subnormal numbers make some stages many times
        // slower.
        List<Domain> smallWeights = HoneException.unlessThrown(
                        () -> exact.domains(exact.contents()).all())
                .orElse(List.of());
        return new LiveProfile(machine, target, warnings)
                .measure(kernel, timed, signature(), inputs(given, smallWeights));
    }

    /** @param domains of the first inputs, or of none */
    private List<Tensor> inputs(Map<String, Tensor> given, List<Domain> domains) {
        List<Signature.Parameter> parameters = signature().having(Role::isInput);
        List<String> names = exact.standard().signature().having(Role::isInput).stream()
                .map(Signature.Parameter::name)
                .toList();
        given.keySet().forEach(name -> requireKnown("input", name, names));
        List<Contents> contents = contents();
        return IntStream.range(0, parameters.size())
                .mapToObj(index -> {
                    Signature.Parameter input = parameters.get(index);
                    Tensor tensor = given.get(input.name());
                    return tensor == null
                            ? SingleRun.seeded(
                                    input.type(),
                                    contents.get(index),
                                    index < domains.size() ? domains.get(index) : Domain.ANY,
                                    index)
                            : instance.kernel().fit(tensor, input);
                })
                .toList();
    }

    static void requireSuccess(Reply.Ran ran, EmittedKernel code, String... notes) {
        if (ran.status() != 0) {
            Diagnostic check = code.checks().get(ran.status() - 1);
            String message = Checked.fill(check.message(), ran.result().details());
            throw new CompileException(new Diagnostic(check.span(), message, check.notes()).withNotes(List.of(notes)));
        }
    }

    /** Tensors travel to the runner and back as arrays, and both processes hold them. */
    private void requireRoom(EmittedKernel chosen) {
        Signature signature = signature();
        target.requireMemory(
                "running " + instance.kernel().name(),
                8.0 * signature.bytes() + (double) chosen.code().scratchBytes());
        for (TensorType type : Iterables.concat(signature.all(), printed(chosen))) {
            if (type.bytes() > Integer.MAX_VALUE / 2) {
                throw HoneException.input(
                        "`hone run` takes, prints and returns tensors of under 1 GiB, and " + type + " is larger");
            }
        }
    }

    /**
     * Puts the candidate through a finalist's checks. Its reference is the one that tuning uses, which tuned values do
     * not change. Code for a range is checked throughout it, and timed at its typical size.
     */
    public Report.Finals verify(Machine machine) {
        Plan plan = new Plan(instance.kernel().at(instance.shape()), target);
        if (!plan.problemAt(exact.shape()).signature().all().equals(signature().all())) {
            throw HoneException.usage(
                    "--verify takes values only for tuned names and for the schedule, and none that changes a parameter's type");
        }
        Candidate chosen = new Candidate(
                "chosen",
                code(),
                checkedLaunch.map(CheckedLaunch::described),
                plan.rewrite(instance.concrete().standard(), "chosen"));
        return new Verification(machine, plan, chosen).run(exact.shape(), knobs, integers);
    }
}
