package dev.hone.tuner.tuning;

import dev.hone.codegen.profile.ProfiledKernel;
import dev.hone.model.Candidate;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.model.StageProfile;
import dev.hone.results.Ceiling;
import dev.hone.results.Ceilings;
import dev.hone.results.DeviceKind;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.StageTable;
import dev.hone.results.Winner;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.plan.Keys;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.roofline.StageBounds;
import dev.hone.tuner.search.Configuration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stores a profile for each of one device's winners that lacks one, and then measures the roofs that only their stages
 * need. A function of one stage takes no job. A failure costs a warning.
 */
final class Profiler {
    /** No job but the first starts once they have taken this part of a budget. */
    private static final int BUDGET_SHARE = 25;

    private final Queue<TuningResult> waiting;
    private final ResultsDatabase database;
    private final DeviceKind kind;
    private final Profile settings;
    private final boolean measuresRoofline;
    private final List<ProfileTask> tasks = new ArrayList<>();
    private final Map<Winner, List<StageProfile>> unsaved = new LinkedHashMap<>();
    private final Set<Ceiling> ceilings = EnumSet.noneOf(Ceiling.class);
    private final List<String> warnings = new ArrayList<>();
    private @Nullable RooflineTask roofline;
    private long firstJob = -1;
    private int skipped;

    Profiler(
            List<TuningResult> results,
            ResultsDatabase database,
            DeviceKind kind,
            Profile settings,
            boolean measuresRoofline) {
        waiting = new ArrayDeque<>(results);
        this.database = database;
        this.kind = kind;
        this.settings = settings;
        this.measuresRoofline = measuresRoofline;
    }

    /** Empty while all that is left waits for reports, and once it is done. */
    Optional<DeviceRun.Assignment> next(long now, int workers) {
        tasks.removeIf(Task::isDone);
        Optional<DeviceRun.Assignment> assignment = assign(tasks, now, workers).or(() -> beginMore(now, workers));
        save();
        if (!tasks.isEmpty()) {
            return assignment;
        }
        if (roofline == null) {
            Ceilings stored = new Ceilings(database);
            ceilings.removeAll(stored.of(kind).keySet());
            roofline = new RooflineTask(
                    kind, measuresRoofline && hasTime(now) ? ceilings : Set.of(), stored, settings.timeout());
        }
        return assign(List.of(roofline), now, workers);
    }

    /** A lone worker compiles for several winners at once, unless a budget may stop it before it has timed them. */
    private Optional<DeviceRun.Assignment> beginMore(long now, int workers) {
        int limit = tasks.size() + (workers == 1 && settings.budget().isEmpty() ? CompileAhead.MAX_TASKS : 1);
        CompileAhead ahead = new CompileAhead(settings.timeout());
        while (!waiting.isEmpty() && tasks.size() < limit && !ahead.isFull()) {
            TuningResult result = waiting.remove();
            result.winner().flatMap(winner -> begin(result.plan(), winner, now)).ifPresent(task -> {
                tasks.add(task);
                ahead.add(task, now);
            });
        }
        return assign(workers == 1 && tasks.size() >= CompileAhead.MIN_TASKS ? List.of(ahead) : tasks, now, workers);
    }

    private static Optional<DeviceRun.Assignment> assign(List<? extends Task> tasks, long now, int workers) {
        for (Task task : tasks) {
            Optional<Job> job = task.next(now, workers);
            if (job.isPresent()) {
                return Optional.of(new DeviceRun.Assignment(task, job.get()));
            }
        }
        return Optional.empty();
    }

    /** Empty unless the winner is to be timed. */
    private Optional<ProfileTask> begin(Plan plan, Winner winner, long now) {
        Optional<ProfiledKernel> profiled;
        try {
            profiled = plan.profiled(new Configuration(winner.configuration()));
        } catch (HoneException error) {
            giveUp(winner, error.render());
            return Optional.empty();
        }
        if (profiled.isEmpty()) {
            return Optional.empty();
        }
        ProfiledKernel kernel = profiled.get();
        List<StageProfile> stored = new StageTable(database).of(winner);
        // The lines of a stored profile may have moved, though the code is the same.
        Optional<List<StageProfile>> known = kernel.known().or(() -> kernel.relabelled(stored));
        if (known.isPresent()) {
            keep(plan, winner, known.get());
            unsaved.remove(winner, stored);
            return Optional.empty();
        }
        if (!hasTime(now)) {
            skipped++;
            return Optional.empty();
        }
        firstJob = firstJob < 0 ? now : firstJob;
        Candidate timed =
                new Candidate(Keys.of("profile", winner.key()), kernel.emitted().code());
        return Optional.of(new ProfileTask(
                new Job.TimeStages(plan.problem(), timed, kernel.timers(), settings.trialTime(), settings.timeout()),
                times -> keep(plan, winner, kernel.profile(times)),
                reason -> giveUp(winner, reason)));
    }

    private boolean hasTime(long now) {
        return firstJob < 0
                || settings.budget().stream().allMatch(budget -> now - firstJob < budget.toNanos() / BUDGET_SHARE);
    }

    private void keep(Plan plan, Winner winner, List<StageProfile> stages) {
        unsaved.put(winner, stages);
        ceilings.addAll(new StageBounds(kind, plan.target().cache(), stages).ceilings());
    }

    private void save() {
        if (!unsaved.isEmpty()) {
            new StageTable(database).save(unsaved);
            unsaved.clear();
        }
    }

    private void giveUp(Winner winner, String reason) {
        warnings.add("the report lacks the profile of %s on %s, since %s"
                .formatted(winner.subject(), kind.device().name(), reason));
    }

    boolean isDone() {
        return roofline != null && roofline.isDone();
    }

    /** Holds only warnings. */
    Summary summary() {
        Stream<String> late = skipped == 0
                ? Stream.empty()
                : Stream.of("the budget left no time to profile %d of the winners on %s; a later run does so"
                        .formatted(skipped, kind.device().name()));
        List<String> all = Stream.of(
                        warnings.stream(), late, Stream.ofNullable(roofline).flatMap(task -> task.warnings().stream()))
                .flatMap(each -> each)
                .toList();
        return new Summary(List.of(), List.of(), List.of(), all);
    }
}
