package dev.hone.codegen.schedule;

import com.google.common.base.Suppliers;
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.collect.Sets;
import dev.hone.codegen.fusion.EpilogueFusion;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.ir.StageKey;
import dev.hone.codegen.profile.ProfiledKernel;
import dev.hone.codegen.schedule.SharedKnobs.Read;
import dev.hone.frontend.graph.Value;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Schedules one tensor function for one device. It fuses the stages, has the back end choose each stage's loops, and has
 * it emit them.
 *
 * <pre>
 * configuration of the whole function  --schedule-->  Schedule, by stage  --lower-->  code
 * </pre>
 *
 * @param <S> a stage with its choices made
 * @param <R> the lowered function
 */
public abstract class Scheduler<S, R> implements ScheduleSpace {
    /** What a back end does with the stages that one choice of fusions gives. */
    protected interface StageBackend<S, R> {
        S choose(Value value, Stage stage, Choices choices);

        /** Reads the knobs that {@link #lower} may read for the steps that are no stages. */
        default void chooseForOtherSteps(Choices choices) {}

        R lower(Map<Value, S> stages, Choices choices);

        /** The same code, with its timers. */
        ProfiledKernel profile(Map<Value, S> stages, Choices choices);
    }

    /** The configuration in which each stage has the defaults that it would have alone. */
    public static final Map<String, String> BY_STAGE = Map.of(Knobs.SHARED.name(), "false");

    private final Fusion unfused;
    private final KnobNames names;

    // Every candidate asks for the same few fusions. Weak keys are compared by identity.
    private final LoadingCache<Fusion, Fusion> withEpilogues =
            CacheBuilder.newBuilder().weakKeys().build(CacheLoader.from(EpilogueFusion::fuse));
    private final LoadingCache<Fusion, Fusion> withRowTiles =
            CacheBuilder.newBuilder().weakKeys().build(CacheLoader.from(this::fuseRows));

    private final Supplier<StageGroups> groups =
            Suppliers.memoize(() -> new StageGroups(unfused(), fuse(Choices.defaults())));

    protected Scheduler(Fusion unfused) {
        this.unfused = unfused;
        names = KnobNames.inFunction(unfused.stages().values());
    }

    /** Joins the stages that the device can run together, a few rows at a time. */
    protected abstract Fusion fuseRows(Fusion fusion);

    protected abstract StageBackend<S, R> backend(Fusion fusion);

    /** The code that {@link #unscheduled} stands for. */
    protected abstract R lowerUnscheduled();

    protected abstract ProfiledKernel profileUnscheduled();

    protected final Fusion unfused() {
        return unfused;
    }

    /** Those of the fused stages, and then those that only unfused stages have. */
    @Override
    public final List<Tunable> knobs() {
        SharedKnobs knobs = new SharedKnobs(names, Map.of());
        // The default configuration reads first, so that no alternative sets a default that it uses.
        Fusion fused = fuse(schedule(knobs, Map.of()).function());
        List<Read> fusionFlags = knobs.explore(List.of(), this::fuse);
        for (Fusion fusion : fused.equals(unfused) ? List.of(fused) : List.of(fused, unfused)) {
            StageBackend<S, R> backend = backend(fusion);
            largestFirst(
                    fusion.stages(),
                    (value, stage) -> knobs.explore(fusionFlags, choices -> backend.choose(value, stage, choices)));
            knobs.explore(fusionFlags, backend::chooseForOtherSteps);
        }
        return knobs.offered();
    }

    /** The stages that are worth tuning alone, as the default fuses them. */
    public final List<DistinctStage> distinctStages() {
        return groups.get().distinct();
    }

    /** What a configuration of the whole function, as {@link #emit} takes it, means for each stage. */
    public final Schedule schedule(Map<String, String> configuration) {
        SharedKnobs knobs = new SharedKnobs(names, configuration);
        return isUnscheduled(configuration) ? new Schedule(unscheduled(), Map.of()) : schedule(knobs, configuration);
    }

