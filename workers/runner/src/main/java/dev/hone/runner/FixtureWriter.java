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
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Writes a fixture: draws inputs, runs the oracle on them and works out what the outputs may be. */
final class FixtureWriter {
    /** Very large inputs have this power of their size tried first, which leaves a rewrite room to multiply in another order. */
    private static final double HEADROOM = 1.5;

    private final Request.Prepare request;
    private final Problem problem;
    private final Fixture fixture;
    private final InputSet set;
    private final Arena arena;
    private final OracleRun oracle;
    private final Inputs source;
    private final List<Elements> inputs;
    private final List<String> warnings = new ArrayList<>();
    private String fault = "";

    FixtureWriter(HostKernels hostKernels, Request.Prepare request, Arena arena) {
        this.request = request;
        this.arena = arena;
        problem = request.problem();
        fixture = request.fixture();
        set = fixture.set();
        oracle = switch (problem.oracle()) {
            case Reference reference -> new ReferenceRun(hostKernels, arena, request, reference);
            case Oracle.Baseline baseline -> new BaselineRun(hostKernels, arena, request, baseline.checked());
        };
        source = new Inputs(problem, request.draw(), oracle);
        inputs = allocateInputs();
    }

    private List<Elements> allocateInputs() {
        return fixture.signature().inputs().stream()
                .map(type -> Buffers.allocate(arena, type))
                .toList();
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
            if (outputs.isPresent() && set != InputSet.INTEGERS) {
                oracle.probe(outputs.get(), disturbedInputs());
            }
            if (outputs.isPresent() && (source.scales().getLast() == scale || canJudgeAll(outputs.get()))) {
                return finish(outputs.get());
            }
        }
        return request.draw().isFirst() ? refusal(oracle.explain(fault) + describePositions()) : skipped();
    }

    /** The oracle's outputs on the first inputs that it accepts. */
    private Optional<List<Tolerances>> runOracle(double scale) {
        for (Inputs.Attempt attempt : source.attempts()) {
            source.draw(inputs, scale, attempt);
            Optional<String> failure = oracle.run(inputs);
            if (failure.isPresent()) {
                fault = fault.isEmpty() ? failure.get() : fault;
                continue;
            }
            List<Tolerances> outputs = oracle.outputs();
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
        List<Elements> moved = allocateInputs();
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

    private Reply finish(List<Tolerances> outputs) throws IOException {
        if (request.draw().isFirst() && !comparesSomething(outputs)) {
            return refusal("the reference has no finite result on the test inputs, so nothing can be checked; "
                    + new FiniteRange(problem, oracle, inputs).advice());
        }
        if (!set.isEdgeCase() && outputs.stream().anyMatch(Tolerances::overflows)) {
            warnings.add("the kernel as written overflows on %s, where wider arithmetic does not"
                    .formatted(set == InputSet.LARGE ? "inputs of up to 100" : "its test inputs"));
            if (set == InputSet.LARGE || set == InputSet.SPIKES) {
                return skipped();
            }
        }
        for (int index = 0; index < outputs.size(); index++) {
            Signature.Parameter output =
                    fixture.signature().having(Role::isOutput).get(index);
            AllowedValues allowed = new AllowedValues(
                    Buffers.allocate(arena, output.compared()), Buffers.allocate(arena, output.compared()));
            if (set == InputSet.INTEGERS) {
                outputs.get(index).allowExactly(allowed);
            } else if (set.isEdgeCase()) {
                outputs.get(index).allowAllButGross(allowed, edgeTolerance(index));
            } else {
                outputs.get(index).allow(allowed, problem.oracle().traits(), problem.tolerance());
            }
            if (request.draw().isFirst()) {
                warnIfWeak(output, outputs.get(index), allowed);
            }
            write(fixture.lowest(index), allowed.lowest());
            write(fixture.highest(index), allowed.highest());
        }
        for (int index = 0; index < inputs.size(); index++) {
            write(fixture.input(index), inputs.get(index));
        }
        return new Reply.Prepared(
                true,
                List.copyOf(warnings),
                oracle.nanos(),
                outputs.stream().map(Tolerances::typicalSize).toList());
    }

    /** An output of nothing but true infinities, such as a search's first state, is fine beside one with numbers. */
    private static boolean comparesSomething(List<Tolerances> outputs) {
        return outputs.stream().anyMatch(Tolerances::hasFinite)
                && outputs.stream().allMatch(output -> output.hasFinite() || output.isInfinite());
    }

    private void warnIfWeak(Signature.Parameter output, Tolerances tolerances, AllowedValues allowed) {
        long count = allowed.lowest().count();
        long undecided = tolerances.countUndecided();
        if (undecided > 0) {
            warnings.add(
                    "rounding decides whether %d of the %d elements of %s are NaN, so those are not checked; clamp what may leave its domain, as in sqrt(max(x, 0))"
                            .formatted(undecided, count, output.name()));
        }
        long notFinite = tolerances.countNotFinite();
        if (notFinite > 0) {
            warnings.add(
                    "the reference is not finite in %d of the %d elements of %s, which weakens the check; set buffers.NAME.range to the kernel's domain"
                            .formatted(notFinite, count, output.name()));
        }
        if (LongStream.range(0, count).allMatch(allowed::admitsZero)) {
            warnings.add("an all-zero %s would pass the check; choose inputs with buffers.NAME.range or args"
                    .formatted(output.name()));
        }
        if (output.role() == Role.INOUT) {
            Elements input = Buffers.compared(
                    arena,
                    output,
                    inputs.get(fixture.signature().having(Role::isInput).indexOf(output)));
            if (LongStream.range(0, count).allMatch(index -> allowed.admits(input, index))) {
                warnings.add("an unchanged %s would pass the check; choose inputs with buffers.NAME.range or args"
                        .formatted(output.name()));
            }
        }
    }

    private static Reply refusal(String reason) {
        return new Reply.Failed(new Failure(Failure.Kind.WRONG, reason));
    }

    private Reply skipped() {
        return new Reply.Prepared(false, List.copyOf(warnings), oracle.nanos(), List.of());
    }

    /** Not through a mapping, where a full disk would be a signal and not an error. */
    private static void write(Path path, Elements elements) throws IOException {
        try (FileChannel channel = FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            MemorySegment memory = elements.memory();
            for (long done = 0; done < memory.byteSize(); ) {
                done += channel.write(memory.asSlice(done, Math.min(memory.byteSize() - done, 1 << 30))
                        .asByteBuffer());
            }
        }
    }
}
