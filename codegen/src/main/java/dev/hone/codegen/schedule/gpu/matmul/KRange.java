package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.frontend.scalar.ScalarOp.MIN;

import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Term;

/**
 * The part of the depth that a block sums, in equal steps.
 *
 * @param ragged whether the steps of some block pass the end of the depth
 */
record KRange(Term start, Term end, long step, long steps, boolean ragged) {
    /** The parts that the depth falls into if some are wanted, when each is whole steps and none is empty. */
    static long parts(long depth, long step, long wanted) {
        long steps = Math.ceilDiv(depth, step);
        return Math.ceilDiv(steps, Math.ceilDiv(steps, wanted));
    }

    static long steps(long depth, long step, long parts) {
        return Math.ceilDiv(depth, step * parts);
    }

    static KRange of(KernelBuilder kernel, long depth, long step, long parts, Term part) {
        long steps = steps(depth, step, parts);
        if (parts == 1) {
            return new KRange(Indices.of(0), Indices.of(depth), step, steps, steps * step != depth);
        }
        Term start = kernel.let(part.times(steps * step));
        return new KRange(
                start,
                kernel.let(start.plus(steps * step).apply(MIN, depth)),
                step,
                steps,
                parts * steps * step != depth);
    }

    Term position(Term number) {
        return start.plus(number.times(step));
    }
}
