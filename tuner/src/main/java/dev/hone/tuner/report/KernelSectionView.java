package dev.hone.tuner.report;

import static dev.hone.tuner.report.Quantities.percent;

import java.util.List;
import java.util.stream.IntStream;

/**
 * The words of one kernel's section.
 *
 * @param mixed whether the report has other setups too
 */
record KernelSectionView(String id, KernelSection section, boolean mixed) {
    /** One configuration for every shape. */
    record Option(String summary, boolean estimate, String configuration, List<Bar> costs) {}

    /** The width is a percentage. */
    record Bar(String shape, String cost, long width, boolean estimated) {}

    /** A cost of this much fills a bar, unless one is higher. */
    private static final double MIN_SCALE = 0.25;

    List<ShapeView> shapes() {
        return IntStream.range(0, section.shapes().size())
                .mapToObj(index ->
                        new ShapeView(id + "-" + (index + 1), section.shapes().get(index)))
                .toList();
    }

    List<RangeView> ranges() {
        List<ShapeView> shapes = shapes();
        return IntStream.range(0, section.ranges().size())
                .mapToObj(index ->
                        new RangeView(id + "-r" + (index + 1), section.ranges().get(index), shapes))
                .toList();
    }

    boolean hasTabs() {
        return section.shapes().size() > 1;
    }

    boolean hasWinners() {
        return !section.solved().isEmpty();
    }

    boolean hasSeveralWinners() {
        return section.solvedExactly().size() > 1;
    }

    /** Whether the roofline plot has an axis of arithmetic. */
    boolean computes() {
        return PlotData.computes(section);
    }

    /** Empty if there is nothing to plot. */
    String rooflineData() {
        return PlotData.roofline(section).orElse("");
    }

    List<Option> options() {
        List<SharedConfiguration> best = SharedConfiguration.best(section.solvedExactly());
        double scale = best.stream().mapToDouble(each -> each.worst() - 1).reduce(MIN_SCALE, Math::max);
        return best.stream()
                .map(shared -> new Option(
                        summary(shared, shared.equals(best.getFirst())),
                        !shared.isMeasured(),
                        shared.configuration().toString(),
                        shared.costs().stream()
                                .map(cost -> new Bar(
                                        ShapeView.label(cost.shape()),
                                        (cost.measured() ? "+" : "≈ +") + percent(cost.ratio() - 1),
                                        Math.round(100 * (cost.ratio() - 1) / scale),
                                        !cost.measured()))
                                .toList()))
                .toList();
    }

    private static String summary(SharedConfiguration shared, boolean first) {
        if (shared.isMeasured() && shared.worst() == 1) {
            return "One configuration is as fast as the winner at every shape.";
        }
        String best = shared.isMeasured()
                ? "The best single configuration takes"
                : "The best single configuration would take about";
        return "%s %s longer than each shape's own winner on average, and %s at worst."
                .formatted(
                        first ? best : "The best that was measured at every shape takes",
                        percent(shared.mean() - 1),
                        percent(shared.worst() - 1));
    }
}
