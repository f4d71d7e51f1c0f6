package dev.hone.codegen.simt.emulation;

import static dev.hone.frontend.scalar.ScalarOp.ADD;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.DIVIDE;
import static dev.hone.frontend.scalar.ScalarOp.GREATER;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.OR;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_LEFT;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_RIGHT;
import static dev.hone.frontend.scalar.ScalarOp.SUBTRACT;
import static dev.hone.frontend.scalar.ScalarOp.XOR;
import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.I64;
import static dev.hone.model.ElementType.U32;
import static dev.hone.model.ElementType.U64;
import static dev.hone.model.ElementType.U8;

import dev.hone.codegen.simt.Launch;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.model.MatrixArithmetic;
import java.util.List;

/** Replaces each call of an intrinsic with instructions that give every lane the hardware's result. */
public final class Emulation {
    private Emulation() {}

    /**
     * The result has no {@link Instruction.Call}. If the kernel adds atomically, the result is right only while one
     * thread runs at a time.
     *
     * @throws CompileException for a call that cannot be emulated
     */
    public static SimtKernel expand(Launch launch) {
        return expand(launch, MatrixArithmetic.NEAREST);
    }

    /** Likewise, with matrix products that add as some GPU's do. */
    public static SimtKernel expand(Launch launch, MatrixArithmetic arithmetic) {
        SimtKernel kernel = launch.kernel();
        RawBuffers buffers = new RawBuffers(kernel);
        AsyncCopies copies = new AsyncCopies(kernel);
        WarpgroupProducts products = new WarpgroupProducts(kernel);
        PanelCopies panels = new PanelCopies();
        SimtKernel expanded = kernel.rewrite(instruction -> {
            if (!(instruction instanceof Instruction.Call call)) {
                return List.of(instruction);
            }
            Replacement code = new Replacement(call, kernel.geometry());
            emulate(call, code, buffers, copies, products, panels, arithmetic);
            return code.take();
        });
        return expanded.startingWith(copies.declarations()).startingWith(products.declarations());
    }

