package dev.hone.runner;

import dev.hone.model.Contents;
import dev.hone.model.Elements;
import dev.hone.model.Failure;
import dev.hone.model.Oracle;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Writes a fixture: draws inputs, runs the oracle on them and works out what the outputs may be. */
final class FixtureWriter implements AutoCloseable {
    /** Very large inputs have this power of their size tried first, which leaves a rewrite room to multiply in another order. */
    private static final double HEADROOM = 1.5;

    private final Request.Prepare request;
    private final Problem problem;
    private final Fixture fixture;
    private final InputSet set;
    private final Arena arena;
    private final OracleRun oracle;
    private final Inputs source;
    private final FixtureCache cache;
    private final List<String> warnings = new ArrayList<>();
    private String fault = "";
    private List<InputRecipe> recipes = List.of();
    private List<Elements> inputs = List.of();
    private final Map<Integer, Changes> changes = new HashMap<>();

    /** Keeps the inputs in the cache. */
    private Arena drawn = Arena.ofConfined();

    FixtureWriter(HostKernels hostKernels, FixtureCache cache, Request.Prepare request, Arena arena) {
        this.cache = cache;
        cache.makeRoom(request.fixture());
        this.request = request;
        this.arena = arena;
        problem = request.problem();
        fixture = request.fixture();
        set = fixture.set();
        oracle = switch (problem.oracle()) {
            case Reference reference -> new ReferenceRun(hostKernels, arena, request, reference);
            case Oracle.Baseline baseline -> new BaselineRun(hostKernels, arena, request, baseline.checked());
        };
        source = new Inputs(problem, request.draw(), oracle, request.given());
    }

    @SuppressWarnings("MustBeClosedChecker") // The next draw closes it, or else the writer does.
    private List<Elements> draw(List<InputRecipe> next) {
        drawn.close();
        drawn = Arena.ofConfined();
        recipes = next;
        inputs = cache.newInputs(drawn, fixture, next);
        return inputs;
    }

    @Override
    public void close() {
        drawn.close();
    }

    Reply run() throws IOException {
        if (set == InputSet.INTEGERS && !hasExactCheck()) {
            return skipped();
        }
        for (double scale : source.scales()) {
            if (set == InputSet.HUGE
                    && runOracle(HEADROOM * scale).filter(this::canJudgeAll).isEmpty()) {
                continue;
            }
            Optional<List<Tolerances>> outputs = runOracle(scale);
            if (outputs.isEmpty()) {
                continue;
            }
            boolean provisional = set != InputSet.INTEGERS && !needsProbes(outputs.get());
            if (set != InputSet.INTEGERS && !provisional) {
                oracle.probe(outputs.get(), disturbedInputs());
            }
            if (source.scales().getLast() == scale || canJudgeAll(outputs.get())) {
                return finish(outputs.get(), provisional);
            }
        }
        return request.draw().isFirst() ? refusal(oracle.explain(fault) + describePositions()) : skipped();
    }

    /**
     * Probes take most of the time, and only widen what is allowed. So they wait for a candidate that fails without them,
     * unless they decide a warning or the choice of inputs.
     */
    private boolean needsProbes(List<Tolerances> outputs) {
        return request.probed()
                || problem.oracle().traits().rounding() == 0
                || source.scales().size() > 1
                || (!set.isEdgeCase() && outputs.stream().anyMatch(Tolerances::overflows));
    }

    /** The oracle's outputs on the first inputs that it accepts. */
    private Optional<List<Tolerances>> runOracle(double scale) {
        for (Inputs.Attempt attempt : source.attempts()) {
            Optional<String> failure = oracle.run(draw(source.recipes(scale, attempt)));
            if (failure.isPresent()) {
                fault = fault.isEmpty() ? failure.get() : fault;
                continue;
            }
            List<Tolerances> outputs = oracle.outputs();
            findChanges(outputs);
            if (set != InputSet.INTEGERS || outputs.stream().allMatch(Tolerances::isExact)) {
                if (request.draw().isFirst()
                        && !fault.isEmpty()
                        && Input.of(problem).stream().anyMatch(input -> input.isFreeInteger() && input.isDrawn())) {
                    warnings.add(
                            "with integers in [0, 8) the kernel fails (%s), so they were drawn from [%d, %d); set buffers.NAME.range to choose"
                                    .formatted(
                                            fault.lines().findFirst().orElse(""),
                                            attempt.recipe().lowest(),
                                            attempt.recipe().limit()));
                }
                warnings.addAll(source.warnings(attempt));
                return Optional.of(outputs);
            }
        }
        return Optional.empty();
    }

    private void findChanges(List<Tolerances> outputs) {
        List<Signature.Parameter> parameters = fixture.signature().having(Role::isOutput);
        for (int index = 0; index < outputs.size(); index++) {
            Signature.Parameter output = parameters.get(index);
            if (output.role() == Role.INOUT && output.window().isEmpty()) {
                Elements before =
                        inputs.get(fixture.signature().having(Role::isInput).indexOf(output));
                changes.put(index, outputs.get(index).focusOnChanges(before));
            }
        }
    }

    private String describePositions() {
        return Input.of(problem).stream()
                .filter(input -> input.contents() instanceof Contents.Seeded)
                .flatMap(input -> input.domain().positions().stream()
                        .map(range -> "\nthe test inputs used "
                                + range.setting(input.parameter().name())))
                .collect(Collectors.joining());
    }

