package dev.hone.tuner.tuning;

import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import dev.hone.codegen.schedule.KnobNames;
import dev.hone.model.Candidate;
import dev.hone.model.Failure;
import dev.hone.model.KeyBuilder;
import dev.hone.model.Outcome;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.StoredTrial;
import dev.hone.results.Studies;
import dev.hone.results.Winner;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.search.PriorResults;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.function.Supplier;

/** The trials of one plan, kept in the results database. */
public final class DatabaseLog extends TrialLog {
    private final Path project;
    private final Plan plan;
    private final ResultsDatabase database;
    private final long run;
    private final Supplier<Optional<String>> defaultKey;

    /** Also those that are out of date, or whose configuration is no longer on offer. */
    private final Map<String, StoredTrial> stored = new HashMap<>();

    /** Restores the stored trials that are still current, for a search that ends at a number of them. */
    public DatabaseLog(Path project, Plan plan, ResultsDatabase database, long run, long limit) {
        super(plan.space().defaults());
        this.project = project;
        this.plan = plan;
        this.database = database;
        this.run = run;
        defaultKey = Suppliers.memoize(() -> key(plan.space().defaults()));
        List<StoredTrial> all = database.trials(plan.problem().key());
        all.forEach(trial -> stored.put(trial.key(), trial));
        List<StoredTrial> offered = all.stream()
                .filter(trial -> plan.offers(new Configuration(trial.configuration())))
                .toList();
        boolean finished = offered.size() >= limit && standsAsItEnded(offered);
        offered.stream().filter(trial -> finished || isCurrent(trial)).forEach(this::restore);
    }

