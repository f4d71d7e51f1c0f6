package dev.hone.tuner.config;

import dev.hone.frontend.source.Span;
import dev.hone.model.Scalar;
import java.util.List;
import java.util.function.Function;

/** A formula of {@code args} or {@code constraints}, and the names that it uses. */
public record Expression(Span span, String text, List<Name> names, Term term) {
    public record Name(String text, Span span) {}

    /** A parsed part of a formula. */
    public interface Term {
        Scalar evaluate(Function<String, Scalar> values);
    }

    public static Expression constant(Span span, Scalar value) {
        return new Expression(span, value.toString(), List.of(), _ -> value);
    }
}
