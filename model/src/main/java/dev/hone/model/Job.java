package dev.hone.model;

import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Work for a worker. */
public sealed interface Job extends Serializable {
    /** The longest that any one run may take, the reference's included. */
    Duration timeout();

    /** Compile, check and time each candidate, beside a baseline once there is one. */
    record Measure(
            Problem problem,
            List<Candidate> candidates,
            Optional<TimingBaseline> baseline,
            Duration time,
            Duration timeout)
            implements Job {
        /** The candidates, and then the baseline. */
        public List<Candidate> all() {
            return Stream.concat(candidates.stream(), baseline.map(TimingBaseline::candidate).stream())
                    .toList();
        }
    }

    /** Check the finalists on further inputs, and time those that pass against each other. */
    record Compare(Problem problem, List<Candidate> finalists, Checks checks, Duration time, Duration timeout)
            implements Job {
        public Compare(Problem problem, List<Candidate> finalists, Duration time, Duration timeout) {
            this(problem, finalists, Checks.ALL, time, timeout);
        }
    }

    /** Which inputs finalists meet. */
    enum Checks {
        ALL,
        /** Only those that show a wrong bound or remainder, for code whose arithmetic is checked on all in another job. */
        BOUNDS
    }

    /** Compile kernels that later jobs will need, all in one batch. It has no report. */
    record Compile(List<Code> kernels, Duration timeout) implements Job {}
    /** Compile a winner's code with its timers, and read them on the inputs that it was timed on. */
    record TimeStages(Problem problem, Candidate candidate, int timers, Duration time, Duration timeout)
            implements Job {}

    /** Link a library, load it and check every variant through its public function. */
    record Link(Library library, Duration timeout) implements Job {}

    /**
     * What new candidates are timed against. Each change of baseline builds one measurement's luck into every later
     * score, and those errors all lean one way, so it stays until another is clearly faster.
     *
     * @param bestScore the lowest score so far, which may be another's
     */
    record TimingBaseline(Candidate candidate, double score, double bestScore) {
        /** When a baseline's score proves stale, so do those built on it. This many of the fastest are measured again. */
        public static final int MAX_REMEASURED = 32;

        public static final double CLEARLY_FASTER = 0.9;

        public TimingBaseline(Candidate candidate, double score) {
            this(candidate, score, score);
        }

        /** The baseline once there is a new best. */
        public TimingBaseline after(Supplier<Candidate> best, double newScore) {
            return newScore < CLEARLY_FASTER * score
                    ? new TimingBaseline(best.get(), newScore)
                    : new TimingBaseline(candidate, score, newScore);
        }
    }
}
