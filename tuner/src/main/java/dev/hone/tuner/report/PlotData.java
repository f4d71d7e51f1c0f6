package dev.hone.tuner.report;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.model.Outcome;
import dev.hone.model.SizeBounds;
import dev.hone.results.Ceiling;
import dev.hone.results.RangeSplit;
import dev.hone.results.StoredTrial;
import dev.hone.results.Study;
import dev.hone.results.Workload;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.roofline.Latencies;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** The numbers that the page's scripts draw, as JSON that is safe inside a {@code script} element. */
final class PlotData {
    private static final int BINS = 56;

    /** A plot reaches at most this many times as far above a median as below it, so that stalls cannot squeeze the rest. */
    private static final double TAIL = 6;

    /** A finalist that takes more than this many times the winner's time, as the default may, lies past the plot's edge. */
    private static final double IN_RANGE = 2;

    private PlotData() {}

    /** Whether every shape's arithmetic is known, and the peak to hold it against. */
    static boolean computes(KernelSection section) {
        return section.solved().stream()
                .flatMap(shape -> shape.workload().stream())
                .allMatch(work -> work.operations() > 0);
    }

    static Optional<String> roofline(KernelSection section) {
        List<Assessment> shapes = section.solved().stream()
                .filter(shape -> shape.share().isPresent())
                .toList();
        return section.roofline().filter(_ -> !shapes.isEmpty()).map(roofline -> {
            ObjectNode data = object().put("computes", computes(section));
            ArrayNode points = data.putArray("points");
            Set<Ceiling> used = EnumSet.of(Ceiling.MEMORY);
            for (Assessment shape : shapes) {
                Workload work = shape.workload().orElseThrow();
                used.addAll(roofline.ceilings(work, section.setup().cache()));
                points.addObject()
                        .put("label", ShapeView.label(shape.study().subject().shape()))
                        .put("operations", work.operations())
                        .put("bytes", work.bytes())
                        .put("time", shape.winnerNanos())
                        .put("gain", shape.gain().orElse(null))
                        .put("share", shape.share().orElseThrow().part())
                        .put("roof", shape.share().orElseThrow().ceiling().label());
            }
            ArrayNode roofs = data.putArray("roofs");
            roofline.rates().forEach((ceiling, rate) -> {
                if (used.contains(ceiling)) {
                    roofs.addObject()
                            .put("label", ceiling.label())
                            .put("arithmetic", ceiling.isArithmetic())
                            .put("rate", rate);
                }
            });
            return embed(data);
        });
    }

    /** For each finalist, the part of its samples in each of some equal steps of time. */
    static String finalists(Study study, Study.Final decision) {
        List<Latencies> samples = decision.finalists().stream()
                .map(finalist -> new Latencies((Outcome.Measured) finalist.outcome()))
                .toList();
        double min = samples.stream().mapToDouble(own -> own.quantile(0)).min().orElse(1);
        double slowest = IN_RANGE * decision.winner().measured().medianNanos();
        double max = samples.stream()
                .filter(own -> own.quantile(0.5) <= slowest)
                .mapToDouble(PlotData::reach)
                .max()
                .orElse(1);
        // A histogram keeps three digits, so finer steps would show gaps that are not there.
        double step = Math.max((max - min) / (BINS - 4), max / 1000);
        double start = Math.max(0, (min + max - BINS * step) / 2);
        ObjectNode data = object().put("start", start).put("step", step);
        ArrayNode rows = data.putArray("finalists");
        for (int index = 0; index < samples.size(); index++) {
            StoredTrial finalist = decision.finalists().get(index);
            Latencies own = samples.get(index);
            ArrayNode bins = rows.addObject()
                    .put("status", CandidateStatus.of(finalist, study).toString())
                    .put("median", ((Outcome.Measured) finalist.outcome()).medianNanos())
                    .put("samples", own.count())
                    .put("beyond", 1 - own.partWithin(start + BINS * step))
                    .putArray("bins");
            for (int bin = 0; bin < BINS; bin++) {
                bins.add((float) (own.partWithin(start + (bin + 1) * step) - own.partWithin(start + bin * step)));
            }
        }
        return embed(data);
    }

    private static double reach(Latencies samples) {
        double median = samples.quantile(0.5);
        return Math.min(samples.quantile(1), median + TAIL * (median - samples.quantile(0.05)));
    }

    /** Each part's box and its times, along the ranged sizes alone. */
    static String range(Shape range, RangeSplit split) {
        ObjectNode data = object();
        ArrayNode axes = data.putArray("axes");
        range.ranged().forEach(name -> bounds(axes.addObject().put("name", name), range.bounds(name)));
        ArrayNode parts = data.putArray("parts");
        for (RangeSplit.Part part : split.parts()) {
            ObjectNode own = parts.addObject().put("variant", split.variants().indexOf(part.key()) + 1);
            ArrayNode box = own.putArray("box");
            range.ranged()
                    .forEach(name ->
                            bounds(box.addObject(), Shape.parse(part.box()).bounds(name)));
            ArrayNode points = own.putArray("points");
            part.times().forEach((size, time) -> {
                ArrayNode at =
                        points.addObject().put("time", (float) time.nanos()).putArray("at");
                range.ranged()
                        .forEach(name -> at.add(Shape.parse(size).bounds(name).min()));
            });
        }
        return embed(data);
    }

    private static void bounds(ObjectNode entry, SizeBounds size) {
        entry.put("min", size.min()).put("max", size.max()).put("step", size.multipleOf());
    }

    /** By columns, with each text given once and then by its index, which keeps a large search small. */
    static String trials(Study study) {
        ObjectNode data = object();
        ArrayNode scores = data.putArray("score");
        ArrayNode medians = data.putArray("median");
        ArrayNode tails = data.putArray("p99");
        ArrayNode usages = data.putArray("usage");
        for (StoredTrial trial : study.trials()) {
            switch (trial.outcome()) {
                case Outcome.Measured measured -> {
                    scores.add((float) measured.score());
                    medians.add((float) measured.medianNanos());
                    tails.add((float) measured.p99Nanos());
                    measured.usage()
                            .ifPresentOrElse(
                                    usage -> usages.addArray()
                                            .add(usage.registers())
                                            .add(usage.sharedBytes())
                                            .add(usage.spilledBytes()),
                                    () -> usages.add(0));
                }
                case Outcome.Rejected _ ->
                    List.of(scores, medians, tails, usages).forEach(ArrayNode::addNull);
            }
        }
        texts(data.putObject("result"), study, trial -> result(trial, study));
        ArrayNode parameters = data.putArray("parameters");
        study.parameters()
                .forEach(name -> texts(
                        parameters.addObject().put("name", name),
                        study,
                        trial -> trial.configuration().getOrDefault(name, "")));
        return embed(data);
    }

    private static String result(StoredTrial trial, Study study) {
        String result = trial.failure()
                .map(failure -> failure.kind().phrase())
                .orElseGet(() -> CandidateStatus.of(trial, study).toString());
        return study.isDefault(trial) ? result + ", default" : result;
    }

    private static void texts(ObjectNode column, Study study, Function<StoredTrial, String> cell) {
        Map<String, Integer> indices = new LinkedHashMap<>();
        ArrayNode rows = column.putArray("rows");
        study.trials().forEach(trial -> rows.add(indices.computeIfAbsent(cell.apply(trial), _ -> indices.size())));
        indices.keySet().forEach(column.putArray("texts")::add);
    }

    private static ObjectNode object() {
        return JsonNodeFactory.instance.objectNode();
    }

    private static String embed(ObjectNode data) {
        return data.toString().replace("<", "\\u003c");
    }
}
