package dev.hone.tuner.tuning;

import com.google.common.collect.Sets;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.StoredProblem;
import dev.hone.results.Subject;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.search.PriorResults;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;

/** Finds the stored results that are most likely to say something of a plan: those of its kernel, at the nearest shapes. */
final class WarmStart {
    private static final int MAX_RELATED = 4;

    /** Another device is as far as this many doublings of a size. */
    private static final double OTHER_DEVICE = 3;

    private WarmStart() {}

    /** The nearest first, and of equally near ones the latest, such as the kernel's last version. */
    static List<PriorResults> of(Plan plan, ResultsDatabase database) {
        Subject subject = plan.subject();
        return database.problems(subject.kernel()).stream()
                .filter(other -> !other.key().equals(plan.problem().key())
                        && !other.subject().isRange())
                .map(other -> Map.entry(other, distance(subject, other.subject())))
                .sorted(Map.Entry.comparingByValue())
                .limit(MAX_RELATED)
                .map(other -> priorResults(other.getKey(), database))
                .toList();
    }

    private static double distance(Subject own, Subject other) {
        Map<String, Long> first = Shape.parse(own.shape()).sizes();
        Map<String, Long> second = Shape.parse(other.shape()).sizes();
        return (own.device().equals(other.device()) ? 0 : OTHER_DEVICE)
                + Sets.union(first.keySet(), second.keySet()).stream()
                        .mapToDouble(name -> Math.abs(doublings(first, name) - doublings(second, name)))
                        .sum();
    }

    private static double doublings(Map<String, Long> sizes, String name) {
        return Math.log1p(Math.abs((double) sizes.getOrDefault(name, 0L))) / Math.log(2);
    }

    private static PriorResults priorResults(StoredProblem problem, ResultsDatabase database) {
        Map<Configuration, OptionalDouble> scores = new LinkedHashMap<>();
        database.trials(problem.key())
                .forEach(
                        trial -> scores.put(new Configuration(trial.configuration()), TrialLog.score(trial.outcome())));
        return new PriorResults(scores);
    }
}
