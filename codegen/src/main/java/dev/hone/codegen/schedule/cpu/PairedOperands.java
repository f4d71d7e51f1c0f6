package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Precision;
import dev.hone.codegen.schedule.NarrowValues;
import dev.hone.model.CpuDevice;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Packed operands whose words each hold two steps of K, which one instruction multiplies and adds. That doubles
 * the rate of a matmul whose elements fit in 16 bits.
 */
enum PairedOperands {
    INTEGERS,
    /** The instruction takes subnormal operands and sums as zero. */
    BRAIN_FLOATS;

    private static final int WORDS_IN_LINE = CpuOptions.CACHE_LINE / Integer.BYTES;

    /** Those that a CPU has for vectors of some lanes, if the operands are {@code narrow}. */
    static Optional<PairedOperands> of(Stage.Matmul matmul, NarrowValues narrow, int lanes, CpuDevice device) {
        ElementType type = Precision.NATIVE.held(matmul.left().type());
        Optional<ElementType> pairable = Optional.of(type.isFloat() ? ElementType.BF16 : ElementType.I16);
        if (lanes < 4
                || matmul.k().is(1)
                || type.bytes() != Integer.BYTES
                || !narrow.exactType(matmul.left()).equals(pairable)
                || !narrow.exactType(matmul.right()).equals(pairable)) {
            return Optional.empty();
        }
        return type.isFloat()
                ? Optional.of(BRAIN_FLOATS).filter(_ -> device.has(CpuDevice.Feature.AVX512_BF16))
                : Optional.of(INTEGERS).filter(_ -> device.has(CpuDevice.Feature.SSE2));
    }

    /** Pairs up a packed row in place. It has room for whole cache lines. */
    void joinRow(Pointer row, Ssa length) {
        Ir ir = row.ir();
        ir.when(ir.compare("ne", ir.and(length, 1), 0), () -> row.plus(length).store(ir.constant(row.element(), 0)));
        ir.loop(
                ir.constant(0),
                length,
                WORDS_IN_LINE,
                k -> row.as(Type.I16)
                        .plus(k)
                        .store(ir.convert("arith.trunci", half(row.plus(k), WORDS_IN_LINE), Type.I16)));
    }

    /** Pairs up the lines of a packed panel in place, each of some vectors. */
    void joinPanel(Pointer panel, Ssa length, int vectors, int lanes) {
        Ir ir = panel.ir();
        long width = (long) vectors * lanes;
        ir.loop(ir.constant(0), length, 2, k -> {
            Ssa paired = ir.compare("slt", ir.add(k, 1), length);
            Pointer first = panel.plus(ir.multiply(k, width));
            Pointer second = first.plus(ir.select(paired, ir.constant(width), ir.constant(0)));
            Pointer joined = panel.as(Type.I32).plus(ir.multiply(k, width / 2));
            for (long offset = 0; offset < width; offset += lanes) {
                Ssa high = ir.apply("arith.shli", half(second.plus(offset), lanes), 16);
                joined.plus(offset)
                        .store(ir.or(
                                half(first.plus(offset), lanes), ir.select(paired, high, ir.constant(high.type(), 0))));
            }
        });
    }

    /** The 16 bits of each element that matter, at the low end of a word. */
    private Ssa half(Pointer elements, int lanes) {
        Ssa words = elements.as(Type.I32).load(lanes, lanes);
        return switch (this) {
            case INTEGERS -> elements.ir().apply("arith.andi", words, 0xFFFF);
            case BRAIN_FLOATS -> elements.ir().apply("arith.shrui", words, 16);
        };
    }

    /** Adds to each lane of a sum the two products of that lane's pairs. */
    Ssa multiplyAdd(Ir ir, Ssa left, Ssa right, Ssa sum) {
        int lanes = sum.type().lanes();
        if (this == BRAIN_FLOATS) {
            return ir.instruction(
                    "llvm.x86.avx512bf16.dpbf16ps." + 32 * lanes,
                    List.of(sum, ir.regroup(left, Type.BF16), ir.regroup(right, Type.BF16)));
        }
        // LLVM knows this as pmaddwd, and with the addition as vpdpwssd.
        Ssa products = ir.multiply(
                ir.convert("arith.extsi", ir.regroup(left, Type.I16), Type.I32),
                ir.convert("arith.extsi", ir.regroup(right, Type.I16), Type.I32));
        IntFunction<Ssa> everyOther = first -> ir.shuffle(
                products,
                products,
                IntStream.range(0, lanes).mapToObj(lane -> 2 * lane + first).toList());
        return ir.add(ir.add(everyOther.apply(0), everyOther.apply(1)), sum);
    }
}
