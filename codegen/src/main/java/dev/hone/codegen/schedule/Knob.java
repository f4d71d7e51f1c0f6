package dev.hone.codegen.schedule;

import dev.hone.model.HoneException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A decision that a schedule leaves to the search. {@link Knobs} declares them all. The values to try depend on the
 * stage and the device, so they are given where the knob is read from {@link Choices}.
 *
 * @param <T> the type of its values
 */
public sealed interface Knob<T> {
    String name();

    /** The knob is not read in a stage that has read one of these flags with the other value. */
    Map<Flag, Boolean> activeWhen();

    /** Throws a {@link HoneException} that calls the knob by the given name, if the text is not one of its values. */
    T parse(String name, String text);

    /** Any positive number is valid, whether the search tries it or not. */
    record Count(String name, Map<Flag, Boolean> activeWhen) implements Knob<Long> {
        private static final Pattern POSITIVE = Pattern.compile("[1-9][0-9]{0,8}");

        @Override
        public Long parse(String name, String text) {
            if (!POSITIVE.matcher(text).matches()) {
                throw HoneException.usage("%s needs a positive whole number, not '%s'".formatted(name, text));
            }
            return Long.valueOf(text);
        }
    }

    /** Only the listed values are valid. They are spelt in lower case. */
    record Choice<T>(String name, List<T> values, Map<Flag, Boolean> activeWhen) implements Knob<T> {
        @Override
        public T parse(String name, String text) {
            return oneOf(values, name, text);
        }
    }

    record Flag(String name, Map<Flag, Boolean> activeWhen) implements Knob<Boolean> {
        @Override
        public Boolean parse(String name, String text) {
            return oneOf(List.of(true, false), name, text);
        }

        /** The condition that this flag is active and has a value. */
        Map<Flag, Boolean> is(boolean value) {
            Map<Flag, Boolean> condition = new HashMap<>(activeWhen);
            condition.put(this, value);
            return Map.copyOf(condition);
        }
    }

    /** Two counts, written as {@code 6x4}. */
    record Tile(String name, Map<Flag, Boolean> activeWhen) implements Knob<Tile.Size> {
        private static final Pattern SIZES = Pattern.compile("([1-9][0-9]?)x([1-9][0-9]?)");

        public record Size(int height, int width) {
            @Override
            public String toString() {
                return height + "x" + width;
            }
        }

        @Override
        public Size parse(String name, String text) {
            Matcher sizes = SIZES.matcher(text);
            if (!sizes.matches()) {
                throw HoneException.usage(
                        "%s needs a height and a width from 1 to 99, such as 6x2, not '%s'".formatted(name, text));
            }
            return new Size(Integer.parseInt(sizes.group(1)), Integer.parseInt(sizes.group(2)));
        }
    }

    /** A value as a configuration has it. */
    static String spell(Object value) {
        return value.toString().toLowerCase(Locale.ROOT);
    }

    private static <T> T oneOf(List<T> values, String name, String text) {
        List<String> spellings = values.stream().map(Knob::spell).toList();
        if (!spellings.contains(text)) {
            throw HoneException.usage(
                    "%s cannot be '%s'; choose from %s".formatted(name, text, String.join(", ", spellings)));
        }
        return values.get(spellings.indexOf(text));
    }
}