    private static void emulate(
            Instruction.Call call,
            Replacement code,
            RawBuffers buffers,
            AsyncCopies copies,
            WarpgroupProducts products,
            PanelCopies panels,
            MatrixArithmetic arithmetic) {
        switch (call.intrinsic()) {
            case SHUFFLE -> new Shuffle(code).fromPosition();
            case SHUFFLE_UP -> new Shuffle(code).fromNeighbour(SUBTRACT);
            case SHUFFLE_DOWN -> new Shuffle(code).fromNeighbour(ADD);
            case SHUFFLE_XOR -> new Shuffle(code).fromNeighbour(XOR);
            case ACTIVE_LANES -> activeLanes(code);
            case MMA_16X8X16_F16_F16, MMA_16X8X16_F16_F32 ->
                MatrixProduct.mma(code, arithmetic, FragmentPacking.F16, 4, 2);
            case MMA_16X8X16_BF16_F32 -> MatrixProduct.mma(code, arithmetic, FragmentPacking.BF16, 4, 2);
            case MMA_16X8X8_F16_F32 -> MatrixProduct.mma(code, arithmetic, FragmentPacking.F16, 2, 1);
            case COPY_ASYNC -> copies.start(code);
            case COMMIT_COPIES -> copies.commit(code);
            case AWAIT_COPIES -> copies.await(code);
            case LOAD_MATRIX -> MatrixTransfer.load(code);
            case STORE_MATRIX -> MatrixTransfer.store(code);
            case WGMMA_F16 -> products.start(code, arithmetic, FragmentPacking.F16);
            case WGMMA_BF16 -> products.start(code, arithmetic, FragmentPacking.BF16);
            case AWAIT_WGMMA -> products.await(code);
            case INIT_MBARRIER -> panels.initialize(code);
            case EXPECT_BYTES -> panels.expectBytes(code);
            case ARRIVE -> panels.arrive(code);
            case AWAIT_PHASE -> panels.await(code);
            case COPY_PANEL -> panels.start(code);
            case MFMA_16X16X16_F16 -> MatrixProduct.mfma16(code, arithmetic, FragmentPacking.F16);
            case MFMA_16X16X16_BF16 -> MatrixProduct.mfma16(code, arithmetic, FragmentPacking.BF16);
            case MFMA_16X16X32_FP8 -> MatrixProduct.mfma16(code, arithmetic, FragmentPacking.FP8);
            case MFMA_32X32X8_BF16 -> MatrixProduct.mfma32(code, arithmetic, FragmentPacking.BF16);
            case MAKE_RESOURCE -> buffers.describe(code);
            case BUFFER_LOAD -> buffers.load(code);
            case BUFFER_STORE -> buffers.store(code);
            case BUFFER_LOAD_TO_SHARED -> buffers.loadToShared(code);
            case ATOMIC_ADD -> addInPlace(code);
            case RECIPROCAL -> code.result(0, Term.of(F32, 1).apply(DIVIDE, code.operand(0)));
            case PERMUTE_BYTES -> permuteBytes(code);
            case READ_FIRST_LANE -> LaneMove.fromFirstLane(code);
            case DATA_PARALLEL_MOVE -> LaneMove.dataParallel(code, call);
            case PACK_FP8 -> Float8.E4M3.pack(code);
            case PACK_BF8 -> Float8.E5M2.pack(code);
            case FENCE_SHARED, SYNC_CLUSTER, WAIT_COUNT, SCHEDULE_BARRIER, SCHEDULE_GROUP_BARRIER, SET_PRIORITY -> {}
            case SET_VECTOR_SKIP ->
                throw code.refusal(
                        "`v_setvskip` cannot be emulated",
                        "what it skips depends on the instructions that the GPU's compiler picks; use an `if`");
        }
    }

    /** Each word holds eight lanes' bytes, and has a bit of its own in each byte of the result. */
    private static void activeLanes(Replacement code) {
        int wave = (int) code.immediate(0);
        Replacement.Published here = code.publish(Term.of(U8, 1));
        List<Term> words = code.load(new Address(here.array(), Replacement.first(wave)), U64, wave / Long.BYTES);
        Term lanes = Term.of(U64, 0);
        for (Term word : words) {
            lanes = lanes.apply(SHIFT_LEFT, 1).apply(OR, word);
        }
        code.result(0, lanes);
    }

    private static void addInPlace(Replacement code) {
        long offset = 0;
        for (Term value : code.operands()) {
            Address address = code.address(Term.of(I64, offset));
            code.store(code.load(value.type(), address).plus(value), address);
            offset += value.type().bytes();
        }
    }

    private static void permuteBytes(Replacement code) {
        Term high = code.operand(0).to(U32).to(U64);
        Term low = code.operand(1).to(U32).to(U64);
        Term bytes = code.variable(high.apply(SHIFT_LEFT, 32).apply(OR, low));
        Term word = Term.of(U64, 0);
        for (int shift = 0; shift < 32; shift += 8) {
            Term selector = code.variable(
                    code.operand(2).apply(SHIFT_RIGHT, shift).apply(AND, 0xff).to(U64));
            Term copied =
                    bytes.apply(SHIFT_RIGHT, selector.apply(AND, 7).times(8)).apply(AND, 0xff);
            Term sign = bytes.apply(
                            SHIFT_RIGHT, selector.apply(AND, 3).times(16).plus(15))
                    .apply(AND, 1);
            Term filler = selector.apply(LESS, 12)
                    .apply(SELECT, sign, selector.apply(GREATER, 12).to(U64));
            Term chosen = selector.apply(LESS, 8).apply(SELECT, copied, filler.times(0xff));
            word = word.apply(OR, chosen.apply(SHIFT_LEFT, shift));
        }
        code.result(0, word);
    }
}
