package dev.hone.tuner.coordinator;

import dev.hone.model.HoneException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** How long a run has been waiting for each thing that it lacks. */
final class WaitTimeouts {
    private final Duration limit;
    private final Consumer<String> notes;
    private final Map<String, Long> since = new HashMap<>();
    private long now;

    WaitTimeouts(Duration limit, Consumer<String> notes) {
        this.limit = limit;
        this.notes = notes;
    }

    void keep(List<String> awaited, long now) {
        this.now = now;
        since.keySet().retainAll(awaited);
        for (String what : awaited) {
            if (since.putIfAbsent(what, now) == null) {
                notes.accept("waiting for %s, for up to %s (--wait)".formatted(what, seconds()));
            }
        }
    }

    boolean isOverdue(String what) {
        Long start = since.get(what);
        return start != null && now - start >= limit.toNanos();
    }

    HoneException failure(String what) {
        return HoneException.environment(
                "gave up after waiting %s for %s. Every finished trial is stored, and the same command resumes the run."
                        .formatted(seconds(), what));
    }

    private String seconds() {
        return BigDecimal.valueOf(limit.toMillis(), 3).stripTrailingZeros().toPlainString() + " s";
    }
}
