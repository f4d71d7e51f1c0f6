package dev.hone.tuner.tuning;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.hone.model.Candidate;
import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Problem;
import dev.hone.model.Report;
import dev.hone.results.StoredTrial;
import dev.hone.tuner.search.Configuration;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Takes one problem through its trials and its final, in a live run and in a bundle alike. It turns a source's
 * candidates into jobs, and decides what each report adds to the log.
 */
public final class TuningTask implements Task {
    /** A batch at the start of a search. Larger ones compile faster, and leave the search longer without news. */
    private static final int FIRST_BATCH = 8;

    private static final int MAX_BATCH = 32;

    /** Each candidate's code stays in memory while a worker has it. */
    private static final int MAX_PENDING = 2000;

    /** Past the first batch, the candidates under way are at most this part of those that are known. */
    private static final int KNOWN_PER_PENDING = 3;

    /** The search stops once this many candidates have taken down their workers. */
    private static final int MAX_LOST = 3;

    /** A second score that is this many times lower corrects the first. A smaller step is noise between copies of a job. */
    private static final double CORRECTION = 1.5;

    /** How many of the fastest meet in a final, how long trials and finals are timed, and how long any run may take. */
    public record Options(int finalists, Duration trialTime, Duration finalsTime, Duration timeout) {}

    enum Phase {
        SEARCHING,
        FINAL,
        /** Noise left a final undecided. The next is longer, and stands whatever it shows. */
        LONG_FINAL,
        DONE
    }

    private final Problem problem;
    private final Options options;
    private final CandidateSource source;
    private final TrialLog log;
    private final PendingCandidates pending;
    private final Losses finalLosses = new Losses(0);

    private Phase phase = Phase.SEARCHING;
    private boolean finalLeased;
    private Optional<Job.TimingBaseline> baseline = Optional.empty();

    public TuningTask(Problem problem, Options options, CandidateSource source, TrialLog log) {
        this.problem = problem;
        this.options = options;
        this.source = source;
        this.log = log;
        pending = new PendingCandidates(log.losses());
    }

    /** The whole search, and then the final. */
    @Override
    public Optional<Job> next(long now, int workers) {
        if (phase == Phase.SEARCHING) {
            if (pending.size() == 0 && source.isWaiting()) {
                return Optional.empty();
            }
            int underWay = Math.clamp(log.size() / KNOWN_PER_PENDING, FIRST_BATCH, MAX_PENDING);
            Optional<Job> trials = nextTrials(Math.clamp(underWay / workers, 1, MAX_BATCH), now, workers);
            if (trials.isPresent() || pending.size() > 0 || source.isWaiting()) {
                return trials;
            }
            phase = log.needsFinal() ? Phase.FINAL : Phase.DONE;
        }
        if (phase != Phase.DONE && !finalLeased && !log.hasBest()) {
            // The last finalist was rejected from outside.
            phase = Phase.SEARCHING;
            return next(now, workers);
        }
        return phase == Phase.DONE || finalLeased ? Optional.empty() : Optional.of(nextFinal());
    }

    /**
     * Goes on with the search, also after a final. Until one has passed, candidates go out one at a time: its time is the
     * scale for every worker's ratios.
     */
    public Optional<Job> nextTrials(int maxBatch, long now, int workers) {
        phase = Phase.SEARCHING;
        if (isCutShort()) {
            pending.dropWaiting();
            return Optional.empty();
        }
        if (!log.hasBest() && pending.hasLeased()) {
            return Optional.empty();
        }
        int size = log.hasBest() ? maxBatch : 1;
        // Only with nothing under way, so that a report cannot be taken for the answer to a later job.
        if (log.hasStale() && pending.size() == 0) {
            log.selectStale(source.maxRemeasured(now, workers))
                    .forEach(trial -> pending.add(source.candidate(trial), new Configuration(trial.configuration())));
        }
        if (!log.hasStale() && !pending.hasWaiting()) {
            source.propose(pending, size, now, workers);
        }
        List<Candidate> batch = pending.take(size);
        return batch.isEmpty()
                ? Optional.empty()
                : Optional.of(new Job.Measure(problem, batch, baseline(), options.trialTime(), options.timeout()));
    }

    /** What new candidates are timed against. */
    private Optional<Job.TimingBaseline> baseline() {
        Optional<Job.TimingBaseline> last =
                baseline.filter(known -> log.passed(known.candidate().key()).isPresent());
        baseline = log.ranked().findFirst().map(best -> {
            double score = TrialLog.score(best.outcome()).orElseThrow();
            return last.map(known -> known.after(() -> source.candidate(best), score))
                    .orElseGet(() -> new Job.TimingBaseline(source.candidate(best), score));
        });
        return baseline;
    }

    /** A final among the trials so far, of which one must have passed. The log may still need another after it. */
    public Job nextFinal() {
        phase = phase == Phase.LONG_FINAL ? phase : Phase.FINAL;
        finalLeased = true;
        List<Candidate> finalists =
                log.finalists(options.finalists()).map(source::candidate).toList();
        return new Job.Compare(
                problem,
                finalists,
                source.finalChecks(),
                source.finalTime(options.finalsTime(), finalists.size())
                        .multipliedBy(phase == Phase.LONG_FINAL ? Ranking.EXTRA_TIME : 1),
                options.timeout());
    }

