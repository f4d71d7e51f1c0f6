package dev.hone.tuner.report;

import static dev.hone.tuner.report.Quantities.count;
import static java.util.stream.Collectors.joining;

import dev.hone.results.RangeTable;
import java.util.List;
import java.util.stream.IntStream;

/** The words of a whole report, for the templates. */
record PageView(
        String projects, String summary, List<Winners> tables, List<KernelSectionView> sections, boolean aboveRoof) {
    /** The winners of one setup. */
    record Winners(Setup setup, List<Peak> peaks, List<KernelSectionView> kernels) {}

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

    boolean hasRanges() {
        return sections.stream().anyMatch(view -> !view.section().ranges().isEmpty());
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
        List<RangeTable.StoredRange> ranges = sections.stream()
                .flatMap(section -> section.ranges().stream())
                .distinct()
                .toList();
        long winners = sections.stream()
                        .mapToLong(each -> each.solvedExactly().size())
                        .sum()
                + ranges.stream().filter(range -> range.winner().isPresent()).count();
        long wanted = shapes.stream().filter(shape -> !shape.isAnchor()).count() + ranges.size();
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
                        winners == wanted ? "" : " No winner for " + count(wanted - winners, "shape") + ".");
    }

    private static Winners winners(KernelSection first, List<KernelSectionView> all) {
        List<Peak> peaks = first.roofline().stream()
                .flatMap(roofline -> roofline.rates().entrySet().stream())
                .map(rate -> new Peak(
                        rate.getKey().label(), Quantities.rate(rate.getKey().isArithmetic(), rate.getValue())))
                .toList();
        List<KernelSectionView> own = all.stream()
                .filter(view -> view.section().setup().equals(first.setup()))
                .toList();
        return new Winners(first.setup(), peaks, own);
    }
}
