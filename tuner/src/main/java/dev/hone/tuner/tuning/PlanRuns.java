package dev.hone.tuner.tuning;

import static java.util.Objects.requireNonNull;

import dev.hone.model.Job;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.Subject;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.RangePlan;
import dev.hone.tuner.plan.StagePlan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The searches of one device's functions and of their stages, and which of them gets the next worker. */
final class PlanRuns {
    private final RunConfig config;
    private final long run;
    private final StageOrder order;
    private final List<Plan> plans;
    private final Map<Subject, Integer> indices = new HashMap<>();
    private final BudgetScheduler scheduler;

    /** Those that have begun, by the plan's index. */
    private final SortedMap<Integer, PlanRun> begun = new TreeMap<>();

    private @Nullable PlanRun latest;
    private boolean compiling;

    PlanRuns(List<Plan> functions, RunConfig config, long run) {
        this.config = config;
        this.run = run;
        order = new StageOrder(functions, config.settings());
        plans = order.plans();
        scheduler = new BudgetScheduler(config.settings().profile(), plans.size());
        ResultsDatabase database = config.database();
        for (int index = 0; index < plans.size(); index++) {
            Plan plan = plans.get(index);
            indices.put(plan.subject(), index);
            if (config.retries()) {
                database.forgetUnfinished(plan.problem().key());
            }
            if (database.hasTrials(plan.problem().key())
                    && (plan.subject().isStage()
                            || database.winner(plan.subject()).isPresent())) {
                scheduler.slot(index).markStored();
            }
            if (plan.subject().isStage()) {
                scheduler.slot(index).markStage();
            } else if (order.assembly(plan).isPresent()) {
                scheduler.slot(index).markAssembled();
            }
        }
        for (RangePlan range : RangePlan.among(functions)) {
            double sizes = (double) range.likelyChecks() / range.anchors().size();
            range.anchors()
                    .forEach(anchor -> scheduler
                            .slot(requireNonNull(indices.get(anchor.subject())))
                            .markAnchor(sizes));
        }
    }

    /** Empty while all that is left waits for reports, and once all are done. */
    Optional<DeviceRun.Assignment> next(long now, int workers) {
        // A plan that begins or ends without a job may be what an earlier one waits for.
        for (long before = -1; before < milestones(); ) {
            before = milestones();
            Optional<DeviceRun.Assignment> assignment =
                    first(scheduler.order(now, workers, this::isDone), now, workers);
            if (assignment.isPresent()) {
                compiling = assignment.get().job() instanceof Job.Compile;
                return assignment;
            }
        }
        return Optional.empty();
    }

    private long milestones() {
        return begun.size() + begun.values().stream().filter(PlanRun::isDone).count();
    }

    private Optional<DeviceRun.Assignment> first(List<Integer> byPriority, long now, int workers) {
        for (int index : byPriority) {
            // Among several workers, there is no telling which would get the jobs.
            Optional<DeviceRun.Assignment> ahead =
                    workers == 1 && !begun.containsKey(index) ? compileAhead(byPriority, now) : Optional.empty();
            if (ahead.isPresent()) {
                return ahead;
            }
            PlanRun planRun = planRun(index);
            Optional<DeviceRun.Assignment> assignment = DeviceRun.Assignment.next(planRun.task(), now, workers);
            if (assignment.isPresent()) {
                scheduler.slot(index).began(assignment.get().job(), now);
                latest = planRun;
                return assignment;
            }
        }
        return Optional.empty();
    }

    /** Begins the next few plans, with one job that compiles for them all. */
    private Optional<DeviceRun.Assignment> compileAhead(List<Integer> byPriority, long now) {
        List<Integer> fresh = byPriority.stream()
                .filter(index ->
                        !begun.containsKey(index) && !scheduler.slot(index).isOptional())
                .limit(CompileAhead.MAX_TASKS)
                .toList();
        if (fresh.size() < CompileAhead.MIN_TASKS) {
            return Optional.empty();
        }
        CompileAhead ahead = new CompileAhead(config.settings().profile().timeout());
        List<Integer> added = new ArrayList<>();
        for (int index : fresh) {
            if (!ahead.isFull() && ahead.add(planRun(index).task(), now)) {
                added.add(index);
            }
        }
        scheduler.compilesAhead(added);
        return DeviceRun.Assignment.next(ahead, now, 1);
    }

