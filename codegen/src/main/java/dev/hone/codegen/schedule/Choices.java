package dev.hone.codegen.schedule;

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
    private final SequencedMap<String, Knob> asked;
    private final String prefix;

    public Choices(Map<String, String> configuration) {
        this(configuration, new LinkedHashMap<>(), "");
    }

    private Choices(Map<String, String> configuration, SequencedMap<String, Knob> asked, String prefix) {
        this.configuration = configuration;
        this.asked = asked;
        this.prefix = prefix;
    }

    /** For the questions {@code group.NAME}. Unless they are {@code tuned}, they are no knobs and take their defaults. */
    public Choices under(String group, boolean tuned) {
        return tuned ? new Choices(configuration, asked, group + ".") : new Choices(Map.of());
    }

    public String fullName(String name) {
        return prefix + name;
    }

    /** The configured value, or the first option if there is none. */
    public String choose(String name, List<?> options) {
        Knob knob = asked.computeIfAbsent(
                fullName(name),
                full -> new Knob(
                        full, options.stream().map(Object::toString).distinct().toList()));
        return configuration.getOrDefault(knob.name(), knob.values().getFirst());
    }

    /** Any positive number is a valid answer, on offer or not. Options are cut down to {@code most}. */
    public long number(String name, long most, long... options) {
        List<Long> useful = Arrays.stream(options)
                .map(option -> Math.clamp(option, 1, most))
                .boxed()
                .toList();
        return Math.min(positive(fullName(name), choose(name, useful)), most);
    }

    /** Only a value on offer is a valid answer. */
    public String word(String name, String... options) {
        String value = choose(name, List.of(options));
        List<String> values = requireNonNull(asked.get(fullName(name))).values();
        if (!values.contains(value)) {
            throw HoneException.usage(
                    "%s cannot be '%s'; choose from %s".formatted(fullName(name), value, String.join(", ", values)));
        }
        return value;
    }

    public boolean flag(String name, boolean byDefault) {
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
