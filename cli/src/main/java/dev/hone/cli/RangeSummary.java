package dev.hone.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.results.RangeSplit;
import dev.hone.tuner.export.Manifest;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.tuning.RangeResult;
import dev.hone.tuner.tuning.TuningResult;
import java.io.PrintWriter;
import java.util.List;
import java.util.function.Function;

/** How a range's result reads in the summary of a run. */
record RangeSummary(RangeResult result) {
    private record Row(Plan anchor, List<String> ranged, RangeSplit.Part part) {
        String sizes(String shape) {
            return Shape.parse(shape).describe(ranged);
        }
    }

    /** A line for the range, and a table of its parts. */
    void print(String subject, PrintWriter out) {
        if (result.split().isEmpty()) {
            out.printf("%s: no winner%n%n", subject);
            return;
        }
        RangeSplit split = result.split().get();
        out.printf(
                "%s: %s, checked at %s%n",
                subject,
                Terminal.count(split.variants().size(), "variant"),
                Terminal.count(
                        split.parts().stream()
                                .mapToInt(part -> part.times().size())
                                .sum(),
                        "size"));
        new Table<Row>()
                .left("part", row -> row.sizes(row.part.box()))
                .left("tuned at", row -> row.anchor.instance().typicalSize().describe(row.ranged))
                .right(
                        "at its least",
                        row -> Terminal.time(
                                row.part.times().firstEntry().getValue().nanos()))
                .right(
                        "at its greatest",
                        row -> Terminal.time(
                                row.part.times().lastEntry().getValue().nanos()))
                .left("configuration", row -> SummaryReport.describe(row.anchor, row.part.configuration()))
                .print(
                        split.parts().stream()
                                .map(part -> new Row(
                                        anchor(part), result.plan().range().ranged(), part))
                                .toList(),
                        out);
        out.println();
    }

    private Plan anchor(RangeSplit.Part part) {
        return result.plan().anchors().stream()
                .filter(plan -> plan.subject().shape().equals(part.anchor()))
                .findFirst()
                .orElseThrow();
    }

    /** @param anchors describes one anchor's search, as an exact shape's is */
    ObjectNode json(Function<TuningResult, ObjectNode> anchors) {
        ObjectNode entry = Manifest.subject(result.plan().anchors().getFirst())
                .putPOJO("shape", result.plan().range().box().described());
        result.split().ifPresent(split -> {
            Manifest.addVariants(entry.put("median_ns", split.mean().nanos()), split.parts());
            result.warnings().forEach(entry.putArray("warnings")::add);
        });
        result.obstacle().ifPresent(obstacle -> entry.put("reason", obstacle));
        entry.put("tried", result.tried())
                .put(
                        "rejected",
                        result.anchors().stream()
                                .mapToInt(TuningResult::rejected)
                                .sum())
                .put(
                        "measured_now",
                        result.anchors().stream()
                                .mapToInt(TuningResult::measuredNow)
                                .sum());
        result.anchors().stream()
                .map(anchor -> anchors.apply(anchor)
                        .putPOJO("shape", anchor.plan().instance().shape().described()))
                .forEach(entry.putArray("anchors")::add);
        return entry;
    }
}
