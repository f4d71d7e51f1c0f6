package dev.hone.codegen.simt.emulation;

import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_LEFT;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_RIGHT;
import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.U16;
import static dev.hone.model.ElementType.U32;

import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.List;

/** How a word holds the elements of a matrix fragment. */
enum FragmentPacking {
    F16(16, 0x1p-14),
    BF16(16, Float.MIN_NORMAL),
    FP8(8, 0x1p-7);

    private final int bits;
    private final double minNormal;

    FragmentPacking(int bits, double minNormal) {
        this.bits = bits;
        this.minNormal = minNormal;
    }

    double minNormal() {
        return minNormal;
    }

    /** Every element of the words, in order, as an f32. */
    List<Term> unpack(Replacement code, List<Term> words) {
        List<Term> elements = new ArrayList<>();
        for (Term word : words) {
            for (int shift = 0; shift < Integer.SIZE; shift += bits) {
                Term low = word.to(U32).apply(SHIFT_RIGHT, shift);
                elements.add(
                        switch (this) {
                            case F16 -> low.to(U16).bitsAs(ElementType.F16).to(F32);
                            case BF16 -> low.apply(SHIFT_LEFT, bits).bitsAs(F32);
                            case FP8 -> Float8.E4M3.decode(code, code.variable(low.apply(AND, 0xff)));
                        });
            }
        }
        return elements;
    }
}
