package dev.hone.tuner.coordinator;

import dev.hone.model.Candidate;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.model.StageTimes;
import dev.hone.tuner.tuning.Ranking;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Holds a report against its job, so that one faulty worker can neither end a run nor skew its ranking. */
final class ReportValidator {
    private ReportValidator() {}

    static boolean fits(Job job, Report report) {
        return switch (report) {
            case Report.Trial(String _, Outcome outcome)
            when job instanceof Job.TimeStages -> outcome instanceof Outcome.Rejected;
            case Report.StagesTimed(StageTimes times) ->
                job instanceof Job.TimeStages profile && isSound(times, profile.timers());
            case Report.Trial(String key, Outcome outcome) ->
                job instanceof Job.Measure measure
                        && (outcome instanceof Outcome.Measured ? baselines(measure) : keys(measure.candidates()))
                                .contains(key)
                        && isSound(outcome)
                        && isAnchored(measure, key, outcome);
            case Report.BaselineFailed failed ->
                job instanceof Job.Measure measure && baselines(measure).contains(failed.candidate());
            case Report.Finals finals ->
                job instanceof Job.Compare compare
                        && finals.trials().stream().allMatch(trial -> isSound(trial.outcome()))
                        && hasRounds(finals)
                        && finals.trials().stream()
                                .map(Report.Trial::candidate)
                                .sorted()
                                .toList()
                                .equals(keys(compare.finalists()));
            case Report.Unjudgeable _ -> !(job instanceof Job.Link || job instanceof Job.Compile);
            case Report.Linked _ -> job instanceof Job.Link;
            case Report.Unlinked unlinked ->
                job instanceof Job.Link link
                        && link.library().variants().stream()
                                .anyMatch(variant -> unlinked.failures()
                                        .containsKey(variant.candidate().key()));
        };
    }

    private static boolean isSound(Outcome outcome) {
        return !(outcome instanceof Outcome.Measured measured) || Ranking.isTime(measured.score());
    }

    private static boolean isSound(StageTimes times, int timers) {
        return Stream.of(times.nanos(), times.runs())
                .allMatch(values -> values.size() == timers
                        && values.stream().allMatch(value -> value >= 0 && Double.isFinite(value)));
    }

    private static boolean hasRounds(Report.Finals finals) {
        Set<String> passed = finals.trials().stream()
                .filter(trial -> trial.outcome() instanceof Outcome.Measured)
                .map(Report.Trial::candidate)
                .collect(Collectors.toSet());
        return finals.rounds().keySet().equals(passed)
                && Ranking.canRank(finals.rounds().values());
    }

    /** Once there is a best, a time counts only as a ratio to a candidate that this worker ran too. */
    private static boolean isAnchored(Job.Measure job, String key, Outcome outcome) {
        return job.baseline().isEmpty()
                || !(outcome instanceof Outcome.Measured measured)
                || (baselines(job).contains(measured.partner())
                        && (!measured.partner().equals(key)
                                || job.baseline().get().candidate().key().equals(key)));
    }

    private static List<String> baselines(Job.Measure job) {
        Optional<Candidate> best = job.baseline().map(Job.TimingBaseline::candidate);
        return keys(Stream.concat(best.stream(), job.candidates().stream()).toList());
    }

    private static List<String> keys(List<Candidate> candidates) {
        return candidates.stream().map(Candidate::key).sorted().toList();
    }
}
