package dev.hone.tuner.campaign;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import dev.hone.model.Report;
import dev.hone.node.Worker;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.export.CurrentWinners;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Project;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The state of a whole run: its plans in order, and then the export. It has no thread and no clock of its own. */
public final class Campaign {
    /** The part of the progress display that the export takes. */
    private static final double EXPORT_SHARE = 0.05;

    /** How far a run has come, from 0 to 1, and what it is doing. */
    public record Progress(double fraction, String activity) {}

    private final Project project;
    private final List<Plan> plans;
    private final Target target;
    private final Settings settings;
    private final ResultsDatabase database;
    private final Path directory;
    private final long run;
    private final List<Tuning> tunings = new ArrayList<>();
    private final Map<Long, Task> leases = new HashMap<>();

    private @Nullable Publication publication;
    private long leasesGiven;

    /** The export goes into {@code directory}. */
    public Campaign(
            Project project,
            List<Plan> plans,
            Target target,
            Settings settings,
            ResultsDatabase database,
            Path directory) {
        this.project = project;
        this.plans = plans;
        this.target = target;
        this.settings = settings;
        this.database = database;
        this.directory = directory;
        run = database.startRun(ImmutableMap.of(
                "project", project.path().toString(),
                "device", target.device().description(),
                "toolchain", target.toolchain(),
                "threads", Integer.toString(target.threads()),
                "strategy", settings.strategy().toString(),
                "seed", Long.toString(settings.seed())));
    }

    /** Forgets this device's winners whose kernel and shape neither the project lists nor this run searches. */
    public List<Subject> prune() {
        String device = target.device().name();
        Set<Subject> wanted = Stream.concat(
                        plans.stream().map(Plan::subject),
                        project.kernels().stream()
                                .flatMap(kernel -> kernel.shapes().stream()
                                        .map(shape -> new Subject(kernel.name(), shape.toString(), device))))
                .collect(Collectors.toSet());
        List<Subject> unwanted = database.winners(device).stream()
                .map(Winner::subject)
                .filter(subject -> !wanted.contains(subject))
                .toList();
        unwanted.forEach(database::deleteWinner);
        return unwanted;
    }

    /** The next job, {@code now} nanoseconds into the run. Empty while all that is left waits for reports. */
    public Optional<Worker.Lease> lease(long now) {
        for (int index = 0; index < plans.size(); index++) {
            if (index == tunings.size()) {
                tunings.add(begin(plans.get(index), now));
            }
            Optional<Worker.Lease> lease = lease(tunings.get(index), now);
            if (lease.isPresent()) {
                return lease;
            }
        }
        if (!tunings.stream().allMatch(Tuning::isDone)) {
            return Optional.empty();
        }
        if (publication == null) {
            publication = new Publication(
                    new CurrentWinners(project, plans, database),
                    target,
                    database,
                    run,
                    directory,
                    settings.profile().timeout());
        }
        return lease(publication, now);
    }

    /** Each plan gets an equal part of the time that is left, so what one does not use goes to the others. */
    private Tuning begin(Plan plan, long now) {
        OptionalLong nanos = settings.profile().budget().stream()
                .mapToLong(budget -> (budget.toNanos() - now) / (plans.size() - tunings.size()))
                .findAny();
        return new Tuning(plan, settings, new Ledger(project.path(), plan, database, run), now, nanos);
    }

    private Optional<Worker.Lease> lease(Task task, long now) {
        return task.next(now).map(job -> {
            leases.put(++leasesGiven, task);
            return new Worker.Lease(leasesGiven, job);
        });
    }

    public void accept(long lease, Report report) {
        Task task = leases.get(lease);
        if (task != null) {
            task.accept(report);
        }
    }

    public void release(long lease) {
        leases.remove(lease);
    }

    public boolean isDone() {
        return publication != null && publication.isDone();
    }

    public Progress progress(long now) {
        double tuned =
                tunings.stream().mapToDouble(tuning -> tuning.progress(now)).sum() / Math.max(1, plans.size());
        String activity = tunings.stream()
                .filter(tuning -> !tuning.isDone())
                .map(Tuning::activity)
                .findFirst()
                .orElse("exporting");
        return new Progress(isDone() ? 1 : (1 - EXPORT_SHARE) * tuned, activity);
    }

    /** Of a run that is done. */
    public Summary summary() {
        Publication export = requireNonNull(publication);
        return new Summary(
                tunings.stream().map(Tuning::standing).toList(),
                export.isEmpty()
                        ? Optional.empty()
                        : Optional.of(directory.resolve(target.device().name())),
                export.errors(),
                export.warnings());
    }
}
