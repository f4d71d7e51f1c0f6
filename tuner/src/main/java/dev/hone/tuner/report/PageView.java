package dev.hone.tuner.report;

import static dev.hone.tuner.report.Quantities.count;
import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.IntStream;

/** The words of a whole report, for the templates. */
record PageView(
        String projects, String summary, List<Winners> tables, List<KernelSectionView> sections, boolean aboveRoof) {
    /** The winners of one setup. */
    record Winners(Setup setup, List<Peak> peaks, List<ShapeView> rows) {}

    record Peak(String label, String rate) {}

    static PageView of(List<KernelSection> sections) {
        List<List<KernelSection>> setups = KernelSection.bySetup(sections);
        List<KernelSectionView> views = IntStream.range(0, sections.size())
                .mapToObj(index -> new KernelSectionView("k" + (index + 1), sections.get(index), setups.size() > 1))
                .toList();
        List<Assessment> shapes = KernelSection.shapes(sections);
        String projects = shapes.stream()
                .map(shape -> shape.study().facts().project().replaceFirst(".*/(?=.)", ""))
                .distinct()
                .collect(joining(", "));
        return new PageView(
                projects,
                summary(sections, shapes),
                setups.stream().map(group -> winners(group.getFirst(), views)).toList(),
                views,
                shapes.stream().anyMatch(PageView::isAboveRoof));
    }

    private static boolean isAboveRoof(Assessment shape) {
        return shape.share().filter(WinnerView::isAboveRoof).isPresent()
                || shape.breakdown()
                        .filter(stages -> new BreakdownView(stages, shape.winnerNanos()).isAboveRoof())
                        .isPresent();
    }

    private static String summary(List<KernelSection> sections, List<Assessment> shapes) {
        if (shapes.isEmpty()) {
            return "The database holds no results yet.";
        }
        long winners = sections.stream().mapToLong(each -> each.solved().size()).sum();
        long rejected = shapes.stream().mapToLong(Assessment::rejected).sum();
        long kernels = sections.stream().map(KernelSection::kernel).distinct().count();
        long trials = shapes.stream()
                .mapToLong(shape -> shape.study().trials().size())
                .sum();
        return "%s for %s, chosen from %s%s.%s"
                .formatted(
                        count(winners, "winner"),
                        count(kernels, "kernel"),
                        count(trials, "candidate"),
                        rejected == 0 ? "" : ", with " + count(rejected, "rejection"),
                        winners == shapes.size()
                                ? ""
                                : " No winner for " + count(shapes.size() - winners, "shape") + ".");
    }

    private static Winners winners(KernelSection first, List<KernelSectionView> all) {
        List<Peak> peaks = first.roofline().stream()
                .flatMap(roofline -> roofline.rates().entrySet().stream())
                .map(rate -> new Peak(
                        rate.getKey().label(), Quantities.rate(rate.getKey().isArithmetic(), rate.getValue())))
                .toList();
        List<ShapeView> rows = all.stream()
                .filter(view -> view.section().setup().equals(first.setup()))
                .flatMap(view -> view.shapes().stream())
                .toList();
        return new Winners(first.setup(), peaks, rows);
    }
}
