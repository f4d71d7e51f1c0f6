package dev.hone.tuner.lowering;

import dev.hone.model.Extent;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.stream.Stream;

/** Writes extents, shapes and types as source. A dimension may not leave a remainder, so a quotient first loses its own. */
final class SourceText implements Extent.Evaluator<String> {
    private SourceText() {}

    @SuppressWarnings("AnnotateFormatMethod") // Some forms are picked at random.
    static String format(String form, Object... arguments) {
        return form.formatted(Stream.of(arguments).map(SourceText::argument).toArray());
    }

    /** Fit to be an operand. */
    static String of(Extent extent) {
        return extent.evaluate(new SourceText());
    }

    private static Object argument(Object value) {
        return switch (value) {
            case Extent extent -> of(extent);
            case TensorType type when !type.isScalar() -> type.element().toString() + argument(type.extents());
            case List<?> list -> list.stream().map(SourceText::argument).toList();
            default -> value;
        };
    }

    @Override
    public String constant(long value) {
        return Long.toString(value);
    }

    @Override
    public String size(Extent.Symbol symbol) {
        return symbol.name();
    }

    @Override
    public String add(String left, String right) {
        return "(%s + %s)".formatted(left, right);
    }

    @Override
    public String multiply(String left, String right) {
        return "(%s * %s)".formatted(left, right);
    }

    @Override
    public String divide(String dividend, String divisor) {
        return "((%1$s - %1$s %% %2$s) / %2$s)".formatted(dividend, divisor);
    }

    @Override
    public String min(String left, String right) {
        return "min(%s, %s)".formatted(left, right);
    }
}
