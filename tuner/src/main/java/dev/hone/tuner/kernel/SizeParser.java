package dev.hone.tuner.kernel;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import dev.hone.model.HoneException;
import dev.hone.model.SizeBounds;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Checks a range, and reads one size or range of a command line. It runs inside a bundle, so it knows nothing of TOML. */
final class SizeParser {
    /** Each range multiplies the sizes to tune and to check at. */
    static final int MAX_RANGES = 4;

    /** Each is tuned. */
    static final int MAX_TYPICAL = 16;

    private static final long MAX_SIZE = Integer.MAX_VALUE;
    private static final Pattern RANGE = Pattern.compile("(-?\\d+)-(-?\\d+)(?:/(-?\\d+))?(?:@(\\d++(?:\\+\\d++)*+))?");

    /** A number as the user wrote it, which can say what is wrong with it in its place. */
    record Written(long value, Function<String, HoneException> error) {

        void require(boolean holds, String message) {
            if (!holds) {
                throw error.apply(message);
            }
        }
    }

    private SizeParser() {}

    /** @param shape the whole text, for messages */
    static Shape parse(String name, String text, String shape) {
        Function<String, HoneException> error =
                message -> HoneException.usage("in the shape `%s`, %s".formatted(shape, message));
        Function<String, Written> number = digits -> {
            Long value = Longs.tryParse(digits);
            if (value == null) {
                throw error.apply(
                        "%s must be a 64-bit integer or a range such as 1-256, and is `%s`".formatted(name, text));
            }
            return new Written(value, error);
        };
        Matcher range = RANGE.matcher(text.replaceAll("\\s*([-/@+])\\s*", "$1"));
        if (!range.matches()) {
            return Shape.exact(Map.of(name, number.apply(text).value));
        }
        return range(
                name,
                number.apply(range.group(1)),
                number.apply(range.group(2)),
                Optional.ofNullable(range.group(3)).map(number),
                Stream.ofNullable(range.group(4))
                        .flatMap(Splitter.on('+')::splitToStream)
                        .map(number)
                        .toList());
    }

    /** Ends that are no multiples move inward. */
    static Shape range(String name, Written min, Written max, Optional<Written> multiple, List<Written> typical) {
        min.require(min.value >= 0, "the range of %s cannot start below 0".formatted(name));
        max.require(
                max.value >= min.value,
                "the range of %s is empty: it ends at %d, before its start at %d"
                        .formatted(name, max.value, min.value));
        max.require(
                max.value <= MAX_SIZE,
                "the range of %s is too large: it may end at %d at most".formatted(name, MAX_SIZE));
        multiple.ifPresent(step -> {
            step.require(step.value >= 1, "the sizes of %s cannot be multiples of %d".formatted(name, step.value));
            step.require(
                    max.value / step.value * step.value >= min.value,
                    "the range of %s is empty: no multiple of %d lies from %d to %d"
                            .formatted(name, step.value, min.value, max.value));
        });
        long step = multiple.map(Written::value).orElse(1L);
        SizeBounds bounds = new SizeBounds(Math.ceilDiv(min.value, step) * step, max.value / step * step, step);
        typical.forEach(size -> size.require(
                bounds.contains(size.value),
                "the typical size %d is not in the range of %s, which is %s".formatted(size.value, name, bounds)));
        return Shape.of(
                name, bounds, typical.stream().map(Written::value).distinct().toList());
    }
}
