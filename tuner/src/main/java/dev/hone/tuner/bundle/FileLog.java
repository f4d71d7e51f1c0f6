package dev.hone.tuner.bundle;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import dev.hone.model.Outcome;
import dev.hone.results.StoredTrial;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.tuning.TrialLog;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The trials of one of a bundle's tasks, kept in the results file. It changes only by replaying that file's events, new
 * ones included, so a session can end at any point.
 */
final class FileLog extends TrialLog {
    private final BundleTask task;
    private final int index;
    private final Supplier<Duration> jobTime;
    private final Consumer<ResultRecord.Event> file;
    private final Map<String, Configuration> configurations = new HashMap<>();
    private final SequencedSet<String> untried = new LinkedHashSet<>();

    private Optional<String> winner;
    private Optional<Duration> lastFinal = Optional.empty();
    private Duration longestTrial = Duration.ZERO;

    /**
     * For the task at an index of the file's heading.
     *
     * @param jobTime how long the job under way has run
     * @param file writes an event, and once it is on disk passes it to {@link #replay}
     */
    FileLog(BundleTask task, int index, Supplier<Duration> jobTime, Consumer<ResultRecord.Event> file) {
        super(new Configuration(task.defaults()));
        this.task = task;
        this.index = index;
        this.jobTime = jobTime;
        this.file = file;
        winner = task.winner();
        for (BundleTask.Entry entry : task.candidates()) {
            configurations.put(entry.key(), new Configuration(entry.configuration()));
            // A bundle has only the score of an earlier trial, and nothing else of it is read.
            entry.score()
                    .ifPresentOrElse(
                            score -> restore(trial(entry.key(), new Outcome.Measured(score, score, score, "", "", ""))),
                            () -> untried.add(entry.key()));
        }
    }

    /** One that only replays. */
    FileLog(BundleTask task) {
        this(task, 0, () -> Duration.ZERO, _ -> {});
    }

    @Override
    public void record(StoredTrial trial) {
        file.accept(new ResultRecord.Trial(index, jobTime(), trial.key(), trial.outcome()));
    }

    @Override
    public void recordFinal(
            Map<String, Outcome.Measured> finalists, Map<String, List<Double>> rounds, List<String> warnings) {
        List<ResultRecord.Finalist> records = finalists.entrySet().stream()
                .map(each -> new ResultRecord.Finalist(
                        each.getKey(), each.getValue(), requireNonNull(rounds.get(each.getKey()))))
                .toList();
        file.accept(new ResultRecord.Final(index, jobTime(), records, warnings));
    }

    @Override
    public void recordObstacle(String reason) {
        file.accept(new ResultRecord.Obstacle(index, jobTime(), reason));
    }

    void replay(ResultRecord.Event event) {
        switch (event) {
            case ResultRecord.Trial trial -> {
                super.record(trial(trial.key(), trial.outcome()));
                untried.remove(trial.key());
                winner = winner.filter(key -> passed(key).isPresent());
                longestTrial = Comparators.max(longestTrial, trial.took());
            }
            case ResultRecord.Final held -> {
                super.recordFinal(held.outcomes(), held.rounds(), held.warnings());
                winner = Optional.of(rank(held.rounds()).winner());
                lastFinal = Optional.of(held.took());
            }
            case ResultRecord.Obstacle obstacle -> super.recordObstacle(obstacle.reason());
        }
    }

    StoredTrial trial(String key, Outcome outcome) {
        return new StoredTrial(key, configuration(key).values(), outcome);
    }

    @Override
    protected Optional<String> incumbentKey() {
        return winner;
    }

    @Override
    protected Optional<String> defaultKey() {
        return task.candidates().stream()
                .filter(entry -> entry.configuration().equals(task.defaults()))
                .map(BundleTask.Entry::key)
                .findFirst();
    }

    @Override
    protected Configuration configuration(String key) {
        return requireNonNull(configurations.get(key));
    }

    @Override
    protected boolean hasFinal() {
        return lastFinal.isPresent();
    }

    BundleTask task() {
        return task;
    }

    /** The keys of the candidates that have no trial, in the bundle's order. */
    SequencedSet<String> untried() {
        return untried;
    }

    boolean needsTrials() {
        return obstacle().isEmpty() && (hasStale() || !untried.isEmpty());
    }

    boolean isFinished() {
        return !needsTrials() && !needsFinal();
    }

    Duration jobTime() {
        return jobTime.get();
    }

    Optional<Duration> lastFinal() {
        return lastFinal;
    }

    Duration longestTrial() {
        return longestTrial;
    }
}