    @Override
    public void accept(Report report) {
        switch (report) {
            case Report.Trial(String key, Outcome outcome) -> settle(key, outcome);
            case Report.BaselineFailed(String key, Failure failure) -> revise(key, new Outcome.Rejected(failure));
            case Report.Finals finals -> decide(finals);
            case Report.Unjudgeable(String reason) -> {
                log.recordObstacle(reason);
                phase = Phase.DONE;
            }
            case Report.StagesTimed _, Report.Linked _, Report.Unlinked _ ->
                throw new IllegalArgumentException("only trials and finals were asked for");
        }
    }

    /** Only the first answer for a candidate counts, unless a later one corrects its score. */
    private void settle(String key, Outcome outcome) {
        List<Configuration> configurations = pending.settle(key);
        if (!configurations.isEmpty()) {
            log.record(new StoredTrial(key, configurations.getFirst().values(), outcome));
            source.measured(configurations, outcome);
        } else if (outcome instanceof Outcome.Measured again
                && log.passed(key)
                        .filter(trial -> TrialLog.score(trial.outcome()).orElseThrow() > CORRECTION * again.score())
                        .isPresent()) {
            revise(key, again);
            // The candidate that showed the error is scored by the corrected baseline.
            log.markStale(Sets.difference(pending.keys(), Set.of(again.partner())));
        }
    }

    /** A stale trial may fail as a baseline while it waits to be measured again. A failure stands, so it waits no more. */
    private void revise(String key, Outcome outcome) {
        log.passed(key).ifPresent(trial -> {
            pending.settle(key);
            log.record(new StoredTrial(key, trial.configuration(), outcome));
            source.revised(new Configuration(trial.configuration()), outcome);
        });
    }

    /** If a finalist fails the stricter checks, the final is held again with the next in its place, if there is one. */
    private void decide(Report.Finals finals) {
        finalLeased = false;
        Map<String, Outcome.Measured> passed = new LinkedHashMap<>();
        for (Report.Trial trial : finals.trials()) {
            switch (trial.outcome()) {
                case Outcome.Measured measured -> passed.put(trial.candidate(), measured);
                case Outcome.Rejected rejected -> revise(trial.candidate(), rejected);
            }
        }
        // One may have failed as a baseline meanwhile, in a job that was no longer waited for.
        passed.keySet().removeIf(key -> log.passed(key).isEmpty());
        Map<String, List<Double>> rounds = Maps.filterKeys(finals.rounds(), passed::containsKey);
        if (!log.hasBest()) {
            phase = Phase.SEARCHING;
            return;
        }
        if (!log.finalists(options.finalists()).map(StoredTrial::key).allMatch(passed::containsKey)) {
            return;
        }
        if (phase == Phase.FINAL && log.rank(rounds).isNoisy() && source.hasTimeForLongFinal()) {
            phase = Phase.LONG_FINAL;
            return;
        }
        List<String> warnings = new ArrayList<>(finals.warnings());
        if (isCutShort()) {
            warnings.add("the search stopped early, since " + log.lost() + " candidates took down their workers");
        }
        log.recordFinal(passed, rounds, warnings);
        phase = Phase.DONE;
    }

    /** Rejects a trial that has failed outside this task, unless it has failed already. Another may then have to be chosen. */
    void reject(String key, Failure failure) {
        if (log.passed(key).isPresent()) {
            revise(key, new Outcome.Rejected(failure));
            phase = phase == Phase.DONE && log.obstacle().isEmpty() ? Phase.SEARCHING : phase;
        }
    }

    TrialLog log() {
        return log;
    }

    Candidate candidate(StoredTrial trial) {
        return source.candidate(trial);
    }

    private boolean isCutShort() {
        return log.lost() >= MAX_LOST;
    }

    @Override
    public Optional<Job> rest(Job job) {
        if (isDone()) {
            return Optional.empty();
        }
        if (!(job instanceof Job.Measure measure)) {
            return Optional.of(job);
        }
        List<Candidate> unsettled = pending.unsettled(measure.candidates());
        return unsettled.isEmpty()
                ? Optional.empty()
                : Optional.of(new Job.Measure(problem, unsettled, measure.baseline(), measure.time(), job.timeout()));
    }

    @Override
    public void takeBack(Job job) {
        if (job instanceof Job.Measure measure) {
            pending.putBack(measure.candidates());
        } else {
            finalLeased = false;
        }
    }

    @Override
    public void lose(Job job, List<String> workers) {
        String message = "one worker after another was lost while it ran %s; the last was %s";
        if (job instanceof Job.Measure measure) {
            List<Candidate> batch = measure.candidates();
            workers.forEach(worker -> batch.forEach(candidate -> log.recordLoss(candidate.key(), worker)));
            if (pending.lose(batch, workers.size())) {
                String reason = message.formatted("this", workers.getLast())
                        + "\nIf the machines were to blame, --retry measures it again.";
                settle(batch.getFirst().key(), new Outcome.Rejected(new Failure(Failure.Kind.LOST, reason)));
            }
        } else if (finalLosses.add(workers.size())) {
            accept(new Report.Unjudgeable(message.formatted("the final", workers.getLast())));
        } else {
            takeBack(job);
        }
    }

    @Override
    public boolean isSuspect(Job job) {
        return job instanceof Job.Measure measure
                ? measure.candidates().stream().anyMatch(pending::isSuspect)
                : finalLosses.any();
    }

    @Override
    public boolean isDone() {
        return phase == Phase.DONE;
    }

    Phase phase() {
        return phase;
    }
}
