package dev.hone.codegen.controlflow;

import dev.hone.codegen.numerics.Buffer;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import java.util.List;
import java.util.Optional;

/** A way to compute the values of a graph. */
public interface Lowering {
    /** The values whose buffers {@link #compute} reads. */
    List<Value> reads(Step.Define step);

    /** See {@link Backend#canOverwrite}. */
    default boolean canOverwrite(Step.Define step, Value source) {
        return false;
    }

    /** Fills {@code output}. For an {@code Insert}, that already holds the target. */
    void compute(KernelFrame frame, Step.Define step, Buffer output);

    /** Memory that already holds a step's result, and is never written or released. */
    default Optional<Buffer> existing(KernelFrame frame, Step.Define step) {
        return Optional.empty();
    }

    void copy(KernelFrame frame, Buffer from, Buffer to);
}
