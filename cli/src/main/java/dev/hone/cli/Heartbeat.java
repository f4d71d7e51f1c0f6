package dev.hone.cli;

import com.google.common.base.Stopwatch;
import dev.hone.node.CoreWaits;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Breaks the silence of a step that has no progress bar, so that a long one is not taken for a hang. */
final class Heartbeat implements AutoCloseable {
    private static final Duration MAX_SILENCE = Duration.ofSeconds(7);
    private static final int CHECKS_PER_SILENCE = 10;

    private final PrintWriter err;

    private final Duration maxSilence;
    private final Stopwatch elapsed = Stopwatch.createStarted();
    private final Stopwatch silence = Stopwatch.createStarted();

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().daemon().factory());

    private CoreWaits coreWaits = new CoreWaits();
    private String activity;
    private boolean paused;

    Heartbeat(PrintWriter err, String activity) {
        this(err, activity, MAX_SILENCE);
    }

    Heartbeat(PrintWriter err, String activity, Duration maxSilence) {
        this.err = err;
        this.activity = activity;
        this.maxSilence = maxSilence;
        long period = maxSilence.toNanos() / CHECKS_PER_SILENCE;
        var _ = timer.scheduleWithFixedDelay(this::check, period, period, TimeUnit.NANOSECONDS);
    }

    /** Shows a line, which counts as a sign of life. */
    synchronized void say(String line) {
        err.println(line);
        silence.reset().start();
    }

    /** While something else shows progress. */
    synchronized void pause() {
        paused = true;
    }

    synchronized void resume(String next) {
        activity = next;
        paused = false;
        silence.reset().start();
        coreWaits = new CoreWaits();
    }

    private synchronized void check() {
        if (paused) {
            return;
        }
        coreWaits.notice().ifPresent(notice -> say("note: " + notice));
        if (silence.elapsed().compareTo(maxSilence) >= 0) {
            say("still %s, after %d s".formatted(activity, elapsed.elapsed().toSeconds()));
        }
    }

    /** No line comes after this. */
    @Override
    public synchronized void close() {
        pause();
        timer.shutdownNow();
    }
}
