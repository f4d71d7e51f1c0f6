package dev.hone.codegen.numerics;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.util.List;
import java.util.function.BiFunction;

/**
 * The scalar operations on held values. No two operations are contracted into one, so a value that is computed in
 * two places is the same in both.
 */
public record Arithmetic(Ir ir, Precision precision, MathStyle style) {
    public Conversions conversions() {
        return new Conversions(ir, precision);
    }

    public static Number number(Scalar scalar) {
        return switch (scalar) {
            case Scalar.Int(long value) -> Long.valueOf(value);
            case Scalar.Real(double value) -> Double.valueOf(value);
            case Scalar.Bool(boolean value) -> Long.valueOf(value ? 1 : 0);
        };
    }

    public Ssa constant(ElementType type, int lanes, Number value) {
        return ir.constant(precision.register(type).withLanes(lanes), value);
    }

    public Ssa identity(ScalarOp function, ElementType type, int lanes) {
        return constant(type, lanes, function.identity(type));
    }

    /** Folds a vector's lanes with {@code ADD}, {@code MAX} or {@code MIN}. */
    public Ssa reduceLanes(ScalarOp function, ElementType type, Ssa vector) {
        return ir.reduceLanes(function == ScalarOp.ADD ? "add" : extremum(function, type), vector);
    }

    public Ssa combine(ScalarOp function, ElementType type, Ssa left, Ssa right) {
        return apply(function, type, type, List.of(left, right));
    }

    /**
     * Applies a function to operands of {@code type}. For {@code DIVIDE} of integers, the caller has ruled out a zero divisor.
     */
    public Ssa apply(ScalarOp function, ElementType type, ElementType result, List<Ssa> operands) {
        Ssa first = operands.getFirst();
        Ssa last = operands.getLast();
        return switch (function) {
            case NEGATE -> type.isFloat() ? ir.apply("arith.negf", first) : negated(first);
            case ABS -> type.isFloat() ? ir.abs(first) : type.isSigned() ? magnitude(first) : first;
            case ADD -> ir.add(first, last);
            case SUBTRACT -> ir.subtract(first, last);
            case MULTIPLY -> ir.multiply(first, last);
            case DIVIDE -> divide(type, first, last);
            case FLOOR_DIVIDE -> floorQuotient(type, first, last);
            case REMAINDER -> remainder(type, first, last);
            case FUSED_MULTIPLY_ADD -> ir.apply("math.fma", first, operands.get(1), last);
            case AND -> ir.and(first, last);
            case OR -> ir.or(first, last);
            case XOR -> ir.apply("arith.xori", first, last);
            case SHIFT_LEFT -> shift("arith.shli", first, last);
            case SHIFT_RIGHT -> shift(type.isSigned() ? "arith.shrsi" : "arith.shrui", first, last);
            case FLOOR -> ir.instruction("llvm.floor", operands);
            case CEIL -> ir.instruction("llvm.ceil", operands);
            // Without SSE4.1, llvm.roundeven calls a function that old C libraries lack.
            case ROUND -> ir.instruction("llvm.rint", operands);
            case EXP -> transcendental("math.exp", VectorMath::exp, first);
            case EXP2 -> transcendental("math.exp2", VectorMath::exp2, first);
            case EXPM1 -> nearZero("expm1", VectorMath::expm1, first);
            case LOG1P -> nearZero("log1p", VectorMath::log1p, first);
            case LOG -> transcendental("math.log", VectorMath::log, first);
            case LOG2 -> transcendental("math.log2", VectorMath::log2, first);
            case TANH -> transcendental("math.tanh", VectorMath::tanh, first);
            case ERF -> transcendental("math.erf", VectorMath::erf, first);
            case SQRT -> ir.apply("math.sqrt", first);
            case RSQRT -> reciprocal(ir.apply("math.sqrt", first));
            case SIGMOID ->
                style == MathStyle.LIBRARY
                        ? reciprocal(ir.add(ir.apply("math.exp", ir.apply("arith.negf", first)), 1))
                        : math(first).sigmoid(first);
            // These three may call the C library, so the GPU schedules expand them in their own way.
            case SIN -> WidenedMath.covers(first, style) ? widened().sin(first) : ir.apply("math.sin", first);
            case COS -> WidenedMath.covers(first, style) ? widened().cos(first) : ir.apply("math.cos", first);
            case POW ->
                WidenedMath.covers(first, style) ? widened().pow(first, last) : ir.apply("math.powf", first, last);
            case MAX, MIN, MAX_NUMBER, MIN_NUMBER -> ir.apply("arith." + extremum(function, type), first, last);
            case EQUAL -> ir.compare(type.isFloat() ? "oeq" : "eq", first, last);
            case NOT_EQUAL -> ir.compare(type.isFloat() ? "une" : "ne", first, last);
            case LESS -> order("lt", type, first, last);
            case LESS_EQUAL -> order("le", type, first, last);
            case GREATER -> order("gt", type, first, last);
            case GREATER_EQUAL -> order("ge", type, first, last);
            case SELECT -> ir.select(first, operands.get(1), last);
            case CAST -> conversions().cast(first, type, result);
            case BITCAST ->
                Type.stored(type).equals(Type.stored(result)) ? first : ir.bitcast(first, Type.stored(result));
        };
    }

