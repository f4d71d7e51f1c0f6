package dev.hone.node.cluster;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import dev.hone.model.Host;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.node.CoreWaits;
import dev.hone.node.WorkerMessage;
import dev.hone.node.WorkerRequest;
import java.util.Locale;
import java.util.function.Consumer;

/** A daemon's log: one line for each event. */
public final class DaemonLog {
    private static final int MAX_LINE_LENGTH = 600;
    private static final CharMatcher BREAKS = CharMatcher.whitespace().or(CharMatcher.javaIsoControl());

    private final Consumer<String> lines;
    private final CoreWaits coreWaits = new CoreWaits();
    private String last = "";
    private String task = "";
    private long start;
    private int passed;
    private int rejected;

    DaemonLog(Consumer<String> lines) {
        this.lines = lines;
    }

    /** Text from another host, made fit for a terminal or a log. */
    public static String line(String text) {
        return Ascii.truncate(BREAKS.trimAndCollapseFrom(text, ' '), MAX_LINE_LENGTH, "...");
    }

    synchronized void event(String text) {
        last = text;
        lines.accept(line(text));
    }

    /** Something that lasts, and so is not said twice in a row. */
    synchronized void state(String text) {
        if (!text.equals(last)) {
            event(text);
        }
    }

    synchronized void received(WorkerRequest request) {
        switch (request) {
            case WorkerRequest.Accept(String device) -> event("joined a run as " + device);
            case WorkerRequest.Refuse(String reason) -> event("refused: " + reason);
            case WorkerRequest.Lease(long _, Job job) -> {
                task = switch (job) {
                    case Job.Measure _ -> "trials";
                    case Job.Compare _ -> "final";
                    case Job.Compile _ -> "compiling";
                    case Job.TimeStages _ -> "profile";
                    case Job.Link _ -> "library";
                };
                start = System.nanoTime();
                passed = 0;
                rejected = 0;
            }
            case WorkerRequest.Cancel(long lease) -> event("lease " + lease + ": another worker finished it first");
            case WorkerRequest.Dismiss _ -> event("left the run");
            case WorkerRequest.Invite _, WorkerRequest.Drain _ -> {}
        }
    }

    synchronized void sent(WorkerMessage message) {
        switch (message) {
            case WorkerMessage.Offer(Host host) ->
                event("offered %s (%s), cores: %d"
                        .formatted(host.device().name(), host.device().description(), host.cores()));
            case WorkerMessage.Reported(long _, Report report) -> count(report);
            case WorkerMessage.Done(long lease) ->
                event(String.format(
                        Locale.ROOT,
                        "lease %d: %s, %d passed, %d rejected, %.1f s",
                        lease,
                        task,
                        passed,
                        rejected,
                        (System.nanoTime() - start) / 1e9));
            case WorkerMessage.Unable(String reason) -> event("cannot serve this run: " + reason);
            case WorkerMessage.Working _ -> coreWaits.notice().ifPresent(this::event);
            case WorkerMessage.Leaving _ -> {}
        }
    }

    private void count(Report report) {
        switch (report) {
            case Report.Trial(String _, Outcome.Measured _) -> passed++;
            case Report.StagesTimed _, Report.Linked _ -> passed++;
            case Report.Finals finals -> finals.trials().forEach(this::count);
            case Report.Trial _, Report.BaselineFailed _, Report.Unlinked _, Report.Unjudgeable _ -> rejected++;
        }
    }
}
