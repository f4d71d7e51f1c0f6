package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_RIGHT;

import dev.hone.frontend.simt.Term;

/**
 * An i64 position whose constant part is kept apart. Addresses add that last, so that all the accesses of an unrolled
 * loop share one register and differ in the instruction's immediate.
 */
record SplitOffset(Term base, long constant) {
    static SplitOffset of(Term base) {
        return new SplitOffset(base, 0);
    }

    SplitOffset plus(long more) {
        return new SplitOffset(base, constant + more);
    }

    SplitOffset plus(Term more) {
        return new SplitOffset(base.plus(more), constant);
    }

    Term whole() {
        return base.plus(constant);
    }

    /** The digit of the thread's index that counts up to {@code count} in runs of {@code run}. Both are powers of two. */
    static Term ofThread(long run, long count) {
        return THREAD.apply(SHIFT_RIGHT, Long.numberOfTrailingZeros(run)).apply(AND, count - 1);
    }
}
