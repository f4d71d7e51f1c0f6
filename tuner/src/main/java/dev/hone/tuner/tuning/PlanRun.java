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
    private final long maxTrials;

    PlanRun(Plan plan, RunConfig config, long run, BudgetScheduler.Slot time) {
        this.plan = plan;
        Settings settings = config.settings();
        log = new DatabaseLog(config.project().path(), plan, config.database(), run, settings.trials(plan.space()));
        driver = new SearchDriver(plan, settings, log, time);
        task = new TuningTask(plan.problem(), settings.options(plan.target()), driver, log);
        maxTrials = Math.min(settings.trials(plan.space()), plan.space().size());
    }

    Task task() {
        return task;
    }

    boolean isDone() {
        return task.isDone();
    }

    /** From 0 to 1, given the part of the search's time that is gone. */
    double progress(double timeUsed) {
        return switch (task.phase()) {
            case SEARCHING -> SEARCH_SHARE * Math.min(1, Math.max((double) log.size() / maxTrials, timeUsed));
            case FINAL, LONG_FINAL -> SEARCH_SHARE;
            case DONE -> 1;
        };
    }

    static double progressBeforeStart(double timeUsed) {
        return SEARCH_SHARE * timeUsed;
    }

    String activity() {
        return plan.subject() + (task.phase() == TuningTask.Phase.SEARCHING ? ": " + log.size() + " tried" : ": final");
    }

    TuningResult result() {
        Optional<String> reason = isDone() ? log.obstacle() : Optional.of("no worker was left to finish its search");
        return new TuningResult(
                plan, reason.isPresent() ? Optional.empty() : log.winner(), log.trials(), log.added(), reason);
    }

    /** Whether time alone kept it from trying anything but the default. */
    boolean isStarved() {
        return isDone() && log.size() == 1 && maxTrials > 1 && driver.ranOutOfTime();
    }
}
