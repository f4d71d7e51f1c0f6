package dev.hone.codegen.schedule.cpu;

import com.google.common.math.LongMath;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.model.Extent;
import java.util.function.Consumer;

/** Which of several equal parts of some work is being done. In a small call, a part's share may be empty. */
public record WorkShare(Ir ir, Ssa part, Extent parts) {
    public WorkShare(Ir ir, Ssa part, long parts) {
        this(ir, part, Extent.of(parts));
    }

    public record Range(Ssa from, Ssa to) {
        /** Some length from a start, cut short at an end. */
        static Range upTo(Ir ir, Ssa start, long length, Ssa end) {
            return new Range(start, ir.apply("arith.minsi", ir.add(start, length), end));
        }

        Ssa length(Ir ir) {
            return ir.subtract(to, from);
        }

        void each(Ir ir, long step, Consumer<Ssa> body) {
            ir.loop(from, to, step, body);
        }

        /** Cuts it into blocks of a size, of which the last may be shorter. */
        void blocks(Ir ir, long size, Consumer<Range> body) {
            each(ir, size, start -> body.accept(upTo(ir, start, size, to)));
        }

        /** Where its last whole step of some length ends. */
        Ssa wholeEnd(Ir ir, long step) {
            return ir.subtract(to, ir.apply("arith.remui", length(ir), step));
        }
    }

    static WorkShare whole(Ir ir) {
        return new WorkShare(ir, ir.constant(0), 1);
    }

    /** This share where a condition holds, and all of the work elsewhere. */
    WorkShare onlyIf(Ssa condition) {
        Ssa count = ir.select(condition, ir.evaluate(parts), ir.constant(1));
        return new WorkShare(
                ir, ir.select(condition, part, ir.constant(0)), ir.sizes().local(count, 1, parts.max(), 1));
    }

    /** The longest that a share of [0, count) is in any call. */
    long longest(Extent count) {
        return Math.ceilDiv(count.max(), Math.max(1, parts.min()));
    }

    public Range of(long count) {
        return of(Extent.of(count));
    }

    /** This part's share of [0, count). */
    public Range of(Extent count) {
        if (parts.is(1)) {
            return new Range(ir.constant(0), ir.evaluate(count));
        }
        return new Range(boundary(part, count), boundary(ir.add(part, 1), count));
    }

    /** Likewise, in whole tiles. */
    Range of(Extent count, long tile) {
        if (parts.is(1)) {
            return of(count);
        }
        Range tiles = of(count.ceilDiv(tile));
        return new Range(ir.multiply(tiles.from, tile), ir.apply("arith.minsi", ir.multiply(tiles.to, tile), count));
    }

    private Ssa boundary(Ssa index, Extent count) {
        return ir.sizes()
                .quotient(ir.multiply(index, count), LongMath.saturatedMultiply(parts.max(), count.max()), parts);
    }

    Ssa isLast() {
        return ir.compare("eq", part, parts.minus(1));
    }
}
