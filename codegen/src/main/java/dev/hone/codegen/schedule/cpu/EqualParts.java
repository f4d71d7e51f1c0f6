package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.model.Extent;

/**
 * A length that is cut at run time into parts that differ by at most one. The longer parts come first.
 *
 * @param shorter the length of the others
 */
record EqualParts(Ir ir, Ssa shorter, Ssa longerParts) {
    /** What is known of a length before the call. */
    record Bounds(long min, long max) {
        /** Of a length that is never 0, which its own bounds may not show. */
        static Bounds of(Extent length) {
            return new Bounds(Math.max(1, length.min()), length.max());
        }

        /** Those of the fewest equal parts that are no longer than a limit. */
        Bounds cut(long limit) {
            long count = Math.ceilDiv(min, limit);
            return max <= count * limit
                    ? new Bounds(min / count, Math.ceilDiv(max, count))
                    : new Bounds(Math.min(min / count, (count * limit + 1) / (count + 1)), limit);
        }
    }

    /** The count is 0 only if the length is. */
    static EqualParts of(Ir ir, Ssa length, Ssa count) {
        Ssa shorter = ir.apply("arith.divui", length, ir.apply("arith.maxui", count, 1));
        return new EqualParts(ir, shorter, ir.subtract(length, ir.multiply(shorter, count)));
    }

    Ssa start(Ssa part) {
        return ir.add(ir.multiply(part, shorter), ir.apply("arith.minui", part, longerParts));
    }

    Ssa length(Ssa part) {
        return ir.select(ir.compare("ult", part, longerParts), ir.add(shorter, 1), shorter);
    }
}
