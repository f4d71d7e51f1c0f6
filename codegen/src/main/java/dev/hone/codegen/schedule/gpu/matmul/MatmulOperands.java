package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.gpu.kernel.StorageTypes;
import dev.hone.model.ElementType;
import java.util.Optional;

/**
 * A matmul with its two sides.
 *
 * @param half f16 or bf16, if that type has all the values of both
 */
record MatmulOperands(Stage.Matmul matmul, MatmulOperand left, MatmulOperand right, Optional<ElementType> half) {

    static MatmulOperands of(Stage.Matmul matmul, StorageTypes storage) {
        int first = matmul.batch().size();
        Optional<ElementType> half = storage.exactHalf(matmul.left());
        return new MatmulOperands(
                matmul,
                MatmulOperand.of(matmul.left(), first, first + 1, matmul.rows(), matmul.k(), storage),
                MatmulOperand.of(matmul.right(), first + 1, first, matmul.columns(), matmul.k(), storage),
                half.filter(_ -> half.equals(storage.exactHalf(matmul.right()))));
    }

    /** Whether the left operand is the one with more elements, in a typical call. */
    boolean isTall() {
        return left.extent().typical() > right.extent().typical();
    }

    MatmulOperand wider() {
        return isTall() ? left : right;
    }

    MatmulOperand thinner() {
        return isTall() ? right : left;
    }
}