    /** One that nothing will be recorded in, and that so belongs to no run. */
    public static DatabaseLog reading(Plan plan, ResultsDatabase database) {
        return new DatabaseLog(Path.of(""), plan, database, 0, Long.MAX_VALUE);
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

    /** A stage is checked again in its function, so its final serves only to choose. */
    @Override
    public boolean needsFinal() {
        return super.needsFinal()
                && !(plan.subject().isStage() && ranked().skip(1).findAny().isEmpty());
    }

    /** Whether the stored winner was chosen from just these trials, and met the default if that has passed. */
    @Override
    protected boolean hasFinal() {
        return winner().filter(winner -> winner.field().equals(digest(trials())))
                        .isPresent()
                && defaultKey().flatMap(this::passed).stream()
                        .allMatch(trial -> new Studies(database).metWinner(plan.subject(), trial.key()));
    }

    private boolean isCurrent(StoredTrial trial) {
        Configuration configuration = new Configuration(trial.configuration());
        // The cause of a refusal may have been in hone.toml, which its key does not cover.
        return plan.current(configuration, trial.key()).isPresent()
                || (trial.key().equals(refusalKey(configuration))
                        && key(configuration).isEmpty());
    }

    /** A configuration that gives no code is stored under its own values and the source. */
    private String refusalKey(Configuration configuration) {
        Kernel kernel = plan.instance().kernel();
        return new KeyBuilder()
                .add(plan.problem().key(), kernel.source().text(), kernel.name())
                .each(
                        new TreeMap<>(configuration.values()).entrySet(),
                        (key, entry) -> key.add(entry.getKey(), entry.getValue()))
                .build();
    }

    /** Empty if it gives no code. */
    private Optional<String> key(Configuration configuration) {
        return plan.offered(configuration).map(Candidate::key);
    }

    /** The outcome for a key that needs no measuring. It then counts among this plan's trials. */
    Optional<Outcome> recall(String key, Configuration configuration) {
        StoredTrial known = stored.get(key);
        if (known == null) {
            return Optional.empty();
        }
        StoredTrial trial = new StoredTrial(key, configuration.values(), known.outcome());
        if (configuration.equals(plan.space().defaults())
                && !known.configuration().equals(configuration.values())) {
            // Several configurations can give one code, and a report knows the default's trial by its values.
            restore(save(trial));
        } else if (!contains(key)) {
            restore(trial);
        }
        return Optional.of(known.outcome());
    }

    @Override
    public void record(StoredTrial trial) {
        super.record(save(trial));
    }

    /** Of a configuration that gives no code, and so is not measured. */
    void recordRefusal(Configuration configuration, Failure failure) {
        restore(save(
                new StoredTrial(refusalKey(configuration), configuration.values(), new Outcome.Rejected(failure))));
    }

    private StoredTrial save(StoredTrial trial) {
        database.deferTrial(run, plan.subject(), plan.problem().key(), trial);
        stored.put(trial.key(), trial);
        return trial;
    }

    @Override
    public void recordFinal(
            Map<String, Outcome.Measured> finalists, Map<String, List<Double>> rounds, List<String> warnings) {
        Winner winner = winnerOf(plan.subject(), plan.origin(project), finalists, rounds, warnings, key -> key);
        database.saveFinal(
                run,
                finalists,
                winner,
                plan.instance().kernel().source().text(),
                candidate(passed(winner.key()).orElseThrow()).code().mlir());
        super.recordFinal(finalists, rounds, warnings);
    }

    /**
     * Records a trial of another log. A stored failure stands. A stored score gives way only to a failure, or to a score
     * that corrects one in that log.
     */
    public void merge(StoredTrial trial, boolean isCorrection) {
        Optional<Outcome> known = recall(trial.key(), new Configuration(trial.configuration()));
        if (known.isEmpty()
                || (known.get() instanceof Outcome.Measured
                        && (isCorrection || trial.outcome() instanceof Outcome.Rejected))) {
            record(trial);
        }
    }

    /**
     * Records a final of another log, without the finalists that have failed here. A stored winner is replaced only by one
     * that beat it, so the result is false, and nothing changes, if it was not in the final.
     */
    public boolean mergeFinal(
            Map<String, Outcome.Measured> finalists, Map<String, List<Double>> rounds, List<String> warnings) {
        Map<String, Outcome.Measured> sound =
                Map.copyOf(Maps.filterKeys(finalists, key -> passed(key).isPresent()));
        if (sound.isEmpty() || !winner().stream().map(Winner::key).allMatch(sound::containsKey)) {
            return false;
        }
        recordFinal(sound, Maps.filterKeys(rounds, sound::containsKey), warnings);
        return true;
    }

    @Override
    List<String> losses() {
        return database.losses(plan.problem().key());
    }

    @Override
    void recordLoss(String key, String worker) {
        database.saveLoss(run, plan.problem().key(), key, worker);
    }

    List<PriorResults> priorResults() {
        return WarmStart.of(plan, database);
    }

    /** The stored winner, if it is one of these trials. */
    public Optional<Winner> winner() {
        return currentWinner().filter(winner -> contains(winner.key()));
    }

    private Optional<Winner> currentWinner() {
        return storedWinner()
                .filter(winner -> plan.current(new Configuration(winner.configuration()), winner.key())
                        .isPresent());
    }

    private Optional<Winner> storedWinner() {
        return database.winner(plan.subject());
    }

    /**
     * The stored winner's configuration, if it is still on offer. Its result may be out of date, or from other settings,
     * and it is still the best guess there is. An assembly that is out of date is none: its numbers may stand for other
     * stages now, and each stage has a stored winner of its own.
     */
    Optional<Configuration> incumbent() {
        return storedWinner()
                .filter(winner -> winner.configuration().keySet().stream().noneMatch(KnobNames::isOfStage)
                        || currentWinner().isPresent())
                .map(winner -> new Configuration(winner.configuration()))
                .filter(plan::offers);
    }

    @Override
    protected Optional<String> incumbentKey() {
        return incumbent().flatMap(this::key);
    }

    @Override
    protected Optional<String> defaultKey() {
        return defaultKey.get();
    }

    Optional<Failure> defaultFailure() {
        return defaultKey().filter(this::contains).map(stored::get).flatMap(StoredTrial::failure);
    }

    /** Empty unless the default has passed. */
    OptionalDouble defaultScore() {
        return defaultKey()
                .flatMap(this::passed)
                .map(trial -> score(trial.outcome()))
                .orElseGet(OptionalDouble::empty);
    }

    @Override
    protected Configuration configuration(String key) {
        return new Configuration(passed(key).orElseThrow().configuration());
    }

    Candidate candidate(StoredTrial trial) {
        return plan.candidate(new Configuration(trial.configuration()));
    }
}
