package dev.hone.tuner.bundle;

import com.google.common.base.Enums;
import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.hone.model.Device;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Outcome;
import dev.hone.results.Ceiling;
import dev.hone.results.Ceilings;
import dev.hone.results.DeviceKind;
import dev.hone.results.Imports;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.RunResult;
import dev.hone.results.RunResults;
import dev.hone.results.StoredTrial;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.export.CurrentWinner;
import dev.hone.tuner.export.CurrentWinners;
import dev.hone.tuner.plan.Keys;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.roofline.Probe;
import dev.hone.tuner.tuning.Assembly;
import dev.hone.tuner.tuning.DatabaseLog;
import dev.hone.tuner.tuning.RangeResult;
import dev.hone.tuner.tuning.ReportMetadata;
import dev.hone.tuner.tuning.Summary;
import dev.hone.tuner.tuning.TuningResult;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Merges one results file into a database, in one transaction, under the device that measured it. */
public final class Importer {
    /**
     * What an import did.
     *
     * @param summary the shapes that have a winner or never will; an error for each that has stale results
     * @param records how many were new
     * @param candidates how many of those were a candidate's first
     * @param took how long the node spent on those
     */
    public record Result(Device device, Summary summary, int records, int candidates, Duration took) {}

    private final RecordedResults recorded;
    private final Origin origin;
    private final Project project;
    private final ResultsDatabase database;
    private final Imports imports;
    private final List<TuningResult> results = new ArrayList<>();
    private final List<HoneException> errors = new ArrayList<>();
    private final List<String> warnings = new ArrayList<>();
    private final Device device;
    private final BundledPlans plans;
    private final RangeImporter ranges;
    private final Map<Subject, DatabaseLog> stageLogs = new HashMap<>();

    /** The checksums of the records that earlier imports have merged. */
    private final Set<String> merged;

    /** Begins once there is something to store, so that an import which adds nothing leaves no trace. */
    private final Supplier<Long> run = Suppliers.memoize(this::startRun);

    private int records;
    private int candidates;
    private Duration took = Duration.ZERO;

    private Importer(RecordedResults recorded, Project project, ResultsDatabase database) {
        this.recorded = recorded;
        this.project = project;
        this.database = database;
        origin = recorded.heading().origin();
        imports = new Imports(database);
        device = recorded.heading().device().named(name());
        merged = imports.digests();
        plans = new BundledPlans(project, recorded.heading(), device);
        ranges = new RangeImporter(database, project.path(), run, warnings::add);
    }

    public static Result merge(RecordedResults recorded, Project project, ResultsDatabase database) {
        return new Imports(database).atomically(() -> new Importer(recorded, project, database).merge());
    }

    private Result merge() {
        for (int index = 0; index < recorded.heading().tasks().size(); index++) {
            BundleTask task = recorded.heading().tasks().get(index);
            int place = index;
            Map<String, ResultRecord.Event> events =
                    new LinkedHashMap<>(Maps.filterValues(recorded.events(), event -> event.task() == place));
            if (recorded.isOutdated()) {
                keepOutdated(task, events);
            } else {
                merge(task, events);
            }
        }
        List<RangeResult> served = recorded.isOutdated()
                ? List.of()
                : ranges.merge(recorded.ofRanges(), digest -> !merged.contains(digest), this::note);
        Maps.filterKeys(recorded.peaks(), digest -> !merged.contains(digest)).forEach(this::store);
        if (recorded.isOutdated()) {
            warnings.add(
                    "another release of Hone made this bundle, and its checks differ, so the results are stored as out of date and are not exported; they seed the next `hone bundle`");
        }
        if (records > 0) {
            new RunResults(database).finish(run.get(), device, currentWinners());
        }
        return new Result(
                device,
                Summary.of(results, served)
                        .plus(new Summary(
                                List.of(),
                                List.of(),
                                errors,
                                warnings.stream().distinct().toList())),
                records,
                candidates,
                took);
    }

    /** Of this bundle or any other. Outdated results leave the winners as the last run did. */
    private List<Winner> currentWinners() {
        if (recorded.isOutdated()) {
            Set<Subject> withWinners = new RunResults(database)
                    .latest().stream()
                            .filter(result -> result.winner().isPresent())
                            .map(RunResult::subject)
                            .collect(Collectors.toSet());
            return database.winners(device.name()).stream()
                    .filter(winner -> withWinners.contains(winner.subject()))
                    .toList();
        }

        return CurrentWinners.asStored(database).on(origin.on(device), _ -> {}).stream()
                .map(CurrentWinner::winner)
                .distinct()
                .toList();
    }

