package dev.hone.tuner.report;

import static dev.hone.tuner.report.Quantities.count;
import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The words of a whole report, for the templates. */
record PageView(
        String projects, String summary, List<Table> tables, List<KernelSectionView> sections, boolean aboveRoof) {
    /** The winners of one setup. */
    record Table(String device, String description, String conditions, List<Peak> peaks, List<ShapeView> rows) {}

    record Peak(String label, String rate) {}

    static PageView of(List<KernelSection> sections) {
        List<List<KernelSection>> setups = KernelSection.bySetup(sections);
        List<KernelSectionView> views = IntStream.range(0, sections.size())
                .mapToObj(index -> new KernelSectionView("k" + (index + 1), sections.get(index), setups.size() > 1))
                .toList();
        List<Assessment> shapes = KernelSection.shapes(sections);
        return new PageView(
                shapes.stream()
                        .map(shape -> shape.study().facts().project().replaceFirst(".*/(?=.)", ""))
                        .distinct()
                        .collect(joining(", ")),
                summary(sections, shapes),
                setups.stream()
                        .map(group -> table(
                                group.getFirst(),
                                group.stream()
                                        .map(section -> views.get(sections.indexOf(section)))
                                        .toList()))
                        .toList(),
                views,
                shapes.stream().flatMap(shape -> shape.share().stream()).anyMatch(WinnerView::isAboveRoof));
    }

    private static String summary(List<KernelSection> sections, List<Assessment> shapes) {
        if (shapes.isEmpty()) {
            return "The database holds no results yet.";
        }
        long winners = sections.stream().mapToLong(each -> each.solved().size()).sum();
        long rejected = shapes.stream().mapToLong(Assessment::rejected).sum();
        return "%s for %s, chosen from %s%s.%s"
                .formatted(
                        count(winners, "winner"),
                        count(
                                sections.stream()
                                        .map(KernelSection::kernel)
                                        .distinct()
                                        .count(),
                                "kernel"),
                        count(
                                shapes.stream()
                                        .mapToLong(
                                                shape -> shape.study().trials().size())
                                        .sum(),
                                "candidate"),
                        rejected == 0 ? "" : ", with " + count(rejected, "rejection"),
                        winners == shapes.size()
                                ? ""
                                : " No winner for " + count(shapes.size() - winners, "shape") + ".");
    }

    private static Table table(KernelSection first, List<KernelSectionView> sections) {
        return new Table(
                first.setup().device(),
                first.setup().description(),
                first.setup().conditions(),
                first.roofline().map(roofline -> roofline.rates()).orElse(Map.of()).entrySet().stream()
                        .map(rate -> new Peak(rate.getKey().label(), Quantities.rate(rate.getKey(), rate.getValue())))
                        .toList(),
                sections.stream().flatMap(section -> section.shapes().stream()).toList());
    }
}
