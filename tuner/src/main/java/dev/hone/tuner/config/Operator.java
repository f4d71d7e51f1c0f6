package dev.hone.tuner.config;

import dev.hone.model.Scalar;
import java.util.function.DoubleBinaryOperator;
import java.util.function.LongBinaryOperator;

/**
 * Python's operations on two numbers, where a bool counts as 0 or 1. Integers have 64 bits. Whatever has no result
 * throws an {@link ArithmeticException} with a message for the user.
 */
public enum Operator {
    ADD("+"),
    SUBTRACT("-"),
    MULTIPLY("*"),
    DIVIDE("/"),
    FLOOR_DIVIDE("//"),
    REMAINDER("%"),
    POWER("**"),
    SHIFT_LEFT("<<"),
    SHIFT_RIGHT(">>"),
    AND("&"),
    OR("|"),
    XOR("^"),
    EQUAL("=="),
    UNEQUAL("!="),
    LESS("<"),
    AT_MOST("<="),
    GREATER(">"),
    AT_LEAST(">="),
    MIN("min"),
    MAX("max"),
    CDIV("cdiv");

    private final String symbol;

    Operator(String symbol) {
        this.symbol = symbol;
    }

    String symbol() {
        return symbol;
    }

    public static boolean isTrue(Scalar value) {
        return real(value) != 0;
    }

    public static double real(Scalar value) {
        return switch (value) {
            case Scalar.Int(long number) -> (double) number;
            case Scalar.Real(double number) -> number;
            case Scalar.Bool(boolean truth) -> truth ? 1 : 0;
        };
    }

    Scalar apply(Scalar left, Scalar right) {
        boolean divides = this == DIVIDE || this == FLOOR_DIVIDE || this == REMAINDER || this == CDIV;
        if (divides ? !isTrue(right) : this == POWER && !isTrue(left) && real(right) < 0) {
            throw new ArithmeticException("division by zero");
        }
        return switch (this) {
            case ADD -> numbers(left, right, Math::addExact, Double::sum);
            case SUBTRACT -> numbers(left, right, Math::subtractExact, (x, y) -> x - y);
            case MULTIPLY -> numbers(left, right, Math::multiplyExact, (x, y) -> x * y);
            case DIVIDE -> reals(left, right, (x, y) -> x / y);
            case FLOOR_DIVIDE -> numbers(left, right, Math::floorDivExact, (x, y) -> Math.rint((x - modulo(x, y)) / y));
            case REMAINDER -> numbers(left, right, Math::floorMod, Operator::modulo);
            case POWER ->
                real(right) < 0
                        ? reals(left, right, Math::pow)
                        : numbers(left, right, (x, y) -> Math.powExact(x, exponent(y)), Math::pow);
            case SHIFT_LEFT -> shift(left, right, Operator::shiftLeftExact);
            case SHIFT_RIGHT -> shift(left, right, (x, y) -> x >> Math.min(y, 63));
            case AND -> bits(left, right, (x, y) -> x & y);
            case OR -> bits(left, right, (x, y) -> x | y);
            case XOR -> bits(left, right, (x, y) -> x ^ y);
            case CDIV -> integers(left, right, Math::ceilDivExact);
            case EQUAL -> new Scalar.Bool(order(left, right) == 0);
            case UNEQUAL -> new Scalar.Bool(order(left, right) != 0);
            case LESS -> new Scalar.Bool(order(left, right) < 0);
            case AT_MOST -> new Scalar.Bool(order(left, right) <= 0);
            case GREATER -> new Scalar.Bool(order(left, right) > 0);
            case AT_LEAST -> new Scalar.Bool(order(left, right) >= 0);
            case MIN -> order(right, left) < 0 ? right : left;
            case MAX -> order(right, left) > 0 ? right : left;
        };
    }

    /** Negative, zero or positive; NaN if either is. */
    private static double order(Scalar left, Scalar right) {
        if (!eitherIsReal(left, right)) {
            return Long.compare(integer(left), integer(right));
        }
        return real(left) == real(right) ? 0 : real(left) - real(right);
    }

    private static Scalar numbers(
            Scalar left, Scalar right, LongBinaryOperator onIntegers, DoubleBinaryOperator onReals) {
        return eitherIsReal(left, right) ? reals(left, right, onReals) : integers(left, right, onIntegers);
    }

    private static Scalar reals(Scalar left, Scalar right, DoubleBinaryOperator operation) {
        double result = operation.applyAsDouble(real(left), real(right));
        if (!Double.isFinite(result) && Double.isFinite(real(left)) && Double.isFinite(real(right))) {
            throw new ArithmeticException(
                    Double.isNaN(result) ? "the result is not a real number" : "the result overflows a float");
        }
        return new Scalar.Real(result);
    }

    private static Scalar integers(Scalar left, Scalar right, LongBinaryOperator operation) {
        long x = integer(left);
        long y = integer(right);
        try {
            return new Scalar.Int(operation.applyAsLong(x, y));
        } catch (ArithmeticException e) {
            throw new ArithmeticException("the result overflows a 64-bit integer");
        }
    }

    private static Scalar shift(Scalar left, Scalar right, LongBinaryOperator operation) {
        if (integer(right) < 0) {
            throw new ArithmeticException("the shift count is negative");
        }
        return integers(left, right, operation);
    }

    private static Scalar bits(Scalar left, Scalar right, LongBinaryOperator operation) {
        Scalar result = integers(left, right, operation);
        return left instanceof Scalar.Bool && right instanceof Scalar.Bool ? new Scalar.Bool(isTrue(result)) : result;
    }

    private static long integer(Scalar value) {
        return switch (value) {
            case Scalar.Int(long number) -> number;
            case Scalar.Bool(boolean truth) -> truth ? 1 : 0;
            case Scalar.Real _ -> throw new ArithmeticException("this operation needs integers, and is given " + value);
        };
    }

    private static boolean eitherIsReal(Scalar left, Scalar right) {
        return left instanceof Scalar.Real || right instanceof Scalar.Real;
    }

    /** Takes the sign of the divisor. */
    private static double modulo(double x, double y) {
        double remainder = x % y;
        return remainder != 0 && (remainder < 0) != (y < 0) ? remainder + y : remainder;
    }

    /** From 64 on, a power either overflows or depends only on whether the exponent is odd. */
    private static int exponent(long power) {
        return (int) Math.min(power, 64 + power % 2);
    }

    private static long shiftLeftExact(long value, long count) {
        if (value != 0 && (count > 63 || (value << count) >> count != value)) {
            throw new ArithmeticException();
        }
        return value << count;
    }
}
