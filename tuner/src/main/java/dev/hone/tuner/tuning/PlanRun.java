package dev.hone.tuner.tuning;

import dev.hone.tuner.plan.Plan;
import java.util.Optional;

/** One plan's part of a live run: a tuning task over a live search and the database, and how far it has come. */
final class PlanRun {
    /** The part of a shape's progress that its search stands for. */
    private static final double SEARCH_SHARE = 0.8;

    private final Plan plan;
    private final DatabaseLog log;
    private final SearchDriver driver;
    private final TuningTask task;
    private final SearchScope scope;

    PlanRun(Plan plan, RunConfig config, Settings settings, long run, BudgetScheduler.Slot time, SearchScope scope) {
        this.plan = plan;
        this.scope = scope;

        // An assembly may be new however many trials there are.
        long limit = scope instanceof SearchScope.Assembled ? Long.MAX_VALUE : settings.trials(plan.space());
        log = new DatabaseLog(config.project().path(), plan, config.database(), run, limit);
        driver = new SearchDriver(plan, settings, log, time, scope);
        task = new TuningTask(plan.problem(), settings.options(plan.target()), driver, log);
    }

    private long maxTrials() {
        return Math.min(driver.maxTrials(), plan.space().size());
    }

    Plan plan() {
        return plan;
    }

    DatabaseLog log() {
        return log;
    }

    /** Whether its first trial is over. */
    boolean isTimed() {
        return log.size() > 0 || isDone();
    }

    boolean isWaiting() {
        return driver.isWaiting();
    }

    TuningTask task() {
        return task;
    }

    boolean isDone() {
        return task.isDone();
    }

    /** From 0 to 1, given the part of the search's time that is gone. */
    double progress(double timeUsed) {
        return switch (task.phase()) {
            case SEARCHING ->
                SEARCH_SHARE * Math.min(1, Math.max(scope.isKnown() ? (double) log.size() / maxTrials() : 0, timeUsed));
            case FINAL, LONG_FINAL -> SEARCH_SHARE;
            case DONE -> 1;
        };
    }

    static double progressBeforeStart(double timeUsed) {
        return SEARCH_SHARE * timeUsed;
    }

    String activity() {
        return (task.phase() == TuningTask.Phase.SEARCHING ? ": " + log.size() + " tried" : ": final");
    }

    TuningResult result() {
        Optional<String> reason = isDone() ? log.obstacle() : Optional.of("no worker was left to finish its search");
        return new TuningResult(
                plan, reason.isPresent() ? Optional.empty() : log.winner(), log.trials(), log.added(), reason);
    }

    /** Whether time alone kept it from trying anything but the default. */
    boolean isStarved() {
        return isDone() && log.size() == 1 && maxTrials() > 1 && driver.ranOutOfTime();
    }
}
