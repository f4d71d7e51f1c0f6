package dev.hone.node;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.Optional;

/** Tells a user that this process waits for cores that another holds. Two runs take many short turns, so waits are added up. */
public final class CoreWaits {
    private static final Duration FIRST_NOTICE = Duration.ofSeconds(2);

    /** Each further notice takes this many times the last one's total. */
    private static final int GROWTH = 4;

    private static final Stopwatch WAITED = Stopwatch.createUnstarted();
    private static int waiting;

    /** Only later waits count. */
    private final Duration before = total();

    private Duration due = FIRST_NOTICE;

    static synchronized void begin() {
        if (waiting++ == 0) {
            WAITED.start();
        }
    }

    static synchronized void end() {
        if (--waiting == 0) {
            WAITED.stop();
        }
    }

    public static synchronized boolean isWaiting() {
        return waiting > 0;
    }

    private static synchronized Duration total() {
        return WAITED.elapsed();
    }

    /** A line to show, if one is due. */
    public synchronized Optional<String> notice() {
        Duration total = total().minus(before);
        if (total.compareTo(due) < 0) {
            return Optional.empty();
        }
        due = total.multipliedBy(GROWTH);
        return Optional.of(
                "waiting for cores that another Hone process is using, for %d s so far".formatted(total.toSeconds()));
    }
}
