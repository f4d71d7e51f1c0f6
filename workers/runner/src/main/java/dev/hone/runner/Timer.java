package dev.hone.runner;

import dev.hone.model.Report;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;

/** Times kernels in alternating blocks, so that drift in the machine's speed falls on all of them alike. */
final class Timer {
    /** Calls are batched until reading the clock, and entering native code, is a thousandth or so of a sample. */
    private static final long MIN_SAMPLE_NANOS = 40_000;

    private static final long BLOCK_NANOS = 1_000_000;

    /** Warming up goes on while a block is this much faster than the one halfway through. */
    private static final double STILL_SPEEDING_UP = 0.96;

    /**
     * A kernel warms up for at most the time that is asked for times this. All together take at least that time over this, so
     * that a slow rise in the clock rate shows.
     */
    private static final int WARM_UP_FACTOR = 4;

    /** A round that is this much slower than the kernel can be may be nothing but a stall, which fills a block. */
    private static final double STALL = 2;

    /** Such a round goes on for further blocks, until it has this many samples, or two that took longer than stalls do. */
    private static final int STALLED_SAMPLES = 5;

    private static final long STALLED_NANOS = 50_000_000;

    /** Even a kernel that seems to have no chance gets this many rounds, unless fewer leave no doubt or take long. */
    private static final int FIRST_ROUNDS = 3;

    private static final double HOPELESS = 3;
    private static final double CLEAR_LOSS = 1.25;
    private static final double NARROW_LOSS = 1.03;
    private static final int STEADY_ROUNDS = 5;

    private final List<Subject> subjects;
    private final LongSupplier untimed;
    private final long nanos;
    private final Request.TimingMode mode;
    private long spent;

    /**
     * Each kernel takes a number of calls and returns the nanoseconds that they took.
     *
     * @param untimed how long the kernels have spent so far between calls, which uses up time but is in no sample
     */
    Timer(List<LongUnaryOperator> kernels, LongSupplier untimed, Duration time, Request.TimingMode mode) {
        this.untimed = untimed;
        subjects = kernels.stream().map(Subject::new).toList();
        nanos = time.toNanos();
        this.mode = mode;
    }

    List<Timing> run() {
        subjects.forEach(Subject::warmUp);
        spent = 0;
        int rounds = 0;
        do {
            for (int turn = 0; turn < subjects.size(); turn++) {
                Subject subject = subjects.get((rounds + turn) % subjects.size());
                if (mode instanceof Request.TimingMode.Final
                        && excess(subject) > 0
                        && (rounds >= FIRST_ROUNDS || subject.used >= nanos)) {
                    subject.sitOut();
                } else {
                    subject.measureRound();
                }
            }
            rounds++;
        } while (!isDecided(rounds));
        return subjects.stream().map(Subject::timing).toList();
    }

    /**
     * How much longer than the leader a finalist has run, if it cannot win. Until the leader catches up it sits out, and
     * that time does not count, so that a slow default neither stretches a final nor takes the others' rounds.
     */
    private long excess(Subject subject) {
        Subject leader = Collections.min(subjects, Comparator.comparingDouble(each -> each.fastest));
        return subject.fastest > HOPELESS * leader.fastest ? Math.max(0, subject.used - leader.used) : 0;
    }

    private boolean isDecided(int rounds) {
        if (!(mode instanceof Request.TimingMode.Trial(double bar))) {
            return rounds >= Report.Finals.MIN_ROUNDS
                    && spent - subjects.stream().mapToLong(this::excess).sum() >= nanos;
        }
        double ratio = subjects.getFirst().timing().ratioTo(subjects.getLast().timing()) / bar;
        // Other work can stall a round or two, so a kernel is dropped early only if it loses at its fastest as well.
        double loss = Math.min(ratio, subjects.getFirst().fastest / subjects.getLast().fastest / bar);
        boolean mayBeStalled = subjects.getFirst().samples.size() < FIRST_ROUNDS && spent < STALLED_NANOS;
        if ((loss > HOPELESS && !mayBeStalled) || (loss > CLEAR_LOSS && rounds >= FIRST_ROUNDS)) {
            return true;
        }
        if (loss > NARROW_LOSS && rounds >= STEADY_ROUNDS && losesSteadily(rounds, bar)) {
            return true;
        }
        // A lucky sample must not make a new best, so one that may be ahead is measured for twice as long.
        int effort = loss < 1 && subjects.size() > 1 ? 2 : 1;
        return rounds >= 3 * effort && spent >= nanos * effort;
    }

    /** An equal kernel loses five rounds in a row by this margin less than one time in 32. */
    private boolean losesSteadily(int rounds, double bar) {
        List<Double> own = subjects.getFirst().rounds;
        List<Double> other = subjects.getLast().rounds;
        return IntStream.range(0, rounds)
                        .filter(round -> own.get(round) <= NARROW_LOSS * bar * other.get(round))
                        .count()
                <= (rounds - STEADY_ROUNDS) / 3;
    }

    private final class Subject {
        private final LongUnaryOperator kernel;
        private final List<Double> samples = new ArrayList<>();
        private final List<Double> rounds = new ArrayList<>();
        private long calls = 1;
        private double fastest = Double.POSITIVE_INFINITY;

        /** The time that its rounds have taken. */
        private long used;

        Subject(LongUnaryOperator kernel) {
            this.kernel = kernel;
        }

        void warmUp() {
            long start = spent;
            long minNanos = nanos / WARM_UP_FACTOR / subjects.size();
            List<Double> blocks = new ArrayList<>();
            do {
                blocks.add(Timing.median(block()));
            } while (spent - start < minNanos || (spent - start < WARM_UP_FACTOR * nanos && !isSettled(blocks)));
        }

        private static boolean isSettled(List<Double> blocks) {
            return blocks.size() >= 3 && blocks.getLast() >= STILL_SPEEDING_UP * blocks.get((blocks.size() - 1) / 2);
        }

        void measureRound() {
            long start = spent;
            List<Double> block = block();
            while (block.size() < (spent - start < STALLED_NANOS ? STALLED_SAMPLES : 2)
                    && Timing.median(kept(block)) > STALL * fastest) {
                block.addAll(block());
            }
            samples.addAll(kept(block));
            rounds.add(Timing.median(kept(block)));
            used += spent - start;
        }

        /** The first sample pays for what the previous kernel left: cold caches and sleeping threads. */
        private static List<Double> kept(List<Double> block) {
            return block.size() > 1 ? block.subList(1, block.size()) : block;
        }

        void sitOut() {
            rounds.add(rounds.getLast());
        }

        private List<Double> block() {
            List<Double> block = new ArrayList<>();
            long end = spent + BLOCK_NANOS;
            while (spent < end || block.isEmpty()) {
                long untimedBefore = untimed.getAsLong();
                long taken = kernel.applyAsLong(calls);
                long elapsed = taken + untimed.getAsLong() - untimedBefore;
                spent += elapsed;
                if (elapsed < MIN_SAMPLE_NANOS) {
                    calls *= 2;
                } else {
                    block.add((double) taken / calls);
                    fastest = Math.min(fastest, block.getLast());
                }
            }
            return block;
        }

        Timing timing() {
            return new Timing(List.copyOf(samples), List.copyOf(rounds));
        }
    }
}
