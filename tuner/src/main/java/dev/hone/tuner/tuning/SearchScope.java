package dev.hone.tuner.tuning;

import com.google.common.base.Suppliers;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.search.Configuration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;

/** How far one plan's search goes past its first trial. For a stage and for its function, that depends on other plans. */
sealed interface SearchScope {
    /** Whether the rest can be asked yet. */
    boolean isKnown();

    /** Where a kernel that is searched whole would get {@code whole}, and this plan has {@code stored} already. */
    long trials(long whole, long stored);

    /** Its part of a budget, where a kernel that is searched whole has 1. */
    double weight();

    /** What is measured whatever the limits are, beside the default and the stored winner. */
    default List<Configuration> required() {
        return List.of();
    }

    /** Rejects the trials that other plans' results show to be wrong. */
    default void vet(DatabaseLog log) {}

    /** A kernel that is searched whole. */
    record Whole() implements SearchScope {
        @Override
        public boolean isKnown() {
            return true;
        }

        @Override
        public long trials(long whole, long stored) {
            return whole;
        }

        @Override
        public double weight() {
            return 1;
        }
    }

    /** A stage, which waits until all stages of its functions have shown their times. */
    record OfStage(BooleanSupplier timed, Supplier<Double> share) implements SearchScope {
        /** An edit to one stage moves the shares of all, which must not send the others back to be searched. */
        private static final double GROWTH = 1.5;

        public OfStage {
            share = Suppliers.memoize(share::get);
        }

        @Override
        public boolean isKnown() {
            return timed.getAsBoolean();
        }

        @Override
        public long trials(long whole, long stored) {
            long trials = Assembly.trials(share.get(), whole);
            return (double) trials > GROWTH * (double) stored ? trials : stored;
        }

        @Override
        public double weight() {
            return Assembly.effort(share.get());
        }
    }

    /** A function, which waits until its stages are tuned. */
    record Assembled(BooleanSupplier tuned, Assembly assembly, Function<Plan, DatabaseLog> logs)
            implements SearchScope {
        @Override
        public boolean isKnown() {
            return tuned.getAsBoolean();
        }

        @Override
        public long trials(long whole, long stored) {
            return 1;
        }

        @Override
        public double weight() {
            return 0;
        }

        @Override
        public List<Configuration> required() {
            return assembly.configurations(logs);
        }

        @Override
        public void vet(DatabaseLog log) {
            assembly.rejectFaulty(log, logs);
        }
    }
}
