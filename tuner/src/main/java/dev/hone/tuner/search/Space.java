package dev.hone.tuner.search;

import com.google.common.collect.Iterables;
import com.google.common.math.LongMath;
import dev.hone.codegen.cpu.Knob;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Each of the user's variants with each combination of the schedule's knobs. The first of everything is the default. */
public final class Space {
    private final List<Configuration> variants;
    private final Set<Map<String, String>> allowed = new HashSet<>();
    private final List<Knob> knobs;

    public Space(List<Configuration> variants, List<Knob> knobs) {
        this.variants = variants;
        this.knobs = knobs.stream().filter(knob -> knob.values().size() > 1).toList();
        variants.forEach(variant -> allowed.add(variant.values()));
    }

    /** Saturates at the largest long. */
    public long size() {
        return knobs.stream()
                .mapToLong(knob -> knob.values().size())
                .reduce(variants.size(), LongMath::saturatedMultiply);
    }

    /** How many combinations of the user's own values there are. They are the first of the space, with default knobs. */
    public int variantCount() {
        return variants.size();
    }

    public Configuration defaults() {
        return at(0);
    }

    Configuration at(long index) {
        Configuration variant = variants.get((int) (index % variants.size()));
        long rest = index / variants.size();
        Map<String, String> schedule = new LinkedHashMap<>();
        for (Knob knob : knobs) {
            schedule.put(
                    knob.name(), knob.values().get((int) (rest % knob.values().size())));
            rest /= knob.values().size();
        }
        return variant.with(schedule);
    }

    public boolean contains(Configuration configuration) {
        Map<String, String> variant = new HashMap<>(configuration.values());
        return knobs.stream()
                        .allMatch(knob -> knob.values().stream().anyMatch(value -> variant.remove(knob.name(), value)))
                && allowed.contains(variant);
    }

    /** The configurations that differ in one name alone, by that name. */
    Map<String, List<Configuration>> neighbours(Configuration centre) {
        Map<String, List<Configuration>> neighbours = new LinkedHashMap<>();
        Stream.concat(
                        variants.stream().map(variant -> variant.differenceFrom(centre)),
                        knobs.stream()
                                .flatMap(knob -> knob.values().stream()
                                        .filter(value ->
                                                !value.equals(centre.values().get(knob.name())))
                                        .map(value -> Map.of(knob.name(), value))))
                .filter(change -> change.size() == 1)
                .forEach(change -> neighbours
                        .computeIfAbsent(Iterables.getOnlyElement(change.keySet()), _ -> new ArrayList<>())
                        .add(centre.with(change)));
        return neighbours;
    }
}
