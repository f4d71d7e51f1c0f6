package dev.hone.tuner.tuning;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import dev.hone.results.Subject;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.RangePlan;
import dev.hone.tuner.plan.StagePlan;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** The problems that some functions give: each distinct stage once, ahead of the first function that has it. */
public final class StageOrder {
    /** A range's anchors together get this many times the effort of an exact shape. Each starts from its neighbours' results. */
    private static final double RANGE_EFFORT = 2;

    /** The part of that which their stages get. A model pays for a first trial and a final of each stage at each anchor. */
    private static final double STAGE_EFFORT = 0.5;

    private final Settings settings;
    private final List<Plan> plans = new ArrayList<>();

    /** By the function. */
    private final Map<Subject, Double> efforts = new HashMap<>();

    private final Map<Subject, Assembly> assemblies = new HashMap<>();

    /** By the stage. */
    private final ListMultimap<Subject, Assembly> users = LinkedListMultimap.create();

    public StageOrder(List<Plan> functions, Settings settings) {
        this.settings = settings;
        RangePlan.among(functions)
                .forEach(range -> range.anchors()
                        .forEach(anchor -> efforts.merge(
                                anchor.subject(), RANGE_EFFORT / range.anchors().size(), Math::max)));
        Set<Subject> seen = new HashSet<>();
        // Ranges that overlap may have an anchor in common.
        for (Plan function :
                functions.stream().filter(each -> seen.add(each.subject())).toList()) {
            Assembly assembly = new Assembly(function, settings.byStage() ? StagePlan.of(function) : List.of());
            for (StagePlan stage : assembly.stages()) {
                assemblies.put(function.subject(), assembly);
                if (!users.containsKey(stage.plan().subject())) {
                    plans.add(stage.plan());
                }
                users.put(stage.plan().subject(), assembly);
            }
            plans.add(function);
        }
    }

    public List<Plan> plans() {
        return plans;
    }

    /** For one of its plans. A stage that several anchors have gets the effort of them all. */
    Settings settings(Plan plan) {
        double effort = plan.subject().isStage()
                ? users(plan).stream()
                        .map(user -> user.function().subject())
                        .distinct()
                        .mapToDouble(user -> Optional.ofNullable(efforts.get(user))
                                .map(own -> STAGE_EFFORT * own)
                                .orElse(1.0))
                        .sum()
                : efforts.getOrDefault(plan.subject(), 1.0);
        return settings.withEffort(Math.min(1, effort));
    }

    /** For a person, who knows a stage by its place in the first function that has it. */
    String describe(Plan plan) {
        return users(plan).stream()
                .flatMap(user -> user.stages().stream()
                        .filter(stage -> stage.plan().subject().equals(plan.subject()))
                        .map(stage -> user.function().subject() + ", stage "
                                + stage.stage().number()))
                .findFirst()
                .orElse(plan.subject().toString());
    }

    /** Empty for a stage, and for a function that is searched whole. */
    Optional<Assembly> assembly(Plan function) {
        return Optional.ofNullable(assemblies.get(function.subject()));
    }

    /** The functions that have a stage. */
    List<Assembly> users(Plan stage) {
        return users.get(stage.subject());
    }

    /** A stage's largest share of the time of any function that has it. */
    double share(Plan stage, Function<Plan, DatabaseLog> logs) {
        return users(stage).stream()
                .flatMap(assembly -> assembly.shares(logs).entrySet().stream()
                        .filter(share -> share.getKey().plan().subject().equals(stage.subject()))
                        .map(share -> assembly.claim(share.getValue(), logs.apply(stage))))
                .mapToDouble(Double::doubleValue)
                .max()
                .orElseThrow();
    }
}
