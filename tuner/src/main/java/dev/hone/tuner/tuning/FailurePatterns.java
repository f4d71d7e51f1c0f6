package dev.hone.tuner.tuning;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Maps;
import dev.hone.codegen.schedule.KnobNames;
import dev.hone.model.Outcome;
import dev.hone.results.StoredTrial;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Finds what some of one problem's rejected candidates have in common. */
public record FailurePatterns(List<StoredTrial> trials, Map<String, String> defaults) {
    /** Such as {@code TILE=8 or 16 and DEPTH=64}. */
    public static String describe(Map<String, List<String>> commonValues) {
        return commonValues.entrySet().stream()
                .map(entry -> entry.getKey() + "=" + String.join(" or ", entry.getValue()))
                .collect(joining(" and "));
    }

    /**
     * The values that set some rejected candidates apart, by name: those that no passing candidate has, or failing
     * that, those that several share and some passing candidate lacks. The user's own names go before knobs.
     */
    public Map<String, List<String>> of(List<StoredTrial> rejected) {
        List<StoredTrial> passed = trials.stream()
                .filter(trial -> trial.outcome() instanceof Outcome.Measured)
                .toList();
        Map<String, List<String>> exclusive = new LinkedHashMap<>();
        Map<String, List<String>> shared = new LinkedHashMap<>();
        for (String name : rejected.getFirst().configuration().keySet()) {
            List<String> own = values(rejected, name);
            List<String> others = values(passed, name);
            if (others.isEmpty()
                    || !rejected.stream()
                            .allMatch(trial -> trial.configuration().containsKey(name))) {
                continue;
            }
            if (Collections.disjoint(own, others)) {
                exclusive.put(name, own);
            } else if (own.size() == 1
                    && others.size() > 1
                    && rejected.size() > 1
                    && !isDefaultKnob(name, own.getFirst())) {
                shared.put(name, own);
            }
        }
        Map<String, List<String>> commonValues = exclusive.isEmpty() ? shared : exclusive;
        return commonValues.keySet().stream().allMatch(KnobNames::isKnob)
                ? commonValues
                : Maps.filterKeys(commonValues, name -> !KnobNames.isKnob(name));
    }

    private boolean isDefaultKnob(String name, String value) {
        return KnobNames.isKnob(name) && value.equals(defaults.get(name));
    }

    private static List<String> values(List<StoredTrial> trials, String name) {
        return trials.stream()
                .flatMap(trial -> Stream.ofNullable(trial.configuration().get(name)))
                .distinct()
                .toList();
    }
}
