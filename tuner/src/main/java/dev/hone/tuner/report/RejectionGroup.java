package dev.hone.tuner.report;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.model.Failure;
import dev.hone.results.StoredTrial;
import dev.hone.results.Study;
import dev.hone.tuner.tuning.FailurePatterns;
import dev.hone.tuner.tuning.TuningResult;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Candidates that were rejected for one reason: the same kind of failure, with messages that begin alike.
 *
 * @param mixed whether it gathers the rarer messages of its kind
 * @param commonValues the values that set them apart
 * @param message the first one's
 * @param command reproduces the first
 */
public record RejectionGroup(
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
        FailurePatterns patterns =
                new FailurePatterns(study.trials(), study.facts().defaults());
        Reproduction reproduction = Reproduction.of(study.facts());
        List<RejectionGroup> all = new ArrayList<>();
        for (Failure.Kind kind : Failure.Kind.values()) {
            List<List<StoredTrial>> groups = byMessage(study, kind);
            int apart = groups.size() > MAX_OF_A_KIND ? MAX_OF_A_KIND - 1 : groups.size();
            groups.subList(0, apart).forEach(group -> all.add(of(group, false, patterns.of(group), reproduction)));
            List<StoredTrial> rest =
                    groups.stream().skip(apart).flatMap(List::stream).toList();
            if (!rest.isEmpty()) {
                all.add(of(rest, true, patterns.of(rest), reproduction));
            }
        }
        return all;
    }

    /** One group for each kind of failure, whatever the messages. */
    public static List<RejectionGroup> byKind(TuningResult result, Path project) {

        return result.rejections().values().stream()
                .map(group -> of(group, false, result.commonValues(group), Reproduction.of(project, result.plan())))
                .toList();
    }

    String heading() {
        return Quantities.count(count, "candidate") + " " + kind.phrase() + (mixed ? ", with other messages" : "");
    }

    /** Such as {@code TILE=8 or 16}. */
    public String common() {
        return FailurePatterns.describe(commonValues);
    }

    /** Adds the field {@code failures}. */
    public static void addTo(ObjectNode entry, List<RejectionGroup> groups) {
        ArrayNode failures = entry.putArray("failures");
        groups.forEach(group -> failures.addObject()
                .put("cause", group.kind.word())
                .put("count", group.count)
                .put("message", group.message)
                .put("command", group.command)
                .putPOJO("in_common", group.commonValues));
    }

    private static List<List<StoredTrial>> byMessage(Study study, Failure.Kind kind) {
        return study.trials().stream()
                .filter(trial -> trial.failure().map(Failure::kind).orElse(null) == kind)
                .collect(groupingBy(RejectionGroup::normalizedMessage, LinkedHashMap::new, toList()))
                .values()
                .stream()
                .sorted(Comparator.comparingInt(group -> -group.size()))
                .toList();
    }

    private static String normalizedMessage(StoredTrial trial) {
        String message = trial.failure().orElseThrow().message();
        return PARTICULARS.matcher(message.lines().findFirst().orElse("")).replaceAll("0");
    }

    private static RejectionGroup of(
            List<StoredTrial> group, boolean mixed, Map<String, List<String>> common, Reproduction reproduction) {
        Failure first = group.getFirst().failure().orElseThrow();
        String command = reproduction.command(group.getFirst().configuration());
        return new RejectionGroup(first.kind(), group.size(), mixed, common, first.message(), command);
    }
}
