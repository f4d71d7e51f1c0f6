package dev.hone.cli;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.codegen.schedule.KnobNames;
import dev.hone.model.Cache;
import dev.hone.model.HoneException;
import dev.hone.model.Interval;
import dev.hone.model.Oracle;
import dev.hone.model.Outcome;
import dev.hone.node.cluster.DaemonLog;
import dev.hone.results.StoredTrial;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.export.Manifest;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.report.Quantities;
import dev.hone.tuner.report.Reproduction;
import dev.hone.tuner.roofline.Workloads;
import dev.hone.tuner.tuning.FailurePatterns;
import dev.hone.tuner.tuning.Summary;
import dev.hone.tuner.tuning.TuningResult;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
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
        print(Stream.concat(earlier.stream(), summary.errors().stream()).toList(), measured, nanos);
        return summary.errors().stream()
                .mapToInt(error -> error.fault().exitCode())
                .reduce(earlier.isEmpty() && summary.isSuccess() ? 0 : HoneException.Fault.INPUT.exitCode(), Math::max);
    }

    private void print(List<HoneException> errors, int measured, long nanos) {
        summary.results().forEach(this::explain);
        summary.warnings().forEach(terminal::warn);
        if (terminal.json) {
            terminal.print(json(errors));
            return;
        }
        for (List<TuningResult> results : byDevice()) {
            if (isMixed()) {
                Target target = results.getFirst().plan().target();
                terminal.out()
                        .printf(
                                "%s (%s%s)%n",
                                target.device().name(),
                                DaemonLog.line(target.device().description()),
                                target.device().isAccelerator()
                                        ? ""
                                        : ", " + Terminal.count(target.threads(), "thread"));
            }
            table(results).print(terminal.out());
            terminal.out().println();
        }
        terminal.out()
                .printf("Measured %s in %s. ", Terminal.count(measured, "new candidate"), Units.time((double) nanos));
        terminal.out()
                .println(
                        switch (libraries().size()) {
                            case 0 -> "Nothing was exported.";
                            case 1 -> "The library is " + libraries().getFirst();
                            default -> "The libraries are " + String.join(" and ", libraries());
                        });
        report.ifPresent(file -> terminal.out().println("The report is " + file));
    }

    private Collection<List<TuningResult>> byDevice() {
        return summary.results().stream()
                .collect(groupingBy(result -> result.plan().subject().device(), LinkedHashMap::new, toList()))
                .values();
    }

    private boolean isMixed() {
        return byDevice().size() > 1;
    }

    private List<String> libraries() {
        return summary.libraries().stream().map(Path::toString).toList();
    }

    private static Table table(List<TuningResult> results) {
        Table table = new Table(
                Set.of(2, 3, 4, 5, 6, 7, 8),
                "kernel",
                "shape",
                results.getFirst().plan().target().cache() == Cache.COLD ? "cold median" : "median",
                "+/-",
                "p99",
                "rate",
                "tried",
                "rejected",
                "ties",
                "configuration");
        for (TuningResult result : results) {
            Optional<Winner> winner = result.winner();
            Subject subject = result.plan().subject();
            table.add(
                    subject.kernel(),
                    StoredText.shape(subject),
                    winner.map(best -> Units.time(best.measured().medianNanos()))
                            .orElse("-"),
                    winner.map(SummaryReport::margin).orElse("-"),
                    winner.map(best -> Units.time(best.measured().p99Nanos())).orElse("-"),
                    winner.map(best -> Quantities.rate(
                                    Workloads.of(result.plan()), best.measured().medianNanos()))
                            .orElse("-"),
                    Integer.toString(result.trials().size()),
                    Integer.toString(result.rejected()),
                    winner.map(best -> Integer.toString(best.ties().size())).orElse("-"),
                    winner.map(best -> brief(result.plan(), best)).orElse("no winner"));
        }
        return table;
    }

    /** How far the interval reaches from the median, on its longer side. */
    private static String margin(Winner winner) {
        double median = winner.measured().medianNanos();
        Interval interval = winner.interval();
        return String.format(
                Locale.ROOT, "%.1f%%", 100 * Math.max(interval.high() - median, median - interval.low()) / median);
    }

    /** The user's own names, and the knobs that are not at their default. The manifest has them all. */
    private static String brief(Plan plan, Winner winner) {
        Map<String, String> defaults = plan.space().defaults().values();
        String chosen = winner.configuration().entrySet().stream()
                .filter(entry -> !KnobNames.isKnob(entry.getKey())
                        || !defaults.entrySet().contains(entry))
                .map(Object::toString)
                .collect(joining(","));
        return (chosen.isEmpty() ? "default" : chosen)
                + (plan.isConsistencyOnly() ? " (" + Oracle.CONSISTENCY_ONLY + ")" : "");
    }

    private void explain(TuningResult result) {
        String subject = result.plan().subject()
                + (isMixed() ? " on " + result.plan().subject().device() : "");
        result.winner()
                .ifPresent(winner -> winner.warnings().forEach(warning -> terminal.warn(subject + ": " + warning)));
        result.rejections().forEach((kind, trials) -> {
            StoredTrial first = trials.getFirst();
            String commonValues = FailurePatterns.describe(result.commonValues(trials));
            terminal.warn("%s: %s %s%s%s"
                    .formatted(
                            subject,
                            Terminal.count(trials.size(), "candidate"),
                            kind.phrase(),
                            commonValues.isEmpty()
                                    ? ""
                                    : (trials.size() == 1 ? ", with " : ", all with ") + commonValues,
                            trials.size() == 1 ? ":" : ". The first:"));
            terminal.err().print(message(first).indent(2));
            terminal.err().println("  to reproduce: " + command(result.plan(), first));
        });
        if (result.winner().isEmpty()) {
            terminal.err()
                    .println("error: " + subject + " has no winner: "
                            + result.obstacle().orElse("every candidate was rejected"));
        }
    }

    private static String message(StoredTrial rejected) {
        return ((Outcome.Rejected) rejected.outcome()).failure().message();
    }

    private String command(Plan plan, StoredTrial trial) {
        return Reproduction.of(path, plan).command(trial.configuration());
    }

    private ObjectNode json(List<HoneException> errors) {
        ObjectNode document = Terminal.object();
        ArrayNode winners = document.putArray("winners");
        ArrayNode unsolved = document.putArray("unsolved");
        for (TuningResult result : summary.results()) {
            Plan plan = result.plan();
            ObjectNode entry = Manifest.subject(plan);
            (result.winner().isPresent() ? winners : unsolved).add(entry);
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
            ArrayNode failures = entry.putArray("failures");
            result.rejections()
                    .forEach((kind, trials) -> failures.addObject()
                            .put("cause", kind.name().toLowerCase(Locale.ROOT))
                            .put("count", trials.size())
                            .put("message", message(trials.getFirst()))
                            .put("command", command(plan, trials.getFirst()))
                            .set("in_common", new ObjectMapper().valueToTree(result.commonValues(trials))));
        }
        document.put("library", libraries().stream().findFirst().orElse(null));
        libraries().forEach(document.putArray("libraries")::add);
        document.put("report", report.map(Path::toString).orElse(null));
        summary.warnings().forEach(document.putArray("warnings")::add);
        CheckCommand.describe(errors, document.putArray("errors"));
        return document;
    }
}
