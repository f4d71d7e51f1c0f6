package dev.hone.tuner.tuning;

import dev.hone.model.Candidate;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.results.StoredTrial;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.search.Configuration;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A live search of one plan: it proposes candidates within the limits on trials and time, and learns from each outcome. */
final class SearchDriver implements CandidateSource {
    private final Plan plan;
    private final long wholeTrials;
    private final double effort;
    private final long stored;
    private final SearchScope scope;
    private final DatabaseLog log;
    private final BudgetScheduler.Slot time;
    private final CandidateGenerator generator;

    /** A proposal that waits for the first outcome of its variant. */
    private Optional<Configuration> held = Optional.empty();

    private boolean outOfTime;
    private boolean safeDefaultTried;
    private boolean fixedFinalistsTried;

    SearchDriver(Plan plan, Settings settings, DatabaseLog log, BudgetScheduler.Slot time, SearchScope scope) {
        this.scope = scope;
        this.plan = plan;
        this.log = log;
        this.time = time;
        wholeTrials = settings.trials(plan.space());
        effort = settings.effort();
        stored = log.size();
        // A stage cannot be unscheduled within its function.
        safeDefaultTried = plan.subject().isStage();
        generator = new CandidateGenerator(plan, settings.search(plan.space()), log);
        log.trials().forEach(trial -> time.recall(TrialLog.score(trial.outcome())));
    }

    @Override
    public boolean isWaiting() {
        return log.size() > 0 && !scope.isKnown();
    }

    long maxTrials() {
        return scope.isKnown() ? scope.trials(wholeTrials, stored) : 1;
    }

    /** Proposals that are judged without a worker take no place in the batch, and next to no time. */
    @Override
    public void propose(PendingCandidates pending, int batch, long now, int workers) {
        if (scope.isKnown()) {
            time.weigh(effort * scope.weight());
        }
        long maxTrials = maxTrials();
        long begun = begun(pending);
        long affordable = time.trialsLeft(now, workers);
        outOfTime = affordable == 0;
        // The default is tried whatever the time.
        long room = Math.min(maxTrials - begun, Math.max(begun == 0 ? 1 : 0, affordable - pending.size()));
        long limit = room <= 0 ? 0 : Math.min(maxTrials, begun + room + CandidateGenerator.MAX_REPEATS);
        long full = pending.size() + Math.min(batch, Math.ceilDiv(room, workers));
        while (begun(pending) < limit && pending.size() < full) {
            Optional<Configuration> proposal = held.or(() -> proposal(begun(pending)));
            held = proposal.filter(configuration -> mustWait(configuration, pending));
            if (proposal.isEmpty() || held.isPresent()) {
                break;
            }
            admit(proposal.get(), pending);
        }
        // The default may have been judged just now, without a worker.
        if (isWaiting()) {
            return;
        }
        // Past the limits, since no winner is chosen without meeting the default and the stored winner.
        if (pending.size() == 0 && !fixedFinalistsTried) {
            fixedFinalistsTried = true;
            admit(plan.space().defaults(), pending);
            log.incumbent().ifPresent(incumbent -> admit(incumbent, pending));
            scope.required().forEach(required -> admit(required, pending));
        }
        if (pending.size() == 0 && scope.isKnown()) {
            scope.vet(log);
        }
        if (pending.size() == 0 && !safeDefaultTried && !log.hasBest()) {
            admit(safeDefault(), pending);
        }
    }

    private int begun(PendingCandidates pending) {
        return log.size() + pending.size();
    }

    private Optional<Configuration> proposal(int begun) {
        if (begun == 0 && !generator.isAbandoned(plan.space().defaults())) {
            return Optional.of(plan.space().defaults());
        }
        return generator.hasTriedEveryVariant() && !safeDefaultTried
                ? Optional.of(safeDefault())
                : generator.propose(begun);
    }

    private boolean mustWait(Configuration proposal, PendingCandidates pending) {
        return generator.awaitsFirstOutcome(proposal)
                && pending.configurations().stream()
                        .anyMatch(other -> other.variant().equals(proposal.variant()));
    }

    private Configuration safeDefault() {
        safeDefaultTried = true;
        return plan.safeDefault();
    }

    /** Has it measured, unless its outcome is known or on its way. */
    private void admit(Configuration configuration, PendingCandidates pending) {
        generator
                .emit(configuration, refusal -> log.recordRefusal(configuration, CandidateGenerator.failure(refusal)))
                .ifPresent(candidate -> log.recall(candidate.key(), configuration)
                        .ifPresentOrElse(
                                known -> generator.learn(configuration, known),
                                () -> pending.add(candidate, configuration)));
    }

    @Override
    public Candidate candidate(StoredTrial trial) {
        return log.candidate(trial);
    }

    @Override
    public boolean hasTimeForLongFinal() {
        return time.hasSpareTime() && !plan.subject().isStage();
    }

    /** A stage has a final at each anchor of a range, and its function then meets all inputs there. */
    @Override
    public Job.Checks finalChecks() {
        return plan.subject().isStage() && !plan.instance().sizes().isEmpty() ? Job.Checks.BOUNDS : Job.Checks.ALL;
    }

    @Override
    public Duration finalTime(Duration usual, int finalists) {
        return time.finalTime(finalists);
    }

    @Override
    public long maxRemeasured(long now, int workers) {
        return Math.min(time.trialsLeft(now, workers), Job.TimingBaseline.MAX_REMEASURED);
    }

    @Override
    public void measured(List<Configuration> configurations, Outcome outcome) {
        time.count(TrialLog.score(outcome));
        configurations.forEach(configuration -> generator.learn(configuration, outcome));
    }

    @Override
    public void revised(Configuration configuration, Outcome outcome) {
        time.recall(TrialLog.score(outcome));
        generator.learn(configuration, outcome);
    }

    boolean ranOutOfTime() {
        return outOfTime;
    }
}
