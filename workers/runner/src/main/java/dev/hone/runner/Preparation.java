package dev.hone.runner;

import dev.hone.model.Elements;
import dev.hone.model.Failure;
import dev.hone.model.Oracle;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/** Writes a fixture: draws inputs, consults the oracle on them and works out what the outputs may be. */
final class Preparation {
    private final Problem problem;
    private final Fixture fixture;
    private final Arena arena;
    private final Consultation oracle;
    private final List<Elements> inputs = new ArrayList<>();
    private final List<String> warnings = new ArrayList<>();

    /** The files are complete once the arena is closed. */
    Preparation(Kernels kernels, Request.Prepare request, Arena arena) {
        this.arena = arena;
        problem = request.problem();
        fixture = request.fixture();
        oracle = switch (problem.oracle()) {
            case Reference reference -> new ReferenceRun(kernels, arena, request, reference);
            case Oracle.Baseline baseline -> new BaselineRun(kernels, arena, request, baseline.kernel());
        };
    }

    Reply run() throws IOException {
        InputSet set = fixture.set();
        if (set == InputSet.INTEGERS && !hasExactCheck()) {
            return skipped();
        }
        for (TensorType type : fixture.signature().inputs()) {
            inputs.add(file(fixture.input(inputs.size()), type));
        }
        String fault = "";
        Inputs source = new Inputs(problem, fixture, oracle);
        for (Inputs.Attempt attempt : source.attempts()) {
            source.draw(inputs, attempt);
            Optional<String> failure = oracle.run(inputs);
            if (failure.isPresent()) {
                fault = fault.isEmpty() ? failure.get() : fault;
                continue;
            }
            List<Tolerances> outputs = oracle.outputs();
            if (set != InputSet.INTEGERS || outputs.stream().allMatch(Tolerances::isExact)) {
                if (set == InputSet.RANDOM && !fault.isEmpty()) {
                    warnings.add(
                            "with integers in [0, 8) the kernel fails (%s), so they were drawn from [%d, %d); set buffers.NAME.range to choose"
                                    .formatted(
                                            fault.lines().findFirst().orElse(""),
                                            attempt.recipe().lowest(),
                                            attempt.recipe().limit()));
                }
                warnings.addAll(source.warnings(attempt));
                return finish(outputs);
            }
        }
        return set == InputSet.RANDOM
                ? new Reply.Failed(new Failure(Failure.Kind.WRONG, oracle.explain(fault)))
                : skipped();
    }

    private boolean hasExactCheck() {
        Reference.Traits traits = problem.oracle().traits();
        return traits.polynomial()
                && traits.rounding() > 0
                && problem.tolerance().equals(new Problem.Tolerance.Derived(0));
    }

    private Reply finish(List<Tolerances> outputs) throws IOException {
        InputSet set = fixture.set();
        if (set != InputSet.INTEGERS) {
            oracle.probe(outputs);
        }
        if (outputs.stream().anyMatch(Tolerances::overflows)) {
            warnings.add(set.overflowWarning());
            if (set.excusesOverflow()) {
                return skipped();
            }
        }
        for (int index = 0; index < outputs.size(); index++) {
            Signature.Parameter output =
                    fixture.signature().having(Role::isOutput).get(index);
            Allowed allowed = new Allowed(
                    file(fixture.lowest(index), output.compared()), file(fixture.highest(index), output.compared()));
            if (set == InputSet.INTEGERS) {
                outputs.get(index).allowExactly(allowed);
            } else {
                outputs.get(index).allow(allowed, problem.oracle().traits(), problem.tolerance());
            }
            if (set == InputSet.RANDOM) {
                warnIfWeak(output, outputs.get(index), allowed);
            }
        }
        return new Reply.Prepared(true, List.copyOf(warnings), oracle.nanos());
    }

    private void warnIfWeak(Signature.Parameter output, Tolerances tolerances, Allowed allowed) {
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

    private Reply skipped() {
        return new Reply.Prepared(false, List.copyOf(warnings), oracle.nanos());
    }

    private Elements file(Path path, TensorType type) throws IOException {
        try (FileChannel channel =
                FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            return new Elements(type.element(), channel.map(FileChannel.MapMode.READ_WRITE, 0, type.bytes(), arena));
        }
    }
}
