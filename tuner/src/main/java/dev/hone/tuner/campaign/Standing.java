package dev.hone.tuner.campaign;

import com.google.common.collect.Maps;
import dev.hone.codegen.cpu.Knob;
import dev.hone.model.Failure;
import dev.hone.model.Outcome;
import dev.hone.results.StoredTrial;
import dev.hone.results.Winner;
import dev.hone.tuner.plan.Plan;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * How one kernel at one shape ended.
 *
 * @param trials every candidate that was judged, in this run or an earlier one
 * @param measuredNow how many of those this run had to measure
 * @param obstacle why no candidate could be judged, if so
 */
public record Standing(
        Plan plan, Optional<Winner> winner, List<StoredTrial> trials, int measuredNow, Optional<String> obstacle) {
    /** The rejected candidates, by cause. */
    public Map<Failure.Kind, List<StoredTrial>> rejections() {
        Map<Failure.Kind, List<StoredTrial>> groups = new EnumMap<>(Failure.Kind.class);
        for (StoredTrial trial : trials) {
            if (trial.outcome() instanceof Outcome.Rejected(Failure failure)) {
                groups.computeIfAbsent(failure.kind(), _ -> new ArrayList<>()).add(trial);
            }
        }
        return groups;
    }

    /**
     * The values that set some rejected candidates apart, by name: those that no passing candidate has, or failing
     * that, those that several share and some passing candidate lacks. The user's own names go before knobs.
     */
    public Map<String, List<String>> marks(List<StoredTrial> rejected) {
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
        Map<String, List<String>> marks = exclusive.isEmpty() ? shared : exclusive;
        return marks.keySet().stream().allMatch(Knob::isKnob)
                ? marks
                : Maps.filterKeys(marks, name -> !Knob.isKnob(name));
    }

    private boolean isDefaultKnob(String name, String value) {
        return Knob.isKnob(name)
                && value.equals(plan.space().defaults().values().get(name));
    }

    private static List<String> values(List<StoredTrial> trials, String name) {
        return trials.stream()
                .flatMap(trial -> Stream.ofNullable(trial.configuration().get(name)))
                .distinct()
                .toList();
    }

    public int rejected() {
        return rejections().values().stream().mapToInt(List::size).sum();
    }
}
