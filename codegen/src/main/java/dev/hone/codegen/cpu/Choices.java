package dev.hone.codegen.cpu;

import static java.util.Objects.requireNonNull;

import dev.hone.model.HoneException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;

/**
 * Answers a schedule's questions from a configuration, and notes which were asked: those are the knobs of the space.
 * When stages ask the same question, they share the answer, and the first to ask sets the values on offer.
 */
public final class Choices {
    private final Map<String, String> configuration;
    private final SequencedMap<String, Knob> asked = new LinkedHashMap<>();

    public Choices(Map<String, String> configuration) {
        this.configuration = configuration;
    }

    /** The configured value, or the first option if there is none. */
    String choose(String name, List<?> options) {
        Knob knob = asked.computeIfAbsent(
                name,
                _ -> new Knob(
                        name, options.stream().map(Object::toString).distinct().toList()));
        return configuration.getOrDefault(name, knob.values().getFirst());
    }

    /** Any positive number is a valid answer, on offer or not. Options are cut down to {@code most}. */
    public long number(String name, long most, long... options) {
        List<Long> useful = Arrays.stream(options)
                .map(option -> Math.clamp(option, 1, most))
                .boxed()
                .toList();
        return Math.min(positive(name, choose(name, useful)), most);
    }

    /** Only a value on offer is a valid answer. */
    String word(String name, String... options) {
        String value = choose(name, List.of(options));
        if (!requireNonNull(asked.get(name)).values().contains(value)) {
            throw HoneException.usage(
                    "%s cannot be '%s'; choose from %s".formatted(name, value, String.join(", ", options)));
        }
        return value;
    }

    boolean flag(String name, boolean byDefault) {
        return Boolean.parseBoolean(word(name, Boolean.toString(byDefault), Boolean.toString(!byDefault)));
    }

    static long positive(String name, String text) {
        if (!text.matches("[1-9][0-9]{0,8}")) {
            throw HoneException.usage("%s needs a positive whole number, not '%s'".formatted(name, text));
        }
        return Long.parseLong(text);
    }

    public List<Knob> asked() {
        return List.copyOf(asked.values());
    }
}
