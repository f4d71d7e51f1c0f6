package dev.hone.tuner.report;

import dev.hone.model.StageLabel;
import java.util.List;

/** The words for a winner's profile. */
record BreakdownView(Breakdown breakdown, double winnerNanos) {
    /** The width is a percentage. */
    record Line(Breakdown.Row row, StageLabel label, String time, long width, List<WinnerView.Share> roofline) {}

    List<Line> lines() {
        return breakdown.rows().stream()
                .map(row -> new Line(
                        row,
                        row.stage().label(),
                        Quantities.time(row.nanos()),
                        Math.round(100 * row.share()),
                        row.rooflineShare().stream()
                                .map(part -> WinnerView.Share.of(new Assessment.Share(
                                        row.bound().orElseThrow().ceiling(), part)))
                                .toList()))
                .toList();
    }

    /** Empty for a single stage, whose time is the winner's. */
    String total() {
        return breakdown.nanos() == winnerNanos
                ? ""
                : "Timed inside the whole function, the stages add up to %s, and the winner took %s in its final."
                        .formatted(Quantities.time(breakdown.nanos()), Quantities.time(winnerNanos));
    }

    boolean isAboveRoof() {
        return lines().stream().flatMap(line -> line.roofline.stream()).anyMatch(WinnerView.Share::above);
    }
}
