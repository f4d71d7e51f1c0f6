package dev.hone.codegen.simt.emulation;

import static dev.hone.codegen.simt.emulation.Replacement.WAVE;
import static dev.hone.codegen.simt.emulation.Replacement.first;
import static dev.hone.codegen.simt.emulation.Replacement.lane;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.DIVIDE;
import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.GREATER_EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.NOT_EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_RIGHT;
import static dev.hone.frontend.scalar.ScalarOp.XOR;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;
import static dev.hone.model.ElementType.U64;

import com.google.common.primitives.Ints;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;

/** AMD's moves between the lanes of a wave, whose results depend on which lanes are active. */
public final class LaneMove {
    private static final int ROW = 16;
    private static final int BANK = 4;

    private LaneMove() {}

    static void fromFirstLane(Replacement code) {
        Replacement.Published values = code.publish(code.operand(0));
        Replacement.Published active = code.publish(Term.of(I32, 1));
        Register source = code.variable(first(WAVE));
        Register searching = code.variable(code.read(active, source).apply(EQUAL, 0));
        code.repeatWhile(searching, () -> {
            code.assign(source, source.plus(1));
            code.assign(searching, code.read(active, source).apply(EQUAL, 0));
        });
        code.result(0, code.read(values, source));
    }

    /** The control code of a data-parallel move. Throws a {@link CompileException} unless the GPUs have it. */
    public static long control(Instruction.Call move) {
        sourceLane(move);
        return move.immediates().getFirst();
    }

    static void dataParallel(Replacement code, Instruction.Call move) {
        Term old = code.operand(0);
        Term source = code.variable(sourceLane(move));
        Replacement.Published values = code.publish(code.operand(1));
        Replacement.Published active = code.publish(Term.of(I32, 1));
        Term thread = code.variable(first(WAVE).plus(source.apply(AND, WAVE - 1)));
        Term valid = source.to(U64)
                .apply(LESS, WAVE)
                .apply(AND, code.read(active, thread).apply(NOT_EQUAL, 0));
        Term fallback = code.immediate(3) == 0 ? old : Term.of(old.type(), 0);
        Term moved = valid.apply(SELECT, code.read(values, thread), fallback);
        Term enabled = bit(code.immediate(1), lane(WAVE).apply(DIVIDE, ROW))
                .apply(AND, bit(code.immediate(2), lane(ROW).apply(DIVIDE, BANK)));
        code.result(0, enabled.apply(SELECT, moved, old));
    }

    /** The lane that the control code names, which is outside the wave where it names none. */
    private static Term sourceLane(Instruction.Call move) {
        long control = move.immediates().getFirst();
        Term lane = lane(WAVE);
        if (control >= 0 && control <= 0xff) {
            Term choice = Term.of(I64, control)
                    .apply(SHIFT_RIGHT, lane(BANK).times(2))
                    .apply(AND, 3);
            return lane.apply(AND, -BANK).plus(choice);
        }
        long count = control % ROW;
        Term row = lane.apply(AND, -ROW);
        if (control >= 0x101 && control <= 0x10f) {
            return onlyIf(lane(ROW).apply(LESS, ROW - count), lane.plus(count));
        }
        if (control >= 0x111 && control <= 0x11f) {
            return onlyIf(lane(ROW).apply(GREATER_EQUAL, count), lane.plus(-count));
        }
        if (control >= 0x121 && control <= 0x12f) {
            return row.plus(lane.plus(-count).apply(AND, ROW - 1));
        }
        if (control >= 0x150 && control <= 0x15f) {
            return row.plus(count);
        }
        return switch (Ints.saturatedCast(control)) {
            case 0x130 -> lane.plus(1);
            case 0x134 -> lane.plus(1).apply(AND, WAVE - 1);
            case 0x138 -> lane.plus(-1);
            case 0x13c -> lane.plus(-1).apply(AND, WAVE - 1);
            case 0x140 -> lane.apply(XOR, ROW - 1);
            case 0x141 -> lane.apply(XOR, ROW / 2 - 1);
            case 0x142 -> row.plus(-1);
            case 0x143 -> lane.apply(AND, WAVE / 2).plus(-1);
            default ->
                throw new CompileException(Diagnostic.error(
                        move.origin(),
                        "`get_dpp` has no control code 0x%x".formatted(control),
                        "gfx9 has 0x0-0xff, 0x101-0x10f, 0x111-0x11f, 0x121-0x12f, 0x130, 0x134, 0x138, 0x13c,"
                                + " 0x140-0x143 and 0x150-0x15f"));
        };
    }

    private static Term onlyIf(Term condition, Term lane) {
        return condition.apply(SELECT, lane, Term.of(I64, -1));
    }

    private static Term bit(long mask, Term index) {
        return Term.of(I64, mask).apply(SHIFT_RIGHT, index).apply(AND, 1).apply(NOT_EQUAL, 0);
    }
}
