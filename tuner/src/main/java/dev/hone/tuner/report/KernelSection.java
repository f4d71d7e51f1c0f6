package dev.hone.tuner.report;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.Comparators;
import dev.hone.results.Ceilings;
import dev.hone.results.RangeTable;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.StageTable;
import dev.hone.results.Studies;
import dev.hone.results.Study;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.roofline.Roofline;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * One kernel's results in one setup.
 *
 * @param shapes the exact ones, and the anchors of its ranges
 */
record KernelSection(
        String kernel,
        Setup setup,
        Optional<Roofline> roofline,
        List<Assessment> shapes,
        List<RangeTable.StoredRange> ranges) {
    private static final Comparator<Study> ORDER = Comparator.comparing(
                    (Study study) -> study.subject().kernel())
            .thenComparing(study -> study.subject().device())
            .thenComparing(study -> study.subject().isAnchor())
            .thenComparing(
                    study -> Shape.parse(study.subject().shape()).sizes().values(),
                    Comparators.lexicographical(Comparator.<Long>naturalOrder()))
            .thenComparing(study -> study.subject().shape())
            .thenComparing(study -> study.decision().isEmpty());

    /** By kernel, device and shape. A range brings its anchors with it. */
    static List<KernelSection> read(ResultsDatabase database, Predicate<Subject> wanted) {
        List<RangeTable.StoredRange> ranges = new RangeTable(database)
                .matching(wanted).stream()
                        .sorted(Comparator.comparing(
                                range -> Shape.parse(range.subject().shape()), Shape.NARROWEST_FIRST))
                        .toList();
        return new Studies(database)
                        .matching(wanted.or(
                                subject -> ranges.stream().anyMatch(range -> isAnchorOf(range.subject(), subject))))
                        .stream()
                        .sorted(ORDER)
                        .collect(groupingBy(
                                study -> List.of(study.subject().kernel(), Setup.of(study.facts())),
                                LinkedHashMap::new,
                                toList()))
                        .values()
                        .stream()
                        .map(studies -> of(
                                database,
                                studies,
                                ranges.stream()
                                        .filter(range -> studies.stream().anyMatch(study -> leadsTo(study, range)))
                                        .toList()))
                        .toList();
    }

    private static boolean isAnchorOf(Subject range, Subject subject) {
        return subject.isAnchor()
                && subject.kernel().equals(range.kernel())
                && subject.device().equals(range.device())
                && Shape.parse(range.shape()).contains(Shape.parse(subject.shape()));
    }

    private static boolean leadsTo(Study study, RangeTable.StoredRange range) {
        return isAnchorOf(range.subject(), study.subject())
                && range.winner().stream()
                        .map(Winner::origin)
                        .allMatch(origin -> origin.threads() == study.facts().threads()
                                && origin.cache() == study.facts().cache());
    }

    private static KernelSection of(
            ResultsDatabase database, List<Study> studies, List<RangeTable.StoredRange> ranges) {
        Setup setup = Setup.of(studies.getFirst().facts());
        Optional<Roofline> roofline = setup.hardware()
                .map(kind -> new Roofline(kind, new Ceilings(database).of(kind)))
                .filter(measured -> !measured.rates().isEmpty());
        List<Assessment> shapes = studies.stream()
                .map(study -> new Assessment(
                        study,
                        roofline,
                        study.winner().map(new StageTable(database)::of).orElse(List.of())))
                .toList();
        return new KernelSection(studies.getFirst().subject().kernel(), setup, roofline, shapes, ranges);
    }

    /** The sections of each setup, by the device's name. */
    static List<List<KernelSection>> bySetup(List<KernelSection> sections) {
        return List.copyOf(sections.stream()
                .sorted(Comparator.comparing(section -> section.setup.device()))
                .collect(groupingBy(KernelSection::setup, LinkedHashMap::new, toList()))
                .values());
    }

    static List<Assessment> shapes(List<KernelSection> sections) {
        return sections.stream().flatMap(section -> section.shapes.stream()).toList();
    }

    /** The exact shapes that have a winner. */
    List<Assessment> solvedExactly() {
        return solved().stream().filter(shape -> !shape.isAnchor()).toList();
    }

    /** The shapes and anchors that have a winner. */
    List<Assessment> solved() {
        return shapes.stream()
                .filter(shape -> shape.study().decision().isPresent())
                .toList();
    }
}
