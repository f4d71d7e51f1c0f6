package dev.hone.runner;

import dev.hone.model.Checked;
import dev.hone.model.Elements;
import dev.hone.model.Failure;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.runner.driver.KernelFault;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A fixture in memory, ready to judge kernels. */
final class Checker implements AutoCloseable {
    private final Arena arena = Arena.ofShared();
    private final Fixture fixture;
    private final Buffers buffers;
    private final List<Elements> inputs;
    private final List<Output> outputs = new ArrayList<>();

    Checker(Fixture fixture, FixtureCache cache) throws IOException {
        this.fixture = fixture;
        Fixture.Manifest manifest = fixture.read();
        inputs = cache.inputs(arena, fixture, manifest.inputs());
        buffers = new Buffers(arena, fixture.signature(), inputs, fixture.set().placement, _ -> true);
        for (Signature.Parameter output : fixture.signature().having(Role::isOutput)) {
            AllowedValues allowed = manifest.outputs().get(outputs.size()).read(arena, inputs);
            outputs.add(new Output(arena, output, buffers.elements(output), allowed));
        }
    }

    Buffers buffers() {
        return buffers;
    }

    /** Runs a kernel on the {@link #buffers}. */
    Reply check(Supplier<CallResult> kernel) {
        reset();
        long start = System.nanoTime();
        CallResult result;
        try {
            result = kernel.get();
        } catch (KernelFault fault) {
            return new Reply.Failed(
                    fault.failure().kind() == Failure.Kind.CRASH
                            ? failure(Failure.Kind.CRASH, fault.failure().message())
                            : fault.failure());
        }
        long nanos = System.nanoTime() - start;
        return fault(result).orElse(new Reply.Passed(nanos));
    }

    /** Runs a kernel in checked mode. Its results are compared only if there was time for every block. */
    Reply check(CheckedRun checkedRun, List<Checked.Fault> faults, Duration budget) {
        CallResult result = checkedRun.run(budget, fixture.set().garbage, this::reset);
        if (result.status() != 0) {
            String where = fixture.set() == InputSet.RANDOM ? "" : "\nthis is on " + describeInputs();
            return new Reply.Failed(new Failure(Failure.Kind.UNSAFE, result.describe(faults) + where));
        }
        if (!checkedRun.coveredAll()) {
            return new Reply.Covered(checkedRun.covered(), List.of(), List.of());
        }
        return new Reply.Covered(
                checkedRun.covered(),
                fixture.set() == InputSet.RANDOM ? checkedRun.unread() : List.of(),
                fault(result).stream().toList());
    }

    private void reset() {
        buffers.reset(fixture.set().garbage);
        outputs.forEach(output -> output.prepare(fixture.set().garbage));
    }

    private Optional<Reply> fault(CallResult result) {
        Optional<String> overrun = buffers.overrun();
        if (overrun.isPresent()) {
            return Optional.of(new Reply.Failed(failure(Failure.Kind.CRASH, overrun.get())));
        }
        if (result.status() != 0) {
            return Optional.of(new Reply.Failed(failure(
                    Failure.Kind.WRONG, "it failed with status " + result.status() + " where the reference does not")));
        }
        return outputs.stream()
                .flatMap(output -> output.fault(fixture.set()).stream())
                .reduce((first, next) -> new Output.Fault(
                        (first.deviation().kind() == Deviation.Kind.NOT_FINITE ? next : first).message(),
                        first.deviation().and(next.deviation())))
                .map(fault -> new Reply.Wrong(failure(Failure.Kind.WRONG, fault.message()), fault.deviation()));
    }

    private Failure failure(Failure.Kind kind, String message) {
        return new Failure(kind, "on " + describeInputs() + ", " + message);
    }

    /** With the values of the integer scalars, since a fault often depends on one. */
    private String describeInputs() {
        List<Signature.Parameter> parameters = fixture.signature().having(Role::isInput);
        String scalars = IntStream.range(0, inputs.size())
                .filter(index -> inputs.get(index).count() == 1
                        && inputs.get(index).type().isInteger())
                .mapToObj(index ->
                        parameters.get(index).name() + " = " + inputs.get(index).text(0))
                .collect(Collectors.joining(", "));
        return fixture.description() + (scalars.isEmpty() ? "" : " with " + scalars);
    }

    @Override
    public void close() {
        arena.close();
    }
}
