package dev.hone.tuner.bundle;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.tuning.Ranking;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Where one lot stands. It follows from the results file's events alone, so a session can end at any point. */
final class TaskState {
    private final BundleTask task;
    private final Map<String, Configuration> configurations = new HashMap<>();
    private final SequencedSet<String> waiting = new LinkedHashSet<>();

    /** Of those that have passed. */
    private final Map<String, Double> scores = new HashMap<>();

    private final Map<String, Failure> rejections = new LinkedHashMap<>();
    private final Set<String> remeasured = new HashSet<>();

    private Optional<String> winner;
    private Optional<String> obstacle = Optional.empty();
    private Optional<Duration> lastFinal = Optional.empty();
    private Duration longestTrial = Duration.ZERO;
    private boolean decided;
    private int tried;

    TaskState(BundleTask task) {
        this.task = task;
        winner = task.winner();
        for (BundleTask.Entrant entrant : task.candidates()) {
            configurations.put(entrant.key(), new Configuration(entrant.configuration()));
            entrant.score()
                    .ifPresentOrElse(score -> scores.put(entrant.key(), score), () -> waiting.add(entrant.key()));
        }
    }

    void learn(ResultRecord.Event event) {
        switch (event) {
            case ResultRecord.Trial trial -> {
                boolean asked = waiting.remove(trial.key());
                if (!scores.containsKey(trial.key())) {
                    tried += asked ? 1 : 0;
                } else if (trial.outcome() instanceof Outcome.Measured) {
                    remeasured.add(trial.key());
                    if (!asked) {
                        remeasureAllBut(trial.key());
                    }
                }
                decided = false;
                longestTrial = Collections.max(List.of(longestTrial, trial.took()));
                switch (trial.outcome()) {
                    case Outcome.Measured measured -> scores.put(trial.key(), measured.score());
                    case Outcome.Rejected(Failure failure) -> {
                        scores.remove(trial.key());
                        rejections.put(trial.key(), failure);
                    }
                }
                winner = winner.filter(scores::containsKey);
            }
            case ResultRecord.Final held -> {
                winner = Optional.of(verdict(held).winner());
                lastFinal = Optional.of(held.took());
                decided = true;
            }
            case ResultRecord.Obstacle stop -> obstacle = Optional.of(stop.reason());
        }
    }

    /** A partner's score has proved stale, and the others were built on it. */
    private void remeasureAllBut(String partner) {
        ranked().map(Map.Entry::getKey)
                .filter(key -> !key.equals(partner))
                .limit(Job.Partner.MAX_REMEASURED)
                .toList()
                .reversed()
                .forEach(waiting::addFirst);
    }

    /** Whether a later score has replaced the candidate's first. */
    boolean wasRemeasured(String key) {
        return remeasured.contains(key);
    }

    Ranking verdict(ResultRecord.Final held) {
        return Ranking.of(
                held.finalists().stream()
                        .collect(Collectors.toMap(ResultRecord.Finalist::key, ResultRecord.Finalist::rounds)),
                winner,
                Comparator.comparing(this::configuration, Ranking.plainestFirst(new Configuration(task.defaults()))));
    }

    Configuration configuration(String key) {
        return requireNonNull(configurations.get(key));
    }

    BundleTask task() {
        return task;
    }

    /** The key of the next candidate to measure. */
    Optional<String> next() {
        return obstacle.isPresent() ? Optional.empty() : waiting.stream().findFirst();
    }

    /** The keys and scores of those that have passed, fastest first. */
    Stream<Map.Entry<String, Double>> ranked() {
        return scores.entrySet().stream()
                .sorted(Map.Entry.<String, Double>comparingByValue().thenComparing(Map.Entry.comparingByKey()));
    }

    boolean hasPassed(String key) {
        return scores.containsKey(key);
    }

    /** The winner so far, which only one that beats it replaces, some of the fastest, and the default if it passed. */
    List<String> finalists(int fastest) {
        Stream<String> standard = task.candidates().stream()
                .filter(entrant -> entrant.configuration().equals(task.defaults()))
                .map(BundleTask.Entrant::key)
                .filter(this::hasPassed);
        return Streams.concat(winner.stream(), ranked().limit(fastest).map(Map.Entry::getKey), standard)
                .distinct()
                .toList();
    }

    boolean needsFinal() {
        return !decided && !scores.isEmpty() && obstacle.isEmpty();
    }

    boolean isFinished() {
        return next().isEmpty() && !needsFinal();
    }

    Optional<String> winner() {
        return winner;
    }

    /** By the configuration's text. */
    Map<String, Failure> rejections() {
        Map<String, Failure> named = new LinkedHashMap<>();
        rejections.forEach((key, failure) -> named.put(configuration(key).toString(), failure));
        return named;
    }

    Optional<String> obstacle() {
        return obstacle;
    }

    /** How long the last final took. */
    Optional<Duration> lastFinal() {
        return lastFinal;
    }

    Duration longestTrial() {
        return longestTrial;
    }

    int tried() {
        return tried;
    }

    /** How many have not been tried. */
    int waiting() {
        return Sets.difference(waiting, scores.keySet()).size();
    }
}
