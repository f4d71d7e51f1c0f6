package dev.hone.codegen.simt.emulation;

import static dev.hone.codegen.simt.emulation.Replacement.WARP;
import static dev.hone.codegen.simt.emulation.Replacement.first;
import static dev.hone.codegen.simt.emulation.Replacement.lane;
import static dev.hone.frontend.scalar.ScalarOp.DIVIDE;
import static dev.hone.frontend.scalar.ScalarOp.OR;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_LEFT;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_RIGHT;
import static dev.hone.model.ElementType.U16;
import static dev.hone.model.ElementType.U32;

import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Term;

/**
 * {@code ldmatrix} and {@code stmatrix}, which move 8 x 8 matrices of 16-bit elements between shared memory and a warp.
 * The lanes publish the rows' addresses, and each then accesses its own two elements of every matrix.
 */
final class MatrixTransfer {
    private static final int ROWS = 8;

    private MatrixTransfer() {}

    static void load(Replacement code) {
        Replacement.Published rows = code.publish(code.address().offset());
        for (int matrix = 0; matrix < code.resultCount(); matrix++) {
            Term low = code.load(U16, address(code, rows, matrix, 0)).to(U32);
            Term high = code.load(U16, address(code, rows, matrix, 1)).to(U32);
            code.result(matrix, low.apply(OR, high.apply(SHIFT_LEFT, 16)));
        }
    }

    static void store(Replacement code) {
        Replacement.Published rows = code.publish(code.address().offset());
        for (int matrix = 0; matrix < code.operands().size(); matrix++) {
            Term word = code.operand(matrix);
            code.store(word.to(U16), address(code, rows, matrix, 0));
            code.store(word.apply(SHIFT_RIGHT, 16).to(U16), address(code, rows, matrix, 1));
        }
    }

    private static Address address(Replacement code, Replacement.Published rows, int matrix, int half) {
        boolean transposed = code.immediate(0) != 0;
        Term across = lane(WARP).apply(DIVIDE, 4);
        Term along = lane(4).times(2).plus(half);
        Term row = code.read(rows, first(WARP).plus(transposed ? along : across).plus((long) matrix * ROWS));
        return new Address(code.address().memory(), row.plus((transposed ? across : along).times(U16.bytes())));
    }
}
