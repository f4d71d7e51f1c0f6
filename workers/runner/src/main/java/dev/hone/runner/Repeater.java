package dev.hone.runner;

import dev.hone.model.Signature;
import java.util.List;
import java.util.function.LongUnaryOperator;

/** Calls kernels many times, for a {@link Timer}. */
interface Repeater {
    /** For each kernel, a function from a number of calls to the nanoseconds that they take. */
    List<LongUnaryOperator> kernels();

    /** How long all else has taken so far, such as restoring buffers and emptying caches. */
    long untimedNanos();

    /** Takes note that an input has new contents in the host's buffers. */
    default void reload(Signature.Parameter input) {}
}
