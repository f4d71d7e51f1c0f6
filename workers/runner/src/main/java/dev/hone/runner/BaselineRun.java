package dev.hone.runner;

import dev.hone.model.Checked;
import dev.hone.model.Elements;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Runs the default configuration, once checked mode has found nothing wrong with it. */
final class BaselineRun implements OracleRun {
    private static final Duration CHECKED_TIME = Duration.ofSeconds(2);

    private final HostKernels hostKernels;
    private final Arena arena;
    private final Request.Prepare request;
    private final Checked checked;
    private final List<Signature.Parameter> outputs;
    private final List<Elements> results;
    private long nanos;

    BaselineRun(HostKernels hostKernels, Arena arena, Request.Prepare request, Checked checked) {
        this.hostKernels = hostKernels;
        this.arena = arena;
        this.request = request;
        this.checked = checked;
        outputs = request.problem().signature().having(Role::isOutput);
        results = outputs.stream()
                .map(output -> Buffers.allocate(arena, output.compared()))
                .toList();
    }

    @Override
    public boolean takes(int input) {
        return true;
    }

    @Override
    public Optional<String> run(List<Elements> inputs) {
        try (Arena temporary = Arena.ofConfined()) {
            Buffers buffers =
                    new Buffers(temporary, request.problem().signature(), inputs, InputSet.Placement.AT_END, _ -> true);
            // Unless a value decides a branch or an address, further inputs show nothing that the first did not.
            boolean thorough = request.draw().isFirst() || checked.dataDependent();
            Optional<String> fault = thorough ? checkedFault(temporary, buffers) : Optional.empty();
            if (fault.isPresent()) {
                return fault;
            }
            call(buffers, InputSet.Garbage.NOT_A_NUMBER);
            for (int index = 0; index < outputs.size(); index++) {
                results.get(index)
                        .memory()
                        .copyFrom(compared(temporary, buffers, index).memory());
            }
            if (!thorough) {
                return Optional.empty();
            }
            // No poison is known to be wrong here, so a missing write shows only as a difference between two.
            call(buffers, InputSet.Garbage.HIGH);
            return IntStream.range(0, outputs.size())
                    .boxed()
                    .flatMap(index -> unwritten(index, compared(temporary, buffers, index)).stream())
                    .findFirst();
        }
    }

    /** On further inputs, an access out of bounds shows that they are not valid. A race is left for the finalists' own check. */
    private Optional<String> checkedFault(Arena temporary, Buffers buffers) {
        InputSet.Garbage garbage = InputSet.Garbage.NOT_A_NUMBER;
        CheckedRun checkedRun = new CheckedRun(
                temporary,
                hostKernels,
                request.kernels().getFirst(),
                buffers,
                checked.blocks().fixed(),
                request.problem().sizes().size());
        CallResult result =
                hostKernels.withOwnDeadline(() -> checkedRun.run(CHECKED_TIME, garbage, () -> buffers.reset(garbage)));
        return result.status() != 0
                        && (request.draw().isFirst()
                                || checked.faults()
                                        .get(result.status() - 1)
                                        .message()
                                        .startsWith(Checked.OUT_OF_BOUNDS))
                ? Optional.of(result.describe(checked.faults()))
                : Optional.empty();
    }

    private void call(Buffers buffers, InputSet.Garbage garbage) {
        buffers.reset(garbage);
        nanos = hostKernels.withOwnDeadline(() -> {
            long start = System.nanoTime();
            hostKernels.call(request.kernels().getLast(), buffers.arguments(), garbage);
            return System.nanoTime() - start;
        });
    }

    private Elements compared(Arena temporary, Buffers buffers, int index) {
        return Buffers.compared(temporary, outputs.get(index), buffers.elements(outputs.get(index)));
    }

    private Optional<String> unwritten(int index, Elements again) {
        long offset = results.get(index).memory().mismatch(again.memory());
        Signature.Parameter output = outputs.get(index);
        return offset < 0
                ? Optional.empty()
                : Optional.of(
                        "%s is never written, or depends on memory that was never written; if that is meant, set buffers.%s.fill or buffers.%2$s.role = \"inout\""
                                .formatted(
                                        Output.element(
                                                output,
                                                offset / output.type().element().bytes()),
                                        output.name()));
    }

    @Override
    public long nanos() {
        return nanos;
    }

    /** The results are rounded already, and a sound candidate may round the other way. */
    @Override
    public List<Tolerances> outputs() {
        return results.stream()
                .map(result -> new Tolerances(
                        arena,
                        result,
                        result,
                        result.type().isFloat()
                                ? Math.scalb(1.0, 1 - result.type().precision())
                                : 0))
                .toList();
    }

    /** The kernel's own roundings cannot be disturbed, so its inputs move by as much as its longest sum may. */
    @Override
    public void probe(List<Tolerances> probed, Optional<Disturbance> disturbance) {
        long lastPlaces = 2
                * (long) Math.sqrt((double) request.problem().oracle().traits().longestSum());
        for (int probe : disturbance.isPresent() ? List.of(1, -1, 2, -2) : List.<Integer>of()) {
            try (Arena temporary = Arena.ofShared()) {
                Buffers buffers = new Buffers(
                        temporary,
                        request.problem().signature(),
                        disturbance.get().inputs(probe, lastPlaces),
                        InputSet.Placement.AT_END);
                call(buffers, InputSet.Garbage.NOT_A_NUMBER);
                for (int index = 0; index < outputs.size(); index++) {
                    probed.get(index).addProbe(compared(temporary, buffers, index));
                }
            }
        }
    }

    @Override
    public String explain(String fault) {
        return "with no `reference`, candidates are compared with the default configuration, and that fails:\n" + fault;
    }
}
