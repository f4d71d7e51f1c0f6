package dev.hone.tuner.tuning;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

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
import dev.hone.tuner.plan.RangePlan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.range.RangeGrid;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One kind of device's part of a run: its roofline, its plans, its ranges, and then its export. It has no thread and no clock. */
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
    public record Assignment(Task task, Job job) {
        static Optional<Assignment> next(Task task, long now, int workers) {
            return task.next(now, workers).map(job -> new Assignment(task, job));
        }
    }

    private final RunConfig config;
    private final Profile profile;
    private final Target target;
    private final String device;
    private final List<Plan> plans;
    private final ResultsDatabase database;
    private final long run;
    private final PlanRuns searches;
    private final RangeRuns ranges;
    private final RooflineTask roofline;
    private @Nullable Profiler profiler;
    private @Nullable ExportTask export;

    public DeviceRun(RunConfig config, Target target) {
        this.config = config;
        this.target = target;
        device = target.device().name();
        plans = config.planner().apply(target);
        profile = config.settings().profile();

        database = config.database();
        Settings settings = config.settings();
        run = database.startRun(ReportMetadata.runSettings(
                config.project().path(), target, settings.strategy().toString(), settings.seed()));
        searches = new PlanRuns(plans, config, run);
        ranges = new RangeRuns(RangePlan.among(plans), searches, config, run);
        ReportMetadata.open(database, run, config.project().path(), target, plans);
        RangePlan.among(plans)
                .forEach(range ->
                        ReportMetadata.open(database, run, config.project().path(), range));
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
        RangePlan.among(plans).forEach(range -> wanted.add(range.subject()));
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
            kernel.shapes().stream()
                    .flatMap(shape -> Stream.concat(Stream.of(shape.box()), RangeGrid.anchors(shape).stream()))
                    .forEach(shape -> listed.add(new Subject(kernel.name(), shape.toString(), device)));
        }
        return listed;
    }

    /** The next job, {@code now} nanoseconds into the run. Empty while all that is left waits for reports. */
    public Optional<Assignment> next(long now, int workers) {
        // First, so that a budget covers it.
        Optional<Assignment> next = Assignment.next(roofline, now, workers).or(() -> ranges.next(now, workers));
        if (next.isPresent() || !roofline.isDone() || !ranges.isDone()) {
            return next;
        }
        if (profiler == null) {
            List<TuningResult> results = searches.results();
            List<RangeResult> served = ranges.results(results);
            ReportMetadata.close(database, results);
            served.forEach(range -> ReportMetadata.close(database, range));
            boolean hasRoofline = config.measuresRoofline()
                    && ReportMetadata.missingCeilings(database, target, plans).isEmpty();
            profiler = new Profiler(
                    exported(results, served), database, ReportMetadata.kind(target), profile, hasRoofline);
        }
        if (export == null) {
            Optional<Assignment> timing = profiler.next(now, workers);
            if (!profiler.isDone()) {
                return timing;
            }
            export = beginExport();
        }
        return Assignment.next(export, now, workers);
    }

    /** Less the anchors whose winners serve no part of a range. */
    private static List<TuningResult> exported(List<TuningResult> results, List<RangeResult> ranges) {
        Set<String> variants = ranges.stream()
                .flatMap(range -> range.split().stream())
                .flatMap(split -> split.variants().stream())
                .collect(toSet());
        return results.stream()
                .filter(result -> !result.plan().subject().isAnchor()
                        || result.winner()
                                .map(Winner::key)
                                .filter(variants::contains)
                                .isPresent())
                .toList();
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

    public boolean isDone() {
        return export != null && export.isDone();
    }

    /** From 0 to 1. */
    public double progress(long now) {
        return isDone() ? 1 : (1 - EXPORT_SHARE) * ranges.progress(now);
    }

    /** Says what the run will take, if that is beyond its budget and has not been said. */
    public Optional<String> overrun() {
        return searches.overrun()
                .map(needed -> needed.compareTo(profile.budget().orElseThrow()) <= 0
                        ? "the budget is long enough for %s after all".formatted(device)
                        : "the budget is too short for %s: the run will take about %d s to measure, check and export every shape"
                                .formatted(device, Math.ceilDiv(needed.toMillis(), 1000)));
    }

    public String activity() {
        return !searches.hasBegun() && !roofline.isDone()
                ? "measuring the roofline"
                : ranges.activity().orElse(export == null ? "profiling" : "exporting");
    }

    public Summary summary() {
        List<TuningResult> results = searches.results();
        Summary tuned = Summary.of(results, ranges.results(results));
        if (export == null || !export.isDone()) {
            return tuned;
        }
        List<String> warnings =
                Stream.concat(roofline.warnings().stream(), starvation()).toList();
        return tuned.plus(new Summary(List.of(), List.of(), List.of(), warnings))
                .plus(requireNonNull(profiler).summary())
                .plus(export.summary());
    }

    private Stream<String> starvation() {
        List<Subject> starved = searches.starved();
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
