package dev.hone.tuner.tuning;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Streams;
import dev.hone.model.Candidate;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.StoredTrial;
import dev.hone.results.Studies;
import dev.hone.results.Winner;
import dev.hone.tuner.plan.Keys;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.search.PriorResults;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.SequencedMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The trials of one plan, kept in step with the database. */
final class TrialLog {
    private final Path project;
    private final Plan plan;
    private final ResultsDatabase database;
    private final long run;
    private final Map<String, StoredTrial> stored = new HashMap<>();
    private final SequencedMap<String, StoredTrial> judged = new LinkedHashMap<>();

    /** The judged trials that passed. */
    private final NavigableSet<StoredTrial> ranking = new TreeSet<>(Comparator.<StoredTrial>comparingDouble(
                    trial -> score(trial.outcome()).orElseThrow())
            .thenComparing(StoredTrial::key));

    private Optional<Job.Partner> partner = Optional.empty();
    private int lost;

    /** Takes over the stored trials that are still current, for a search that ends at a number of them. */
    TrialLog(Path project, Plan plan, ResultsDatabase database, long run, long limit) {
        this.project = project;
        this.plan = plan;
        this.database = database;
        this.run = run;
        List<StoredTrial> all = database.trials(plan.problem().key());
        all.forEach(trial -> stored.put(trial.key(), trial));
        List<StoredTrial> offered = all.stream()
                .filter(trial -> plan.offers(new Configuration(trial.configuration())))
                .toList();
        boolean finished = offered.size() >= limit && standsAsItEnded(offered);
        offered.stream().filter(trial -> finished || isCurrent(trial)).forEach(this::judge);
    }

    /** One that nothing will be recorded in, and that so belongs to no run. */
    static TrialLog reading(Plan plan, ResultsDatabase database) {
        return new TrialLog(Path.of(""), plan, database, 0, Long.MAX_VALUE);
    }

    /**
     * Emitting every trial again is most of a rerun. If nothing more is to be measured, it is enough that the winner was
     * chosen from just these, and that it and each variant's latest trial are current.
     */
    private boolean standsAsItEnded(List<StoredTrial> trials) {
        Map<Map<String, String>, StoredTrial> latest = new HashMap<>();
        trials.forEach(trial -> latest.put(new Configuration(trial.configuration()).variant(), trial));
        return currentWinner()
                        .filter(winner -> winner.field().equals(digest(trials)))
                        .isPresent()
                && latest.values().stream().allMatch(this::isCurrent);
    }

    private static String digest(Collection<StoredTrial> trials) {
        return Keys.of(trials.stream().map(StoredTrial::key).sorted().toArray());
    }

    /** Whether the stored winner was chosen from just these trials, and met the default if that has passed. */
    boolean isDecided() {
        return winner().filter(winner -> winner.field().equals(digest(judged.values())))
                        .isPresent()
                && defaultTrial().stream()
                        .allMatch(trial -> new Studies(database).metWinner(plan.subject(), trial.key()));
    }

    private boolean isCurrent(StoredTrial trial) {
        Configuration configuration = new Configuration(trial.configuration());
        return plan.current(configuration, trial.key()).isPresent() || isRefusal(configuration, trial);
    }

    /** A configuration that gives no code is stored under its own values and the source. */
    String refusalKey(Configuration configuration) {
        return Keys.of(
                plan.problem().key(),
                plan.instance().kernel().source().text(),
                plan.instance().kernel().name(),
                configuration);
    }

    /** The cause may have been in {@code hone.toml}, which the key does not cover. */
    private boolean isRefusal(Configuration configuration, StoredTrial trial) {
        if (!trial.key().equals(refusalKey(configuration))) {
            return false;
        }
        try {
            plan.candidate(configuration);
            return false;
        } catch (HoneException _) {
            return true;
        }
    }

    /** The outcome for a key that needs no measuring. It then counts among this plan's trials. */
    Optional<Outcome> recall(String key, Configuration configuration) {
        StoredTrial known = stored.get(key);
        if (known == null) {
            return Optional.empty();
        }
        if (configuration.equals(plan.space().defaults())
                && !known.configuration().equals(configuration.values())) {
            // Several configurations can give one code, and a report knows the default's trial by its values.
            record(key, configuration, known.outcome());
        } else if (!judged.containsKey(key)) {
            judge(new StoredTrial(key, configuration.values(), known.outcome()));
        }
        return Optional.of(known.outcome());
    }

    void record(String key, Configuration configuration, Outcome outcome) {
        StoredTrial trial = new StoredTrial(key, configuration.values(), outcome);
        database.deferTrial(run, plan.subject(), plan.problem().key(), trial);
        stored.put(key, trial);
        judge(trial);
    }

    private void judge(StoredTrial trial) {
        StoredTrial earlier = judged.put(trial.key(), trial);
        if (earlier != null && earlier.outcome() instanceof Outcome.Measured) {
            ranking.remove(earlier);
        }
        switch (trial.outcome()) {
            case Outcome.Measured _ -> ranking.add(trial);
            case Outcome.Rejected(Failure failure) ->
                lost += earlier == null && failure.kind() == Failure.Kind.LOST ? 1 : 0;
        }
    }

