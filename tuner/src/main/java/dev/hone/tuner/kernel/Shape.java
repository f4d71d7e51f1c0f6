package dev.hone.tuner.kernel;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import dev.hone.model.HoneException;
import dev.hone.model.Scalar;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Values for the constexpr parameters on which an exported function dispatches. Order does not affect equality. */
public record Shape(SequencedMap<String, Long> sizes) {
    static final Shape EMPTY = new Shape(new LinkedHashMap<>());

    private static final Pattern SIZE = Pattern.compile("([\\p{L}_][\\p{L}\\w]*)\\s*=\\s*(.*)");

    public Shape {
        sizes = Collections.unmodifiableSequencedMap(new LinkedHashMap<>(sizes));
    }

    /** Reads the form {@code M=8,N=64}. */
    public static Shape parse(String text) {
        SequencedMap<String, Long> sizes = new LinkedHashMap<>();
        for (String part : Splitter.on(',').trimResults().omitEmptyStrings().split(text)) {
            Matcher matcher = SIZE.matcher(part);
            if (!matcher.matches()) {
                throw HoneException.usage("`" + text + "` is not a shape such as M=8,N=64");
            }
            Long size = Longs.tryParse(matcher.group(2));
            if (size == null) {
                throw HoneException.usage("in the shape `%s`, %s must be a 64-bit integer, and is `%s`"
                        .formatted(text, matcher.group(1), matcher.group(2)));
            }
            if (sizes.put(matcher.group(1), size) != null) {
                throw HoneException.usage("the shape `%s` gives %s twice".formatted(text, matcher.group(1)));
            }
        }
        return new Shape(sizes);
    }

    /** Takes the named sizes, in the order of the names. */
    static Shape of(List<String> names, Map<String, Long> sizes) {
        SequencedMap<String, Long> ordered = new LinkedHashMap<>();
        names.stream().filter(sizes::containsKey).forEach(name -> ordered.put(name, sizes.get(name)));
        return new Shape(ordered);
    }

    SequencedMap<String, Scalar> scalars() {
        SequencedMap<String, Scalar> scalars = new LinkedHashMap<>();
        sizes.forEach((name, size) -> scalars.put(name, new Scalar.Int(size)));
        return scalars;
    }

    static String describe(Map<String, ?> values) {
        return values.entrySet().stream().map(Object::toString).collect(joining(","));
    }

    @Override
    public String toString() {
        return describe(sizes);
    }
}
