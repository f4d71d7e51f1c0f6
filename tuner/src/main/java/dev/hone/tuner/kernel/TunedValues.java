package dev.hone.tuner.kernel;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import com.google.common.graph.Traverser;
import dev.hone.frontend.ave.host.NumericExpression;
import dev.hone.frontend.range.Counterexample;
import dev.hone.frontend.source.Span;
import dev.hone.model.Scalar;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;

/**
 * The user's own search space for one kernel.
 *
 * @param arguments the constants of {@code args}, which use only known names and form no cycle
 */
record TunedValues(
        Definition function,
        SequencedMap<String, List<Scalar>> tune,
        Map<String, NumericExpression> arguments,
        List<NumericExpression> constraints) {
    boolean gives(String name) {
        return tune.containsKey(name) || arguments.containsKey(name);
    }

    /** This space with some names held at given values. */
    TunedValues fixing(Map<String, Scalar> values, Span origin) {
        SequencedMap<String, List<Scalar>> narrowed = new LinkedHashMap<>(tune);
        narrowed.keySet().removeAll(values.keySet());
        Map<String, NumericExpression> fixed = new LinkedHashMap<>(arguments);
        values.forEach((name, value) -> fixed.put(name, NumericExpression.constant(origin, value)));
        return new TunedValues(function, narrowed, fixed, constraints);
    }

    /** The source's value for each tuned name, listed or not, and otherwise the first. Empty if a constraint forbids that. */
    Optional<SequencedMap<String, Scalar>> asInSource(Shape shape) {
        SequencedMap<String, Scalar> variant = new LinkedHashMap<>();
        tune.forEach((name, values) -> variant.put(name, inSource(name, shape).orElse(values.getFirst())));
        return Optional.of(variant)
                .filter(_ -> constraints.stream().allMatch(constraint -> holds(constraint, shape, variant)));
    }

    /** Code for a range must be shown to meet a constraint at every size. */
    boolean holds(NumericExpression constraint, Shape shape, Map<String, Scalar> variant) {
        Bindings bindings = bindings(shape, variant);
        return NumericExpression.isTrue(bindings.evaluate(constraint))
                && (bindings.isDecided(constraint)
                        || violation(constraint, shape, variant).isEmpty());
    }

    Optional<Counterexample> violation(NumericExpression constraint, Shape shape, Map<String, Scalar> variant) {
        List<String> names = shape.ranged().stream()
                .filter(namesBehind(constraint)::contains)
                .toList();
        return Counterexample.refute(names.stream().map(shape::symbol), sizes -> {
            Shape size = shape.at(Maps.toMap(names, name -> sizes.apply(shape.symbol(name))));
            return !NumericExpression.isTrue(bindings(size, variant).evaluate(constraint));
        });
    }

    private Optional<Scalar> inSource(String name, Shape shape) {
        return function.valueInSource(name, Maps.filterKeys(shape.scalars(), function.origins(name)::contains));
    }

    /** Throws the error of a constraint that has no value, such as one that divides by zero. */
    void requireDefined(Shape shape, Map<String, Scalar> variant) {
        constraints.forEach(constraint -> holds(constraint, shape, variant));
    }

    /** A tuned name's values. The source's comes first, where it is listed. */
    List<Scalar> sourceFirst(String name, Shape shape) {
        Optional<Scalar> written = inSource(name, shape);
        return tune.getOrDefault(name, List.of()).stream()
                .sorted(Comparator.comparing(value -> !written.equals(Optional.of(value))))
                .toList();
    }

    /** The names that an expression reads, and those that they are computed from in {@code args} or in the source. */
    Set<String> namesBehind(NumericExpression expression) {
        return Sets.newHashSet(Traverser.forGraph(this::inputsOf).breadthFirst(namesIn(expression)));
    }

    private Collection<String> inputsOf(String name) {
        NumericExpression argument = arguments.get(name);
        return argument != null ? namesIn(argument) : tune.containsKey(name) ? List.of() : function.origins(name);
    }

    private static List<String> namesIn(NumericExpression expression) {
        return Lists.transform(expression.variables(), NumericExpression.Variable::text);
    }

    Bindings bindings(Shape shape, Map<String, Scalar> variant) {
        return new Bindings(function, shape, variant, arguments);
    }
}
