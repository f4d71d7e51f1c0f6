package dev.hone.codegen.controlflow;

import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import java.util.List;
import java.util.Optional;

/**
 * What {@link BlockEmitter} needs of a device.
 *
 * @param <B> a tensor's place in memory
 */
public interface Backend<B> {
    /** A branch whose condition has been read. */
    interface Arms {
        void emit(Runnable whenTrue, Runnable whenFalse);
    }

    /** A loop whose bounds have been read. */
    interface Iterations<B> {
        /** The counter is the buffer of the loop's index. */
        void emit(B counter, Runnable body);
    }

    /** The values whose buffers {@link #compute} reads. */
    List<Value> reads(Step.Define step);

    /** Whether {@link #compute} may fill the very buffer that it reads a value from. */
    boolean canOverwrite(Step.Define step, Value source);

    /** Fills {@code output}. For an {@code Insert}, that already holds the target. */
    void compute(Step.Define step, B output);

    /** Read-only memory that holds a step's result from the start, if there can be any. */
    Optional<B> table(Step.Define step);

    void copy(B from, B to);

    void check(Step.Check check);

    void print(Step.Print print);

    /** Says that a section's code has just been emitted, so that a profile can time it. */
    void mark(Section section);

    Arms enter(Step.Branch branch);

    Iterations<B> enter(Step.Loop loop);

    B buffer(Value value);

    void place(Value value, B buffer);

    /** Scratch memory that suits a value. */
    B allocate(Value value);

    void release(B buffer);
}
