package dev.hone.tuner.plan;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.hone.model.Problem;
import dev.hone.results.StoredProblem;
import dev.hone.results.Subject;
import dev.hone.tuner.kernel.Shape;
import java.util.LinkedHashMap;
import java.util.List;

/** One of a kernel's ranges on one target, with the plans of its anchors. */
public record RangePlan(Shape range, List<Plan> anchors) {
    /** An end on each side, and the tiles of a further part. */
    private static final int CHECKS_OF_AN_EDGE = 4;

    /** The ranges that some plans were made for, in their order. */
    public static List<RangePlan> among(List<Plan> plans) {
        return plans.stream()
                .filter(plan -> plan.range().isPresent())
                .collect(groupingBy(
                        plan -> List.of(plan.subject().kernel(), plan.range()), LinkedHashMap::new, toList()))
                .values()
                .stream()
                .map(anchors -> new RangePlan(anchors.getFirst().range().orElseThrow(), anchors))
                .toList();
    }

    /** Typical sizes steer the search, and are no part of what its winner serves. */
    public Subject subject() {
        Subject anchor = anchors.getFirst().subject();
        return new Subject(anchor.kernel(), range.box().toString(), anchor.device());
    }

    public StoredProblem stored() {
        return new StoredProblem(
                Keys.of(anchors.stream().map(anchor -> anchor.problem().key()).toArray(String[]::new)), subject());
    }

    /** For an exact shape of the range. */
    public Problem problemAt(Shape size) {
        return anchors.stream()
                .filter(anchor -> anchor.instance().shape().contains(size))
                .findFirst()
                .orElseThrow()
                .problemAt(size);
    }

    /** About how many sizes it will be checked at: those of one variant that served it all, and a few more for each edge. */
    public int likelyChecks() {
        Plan last = anchors.getLast();
        return last.checkedSizes(last.space().defaults()).throughout(range).size()
                + CHECKS_OF_AN_EDGE * (anchors.size() - 1);
    }
}
