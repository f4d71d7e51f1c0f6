package dev.hone.tuner.campaign;

import com.google.common.collect.ImmutableMap;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.export.CurrentWinners;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One kind of device's part of a run: its plans in order, and then its export. It has no thread and no clock. */
public final class Campaign {
    /** The part of the progress display that the export takes. */
    private static final double EXPORT_SHARE = 0.05;

    private final Brief brief;
    private final Target target;
    private final List<Plan> plans;
    private final ResultsDatabase database;
    private final long run;
    private final List<Tuning> tunings = new ArrayList<>();

    /** The first tuning that is not done. Later ones only get the workers that it cannot use. */
    private int head;

    private int allotted = -1;
    private @Nullable Publication publication;

    public Campaign(Brief brief, Target target) {
        this.brief = brief;
        this.target = target;
        plans = brief.planner().apply(target);
        database = brief.database();
        run = database.startRun(ImmutableMap.of(
                "project", brief.project().path().toString(),
                "device", target.device().description(),
                "toolchain", target.toolchain(),
                "threads", Integer.toString(target.threads()),
                "strategy", brief.settings().strategy().toString(),
                "seed", Long.toString(brief.settings().seed())));
        if (brief.retries()) {
            plans.forEach(plan -> database.forgetUnfinished(plan.problem().key()));
        }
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
                        brief.project().kernels().stream()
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
    public Optional<Assignment> next(long now, int workers) {
        for (int index = head; index < plans.size(); index++) {
            if (index == tunings.size()) {
                Plan plan = plans.get(index);
                tunings.add(new Tuning(
                        plan,
                        brief.settings(),
                        new Ledger(brief.project().path(), plan, database, run),
                        allowance(now, 1)));
            }
            Tuning tuning = tunings.get(index);
            if (index == head && allotted < head) {
                allotted = head;
                tuning.allow(allowance(now, plans.size() - head));
            }
            Optional<Assignment> assignment = next(tuning, now, workers);
            if (assignment.isPresent()) {
                return assignment;
            }
            if (index == head && tuning.isDone()) {
                head++;
            }
        }
        if (head < plans.size()) {
            return Optional.empty();
        }
        if (publication == null) {
            publication = new Publication(
                    new CurrentWinners(brief.project(), plans, database),
                    target,
                    database,
                    run,
                    brief.directory(),
                    brief.settings().profile().timeout());
        }
        return next(publication, now, workers);
    }

    /** An equal part of the time that is left, so what one plan does not use goes to the others. */
    private Allowance allowance(long now, int parts) {
        return brief.settings()
                .profile()
                .budget()
                .map(budget -> Allowance.of(
                        now,
                        (budget.toNanos() - now) / parts,
                        brief.settings().profile().finalsTime()))
                .orElseGet(Allowance::unlimited);
    }

    private static Optional<Assignment> next(Task task, long now, int workers) {
        return task.next(now, workers).map(job -> new Assignment(task, job));
    }

    public boolean isDone() {
        return publication != null && publication.isDone();
    }

    /** From 0 to 1. */
    public double progress(long now) {
        double tuned =
                tunings.stream().mapToDouble(tuning -> tuning.progress(now)).sum() / Math.max(1, plans.size());
        return isDone() ? 1 : (1 - EXPORT_SHARE) * tuned;
    }

    public String activity() {
        return tunings.stream()
                .filter(tuning -> !tuning.isDone())
                .map(Tuning::activity)
                .findFirst()
                .orElse(tunings.size() < plans.size() ? "planning" : "exporting");
    }

    /** Of the parts that are done. */
    public Summary summary() {
        List<Standing> standings =
                tunings.stream().filter(Tuning::isDone).map(Tuning::standing).toList();
        if (publication == null || !publication.isDone()) {
            return new Summary(standings, List.of(), List.of(), List.of());
        }
        return new Summary(
                standings,
                publication.isEmpty()
                        ? List.of()
                        : List.of(brief.directory().resolve(target.device().name())),
                publication.errors(),
                publication.warnings());
    }
}
