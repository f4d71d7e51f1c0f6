package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.frontend.scalar.ScalarOp.DIVIDE;
import static dev.hone.frontend.scalar.ScalarOp.MAX;
import static dev.hone.frontend.scalar.ScalarOp.MIN;
import static dev.hone.frontend.scalar.ScalarOp.REMAINDER;
import static dev.hone.frontend.scalar.ScalarOp.SUBTRACT;
import static dev.hone.model.ElementType.I64;
import static dev.hone.model.ElementType.U32;

import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Extent;
import java.util.List;

/**
 * Numbers the tiles of some rows and columns, in all parts of K and all matrices of the batch. The numbers go down a
 * group of a few rows of tiles before they go across, so that blocks that run together share more.
 */
record TileOrder(Stage.Matmul matmul, long parts, long rows, long columns, long group) {
    Extent count() {
        return matmul.batches().times(down()).times(across()).times(parts);
    }

    ResultPosition origin(KernelBuilder kernel, Term number) {
        Extent tiles = down().times(across());
        long tallest = Math.min(group, down().max());
        Extent inGroup = across().times(tallest);
        List<Term> place = Indices.unflatten(kernel, number, List.of(Extent.of(parts), matmul.batches(), tiles));
        Term first = kernel.let(
                Indices.quotient(place.getLast(), inGroup, tiles).to(U32).times(tallest));
        Term within =
                kernel.let(Indices.remainder(place.getLast(), inGroup, tiles).to(U32));
        // No group is empty, but the range analysis must be told so.
        Term height = down().isMultipleOf(tallest)
                ? Term.of(U32, tallest)
                : kernel.let(Indices.of(down())
                        .to(U32)
                        .apply(SUBTRACT, first)
                        .apply(MIN, tallest)
                        .apply(MAX, 1));
        return new ResultPosition(
                place.getFirst(),
                Indices.unflatten(kernel, place.get(1), matmul.batch()),
                kernel.let(first.plus(within.apply(REMAINDER, height)).to(I64).times(rows)),
                kernel.let(within.apply(DIVIDE, height).to(I64).times(columns)));
    }

    private Extent down() {
        return matmul.rows().ceilDiv(rows);
    }

    private Extent across() {
        return matmul.columns().ceilDiv(columns);
    }
}
