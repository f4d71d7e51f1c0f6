package dev.hone.tuner.kernel;

import com.google.common.collect.Lists;
import dev.hone.frontend.ave.host.NumericExpression;
import dev.hone.frontend.range.Counterexample;
import dev.hone.frontend.source.CompileException;
import dev.hone.model.HoneException;
import dev.hone.model.Scalar;
import dev.hone.tuner.config.ErrorCollector;
import dev.hone.tuner.search.Combinations;
import dev.hone.tuner.search.Constraint;
import dev.hone.tuner.search.Dimension;
import dev.hone.tuner.search.Point;
import dev.hone.tuner.search.VariantSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.IntUnaryOperator;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The combinations of {@code tune} that meet the constraints at one shape. */
final class TunedCombinations {
    /** A constraint's results are remembered if its own names have at most this many combinations. */
    private static final int MAX_REMEMBERED = 1 << 16;

    /** How many draws from a sampled set are looked at for a constraint that has no value. */
    private static final int PROBES = 64;

    private final TunedValues tuned;
    private final Shape shape;
    private final List<String> names;
    private final List<List<Scalar>> values;
    private final VariantSet variants;

    /** Whether some constraint has had no value for some combination. */
    private boolean undefined;

    TunedCombinations(TunedValues tuned, Shape shape) {
        this.tuned = tuned;
        this.shape = shape;
        names = List.copyOf(tuned.tune().keySet());
        values = names.stream().map(name -> tuned.sourceFirst(name, shape)).toList();
        List<Dimension> dimensions = IntStream.range(0, names.size())
                .mapToObj(
                        index -> new Dimension(names.get(index), Lists.transform(values.get(index), Scalar::toString)))
                .toList();
        List<Constraint> constraints =
                tuned.constraints().stream().map(this::constraint).toList();
        variants = switch (Combinations.of(dimensions, constraints)) {
            case Combinations.Some(VariantSet some) -> some;
            case Combinations.None none -> throw noneLeft(none);
        };
        // The first of a sampled set all share their leading values.
        SplittableRandom random = new SplittableRandom(0);
        List<Point> drawn = Stream.generate(() -> variants.draw(random))
                .limit(variants.count() == Integer.MAX_VALUE ? PROBES : 0)
                .toList();
        if (undefined) {
            Stream.concat(variants.listed().stream(), drawn.stream())
                    .forEach(point -> tuned.requireDefined(shape, variant(point::get)));
        }
    }

    VariantSet variants() {
        return variants;
    }

    List<SequencedMap<String, Scalar>> listed() {
        return Lists.transform(variants.listed(), point -> variant(point::get));
    }

    /** From the text of each value, which must be one of those on offer. */
    SequencedMap<String, Scalar> parse(Map<String, String> texts) {
        return variant(
                index -> Lists.transform(values.get(index), Scalar::toString).indexOf(texts.get(names.get(index))));
    }

    private SequencedMap<String, Scalar> variant(IntUnaryOperator codes) {
        SequencedMap<String, Scalar> variant = new LinkedHashMap<>();
        for (int index = 0; index < names.size(); index++) {
            variant.put(names.get(index), values.get(index).get(codes.applyAsInt(index)));
        }
        return Collections.unmodifiableSequencedMap(variant);
    }

    private Constraint constraint(NumericExpression expression) {
        Set<String> read = tuned.namesBehind(expression);
        int[] scope = IntStream.range(0, names.size())
                .filter(index -> read.contains(names.get(index)))
                .toArray();

        Predicate<int[]> test = codes -> {
            Map<String, Scalar> chosen = HashMap.newHashMap(scope.length);
            for (int index : scope) {
                chosen.put(names.get(index), values.get(index).get(codes[index]));
            }
            try {
                return tuned.holds(expression, shape, chosen);
            } catch (CompileException _) {
                // Another constraint may guard this one, and that may need names which have no value yet.
                undefined = true;
                return true;
            }
        };
        return new Constraint(IntStream.of(scope).boxed().collect(Collectors.toSet()), remembering(scope, test));
    }

    private Predicate<int[]> remembering(int[] scope, Predicate<int[]> test) {
        double count = IntStream.of(scope)
                .mapToDouble(index -> values.get(index).size())
                .reduce(1, (left, right) -> left * right);
        if (count > MAX_REMEMBERED) {
            return test;
        }
        byte[] results = new byte[(int) count];
        return codes -> {
            int key = 0;
            for (int index : scope) {
                key = key * values.get(index).size() + codes[index];
            }
            if (results[key] == 0) {
                results[key] = (byte) (test.test(codes) ? 1 : -1);
            }
            return results[key] > 0;
        };
    }

    private CompileException noneLeft(Combinations.None none) {
        List<NumericExpression> constraints = tuned.constraints();
        List<String> notes = new ArrayList<>();
        for (Combinations.BlockingConstraint culprit : none.culprits()) {
            notes.add("note: `%s` rules out %d of %d choices that it was tested on"
                    .formatted(constraints.get(culprit.constraint()).text(), culprit.refusals(), culprit.tests()));
        }
        if (!none.proven()) {
            notes.add("the combinations are too many to try; if one is valid, list its values first in `tune`");
        }
        NumericExpression first = constraints.get(none.culprits().getFirst().constraint());
        HoneException.unlessThrown(
                        () -> tuned.violation(first, shape, variant(_ -> 0)).map(Counterexample::notes))
                .flatMap(found -> found)
                .ifPresent(notes::addAll);
        return ErrorCollector.error(
                first.span(),
                (none.proven() ? "no configuration meets" : "no configuration was found that meets")
                        + " the constraints"
                        + (shape.bounds().isEmpty() ? "" : (shape.isRanged() ? " throughout " : " at ") + shape.box()),
                notes.toArray(String[]::new));
    }
}
