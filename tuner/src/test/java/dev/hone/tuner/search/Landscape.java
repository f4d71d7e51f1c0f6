package dev.hone.tuner.search;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Spaces of whole numbers, and searches of them. */
final class Landscape {
    private Landscape() {}

    /** The names are A, B and so on, and each has the values from 1 to {@code values}. */
    static List<Dimension> dimensions(int names, int values) {
        return IntStream.range(0, names)
                .mapToObj(name -> new Dimension(
                        Character.toString('A' + name),
                        IntStream.rangeClosed(1, values)
                                .mapToObj(Integer::toString)
                                .toList()))
                .toList();
    }

    static Space space(int names, int values, Constraint... constraints) {
        return new Space(
                ((Combinations.Some) Combinations.of(dimensions(names, values), List.of(constraints))).variants(),
                List.of());
    }

    static int value(Configuration configuration, String name) {
        return Integer.parseInt(configuration.get(name));
    }

    /** 1 where every name has the given value, and higher further away. */
    static Function<Configuration, OptionalDouble> bowl(int bottom) {
        return configuration -> OptionalDouble.of(1
                + configuration.values().values().stream()
                        .mapToDouble(value -> Math.pow(Integer.parseInt(value) - bottom, 2) / 10)
                        .sum());
    }

    /** In the order proposed. The results of each batch of 8 come after it, the last first. */
    static Map<Configuration, OptionalDouble> run(
            Search search, int batches, Function<Configuration, OptionalDouble> score) {
        Map<Configuration, OptionalDouble> results = new LinkedHashMap<>();
        for (int count = 0; count < batches; count++) {
            List<Configuration> batch = proposals(search, 8);
            batch.forEach(configuration -> results.put(configuration, score.apply(configuration)));
            Lists.reverse(batch).forEach(configuration -> search.learn(configuration, results.get(configuration)));
        }
        return results;
    }

    static List<Configuration> proposals(Search search, int count) {
        return new ArrayList<>(Stream.generate(search::propose)
                .limit(count)
                .flatMap(next -> next.stream())
                .toList());
    }

    static double best(Map<Configuration, OptionalDouble> results) {
        return results.values().stream()
                .flatMapToDouble(OptionalDouble::stream)
                .min()
                .orElseThrow();
    }
}
