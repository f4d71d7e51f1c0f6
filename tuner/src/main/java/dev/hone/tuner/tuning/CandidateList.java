package dev.hone.tuner.tuning;

import dev.hone.model.Candidate;
import dev.hone.model.HoneException;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.search.Search;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/** Chooses one plan's candidates all at once, for a device that cannot answer until it has measured them all. */
public final class CandidateList {
    /** A candidate, with its score if it has passed on the device already. */
    public record Pick(Configuration configuration, Candidate candidate, OptionalDouble score) {}

    private final Plan plan;
    private final int finalists;
    private final long wanted;
    private final DatabaseLog log;
    private final CandidateGenerator generator;

    /** The keys of the new candidates. */
    private final Set<String> picked = new HashSet<>();

    private final List<HoneException> refusals = new ArrayList<>();

    private final List<Configuration> assembled;

    /**
     * The database is only read.
     *
     * @param log from {@link DatabaseLog#reading}
     * @param assembled what the results of its stages add up to, if it is tuned stage by stage
     */
    private CandidateList(Plan plan, Settings settings, DatabaseLog log, long wanted, List<Configuration> assembled) {
        this.plan = plan;
        finalists = settings.profile().finalists();
        this.wanted = wanted;
        this.log = log;
        this.assembled = assembled;
        generator = new CandidateGenerator(
                plan, new Search(plan.space(), settings.strategy(), log.size() + wanted, settings.seed()), log);
    }

    /** For one of an order's plans. The settings' trials are the number of new candidates of a kernel that is searched whole. */
    public static CandidateList of(Plan plan, StageOrder order, Function<Plan, DatabaseLog> logs) {
        Settings settings = order.settings(plan);
        DatabaseLog log = logs.apply(plan);
        long whole = settings.trials(plan.space());
        if (plan.subject().isStage()) {
            long trials = Assembly.trials(order.share(plan, logs), whole);
            return new CandidateList(plan, settings, log, trials == 1 ? 0 : trials, List.of());
        }
        return order.assembly(plan)
                .map(assembly -> new CandidateList(plan, settings, log, 0, assembly.configurations(logs)))
                .orElseGet(() -> new CandidateList(plan, settings, log, whole, List.of()));
    }

    /**
     * Gives the known trials that the next final needs, and then the new candidates, the likeliest first. They are handed
     * over one by one, since their code is large.
     */
    public void choose(Consumer<Pick> picks) {

        Optional<String> standard = log.defaultKey();
        log.finalists(finalists)
                .forEach(trial -> picks.accept(new Pick(
                        // The node knows the default by its values, and the same code may be stored under others.
                        standard.equals(Optional.of(trial.key()))
                                ? plan.space().defaults()
                                : new Configuration(trial.configuration()),
                        log.candidate(trial),
                        TrialLog.score(trial.outcome()))));
        admit(plan.space().defaults(), picks);
        log.incumbent().ifPresent(configuration -> admit(configuration, picks));
        assembled.forEach(configuration -> admit(configuration, picks));
        while (picked.size() < wanted - (needsSafeDefault() ? 1 : 0)) {
            Optional<Configuration> proposal = generator.propose(picked.size());
            if (proposal.isEmpty()) {
                break;
            }
            admit(proposal.get(), picks);
        }
        if (picked.size() < Math.max(1, wanted) && needsSafeDefault()) {
            admit(plan.safeDefault(), picks);
        }
    }

    /** It is slow, so it goes last, and displaces none of the user's own values. */
    private boolean needsSafeDefault() {
        return !plan.subject().isStage()
                && ((wanted > 0 && generator.hasTriedEveryVariant()) || (log.size() > 0 && !log.hasBest()))
                && log.trials().stream()
                        .noneMatch(trial ->
                                trial.configuration().equals(plan.safeDefault().values()));
    }

    private void admit(Configuration configuration, Consumer<Pick> picks) {
        Optional<Candidate> candidate = generator.emit(configuration, refusals::add);
        if (candidate.isPresent()
                && !log.contains(candidate.get().key())
                && picked.add(candidate.get().key())) {
            picks.accept(new Pick(configuration, candidate.get(), OptionalDouble.empty()));
        }
    }

    /** The stored winner, if it is among the known trials. */
    public Optional<Candidate> winner() {
        return log.incumbentKey().flatMap(log::passed).map(log::candidate);
    }

    /** How many trials the device has already. */
    public int known() {
        return log.size();
    }

    /** Whether there is no new candidate, and no final to hold. */
    public boolean isSettled() {
        return picked.isEmpty() && !log.needsFinal();
    }

    /** Why some proposals gave no code. */
    public List<HoneException> refusals() {
        return List.copyOf(refusals);
    }
}