    private PlanRun planRun(int index) {
        Plan plan = plans.get(index);
        return begun.computeIfAbsent(
                index, _ -> new PlanRun(plan, config, order.settings(plan), run, scheduler.slot(index), scope(plan)));
    }

    private SearchScope scope(Plan plan) {
        if (plan.subject().isStage()) {
            return new SearchScope.OfStage(
                    () -> order.users(plan).stream().allMatch(user -> all(user, PlanRun::isTimed)),
                    () -> order.share(plan, this::log));
        }
        return order.assembly(plan)
                .<SearchScope>map(assembly ->
                        new SearchScope.Assembled(() -> all(assembly, PlanRun::isDone), assembly, this::log))
                .orElseGet(SearchScope.Whole::new);
    }

    private boolean all(Assembly assembly, Predicate<PlanRun> test) {
        return assembly.stages().stream()
                .allMatch(stage -> find(stage.plan()).filter(test).isPresent());
    }

    Optional<PlanRun> find(Plan plan) {
        return Optional.ofNullable(begun.get(requireNonNull(indices.get(plan.subject()))));
    }

    private DatabaseLog log(Plan stage) {
        return find(stage).orElseThrow().log();
    }

    private boolean isDone(int index) {
        PlanRun planRun = begun.get(index);
        return planRun != null && planRun.isDone();
    }

    boolean isDone() {
        return milestones() == 2L * plans.size();
    }

    /** From 0 to 1. */
    double progress(long now) {
        double used = scheduler.used(now);
        double tuned = begun.values().stream()
                        .mapToDouble(planRun -> planRun.progress(used))
                        .sum()
                + (plans.size() - begun.size()) * PlanRun.progressBeforeStart(used);
        return tuned / Math.max(1, plans.size());
    }

    Optional<Duration> overrun() {
        return scheduler.overrun();
    }

    boolean hasBegun() {
        return latest != null;
    }

    /** Empty once all are done. */
    Optional<String> activity() {
        if (compiling) {
            return Optional.of("compiling");
        }
        return Stream.concat(Stream.ofNullable(latest), begun.values().stream())
                .filter(planRun -> !planRun.isDone() && !planRun.isWaiting())
                .map(planRun -> order.describe(planRun.plan()) + planRun.activity())
                .findFirst()
                .or(() -> Optional.of("planning").filter(_ -> !isDone()));
    }

    /** Of the functions that have begun. */
    List<TuningResult> results() {
        Set<Subject> counted = new HashSet<>();
        return functions()
                .map(planRun -> planRun.result()
                        .with(order.assembly(planRun.plan())
                                .filter(assembly -> all(assembly, _ -> true))
                                .map(assembly -> stageResults(assembly, counted))
                                .orElse(List.of())))
                .toList();
    }

    private List<StageResult> stageResults(Assembly assembly, Set<Subject> counted) {
        List<StageResult> results = new ArrayList<>();
        assembly.shares(this::log).forEach((StagePlan stage, Double share) -> {
            TuningResult own = find(stage.plan()).orElseThrow().result();
            int measured = counted.add(stage.plan().subject()) ? own.measuredNow() : 0;
            results.add(new StageResult(
                    stage, share, new TuningResult(own.plan(), own.winner(), own.trials(), measured, own.obstacle())));
        });
        return results;
    }

    /** The functions of which time alone kept anything but the default from being tried. */
    List<Subject> starved() {
        return functions()
                .filter(planRun -> order.assembly(planRun.plan())
                        .map(assembly -> all(assembly, stage -> stage.log().size() <= 1)
                                && !all(assembly, stage -> !stage.isStarved()))
                        .orElseGet(planRun::isStarved))
                .map(planRun -> planRun.plan().subject())
                .toList();
    }

    private Stream<PlanRun> functions() {
        return begun.values().stream()
                .filter(planRun -> !planRun.plan().subject().isStage());
    }
}
