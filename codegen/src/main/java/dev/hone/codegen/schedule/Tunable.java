package dev.hone.codegen.schedule;

import java.util.List;
import java.util.Map;

/**
 * A knob as one program offers it to the search.
 *
 * @param name in that program, such as {@code matmul2.tile}
 * @param values with the default first
 * @param activeWhen the values of other knobs, by name, without all of which this one changes nothing
 */
public record Tunable(Knob<?> knob, String name, List<String> values, Map<String, String> activeWhen) {
    /** A choice among some words, which is always active. */
    public Tunable(String name, List<String> values) {
        this(new Knob.Choice<>(name, values, Map.of()), name, values, Map.of());
    }
}
