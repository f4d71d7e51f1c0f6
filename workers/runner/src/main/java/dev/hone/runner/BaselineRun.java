package dev.hone.runner;

import dev.hone.model.Checked;
import dev.hone.model.Elements;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Consults the default configuration in checked mode. */
final class BaselineRun implements Consultation {
    private final Kernels kernels;
    private final Arena arena;
    private final Request.Prepare request;
    private final Checked checked;
    private final List<Signature.Parameter> outputs;
    private final List<Elements> results;
    private long nanos;

    BaselineRun(Kernels kernels, Arena arena, Request.Prepare request, Checked checked) {
        this.kernels = kernels;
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
            Buffers buffers = new Buffers(temporary, request.problem().signature(), inputs, InputSet.Placement.AT_END);
            Optional<String> fault = call(buffers, InputSet.Garbage.NOT_A_NUMBER);
            if (fault.isPresent()) {
                return fault;
            }
            for (int index = 0; index < outputs.size(); index++) {
                results.get(index).memory().copyFrom(compared(temporary, buffers, index));
            }
            if (request.fixture().set() != InputSet.RANDOM) {
                return Optional.empty();
            }
            // No poison is known to be wrong here, so a missing write shows only as a difference between two.
            return call(buffers, InputSet.Garbage.HIGH)
                    .or(() -> IntStream.range(0, outputs.size())
                            .boxed()
                            .flatMap(index -> unwritten(index, compared(temporary, buffers, index)).stream())
                            .findFirst());
        }
    }

    private Optional<String> call(Buffers buffers, InputSet.Garbage garbage) {
        buffers.reset(garbage);
        long start = System.nanoTime();
        Ending ending = kernels.call(request.entries().getFirst(), buffers.arguments(), garbage);
        nanos = System.nanoTime() - start;
        return ending.status() == 0 ? Optional.empty() : Optional.of(ending.describe(checked.faults()));
    }

    private MemorySegment compared(Arena temporary, Buffers buffers, int index) {
        return Buffers.compared(temporary, outputs.get(index), buffers.elements(outputs.get(index)))
                .memory();
    }

    private Optional<String> unwritten(int index, MemorySegment again) {
        long offset = results.get(index).memory().mismatch(again);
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

    @Override
    public void probe(List<Tolerances> probed) {}

    @Override
    public String explain(String fault) {
        return "with no `reference`, candidates are compared with the default configuration, and that fails:\n" + fault;
    }
}
