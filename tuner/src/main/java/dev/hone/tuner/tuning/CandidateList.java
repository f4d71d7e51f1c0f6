package dev.hone.tuner.tuning;

import dev.hone.model.Candidate;
import dev.hone.model.HoneException;
import dev.hone.model.Outcome;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.StoredTrial;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.search.Search;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Consumer;

/** Chooses one plan's candidates all at once, for a device that cannot answer until it has measured them all. */
public final class CandidateList {
    /** After this many proposals in a row that give nothing new, the search draws at random, and after as many more it ends. */
    private static final int MAX_REPEATS = 300;

    /** A candidate, with its score if it has passed on the device already. */
    public record Pick(Configuration configuration, Candidate candidate, OptionalDouble score, boolean isWinner) {}

    private final Plan plan;
    private final Settings settings;
    private final TrialLog log;
    private final Search search;
    private final long wanted;
    private final Set<String> keys = new HashSet<>();
    private final Set<Map<String, String>> variants = new HashSet<>();
    private final List<HoneException> refusals = new ArrayList<>();
    private int picked;

    /** The settings' trials are the number of new candidates. The database is only read. */
    public CandidateList(Plan plan, Settings settings, ResultsDatabase database) {
        this.plan = plan;
        this.settings = settings;
        log = TrialLog.reading(plan, database);
        wanted = settings.trials(plan.space());
        search = new Search(plan.space(), settings.strategy(), log.size() + wanted, settings.seed());
        FailureAttribution attribution = new FailureAttribution(plan);
        // Those that passed go first, since a failure is read in their light.
        List<StoredTrial> known = new ArrayList<>(log.ranked().toList());
        log.trials().stream()
                .filter(trial -> trial.outcome() instanceof Outcome.Rejected)
                .forEach(known::add);
        for (StoredTrial trial : known) {
            Configuration configuration = new Configuration(trial.configuration());
            keys.add(trial.key());
            variants.add(configuration.variant());
            search.learn(configuration, TrialLog.score(trial.outcome()));
            if (attribution.condemns(configuration, trial.outcome())) {
                search.abandon(configuration);
            }
        }
        search.inform(log.experience());
    }

    /**
     * Gives the known trials that the next final needs, and then the new candidates, the likeliest first. They are handed
     * over one by one, since their code is large.
     */
    public void choose(Consumer<Pick> picks) {
        Optional<StoredTrial> defender = log.defender();
        Optional<StoredTrial> standard = log.defaultTrial();
        log.finalists(settings.profile().finalists())
                .forEach(trial -> picks.accept(new Pick(
                        // The node knows the default by its values, and the same code may be stored under others.
                        standard.equals(Optional.of(trial))
                                ? plan.space().defaults()
                                : new Configuration(trial.configuration()),
                        log.candidate(trial),
                        TrialLog.score(trial.outcome()),
                        defender.equals(Optional.of(trial)))));
        admit(plan.space().defaults(), picks);
        log.incumbent().ifPresent(incumbent -> admit(incumbent, picks));
        for (int repeats = 0; picked < wanted - (needsSafeDefault() ? 1 : 0) && repeats < 2 * MAX_REPEATS; ) {
            Optional<Configuration> proposal = repeats < MAX_REPEATS ? search.propose() : search.scatter();
            if (proposal.isEmpty()) {
                break;
            }
            repeats = admit(proposal.get(), picks) || search.coversAll() ? 0 : repeats + 1;
        }
        if (picked < wanted && needsSafeDefault()) {
            admit(plan.safeDefault(), picks);
        }
    }

    /** It is slow, so it goes last, and displaces none of the user's own values. */
    private boolean needsSafeDefault() {
        return (variants.size() >= plan.space().variantCount() || (log.size() > 0 && !log.hasBest()))
                && log.trials().stream()
                        .noneMatch(trial ->
                                trial.configuration().equals(plan.safeDefault().values()));
    }

    private boolean admit(Configuration configuration, Consumer<Pick> picks) {
        if (search.isAbandoned(configuration)) {
            return false;
        }
        variants.add(configuration.variant());
        Candidate candidate;
        try {
            candidate = plan.candidate(configuration);
        } catch (HoneException refused) {
            refusals.add(refused);
            if (!plan.builds(configuration)) {
                search.abandon(configuration);
            }
            return false;
        }
        if (!keys.add(candidate.key())) {
            return false;
        }
        picked++;
        picks.accept(new Pick(configuration, candidate, OptionalDouble.empty(), false));
        return true;
    }

    /** How many trials the device has already. */
    public int known() {
        return log.size();
    }

    /** Whether there is no new candidate, and no final to hold. */
    public boolean isSettled() {
        return picked == 0 && (log.isDecided() || !log.hasBest());
    }

    /** Why some proposals gave no code. */
    public List<HoneException> refusals() {
        return List.copyOf(refusals);
    }
}
