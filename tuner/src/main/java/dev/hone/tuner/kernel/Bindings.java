package dev.hone.tuner.kernel;

import com.google.common.collect.Maps;
import dev.hone.frontend.ave.host.NumericExpression;
import dev.hone.frontend.range.Counterexample;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.CompileException;
import dev.hone.model.Extent;
import dev.hone.model.HoneException;
import dev.hone.model.Scalar;
import dev.hone.tuner.config.ErrorCollector;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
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
    private final Map<String, Optional<Term>> formulas = new HashMap<>();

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

    /** What is {@linkplain #given given}, less what is {@linkplain #computed computed}. */
    Map<String, Scalar> fixed() {
        Set<String> computed = computed().keySet();
        return Maps.filterKeys(given(), name -> !computed.contains(name));
    }

    /** The function's constants and scalars that change with the ranged sizes, each with its formula. */
    Map<String, Term> computed() {
        Map<String, Term> computed = new HashMap<>();
        for (String name : shape.isRanged() ? function.constantsAndScalars() : List.<String>of()) {
            formula(name).ifPresent(term -> {
                function.refusal(name, term).ifPresent(reason -> {
                    NumericExpression argument = arguments.get(name);
                    throw argument == null
                            ? ErrorCollector.error(
                                    function.span(name),
                                    "`%s` cannot be a range, since %s".formatted(name, reason),
                                    "make it a runtime scalar, or list exact values of it")
                            : changes(
                                    argument, "`%s` cannot be computed from a range, since %s".formatted(name, reason));
                });
                computed.put(name, term);
            });
        }
        return computed;
    }

    /** Empty if the name has one value at all sizes. */
    private Optional<Term> formula(String name) {
        NumericExpression argument = arguments.get(name);
        if (argument == null) {
            return shape.ranged().contains(name)
                    ? Optional.of(Term.of(Extent.of(shape.symbol(name))))
                    : Optional.empty();
        }
        if (!formulas.containsKey(name)) {
            // Dependencies go first, so that the stack holds one expression at a time.
            argument.variables().forEach(this::formula);
            formulas.put(name, formula(argument));
        }
        return formulas.getOrDefault(name, Optional.empty());
    }

    private Optional<Term> formula(NumericExpression.Variable use) {
        String name = use.text();
        if (!known.containsKey(name) && !arguments.containsKey(name)) {
            function.origins(name).stream()
                    .filter(origin -> formula(origin).isPresent())
                    .findFirst()
                    .ifPresent(origin -> {
                        throw ErrorCollector.error(
                                use.span(),
                                "the source computes `%s` from `%s`, which changes within the range"
                                        .formatted(name, origin),
                                "write its formula here");
                    });
        }
        return formula(name);
    }

    /** What computes an expression from the ranged sizes. Empty if it has one value at all of them. */
    Optional<Term> formula(NumericExpression expression) {
        if (!shape.isRanged()) {
            return Optional.empty();
        }
        try {
            return expression.overRanges(values(expression), this::formula);
        } catch (CompileException failure) {
            throw explained(failure, expression);
        }
    }

    /** Whether a condition is shown to come out the same at every size. */
    boolean isDecided(NumericExpression condition) {
        return !shape.isRanged()
                || HoneException.unlessThrown(() -> condition.isTrueOverRanges(values(condition), this::formula))
                        .isPresent();
    }

    /** The error for what must be the same in every call, and is not. */
    CompileException changes(NumericExpression expression, String message) {
        return explained(
                ErrorCollector.error(
                        expression.span(),
                        message,
                        "note: Hone cuts a range where such a value changes, but into at most %d pieces"
                                .formatted(RangeCuts.MAX_PIECES),
                        "give it one value, or a few, as in `64 if n <= 64 else 256`"),
                expression);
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
            return expression.evaluate(values(expression));
        } catch (CompileException failure) {
            throw explained(failure, expression);
        }
    }

    private Function<String, Scalar> values(NumericExpression expression) {
        return name -> find(name)
                .orElseThrow(() -> ErrorCollector.error(
                        expression.span(),
                        "the value of `" + name + "` in the source cannot be worked out",
                        "give it one in `args`"));
    }

    /** An extent of a grid, a block or a buffer. */
    Extent size(NumericExpression expression, String what) {
        Scalar value = evaluate(expression);
        Optional<Term> formula = formula(expression);
        String message = "a size of " + what + " must be a positive integer, and this is ";
        if (formula.isPresent() && formula.get() instanceof Term.Size(Extent size)) {
            Counterexample.toAtMost(Extent.ONE, size).ifPresent(where -> {
                throw explained(
                        ErrorCollector.error(
                                expression.span(), message + size, where.notes().toArray(String[]::new)),
                        expression);
            });
            return size.atLeast(Extent.ONE);
        }
        if (formula.isEmpty() && value instanceof Scalar.Int(long size) && size >= 1) {
            return Extent.of(size);
        }
        String refusal = message + (formula.isPresent() ? "a float" : value);
        throw explained(
                formula.isPresent() || value instanceof Scalar.Real
                        ? ErrorCollector.error(expression.span(), refusal, "`/` gives a float; use `//` or `cdiv`")
                        : ErrorCollector.error(expression.span(), refusal),
                expression);
    }

    /** Adds the values of the names that an expression uses. */
    CompileException explained(CompileException failure, NumericExpression... expressions) {
        Map<String, Object> used = new LinkedHashMap<>();
        Stream.of(expressions)
                .flatMap(expression -> expression.variables().stream())
                .map(NumericExpression.Variable::text)
                .filter(name -> known.containsKey(name)
                        && formulas.getOrDefault(name, Optional.empty()).isEmpty())
                .forEach(name -> used.put(name, shape.ranged().contains(name) ? shape.bounds(name) : known.get(name)));
        return used.isEmpty() ? failure : ErrorCollector.withNote(failure, "with " + Shape.describe(used));
    }
}
