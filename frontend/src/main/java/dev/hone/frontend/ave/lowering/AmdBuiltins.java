package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Rejection;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.function.ToLongBiFunction;
import java.util.stream.IntStream;

/** {@code al.amdgpu}. */
final class AmdBuiltins {
    private static final String MODULE = "al.amdgpu.";
    private static final int DESCRIPTOR_WORDS = 4;
    private static final long LARGEST_IMMEDIATE = 0xffff_ffffL;

    /** Of the parameters of {@code s_waitcnt}, in order. */
    private static final List<Long> COUNTER_LIMITS = List.of(63L, 7L, 15L);

    private AmdBuiltins() {}

    static void addTo(Builtins table) {
        addMatmul(table, "mfma_16x16x16_f16_f32", Intrinsic.MFMA_16X16X16_F16, 4, ScalarType.F16);
        addMatmul(table, "mfma_16x16x16_bf16_f32", Intrinsic.MFMA_16X16X16_BF16, 4, ScalarType.BF16);
        addMatmul(table, "mfma_f32_16x16x16_bf16", Intrinsic.MFMA_16X16X16_BF16, 4, ScalarType.BF16);
        addMatmul(table, "mfma_32x32x8_bf16_f32", Intrinsic.MFMA_32X32X8_BF16, 16, ScalarType.BF16);
        addMatmul(table, "mfma_f32_32x32x8_bf16", Intrinsic.MFMA_32X32X8_BF16, 16, ScalarType.BF16);
        addMatmul(table, "mfma_16x16x32_fp8_fp8", Intrinsic.MFMA_16X16X32_FP8, 4, ScalarType.F8E4M3FNUZ);
        addMatmul(table, "mfma_f32_16x16x32_fp8_fp8", Intrinsic.MFMA_16X16X32_FP8, 4, ScalarType.F8E4M3FNUZ);
        addBuffers(table);
        table.add(MODULE + "atomic_add", "byte_offset, value, tensor, scope", AmdBuiltins::atomicAdd);
        table.add(
                MODULE + "rcp",
                "x",
                call -> call.emit(Intrinsic.RECIPROCAL)
                        .with(call.elements(0, 1, ScalarType.F32))
                        .giving(1, ScalarType.F32));
        addOnWords(table, "perm", "high, low, selector", Intrinsic.PERMUTE_BYTES, 1);
        addOnWords(table, "v_setvskip", "mask, bit", Intrinsic.SET_VECTOR_SKIP, 0);
        table.add(
                MODULE + "readfirstlane",
                "x",
                call -> call.emit(Intrinsic.READ_FIRST_LANE).with(call.word(0)).giving(1, ScalarType.I32));
        table.add(MODULE + "get_dpp", "old, source, control, rows, banks, bound", AmdBuiltins::dataParallelMove);
        table.add(MODULE + "cvt_pk_fp8_f32", "x, y, old, half", call -> pack(call, Intrinsic.PACK_FP8));
        table.add(MODULE + "cvt_pk_bf8_f32", "x, y, old, half", call -> pack(call, Intrinsic.PACK_BF8));
        addHint(table, "s_waitcnt", "vm, exp, lgkm", Intrinsic.WAIT_COUNT, AmdBuiltins::counter);
        addHint(table, "sched_barrier", "mask", Intrinsic.SCHEDULE_BARRIER, AmdBuiltins::bits);
        addHint(table, "sched_group_barrier", "mask, size, id", Intrinsic.SCHEDULE_GROUP_BARRIER, AmdBuiltins::bits);
        addHint(table, "s_setprio", "priority", Intrinsic.SET_PRIORITY, (call, at) -> call.constant(at, 0, 0xffff));
    }

    /** Each argument is one 32-bit integer, and so is each result. */
    private static void addOnWords(Builtins table, String name, String parameters, Intrinsic intrinsic, int results) {
        table.add(MODULE + name, parameters, call -> {
            IntrinsicCall emitted = call.emit(intrinsic);
            IntStream.range(0, call.arguments().size()).forEach(index -> emitted.with(call.words(index, 1)));
            return emitted.giving(results, ScalarType.I32);
        });
    }

    private static void addMatmul(Builtins table, String name, Intrinsic intrinsic, int sums, ScalarType packed) {
        table.add(
                MODULE + name,
                "a, b, c",
                call -> call.emit(intrinsic)
                        .with(call.words(0, 2, packed))
                        .with(call.words(1, 2, packed))
                        .with(call.elements(2, sums, ScalarType.F32))
                        .giving(sums, ScalarType.F32));
    }

