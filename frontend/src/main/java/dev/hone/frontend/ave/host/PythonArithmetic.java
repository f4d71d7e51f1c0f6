package dev.hone.frontend.ave.host;

import java.math.BigInteger;
import java.util.Set;

/** Python's operators on numbers. */
final class PythonArithmetic {
    private static final int MAX_BITS = 4096;
    private static final Set<String> DIVISIONS = Set.of("/", "//", "%");

    private PythonArithmetic() {}

    static boolean isTrue(HostValue value) {
        return value instanceof HostValue.Real(double real)
                ? real != 0
                : integer(value).signum() != 0;
    }

    static BigInteger integer(HostValue value) {
        if (value instanceof HostValue.Bool(boolean truth)) {
            return truth ? BigInteger.ONE : BigInteger.ZERO;
        }
        if (value instanceof HostValue.Int(BigInteger integer)) {
            return integer;
        }
        throw new Unevaluable(
                value instanceof HostValue.Real(double real)
                        ? "it needs an integer, and is given " + real
                        : "it computes with a value of the wrong type");
    }

    static double real(HostValue value) {
        return value instanceof HostValue.Real(double real)
                ? real
                : integer(value).doubleValue();
    }

    static HostValue unary(String operator, HostValue operand) {
        boolean isReal = operand instanceof HostValue.Real;
        return switch (operator) {
            case "not" -> new HostValue.Bool(!isTrue(operand));
            case "~" -> new HostValue.Int(integer(operand).not());
            case "-" ->
                isReal
                        ? new HostValue.Real(-real(operand))
                        : new HostValue.Int(integer(operand).negate());
            default -> isReal ? operand : new HostValue.Int(integer(operand));
        };
    }

    static HostValue binary(String operator, HostValue left, HostValue right) {
        if (isTrue(right) ? operator.equals("**") && !isTrue(left) && real(right) < 0 : DIVISIONS.contains(operator)) {
            throw new Unevaluable("it divides by zero");
        }
        if (left instanceof HostValue.Real
                || right instanceof HostValue.Real
                || operator.equals("/")
                || (operator.equals("**") && integer(right).signum() < 0)) {
            return new HostValue.Real(reals(operator, real(left), real(right)));
        }
        BigInteger result = integers(operator, integer(left), integer(right));
        if (result.bitLength() > MAX_BITS) {
            throw tooLarge();
        }
        return left instanceof HostValue.Bool && right instanceof HostValue.Bool && "&|^".contains(operator)
                ? new HostValue.Bool(result.signum() != 0)
                : new HostValue.Int(result);
    }

    static boolean compare(String operator, HostValue left, HostValue right) {
        if (operator.endsWith("in")) {
            return PythonBuiltins.items(right).stream().anyMatch(member -> compare("==", left, member))
                    == operator.equals("in");
        }
        int order;
        if (left instanceof HostValue.Text(String first) && right instanceof HostValue.Text(String second)) {
            order = first.compareTo(second);
        } else if (left instanceof HostValue.Real || right instanceof HostValue.Real) {
            if (Double.isNaN(real(left)) || Double.isNaN(real(right))) {
                return operator.equals("!=");
            }
            order = real(left) < real(right) ? -1 : real(left) > real(right) ? 1 : 0;
        } else {
            order = integer(left).compareTo(integer(right));
        }
        return operator.equals("!=") ? order != 0 : operator.contains(order < 0 ? "<" : order > 0 ? ">" : "=");
    }

    private static BigInteger integers(String operator, BigInteger left, BigInteger right) {
        return switch (operator) {
            case "+" -> left.add(right);
            case "-" -> left.subtract(right);
            case "*" -> left.multiply(right);
            case "//" -> floorDivide(left, right);
            case "%" -> left.subtract(floorDivide(left, right).multiply(right));
            case "&" -> left.and(right);
            case "|" -> left.or(right);
            case "^" -> left.xor(right);
            case "<<" -> left.shiftLeft(count(right, left.signum() == 0 ? 0 : 1));
            case ">>" -> left.shiftRight(count(right, 0));
            case "**" -> left.pow(count(right, Math.max(0, left.abs().bitLength() - 1)));
            default -> throw new Unevaluable("integers have no `" + operator + "`");
        };
    }

    private static BigInteger floorDivide(BigInteger left, BigInteger right) {
        // Constraints divide millions of times, and BigInteger's division is slow even for small numbers.
        if (left.bitLength() < Long.SIZE - 1 && right.bitLength() < Long.SIZE) {
            return BigInteger.valueOf(Math.floorDiv(left.longValue(), right.longValue()));
        }
        BigInteger[] division = left.divideAndRemainder(right);
        return division[1].signum() == -right.signum() ? division[0].subtract(BigInteger.ONE) : division[0];
    }

    private static double reals(String operator, double left, double right) {
        double remainder = left % right;
        double modulus = remainder != 0 && (remainder < 0) != (right < 0) ? remainder + right : remainder;
        return switch (operator) {
            case "+" -> left + right;
            case "-" -> left - right;
            case "*" -> left * right;
            case "/" -> left / right;
            case "//" -> Math.rint((left - modulus) / right);
            case "%" -> modulus == 0 ? Math.copySign(0, right) : modulus;
            case "**" -> power(left, right);
            default -> throw new Unevaluable("floats have no `" + operator + "`");
        };
    }

    /** Java's power is NaN where Python's is 1: for 1 to any exponent, and -1 to an infinite one. */
    private static double power(double base, double exponent) {
        if (base == 1 || (base == -1 && Double.isInfinite(exponent))) {
            return 1;
        }
        return Double.isFinite(base) && Double.isFinite(exponent)
                ? finite(Math.pow(base, exponent))
                : Math.pow(base, exponent);
    }

    static double finite(double result) {
        if (!Double.isFinite(result)) {
            throw new Unevaluable(
                    Double.isNaN(result) ? "its result is not a real number" : "its result is out of range");
        }
        return result;
    }

    /** A shift or an exponent, each unit of which adds at least some number of bits to the result. */
    private static int count(BigInteger value, int bitsEach) {
        if (value.signum() < 0) {
            throw new Unevaluable("it shifts by a negative count");
        }
        if (bitsEach == 0 && value.bitLength() > 16) {
            // All that is left to matter of so large a count is whether it is odd.
            return (1 << 16) + (value.testBit(0) ? 1 : 0);
        }
        if (bitsEach > 0 && value.compareTo(BigInteger.valueOf(MAX_BITS / bitsEach)) > 0) {
            throw tooLarge();
        }
        return value.intValue();
    }

    private static Unevaluable tooLarge() {
        return new Unevaluable("it takes an integer of more than " + MAX_BITS + " bits");
    }
}
