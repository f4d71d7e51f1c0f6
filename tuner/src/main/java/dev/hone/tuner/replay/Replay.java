package dev.hone.tuner.replay;

import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.search.PriorResults;
import dev.hone.tuner.search.Search;
import dev.hone.tuner.search.Strategy;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** Runs the search that tunes, with recorded times in place of measurements. A failure costs a trial. */
public record Replay(Strategy strategy, int trials) {
    /** As in tuning, this many are proposed before any of their results is known. */
    private static final int BATCH = 8;

    private static final double NEAR_BEST = 1.05;

    /**
     * How one search did.
     *
     * @param fractionOfBest the best recorded time over the best found, or 0 if every trial failed
     * @param trialsToNearBest how many trials it took to come within 5% of the best recorded time
     */
    public record Evaluation(double fractionOfBest, OptionalInt trialsToNearBest) {}

    /** Each related space is searched first, on its own, and the search is told what that found. */
    public Evaluation judge(Recording recording, List<Recording> related, long seed) {
        List<PriorResults> priorResults = related.stream()
                .map(other -> new PriorResults(search(other, List.of(), ~seed)))
                .toList();
        double best = Double.POSITIVE_INFINITY;
        OptionalInt nearBest = OptionalInt.empty();
        int tried = 0;
        for (OptionalDouble time : search(recording, priorResults, seed).values()) {
            tried++;
            best = Math.min(best, time.orElse(best));
            if (nearBest.isEmpty() && best <= NEAR_BEST * recording.best()) {
                nearBest = OptionalInt.of(tried);
            }
        }
        return new Evaluation(recording.best() / best, nearBest);
    }

    /** In the order of the proposals. */
    private Map<Configuration, OptionalDouble> search(Recording recording, List<PriorResults> priorResults, long seed) {
        Search search = new Search(recording.space(), strategy, trials, seed);
        search.inform(priorResults);
        Map<Configuration, OptionalDouble> results = new LinkedHashMap<>();
        List<Configuration> batch;
        do {
            batch = Stream.generate(search::propose)
                    .limit(Math.min(BATCH, trials - results.size()))
                    .flatMap(Optional::stream)
                    .toList();
            for (Configuration configuration : batch) {
                OptionalDouble time = recording.time(configuration);
                results.put(configuration, time);
                search.learn(configuration, time);
            }
        } while (!batch.isEmpty());
        return results;
    }
}
