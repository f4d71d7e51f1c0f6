package dev.hone.codegen.numerics;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.frontend.graph.Pointwise;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.util.List;

/**
 * The pointwise functions on held values. No two operations are contracted into one, so a value that is computed in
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

    /** What a reduction starts from. */
    public Ssa identity(Pointwise function, ElementType type, int lanes) {
        if (function == Pointwise.ADD) {
            return constant(type, lanes, 0);
        }
        boolean least = function == Pointwise.MAX;
        return type.isFloat()
                ? constant(type, lanes, least ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY)
                : constant(type, lanes, least ? type.minimum() : type.maximum());
    }

    /** Folds a vector's lanes with {@code ADD}, {@code MAX} or {@code MIN}. */
    public Ssa reduceLanes(Pointwise function, ElementType type, Ssa vector) {
        return ir.reduceLanes(function == Pointwise.ADD ? "add" : extremum(function, type), vector);
    }

    public Ssa combine(Pointwise function, ElementType type, Ssa left, Ssa right) {
        return apply(function, type, type, List.of(left, right));
    }

    /**
     * Applies a function to operands of {@code type}. For integer division the caller has ruled out a zero divisor.
     */
    public Ssa apply(Pointwise function, ElementType type, ElementType result, List<Ssa> operands) {
        Ssa first = operands.getFirst();
        Ssa last = operands.getLast();
        return switch (function) {
            case NEGATE -> type.isFloat() ? ir.apply("arith.negf", first) : negated(first);
            case ABS -> type.isFloat() ? ir.apply("math.absf", first) : type.isSigned() ? magnitude(first) : first;
            case ADD -> ir.add(first, last);
            case SUBTRACT -> ir.subtract(first, last);
            case MULTIPLY -> ir.multiply(first, last);
            case DIVIDE -> divide(type, first, last);
            case EXP ->
                style == MathStyle.LIBRARY
                        ? ir.apply("math.exp", first)
                        : math(first).exp(first);
            case LOG ->
                style == MathStyle.LIBRARY
                        ? ir.apply("math.log", first)
                        : math(first).log(first);
            case TANH ->
                style == MathStyle.LIBRARY
                        ? ir.apply("math.tanh", first)
                        : math(first).tanh(first);
            case ERF ->
                style == MathStyle.LIBRARY
                        ? ir.apply("math.erf", first)
                        : math(first).erf(first);
            case SQRT -> ir.apply("math.sqrt", first);
            case RSQRT -> reciprocal(ir.apply("math.sqrt", first));
            case SIGMOID ->
                style == MathStyle.LIBRARY
                        ? reciprocal(ir.add(ir.apply("math.exp", ir.apply("arith.negf", first)), 1))
                        : math(first).sigmoid(first);
            case SIN -> WidenedMath.covers(first, style) ? widened().sin(first) : ir.apply("math.sin", first);
            case COS -> WidenedMath.covers(first, style) ? widened().cos(first) : ir.apply("math.cos", first);
            case POW ->
                WidenedMath.covers(first, style) ? widened().pow(first, last) : ir.apply("math.powf", first, last);
            case MAX, MIN -> ir.apply("arith." + extremum(function, type), first, last);
            case EQUAL -> ir.compare(type.isFloat() ? "oeq" : "eq", first, last);
            case NOT_EQUAL -> ir.compare(type.isFloat() ? "une" : "ne", first, last);
            case LESS -> order("lt", type, first, last);
            case LESS_EQUAL -> order("le", type, first, last);
            case GREATER -> order("gt", type, first, last);
            case GREATER_EQUAL -> order("ge", type, first, last);
            case SELECT -> ir.select(first, operands.get(1), last);
            case CAST -> conversions().cast(first, type, result);
        };
    }

    public Ssa exp2(Ssa x) {
        return style == MathStyle.LIBRARY ? ir.apply("math.exp2", x) : math(x).exp2(x);
    }

    public Ssa log2(Ssa x) {
        return style == MathStyle.LIBRARY ? ir.apply("math.log2", x) : math(x).log2(x);
    }

    private VectorMath math(Ssa operand) {
        return new VectorMath(ir, FloatFormat.of(operand.type()), style);
    }

    private WidenedMath widened() {
        return new WidenedMath(ir, style);
    }

    private static String extremum(Pointwise function, ElementType type) {
        return (function == Pointwise.MAX ? "max" : "min") + (type.isFloat() ? "imumf" : type.isSigned() ? "si" : "ui");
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