    private static void addBuffers(Builtins table) {
        table.add(
                MODULE + "make_rsrc",
                "tensor, nbytes",
                call -> call.emit(Intrinsic.MAKE_RESOURCE)
                        .at(call.get(0).tensorIn(Memory.Space.GLOBAL).address())
                        .with(call.word(1))
                        .giving(DESCRIPTOR_WORDS, ScalarType.I32));
        for (int count : List.of(1, 2, 4)) {
            table.add(
                    MODULE + "raw_buffer_load_x" + count,
                    "rsrc, voff, soff, aux",
                    call -> call.emit(Intrinsic.BUFFER_LOAD)
                            .with(call.words(0, DESCRIPTOR_WORDS))
                            .with(call.word(1), call.word(2))
                            .immediate(bits(call, 3))
                            .giving(count, ScalarType.I32));
            table.add(
                    MODULE + "raw_buffer_store_x" + count,
                    "data, rsrc, voff, soff, aux",
                    call -> call.emit(Intrinsic.BUFFER_STORE)
                            .with(call.words(1, DESCRIPTOR_WORDS))
                            .with(call.word(2), call.word(3))
                            .with(call.words(0, count))
                            .immediate(bits(call, 4))
                            .givingNothing());
        }
        table.add(MODULE + "raw_buffer_load_x1_lds", "rsrc, shared, size, voff, soff, off, aux", call -> {
            call.constant(2, Integer.BYTES, Integer.BYTES);
            call.constant(6, 0, 0);
            return call.emit(Intrinsic.BUFFER_LOAD_TO_SHARED)
                    .with(call.words(0, DESCRIPTOR_WORDS))
                    .with(call.word(3), call.word(4))
                    .at(moved(call, call.sharedTensor(1), 5))
                    .givingNothing();
        });
    }

    /** Each argument is an immediate, which the reader takes from its position. */
    private static void addHint(
            Builtins table,
            String name,
            String parameters,
            Intrinsic intrinsic,
            ToLongBiFunction<BuiltinCall, Integer> reader) {
        table.add(MODULE + name, parameters, call -> {
            IntrinsicCall emitted = call.emit(intrinsic);
            IntStream.range(0, call.arguments().size())
                    .forEach(index -> emitted.immediate(reader.applyAsLong(call, index)));
            return emitted.givingNothing();
        });
    }

    private static long bits(BuiltinCall call, int index) {
        return call.constant(index, Integer.MIN_VALUE, LARGEST_IMMEDIATE);
    }

    /** -1 stands for the limit, at which nothing is waited for. */
    private static long counter(BuiltinCall call, int index) {
        long limit = COUNTER_LIMITS.get(index);
        long count = call.constant(index, -1, limit);
        return count < 0 ? limit : count;
    }

    /** By the unsigned 32-bit number of bytes in an argument. */
    private static Address moved(BuiltinCall call, AveValue.Tensor tensor, int index) {
        Term bytes = call.builder().convert(call.builder().convert(call.word(index), ElementType.U32), ElementType.I64);
        return call.context().tensors().moved(tensor.address(), bytes);
    }

    private static AveValue atomicAdd(BuiltinCall call) {
        AveValue.Tensor tensor = call.get(2).tensorIn(Memory.Space.GLOBAL);
        ScalarType element = tensor.element();
        if (element.isInteger()
                ? element.bytes() < Integer.BYTES
                : !element.held().isHalf() && element != ScalarType.F32) {
            throw call.get(2).mismatch("a tensor of f16, bf16, f32, i32 or i64");
        }
        AveValue.Vector value = call.context().tensors().flattened(call.get(1));
        if (!value.element().matches(element)
                || value.elements().size() > (element.held().isHalf() ? 2 : 1)) {
            throw call.get(1)
                    .mismatch((element.held().isHalf() ? "one or two values" : "a value") + " of type " + element
                            + ", like the tensor's elements");
        }
        return call.emit(Intrinsic.ATOMIC_ADD)
                .with(call.context().vectors().as(value, element).elements())
                .immediate(call.constant(3, 0, 2))
                .at(moved(call, tensor, 0))
                .givingNothing();
    }

    private static AveValue dataParallelMove(BuiltinCall call) {
        AveValue.Scalar old = call.scalar(0);
        AveValue.Scalar source = call.scalar(1);
        ScalarType type = source.type();
        if (!old.type().matches(type) || !(type.isWord() || type == ScalarType.F32)) {
            throw new Rejection(
                    call.span(),
                    "`get_dpp` needs two i32 or two f32, and these are %s and %s".formatted(old.type(), type));
        }
        SimtBuilder builder = call.builder();
        Register moved = call.emit(Intrinsic.DATA_PARALLEL_MOVE)
                .with(builder.bitcast(old.term(), ElementType.I32), builder.bitcast(source.term(), ElementType.I32))
                .immediate(call.constant(2, 0, 0x1ff))
                .immediate(call.constant(3, 0, 0xf))
                .immediate(call.constant(4, 0, 0xf))
                .immediate(call.constant(5, 0, 1))
                .result(ScalarType.I32);
        return AveValue.Scalar.runtime(type, builder.bitcast(moved, type.held()));
    }

    private static AveValue pack(BuiltinCall call, Intrinsic intrinsic) {
        Register word = call.emit(intrinsic)
                .with(call.elements(0, 1, ScalarType.F32))
                .with(call.elements(1, 1, ScalarType.F32))
                .with(call.words(2, 1))
                .immediate(call.constant(3, 0, 1))
                .result(ScalarType.I32);
        return AveValue.Scalar.runtime(ScalarType.U32, word.bitsAs(ElementType.U32));
    }
}
