package dev.hone.tuner.project;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import dev.hone.model.Scalar;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;

/**
 * The user's own search space for one kernel.
 *
 * @param arguments the constants of {@code args}, which use only known names and form no cycle
 */
record TunedValues(
        SequencedMap<String, List<Scalar>> tune, Map<String, Expression> arguments, List<Expression> constraints) {
    static final TunedValues EMPTY = new TunedValues(new LinkedHashMap<>(), Map.of(), List.of());

    /** Every way to take one value for each name. The last name varies fastest. */
    static <T> List<SequencedMap<String, T>> combinations(SequencedMap<String, List<T>> choices) {
        List<String> names = List.copyOf(choices.keySet());
        return Lists.transform(Lists.cartesianProduct(List.copyOf(choices.values())), values -> {
            SequencedMap<String, T> combination = new LinkedHashMap<>();
            for (int index = 0; index < names.size(); index++) {
                combination.put(names.get(index), values.get(index));
            }
            return Collections.unmodifiableSequencedMap(combination);
        });
    }

    /** The number of combinations, found without making them. A double, since it can pass any integer. */
    static double count(Map<String, ? extends List<?>> choices) {
        return choices.values().stream().mapToDouble(List::size).reduce(1, (left, right) -> left * right);
    }

    /** This space with some names held at given values. */
    TunedValues fixing(Map<String, Scalar> values, Span origin) {
        SequencedMap<String, List<Scalar>> narrowed = new LinkedHashMap<>(tune);
        Map<String, Expression> fixed = new LinkedHashMap<>(arguments);
        values.forEach((name, value) -> {
            if (tune.containsKey(name)) {
                narrowed.put(name, List.of(value));
            } else {
                fixed.put(name, Expression.constant(origin, value));
            }
        });
        return new TunedValues(narrowed, fixed, constraints);
    }

    List<SequencedMap<String, Scalar>> variants(Shape shape) {
        List<SequencedMap<String, Scalar>> variants = new ArrayList<>();
        Map<Expression, Integer> rejections = new LinkedHashMap<>();
        for (SequencedMap<String, Scalar> variant : combinations(tune)) {
            Values values = new Values(shape, variant);
            Optional<Expression> unmet = constraints.stream()
                    .filter(constraint -> !Operator.isTrue(values.evaluate(constraint)))
                    .findFirst();
            unmet.ifPresentOrElse(
                    constraint -> rejections.merge(constraint, 1, Integer::sum), () -> variants.add(variant));
        }
        if (variants.isEmpty()) {
            throw noneLeft(shape, rejections);
        }
        return List.copyOf(variants);
    }

    /** Every constant of one variant: its shape, its tuned values and all of {@code args}. */
    Map<String, Scalar> bindings(Shape shape, Map<String, Scalar> variant) {
        Values values = new Values(shape, variant);
        arguments.keySet().forEach(values::get);
        return values.known;
    }

    private CompileException noneLeft(Shape shape, Map<Expression, Integer> rejections) {
        String where = shape.sizes().isEmpty() ? "" : " at " + shape;
        List<Expression> unmet =
                constraints.stream().filter(rejections::containsKey).toList();
        Diagnostic error = Diagnostic.error(unmet.getFirst().span(), "no configuration meets the constraints" + where);
        return new CompileException(error.withNotes(Lists.transform(
                unmet,
                constraint -> "note: `%s` rules out %d of %.0f"
                        .formatted(constraint.text(), rejections.get(constraint), count(tune)))));
    }

    /** Computes an argument only when it is asked for, so that a constraint can guard a division in it. */
    private final class Values {
        private final Map<String, Scalar> known;

        Values(Shape shape, Map<String, Scalar> variant) {
            known = new HashMap<>(shape.scalars());
            known.putAll(variant);
        }

        Scalar evaluate(Expression expression) {
            try {
                return expression.term().evaluate(this::get);
            } catch (CompileException failure) {
                Map<String, Scalar> used = new LinkedHashMap<>();
                expression.names().stream()
                        .map(Expression.Name::text)
                        .filter(known::containsKey)
                        .forEach(name -> used.put(name, get(name)));
                throw used.isEmpty() ? failure : Problems.withNote(failure, "with " + Shape.describe(used));
            }
        }

        Scalar get(String name) {
            Scalar value = known.get(name);
            if (value == null) {
                Expression argument = requireNonNull(arguments.get(name));
                // Dependencies go first, so that the stack holds one expression at a time.
                argument.names().forEach(dependency -> get(dependency.text()));
                value = evaluate(argument);
                known.put(name, value);
            }
            return value;
        }
    }
}
