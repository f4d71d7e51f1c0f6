package dev.hone.tuner.tuning;

import dev.hone.model.Candidate;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Outcome;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.search.Search;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Draws one plan's configurations from a search, emits their code, and tells the search what became of them. */
final class CandidateGenerator {
    /**
     * After this many proposals in a row that emit known code, the search draws at random. After as many more, the
     * space is taken to hold nothing new.
     */
    static final int MAX_REPEATS = 300;

    private final Plan plan;
    private final Search search;
    private final DatabaseLog log;
    private final FailureAttribution attribution;

    /** Those that have a trial, or one on its way. */
    private final Set<Map<String, String>> variants = new HashSet<>();

    /** How many candidates there were at the last proposal. Negative before the first. */
    private long lastCount = -1;

    private int repeats;

    CandidateGenerator(Plan plan, Search search, DatabaseLog log) {
        this.plan = plan;
        this.search = search;
        this.log = log;
        attribution = new FailureAttribution(plan);
        // Those that passed go first, since a failure is read in their light.
        log.trials().stream()
                .sorted(Comparator.comparing(trial -> trial.outcome() instanceof Outcome.Rejected))
                .forEach(trial -> learn(new Configuration(trial.configuration()), trial.outcome()));
    }

    /** The next configuration, given the number of candidates so far, which shows whether the last gave a new one. */
    Optional<Configuration> propose(long count) {
        // As late as can be, so that it has the most to go on, and a finished search does not pay for it.
        if (lastCount < 0) {
            search.inform(log.priorResults());
        }
        if (!isExhausted()) {
            repeats = count == lastCount && !search.coversAll() ? repeats + 1 : 0;
        }
        lastCount = count;
        if (isExhausted()) {
            return Optional.empty();
        }
        return repeats < MAX_REPEATS ? search.propose() : search.scatter();
    }

    private boolean isExhausted() {
        return repeats == 2 * MAX_REPEATS;
    }

    /** Empty if its variant is ruled out, or if it gives no code. */
    Optional<Candidate> emit(Configuration configuration, Consumer<HoneException> refusals) {
        if (isAbandoned(configuration)) {
            return Optional.empty();
        }
        variants.add(configuration.variant());
        try {
            return Optional.of(plan.candidate(configuration));
        } catch (HoneException refusal) {
            refusals.accept(refusal);
            learn(configuration, new Outcome.Rejected(failure(refusal)));
            return Optional.empty();
        }
    }

    static Failure failure(HoneException refusal) {
        return new Failure(Failure.Kind.COMPILE, refusal.render());
    }

    void learn(Configuration configuration, Outcome outcome) {
        variants.add(configuration.variant());
        search.learn(configuration, TrialLog.score(outcome));
        if (attribution.rulesOutVariant(configuration, outcome)) {
            search.abandon(configuration);
        }
    }

    boolean isAbandoned(Configuration configuration) {
        return search.isAbandoned(configuration);
    }

    boolean awaitsFirstOutcome(Configuration configuration) {
        return attribution.awaitsFirstOutcome(configuration);
    }

    boolean hasTriedEveryVariant() {
        return variants.size() >= plan.space().variantCount();
    }
}
