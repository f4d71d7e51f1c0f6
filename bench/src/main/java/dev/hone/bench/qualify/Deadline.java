package dev.hone.bench.qualify;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The end of some time that has begun. */
record Deadline(Stopwatch clock, Duration end) {
    static final String PASSED = "the time ran out";

    Duration remaining() {
        return end.minus(clock.elapsed());
    }

    boolean hasPassed() {
        return !remaining().isPositive();
    }

    /** One that leaves the rest of the remaining time to others. */
    Deadline share(double share) {
        return new Deadline(clock, clock.elapsed().plusNanos((long)
                (share * (double) remaining().toNanos())));
    }

    void then(Runnable action) {
        CompletableFuture.delayedExecutor(remaining().toNanos(), TimeUnit.NANOSECONDS)
                .execute(action);
    }
}
