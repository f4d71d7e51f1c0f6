package dev.hone.tuner.plan;

import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.DistinctStage;
import dev.hone.codegen.schedule.KnobNames;
import dev.hone.codegen.schedule.Scheduler;
import dev.hone.model.Cache;
import dev.hone.model.HoneException;
import dev.hone.results.Subject;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.search.Configuration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;

/**
 * One distinct stage of a function, as a problem of its own. Its plan does not depend on the function, so its results
 * serve every function that has the stage.
 *
 * @param variant the function's tuned values, under which it has the stage
 */
public record StagePlan(Plan plan, Configuration variant, DistinctStage stage) {
    /** With more combinations of its own tuned values, a function is searched whole. */
    private static final int MAX_VARIANTS = 8;

    /** A function with larger tensors has pushed its parameters out of the caches by the time that it reads them again. */
    private static final long CACHED_BYTES = 32L << 20;

    private static final int DIGEST_LENGTH = 16;

    /** How many of a matmul's operations take as long as one of another stage's, very roughly. */
    private static final int MATMUL_SPEEDUP = 4;

    /** Empty for a function that is searched whole, as one is that runs no more than one large stage. */
    public static List<StagePlan> of(Plan function) {
        if (function.space().variantCount() > MAX_VARIANTS
                || stages(function, function.space().defaults()).stream()
                                .mapToDouble(DistinctStage::calls)
                                .sum()
                        < 2) {
            return List.of();
        }
        List<StagePlan> plans = new ArrayList<>();
        for (Configuration variant : function.space().variants()) {
            for (DistinctStage stage : stages(function, variant)) {
                // One that cannot stand alone, as when nothing in it bounds an index, keeps its default schedule.
                HoneException.unlessThrown(() -> plan(function, stage))
                        .ifPresent(plan -> plans.add(new StagePlan(plan, variant, stage)));
            }
        }
        return plans;
    }

    private static List<DistinctStage> stages(Plan function, Configuration variant) {
        return function.builds(variant) && function.schedules(variant) instanceof Scheduler<?, ?> scheduler
                ? scheduler.distinctStages()
                : List.of();
    }

    private static Plan plan(Plan function, DistinctStage stage) {
        long read = stage.graph().parameters().stream()
                .mapToLong(parameter -> parameter.value().type().typical().bytes())
                .sum();
        boolean cold = function.target().cache() == Cache.COLD
                || function.problem().signature().bytes() > CACHED_BYTES;
        Cache cache = cold && 2 * stage.parameterBytes() > read ? Cache.COLD : Cache.WARM;
        Optional<Stage.Matmul> matmul = stage.members().stream()
                .filter(Stage.Matmul.class::isInstance)
                .map(Stage.Matmul.class::cast)
                .max(Comparator.comparingDouble(Stage::work));
        // Stages of one kind and of near sizes warm-start each other.
        SequencedMap<String, Long> sizes = new LinkedHashMap<>();
        matmul.ifPresent(largest -> {
            sizes.put("M", largest.batches().typical() * largest.rows().typical());
            sizes.put("K", largest.k().typical());
        });
        sizes.put(
                "N",
                matmul.map(largest -> largest.columns().typical())
                        .orElse(stage.graph()
                                .body()
                                .results()
                                .getFirst()
                                .type()
                                .typical()
                                .count()));
        String name = Subject.stageName(
                matmul.isPresent() ? "matmul" : "loops",
                Keys.of(stage.digest(), cache.name()).substring(0, DIGEST_LENGTH));
        return new Plan(
                function.instance().stage(name, Shape.exact(sizes), stage.graph()),
                function.target().with(cache));
    }

    /** In proportion to the time that it takes of one call of the function, for as long as nothing is measured. */
    public double estimate() {
        return stage.calls()
                * (stage.members().stream()
                                .mapToDouble(each -> each.work() / (each instanceof Stage.Matmul ? MATMUL_SPEEDUP : 1))
                                .sum()
                        + (double) plan.problem().signature().bytes());
    }

    /** The knobs that give the stage one of its own configurations within the function. */
    public Map<String, String> inFunction(Configuration own) {
        Scheduler<?, ?> scheduler = (Scheduler<?, ?>) plan.schedules(own);
        Map<String, String> changes = own.differenceFrom(plan.space().defaults());
        // A knob's default may follow from another knob, and must then be spelt out.
        Map<String, String> needed =
                scheduler.schedule(changes).equals(scheduler.schedule(own.values())) ? changes : own.values();
        Map<String, String> knobs = new LinkedHashMap<>();
        needed.forEach((name, value) -> knobs.put(KnobNames.ofStage(stage.number(), name), value));
        return knobs;
    }
}
