package dev.hone.frontend.simt;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.Extent;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.stream.Stream;

/**
 * A scalar expression, which reads no memory and has no effect. It is a tree: a shared part is computed twice. Each
 * result is rounded to its type, f16 and bf16 too. No operation traps: an undefined result is some value of the type.
 */
public sealed interface Term permits Register, Term.Constant, Term.ThreadIndex, Term.BlockIndex, Term.Size, Term.Apply {
    ElementType type();

    /** An integer's or a bool's value, or a float's bit pattern. Only the type's own bits count. */
    record Constant(ElementType type, long bits) implements Term {}

    /** The thread's position in its block, with x varying fastest. Warps and waves are runs of these. */
    record ThreadIndex() implements Term {
        @Override
        public ElementType type() {
            return ElementType.I64;
        }
    }

    /** The block's coordinate along axis 0, 1 or 2. */
    record BlockIndex(int axis) implements Term {
        @Override
        public ElementType type() {
            return ElementType.I64;
        }
    }

    /** A ranged extent. The kernel has a {@link SimtKernel.SizeParameter} for each size that it names. */
    record Size(Extent extent) implements Term {
        @Override
        public ElementType type() {
            return ElementType.I64;
        }
    }

    record Apply(ElementType type, ScalarOp op, List<Term> operands) implements Term {}

    /** The nearest value of a type. */
    static Term of(ElementType type, Number value) {
        if (!type.isFloat()) {
            return new Constant(type, value.longValue());
        }
        Elements cell = new Elements(type, MemorySegment.ofArray(new long[1]));
        cell.set(0, value.doubleValue());
        return new Constant(type, cell.bits(0));
    }

    /** An i64, which is a constant if the extent is fixed. */
    static Term of(Extent extent) {
        return extent.isFixed() ? of(ElementType.I64, extent.constant()) : new Size(extent);
    }

    /** The thread's coordinate along axis 0, 1 or 2. */
    static Term threadCoordinate(Geometry geometry, int axis) {
        long below = geometry.block().stream().limit(axis).reduce(1L, Math::multiplyExact);
        long size = geometry.block().get(axis);
        if (size == 1) {
            return of(ElementType.I64, 0);
        }
        Term position = below == 1 ? new ThreadIndex() : new ThreadIndex().apply(ScalarOp.DIVIDE, below);
        return below * size == geometry.threads() ? position : position.apply(ScalarOp.REMAINDER, size);
    }

    /** Those that it reads, from left to right. */
    default Stream<Register> registers() {
        return leaves(Register.class);
    }

    /** The operands of some kind that are no operations themselves, from left to right. */
    default <T extends Term> Stream<T> leaves(Class<T> kind) {
        if (this instanceof Apply apply) {
            return apply.operands.stream().flatMap(operand -> operand.leaves(kind));
        }
        return kind.isInstance(this) ? Stream.of(kind.cast(this)) : Stream.empty();
    }

    /** Any operation but a cast, with this as its first operand. */
    default Term apply(ScalarOp op, Term... others) {
        List<Term> operands = Stream.concat(Stream.of(this), Stream.of(others)).toList();
        return new Apply(
                op.isComparison() ? ElementType.BOOL : operands.getLast().type(), op, operands);
    }

    default Term apply(ScalarOp op, long other) {
        return apply(op, of(type(), other));
    }

    default Term apply(ScalarOp op, Extent other) {
        return other.isFixed()
                ? apply(op, other.constant())
                : apply(op, of(other).to(type()));
    }

    default Term plus(Term other) {
        return apply(ScalarOp.ADD, other);
    }

    default Term plus(long other) {
        return other == 0 ? this : apply(ScalarOp.ADD, other);
    }

    default Term times(long other) {
        return other == 1 ? this : apply(ScalarOp.MULTIPLY, other);
    }

    default Term times(Extent other) {
        return other.is(1) ? this : apply(ScalarOp.MULTIPLY, other);
    }

    /** Of a bool. */
    default Term not() {
        return apply(ScalarOp.XOR, 1);
    }

    default Term to(ElementType other) {
        return other == type() ? this : new Apply(other, ScalarOp.CAST, List.of(this));
    }

    default Term bitsAs(ElementType other) {
        return other == type() ? this : new Apply(other, ScalarOp.BITCAST, List.of(this));
    }
}
