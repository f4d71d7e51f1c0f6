package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.codegen.schedule.gpu.kernel.KernelBuilder.TRUE;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.model.ElementType.I32;

import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.Functions;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.Optional;

/**
 * Reads one matrix of an operand without leaving it and without branching. Past the end of K it gives zeros. Past
 * the last row or column it gives any values, since those reach only sums that are dropped.
 *
 * @param tile the rows or columns that are read together
 */
record OperandReader(Formulas formulas, MatmulOperand operand, List<Term> batch, long tile, KRange range) {
    KernelBuilder kernel() {
        return formulas.kernel();
    }

    /** Neighbours along the operand's contiguous axis. Their number divides its width, and their start. */
    List<Term> read(SplitOffset outer, SplitOffset k, int count, ElementType type) {
        Term inside = range.ragged() ? kernel().let(k.whole().apply(LESS, range.end())) : TRUE;
        return operand
                .read(
                        formulas,
                        batch,
                        KernelBuilder.orZero(exists(outer), outer.whole()),
                        KernelBuilder.orZero(inside, k.whole()),
                        count)
                .stream()
                .map(value -> kernel().let(KernelBuilder.orZero(inside, Functions.encode(value, type))))
                .toList();
    }

    /**
     * Starts to copy such neighbours.
     *
     * @param k within a step of the range
     * @param step where that starts, which may be past the end
     */
    void copy(SplitOffset outer, SplitOffset k, Term step, long bytes, Address destination) {
        MatmulOperand.Place source = operand.place(formulas, batch, outer, k.plus(step));
        Term inside = (range.ragged() ? k.whole().plus(step) : step).apply(LESS, range.end());
        Term wanted = KernelBuilder.both(KernelBuilder.both(source.stored(), exists(outer)), inside);
        kernel().emit(new Instruction.Call(
                Intrinsic.COPY_ASYNC,
                List.of(),
                List.of(KernelBuilder.orZero(wanted, Term.of(I32, bytes))),
                List.of(bytes),
                Optional.of(destination),
                Optional.of(source.address()),
                kernel().origin()));
    }

    private Term exists(SplitOffset outer) {
        return Indices.isInTiled(outer.whole(), operand.extent(), tile);
    }
}
