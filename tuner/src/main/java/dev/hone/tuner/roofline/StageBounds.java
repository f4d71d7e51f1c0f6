package dev.hone.tuner.roofline;

import dev.hone.model.Cache;
import dev.hone.model.StageProfile;
import dev.hone.results.Ceiling;
import dev.hone.results.DeviceKind;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The roofs over the stages of one function. A stage may find its data in the nearest level of memory that holds them,
 * but what it is first to touch of the parameters and results is in the level that holds all of those.
 */
public final class StageBounds {
    private final Footprints footprints;
    private final List<StageProfile> stages;
    private final Ceiling outerLevel;

    public StageBounds(DeviceKind kind, Cache cache, List<StageProfile> stages) {
        this.stages = stages;
        footprints = new Footprints(kind);
        long bytes = stages.stream()
                .flatMap(stage -> stage.work().stream())
                .mapToLong(StageProfile.Work::firstBytes)
                .sum();
        outerLevel = footprints.level(bytes, cache);
    }

    /** Those that bound some stage. */
    public Set<Ceiling> ceilings() {
        Set<Ceiling> ceilings = EnumSet.noneOf(Ceiling.class);
        stages.forEach(stage -> ceilings.addAll(demands(stage).keySet()));
        return ceilings;
    }

    /** For all of a stage's runs. Empty unless its work is known, and each of its ceilings was measured. */
    public Optional<Roofline.Bound> bound(StageProfile stage, Map<Ceiling, Double> rates) {
        Map<Ceiling, Double> demands = demands(stage);
        return rates.keySet().containsAll(demands.keySet())
                ? rates.entrySet().stream()
                        .filter(rate -> demands.containsKey(rate.getKey()))
                        .map(rate -> new Roofline.Bound(
                                rate.getKey(), demands.getOrDefault(rate.getKey(), 0.0) / rate.getValue()))
                        .max(Comparator.comparingDouble(Roofline.Bound::nanos))
                : Optional.empty();
    }

    /** The operations or the bytes that each ceiling must pass. */
    private Map<Ceiling, Double> demands(StageProfile stage) {
        Map<Ceiling, Double> demands = new EnumMap<>(Ceiling.class);
        stage.work().ifPresent(work -> {
            double bytes = stage.runs() * (double) work.bytes();
            demands.put(work.doubles() ? Ceiling.F64 : Ceiling.F32, stage.runs() * work.operations());
            demands.put(outerLevel, (double) work.firstBytes());
            if (bytes > (double) work.firstBytes()) {
                demands.put(footprints.level(work.bytes(), Cache.WARM), bytes);
            }
        });
        demands.values().removeIf(demand -> demand == 0);
        return demands;
    }
}