    private Schedule schedule(SharedKnobs shared, Map<String, String> configuration) {
        Map<String, String> function = new HashMap<>();
        shared.read(this::fuse).forEach(read -> function.put(read.name(), read.value()));
        Map<Value, SharedKnobs> separate = new HashMap<>();
        if (!Choices.of(configuration).flag(Knobs.SHARED, true) || hasStageKnobs(configuration)) {
            for (StageGroups.Group group : groups.get().all()) {
                Map<String, String> own = group.own(configuration);
                SharedKnobs knobs = shared.within(
                        KnobNames.inFunction(group.unfused().stages().values()), own);
                knobs.read(choices -> fuse(group.unfused(), choices)).stream()
                        .filter(read -> own.containsKey(read.name()))
                        .forEach(read -> function.put(KnobNames.ofStage(group.number(), read.name()), read.value()));
                group.unfused().stages().keySet().forEach(member -> separate.put(member, knobs));
            }
        }
        Fusion fusion = fuse(function);
        StageBackend<S, R> backend = backend(fusion);
        Map<StageKey, Map<String, String>> stages = new HashMap<>();
        largestFirst(fusion.stages(), (value, stage) -> {
            KnobNames own = KnobNames.inStage(stage);
            Map<String, String> values = new HashMap<>();
            for (Read read :
                    separate.getOrDefault(value, shared).read(choices -> backend.choose(value, stage, choices))) {
                values.put(own.of(read.request()).orElseThrow(), read.value());
            }
            // An equal stage may read further knobs, as one on a GPU does that is not confined to one block.
            values.putAll(stages.getOrDefault(StageKey.of(stage), Map.of()));
            stages.put(StageKey.of(stage), values);
            return values;
        });
        shared.read(backend::chooseForOtherSteps).forEach(read -> function.put(read.name(), read.value()));
        return new Schedule(function, stages);
    }

    private static boolean hasStageKnobs(Map<String, String> values) {
        return values.keySet().stream().anyMatch(KnobNames::isOfStage);
    }

    /** The stages that a configuration gives. */
    public final Fusion stages(Map<String, String> configuration) {
        return isUnscheduled(configuration)
                ? unfused
                : fuse(schedule(configuration).function());
    }

    public final R lower(Map<String, String> configuration) {
        return lower(schedule(configuration));
    }

    public final R lower(Schedule schedule) {
        if (isUnscheduled(schedule.function())) {
            return lowerUnscheduled();
        }
        return lower(schedule, backend -> backend::lower);
    }

    /** The code that {@link #emit} gives, with a timer for each stage. */
    public final ProfiledKernel profile(Map<String, String> configuration) {
        return isUnscheduled(configuration)
                ? profileUnscheduled()
                : lower(schedule(configuration), backend -> backend::profile);
    }

    private <T> T lower(Schedule schedule, Function<StageBackend<S, R>, BiFunction<Map<Value, S>, Choices, T>> form) {
        Choices function = Choices.of(schedule.function());
        Fusion fusion = fuse(schedule.function());
        StageBackend<S, R> backend = backend(fusion);
        return form.apply(backend)
                .apply(
                        largestFirst(
                                fusion.stages(),
                                (value, stage) -> backend.choose(value, stage, schedule.choices(stage))),
                        function);
    }

    @Override
    public final double matmulOperations() {
        return unfused.matmulOperations();
    }

    /** Visits the largest stage first, so that shared knobs suit it. The result is in the order given. */
    public static <T> SequencedMap<Value, T> largestFirst(
            SequencedMap<Value, Stage> stages, BiFunction<Value, Stage, T> choose) {
        Map<Value, T> chosen = new HashMap<>();
        stages.entrySet().stream()
                .sorted(Comparator.comparingDouble(entry -> -entry.getValue().work()))
                .forEachOrdered(entry -> chosen.put(entry.getKey(), choose.apply(entry.getKey(), entry.getValue())));
        SequencedMap<Value, T> ordered = new LinkedHashMap<>();
        stages.keySet().forEach(value -> ordered.put(value, chosen.get(value)));
        return ordered;
    }

    private Fusion fuse(Map<String, String> function) {
        if (!hasStageKnobs(function)) {
            return fuse(Choices.of(function));
        }
        Map<Value, Stage> stages = new HashMap<>();
        for (StageGroups.Group group : groups.get().all()) {
            Map<String, String> flags = new HashMap<>(function);
            flags.putAll(group.own(function));
            stages.putAll(fuse(group.unfused(), Choices.of(flags)).stages());
        }
        return unfused.merging(stages, Sets.difference(unfused.stages().keySet(), stages.keySet()));
    }

    private Fusion fuse(Choices choices) {
        return fuse(unfused, choices);
    }

    private Fusion fuse(Fusion stages, Choices choices) {
        Fusion matmuls = either(stages, withEpilogues.getUnchecked(stages), Knobs.FUSE_EPILOGUES, choices);
        return either(matmuls, withRowTiles.getUnchecked(matmuls), Knobs.FUSE_ROWS, choices);
    }

    private static Fusion either(Fusion before, Fusion after, Knob.Flag knob, Choices choices) {
        return after.stages().size() < before.stages().size() && choices.flag(knob, true) ? after : before;
    }
}
