package dev.hone.tuner.report;

import static dev.hone.tuner.report.Quantities.count;

import dev.hone.model.Oracle;
import dev.hone.results.RangeSplit;
import dev.hone.results.RangeTable;
import dev.hone.results.SizeTime;
import dev.hone.tuner.kernel.Shape;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The words of one range.
 *
 * @param shapes those of its section, among which are its anchors
 */
record RangeView(String id, RangeTable.StoredRange range, List<ShapeView> shapes) {
    /** The link is the anchor's id on the page, or empty. */
    record Row(int variant, String box, String times, String anchor, String link) {}

    /** Why it has no winner, if it has none. */
    static Optional<String> obstacle(RangeTable.StoredRange range) {
        return range.winner().isPresent()
                ? Optional.empty()
                : range.obstacle().or(() -> Optional.of("its tuning has not finished"));
    }

    private Shape whole() {
        return Shape.parse(range.subject().shape());
    }

    String kernel() {
        return range.subject().kernel();
    }

    String shape() {
        return ShapeView.label(range.subject().shape());
    }

    String obstacle() {
        return obstacle(range).orElse("");
    }

    /** Empty with no winner. */
    String summary() {
        return range.split()
                .map(split -> "%s, checked and timed at %s: %s."
                        .formatted(
                                count(split.variants().size(), "variant"),
                                count(times(split.parts().stream()).getCount(), "size"),
                                span(times(split.parts().stream()))))
                .orElse("");
    }

    String time() {
        return Quantities.time(range.split().orElseThrow().mean().nanos());
    }

    boolean hasOneSize() {
        return whole().ranged().size() == 1;
    }

    boolean hasTwoSizes() {
        return whole().ranged().size() == 2;
    }

    String plotData() {
        return PlotData.range(whole(), range.split().orElseThrow());
    }

    List<Row> parts() {
        RangeSplit split = range.split().orElseThrow();
        return split.parts().stream()
                .map(part -> new Row(
                        split.variants().indexOf(part.key()) + 1,
                        rangedSizes(part.box()),
                        span(times(Stream.of(part))),
                        rangedSizes(part.anchor()),
                        shapes.stream()
                                .filter(shape -> shape.assessment()
                                        .study()
                                        .subject()
                                        .shape()
                                        .equals(part.anchor()))
                                .map(ShapeView::id)
                                .findFirst()
                                .orElse("")))
                .toList();
    }

    /** Without the sizes that all of the range has alike. */
    private String rangedSizes(String shape) {
        List<String> ranged = whole().ranged();
        return String.join(
                " ",
                Stream.of(shape.split(",", -1))
                        .filter(size -> ranged.contains(size.substring(0, size.indexOf('='))))
                        .toList());
    }

    private static DoubleSummaryStatistics times(Stream<RangeSplit.Part> parts) {
        return parts.flatMap(part -> part.times().values().stream())
                .mapToDouble(SizeTime::nanos)
                .summaryStatistics();
    }

    private static String span(DoubleSummaryStatistics times) {
        return Quantities.time(times.getMin()) + (times.getCount() > 1 ? " to " + Quantities.time(times.getMax()) : "");
    }

    List<String> warnings() {
        return range.winner().stream()
                .flatMap(winner -> Stream.concat(
                        winner.warnings().stream(),
                        range.obstacle().map(obstacle -> "the last search failed: " + obstacle).stream()))
                .toList();
    }

    boolean isConsistencyOnly() {
        return isConsistencyOnly(range);
    }

    static boolean isConsistencyOnly(RangeTable.StoredRange range) {
        return range.winner().stream()
                .flatMap(winner -> winner.warnings().stream())
                .anyMatch(warning -> warning.startsWith(Oracle.CONSISTENCY_ONLY));
    }

    String warningCount() {
        return ShapeView.warningCount(warnings());
    }
}
