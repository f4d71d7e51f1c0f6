package dev.hone.cli;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.codegen.schedule.KnobNames;
import dev.hone.codegen.schedule.Scheduler;
import dev.hone.model.Cache;
import dev.hone.model.HoneException;
import dev.hone.model.Interval;
import dev.hone.model.Oracle;
import dev.hone.node.cluster.DaemonLog;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.export.Manifest;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.report.Quantities;
import dev.hone.tuner.report.RejectionGroup;
import dev.hone.tuner.roofline.Workloads;
import dev.hone.tuner.tuning.RangeResult;
import dev.hone.tuner.tuning.StageResult;
import dev.hone.tuner.tuning.Summary;
import dev.hone.tuner.tuning.TuningResult;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Writes how a run ended: the table of winners, and for each cause of rejection a command that reproduces it. */
record SummaryReport(Terminal terminal, Path path, Summary summary, Optional<Path> report) {
    /**
     * Returns the exit code.
     *
     * @param earlier the errors that have been reported already
     * @param measured the new candidates, also those of shapes that the summary leaves out
     */
    int conclude(List<HoneException> earlier, int measured, long nanos) {
        summary.errors().forEach(terminal::report);
        summary.results().forEach(this::explain);
        summary.ranges().forEach(this::explain);
        summary.warnings().forEach(terminal::warn);
        if (terminal.json) {
            terminal.print(json(
                    Stream.concat(earlier.stream(), summary.errors().stream()).toList()));
        } else {
            print(measured, nanos);
        }
        return summary.errors().stream()
                .mapToInt(error -> error.fault().exitCode())
                .reduce(earlier.isEmpty() && summary.isSuccess() ? 0 : HoneException.Fault.INPUT.exitCode(), Math::max);
    }

    private void print(int measured, long nanos) {
        PrintWriter out = terminal.out();
        for (List<TuningResult> results : byDevice()) {
            Target target = results.getFirst().plan().target();
            if (isMixed()) {
                out.printf(
                        "%s (%s%s)%n",
                        target.device().name(),
                        DaemonLog.line(target.device().description()),
                        target.device().isAccelerator() ? "" : ", " + Terminal.count(target.threads(), "thread"));
            }
            table(target.cache()).print(results, out);
            out.println();
        }
        summary.ranges()
                .forEach(range ->
                        new RangeSummary(range).print(describe(range.plan().subject()), out));
        out.printf("Measured %s in %s. ", Terminal.count(measured, "new candidate"), Terminal.time((double) nanos));
        out.println(
                switch (libraries().size()) {
                    case 0 -> "Nothing was exported.";
                    case 1 -> "The library is " + libraries().getFirst();
                    default -> "The libraries are " + String.join(" and ", libraries());
                });
        report.ifPresent(file -> out.println("The report is " + file));
    }

    private Collection<List<TuningResult>> byDevice() {
        return summary.results().stream()
                .collect(groupingBy(result -> result.plan().subject().device(), LinkedHashMap::new, toList()))
                .values();
    }

    private boolean isMixed() {
        return summary.searches().stream()
                        .map(result -> result.plan().subject().device())
                        .distinct()
                        .count()
                > 1;
    }

    private List<String> libraries() {
        return summary.libraries().stream().map(Path::toString).toList();
    }

    private static Table<TuningResult> table(Cache cache) {
        return StoredText.<TuningResult>table(row -> row.plan().subject())
                .right(
                        cache == Cache.COLD ? "cold median" : "median",
                        row -> median(row).map(Terminal::time))
                .right("+/-", row -> row.winner().map(SummaryReport::margin))
                .right(
                        "p99",
                        row -> row.winner()
                                .map(best -> Terminal.time(best.measured().p99Nanos())))
                .right("rate", row -> median(row).map(nanos -> Quantities.rate(Workloads.of(row.plan()), nanos)))
                .right("tried", row -> row.trials().size() + stageTrials(row))
                .right("rejected", row -> row.rejected() + row.stageRejections().rejected())
                .right("ties", row -> row.winner().map(best -> best.ties().size()))
                .left(
                        "configuration",
                        row -> row.winner()
                                .map(best -> describe(row.plan(), best.configuration()))
                                .orElse("no winner"));
    }

    private static int stageTrials(TuningResult result) {
        return result.stages().stream()
                .mapToInt(stage -> stage.result().trials().size())
                .sum();
    }

    private static Optional<Double> median(TuningResult result) {
        return result.winner().map(best -> best.measured().medianNanos());
    }

    /** How far the interval reaches from the median, on its longer side. */
    private static String margin(Winner winner) {
        double median = winner.measured().medianNanos();
        Interval interval = winner.interval();
        return String.format(
                Locale.ROOT, "%.1f%%", 100 * Math.max(interval.high() - median, median - interval.low()) / median);
    }

