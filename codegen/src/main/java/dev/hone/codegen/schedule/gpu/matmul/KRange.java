package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.frontend.scalar.ScalarOp.MIN;

import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Extent;

/**
 * The part of K that a block sums, in equal steps.
 *
 * @param ragged whether the steps of some block may pass the end of K. In a short call, a whole part may lie past it
 */
record KRange(Term start, Term end, long step, Extent steps, boolean ragged) {
    /** The parts that K falls into if some are wanted, when each is whole steps and the longest K leaves none empty. */
    static long parts(Extent k, long step, long wanted) {
        long steps = Math.ceilDiv(k.max(), step);
        return Math.ceilDiv(steps, Math.ceilDiv(steps, wanted));
    }

    static Extent steps(Extent k, long step, long parts) {
        return k.ceilDiv(step * parts);
    }

    static KRange of(KernelBuilder kernel, Extent k, long step, long parts, Term part) {
        Extent steps = steps(k, step, parts);
        Extent length = steps.times(step);
        boolean ragged = !length.times(parts).equals(k);
        if (parts == 1) {
            return new KRange(Indices.of(0), Indices.of(k), step, steps, ragged);
        }
        Term start = kernel.let(part.times(length));
        return new KRange(start, kernel.let(start.plus(Indices.of(length)).apply(MIN, k)), step, steps, ragged);
    }

    Term position(Term number) {
        return start.plus(number.times(step));
    }
}
