package dev.hone.tuner.search;

import java.util.List;
import java.util.Optional;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/**
 * Makes candidates by local, evolutionary and random moves, and proposes those from which a model of the results expects
 * most. The cost of a proposal is bounded, since the model sees a sample of the results and serves many proposals.
 */
final class ModelSearch implements Proposer {
    private static final int RESULTS_NEEDED = 6;
    private static final int MAX_SAMPLED = 128;

    /** A model serves one proposal for every so many results before it is fitted to newer ones. */
    private static final int RESULTS_PER_PROPOSAL = 12;

    private static final int MAX_ROUND_LENGTH = 80;

    /** The covariance is adapted whenever the results have grown by this factor. */
    private static final double GROWTH = 1.15;

    private static final int ADAPTING_STEPS = 6;

    /** How many candidates each of drawing, nudging, mutating and crossing gives to a round. */
    private static final int OFFSPRING = 50;

    /** So many times, the neighbours of so many leading candidates join them. */
    private static final int CLIMBS = 2;

    private static final int CLIMBERS = 4;

    /** How many leading candidates go on to the next round. */
    private static final int SURVIVORS = 24;

    /** Once the model sees only a sample, one proposal in so many is drawn without it, in case it is wrong. */
    private static final int JUMP_EVERY = 16;

    private final Space space;
    private final History history;
    private final RandomGenerator random;
    private final Moves moves;
    private final InitialDesign initialDesign;
    private final RandomSearch jumps;
    private final Covariance covariance;
    private List<Point> survivors;
    private Optional<Round> round = Optional.empty();
    private int adaptedAt;

    ModelSearch(Space space, History history, Transfer transfer, RandomGenerator random) {
        this.space = space;
        this.history = history;
        this.random = random;
        moves = new Moves(space, random);
        initialDesign = new InitialDesign(space, history, random);
        jumps = new RandomSearch(space, history, random);
        covariance = new Covariance(
                space,
                Stream.concat(PriorMean.usual(space).stream(), transfer.priors(random).stream())
                        .toList());
        survivors = transfer.favourites();
    }

    @Override
    public Optional<Point> next() {
        int results = history.ranked().size();
        if (results < RESULTS_NEEDED || history.passed().isEmpty()) {
            // If even that many have failed, the default's surroundings are no place to stay.
            return results < RESULTS_NEEDED ? initialDesign.next().or(jumps::next) : jumps.next();
        }
        if (results > MAX_SAMPLED && history.size() % JUMP_EVERY == 0) {
            return jumps.next();
        }
        Round current = round.filter(last -> last.taken() < MAX_ROUND_LENGTH)
                .filter(last -> !last.lacksResults() || last.taken() < results / RESULTS_PER_PROPOSAL)
                .orElseGet(this::begin);
        round = Optional.of(current);
        return current.take().or(jumps::next);
    }

    private Round begin() {
        List<Result> ranked = history.ranked();
        Sample sample = new Sample(ranked, MAX_SAMPLED, random);
        if (ranked.size() >= GROWTH * adaptedAt) {
            covariance.adapt(sample, ADAPTING_STEPS);
            adaptedAt = ranked.size();
        }
        Round next = new Round(space, history, covariance, sample);
        List<Result> passed = history.passed();
        survivors.forEach(next::consider);
        moves.around(passed.getFirst().point()).forEach(next::consider);
        for (int child = 0; child < OFFSPRING; child++) {
            next.consider(space.draw(random));
            next.consider(moves.nudge(passed.getFirst().point()));
            next.consider(moves.mutate(moves.parent(passed)));
            next.consider(moves.cross(moves.parent(passed), moves.parent(passed)));
        }
        for (int climb = 0; climb < CLIMBS; climb++) {
            next.leaders(CLIMBERS).forEach(leader -> moves.around(leader).forEach(next::consider));
        }
        survivors = next.leaders(SURVIVORS);
        return next;
    }
}
