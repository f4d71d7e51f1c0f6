package dev.hone.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.model.HoneException;
import dev.hone.tuner.replay.Recording;
import dev.hone.tuner.replay.Replay;
import dev.hone.tuner.replay.Replay.Evaluation;
import dev.hone.tuner.search.Strategy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "replay", description = "Evaluate a search strategy on a table of recorded times. Needs no toolchain.")
final class ReplayCommand implements Callable<Integer> {
    @Parameters(
            paramLabel = "FILE",
            description =
                    "A CSV file with a column for each parameter and one named time or time_ms, a Kernel Tuner cache file, or a T4 results file. It may be gzipped.")
    Path file;

    @Option(
            names = "--parameters",
            paramLabel = "NAME",
            split = ",",
            description = "The columns of a CSV FILE that are parameters. Default: all but indices and measurements.")
    List<String> parameters = new ArrayList<>();

    @Option(names = "--strategy", paramLabel = "NAME", description = "One of ${COMPLETION-CANDIDATES}. Default: auto.")
    Strategy strategy = Strategy.AUTO;

    @Option(names = "--trials", paramLabel = "N", description = "Configurations that each search tries. Default: 100.")
    int trials = 100;

    @Option(names = "--seeds", paramLabel = "N", description = "How many searches to run. Default: 15.")
    int seeds = 15;

    @Option(names = "--seed", paramLabel = "N", description = "The first search's seed. Default: 0.")
    long seed;

    @Option(
            names = "--from",
            paramLabel = "FILE",
            description = "A related file, which is searched first to warm-start the search. Repeatable.")
    List<Path> from = new ArrayList<>();

    @Mixin
    Terminal terminal;

    @Override
    public Integer call() throws IOException {
        requirePositive("--trials", trials);
        requirePositive("--seeds", seeds);
        Recording recording = Recording.read(file, parameters, terminal::warn);
        List<Recording> related = new ArrayList<>();
        for (Path other : from) {
            related.add(Recording.read(other, List.of(), terminal::warn));
        }
        Replay replay = new Replay(strategy, trials);
        List<Evaluation> evaluations = IntStream.range(0, seeds)
                .mapToObj(index -> replay.judge(recording, related, seed + index))
                .toList();
        print(recording, evaluations);
        return 0;
    }

    private static void requirePositive(String option, int value) {
        if (value < 1) {
            throw HoneException.usage("%s must be at least 1, not %d".formatted(option, value));
        }
    }

    private void print(Recording recording, List<Evaluation> evaluations) {
        Set<String> names = recording.space().defaults().values().keySet();
        double[] fractions =
                evaluations.stream().mapToDouble(Evaluation::fractionOfBest).toArray();
        DoubleSummaryStatistics overall = Arrays.stream(fractions).summaryStatistics();
        Optional<Integer> medianTrials = medianTrials(evaluations);
        ObjectNode document = Terminal.object()
                .put("strategy", strategy.toString())
                .put("trials", trials)
                .put("seeds", seeds)
                .put("configurations", recording.space().size())
                .put("failures", recording.failures())
                .put("best_time", recording.best())
                .put("fraction_of_best", overall.getAverage())
                .put("median_trials_to_5_percent", medianTrials.orElse(null));
        names.forEach(document.putArray("parameters")::add);
        Arrays.stream(fractions).forEach(document.putArray("fractions")::add);
        String text = String.format(
                Locale.ROOT,
                """
                %s of %s, with %s and a best time of %s
                %s, %s, %s
                fraction of the best: %.3f (from %.3f to %.3f)
                median trials to within 5%% of the best: %s
                """,
                Terminal.count(recording.space().size(), "configuration"),
                String.join(", ", names),
                Terminal.count(recording.failures(), "failure"),
                recording.best(),
                strategy,
                Terminal.count(trials, "trial"),
                Terminal.count(seeds, "seed"),
                overall.getAverage(),
                overall.getMin(),
                overall.getMax(),
                medianTrials.map(Object::toString).orElse("more than " + trials));
        terminal.print(document, text);
    }

    /** Empty unless most searches came that near. */
    private static Optional<Integer> medianTrials(List<Evaluation> evaluations) {
        return evaluations.stream()
                .flatMapToInt(evaluation -> evaluation.trialsToNearBest().stream())
                .sorted()
                .skip(evaluations.size() / 2)
                .boxed()
                .findFirst();
    }
}
