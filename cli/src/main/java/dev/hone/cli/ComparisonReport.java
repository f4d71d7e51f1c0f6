package dev.hone.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.model.Device;
import dev.hone.node.cluster.DaemonLog;
import dev.hone.results.RunResult;
import dev.hone.tuner.results.Change;
import dev.hone.tuner.results.Comparison;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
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
        table().print(terminal.out());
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
        return "%s (%s%s)"
                .formatted(
                        result.subject().device(),
                        DaemonLog.line(
                                result.hardware().map(Device::description).orElse("unknown hardware")),
                        result.winner()
                                .map(best -> ", %s, %s caches"
                                        .formatted(Terminal.count(best.threads(), "thread"), best.cache()))
                                .orElse(""));
    }

    private Table table() {
        Table table =
                new Table(Set.of(3, 4, 5, 6), "kernel", "shape", "device", "old", "new", "change", "noise", "verdict");
        for (Change change : comparison.changes()) {
            table.add(
                    change.subject().kernel(),
                    StoredText.shape(change.subject()),
                    change.before().or(change::after).orElseThrow().subject().device(),
                    StoredText.median(change.oldWinner()),
                    StoredText.median(change.newWinner()),
                    percent(change.ratio()),
                    percent(change.limit()),
                    change.kind() + (change.isSameCode() ? " (unchanged code)" : ""));
        }
        return table;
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
            entry.set("old", side(change.before()));
            entry.set("new", side(change.after()));
            changes.add(entry);
        }
        return document;
    }

    private static JsonNode side(Optional<RunResult> result) {
        return result.isPresent()
                ? StoredText.json(result.get())
                : Terminal.object().nullNode();
    }
}
