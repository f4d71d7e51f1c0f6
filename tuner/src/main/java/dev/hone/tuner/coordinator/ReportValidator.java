package dev.hone.tuner.coordinator;

import dev.hone.model.Candidate;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import java.util.Collection;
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
            case Report.Trial(String key, Outcome outcome) ->
                job instanceof Job.Measure measure
                        && (outcome instanceof Outcome.Measured ? partners(measure) : keys(measure.candidates()))
                                .contains(key)
                        && isSound(outcome)
                        && isAnchored(measure, key, outcome);
            case Report.PartnerFailed failed ->
                job instanceof Job.Measure measure && partners(measure).contains(failed.candidate());
            case Report.Finals finals ->
                job instanceof Job.Compare compare
                        && finals.trials().stream().allMatch(trial -> isSound(trial.outcome()))
                        && hasRounds(finals)
                        && finals.trials().stream()
                                .map(Report.Trial::candidate)
                                .sorted()
                                .toList()
                                .equals(keys(compare.finalists()));
            case Report.Unjudgeable _ -> !(job instanceof Job.Link);
            case Report.Linked _ -> job instanceof Job.Link;
            case Report.Unlinked unlinked ->
                job instanceof Job.Link link
                        && link.library().variants().stream()
                                .anyMatch(variant -> unlinked.failures()
                                        .containsKey(variant.candidate().key()));
        };
    }

    private static boolean isSound(Outcome outcome) {
        return !(outcome instanceof Outcome.Measured measured) || isTime(measured.score());
    }

    private static boolean hasRounds(Report.Finals finals) {
        Set<String> passed = finals.trials().stream()
                .filter(trial -> trial.outcome() instanceof Outcome.Measured)
                .map(Report.Trial::candidate)
                .collect(Collectors.toSet());
        Collection<List<Double>> rounds = finals.rounds().values();
        return finals.rounds().keySet().equals(passed)
                && rounds.stream().map(List::size).distinct().count() <= 1
                && rounds.stream().allMatch(own -> own.size() >= Report.Finals.MIN_ROUNDS)
                && rounds.stream().flatMap(List::stream).allMatch(ReportValidator::isTime);
    }

    private static boolean isTime(double nanos) {
        return Double.isFinite(nanos) && nanos > 0;
    }

    /** Once there is a best, a time counts only as a ratio to a candidate that this worker ran too. */
    private static boolean isAnchored(Job.Measure job, String key, Outcome outcome) {
        return job.partner().isEmpty()
                || !(outcome instanceof Outcome.Measured measured)
                || (partners(job).contains(measured.partner())
                        && (!measured.partner().equals(key)
                                || job.partner().get().candidate().key().equals(key)));
    }

    private static List<String> partners(Job.Measure job) {
        Optional<Candidate> best = job.partner().map(Job.Partner::candidate);
        return keys(Stream.concat(best.stream(), job.candidates().stream()).toList());
    }

    private static List<String> keys(List<Candidate> candidates) {
        return candidates.stream().map(Candidate::key).sorted().toList();
    }
}
