package dev.hone.tuner.search;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Maps;
import dev.hone.codegen.schedule.KnobNames;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;

/** A value for each of the user's tuned names and each of the schedule's knobs. Order is for display alone. */
public record Configuration(SequencedMap<String, String> values) {
    public Configuration {
        values = Collections.unmodifiableSequencedMap(new LinkedHashMap<>(values));
    }

    /** Empty for a name that it lacks. */
    String get(String name) {
        return values.getOrDefault(name, "");
    }

    public Configuration with(Map<String, String> changes) {
        SequencedMap<String, String> changed = new LinkedHashMap<>(values);
        changed.putAll(changes);
        return new Configuration(changed);
    }

    /** The user's own values, without the knobs. */
    public SequencedMap<String, String> variant() {
        return new LinkedHashMap<>(Maps.filterKeys(values, name -> !KnobNames.isKnob(name)));
    }

    public Map<String, String> knobs() {
        return Maps.filterKeys(values, KnobNames::isKnob);
    }

    /** The entries that the other lacks, or has another value for. */
    public SequencedMap<String, String> differenceFrom(Configuration other) {
        SequencedMap<String, String> difference = new LinkedHashMap<>(values);
        difference.entrySet().removeIf(other.values.entrySet()::contains);
        return difference;
    }

    /** As {@code --set} takes it. */
    @Override
    public String toString() {
        return values.entrySet().stream().map(Object::toString).collect(joining(","));
    }
}
