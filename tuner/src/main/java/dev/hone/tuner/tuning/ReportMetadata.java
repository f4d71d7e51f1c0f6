package dev.hone.tuner.tuning;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.ImmutableMap;
import dev.hone.results.Ceiling;
import dev.hone.results.Ceilings;
import dev.hone.results.DeviceKind;
import dev.hone.results.ProblemFacts;
import dev.hone.results.ProblemTable;
import dev.hone.results.RangeSplit;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.StoredProblem;
import dev.hone.results.StoredTrial;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.RangePlan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.roofline.Roofline;
import dev.hone.tuner.roofline.Workloads;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Stores what a report needs to know of one device's plans, so that it can be written without their sources. */
public final class ReportMetadata {
    private ReportMetadata() {}

    /** What a run is stored with, as a map that the caller may add to. */
    public static Map<String, String> runSettings(Path project, Target target, String strategy, long seed) {
        return new LinkedHashMap<>(ImmutableMap.of(
                "project", project.toString(),
                "device", target.device().description(),
                "toolchain", target.toolchain(),
                "threads", Integer.toString(target.threads()),
                "cache", target.cache().toString(),
                "strategy", strategy,
                "seed", Long.toString(seed)));
    }

    /** Records the plans as those that a run works on. */
    public static void open(ResultsDatabase database, long run, Path project, Target target, List<Plan> plans) {

        new ProblemTable(database)
                .save(
                        run,
                        plans.stream()
                                .map(plan -> facts(problem(plan), project, target, plan))
                                .toList());
    }

    /** Likewise a range, which its last anchor describes. */
    public static void open(ResultsDatabase database, long run, Path project, RangePlan range) {
        Plan anchor = range.anchors().getLast();
        new ProblemTable(database).save(run, List.of(facts(range.stored(), project, anchor.target(), anchor)));
    }

    private static ProblemFacts facts(StoredProblem problem, Path project, Target target, Plan plan) {
        return new ProblemFacts(
                problem,
                project.toString(),
                Optional.of(kind(target)),
                target.threads(),
                target.cache(),
                Optional.of(Workloads.of(plan)),
                plan.space().defaults().values(),
                plan.isConsistencyOnly());
    }

    /** The ceilings that bound some plan, with the two that every roofline shows. */
    static Set<Ceiling> ceilings(Target target, List<Plan> plans) {
        Roofline roofline = new Roofline(kind(target), Map.of());
        Set<Ceiling> ceilings = EnumSet.of(Ceiling.F32, Ceiling.MEMORY);
        plans.forEach(plan -> ceilings.addAll(roofline.ceilings(Workloads.of(plan), target.cache())));
        return ceilings;
    }

    /** Those of them that no run has measured. */
    public static Set<Ceiling> missingCeilings(ResultsDatabase database, Target target, List<Plan> plans) {
        Set<Ceiling> missing = ceilings(target, plans);
        missing.removeAll(new Ceilings(database).of(kind(target)).keySet());
        return missing;
    }

    /** Records how the searches ended. */
    public static void close(ResultsDatabase database, List<TuningResult> results) {
        new ProblemTable(database)
                .conclude(results.stream()
                        .map(result -> new ProblemTable.FinalState(
                                problem(result.plan()),
                                result.trials().stream().map(StoredTrial::key).collect(toSet()),
                                result.obstacle()))
                        .toList());
    }

    public static void close(ResultsDatabase database, RangeResult range) {
        Set<String> current = range.split().stream().map(RangeSplit::key).collect(toSet());
        new ProblemTable(database)
                .conclude(List.of(new ProblemTable.FinalState(range.plan().stored(), current, range.obstacle())));
    }

    static DeviceKind kind(Target target) {
        return new DeviceKind(target.device(), target.threads());
    }

    private static StoredProblem problem(Plan plan) {
        return new StoredProblem(plan.problem().key(), plan.subject());
    }
}