    private Ssa transcendental(String library, BiFunction<VectorMath, Ssa, Ssa> inline, Ssa x) {
        return style == MathStyle.LIBRARY ? ir.apply(library, x) : inline.apply(math(x), x);
    }

    /** MLIR lowers its own log1p and expm1 to log(1 + x) and exp(x) - 1, which lose the digits of a small x. */
    private Ssa nearZero(String library, BiFunction<VectorMath, Ssa, Ssa> inline, Ssa x) {
        return style == MathStyle.LIBRARY
                ? ir.callExternal(library + (x.type().equals(Type.F32) ? "f" : ""), List.of(x), x.type())
                        .getFirst()
                : inline.apply(math(x), x);
    }

    private VectorMath math(Ssa operand) {
        return new VectorMath(ir, FloatFormat.of(operand.type()), style);
    }

    private WidenedMath widened() {
        return new WidenedMath(ir, style);
    }

    private static String extremum(ScalarOp function, ElementType type) {
        String ofFloats = function == ScalarOp.MAX || function == ScalarOp.MIN ? "imumf" : "numf";
        return (function == ScalarOp.MAX || function == ScalarOp.MAX_NUMBER ? "max" : "min")
                + (type.isFloat() ? ofFloats : type.isSigned() ? "si" : "ui");
    }

    private Ssa order(String relation, ElementType type, Ssa left, Ssa right) {
        return ir.compare((type.isFloat() ? "o" : type.isSigned() ? "s" : "u") + relation, left, right);
    }

    private Ssa reciprocal(Ssa value) {
        return ir.apply("arith.divf", ir.constant(value.type(), 1), value);
    }

    private Ssa negated(Ssa integer) {
        return ir.subtract(ir.constant(integer.type(), 0), integer);
    }

    private Ssa magnitude(Ssa integer) {
        return ir.apply("arith.maxsi", integer, negated(integer));
    }

    /** Of integers. A zero divisor counts as 1. */
    Ssa quotient(ElementType type, Ssa dividend, Ssa divisor) {
        return divide(type, dividend, ir.select(ir.compare("eq", divisor, 0), ir.constant(divisor.type(), 1), divisor));
    }

    private Ssa remainder(ElementType type, Ssa dividend, Ssa divisor) {
        if (!type.isFloat()) {
            return ir.subtract(dividend, ir.multiply(quotient(type, dividend, divisor), divisor));
        }
        return style.isGpu() ? FloatRemainder.of(ir, dividend, divisor) : ir.apply("arith.remf", dividend, divisor);
    }

    private Ssa floorQuotient(ElementType type, Ssa dividend, Ssa divisor) {
        Ssa quotient = quotient(type, dividend, divisor);
        if (!type.isSigned()) {
            return quotient;
        }
        Ssa remainder = ir.subtract(dividend, ir.multiply(quotient, divisor));
        Ssa roundedUp = ir.and(
                ir.compare("ne", remainder, 0), ir.compare("slt", ir.apply("arith.xori", remainder, divisor), 0));
        return ir.select(roundedUp, ir.add(quotient, -1), quotient);
    }

    /** A longer shift would be poison to LLVM, which may spread to other values. */
    private Ssa shift(String operation, Ssa value, Ssa distance) {
        return ir.apply(operation, value, ir.and(distance, value.type().bits() - 1));
    }

    private Ssa divide(ElementType type, Ssa dividend, Ssa divisor) {
        if (!type.isSigned()) {
            return ir.apply(type.isFloat() ? "arith.divf" : "arith.divui", dividend, divisor);
        }
        // The least integer over -1 traps in hardware; the language wraps.
        Ssa byMinusOne = ir.compare("eq", divisor, -1);
        Ssa safe = ir.select(byMinusOne, ir.constant(divisor.type(), 1), divisor);
        return ir.select(byMinusOne, negated(dividend), ir.apply("arith.divsi", dividend, safe));
    }
}