    /** How many candidates took down their workers. */
    int lost() {
        return lost;
    }

    List<String> losses() {
        return database.losses(plan.problem().key());
    }

    void recordLoss(Candidate candidate, String worker) {
        database.saveLoss(run, plan.problem().key(), candidate.key(), worker);
    }

    Optional<StoredTrial> passed(String key) {
        return Optional.ofNullable(judged.get(key)).filter(trial -> trial.outcome() instanceof Outcome.Measured);
    }

    List<StoredTrial> trials() {
        return List.copyOf(judged.values());
    }

    int size() {
        return judged.size();
    }

    /** The trials that passed, fastest first. */
    Stream<StoredTrial> ranked() {
        return ranking.stream();
    }

    boolean hasBest() {
        return !ranking.isEmpty();
    }

    /** The stored results of related problems. */
    List<PriorResults> experience() {
        return WarmStart.of(plan, database);
    }

    /** What new candidates are timed against. */
    Optional<Job.Partner> partner() {
        Optional<Job.Partner> standing =
                partner.filter(known -> passed(known.candidate().key()).isPresent());
        partner = ranked().findFirst().map(best -> {
            double score = score(best.outcome()).orElseThrow();
            return standing.map(known -> known.after(() -> candidate(best), score))
                    .orElseGet(() -> new Job.Partner(candidate(best), score));
        });
        return partner;
    }

    static OptionalDouble score(Outcome outcome) {
        return outcome instanceof Outcome.Measured measured
                ? OptionalDouble.of(measured.score())
                : OptionalDouble.empty();
    }

    /** The stored winner, if it is one of these trials. */
    Optional<Winner> winner() {
        return currentWinner().filter(winner -> judged.containsKey(winner.key()));
    }

    private Optional<Winner> currentWinner() {
        return database.winners(plan.subject().device()).stream()
                .filter(winner -> winner.subject().equals(plan.subject()))
                .filter(winner -> plan.current(new Configuration(winner.configuration()), winner.key())
                        .isPresent())
                .findAny();
    }

    /**
     * The stored winner's configuration, if it is still on offer. Its result may be out of date, or from other settings,
     * and it is still the best guess there is.
     */
    Optional<Configuration> incumbent() {
        return database.winners(plan.subject().device()).stream()
                .filter(winner -> winner.subject().equals(plan.subject()))
                .map(winner -> new Configuration(winner.configuration()))
                .filter(plan::offers)
                .findAny();
    }

    /** The trial of a configuration's code, if it has one that passed. */
    Optional<StoredTrial> passed(Configuration configuration) {
        try {
            return passed(plan.candidate(configuration).key());
        } catch (HoneException _) {
            return Optional.empty();
        }
    }

    /** The stored winner's trial. It is in every final, and is replaced only by one that beats it there. */
    Optional<StoredTrial> defender() {
        return incumbent().flatMap(this::passed);
    }

    /** The default's trial, if it passed. It is in every final, which is where the gain over it is measured. */
    Optional<StoredTrial> defaultTrial() {
        return passed(plan.space().defaults());
    }

    /** The stored winner's trial, some of the fastest, and the default's. */
    Stream<StoredTrial> finalists(int fastest) {
        return Streams.concat(defender().stream(), ranked().limit(fastest), defaultTrial().stream())
                .distinct();
    }

    /** Of a final between trials that passed, by their keys. */
    Ranking verdict(Map<String, List<Double>> rounds) {
        return Ranking.of(
                rounds,
                defender().map(StoredTrial::key),
                Comparator.comparing(
                        key -> new Configuration(passed(key).orElseThrow().configuration()),
                        Ranking.plainestFirst(plan.space().defaults())));
    }

    /** Stores a final and its winner. */
    void recordWinner(Map<String, Outcome.Measured> finalists, Ranking ranking, List<String> warnings) {
        StoredTrial trial = passed(ranking.winner()).orElseThrow();
        Outcome.Measured measured = requireNonNull(finalists.get(trial.key()));
        Target target = plan.target();
        Winner winner = new Winner(
                plan.subject(),
                trial.key(),
                trial.configuration(),
                measured,
                Optional.of(ranking.time().including(measured.medianNanos())),
                ranking.ties().stream()
                        .map(key -> passed(key).orElseThrow().configuration())
                        .toList(),
                Optional.of(ranking.rule()),
                new Winner.Origin(project.toString(), target.threads(), target.trialTime(), target.cache()),
                size(),
                digest(judged.values()),
                warnings);
        database.saveFinal(
                run,
                finalists,
                winner,
                plan.instance().kernel().source().text(),
                candidate(trial).code().mlir());
    }

    Candidate candidate(StoredTrial trial) {
        return plan.candidate(new Configuration(trial.configuration()));
    }
}
