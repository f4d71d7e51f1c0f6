package dev.hone.tuner.export;

import dev.hone.model.Candidate;
import dev.hone.results.RangeSplit;
import dev.hone.results.Winner;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Plan;
import java.util.Optional;
import java.util.SequencedMap;

/**
 * A winner that is still current, with the plan and the code that show it. A range's has one of these for each of its parts,
 * whose plan is an anchor's.
 */
public record CurrentWinner(Winner winner, Plan plan, Candidate candidate, Optional<RangeSplit.Part> part) {
    /** The exact shape, or the whole range. */
    public Shape shape() {
        return Shape.parse(winner.subject().shape());
    }

    /** The sizes that the candidate serves. */
    public Shape box() {
        return part.map(own -> Shape.parse(own.box())).orElseGet(plan.instance()::shape);
    }

    /** The candidate's. */
    public SequencedMap<String, String> configuration() {
        return part.map(RangeSplit.Part::configuration).orElseGet(winner::configuration);
    }
}
