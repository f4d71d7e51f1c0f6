package dev.hone.tuner.tuning;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Joiner;
import dev.hone.model.Job;
import dev.hone.results.Ceiling;
import dev.hone.results.Ceilings;
import dev.hone.results.ProblemTable;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.RunResults;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.export.CurrentWinners;
import dev.hone.tuner.export.ExportFolder;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One kind of device's part of a run: its roofline, its plans, and then its export. It has no thread and no clock. */
public final class DeviceRun {
    /** The part of the progress display that the export takes. */
    private static final double EXPORT_SHARE = 0.05;

    /** A shorter one goes to the search alone. */
    private static final Duration MIN_BUDGET_FOR_ROOFLINE = Duration.ofSeconds(10);

    /** That minimum grows by this much for each plan, which is about what the smallest takes. */
    private static final Duration MIN_PLAN_TIME = Duration.ofMillis(250);

    /** A warning names this many of the plans that were not searched, and counts the rest. */
    private static final int MAX_NAMED = 8;

    /** A job, and the task that must hear what becomes of it. */
    public record Assignment(Task task, Job job) {}

    private final RunConfig config;
    private final Profile profile;
    private final Target target;
    private final String device;
    private final List<Plan> plans;
    private final ResultsDatabase database;
    private final long run;
    private final BudgetScheduler scheduler;

    private final RooflineTask roofline;

    /** Those that have begun, by the plan's index. */
    private final SortedMap<Integer, PlanRun> planRuns = new TreeMap<>();

    private @Nullable PlanRun latest;
    private @Nullable Profiler profiler;
    private @Nullable ExportTask export;

    public DeviceRun(RunConfig config, Target target) {
        this.config = config;
        this.target = target;
        device = target.device().name();
        plans = config.planner().apply(target);
        profile = config.settings().profile();
        scheduler = new BudgetScheduler(profile, plans.size());
        database = config.database();
        Settings settings = config.settings();
        run = database.startRun(ReportMetadata.runSettings(
                config.project().path(), target, settings.strategy().toString(), settings.seed()));
        if (config.retries()) {
            plans.forEach(plan -> database.forgetUnfinished(plan.problem().key()));
        }
        for (int index = 0; index < plans.size(); index++) {
            Plan plan = plans.get(index);
            if (database.hasTrials(plan.problem().key())
                    && database.winner(plan.subject()).isPresent()) {
                scheduler.slot(index).markStored();
            }
        }
        ReportMetadata.open(database, run, config.project().path(), target, plans);
        roofline = new RooflineTask(
                ReportMetadata.kind(target), ceilingsToMeasure(), new Ceilings(database), profile.timeout());
    }

    private Set<Ceiling> ceilingsToMeasure() {
        boolean tooShort = profile.budget()
                .filter(budget ->
                        budget.compareTo(MIN_BUDGET_FOR_ROOFLINE.plus(MIN_PLAN_TIME.multipliedBy(plans.size() - 1L)))
                                < 0)
                .isPresent();
        if (!config.measuresRoofline() || tooShort || plans.isEmpty()) {
            return Set.of();
        }
        return config.retries()
                ? ReportMetadata.ceilings(target, plans)
                : ReportMetadata.missingCeilings(database, target, plans);
    }

    public Target target() {
        return target;
    }

    public List<Plan> plans() {
        return plans;
    }

    /** Forgets this device's winners whose kernel and shape neither the project lists nor this run searches. */
    public List<Subject> prune() {
        Set<Subject> wanted = listed();
        plans.forEach(plan -> wanted.add(plan.subject()));
        List<Subject> unwanted = database.winners(device).stream()
                .map(Winner::subject)
                .filter(subject -> !wanted.contains(subject))
                .toList();
        unwanted.forEach(database::deleteWinner);
        new ProblemTable(database).pruneAllBut(device, wanted);
        return unwanted;
    }

    /** What the project lists, on this device. */
    private Set<Subject> listed() {
        Set<Subject> listed = new HashSet<>();
        for (Kernel kernel : config.project().kernels()) {
            kernel.shapes().forEach(shape -> listed.add(new Subject(kernel.name(), shape.toString(), device)));
        }
        return listed;
    }

    /** The next job, {@code now} nanoseconds into the run. Empty while all that is left waits for reports. */
    public Optional<Assignment> next(long now, int workers) {
        // First, so that a budget covers it.
        Optional<Assignment> probe = next(roofline, now, workers);
        if (probe.isPresent()) {
            return probe;
        }
        List<Integer> order = scheduler.order(now, workers, this::isDone);
        for (int index : order) {
            // Among several workers, there is no telling which would get the jobs.
            Optional<Assignment> ahead =
                    workers == 1 && !planRuns.containsKey(index) ? compileAhead(order, now) : Optional.empty();
            if (ahead.isPresent()) {
                return ahead;
            }
            PlanRun planRun = planRun(index);
            Optional<Assignment> assignment = next(planRun.task(), now, workers);
            if (assignment.isPresent()) {
                scheduler.slot(index).began(assignment.get().job(), now);
                latest = planRun;
                return assignment;
            }
        }
        if (!roofline.isDone() || !planRuns.values().stream().allMatch(PlanRun::isDone)) {
            return Optional.empty();
        }
        if (profiler == null) {
            ReportMetadata.close(database, results());
            boolean hasRoofline = config.measuresRoofline()
                    && ReportMetadata.missingCeilings(database, target, plans).isEmpty();
            profiler = new Profiler(results(), database, ReportMetadata.kind(target), profile, hasRoofline);
        }
        if (export == null) {
            Optional<Assignment> timing = profiler.next(now, workers);
            if (!profiler.isDone()) {
                return timing;
            }
            export = beginExport();
        }
        return next(export, now, workers);
    }

