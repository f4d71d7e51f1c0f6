package dev.hone.tuner.campaign;

import dev.hone.tuner.project.Profile;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalDouble;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Decides which plan the workers turn to. With no budget that is the first that is not done. Under one, a plan keeps
 * them for as long as it gains, and then they go to the plan that has gone least long without a gain.
 */
final class Timetable {
    /** A smaller step may be noise. */
    private static final double GAIN = 0.98;

    /** A turn without a gain takes this part of a plan's equal share. */
    private static final int TURNS = 3;

    /** A final and the export's check prepare more inputs, and so take about this many times a plan's first trial. */
    private static final int CLOSING_COST = 2;

    /** For each worker, before any trial has shown how long one takes. */
    private static final int FIRST_TRIALS = 2;

    /** What one plan's search has cost and gained. Time counts against the plan whose turn it is. */
    final class Slot {
        private long spent;
        private long barren;
        private long firstTrial;
        private int measured;
        private double best = Double.POSITIVE_INFINITY;

        /** A result of an earlier run sets the mark, and costs nothing. */
        void recall(OptionalDouble score) {
            best = Math.min(best, score.orElse(best));
        }

        void count(OptionalDouble score) {
            measured++;
            if (score.isPresent() && score.getAsDouble() < GAIN * best) {
                best = score.getAsDouble();
                barren = 0;
            }
        }

        /** How many are likely to fit in a turn, and in what is left of the search. Those under way are among them. */
        long trialsLeft(long now, int workers) {
            if (budget == Long.MAX_VALUE) {
                return Long.MAX_VALUE;
            }
            if (now >= searchEnd) {
                return 0;
            }
            if (measured <= workers || spent <= firstTrial) {
                return (long) FIRST_TRIALS * workers;
            }
            double rate = (measured - 1.0) / (spent - firstTrial);
            return Math.min(Math.round(rate * (searchEnd - now)), Math.max(workers, Math.round(rate * turn)));
        }
    }

    private final long budget;
    private final long finals;
    private final long turn;
    private final List<Slot> slots;
    private long searchEnd;
    private int current;
    private long charged = -1;

    Timetable(Profile profile, int plans) {
        budget = profile.budget().map(Duration::toNanos).orElse(Long.MAX_VALUE);
        finals = profile.finalsTime().toNanos();
        turn = budget / Math.max(1, plans) / TURNS;
        slots = Stream.generate(Slot::new).limit(plans).toList();
        searchEnd = budget;
    }

    Slot slot(int plan) {
        return slots.get(plan);
    }

    /** The plans that are not done. Each gets the workers that those before it cannot use. */
    List<Integer> order(long now, IntPredicate done) {
        List<Integer> open =
                IntStream.range(0, slots.size()).filter(done.negate()).boxed().toList();
        if (budget == Long.MAX_VALUE || open.isEmpty()) {
            return open;
        }
        charge(now);
        double closing = open.stream()
                .mapToDouble(plan -> (double) CLOSING_COST * slot(plan).firstTrial + (double) finals)
                .sum();
        searchEnd = budget - (long) Math.min(budget / 2.0, closing);

        List<Integer> neediest = open.stream()
                .sorted(Comparator.comparing((Integer plan) -> slot(plan).spent > 0)
                        .thenComparingLong(plan -> slot(plan).barren))
                .toList();
        Slot next = slot(neediest.getFirst());
        long unbegun = open.stream().filter(plan -> slot(plan).spent == 0).count();
        boolean crowded = unbegun > 0 && searchEnd - now <= (unbegun + 1) * turn && slot(current).spent >= turn / 2;
        if (done.test(current) || slot(current).barren >= next.barren + turn || crowded) {
            current = neediest.getFirst();
        }
        return Stream.concat(Stream.of(current), neediest.stream()).distinct().toList();
    }

    private void charge(long now) {
        Slot slot = slot(current);
        long nanos = charged < 0 ? 0 : now - charged;
        charged = now;
        slot.spent += nanos;
        slot.barren += nanos;
        if (slot.firstTrial == 0 && slot.measured > 0) {
            slot.firstTrial = slot.spent;
            slot.barren = 0;
        }
    }

    /** The part of the search's time that is gone, which without a budget is none. */
    double used(long now) {
        return Math.min(1, (double) now / Math.max(1, searchEnd));
    }
}
