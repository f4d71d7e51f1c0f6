package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.frontend.scalar.ScalarOp.MIN;

import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Term;

/**
 * The part of K that a block sums, in equal steps.
 *
 * @param ragged whether the steps of some block pass the end of K
 */
record KRange(Term start, Term end, long step, long steps, boolean ragged) {
    /** The parts that K falls into if some are wanted, when each is whole steps and none is empty. */
    static long parts(long k, long step, long wanted) {
        long steps = Math.ceilDiv(k, step);
        return Math.ceilDiv(steps, Math.ceilDiv(steps, wanted));
    }

    static long steps(long k, long step, long parts) {
        return Math.ceilDiv(k, step * parts);
    }

    static KRange of(KernelBuilder kernel, long k, long step, long parts, Term part) {
        long steps = steps(k, step, parts);
        if (parts == 1) {
            return new KRange(Indices.of(0), Indices.of(k), step, steps, steps * step != k);
        }
        Term start = kernel.let(part.times(steps * step));
        return new KRange(
                start, kernel.let(start.plus(steps * step).apply(MIN, k)), step, steps, parts * steps * step != k);
    }

    Term position(Term number) {
        return start.plus(number.times(step));
    }
}