    private DeviceKind kind() {
        return new DeviceKind(recorded.heading().device(), origin.threads());
    }

    /** The name that the kind has, or a new one. It is never the plain name, which a run on this machine would take over. */
    private String name() {
        Map<String, DeviceKind> known = database.devices();
        return known.entrySet().stream()
                .filter(entry -> entry.getValue().equals(kind()))
                .map(Map.Entry::getKey)
                .findFirst()
                .or(() -> kind().suffixedNames()
                        .filter(name -> !known.containsKey(name))
                        .findFirst())
                .orElseThrow();
    }

    /** No plan gives their keys, so the sources are not read. */
    private void keepOutdated(BundleTask task, Map<String, ResultRecord.Event> events) {
        CurrentWinners current = CurrentWinners.asStored(database);
        OutdatedTask outdated = new OutdatedTask(
                database,
                new Subject(task.kernel(), task.shape(), device.name()),
                new Winner.Origin(owner(task.kernel()), origin.threads(), origin.trialTime(), origin.cache()),
                Keys.of(recorded.heading().bundle(), kind().key(), task.kernel(), task.shape()),
                winner -> current.isOutdated(winner, device));
        replay(task, events, Sets.difference(events.keySet(), merged), (event, source) -> {
            if (!outdated.store(run.get(), event, source)) {
                warnings.add("a final of %s does not replace the stored winner".formatted(task));
            }
            candidates += event instanceof ResultRecord.Trial trial && !source.contains(trial.key()) ? 1 : 0;
        });
    }

    /** Replays a task's events, and stores the fresh ones, each with the log of those before it. */
    private FileLog replay(
            BundleTask task,
            Map<String, ResultRecord.Event> events,
            Set<String> fresh,
            BiConsumer<ResultRecord.Event, FileLog> store) {
        FileLog source = new FileLog(task);
        events.forEach((digest, event) -> {
            if (fresh.contains(digest)) {
                store.accept(event, source);
                note(digest);
                took = took.plus(event.took());
            }
            source.replay(event);
        });
        return source;
    }

    /** The path that a kernel's name stands for, which results that are out of date do not take over. */
    private String owner(String kernel) {
        return database.devices().keySet().stream()
                .flatMap(name -> database.winners(name).stream())
                .filter(winner -> winner.subject().kernel().equals(kernel))
                .map(winner -> winner.origin().project())
                .findAny()
                .orElse(project.path().toString());
    }

    private void merge(BundleTask task, Map<String, ResultRecord.Event> events) {
        BundledPlans.Found found;
        CurrentTask current;
        try {
            found = plans.of(task);
            current = new CurrentTask(found, task);
        } catch (HoneException gone) {
            errors.add(HoneException.input(
                    "the results for %s are stale, and are not merged: %s".formatted(task, gone.getMessage())));
            return;
        }
        Map<String, ResultRecord.Event> usable = Maps.filterValues(events, current::isCurrent);
        // A schedule that did not fit the card is emitted smaller for it, and so has no key there.
        long stale = events.values().stream()
                .filter(event -> !current.isCurrent(event) && !isUnfit(event))
                .count();
        if (stale > 0) {
            errors.add(HoneException.input(
                    "%d of the %d results for %s are stale, and are not merged: its source, its configuration or Hone has changed since the bundle was made\nRestore what was bundled and import again, or make a new bundle."
                            .formatted(stale, events.size(), task)));
        }
        Set<String> fresh = Sets.difference(usable.keySet(), merged);
        Plan plan = current.plan();
        boolean writes = !fresh.isEmpty() || records > 0;
        DatabaseLog log = new DatabaseLog(project.path(), plan, database, writes ? run.get() : 0, Long.MAX_VALUE);
        FileLog source = replay(task, events, fresh, (event, before) -> store(event, before, current, log));
        if (task.isStage()) {
            candidates += log.added();
            stageLogs.put(plan.subject(), log);
            return;
        }
        Assembly assembly = found.assembly().get();
        if (writes) {
            assembly.rejectFaulty(log, this::stageLog);
        }
        TuningResult result = new TuningResult(plan, log.winner(), log.trials(), log.added(), source.obstacle());
        candidates += log.added();
        if (!fresh.isEmpty()) {
            ReportMetadata.open(database, run.get(), project.path(), plan.target(), List.of(plan));
            ReportMetadata.close(database, List.of(result));
        }
        // The export emits a winner again from the path that is stored with it.
        String path = project.path().toString();
        if (result.winner()
                .filter(winner -> !winner.origin().project().equals(path))
                .isPresent()) {
            database.claim(task.kernel(), path);
        }
        if (task.isAnchor()) {
            ranges.addAnchor(result, current.keys());
        } else if (result.winner().isPresent()
                || (source.isFinished() && source.incumbentKey().isEmpty() && !usable.isEmpty())) {
            results.add(result);
        }
        if (result.winner().isPresent()) {
            source.obstacle().ifPresent(reason -> warnings.add("the node gave up on " + task + ": " + reason));
        }
        if (recorded.heading().tasks().stream().anyMatch(BundleTask::isStage) && awaitsAssembly(assembly, log)) {
            warnings.add(
                    "the stages of %s have new winners, which its winner does not use yet; the next `hone bundle` checks and times them together"
                            .formatted(task.isAnchor() ? task.kernel() : task));
        }
        if (!source.isFinished()) {
            warnings.add("%s is unfinished%s; run the bundle's `%s` again with the same results file"
                    .formatted(
                            task, result.winner().isPresent() ? "" : ", and has no winner yet", BundleRuntime.SCRIPT));
        }
    }

