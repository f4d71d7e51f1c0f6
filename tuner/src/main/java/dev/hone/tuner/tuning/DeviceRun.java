package dev.hone.tuner.tuning;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Streams;
import dev.hone.results.Ceiling;
import dev.hone.results.Ceilings;
import dev.hone.results.ProblemTable;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One kind of device's part of a run: its roofline, its plans, and then its export. It has no thread and no clock. */
public final class DeviceRun {
    /** The part of the progress display that the export takes. */
    private static final double EXPORT_SHARE = 0.05;

    /** A shorter one goes to the search alone. */
    private static final Duration MIN_BUDGET_FOR_ROOFLINE = Duration.ofSeconds(10);

    private final RunConfig config;
    private final Target target;
    private final List<Plan> plans;
    private final ResultsDatabase database;
    private final long run;
    private final BudgetScheduler scheduler;
    private final ReportMetadata metadata;
    private final RooflineTask survey;

    /** Those that have begun, by the plan's index. */
    private final SortedMap<Integer, TuningTask> tunings = new TreeMap<>();

    private @Nullable TuningTask latest;
    private @Nullable ExportTask export;

    public DeviceRun(RunConfig config, Target target) {
        this.config = config;
        this.target = target;
        plans = config.planner().apply(target);
        scheduler = new BudgetScheduler(config.settings().profile(), plans.size());
        database = config.database();
        run = database.startRun(ImmutableMap.of(
                "project", config.project().path().toString(),
                "device", target.device().description(),
                "toolchain", target.toolchain(),
                "threads", Integer.toString(target.threads()),
                "cache", target.cache().toString(),
                "strategy", config.settings().strategy().toString(),
                "seed", Long.toString(config.settings().seed())));
        if (config.retries()) {
            plans.forEach(plan -> database.forgetUnfinished(plan.problem().key()));
        }
        metadata = ReportMetadata.open(database, run, config.project().path(), target, plans);
        survey = new RooflineTask(
                metadata.kind(),
                ceilingsToMeasure(),
                new Ceilings(database),
                config.settings().profile().timeout());
    }

    private Set<Ceiling> ceilingsToMeasure() {
        boolean hurried = config.settings()
                .profile()
                .budget()
                .filter(budget -> budget.compareTo(MIN_BUDGET_FOR_ROOFLINE) < 0)
                .isPresent();
        if (!config.measuresRoofline() || hurried || plans.isEmpty()) {
            return Set.of();
        }
        return config.retries() ? ReportMetadata.ceilings(target, plans) : metadata.missingCeilings();
    }

    public Target target() {
        return target;
    }

    public List<Plan> plans() {
        return plans;
    }

    /** Forgets this device's winners whose kernel and shape neither the project lists nor this run searches. */
    public List<Subject> prune() {
        String device = target.device().name();
        Set<Subject> wanted = Stream.concat(
                        plans.stream().map(Plan::subject),
                        config.project().kernels().stream()
                                .flatMap(kernel -> kernel.shapes().stream()
                                        .map(shape -> new Subject(kernel.name(), shape.toString(), device))))
                .collect(Collectors.toSet());
        List<Subject> unwanted = database.winners(device).stream()
                .map(Winner::subject)
                .filter(subject -> !wanted.contains(subject))
                .toList();
        unwanted.forEach(database::deleteWinner);
        new ProblemTable(database).pruneAllBut(device, wanted);
        return unwanted;
    }

    /** The next job, {@code now} nanoseconds into the run. Empty while all that is left waits for reports. */
    public Optional<Assignment> next(long now, int workers) {
        // First, so that a budget covers it.
        Optional<Assignment> probe = next(survey, now, workers);
        if (probe.isPresent()) {
            return probe;
        }
        for (int index : scheduler.order(now, this::isDone)) {
            TuningTask tuning = tunings.computeIfAbsent(index, this::begin);
            Optional<Assignment> assignment = next(tuning, now, workers);
            if (assignment.isPresent()) {
                latest = tuning;
                return assignment;
            }
        }
        if (!survey.isDone() || !tunings.values().stream().allMatch(TuningTask::isDone)) {
            return Optional.empty();
        }
        if (export == null) {
            metadata.close(standings());
            export = new ExportTask(config, target, plans, run);
        }
        return next(export, now, workers);
    }

    private TuningTask begin(int index) {
        Plan plan = plans.get(index);
        TrialLog log = new TrialLog(
                config.project().path(), plan, database, run, config.settings().trials(plan.space()));
        return new TuningTask(plan, config.settings(), log, scheduler.slot(index));
    }

    private boolean isDone(int index) {
        TuningTask tuning = tunings.get(index);
        return tuning != null && tuning.isDone();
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
        double tuned = tunings.values().stream()
                        .mapToDouble(tuning -> tuning.progress(used))
                        .sum()
                + (plans.size() - tunings.size()) * TuningTask.progressBeforeStart(used);
        return isDone() ? 1 : (1 - EXPORT_SHARE) * tuned / Math.max(1, plans.size());
    }

    public String activity() {
        if (latest == null && !survey.isDone()) {
            return "measuring the roofline";
        }
        return Stream.concat(Stream.ofNullable(latest), tunings.values().stream())
                .filter(tuning -> !tuning.isDone())
                .map(TuningTask::activity)
                .findFirst()
                .orElse(tunings.size() < plans.size() ? "planning" : "exporting");
    }

    private List<TuningResult> standings() {
        return tunings.values().stream().map(TuningTask::standing).toList();
    }

    public Summary summary() {
        List<TuningResult> standings = standings();
        if (export == null || !export.isDone()) {
            return new Summary(standings, List.of(), List.of(), List.of());
        }
        Stream<String> starved = tunings.values().stream()
                .filter(TuningTask::isStarved)
                .map(tuning -> "the budget left no time to search %s on %s, which has only its default"
                        .formatted(
                                tuning.standing().plan().subject(),
                                target.device().name()));
        return new Summary(
                standings,
                export.libraries(),
                export.errors(),
                Streams.concat(survey.warnings().stream(), starved, export.warnings().stream())
                        .toList());
    }
}
