package dev.hone.tuner.results;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.results.Listings;
import dev.hone.results.StoredTrial;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Picks trials by how they ended and by their configurations.
 *
 * @param statuses any of these, or all if there are none
 * @param best how many of each problem's trials to keep. With fewer than all, none is a rejected one
 */
public record TrialFilter(List<String> statuses, Map<String, String> values, int best) {
    private static final String PASSED = "passed";
    private static final String REJECTED = "rejected";

    /** The names that pick trials. */
    public static final class Statuses implements Iterable<String> {
        private static final List<String> ALL = Stream.concat(
                        Stream.of(PASSED, REJECTED),
                        Stream.of(Failure.Kind.values()).map(Failure.Kind::word))
                .toList();

        @Override
        public Iterator<String> iterator() {
            return ALL.iterator();
        }
    }

    public TrialFilter {
        for (String status : statuses) {
            if (!Statuses.ALL.contains(status)) {
                throw HoneException.usage(
                        "`%s` is not a status; those are %s".formatted(status, String.join(", ", Statuses.ALL)));
            }
        }
    }

    public static String status(StoredTrial trial) {
        return trial.failure().map(failure -> failure.kind().word()).orElse(PASSED);
    }

    boolean picks(Listings.Trial trial) {
        String status = status(trial.stored());
        return (statuses.isEmpty()
                        || statuses.contains(status)
                        || (statuses.contains(REJECTED) && !status.equals(PASSED)))
                && (best == Integer.MAX_VALUE || status.equals(PASSED))
                && trial.stored().configuration().entrySet().containsAll(values.entrySet());
    }

    /** The trials come fastest first. */
    List<Listings.Trial> leaders(List<Listings.Trial> trials) {
        Multiset<String> seen = HashMultiset.create();
        return trials.stream()
                .filter(trial -> seen.add(trial.problem(), 1) < best)
                .toList();
    }
}
