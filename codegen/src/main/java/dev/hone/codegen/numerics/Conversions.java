package dev.hone.codegen.numerics;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.ElementType;
import java.util.List;

/** Moves values between element types, and between memory and registers. */
public record Conversions(Ir ir, Precision precision) {
    /** From the way a buffer stores an element to the way it is held. */
    public Ssa decode(Ssa raw, ElementType stored) {
        return switch (stored) {
            case BOOL -> ir.compare("ne", raw, 0);
            case F16 -> resize(ir.bitcast(raw, Type.F16), precision.register(stored));
            case BF16 -> {
                if (ir.module().isForGpu()) {
                    yield resize(ir.bitcast(raw, Type.BF16), precision.register(stored));
                }
                Ssa bits = ir.apply("arith.shli", ir.convert("arith.extui", raw, Type.I32), 16);
                yield resize(ir.bitcast(bits, Type.F32), precision.register(stored));
            }
            case F32, F64 -> resize(raw, precision.register(stored));
            case I8, I16, I32, I64, U8, U16, U32, U64 -> raw;
        };
    }

    /** From a held value to the way a buffer stores it, rounding a float to nearest even. */
    public Ssa encode(Ssa value, ElementType stored) {
        return switch (stored) {
            case BOOL -> ir.convert("arith.extui", value, Type.I8);
            case F16 -> ir.bitcast(resize(singleRoundedToOdd(value), Type.F16), Type.I16);
            case BF16 -> brainFloatBits(singleRoundedToOdd(value));
            case F32, F64 -> resize(value, Type.stored(stored));
            case I8, I16, I32, I64, U8, U16, U32, U64 -> value;
        };
    }

    /** The language's {@code cast}. */
    public Ssa cast(Ssa value, ElementType from, ElementType to) {
        if (to == ElementType.BOOL) {
            return ir.compare(from.isFloat() ? "une" : "ne", value, 0);
        }
        Type target = Type.stored(to);
        if (to.isFloat()) {
            Ssa real = from.isFloat()
                    ? value
                    : ir.convert(from.isSigned() ? "arith.sitofp" : "arith.uitofp", value, exactFloat(from, to));
            return decode(encode(real, to), to);
        }
        if (from.isFloat()) {
            return ir.intrinsic(
                    to.isSigned() ? "llvm.fptosi.sat" : "llvm.fptoui.sat",
                    value.type().of(target),
                    List.of(value));
        }
        int growth = target.bits() - value.type().bits();
        if (growth == 0) {
            return value;
        }
        return ir.convert(growth < 0 ? "arith.trunci" : from.isSigned() ? "arith.extsi" : "arith.extui", value, target);
    }

    /** The float that an integer passes through on its way to {@code to} without being rounded twice. */
    private static Type exactFloat(ElementType from, ElementType to) {
        if (!to.isHalf()) {
            return Type.stored(to);
        }
        return from.bytes() <= 2 ? Type.F32 : Type.F64;
    }

    private Ssa resize(Ssa value, Type to) {
        int growth = to.bits() - value.type().bits();
        return growth == 0 ? value : ir.convert(growth > 0 ? "arith.extf" : "arith.truncf", value, to);
    }

    /** Narrows to f32 toward zero and sets the last bit if anything was lost, so that a second rounding is right. */
    private Ssa singleRoundedToOdd(Ssa value) {
        if (value.type().bits() == 32) {
            return value;
        }
        Ssa single = resize(value, Type.F32);
        Ssa back = resize(single, Type.F64);
        Ssa grew = ir.compare("ogt", ir.abs(back), ir.abs(value));
        Ssa inexact = ir.compare("one", back, value);
        Ssa towardZero = ir.subtract(ir.bitcast(single, Type.I32), ir.convert("arith.extui", grew, Type.I32));
        Ssa odd = ir.or(towardZero, ir.convert("arith.extui", inexact, Type.I32));
        return ir.bitcast(odd, Type.F32);
    }

    private Ssa brainFloatBits(Ssa single) {
        if (ir.module().isForGpu()) {
            return ir.bitcast(resize(single, Type.BF16), Type.I16);
        }
        Ssa bits = ir.bitcast(single, Type.I32);
        Ssa lastKept = ir.and(ir.apply("arith.shrui", bits, 16), 1);
        Ssa rounded = ir.apply("arith.shrui", ir.add(ir.add(bits, 0x7FFF), lastKept), 16);
        Ssa result = ir.select(ir.compare("uno", single, single), ir.constant(bits.type(), 0x7FC0), rounded);
        return ir.convert("arith.trunci", result, Type.I16);
    }
}
