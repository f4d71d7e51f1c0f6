package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.tensor.syntax.Atom;
import java.math.BigInteger;
import java.util.Optional;

/** One operation on numbers or truth values of one family, in i64 or f64. */
final class AtomArithmetic {
    /** @param flaw why an integer differs from the exact result */
    record Result(Atom value, Optional<String> flaw) {
        Result(Atom value) {
            this(value, Optional.empty());
        }
    }

    private AtomArithmetic() {}

    /** A function of one operand is given it twice. */
    static Result apply(ScalarOp function, Atom first, Atom last) {
        return switch (first) {
            case Atom.Real(double left) -> new Result(floats(function, left, ((Atom.Real) last).value()));
            case Atom.Int(BigInteger left) -> integers(function, left, ((Atom.Int) last).value());
            case Atom.Bool(boolean left) -> new Result(bools(function, left, ((Atom.Bool) last).value()));
        };
    }

    static Atom asFloat(Atom atom) {
        return atom instanceof Atom.Int(BigInteger value) ? new Atom.Real(value.doubleValue()) : atom;
    }

    private static Atom floats(ScalarOp function, double left, double right) {
        double value = function.onDoubles().orElseThrow().applyAsDouble(left, right);
        return function.isComparison() ? new Atom.Bool(value != 0) : new Atom.Real(value);
    }

    private static Result integers(ScalarOp function, BigInteger left, BigInteger right) {
        if (function.isComparison()) {
            return new Result(new Atom.Bool(function.holds(left.compareTo(right), 0)));
        }
        if (function.divides() && right.signum() == 0) {
            String division = left + (function == ScalarOp.DIVIDE ? " / 0" : " % 0");
            return new Result(Atom.of(0), Optional.of(division + " is a division by zero"));
        }
        int count = right.intValue() & (Long.SIZE - 1);
        return switch (function) {
            // Exact, since the least i64 is written as the negation of a number that is no i64.
            case NEGATE -> new Result(new Atom.Int(left.negate()));
            case MAX -> new Result(new Atom.Int(left.max(right)));
            case MIN -> new Result(new Atom.Int(left.min(right)));
            case ABS -> wrap(left.abs());
            case ADD -> wrap(left.add(right));
            case SUBTRACT -> wrap(left.subtract(right));
            case MULTIPLY -> wrap(left.multiply(right));
            case DIVIDE ->
                left.remainder(right).signum() == 0
                        ? wrap(left.divide(right))
                        : new Result(
                                new Atom.Int(left.divide(right)),
                                Optional.of(left + " / " + right + " leaves a remainder"));
            case REMAINDER -> wrap(left.remainder(right));
            case AND -> wrap(left.and(right));
            case OR -> wrap(left.or(right));
            case XOR -> wrap(left.xor(right));
            case SHIFT_LEFT -> wrap(left.shiftLeft(count));
            case SHIFT_RIGHT -> wrap(left.shiftRight(count));
            default -> throw new IllegalStateException(function + " is not folded");
        };
    }

    private static Atom bools(ScalarOp function, boolean left, boolean right) {
        return new Atom.Bool(
                switch (function) {
                    case AND -> left && right;
                    case OR -> left || right;
                    case XOR -> left != right;
                    default -> function.onDoubles().orElseThrow().applyAsDouble(left ? 1 : 0, right ? 1 : 0) != 0;
                });
    }

    private static Result wrap(BigInteger exact) {
        return new Result(
                Atom.of(exact.longValue()),
                exact.bitLength() >= Long.SIZE ? Optional.of(exact + " overflows i64") : Optional.empty());
    }
}
