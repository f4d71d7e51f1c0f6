package dev.hone.codegen.simt.check;

import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.NOT_EQUAL;

import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.OptionalInt;

/**
 * Makes a kernel fail at a matrix intrinsic that is undefined on a GPU: one that part of a warp or a wave misses, or that
 * is given a misaligned row.
 */
public final class MatrixChecks {
    private static final Term THREAD = new Term.ThreadIndex();
    private static final int WARP = 32;
    private static final int WAVE = 64;
    private static final long ROWS = 8;
    private static final long ROW_BYTES = 16;

    private MatrixChecks() {}

    /** The lanes that must all make a call together. Empty unless it is of a matrix intrinsic. */
    public static OptionalInt requiredLanes(Instruction instruction) {
        if (!(instruction instanceof Instruction.Call call)) {
            return OptionalInt.empty();
        }
        return switch (call.intrinsic()) {
            case MMA_16X8X16_F16_F16,
                    MMA_16X8X8_F16_F32,
                    MMA_16X8X16_F16_F32,
                    MMA_16X8X16_BF16_F32,
                    LOAD_MATRIX,
                    STORE_MATRIX,
                    WGMMA_F16,
                    WGMMA_BF16 -> OptionalInt.of(WARP);
            case MFMA_16X16X16_F16, MFMA_16X16X16_BF16, MFMA_16X16X32_FP8, MFMA_32X32X8_BF16 -> OptionalInt.of(WAVE);
            default -> OptionalInt.empty();
        };
    }

    /** To a kernel whose calls are not yet emulated. */
    public static SimtKernel add(SimtKernel kernel) {
        long threads = Math.ceilDiv(kernel.geometry().threads(), WAVE) * WAVE;
        return kernel.rewrite(each ->
                each instanceof Instruction.Call call && requiredLanes(call).isPresent()
                        ? guard(call, requiredLanes(call).getAsInt(), threads)
                        : List.of(each));
    }

    /** If some lanes are here and some are not, then one that is here has a neighbour that is not. */
    private static List<Instruction> guard(Instruction.Call call, int lanes, long threads) {
        Memory arrived = new Memory("arrived", Memory.Space.INTERNAL, threads, 1);
        Term next = THREAD.apply(AND, -lanes).plus(THREAD.plus(1).apply(AND, lanes - 1));
        Register here = new Register("here", ElementType.U8);
        Instruction arrive = new Instruction.Publish(arrived, Term.of(ElementType.U8, 1));
        Instruction look = new Instruction.Load(List.of(here), new Address(arrived, next), call.origin());
        Instruction complete = CheckInstrumentation.failIf(
                here.apply(EQUAL, 0),
                call.origin(),
                "inactive lane",
                next,
                "does not make this call, which needs all %d lanes of its %s"
                        .formatted(lanes, lanes == WARP ? "warp" : "wave"));
        // A product touches no memory, so its check can follow it, and the lanes meet once for both.
        return call.address()
                .map(row -> List.of(arrive, look, complete, aligned(call, row), call))
                .orElse(List.of(arrive, call, look, complete));
    }

    /** On a GPU, every shared array starts at a multiple of a row's size. Only the first lanes' addresses count. */
    private static Instruction aligned(Instruction.Call call, Address row) {
        int matrices = Math.max(call.results().size(), call.operands().size());
        Term counts = THREAD.apply(AND, WARP - 1).apply(LESS, ROWS * matrices);
        return CheckInstrumentation.failIf(
                counts.apply(AND, row.offset().apply(AND, ROW_BYTES - 1).apply(NOT_EQUAL, 0)),
                call.origin(),
                "misaligned",
                THREAD,
                "gives a matrix row at byte {4} of `%s`, which is not a multiple of %d"
                        .formatted(row.memory(), ROW_BYTES),
                row.offset());
    }
}
