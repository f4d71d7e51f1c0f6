package dev.hone.tuner.tuning;

import dev.hone.tuner.config.Profile;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalDouble;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Decides which plan the workers turn to. With no budget that is the first that is not done. Under one, each plan's
 * first trial shows what its final will cost. After that a plan keeps the workers for as long as it gains, and then they
 * go to the plan that has gone least long without a gain.
 */
final class BudgetScheduler {
    /** A smaller step may be noise. */
    private static final double GAIN = 0.98;

    /** A turn without a gain takes this part of a plan's equal share. */
    private static final int TURNS = 3;

    /** A final and the export's check prepare more inputs, and so take about this many times a plan's first trial. */
    private static final int CLOSING_COST = 2;

    /** About how often a final calls each finalist, however slow that is. */
    private static final int FINAL_CALLS = 20;

    /** For each worker, before any trial has shown how long one takes. */
    private static final int FIRST_TRIALS = 2;

    /** What one plan's search has cost and gained. Time counts against the plan whose turn it is. */
    final class Slot {
        private long spent;
        private long sinceGain;
        private long opened = -1;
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
                sinceGain = 0;
            }
        }

        /** How many are likely to fit in a turn, and in what is left of the search. Those under way are among them. */
        long trialsLeft(long now, int workers) {
            if (budget == Long.MAX_VALUE) {
                return Long.MAX_VALUE;
            }
            opened = opened < 0 ? now : opened;
            if (now >= searchEnd) {
                return 0;
            }
            if (firstTrial == 0) {
                return 1;
            }
            if (measured <= workers || spent == 0) {
                return (long) FIRST_TRIALS * workers;
            }
            double rate = (measured - 1.0) / (double) spent;
            return Math.min(Math.round(rate * (searchEnd - now)), Math.max(workers, Math.round(rate * turn)));
        }

        /** Whether the finals that are still to come would leave time for one more. */
        boolean hasSpareTime() {
            return charged < searchEnd;
        }

        private double closing() {
            double calls = Double.isFinite(best) ? FINAL_CALLS * finalists * best : 0;
            return (double) CLOSING_COST * firstTrial + Math.max((double) finals, calls);
        }
    }

    private final long budget;
    private final long finals;
    private final int finalists;
    private final List<Slot> slots;
    private long searchEnd;
    private long turn;
    private int current;
    private long charged;

    /** Whether the last job was a first trial, which is no part of a turn. */
    private boolean inFirstTrials = true;

    BudgetScheduler(Profile profile, int plans) {
        budget = profile.budget().map(Duration::toNanos).orElse(Long.MAX_VALUE);
        finals = profile.finalsTime().toNanos();
        finalists = profile.finalists();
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
        searchEnd = budget
                - (long) open.stream().mapToDouble(plan -> slot(plan).closing()).sum();
        double fixed = slots.stream()
                .mapToDouble(slot -> (double) slot.firstTrial + slot.closing())
                .sum();
        turn = Math.max(1, (budget - (long) fixed) / slots.size() / TURNS);

        List<Integer> byPriority = open.stream()
                .sorted(Comparator.comparing((Integer plan) -> slot(plan).spent > 0)
                        .thenComparingLong(plan -> slot(plan).sinceGain))
                .toList();
        Slot next = slot(byPriority.getFirst());
        long unbegun = open.stream().filter(plan -> slot(plan).spent == 0).count();
        boolean crowded = unbegun > 0 && searchEnd - now <= (unbegun + 1) * turn && slot(current).spent >= turn / 2;
        if (done.test(current) || slot(current).sinceGain >= next.sinceGain + turn || crowded) {
            current = byPriority.getFirst();
        }
        List<Integer> unopened =
                open.stream().filter(plan -> slot(plan).firstTrial == 0).toList();
        inFirstTrials = unopened.stream().anyMatch(plan -> slot(plan).opened < 0);
        return Stream.of(unopened, List.of(current), byPriority)
                .flatMap(List::stream)
                .distinct()
                .toList();
    }

    private void charge(long now) {
        if (!inFirstTrials) {
            slot(current).spent += now - charged;
            slot(current).sinceGain += now - charged;
        }
        charged = now;
        for (Slot slot : slots) {
            if (slot.firstTrial == 0 && slot.measured > 0) {
                slot.firstTrial = Math.max(1, now - slot.opened);
            }
        }
    }

    /** The part of the search's time that is gone, which without a budget is none. */
    double used(long now) {
        return Math.min(1, (double) now / Math.max(1, searchEnd));
    }
}
