package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.RunPattern;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.gpu.kernel.Chunk;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.StorageTypes;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.List;
import java.util.Optional;

/**
 * One side of a matmul, as a matrix of an outer axis by K.
 *
 * @param outerLoop one of the formula's last two loops. The other is K
 * @param extent of the outer axis
 * @param alongK whether it is K, and not the outer axis, along which elements are best read together
 * @param width how many can be. It is a power of two, which divides that axis in every call
 * @param loaded the type in which its elements lie in memory, if they need only be loaded
 */
record MatmulOperand(
        Formula formula,
        int outerLoop,
        int kLoop,
        Extent extent,
        boolean alongK,
        int width,
        Optional<ElementType> loaded) {
    /** More elements than this would not fit one access once they are 16 bits each. */
    static final int MAX_WIDTH = 8;

    /** Where an element is, unless it is a zero that is not {@code stored}. */
    record Place(Address address, Term stored) {}

    static MatmulOperand of(Formula given, int outerLoop, int kLoop, Extent extent, Extent k, StorageTypes storage) {
        Formula formula = withoutWidening(given);
        boolean alongK = extent.is(1) || (!k.is(1) && contiguity(formula, kLoop) >= contiguity(formula, outerLoop));
        int loop = alongK ? kLoop : outerLoop;
        int width = formula.loads()
                .filter(load -> load.stride(loop).is(1))
                .mapToInt(load -> load.vectorLength(loop, GlobalBuffer.vectorLength(storage.stored(load.source()))))
                .min()
                .orElseGet(() -> isPacked(formula, loop) ? MAX_WIDTH : 1);
        Optional<ElementType> loaded = formula.terms().getLast() instanceof Load load
                        && !load.source().type().isScalar()
                        && load.padsWithZeros()
                ? Optional.of(storage.stored(load.source()))
                : Optional.empty();
        return new MatmulOperand(
                formula,
                outerLoop,
                kLoop,
                extent,
                alongK,
                (int) Long.lowestOneBit(width | MAX_WIDTH | (alongK ? k : extent).factor()),
                loaded);
    }

    /** A 16-bit float is held in f32 anyway, so a load that is cast to f32 is only a load. */
    private static Formula withoutWidening(Formula formula) {
        return formula.terms().getLast()
                                instanceof Formula.Apply(ElementType type, ScalarOp function, List<Integer> operands)
                        && function == ScalarOp.CAST
                        && type == ElementType.F32
                        && formula.terms().get(operands.getFirst()) instanceof Load load
                        && load.type().isHalf()
                ? formula.computing(operands.getFirst())
                : formula;
    }

    /** Whether neighbours along a loop are decoded from the same elements. */
    private static boolean isPacked(Formula formula, int loop) {
        return formula.terms().getLast() instanceof Formula.Apply
                && formula.loads()
                        .anyMatch(load ->
                                RunPattern.ofDividing(load, loop, MAX_WIDTH).isPresent());
    }

    /** The loads that are contiguous along a loop, less those that jump. */
    private static long contiguity(Formula formula, int loop) {
        return formula.loads()
                .map(load -> load.stride(loop))
                .mapToLong(stride -> stride.is(0) ? 0 : stride.is(1) ? 1 : -1)
                .sum();
    }

    /** Whether an asynchronous copy can lay it out for a unit. One converts nothing, and moves at least a word. */
    boolean isCopiable(MatmulUnit unit) {
        int together = unit.readsAlongK(this) == alongK ? width : 1;
        return loaded.equals(Optional.of(unit.element()))
                && together * unit.element().bytes() >= Integer.BYTES;
    }

    /** Of an element that is only {@link #loaded}. */
    Place place(Formulas formulas, List<Term> batch, SplitOffset outer, SplitOffset k) {
        Load load = (Load) formula.terms().getLast();
        GlobalBuffer buffer = formulas.sources().apply(load.source());
        List<Term> whole = counters(batch, outer.whole(), k.whole());
        boolean affine = load.position().isAffine();
        Address base = formulas.kernel()
                .address(
                        buffer,
                        formulas.evaluate(load.position(), affine ? counters(batch, outer.base(), k.base()) : whole));
        Extent skipped = affine
                ? load.stride(outerLoop)
                        .times(outer.constant())
                        .plus(load.stride(kLoop).times(k.constant()))
                : Extent.ZERO;
        return new Place(
                new Address(
                        base.memory(),
                        Indices.sum(
                                base.offset(),
                                Indices.of(skipped.times(buffer.stored().bytes())))),
                formulas.isInside(load, whole));
    }

    /** Held values of neighbours that all exist. Their number divides the width, and their start. */
    List<Term> read(Formulas formulas, List<Term> batch, Term outer, Term k, int count) {
        return formulas.evaluate(formula, new Chunk(counters(batch, outer, k), alongK ? kLoop : outerLoop, count));
    }

    private List<Term> counters(List<Term> batch, Term outer, Term k) {
        return outerLoop < kLoop ? Stage.Matmul.loops(batch, outer, k) : Stage.Matmul.loops(batch, k, outer);
    }
}
