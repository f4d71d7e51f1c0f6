package dev.hone.runner;

import dev.hone.model.Failure;
import dev.hone.model.StageTimes;
import dev.hone.model.Tensor;
import dev.hone.model.Unread;
import dev.hone.model.Usage;
import dev.hone.runner.driver.Card;
import dev.hone.runner.driver.Context;
import java.io.Serializable;
import java.util.List;

/** What the runner answers. */
public sealed interface Reply extends Serializable {
    record Ready() implements Reply {}

    /**
     * A fixture was written, unless its kind of input does not apply to the problem.
     *
     * @param provisional whether it allows less than it would after the probes, so that only a pass counts
     * @param bytes what it takes on disk
     * @param plainNanos how long the unscheduled kernel took
     * @param sizes of a typical element of each output
     */
    record Prepared(
            boolean applies,
            boolean provisional,
            long bytes,
            List<String> warnings,
            long plainNanos,
            List<Double> sizes)
            implements Reply {
        public static Prepared skipped(List<String> warnings, long plainNanos) {
            return new Prepared(false, false, 0, warnings, plainNanos, List.of());
        }
    }

    /** With no cards, the obstacle says why. */
    record Surveyed(List<Card> cards, String obstacle) implements Reply {}

    record Opened(Context.Memory memory) implements Reply {}

    record SmokeTested(List<SmokeTest.Step> steps) implements Reply {}

    record Loaded(Usage usage) implements Reply {}

    record Passed(long nanos) implements Reply {}

    record Failed(Failure failure) implements Reply {}

    /** One timing for each kernel. */
    record Timed(List<Timing> timings) implements Reply {}

    record StagesTimed(StageTimes times) implements Reply {}

    /**
     * Sent ahead of the answer to {@link Request.Prepare}, so that its deadline can apply to each run of the oracle.
     *
     * @param running whether a run starts, or else the runner's own work around the runs
     */
    record Progress(boolean running) implements Reply {}

    record Printed(Tensor tensor) implements Reply {}

    /** A kernel ran to its end, and its results are not the reference's. */
    record Wrong(Failure failure, Deviation deviation) implements Reply {}

    /**
     * Checked mode found no fault in some number of blocks. The rest is known only if those are all.
     *
     * @param unread on the random inputs
     * @param wrong what a check of the results says, if they are wrong
     */
    record Covered(long blocks, List<Unread> unread, List<Reply> wrong) implements Reply {}

    record Ignored(List<Unread> elements) implements Reply {}

    /** The outputs are the buffers that the kernel may write. */
    record Ran(CallResult result, List<Tensor> outputs) implements Reply {
        public int status() {
            return result.status();
        }
    }

    /** The runner itself could not go on, through no fault of a kernel. */
    record Broken(String reason) implements Reply {}
}
