package dev.hone.tuner.search;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.google.common.primitives.Doubles;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A tuned name or a knob, and its distinct values. A value's code is its position among them. */
public final class Dimension {
    private final String name;
    private final List<String> values;
    private final Map<String, Integer> codes = new HashMap<>();

    /** The codes by size. Words stay as they are listed. */
    private final List<Integer> ascending;

    public Dimension(String name, List<String> values) {
        this.name = name;
        this.values = List.copyOf(values);
        values.forEach(value -> codes.put(value, codes.size()));
        double[] sizes = values.stream()
                .mapToDouble(value -> numbers(value).stream().reduce(1.0, (left, right) -> left * right))
                .toArray();
        ascending = IntStream.range(0, sizes.length)
                .boxed()
                .sorted(Comparator.comparingDouble(code -> sizes[code]))
                .toList();
    }

    public String name() {
        return name;
    }

    List<String> values() {
        return values;
    }

    int size() {
        return values.size();
    }

    /** -1 for a value that is not on offer. */
    int code(String value) {
        return codes.getOrDefault(value, -1);
    }

    /** The next larger or smaller value, or at either end the only one beside it. There must be two values. */
    int beside(int code, boolean larger) {
        int place = ascending.indexOf(code);
        return ascending.get(place == 0 || (larger && place < size() - 1) ? place + 1 : place - 1);
    }

    /** The code of the value itself, or of the nearest in ratio, or else the default's. */
    int nearest(String value) {
        if (code(value) >= 0) {
            return code(value);
        }
        List<Double> wanted = numbers(value);
        if (wanted.isEmpty()) {
            return 0;
        }
        return IntStream.range(0, size())
                .boxed()
                .min(Comparator.comparingDouble(code -> gap(wanted, numbers(values.get(code)))))
                .orElseThrow();
    }

    /** One for {@code 64}, two for a tile such as {@code 6x4}, and none for a word. */
    static List<Double> numbers(String value) {
        List<Double> numbers = Splitter.on('x')
                .splitToStream(value)
                .map(part -> requireNonNullElse(Doubles.tryParse(part), Double.NaN))
                .toList();
        return numbers.stream().allMatch(Double::isFinite) ? numbers : List.of();
    }

    private static double gap(List<Double> left, List<Double> right) {
        if (left.size() != right.size()) {
            return Double.POSITIVE_INFINITY;
        }
        return IntStream.range(0, left.size())
                .mapToDouble(part -> Math.abs(logarithm(left.get(part)) - logarithm(right.get(part))))
                .sum();
    }

    /** Defined at zero and below too. */
    private static double logarithm(double number) {
        return Math.copySign(Math.log1p(Math.abs(number)), number);
    }
}
