package dev.hone.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.tuner.report.Breakdown;
import java.util.Locale;

/** Prints where a function's time goes. */
final class ProfileListing {
    private ProfileListing() {}

    static void print(Breakdown breakdown, Terminal terminal) {
        if (terminal.json) {
            ObjectNode document = Terminal.object().put("time_ns", breakdown.nanos());
            breakdown.addTo(document);
            terminal.print(document);
            return;
        }
        Table<Breakdown.Row> table = new Table<Breakdown.Row>()
                .right("Time", row -> Terminal.time(row.nanos()))
                .right("Share", Breakdown.Row::percent)
                .right("Runs", Breakdown.Row::runs)
                .left("Roofline", Breakdown.Row::roofline)
                .left("Lines", row -> orDash(row.stage().label().linesText()));
        if (breakdown.rows().stream()
                .anyMatch(row -> !row.stage().label().callLines().isEmpty())) {
            table.left("Called from", row -> orDash(row.stage().label().callLinesText()));
        }
        table.left("Stage", ProfileListing::stage).print(breakdown.rows(), terminal.out());
        terminal.out().println();
        terminal.out()
                .println("The stages add up to " + Terminal.time(breakdown.nanos()) + " a call" + unscheduled(breakdown)
                        + ".");
    }

    private static String stage(Breakdown.Row row) {
        return row.stage().label().description()
                + (row.stage().result().isEmpty() ? "" : " -> " + row.stage().result())
                + (row.unscheduled().isEmpty() ? "" : "  [unscheduled: " + row.unscheduled() + "]");
    }

    private static String unscheduled(Breakdown breakdown) {
        return breakdown.rows().stream().allMatch(row -> row.unscheduled().isEmpty())
                ? ""
                : String.format(Locale.ROOT, ", of which %.1f%% is unscheduled", 100 * breakdown.unscheduledShare());
    }

    private static String orDash(String text) {
        return text.isEmpty() ? "-" : text;
    }
}
