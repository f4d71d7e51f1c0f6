package dev.hone.tuner.report;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.model.Cache;
import dev.hone.model.StageLabel;
import dev.hone.model.StageProfile;
import dev.hone.tuner.roofline.Roofline;
import dev.hone.tuner.roofline.StageBounds;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * Where a function's time goes, the slowest stage first. Stages that do the same work for the same lines, as the layers
 * of a model do, are one row.
 */
public record Breakdown(List<Row> rows) {
    /**
     * One stage, or several that are alike.
     *
     * @param nanos of all its runs in one call
     * @param share of the sum of those, from 0 to 1
     */
    public record Row(StageProfile stage, double nanos, double share, Optional<Roofline.Bound> bound) {
        /** The part of its roof's rate that it reaches. A stage that is too quick for the clock has none. */
        public Optional<Double> rooflineShare() {
            return bound.filter(_ -> nanos > 0).map(roof -> roof.nanos() / nanos);
        }

        /** As in {@code 62% of L2 cache}. */
        public Optional<String> roofline() {
            return rooflineShare().map(part -> Quantities.percent(part) + " of " + roof());
        }

        String roof() {
            return bound.orElseThrow().ceiling().label();
        }

        /** A mean over several inputs need not be whole. */
        public String runs() {
            double runs = stage.runs();
            return String.format(Locale.ROOT, runs == Math.rint(runs) ? "%,.0f" : "%,.1f", runs);
        }

        public String percent() {
            return String.format(Locale.ROOT, "%.1f%%", 100 * share);
        }

        /** Empty for a stage that has a schedule. */
        public String unscheduled() {
            return stage.unscheduled().map(StageProfile.Unscheduled::phrase).orElse("");
        }
    }

    /** A stage with no time of its own has {@code callNanos}, which is the function's. */
    public static Breakdown of(List<StageProfile> stages, double callNanos, Optional<Roofline> roofline, Cache cache) {
        Optional<StageBounds> bounds = roofline.map(roof -> new StageBounds(roof.kind(), cache, stages));
        double total = stages.stream()
                .mapToDouble(stage -> stage.nanos().orElse(callNanos))
                .sum();
        List<Row> rows = new ArrayList<>();
        for (List<StageProfile> alike : stages.stream()
                .collect(groupingBy(Breakdown::kind, LinkedHashMap::new, toList()))
                .values()) {
            StageProfile stage = merged(alike, callNanos);
            double nanos = stage.nanos().orElseThrow();
            rows.add(new Row(
                    stage,
                    nanos,
                    total > 0 ? nanos / total : 0,
                    bounds.flatMap(
                            own -> own.bound(stage, roofline.orElseThrow().rates()))));
        }
        rows.sort(Comparator.comparingDouble(row -> -row.nanos));
        return new Breakdown(List.copyOf(rows));
    }

    private static List<?> kind(StageProfile stage) {
        return List.of(
                stage.label().description(),
                stage.label().lines(),
                stage.result(),
                stage.unscheduled(),
                stage.work().map(work -> List.of(work.operations(), work.bytes())));
    }

    private static StageProfile merged(List<StageProfile> alike, double callNanos) {
        StageProfile first = alike.getFirst();
        List<Integer> callLines = alike.stream()
                .flatMap(stage -> stage.label().callLines().stream())
                .distinct()
                .sorted()
                .toList();
        long firstBytes = alike.stream()
                .flatMap(stage -> stage.work().stream())
                .mapToLong(StageProfile.Work::firstBytes)
                .sum();
        return new StageProfile(
                new StageLabel(first.label().description(), first.label().lines(), callLines),
                first.result(),
                first.unscheduled(),
                alike.stream().mapToDouble(StageProfile::runs).sum(),
                OptionalDouble.of(alike.stream()
                        .mapToDouble(stage -> stage.nanos().orElse(callNanos))
                        .sum()),
                first.work()
                        .map(work ->
                                new StageProfile.Work(work.operations(), work.bytes(), firstBytes, work.doubles())));
    }

    public double nanos() {
        return rows.stream().mapToDouble(Row::nanos).sum();
    }

    /** The part of the time that no schedule covers. */
    public double unscheduledShare() {
        return rows.stream()
                .filter(row -> row.stage.unscheduled().isPresent())
                .mapToDouble(Row::share)
                .sum();
    }

    /** Adds the field {@code stages}. */
    public void addTo(ObjectNode parent) {
        ArrayNode stages = parent.putArray("stages");
        for (Row row : rows) {
            StageLabel label = row.stage.label();
            ObjectNode entry = stages.addObject().put("description", label.description());
            label.lines().forEach(entry.putArray("lines")::add);
            label.callLines().forEach(entry.putArray("call_lines")::add);
            entry.put("type", row.stage.result().isEmpty() ? null : row.stage.result())
                    .put("runs", row.stage.runs())
                    .put("time_ns", row.nanos)
                    .put("share", row.share)
                    .put("unscheduled", row.unscheduled().isEmpty() ? null : row.unscheduled());
            row.stage
                    .work()
                    .ifPresent(
                            work -> entry.put("operations", work.operations()).put("bytes", work.bytes()));
            row.rooflineShare()
                    .ifPresent(part -> entry.put("roofline_share", part)
                            .put(
                                    "roof",
                                    row.bound.orElseThrow().ceiling().name().toLowerCase(Locale.ROOT)));
        }
    }
}
