package dev.hone.tuner.report;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.hone.model.Failure;
import dev.hone.model.Outcome;
import dev.hone.results.StoredTrial;
import dev.hone.results.Study;
import dev.hone.tuner.tuning.FailurePatterns;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Candidates that were rejected for one reason: the same kind of failure, with messages that begin alike.
 *
 * @param mixed whether it gathers the rarer messages of its kind
 * @param commonValues the values that set them apart
 * @param message the first one's
 * @param command reproduces the first
 */
record RejectionGroup(
        Failure.Kind kind,
        int count,
        boolean mixed,
        Map<String, List<String>> commonValues,
        String message,
        String command) {
    private static final int MAX_OF_A_KIND = 6;

    /** Indices, values, positions and temporary names vary between failures of one cause. */
    private static final Pattern PARTICULARS = Pattern.compile("-?\\d[\\w.+-]*|NaN|-?Infinity");

    /** The commonest first, within each kind. */
    static List<RejectionGroup> all(Study study) {
        List<RejectionGroup> all = new ArrayList<>();
        study.trials().stream()
                .filter(trial -> trial.outcome() instanceof Outcome.Rejected)
                .collect(groupingBy(trial -> failure(trial).kind(), TreeMap::new, toList()))
                .values()
                .forEach(rejected -> {
                    List<List<StoredTrial>> groups = byMessage(rejected);
                    int apart = groups.size() > MAX_OF_A_KIND ? MAX_OF_A_KIND - 1 : groups.size();
                    groups.subList(0, apart).forEach(group -> all.add(of(study, group, false)));
                    if (apart < groups.size()) {
                        all.add(of(
                                study,
                                groups.stream()
                                        .skip(apart)
                                        .flatMap(List::stream)
                                        .toList(),
                                true));
                    }
                });
        return all;
    }

    private static List<List<StoredTrial>> byMessage(List<StoredTrial> rejected) {
        return rejected.stream()
                .collect(groupingBy(RejectionGroup::normalizedMessage, LinkedHashMap::new, toList()))
                .values()
                .stream()
                .sorted(Comparator.comparingInt(group -> -group.size()))
                .toList();
    }

    private static String normalizedMessage(StoredTrial trial) {
        return PARTICULARS
                .matcher(failure(trial).message().lines().findFirst().orElse(""))
                .replaceAll("0");
    }

    private static RejectionGroup of(Study study, List<StoredTrial> group, boolean mixed) {
        Failure first = failure(group.getFirst());
        return new RejectionGroup(
                first.kind(),
                group.size(),
                mixed,
                new FailurePatterns(study.trials(), study.facts().defaults()).of(group),
                first.message(),
                Reproduction.of(study.facts()).command(group.getFirst().configuration()));
    }

    private static Failure failure(StoredTrial trial) {
        return ((Outcome.Rejected) trial.outcome()).failure();
    }
}
