package dev.hone.cli;

import com.google.common.base.Strings;
import dev.hone.tuner.campaign.Campaign;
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
final class ProgressDisplay implements AutoCloseable {
    private static final int STEPS = 100;
    private static final int WIDTH = 79;
    private static final int ACTIVITY_WIDTH = 42;

    private final ProgressBar bar;

    ProgressDisplay(PrintWriter err) {
        boolean terminal = isTerminal();
        bar = new ProgressBarBuilder()
                .setInitialMax(STEPS)
                .setStyle(ProgressBarStyle.ASCII)
                .setUpdateIntervalMillis(terminal ? 250 : 5000)
                .setRenderer((state, _) -> {
                    int filled = (int) (state.getNormalizedProgress() * 24);
                    return "[%s%s] %3d%% %4ds %s"
                            .formatted(
                                    "#".repeat(filled),
                                    "-".repeat(24 - filled),
                                    state.getCurrent(),
                                    state.getTotalElapsed().toSeconds(),
                                    state.getExtraMessage());
                })
                .setConsumer(new Lines(err, terminal))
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

    void show(Campaign.Progress progress) {
        bar.setExtraMessage(StringUtils.abbreviateMiddle(progress.activity(), "..", ACTIVITY_WIDTH));
        bar.stepTo(Math.max(bar.getCurrent(), (long) (STEPS * progress.fraction())));
    }

    @Override
    public void close() {
        bar.close();
    }

    private static final class Lines implements ProgressBarConsumer {
        private final PrintWriter err;
        private final boolean terminal;
        private String last = "";

        Lines(PrintWriter err, boolean terminal) {
            this.err = err;
            this.terminal = terminal;
        }

        @Override
        public int getMaxRenderedLength() {
            return WIDTH;
        }

        @Override
        public void accept(String line) {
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
