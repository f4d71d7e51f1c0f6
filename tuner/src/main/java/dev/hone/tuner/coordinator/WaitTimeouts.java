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
    private final Duration patience;
    private final Consumer<String> notes;
    private final Map<String, Long> since = new HashMap<>();
    private long now;

    WaitTimeouts(Duration patience, Consumer<String> notes) {
        this.patience = patience;
        this.notes = notes;
    }

    void keep(List<String> wants, long now) {
        this.now = now;
        since.keySet().retainAll(wants);
        for (String want : wants) {
            if (since.putIfAbsent(want, now) == null) {
                notes.accept("waiting for %s, for up to %s (--wait)".formatted(want, seconds()));
            }
        }
    }

    boolean isOverdue(String want) {
        Long start = since.get(want);
        return start != null && now - start >= patience.toNanos();
    }

    HoneException failure(String want) {
        return HoneException.environment(
                "gave up after waiting %s for %s. Every finished trial is stored, and the same command resumes the run."
                        .formatted(seconds(), want));
    }

    private String seconds() {
        return BigDecimal.valueOf(patience.toMillis(), 3).stripTrailingZeros().toPlainString() + " s";
    }
}
