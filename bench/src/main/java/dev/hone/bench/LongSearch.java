package dev.hone.bench;

import dev.hone.codegen.schedule.Tunable;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.search.Search;
import dev.hone.tuner.search.Space;
import dev.hone.tuner.search.Strategy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Times a proposal and its result in a long search of 20 knobs, whose results come late and out of order. */
final class LongSearch {
    private static final List<String> VALUES = List.of("16", "4", "8", "24", "32", "64");
    private static final List<Integer> MARKS = List.of(200, 2000, 10_000, 20_000);

    public static void main(String[] arguments) {
        System.out.println("| Proposals outstanding | ms a trial, to 200 | To 2,000 | To 10,000 | To 20,000 |");
        System.out.println("|--:|--:|--:|--:|--:|");
        search(8);
        search(1600);
    }

    private static void search(int outstanding) {
        List<Tunable> knobs = IntStream.range(0, 20)
                .mapToObj(knob -> new Tunable("k." + knob, VALUES.subList(0, 2 + knob % 5)))
                .toList();
        Search search =
                new Search(new Space(List.of(new Configuration(new LinkedHashMap<>())), knobs), Strategy.AUTO, 0, 0);
        SplittableRandom random = new SplittableRandom(0);
        List<Configuration> pending = new ArrayList<>();
        System.out.print("| " + outstanding + " |");
        int done = 0;
        for (int mark : MARKS) {
            long start = System.nanoTime();
            for (int trial = done; trial < mark; trial++) {
                pending.add(search.propose().orElseThrow());
                if (pending.size() == outstanding) {
                    Collections.swap(pending, random.nextInt(outstanding), outstanding - 1);
                    Configuration finished = pending.removeLast();
                    search.learn(finished, OptionalDouble.of(score(finished) * random.nextDouble(0.99, 1.01)));
                }
            }
            System.out.printf(Locale.ROOT, " %.2f |", (System.nanoTime() - start) / 1e6 / (mark - done));
            done = mark;
        }
        System.out.println();
    }

    /** Each value of each knob has a cost of its own. */
    private static double score(Configuration configuration) {
        return 1
                + configuration.values().entrySet().stream()
                        .mapToDouble(entry -> new SplittableRandom(entry.hashCode()).nextDouble(0.1))
                        .sum();
    }
}
