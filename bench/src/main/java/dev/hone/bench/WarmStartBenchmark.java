package dev.hone.bench;

import dev.hone.model.Outcome;
import dev.hone.results.StoredTrial;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.tuning.TuningResult;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.stream.Stream;

/** How many trials the later shapes of a sweep need, against searches that know nothing. */
public final class WarmStartBenchmark {
    /** One layer's weights, at a growing number of rows. */
    private static final List<Shape> SHAPES = Stream.of(16, 24, 32, 48, 64, 96, 128, 192, 256, 384)
            .map(rows -> Shape.parse("M=" + rows + ",N=768,K=768"))
            .toList();

    private static final double NEAR = 1.05;

    private WarmStartBenchmark() {}

    /** Takes the kernels, an empty directory, the trials for each shape and the seed. */
    public static void main(String[] arguments) throws IOException {
        int trials = Integer.parseInt(arguments[2]);
        long seed = Long.parseLong(arguments[3]);
        int coldSum = 0;
        int warmSum = 0;
        try (BenchMachine machine = new BenchMachine(Path.of(arguments[0]), Path.of(arguments[1]), 1)) {
            List<TuningResult> sweep = machine.runs().tune(SHAPES, trials, seed).results();
            System.out.println(
                    "| Shape | Default's time / best time | Trials, cold start | Trials, warm start |\n|---|--:|--:|--:|");
            for (int index = 1; index < SHAPES.size(); index++) {
                TuningResult warmResult = sweep.get(index);
                SequencedMap<Integer, Configuration> warm = leaders(warmResult);
                SequencedMap<Integer, Configuration> cold = leaders(machine.runs()
                        .tune(List.of(SHAPES.get(index)), trials, seed)
                        .results()
                        .getFirst());
                List<Configuration> all = new ArrayList<>(cold.values());
                all.addAll(warm.values());
                List<Double> ratios = machine.sideBySide(warmResult.plan(), all);
                int coldNeeds = needs(cold, ratios.subList(0, cold.size()), trials);
                int warmNeeds = needs(warm, ratios.subList(cold.size(), all.size()), trials);
                System.out.printf(
                        "| %s | %.2f | %d | %d |%n", SHAPES.get(index), ratios.getFirst(), coldNeeds, warmNeeds);
                coldSum += coldNeeds;
                warmSum += warmNeeds;
            }
        }
        System.out.printf("| Sum | | %d | %d |%n", coldSum, warmSum);
        System.out.printf("the sweep needs %.2f of the trials (target a third)%n", (double) warmSum / coldSum);
        System.exit(3 * warmSum <= coldSum ? 0 : 1);
    }

    /** Each configuration that was the best so far, by the number of its trial. */
    private static SequencedMap<Integer, Configuration> leaders(TuningResult result) {
        SequencedMap<Integer, Configuration> leaders = new LinkedHashMap<>();
        double best = Double.POSITIVE_INFINITY;
        for (int index = 0; index < result.trials().size(); index++) {
            StoredTrial trial = result.trials().get(index);
            if (trial.outcome() instanceof Outcome.Measured measured && measured.score() < best) {
                best = measured.score();
                leaders.put(index + 1, new Configuration(trial.configuration()));
            }
        }
        return leaders;
    }

    /** A search that never came near counts as all its trials. */
    private static int needs(Map<Integer, Configuration> leaders, List<Double> ratios, int trials) {
        List<Integer> numbers = List.copyOf(leaders.keySet());
        for (int index = 0; index < numbers.size(); index++) {
            if (ratios.get(index) <= NEAR) {
                return numbers.get(index);
            }
        }
        return trials;
    }
}
