package dev.hone.tuner.tuning;

import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.results.StoredTrial;
import dev.hone.tuner.plan.Plan;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Takes one plan through its search and its final. */
final class TuningTask implements Task {
    /** The part of a shape's progress that its search stands for. */
    private static final double SEARCH_SHARE = 0.8;

    private enum Phase {
        SEARCHING,
        /** A final is due, or under way. */
        DECIDING,
        DONE
    }

    private final Plan plan;
    private final Settings settings;
    private final TrialLog log;
    private final BudgetScheduler.Slot time;
    private final SearchDriver driver;
    private final Losses finalLosses = new Losses(0);

    private Phase phase = Phase.SEARCHING;
    private boolean finalPending;
    private boolean extended;
    private Optional<String> obstacle = Optional.empty();

    TuningTask(Plan plan, Settings settings, TrialLog log, BudgetScheduler.Slot time) {
        this.plan = plan;
        this.settings = settings;
        this.log = log;
        this.time = time;
        driver = new SearchDriver(plan, settings, log, time);
    }

    @Override
    public Optional<Job> next(long now, int workers) {
        if (phase == Phase.SEARCHING) {
            Optional<Job> trials = driver.next(now, workers);
            if (trials.isPresent() || driver.isWaiting()) {
                return trials;
            }
            boolean unchanged = driver.measured() == 0 && log.isDecided();
            phase = unchanged || !log.hasBest() ? Phase.DONE : Phase.DECIDING;
        }
        if (phase == Phase.DONE || finalPending) {
            return Optional.empty();
        }
        finalPending = true;
        Duration length = settings.profile().finalsTime().multipliedBy(extended ? Ranking.EXTRA_TIME : 1);
        return Optional.of(new Job.Compare(
                plan.problem(),
                log.finalists(settings.profile().finalists())
                        .map(log::candidate)
                        .toList(),
                length,
                settings.profile().timeout()));
    }

    @Override
    public void accept(Report report) {
        switch (report) {
            case Report.Trial(String key, Outcome outcome) -> driver.settle(key, outcome);
            case Report.PartnerFailed(String key, Failure failure) -> driver.reject(key, new Outcome.Rejected(failure));
            case Report.Finals finals -> decide(finals);
            case Report.Unjudgeable(String reason) -> {
                obstacle = Optional.of(reason);
                phase = Phase.DONE;
            }
            case Report.Linked _, Report.Unlinked _ -> throw new IllegalArgumentException("no library was asked for");
        }
    }

    /** If a finalist fails the stricter checks, the final is held again with the next in its place, if there is one. */
    private void decide(Report.Finals finals) {
        finalPending = false;
        Map<String, Outcome.Measured> passed = new LinkedHashMap<>();
        for (Report.Trial trial : finals.trials()) {
            switch (trial.outcome()) {
                case Outcome.Measured measured -> passed.put(trial.candidate(), measured);
                case Outcome.Rejected rejected -> driver.reject(trial.candidate(), rejected);
            }
        }
        if (!log.hasBest()
                || !log.finalists(settings.profile().finalists())
                        .map(StoredTrial::key)
                        .allMatch(passed::containsKey)) {
            phase = log.hasBest() ? Phase.DECIDING : Phase.SEARCHING;
            return;
        }
        Ranking ranking = log.verdict(finals.rounds());
        if (ranking.isNoisy() && !extended && time.hasSpareTime()) {
            extended = true;
            return;
        }
        log.recordWinner(
                passed,
                ranking,
                Stream.of(finals.warnings(), driver.warnings(), ranking.warnings())
                        .flatMap(List::stream)
                        .toList());
        phase = Phase.DONE;
    }

    @Override
    public Optional<Job> rest(Job job) {
        if (isDone()) {
            return Optional.empty();
        }
        return job instanceof Job.Measure measure ? driver.rest(measure) : Optional.of(job);
    }

    @Override
    public void takeBack(Job job) {
        if (job instanceof Job.Measure measure) {
            driver.takeBack(measure);
        } else {
            finalPending = false;
        }
    }

    @Override
    public void lose(Job job, List<String> workers) {
        if (job instanceof Job.Measure measure) {
            driver.lose(measure, workers);
        } else if (finalLosses.convict(workers.size())) {
            accept(new Report.Unjudgeable(
                    "one worker after another was lost while it ran the final; the last was " + workers.getLast()));
        } else {
            takeBack(job);
        }
    }

    @Override
    public boolean isSuspect(Job job) {
        return job instanceof Job.Measure measure ? driver.isSuspect(measure) : finalLosses.any();
    }

    @Override
    public boolean isDone() {
        return phase == Phase.DONE;
    }

    /** From 0 to 1, given the part of the search's time that is gone. */
    double progress(double timeUsed) {
        if (phase != Phase.SEARCHING) {
            return phase == Phase.DONE ? 1 : SEARCH_SHARE;
        }
        double byTrials = (double) log.size()
                / Math.min(settings.trials(plan.space()), plan.space().size());
        return SEARCH_SHARE * Math.min(1, Math.max(byTrials, timeUsed));
    }

    static double progressBeforeStart(double timeUsed) {
        return SEARCH_SHARE * timeUsed;
    }

    String activity() {
        return plan.subject() + (phase == Phase.SEARCHING ? ": " + log.size() + " tried" : ": final");
    }

    TuningResult standing() {
        Optional<String> reason = isDone() ? obstacle : Optional.of("no worker was left to finish its search");
        return new TuningResult(
                plan, reason.isPresent() ? Optional.empty() : log.winner(), log.trials(), driver.measured(), reason);
    }

    /** Whether time alone kept it from trying anything but the default. */
    boolean isStarved() {
        return isDone()
                && log.size() == 1
                && Math.min(settings.trials(plan.space()), plan.space().size()) > 1
                && driver.ranOutOfTime();
    }
}