    private PlanRun planRun(int index) {
        return planRuns.computeIfAbsent(index, _ -> new PlanRun(plans.get(index), config, run, scheduler.slot(index)));
    }

    /** Begins the next few plans, with one job that compiles for them all. */
    private Optional<Assignment> compileAhead(List<Integer> order, long now) {
        List<Integer> fresh = order.stream()
                .filter(index ->
                        !planRuns.containsKey(index) && !scheduler.slot(index).isOptional())
                .limit(CompileAhead.MAX_TASKS)
                .toList();
        if (fresh.size() < CompileAhead.MIN_TASKS) {
            return Optional.empty();
        }
        CompileAhead ahead = new CompileAhead(profile.timeout());
        List<Integer> added = new ArrayList<>();
        for (int index : fresh) {
            if (!ahead.isFull() && ahead.add(planRun(index).task(), now)) {
                added.add(index);
            }
        }
        scheduler.compilesAhead(added);
        return next(ahead, now, 1);
    }

    private ExportTask beginExport() {
        // Also for a winner that only the export has.
        Predicate<Subject> isPruned =
                subject -> config.prunes() && subject.device().equals(device) && !listed().contains(subject);
        ExportFolder folder = new ExportFolder(database, config.directory(), isPruned);
        return new ExportTask(
                new CurrentWinners(config.project(), plans, database),
                target,
                database,
                () -> run,
                winners -> new RunResults(database).finish(run, target.device(), winners),
                new ExportTask.Options(config.name(), Optional.of(folder), true, profile.timeout()));
    }

    private boolean isDone(int index) {
        PlanRun planRun = planRuns.get(index);
        return planRun != null && planRun.isDone();
    }

    private static Optional<Assignment> next(Task task, long now, int workers) {
        return task.next(now, workers).map(job -> new Assignment(task, job));
    }

    public boolean isDone() {
        return export != null && export.isDone();
    }

    /** From 0 to 1. */
    public double progress(long now) {
        double used = scheduler.used(now);
        double tuned = planRuns.values().stream()
                        .mapToDouble(planRun -> planRun.progress(used))
                        .sum()
                + (plans.size() - planRuns.size()) * PlanRun.progressBeforeStart(used);
        return isDone() ? 1 : (1 - EXPORT_SHARE) * tuned / Math.max(1, plans.size());
    }

    /** Says what the run will take, if that is beyond its budget and has not been said. */
    public Optional<String> overrun() {
        return scheduler
                .overrun()
                .map(needed ->
                        "the budget is too short for %s: it will take about %d s to measure, check and export every shape"
                                .formatted(device, Math.ceilDiv(needed.toMillis(), 1000)));
    }

    public String activity() {
        if (latest == null && !roofline.isDone()) {
            return "measuring the roofline";
        }
        return Stream.concat(Stream.ofNullable(latest), planRuns.values().stream())
                .filter(planRun -> !planRun.isDone())
                .map(PlanRun::activity)
                .findFirst()
                .orElse(planRuns.size() < plans.size() ? "planning" : export == null ? "profiling" : "exporting");
    }

    private List<TuningResult> results() {
        return planRuns.values().stream().map(PlanRun::result).toList();
    }

    public Summary summary() {
        List<TuningResult> results = results();
        if (export == null || !export.isDone()) {
            return new Summary(results, List.of(), List.of(), List.of());
        }
        List<String> warnings =
                Stream.concat(roofline.warnings().stream(), starvation()).toList();
        return new Summary(results, List.of(), List.of(), warnings)
                .plus(requireNonNull(profiler).summary())
                .plus(export.summary());
    }

    private Stream<String> starvation() {
        List<Subject> starved = planRuns.values().stream()
                .filter(PlanRun::isStarved)
                .map(planRun -> planRun.result().plan().subject())
                .toList();
        if (starved.size() > MAX_NAMED) {
            return Stream.of(
                    "the budget left no time to search %s and %d other shapes on %s, so only their default configurations were measured"
                            .formatted(
                                    Joiner.on(", ").join(starved.subList(0, MAX_NAMED - 1)),
                                    starved.size() - MAX_NAMED + 1,
                                    device));
        }
        return starved.stream()
                .map(subject ->
                        "the budget left no time to search %s on %s, so only its default configuration was measured"
                                .formatted(subject, device));
    }
}
