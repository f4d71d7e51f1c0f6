package dev.hone.tuner.single;

import dev.hone.model.Candidate;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Problem;
import dev.hone.model.Report;
import dev.hone.node.Machine;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.range.CheckedSizes;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.tuning.RangeSearch;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Puts one candidate through a finalist's checks, and for a range through those of a variant that serves all of it. */
record Verification(Machine machine, Plan plan, Candidate candidate) {
    /**
     * @param chosen a size to check besides
     * @param tiles further numbers around whose multiples it is checked
     */
    Report.Finals run(Shape chosen, Map<String, String> knobs, List<Long> tiles) {
        Report.Finals finals = compare(plan.problem(), Job.Checks.ALL);
        Shape range = plan.instance().shape();
        if (!range.isRanged() || failure(finals).isPresent()) {
            return finals;
        }
        CheckedSizes checks = plan.checkedSizes(
                        new Configuration(plan.space().defaults().variant()).with(knobs))
                .plus(new CheckedSizes(tiles, false, false));
        Map<Shape, Job.Checks> sizes = new LinkedHashMap<>(Map.of(chosen, Job.Checks.BOUNDS));
        sizes.putAll(checks.throughout(range));
        for (Map.Entry<Shape, Job.Checks> check : sizes.entrySet()) {
            Optional<Failure> failure = failure(compare(plan.problemAt(check.getKey()), check.getValue()));
            if (failure.isPresent()) {
                Outcome outcome = new Outcome.Rejected(RangeSearch.at(range, check.getKey(), failure.get()));
                return new Report.Finals(
                        List.of(new Report.Trial(candidate.key(), outcome)), Map.of(), finals.warnings());
            }
        }
        return finals;
    }

    private static Optional<Failure> failure(Report.Finals finals) {
        return finals.trials().getFirst().outcome() instanceof Outcome.Rejected(Failure failure)
                ? Optional.of(failure)
                : Optional.empty();
    }

    private Report.Finals compare(Problem problem, Job.Checks checks) {
        Profile profile = Profile.defaults();
        List<Report> reports = new ArrayList<>();
        machine.perform(
                new Job.Compare(problem, List.of(candidate), checks, profile.trialTime(), profile.timeout()),
                reports::add);
        if (reports.getFirst() instanceof Report.Unjudgeable(String reason)) {
            throw HoneException.input(reason);
        }
        return (Report.Finals) reports.getFirst();
    }
}
