package dev.hone.frontend.ave.host;

import dev.hone.frontend.ave.python.Statement;
import dev.hone.model.Scalar;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;

/** The Python values that Hone can compute. {@code al.constexpr(v)} and an enum's member are held as their value. */
public sealed interface HostValue {
    static HostValue of(Scalar scalar) {
        return switch (scalar) {
            case Scalar.Int(long value) -> new Int(BigInteger.valueOf(value));
            case Scalar.Real(double value) -> new Real(value);
            case Scalar.Bool(boolean value) -> new Bool(value);
        };
    }

    /** Empty for what is no number, and for an integer beyond 64 bits. */
    default Optional<Scalar> scalar() {
        return switch (this) {
            case Int(BigInteger value) ->
                value.bitLength() < Long.SIZE ? Optional.of(new Scalar.Int(value.longValue())) : Optional.empty();
            case Real(double value) -> Optional.of(new Scalar.Real(value));
            case Bool(boolean value) -> Optional.of(new Scalar.Bool(value));
            case Text _, Tuple _, Symbol _, Function _, Enumeration _ -> Optional.empty();
        };
    }

    record Int(BigInteger value) implements HostValue {}

    record Real(double value) implements HostValue {}

    record Bool(boolean value) implements HostValue {}

    record Text(String value) implements HostValue {}

    record Tuple(List<HostValue> items) implements HostValue {}

    /** A module or something in one, by its dotted path. Python's builtins have no dot. */
    record Symbol(String path) implements HostValue {}

    record Function(Statement.Function definition) implements HostValue {}

    record Enumeration(Scope members) implements HostValue {}
}
