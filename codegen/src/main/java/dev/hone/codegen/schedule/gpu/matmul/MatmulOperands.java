package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.StorageTypes;
import dev.hone.frontend.graph.Value;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import java.util.Optional;

/**
 * A product with its two sides.
 *
 * @param half f16 or bf16, if that type has all the values of both
 */
record MatmulOperands(Stage.Matmul matmul, MatmulOperand left, MatmulOperand right, Optional<ElementType> half) {
    /** How values lie in memory. Until there is a frame, every buffer is taken to be aligned. */
    record Sources(StorageTypes storage, Optional<GpuStageContext> frame) {
        ElementType stored(Value value) {
            return frame.map(known -> known.buffer(value).stored()).orElseGet(() -> storage.stored(value));
        }

        /** Along a loop in which the load is contiguous. */
        int vectorLength(Formula.Load load, int loop) {
            return frame.map(known -> known.buffer(load.source()).vectorLength(load.layout(), loop))
                    .orElseGet(() -> Gpu.ALIGNMENT / stored(load.source()).bytes());
        }
    }

    static MatmulOperands of(Stage.Matmul matmul, Sources sources) {
        int first = matmul.batch().size();
        MatmulOperand left = matmul.patches()
                .<MatmulOperand>map(patches -> PatchOperand.of(patches, matmul.rows(), sources))
                .orElseGet(() ->
                        FormulaOperand.of(matmul.left(), first, first + 1, matmul.rows(), matmul.depth(), sources));
        MatmulOperand right =
                FormulaOperand.of(matmul.right(), first + 1, first, matmul.columns(), matmul.depth(), sources);
        Optional<ElementType> half = sources.storage.exactHalf(matmul.left());
        return new MatmulOperands(
                matmul, left, right, half.filter(_ -> half.equals(sources.storage.exactHalf(matmul.right()))));
    }

    /** Whether the left operand is the one with more elements. */
    boolean isTall() {
        return left.extent() > right.extent();
    }

    MatmulOperand wider() {
        return isTall() ? left : right;
    }

    MatmulOperand thinner() {
        return isTall() ? right : left;
    }
}
