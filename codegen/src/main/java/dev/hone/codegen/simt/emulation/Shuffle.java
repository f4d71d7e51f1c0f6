package dev.hone.codegen.simt.emulation;

import static dev.hone.codegen.simt.emulation.Replacement.THREAD;
import static dev.hone.codegen.simt.emulation.Replacement.WAVE;
import static dev.hone.codegen.simt.emulation.Replacement.lane;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.MAX;
import static dev.hone.frontend.scalar.ScalarOp.MIN;
import static dev.hone.frontend.scalar.ScalarOp.NEGATE;
import static dev.hone.frontend.scalar.ScalarOp.NOT_EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.REMAINDER;
import static dev.hone.frontend.scalar.ScalarOp.SUBTRACT;
import static dev.hone.frontend.scalar.ScalarOp.XOR;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;
import static dev.hone.model.ElementType.U32;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;

/**
 * Splits each wave into groups of the call's width, and reads a value from another position in the thread's group.
 *
 * <pre>
 * r = shuffle_down(v, 4, 32)      publish lanes = v
 *                             =>  r = v
 *                                 if thread % 32 + 4 &lt; 32: r = lanes[thread + 4]
 * </pre>
 */
final class Shuffle {
    private static final String WIDTHS = "a shuffle's width must be from 1 to 64, and this one is ";

    private final Replacement code;
    private final Term value;
    private final Term selector;
    private final Term width;

    /** Whether the width is known to be a power of two, so that no group is cut short by the end of its wave. */
    private final boolean regular;

    private final Term position;

    Shuffle(Replacement code) {
        this.code = code;
        value = code.operand(0);
        selector = code.operand(1);
        if (code.operand(2) instanceof Term.Constant constant) {
            int lanes = (int) constant.bits();
            if (lanes < 1 || lanes > WAVE) {
                throw code.refusal(WIDTHS + lanes, "a warp has 32 lanes, and a wave 64");
            }
            width = constant;
            regular = Integer.bitCount(lanes) == 1;
        } else {
            Term given = code.operand(2);
            width = code.variable(given.apply(MAX, 1).apply(MIN, WAVE));
            code.when(width.apply(NOT_EQUAL, given), () -> code.fail(WIDTHS + "{0}", given.to(I64)));
            regular = false;
        }
        position =
                regular ? wrap(THREAD.to(I32)) : code.variable(wrap(lane(WAVE).to(I32)));
    }

    /** The selector is the source's position, modulo the width. */
    void fromPosition() {
        Term source = wrap(selector);
        read(source, threadAt(source), regular);
    }

    /** The source's position is the thread's own, combined with the selector. */
    void fromNeighbour(ScalarOp combine) {
        Term source = position.apply(combine, selector);
        boolean flips = combine == XOR;
        Term thread = flips && !regular ? threadAt(source) : THREAD.apply(combine, selector.to(I64));
        boolean alwaysInside = flips
                && regular
                && selector instanceof Term.Constant mask
                && width instanceof Term.Constant lanes
                && Integer.compareUnsigned((int) mask.bits(), (int) lanes.bits()) < 0;
        read(source, thread, alwaysInside);
    }

    private void read(Term source, Term thread, boolean alwaysInside) {
        Replacement.Published values = code.publish(value);
        if (alwaysInside) {
            code.result(0, code.read(values, thread));
            return;
        }
        Term size = regular
                ? width
                : width.apply(
                        MIN,
                        Term.of(I32, WAVE).apply(SUBTRACT, lane(WAVE).to(I32)).plus(position));
        Register result = code.variable(value);
        code.when(source.to(U32).apply(LESS, size.to(U32)), () -> code.assign(result, code.read(values, thread)));
        code.result(0, result);
    }

    private Term threadAt(Term source) {
        Term start =
                regular ? THREAD.apply(AND, width.to(I64).apply(NEGATE)) : THREAD.apply(SUBTRACT, position.to(I64));
        return start.plus(source.to(I64));
    }

    private Term wrap(Term lane) {
        return regular
                ? lane.apply(AND, width.plus(-1))
                : lane.to(U32).apply(REMAINDER, width.to(U32)).to(I32);
    }
}
