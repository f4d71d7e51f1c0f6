package dev.hone.tuner.kernel;

import com.google.common.collect.Maps;
import dev.hone.frontend.ave.host.NumericExpression;
import dev.hone.frontend.source.CompileException;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import dev.hone.tuner.config.ErrorCollector;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The constants of one variant at one shape. One is computed only when it is asked for, so that a constraint can guard a
 * division in it.
 */
final class Bindings {
    private final Definition function;
    private final Shape shape;
    private final Map<String, Scalar> variant;
    private final Map<String, NumericExpression> arguments;
    private final Map<String, Scalar> known;

    Bindings(Definition function, Shape shape, Map<String, Scalar> variant, Map<String, NumericExpression> arguments) {
        this.function = function;
        this.shape = shape;
        this.variant = variant;
        this.arguments = arguments;
        known = new HashMap<>(shape.scalars());
        known.putAll(variant);
    }

    /** The tuned values. */
    Map<String, Scalar> variant() {
        return variant;
    }

    /** All that the entry gives: the shape, the tuned values and {@code args}. */
    Map<String, Scalar> given() {
        arguments.keySet().forEach(this::find);
        return Map.copyOf(known);
    }

    /** The sizes that a call gives. Each has its typical value here. */
    List<Extent.Symbol> ranges() {
        return shape.symbols();
    }

    /** What is {@linkplain #given given}, less the ranges, which nothing may be computed from. */
    Map<String, Scalar> fixed() {
        List<String> ranged = shape.ranged();
        arguments.forEach((name, expression) -> expression.variables().stream()
                .filter(used -> ranged.contains(used.text()))
                .forEach(used -> {
                    throw ErrorCollector.error(
                            used.span(),
                            "`%s` is a range, so `args` cannot compute the constant `%s` from it"
                                    .formatted(used.text(), name),
                            "compute it in the function instead");
                }));
        return Maps.filterKeys(given(), name -> !ranged.contains(name));
    }

    /** The entry's value for a name, or else the source's. */
    Optional<Scalar> find(String name) {
        if (known.containsKey(name)) {
            return Optional.of(known.get(name));
        }
        NumericExpression argument = arguments.get(name);
        if (argument == null) {
            Map<String, Scalar> overrides = new HashMap<>();
            function.origins(name).stream()
                    .filter(origin -> known.containsKey(origin) || arguments.containsKey(origin))
                    .forEach(origin -> overrides.put(origin, find(origin).orElseThrow()));
            return function.valueInSource(name, overrides);
        }
        // Dependencies go first, so that the stack holds one expression at a time.
        argument.variables().forEach(dependency -> find(dependency.text()));
        Scalar value = evaluate(argument);
        known.put(name, value);
        return Optional.of(value);
    }

    Scalar evaluate(NumericExpression expression) {
        try {
            return expression.evaluate(name -> find(name)
                    .orElseThrow(() -> ErrorCollector.error(
                            expression.span(),
                            "the value of `" + name + "` in the source cannot be worked out",
                            "give it one in `args`")));
        } catch (CompileException failure) {
            throw explained(failure, expression);
        }
    }

    /** An extent of a grid, a block or a buffer. */
    long size(NumericExpression expression, String what) {
        Scalar value = evaluate(expression);
        if (value instanceof Scalar.Int(long size) && size >= 1) {
            return size;
        }
        String message = "a size of %s must be a positive integer, and this is %s".formatted(what, value);
        throw explained(
                value instanceof Scalar.Real
                        ? ErrorCollector.error(expression.span(), message, "`/` gives a float; use `//` or `cdiv`")
                        : ErrorCollector.error(expression.span(), message),
                expression);
    }

    /** Adds the values of the names that an expression uses. */
    CompileException explained(CompileException failure, NumericExpression... expressions) {
        Map<String, Scalar> used = new LinkedHashMap<>();
        Stream.of(expressions)
                .flatMap(expression -> expression.variables().stream())
                .map(NumericExpression.Variable::text)
                .filter(known::containsKey)
                .forEach(name -> used.put(name, known.get(name)));
        return used.isEmpty() ? failure : ErrorCollector.withNote(failure, "with " + Shape.describe(used));
    }
}
