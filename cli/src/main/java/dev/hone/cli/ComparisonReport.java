package dev.hone.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.model.Device;
import dev.hone.node.cluster.DaemonLog;
import dev.hone.results.RunResult;
import dev.hone.tuner.export.Manifest;
import dev.hone.tuner.results.Change;
import dev.hone.tuner.results.Comparison;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.stream.Stream;

/** Writes a comparison. */
record ComparisonReport(Terminal terminal, Comparison comparison, long regressions) {
    void print() {
        List<String> warnings = comparison.warnings();
        List<String> errors = comparison.changes().stream()
                .flatMap(ComparisonReport::error)
                .distinct()
                .toList();
        warnings.forEach(terminal::warn);
        errors.forEach(error -> terminal.err().println("error: " + error));
        if (terminal.json) {
            ObjectNode document = json();
            warnings.forEach(document.putArray("warnings")::add);
            ArrayNode list = document.putArray("errors");
            errors.forEach(error -> list.addObject().put("message", error));
            terminal.print(document);
            return;
        }
        table().print(comparison.changes(), terminal.out());
        long unlike = comparison.count(Change.Kind.UNLIKE);
        long noisy = comparison.count(Change.Kind.INCONCLUSIVE);
        String verdict = unlike + noisy == 0 ? "No regression" : "Inconclusive";
        terminal.out()
                .printf(
                        "%n%s from %s to %s.%s%s%n",
                        regressions == 0 ? verdict : Terminal.count(regressions, "regression"),
                        comparison.before(),
                        comparison.after(),
                        noisy == 0
                                ? ""
                                : " The noise could hide a large slowdown in " + Terminal.count(noisy, "shape") + ".",
                        unlike == 0 ? "" : " " + Terminal.count(unlike, "shape") + " could not be compared.");
    }

    private static Stream<String> error(Change change) {
        return switch (change.kind()) {
            case UNLIKE ->
                Stream.of(
                        "results on %s are not compared with those on %s; pick a device with --device, or pass --any-device"
                                .formatted(
                                        conditions(change.before().orElseThrow()),
                                        conditions(change.after().orElseThrow())));
            case INCONCLUSIVE ->
                Stream.of(
                        "%s: the timings are too noisy to rule out a large slowdown; tune both sides on a quieter machine or with a longer `finals_time`, or raise --threshold"
                                .formatted(change.subject()));
            case SAME, FASTER, SLOWER, LOST, MISSING, NEW, UNSOLVED -> Stream.empty();
        };
    }

    private static String conditions(RunResult result) {
        String hardware =
                DaemonLog.line(result.hardware().map(Device::description).orElse("unknown hardware"));
        String timing = result.winner()
                .map(best -> ", %s, %s caches".formatted(Terminal.count(best.threads(), "thread"), best.cache()))
                .orElse("");
        return "%s (%s%s)".formatted(result.subject().device(), hardware, timing);
    }

    private static Table<Change> table() {
        return StoredText.table(Change::subject)
                .left(
                        "device",
                        change -> change.before()
                                .or(change::after)
                                .orElseThrow()
                                .subject()
                                .device())
                .right("old", change -> StoredText.median(change.oldWinner()))
                .right("new", change -> StoredText.median(change.newWinner()))
                .right("change", change -> percent(change.ratio()))
                .right("noise", change -> percent(change.limit()))
                .left("verdict", ComparisonReport::verdict);
    }

    private static String verdict(Change change) {
        return change.kind()
                + change.slowestSize()
                        .map(size -> " (%s at %s)".formatted(percent(OptionalDouble.of(size.ratio())), size.shape()))
                        .orElse(change.isSameCode() ? " (unchanged code)" : "");
    }

    private static String percent(OptionalDouble ratio) {
        return ratio.isEmpty() ? "-" : String.format(Locale.ROOT, "%+.1f%%", 100 * (ratio.getAsDouble() - 1));
    }

    private ObjectNode json() {
        ObjectNode document = Terminal.object()
                .put("old", comparison.before().toString())
                .put("new", comparison.after().toString())
                .put("regressions", regressions);
        ArrayNode changes = document.putArray("changes");
        for (Change change : comparison.changes()) {
            ObjectNode entry = StoredText.json(change.subject())
                    .put("verdict", change.kind().toString())
                    .put("same_code", change.isSameCode());
            change.ratio().ifPresent(ratio -> entry.put("ratio", ratio));
            change.limit().ifPresent(limit -> entry.put("limit", limit));
            entry.set("old", change.before().map(StoredText::json).orElse(null));
            entry.set("new", change.after().map(StoredText::json).orElse(null));
            for (Change.AtSize size : change.sizes()) {
                entry.withArrayProperty("sizes")
                        .addObject()
                        .put("ratio", size.ratio())
                        .put("slower", size.isSlower())
                        .set("shape", Manifest.shape(size.shape()));
            }
            changes.add(entry);
        }
        return document;
    }
}
