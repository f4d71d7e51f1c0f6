package dev.hone.cli;

import com.google.common.base.Strings;
import dev.hone.node.CoreWaits;
import dev.hone.tuner.coordinator.Observer;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarConsumer;
import me.tongfei.progressbar.ProgressBarStyle;
import org.apache.commons.lang3.StringUtils;

/** A progress bar that redraws itself on a terminal, and adds a line now and then to a log. */
final class ProgressDisplay implements Observer, AutoCloseable {
    private static final int STEPS = 100;
    private static final int WIDTH = 79;
    private static final int BAR = 24;
    private static final int SHORT_BAR = 10;

    /** What the line has for the bar, the workers and the activity together. */
    private static final int ROOM = 65;

    private final ProgressBar bar;
    private final PrintWriter err;
    private final boolean terminal = isTerminal();
    private final Lines lines = new Lines();
    private final CoreWaits coreWaits = new CoreWaits();
    private final boolean showsWorkers;

    ProgressDisplay(PrintWriter err, boolean showsWorkers) {
        this.err = err;
        this.showsWorkers = showsWorkers;

        int length = showsWorkers ? SHORT_BAR : BAR;
        bar = new ProgressBarBuilder()
                .setInitialMax(STEPS)
                .setStyle(ProgressBarStyle.ASCII)
                .setUpdateIntervalMillis(terminal ? 250 : 5000)
                .continuousUpdate()
                .setRenderer((state, _) -> {
                    int filled = (int) (state.getNormalizedProgress() * length);
                    return "[%s%s] %3d%% %4ds %s"
                            .formatted(
                                    "#".repeat(filled),
                                    "-".repeat(length - filled),
                                    state.getCurrent(),
                                    state.getTotalElapsed().toSeconds(),
                                    state.getExtraMessage());
                })
                .setConsumer(lines)
                .build();
    }

    /** Java can ask this of standard input and output only, and results are often redirected. */
    private static boolean isTerminal() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString().matches("/dev/(pts/|tty).*");
        } catch (IOException _) {
            return false;
        }
    }

    @Override
    public void note(String event) {
        lines.insert("note: " + event);
    }

    @Override
    public void show(Progress progress) {
        String workers = showsWorkers ? "%d/%d workers busy, ".formatted(progress.busy(), progress.workers()) : "";
        int room = ROOM - (showsWorkers ? SHORT_BAR : BAR) - workers.length();
        coreWaits.notice().ifPresent(this::note);
        String activity = CoreWaits.isWaiting() ? "waiting for cores" : progress.activity();
        bar.setExtraMessage(workers + StringUtils.abbreviateMiddle(activity, "..", room));
        bar.stepTo(Math.max(bar.getCurrent(), (long) (STEPS * progress.fraction())));
    }

    /** For a step that follows the run. */
    void show(String activity) {
        bar.setExtraMessage(activity);
    }

    @Override
    public void close() {
        bar.close();
    }

    private final class Lines implements ProgressBarConsumer {
        private String last = "";

        @Override
        public int getMaxRenderedLength() {
            return WIDTH;
        }

        /** Above the bar, which the next update draws again. */
        synchronized void insert(String line) {
            err.println(terminal ? "\r" + Strings.padEnd(line, WIDTH, ' ') : line);
            last = terminal ? "" : last;
        }

        @Override
        public synchronized void accept(String line) {
            if (line.equals(last)) {
                return;
            }
            last = line;
            err.print(terminal ? "\r" + Strings.padEnd(line, WIDTH, ' ') : line + "\n");
            err.flush();
        }

        @Override
        public void close() {
            if (terminal) {
                err.println();
            }
        }
    }
}
