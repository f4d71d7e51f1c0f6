package dev.hone.bench;

import com.google.common.collect.Lists;
import dev.hone.results.Winner;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.tuning.TuningResult;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** How far apart the winners of independent tunings are. Each has its own seed and database. */
public final class Stability {
    private static final int TUNINGS = 5;
    private static final double MAX_SPREAD = 1.05;

    private Stability() {}

    /** Takes the kernels, an empty directory, a shape, the trials and the threads. */
    public static void main(String[] arguments) throws IOException {
        double spread;
        try (BenchMachine machine =
                new BenchMachine(Path.of(arguments[0]), Path.of(arguments[1]), Integer.parseInt(arguments[4]))) {
            List<TuningResult> results = new ArrayList<>();
            for (int seed = 0; seed < TUNINGS; seed++) {
                results.addAll(machine.runs()
                        .tune(List.of(Shape.parse(arguments[2])), Integer.parseInt(arguments[3]), seed)
                        .results());
            }
            List<Winner> winners =
                    Lists.transform(results, result -> result.winner().orElseThrow());
            List<Configuration> configurations =
                    Lists.transform(winners, winner -> new Configuration(winner.configuration()));
            List<Double> ratios = machine.sideBySide(results.getFirst().plan(), configurations);
            Configuration defaults = results.getFirst().plan().space().defaults();
            for (int seed = 0; seed < TUNINGS; seed++) {
                System.out.printf(
                        "seed %d: %.3f of the fastest, %s %s%n",
                        seed,
                        ratios.get(seed),
                        configurations.get(seed).differenceFrom(defaults),
                        String.join("; ", winners.get(seed).warnings()));
            }
            spread = Collections.max(ratios);
        }
        System.out.printf("the winners lie within %.1f%% (target 5%%)%n", 100 * (spread - 1));
        System.exit(spread <= MAX_SPREAD ? 0 : 1);
    }
}