    private boolean canJudgeAll(List<Tolerances> outputs) {
        return IntStream.range(0, outputs.size())
                .allMatch(index ->
                        !outputs.get(index).overflows() && outputs.get(index).isMostlyAccurate(edgeTolerance(index)));
    }

    private Tolerances.EdgeTolerance edgeTolerance(int output) {
        return new Tolerances.EdgeTolerance(problem, set, request.usualSizes().get(output));
    }

    /**
     * Far from zero, a sound rewrite may scale an input before it subtracts another. That is as good as an error in the
     * input's last places, so there the probes move the inputs too.
     */
    private Optional<OracleRun.Disturbance> disturbedInputs() {
        if (set != InputSet.OFFSET && set != InputSet.HUGE) {
            return Optional.empty();
        }
        List<Elements> moved = fixture.signature().inputs().stream()
                .map(type -> Buffers.allocate(arena, type))
                .toList();
        return Optional.of((probe, lastPlaces) -> {
            SplittableRandom random = new SplittableRandom(Math.abs(probe));
            for (Input input : Input.of(problem)) {
                Elements elements = moved.get(input.index());
                elements.memory().copyFrom(inputs.get(input.index()).memory());
                if (input.isFloatTensor()
                        && !input.type().isHalf()
                        && request.draw().targets(input.index())) {
                    long step = Integer.signum(probe) * lastPlaces;
                    for (long index = 0, count = elements.count(); index < count; index++) {
                        if (elements.get(index) != 0) {
                            elements.setBits(index, elements.bits(index) + (random.nextBoolean() ? step : -step));
                        }
                    }
                }
            }
            return moved;
        });
    }

    private boolean hasExactCheck() {
        Reference.Traits traits = problem.oracle().traits();
        return traits.polynomial()
                && traits.rounding() > 0
                && problem.tolerance().equals(new Problem.Tolerance.Derived(0));
    }

    private Reply finish(List<Tolerances> outputs, boolean provisional) throws IOException {
        if (request.draw().isFirst() && !comparesSomething(outputs)) {
            return refusal("the reference has no finite result on the test inputs, so nothing can be checked; "
                    + new FiniteRange(problem, oracle, request.given(), this::draw).advice());
        }
        if (!set.isEdgeCase() && outputs.stream().anyMatch(Tolerances::overflows)) {
            warnings.add("the kernel as written overflows on %s, where wider arithmetic does not"
                    .formatted(set == InputSet.LARGE ? "inputs of up to 100" : "its test inputs"));
            if (set == InputSet.LARGE || set == InputSet.SPIKES) {
                return skipped();
            }
        }
        List<Double> sizes = outputs.stream().map(Tolerances::typicalSize).toList();
        List<AllowedFiles> files = new ArrayList<>();
        for (Tolerances output : outputs) {
            files.add(write(files.size(), output));
        }
        fixture.write(new Fixture.Manifest(recipes, List.copyOf(files), Map.copyOf(changes)));
        long bytes = files.stream().mapToLong(AllowedFiles::bytes).sum();
        return new Reply.Prepared(true, provisional, bytes, List.copyOf(warnings), oracle.nanos(), sizes);
    }

    private AllowedFiles write(int index, Tolerances tolerances) throws IOException {
        Signature.Parameter output = fixture.signature().having(Role::isOutput).get(index);
        AllowedWriter writer = new AllowedWriter(output.compared(), tolerances, rule(index, tolerances), inputs);
        Path lowest = fixture.path("lowest" + index);
        Path highest = set == InputSet.INTEGERS ? lowest : fixture.path("highest" + index);
        if (!request.draw().isFirst()) {
            return writer.write(lowest, highest, (_, _) -> {});
        }
        int input = fixture.signature().having(Role::isInput).indexOf(output);
        WeakCheck weak = new WeakCheck(
                output,
                tolerances,
                output.role() == Role.INOUT
                        ? Optional.of(Buffers.compared(arena, output, inputs.get(input)))
                        : Optional.empty());
        AllowedFiles files = writer.write(lowest, highest, weak::observe);
        warnings.addAll(weak.warnings());
        return files;
    }

    private Tolerances.Rule rule(int index, Tolerances tolerances) {
        if (set == InputSet.INTEGERS) {
            return tolerances.exactly();
        }
        // Large inputs can make a deep model chaotic, and the index of a maximum is then no nearer to one run's than to
        // any.
        boolean chaotic = set == InputSet.LARGE
                && !fixture.signature().outputs().get(index).element().isFloat()
                && Input.of(problem).stream()
                        .anyMatch(input -> input.weightBound().isPresent());
        return set.isEdgeCase() || chaotic
                ? tolerances.allButGross(edgeTolerance(index))
                : tolerances.usual(problem.oracle().traits(), problem.tolerance());
    }

    /** An output of nothing but true infinities, such as a search's first state, is fine beside one with numbers. */
    private static boolean comparesSomething(List<Tolerances> outputs) {
        return outputs.stream().anyMatch(Tolerances::hasFinite)
                && outputs.stream().allMatch(output -> output.hasFinite() || output.isInfinite());
    }

    private static Reply refusal(String reason) {
        return new Reply.Failed(new Failure(Failure.Kind.WRONG, reason));
    }

    private Reply skipped() {
        return Reply.Prepared.skipped(List.copyOf(warnings), oracle.nanos());
    }
}
