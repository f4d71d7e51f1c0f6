package dev.hone.model;

import java.io.Serializable;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** What became of a candidate. */
public sealed interface Outcome extends Serializable {
    /** With the key that its partner has in another store. */
    default Outcome withPartner(UnaryOperator<String> key) {
        return this;
    }

    record Rejected(Failure failure) implements Outcome {}

    /**
     * The candidate passed its checks and was timed.
     *
     * @param score nanoseconds a call with the machine's drift taken out: its ratio to the baseline, times the
     *     baseline's score. Candidates are ranked by this
     * @param histogram a compressed HdrHistogram of picoseconds a call, in Base64
     * @param partner the key of its baseline, which it was interleaved with, or its own key
     * @param usage on a GPU
     */
    record Measured(
            double score,
            double medianNanos,
            double p99Nanos,
            String histogram,
            String partner,
            String worker,
            Optional<Usage> usage)
            implements Outcome {
        public Measured(
                double score, double medianNanos, double p99Nanos, String histogram, String partner, String worker) {
            this(score, medianNanos, p99Nanos, histogram, partner, worker, Optional.empty());
        }

        @Override
        public Measured withPartner(UnaryOperator<String> key) {
            return new Measured(score, medianNanos, p99Nanos, histogram, key.apply(partner), worker, usage);
        }
    }
}