    private DatabaseLog stageLog(Plan stage) {
        return stageLogs.computeIfAbsent(stage.subject(), _ -> DatabaseLog.reading(stage, database));
    }

    private boolean awaitsAssembly(Assembly assembly, DatabaseLog log) {
        return !assembly.stages().isEmpty()
                && !assembly.configurations(this::stageLog).stream()
                        .flatMap(configuration -> assembly.function().offered(configuration).stream())
                        .allMatch(candidate -> log.contains(candidate.key()));
    }

    private static boolean isUnfit(ResultRecord.Event event) {
        return event instanceof ResultRecord.Trial trial
                && trial.outcome() instanceof Outcome.Rejected(Failure failure)
                && failure.kind() == Failure.Kind.UNFIT;
    }

    private void store(ResultRecord.Event event, FileLog source, CurrentTask current, DatabaseLog log) {
        switch (event) {
            case ResultRecord.Trial trial ->
                log.merge(
                        current.stored(source.trial(trial.key(), trial.outcome())),
                        source.passed(trial.key()).isPresent());
            case ResultRecord.Final held -> {
                Map<String, Outcome.Measured> finalists = new LinkedHashMap<>();
                Map<String, List<Double>> rounds = new LinkedHashMap<>();
                for (ResultRecord.Finalist finalist : held.finalists()) {
                    StoredTrial trial = current.stored(source.trial(finalist.key(), finalist.outcome()));
                    // One from an earlier bundle has no trial in this file, and perhaps none in this database.
                    log.merge(trial, false);
                    finalists.put(trial.key(), (Outcome.Measured) trial.outcome());
                    rounds.put(trial.key(), finalist.rounds());
                }
                if (!log.mergeFinal(finalists, rounds, held.warnings())) {
                    warnings.add(
                            "a final of %s decides nothing, since it lacked the stored winner; the next bundle times that against these candidates"
                                    .formatted(source.task()));
                }
            }
            case ResultRecord.Obstacle _ -> {}
        }
    }

    /** A peak belongs to the device, and no change to the sources makes it stale. */
    private void store(String digest, ResultRecord.Peak peak) {
        Ceiling ceiling = Enums.getIfPresent(Ceiling.class, peak.ceiling()).orNull();
        if (ceiling != null && peak.outcome() instanceof Outcome.Measured measured) {
            new Ceilings(database).save(kind(), ceiling, Probe.rate(peak.work(), measured));
        } else {
            warnings.add(
                    "the roofline of %s lacks %s, whose probe gave no result".formatted(device.name(), peak.ceiling()));
        }
        note(digest);
    }

    private void note(String digest) {
        imports.add(digest, run.get(), device.name());
        records++;
    }

    private long startRun() {
        database.nameDevice(device.name(), kind());
        Map<String, String> settings =
                ReportMetadata.runSettings(project.path(), origin.on(device), origin.strategy(), origin.seed());
        settings.put("bundle", recorded.heading().bundle());
        return database.startRun(settings);
    }
}
