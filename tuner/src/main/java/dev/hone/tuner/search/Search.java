package dev.hone.tuner.search;

import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Proposes configurations, none twice. The same seed and the same scores give the same proposals. */
public final class Search {
    private static final int JUMP_EVERY = 12;
    private static final int COMBINE_EVERY = 3;

    /** How many of the best are combined with the very best. */
    private static final int PARENTS = 3;

    /** Once this many draws in a row are known ones, the space is nearly used up and the rest is walked in order. */
    private static final int DRAWS = 32;

    private static final int SURVEYED_UNDER_BUDGET = 32;

    private final Space space;
    private final Strategy strategy;
    private final SplittableRandom random;
    private final Set<Configuration> proposed = new HashSet<>();
    private final Map<Configuration, Double> scores = new LinkedHashMap<>();
    private final Map<String, Integer> timesVaried = new HashMap<>();
    private final Set<Map<String, String>> abandoned = new HashSet<>();
    private long walked;

    /** How many of the user's variants are tried, with default knobs, before anything else. */
    private final int surveyed;

    /** The number of trials is 0 if it is not known ahead. */
    public Search(Space space, Strategy strategy, long trials, long seed) {
        this.space = space;
        this.strategy =
                strategy != Strategy.AUTO ? strategy : space.size() <= trials ? Strategy.EXHAUSTIVE : Strategy.LOCAL;
        random = new SplittableRandom(seed);
        surveyed = strategy == Strategy.AUTO && space.variantCount() <= (trials == 0 ? SURVEYED_UNDER_BUDGET : trials)
                ? space.variantCount()
                : 1;
    }

    /** Takes in a result, which may come from an earlier run. A lower score is better, and a failure has none. */
    public void learn(Configuration configuration, OptionalDouble score) {
        if (space.contains(configuration)) {
            proposed.add(configuration);
            score.ifPresentOrElse(value -> scores.put(configuration, value), () -> scores.remove(configuration));
        }
    }

    /** Proposes nothing more with this configuration's variant. */
    public void abandon(Configuration configuration) {
        abandoned.add(configuration.variant());
    }

    public boolean isAbandoned(Configuration configuration) {
        return abandoned.contains(configuration.variant());
    }

    /** Empty once the whole space has been proposed or abandoned. */
    public Optional<Configuration> propose() {
        if (abandoned.size() == space.variantCount()) {
            return Optional.empty();
        }
        Optional<Configuration> next = IntStream.range(0, surveyed)
                .mapToObj(space::at)
                .filter(this::isNew)
                .findFirst()
                .or(() -> switch (strategy) {
                    case AUTO, LOCAL -> local();
                    case RANDOM -> draw();
                    case EXHAUSTIVE -> Optional.empty();
                })
                .or(this::walk);
        next.ifPresent(proposed::add);
        return next;
    }

    private Optional<Configuration> local() {
        if (proposed.size() % JUMP_EVERY == 0) {
            return draw();
        }
        List<Configuration> ranked = scores.keySet().stream()
                .sorted(Comparator.comparing(scores::get))
                .toList();
        Optional<Configuration> combined = proposed.size() % COMBINE_EVERY == 0 ? combine(ranked) : Optional.empty();
        return combined.or(() -> (ranked.isEmpty() ? Stream.of(space.defaults()) : ranked.stream())
                        .flatMap(centre -> vary(centre).stream())
                        .findFirst())
                .or(this::draw);
    }

    /** The best, with the changes from the default that a runner-up has. */
    private Optional<Configuration> combine(List<Configuration> ranked) {
        return ranked.stream()
                .skip(1)
                .limit(PARENTS)
                .map(parent -> ranked.getFirst().with(parent.differenceFrom(space.defaults())))
                .filter(child -> isNew(child) && space.contains(child))
                .findFirst();
    }

    /** Changes the name that has been tried least for the number of values that it has. */
    private Optional<Configuration> vary(Configuration centre) {
        Map<String, List<Configuration>> neighbours = space.neighbours(centre);
        return neighbours.entrySet().stream()
                .filter(entry -> entry.getValue().stream().anyMatch(this::isNew))
                .min(Comparator.comparingDouble(entry -> timesVaried.getOrDefault(entry.getKey(), 0)
                        / Math.sqrt(entry.getValue().size())))
                .map(entry -> {
                    timesVaried.merge(entry.getKey(), 1, Integer::sum);
                    List<Configuration> untried =
                            entry.getValue().stream().filter(this::isNew).toList();
                    return untried.get(random.nextInt(untried.size()));
                });
    }

    private Optional<Configuration> draw() {
        return Stream.generate(() -> space.at(random.nextLong(space.size())))
                .limit(DRAWS)
                .filter(this::isNew)
                .findFirst();
    }

    private Optional<Configuration> walk() {
        while (walked < space.size()) {
            Configuration next = space.at(walked++);
            if (isNew(next)) {
                return Optional.of(next);
            }
        }
        return Optional.empty();
    }

    private boolean isNew(Configuration configuration) {
        return !proposed.contains(configuration) && !isAbandoned(configuration);
    }
}
