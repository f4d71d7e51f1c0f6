package dev.hone.frontend.tensor.syntax;

import dev.hone.model.Scalar;
import java.math.BigInteger;

/** A number or truth value that has no element type yet. */
public sealed interface Atom {
    /** Wider than a long, since it may become an i64 or a u64. */
    record Int(BigInteger value) implements Atom {
        @Override
        public String toString() {
            return value.toString();
        }
    }

    record Real(double value) implements Atom {
        @Override
        public String toString() {
            return Double.toString(value).replace("Infinity", "inf").replace('E', 'e');
        }
    }

    record Bool(boolean value) implements Atom {
        @Override
        public String toString() {
            return Boolean.toString(value);
        }
    }

    static Atom of(long value) {
        return new Int(BigInteger.valueOf(value));
    }

    static Atom of(Scalar scalar) {
        return switch (scalar) {
            case Scalar.Int(long value) -> of(value);
            case Scalar.Real(double value) -> new Real(value);
            case Scalar.Bool(boolean value) -> new Bool(value);
        };
    }
}
