package dev.hone.tuner.search;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Queue;
import java.util.SplittableRandom;

/**
 * Proposes configurations, none twice. Any number may be proposed before their results come, in any order. The same seed
 * and the same scores give the same proposals.
 */
public final class Search {
    private static final int MAX_SWEPT_UNDER_BUDGET = 32;
    private static final int MAX_COVERED = 20_000;

    private final Space space;
    private final Strategy strategy;
    private final long trials;
    private final SplittableRandom random;
    private final History history;
    private final Queue<Point> seeds = new ArrayDeque<>();
    private Proposer proposer;
    private long walked;

    /** How many of the user's variants are tried, with default knobs, before the strategy has its say. */
    private final int sweptVariants;

    /** The number of trials is 0 if it is not known ahead. */
    public Search(Space space, Strategy strategy, long trials, long seed) {
        this.space = space;
        this.trials = trials;
        boolean listed = space.variantCount() < Integer.MAX_VALUE;
        this.strategy = strategy != Strategy.AUTO
                ? strategy
                : listed && space.size() <= trials ? Strategy.EXHAUSTIVE : Strategy.MODEL;
        boolean affordable = listed && space.variantCount() <= (trials == 0 ? MAX_SWEPT_UNDER_BUDGET : trials);
        sweptVariants = strategy == Strategy.AUTO && affordable ? space.variantCount() : 1;
        random = new SplittableRandom(seed);
        history = new History(space);
        proposer = proposer(new Transfer(space, List.of()));
    }

    private Proposer proposer(Transfer transfer) {
        return switch (strategy) {
            case AUTO, MODEL -> new ModelSearch(space, history, transfer, random);
            case LOCAL -> new LocalSearch(space, history, random);
            case RANDOM -> new RandomSearch(space, history, random);
            case EXHAUSTIVE -> Optional::empty;
        };
    }

    /**
     * Takes in the results of related problems, the most related first, before the first proposal. Their best are
     * proposed after the default, and they shape the model. The exhaustive and random strategies ignore them.
     */
    public void inform(List<PriorResults> related) {
        if (strategy == Strategy.MODEL || strategy == Strategy.LOCAL) {
            Transfer transfer = new Transfer(space, related);
            // Seeds may not crowd out the sweep of the variants.
            transfer.seeds().stream()
                    .limit(trials == 0 ? Long.MAX_VALUE : trials - sweptVariants)
                    .forEach(seeds::add);
            proposer = proposer(transfer);
        }
    }

    /** Takes in a result, which may come from an earlier run. A lower score is better, and a failure has none. */
    public void learn(Configuration configuration, OptionalDouble score) {
        space.locate(configuration).ifPresent(point -> history.learn(new Result(point, score)));
    }

    /** Proposes nothing more with this configuration's variant. */
    public void abandon(Configuration configuration) {
        space.locateVariant(configuration).ifPresent(history::abandon);
    }

    public boolean isAbandoned(Configuration configuration) {
        return space.locateVariant(configuration).filter(history::isAbandoned).isPresent();
    }

    /** Empty once the whole space has been proposed or abandoned. */
    public Optional<Configuration> propose() {
        if (history.isAllAbandoned()) {
            return Optional.empty();
        }
        Optional<Point> next = walk(1).or(this::seed)
                .or(() -> walk(sweptVariants))
                .or(proposer::next)
                .or(() -> walk(Long.MAX_VALUE));
        next.ifPresent(history::propose);
        return next.map(space::configuration);
    }

    /** A random proposal, for when the strategy's own lead nowhere new. */
    public Optional<Configuration> scatter() {
        Optional<Point> next = new RandomSearch(space, history, random).next();
        next.ifPresent(history::propose);
        return next.map(space::configuration).or(this::propose);
    }

    /** Whether it goes through a space that is small enough to wait for, however much of that is the same code. */
    public boolean coversAll() {
        return strategy == Strategy.EXHAUSTIVE && trials > 0 && space.size() <= MAX_COVERED;
    }

    private Optional<Point> seed() {
        seeds.removeIf(seed -> !history.isNew(seed));
        return Optional.ofNullable(seeds.poll());
    }

    /** The next new point in the space's own order, before the given index. */
    private Optional<Point> walk(long end) {
        for (; walked < end; walked++) {
            Optional<Point> next = space.at(walked);
            if (next.isEmpty() || history.isNew(next.get())) {
                return next;
            }
        }
        return Optional.empty();
    }
}