    /** The user's own names, and the function's knobs that are not at their default. The manifest has them all. */
    static String describe(Plan plan, Map<String, String> configuration) {
        Map<String, String> defaults = plan.space().defaults().values();
        String chosen = configuration.entrySet().stream()
                .filter(entry -> !KnobNames.isOfStage(entry.getKey()))
                .filter(entry -> !KnobNames.isKnob(entry.getKey())
                        || !defaults.entrySet().contains(entry))
                .map(entry -> Scheduler.BY_STAGE.entrySet().contains(entry) ? "by stage" : entry.toString())
                .collect(joining(","));
        return (chosen.isEmpty() ? "default" : chosen)
                + (plan.isConsistencyOnly() ? " (" + Oracle.CONSISTENCY_ONLY + ")" : "");
    }

    private String describe(Subject subject) {
        return subject + (isMixed() ? " on " + subject.device() : "");
    }

    private void explain(TuningResult result) {
        String subject = describe(result.plan().subject());
        result.winner()
                .ifPresent(winner -> winner.warnings().forEach(warning -> terminal.warn(subject + ": " + warning)));
        explainRejections(result);
        if (result.winner().isEmpty()) {
            noWinner(subject, result.obstacle());
        }
    }

    private void explain(RangeResult range) {
        String subject = describe(range.plan().subject());
        range.warnings().forEach(warning -> terminal.warn(subject + ": " + warning));
        range.anchors().forEach(this::explainRejections);
        if (range.split().isEmpty()) {
            noWinner(subject, range.obstacle());
        }
    }

    private void noWinner(String subject, Optional<String> obstacle) {
        terminal.err()
                .println("error: " + subject + " has no winner: " + obstacle.orElse("every candidate was rejected"));
    }

    private void explainRejections(TuningResult result) {
        String subject = describe(result.plan().subject());
        explain(subject, RejectionGroup.byKind(result, path));
        explain("the stages of " + subject, RejectionGroup.byKind(result.stageRejections(), path));
    }

    private void explain(String subject, List<RejectionGroup> groups) {
        for (RejectionGroup group : groups) {
            String common = group.common();
            terminal.warn("%s: %s %s%s%s"
                    .formatted(
                            subject,
                            Terminal.count(group.count(), "candidate"),
                            group.kind().phrase(),
                            common.isEmpty() ? "" : (group.count() == 1 ? ", with " : ", all with ") + common,
                            group.count() == 1 ? ":" : ". The first:"));
            terminal.err().print(group.message().indent(2));
            terminal.err().println("  to reproduce: " + group.command());
        }
    }

    private ObjectNode json(List<HoneException> errors) {
        ObjectNode document = Terminal.object();
        ArrayNode winners = document.putArray("winners");
        ArrayNode unsolved = document.putArray("unsolved");
        summary.results().forEach(result -> (result.winner().isPresent() ? winners : unsolved).add(json(result)));
        summary.ranges()
                .forEach(range ->
                        (range.split().isPresent() ? winners : unsolved).add(new RangeSummary(range).json(this::json)));
        document.put("library", libraries().stream().findFirst().orElse(null));
        libraries().forEach(document.putArray("libraries")::add);
        document.put("report", report.map(Path::toString).orElse(null));
        summary.warnings().forEach(document.putArray("warnings")::add);
        CheckCommand.describe(errors, document.putArray("errors"));
        return document;
    }

    private ObjectNode json(TuningResult result) {
        Plan plan = result.plan();
        ObjectNode entry = Manifest.subject(plan);

        result.winner().ifPresent(winner -> {
            double nanos = winner.measured().medianNanos();
            Manifest.addResult(entry, winner)
                    .put("gb_per_s", plan.problem().signature().bytes() / nanos);
            if (plan.operations() > 0) {
                entry.put("gflop_per_s", plan.operations() / nanos);
            }
            winner.warnings().forEach(entry.putArray("warnings")::add);
        });
        result.obstacle().ifPresent(obstacle -> entry.put("reason", obstacle));
        entry.put("tried", result.trials().size())
                .put("rejected", result.rejected())
                .put("measured_now", result.measuredNow());
        RejectionGroup.addTo(entry, RejectionGroup.byKind(result, path));
        for (StageResult stage : result.stages()) {
            entry.withArrayProperty("tuned_stages")
                    .addObject()
                    .put("number", stage.stage().stage().number())
                    .put("name", stage.stage().plan().subject().toString())
                    .put("share", stage.share())
                    .put("tried", stage.result().trials().size())
                    .put("rejected", stage.result().rejected())
                    .put("measured_now", stage.result().measuredNow());
        }
        return entry;
    }
}
