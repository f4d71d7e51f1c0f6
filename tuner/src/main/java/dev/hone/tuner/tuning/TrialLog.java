package dev.hone.tuner.tuning;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Streams;
import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.results.StoredTrial;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.plan.Keys;
import dev.hone.tuner.search.Configuration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.SequencedMap;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * What is known of one problem's candidates. It follows from what was recorded and from nothing else, so replaying the
 * records restores it. A subclass writes each record to its own store, and then passes it on to this class.
 */
public abstract class TrialLog {
    private final Configuration defaults;
    private final SequencedMap<String, StoredTrial> trials = new LinkedHashMap<>();

    /** The trials that passed. */
    private final NavigableSet<StoredTrial> ranking = new TreeSet<>(Comparator.<StoredTrial>comparingDouble(
                    trial -> score(trial.outcome()).orElseThrow())
            .thenComparing(StoredTrial::key));

    /** The keys of the trials that were scored against a baseline whose own score has since been corrected. */
    private final Set<String> stale = new HashSet<>();

    private Optional<String> obstacle = Optional.empty();
    private boolean changedSinceFinal;
    private int added;
    private int lost;

    protected TrialLog(Configuration defaults) {
        this.defaults = defaults;
    }

    /** The key of the stored winner's code. It is in every final, and is replaced only by one that beats it there. */
    protected abstract Optional<String> incumbentKey();

    /** The key of the default's code. It is in every final, which is where the gain over it is measured. */
    protected abstract Optional<String> defaultKey();

    /** Of a finalist. */
    protected abstract Configuration configuration(String key);

    /** Whether the store has a final that still stands, as long as no further trial is recorded. */
    protected abstract boolean hasFinal();

    /** Takes in a trial that was not measured just now. */
    protected final void restore(StoredTrial trial) {
        StoredTrial earlier = trials.put(trial.key(), trial);
        if (earlier != null && earlier.outcome() instanceof Outcome.Measured) {
            ranking.remove(earlier);
        }
        switch (trial.outcome()) {
            case Outcome.Measured _ -> ranking.add(trial);
            case Outcome.Rejected(Failure failure) ->
                lost += earlier == null && failure.kind() == Failure.Kind.LOST ? 1 : 0;
        }
    }

    /** A second score of a trial that is not stale corrects a baseline's, and so makes the fastest others stale. */
    public void record(StoredTrial trial) {
        String key = trial.key();
        if (passed(key).isPresent() && !stale.remove(key) && trial.outcome() instanceof Outcome.Measured) {
            ranked().map(StoredTrial::key)
                    .filter(other -> !other.equals(key))
                    .limit(Job.TimingBaseline.MAX_REMEASURED)
                    .forEach(stale::add);
        }
        added += contains(key) ? 0 : 1;
        changedSinceFinal = true;
        restore(trial);
    }

    /**
     * Records a final among trials that passed, and makes the one that {@link #rank} gives the winner.
     *
     * @param rounds each finalist's nanoseconds a call in each round
     */
    public void recordFinal(
            Map<String, Outcome.Measured> finalists, Map<String, List<Double>> rounds, List<String> warnings) {
        changedSinceFinal = false;
    }

    /** Records why no candidate can be judged. */
    public void recordObstacle(String reason) {
        obstacle = Optional.of(reason);
    }

    /** A candidate's key for each worker that was lost with it. Only a cluster loses workers. */
    List<String> losses() {
        return List.of();
    }

    void recordLoss(String key, String worker) {}

    /** Of candidates whose outcomes are still to come. */
    final void markStale(Collection<String> keys) {
        stale.addAll(keys);
    }

    public final boolean hasStale() {
        return !stale.isEmpty();
    }

    /** The fastest stale trials, which stay so until they are recorded again. The others keep their scores. */
    final List<StoredTrial> selectStale(long limit) {
        List<StoredTrial> selected = ranked().filter(trial -> stale.contains(trial.key()))
                .limit(limit)
                .toList();
        stale.retainAll(selected.stream().map(StoredTrial::key).toList());
        return selected;
    }

    public boolean needsFinal() {
        return hasBest() && obstacle.isEmpty() && (changedSinceFinal || !hasFinal());
    }

    /** The stored winner's trial, some of the fastest, and the default's, as far as they have passed. */
    final Stream<StoredTrial> finalists(int fastest) {
        return Streams.concat(
                        incumbentKey().flatMap(this::passed).stream(),
                        ranked().limit(fastest),
                        defaultKey().flatMap(this::passed).stream())
                .distinct();
    }

    protected final Ranking rank(Map<String, List<Double>> rounds) {
        return Ranking.of(
                rounds, incumbentKey(), Comparator.comparing(this::configuration, Ranking.simplestFirst(defaults)));
    }

    /** The winner of a final as the database stores it, which may be under another key. */
    public final Winner winnerOf(
            Subject subject,
            Winner.Origin origin,
            Map<String, Outcome.Measured> finalists,
            Map<String, List<Double>> rounds,
            List<String> warnings,
            UnaryOperator<String> storedKey) {
        Ranking result = rank(rounds);
        Outcome.Measured measured = requireNonNull(finalists.get(result.winner()));
        return new Winner(
                subject,
                storedKey.apply(result.winner()),
                configuration(result.winner()).values(),
                measured,
                result.time().including(measured.medianNanos()),
                result.ties().stream().map(key -> configuration(key).values()).toList(),
                Optional.of(result.rule()),
                origin,
                size(),
                digest(trials()),
                Stream.concat(warnings.stream(), result.warnings().stream()).toList());
    }

    static String digest(List<StoredTrial> trials) {
        return Keys.of(trials.stream().map(StoredTrial::key).sorted().toArray(String[]::new));
    }

    public final boolean contains(String key) {
        return trials.containsKey(key);
    }

    public final Optional<StoredTrial> passed(String key) {
        return Optional.ofNullable(trials.get(key)).filter(trial -> trial.outcome() instanceof Outcome.Measured);
    }

    /** The trials that passed, fastest first. */
    public final Stream<StoredTrial> ranked() {
        return ranking.stream();
    }

    final boolean hasBest() {
        return !ranking.isEmpty();
    }

    public final List<StoredTrial> trials() {
        return List.copyOf(trials.values());
    }

    public final int size() {
        return trials.size();
    }

    /** How many of the trials were recorded, and not restored. */
    public final int added() {
        return added;
    }

    /** How many candidates took down their workers. */
    final int lost() {
        return lost;
    }

    public final Optional<String> obstacle() {
        return obstacle;
    }

    static OptionalDouble score(Outcome outcome) {
        return outcome instanceof Outcome.Measured measured
                ? OptionalDouble.of(measured.score())
                : OptionalDouble.empty();
    }
}
