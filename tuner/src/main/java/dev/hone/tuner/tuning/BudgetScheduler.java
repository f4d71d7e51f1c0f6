package dev.hone.tuner.tuning;

import dev.hone.model.Job;
import dev.hone.tuner.config.Profile;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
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

    /** The timing of all finals together takes at most this part of a budget. */
    private static final int FINALS_SHARE = 4;

    /** About how often a final calls each finalist, however slow that is. */
    private static final int FINAL_CALLS = 20;

    /** Timing takes this many times what is asked for, with its warm-up. */
    private static final double WARM_UP = 1.25;

    /** Finals are given this many times their estimate. What one does not use goes back to the other plans' searches. */
    private static final double MARGIN = 1.2;

    /** A run that will take this many times its budget says so. It is below the 10% promised, since estimates err. */
    private static final double OVERRUN = 1.05;

    /** It says so again if the estimate moves by this factor. */
    private static final double REVISION = 1.25;

    /** For each worker, before any trial has shown how long one takes. */
    private static final int FIRST_TRIALS = 2;

    /** What one plan's search has cost and gained. Time counts against the plan whose turn it is. */
    final class Slot {
        private long spent;
        private long sinceGain;
        private long opened = -1;
        private long compiledAhead;
        private long firstTrial;
        private long finalBegan = -1;
        private double finalTiming;
        private boolean stored;
        private int measured;
        private int passed;
        private double best = Double.POSITIVE_INFINITY;
        private double weight = 1;
        private boolean exported = true;
        private boolean assembled;
        private double checkedSizes;

        /** Says that the plan is a stage, and so has no part in the export. */
        void markStage() {
            exported = false;
            costs.markStage();
        }

        /** Says that the plan is not searched, and gets one more trial once its stages are tuned. */
        void markAssembled() {
            assembled = true;
            weight = 0;
        }

        /** Says that the plan is an anchor, which pays for checking its range at some sizes. */
        void markAnchor(double sizes) {
            checkedSizes += sizes;
        }

        /** Makes its turns a part of the usual length. */
        void weigh(double part) {
            weight = part;
        }

        /** How long it has gone without a gain, on the scale of a plan whose turns have the usual length. */
        private double idle() {
            return weight == 0 ? Double.POSITIVE_INFINITY : (double) sinceGain / weight;
        }

        private boolean awaitsFirstTurn() {
            return spent == 0 && weight > 0;
        }

        /** Says that the plan has a winner from an earlier run. */
        void markStored() {
            stored = true;
        }

        /** Whether a budget may end before the plan's first job, and lose nothing. */
        boolean isOptional() {
            return stored && budget != Long.MAX_VALUE;
        }

        /** A result of an earlier run sets the mark, and costs nothing. */
        void recall(OptionalDouble score) {
            best = Math.min(best, score.orElse(best));
            passed += score.isPresent() ? 1 : 0;
        }

        void count(OptionalDouble score) {
            measured++;
            passed += score.isPresent() ? 1 : 0;
            if (score.isPresent() && score.getAsDouble() < GAIN * best) {
                best = score.getAsDouble();
                sinceGain = 0;
            }
        }

        /** Hears that a worker has been given one of the plan's jobs. */
        void began(Job job, long now) {
            opened = opened < 0 ? now : opened;
            if (job instanceof Job.Compare compare) {
                finalBegan = finalBegan < 0 ? now : finalBegan;
                finalTiming += timing(compare.time(), compare.finalists().size());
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
            if (firstTrial == 0) {
                return 1;
            }
            if (measured <= workers || spent == 0) {
                return (long) FIRST_TRIALS * workers;
            }
            double rate = (measured - 1.0) / (double) spent;
            return Math.min(Math.round(rate * (searchEnd - now)), Math.max(workers, Math.round(rate * turn * weight)));
        }

        /** Whether the finals that are still to come would leave time for one more. */
        boolean hasSpareTime() {
            return charged < searchEnd;
        }

        /**
         * How long a final is timed. A lone finalist's time decides nothing, so all such finals share the time of one.
         * None is shorter than a trial.
         */
        Duration finalTime(int finalists) {
            long finals = profile.finalsTime().toNanos();
            long share = Math.min(finalists == 1 ? finals : Long.MAX_VALUE, budget / FINALS_SHARE) / slots.size();
            return Duration.ofNanos(
                    Math.min(finals, Math.max(share, profile.trialTime().toNanos())));
        }

        private double timing(Duration time, int finalists) {
            double calls = Double.isFinite(best) ? FINAL_CALLS * finalists * best : 0;
            return Math.max(WARM_UP * (double) time.toNanos(), calls);
        }

        private double firstTrialCost() {
            return firstTrial > 0 ? (double) firstTrial : costs.firstTrial();
        }

        /** What a plan that is not done still needs, if it is searched no further. */
        private double closing() {
            // A stage with one trial has no final.
            if ((stored && opened < 0) || (!exported && passed < 2)) {
                return 0;
            }
            int finalists = Math.clamp(passed, assembled ? 2 : 1, Math.max(2, profile.finalists()));
            return (assembled ? firstTrialCost() : 0)
                    + costs.finalChecks(firstTrialCost())
                    + timing(finalTime(finalists), finalists);
        }

        private double opening() {
            return stored || opened >= 0 ? 0 : Math.max(0, costs.firstTrial() - (double) compiledAhead);
        }
    }

    private final Profile profile;
    private final long budget;
    private final List<Slot> slots;
    private final FixedCosts costs;
    private List<Integer> compiling = List.of();
    private long searchEnd;
    private long turn;
    private int current;
    private long charged;
    private double needed;
    private double announced;

    /** Whether the last job was a first trial, which is no part of a turn. */
    private boolean inFirstTrials = true;

    BudgetScheduler(Profile profile, int plans) {
        this.profile = profile;
        budget = profile.budget().map(Duration::toNanos).orElse(Long.MAX_VALUE);
        slots = Stream.generate(Slot::new).limit(plans).toList();
        costs = new FixedCosts(plans);
        searchEnd = budget;
    }

    Slot slot(int plan) {
        return slots.get(plan);
    }

    /** Hears that the only worker compiles for these plans until the next call of {@link #order}. */
    void compilesAhead(List<Integer> plans) {
        compiling = List.copyOf(plans);
    }

    /** The plans that are not done. Each gets the workers that those before it cannot use. */
    List<Integer> order(long now, int workers, IntPredicate done) {
        List<Integer> open =
                IntStream.range(0, slots.size()).filter(done.negate()).boxed().toList();
        if (budget == Long.MAX_VALUE || open.isEmpty()) {
            return open;
        }
        charge(now, done);
        reserve(now, workers, open.stream().map(this::slot).toList());

        List<Integer> byPriority = open.stream()
                .sorted(Comparator.comparing((Integer plan) -> !slot(plan).awaitsFirstTurn())
                        .thenComparingDouble(plan -> slot(plan).idle()))
                .toList();
        Slot next = slot(byPriority.getFirst());
        long unbegun =
                open.stream().filter(plan -> slot(plan).awaitsFirstTurn()).count();
        boolean crowded = unbegun > 0
                && searchEnd - now <= (unbegun + 1) * turn
                && slot(current).spent >= slot(current).weight * turn / 2;
        if (done.test(current) || slot(current).idle() >= next.idle() + turn || crowded) {
            current = byPriority.getFirst();
        }
        // Shapes are often listed by size. In the order of their reversed bits, the first few are a fair sample.
        List<Integer> unopened = open.stream()
                .filter(plan -> slot(plan).firstTrial == 0)
                .sorted(Comparator.comparing(Integer::reverse, Integer::compareUnsigned))
                .toList();
        inFirstTrials = unopened.stream().anyMatch(plan -> slot(plan).opened < 0);
        return Stream.of(
                        inFirstTrials ? earlyFinal(now, open) : List.<Integer>of(),
                        unopened,
                        List.of(current),
                        byPriority)
                .flatMap(List::stream)
                .distinct()
                .toList();
    }

    /** If the budget seems too short, a few finals are held ahead of the other first trials, to find out. */
    private List<Integer> earlyFinal(long now, List<Integer> open) {
        return open.stream()
                .filter(plan -> now >= searchEnd
                        && costs.knowsFirstTrials()
                        && !costs.knowsFinals()
                        && slot(plan).firstTrial > 0)
                .sorted(Comparator.comparing((Integer plan) -> slot(plan).finalBegan < 0)
                        .thenComparingLong(plan -> -slot(plan).opened))
                .limit(1)
                .toList();
    }

    private void charge(long now, IntPredicate done) {
        compiling.forEach(plan -> slot(plan).compiledAhead = (now - charged) / compiling.size());
        compiling = List.of();
        if (!inFirstTrials) {
            slot(current).spent += now - charged;
            slot(current).sinceGain += now - charged;
        }
        charged = now;
        for (int plan = 0; plan < slots.size(); plan++) {
            Slot slot = slot(plan);
            if (slot.firstTrial == 0 && slot.measured > 0) {
                slot.firstTrial = Math.max(1, now - slot.opened + slot.compiledAhead);
                costs.addFirstTrial(slot.firstTrial);
            }
            if (slot.finalBegan >= 0 && slot.firstTrial > 0 && done.test(plan)) {
                costs.addFinal(slot.firstTrial, Math.max(0, (double) (now - slot.finalBegan) - slot.finalTiming));
                slot.finalBegan = -1;
            }
        }
    }

    /** Keeps time for what cannot be skipped. The workers share all of it but the export. */
    private void reserve(long now, int workers, List<Slot> open) {
        int sharers = Math.min(workers, open.size());
        double opening = open.stream().mapToDouble(Slot::opening).sum() / sharers;
        double closing = Math.max(
                open.stream().mapToDouble(Slot::closing).sum() / sharers,
                open.stream().mapToDouble(Slot::closing).max().orElseThrow());
        double export = slots.stream()
                .filter(slot -> slot.exported)
                .mapToDouble(slot -> costs.export(slot.firstTrialCost())
                        + (slot.stored && slot.measured == 0
                                ? 0
                                : slot.checkedSizes * costs.checkedSize(slot.firstTrialCost())))
                .sum();
        // One first trial says too little of the others to stop a search for.
        searchEnd = budget - (long) ((costs.knowsFirstTrials() ? opening : 0) + MARGIN * closing + export);

        double fixed = slots.stream()
                        .mapToDouble(slot -> slot.firstTrialCost() + slot.closing())
                        .sum()
                / Math.min(workers, slots.size());
        double weights =
                Math.max(1, slots.stream().mapToDouble(slot -> slot.weight).sum());
        turn = Math.max(1, (long) (((double) budget - fixed - export) / weights / TURNS));
        // With one or two plans, or with stages, an estimate that waited for a final would come too late.
        if (costs.knowsFirstTrials()
                && (costs.knowsFinals() || slots.size() <= 2 || slots.stream().anyMatch(slot -> !slot.exported))) {
            needed = (double) now + opening + closing + export;
        }
    }

    /** What the whole run will take at least, if that is beyond its budget or was said to be, and is news. */
    Optional<Duration> overrun() {
        boolean isNews = announced == 0
                ? needed > OVERRUN * (double) budget
                : needed > REVISION * announced || announced > REVISION * needed;
        if (!isNews) {
            return Optional.empty();
        }
        announced = needed > (double) budget ? needed : 0;
        return Optional.of(Duration.ofNanos((long) needed));
    }

    /** The part of the search's time that is gone, or of the run's while there is no search. Without a budget it is none. */
    double used(long now) {
        if (now < searchEnd && !inFirstTrials) {
            return (double) now / (double) searchEnd;
        }
        return needed == 0 ? 0 : Math.min(1, (double) now / Math.max(needed, (double) budget));
    }
}
