package dev.hone.tuner.report;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.model.Oracle;
import dev.hone.model.Outcome;
import dev.hone.results.RangeTable;
import dev.hone.results.Study;
import dev.hone.results.Winner;
import dev.hone.tuner.export.Manifest;
import dev.hone.tuner.kernel.Shape;
import java.io.IOException;
import java.io.Writer;
import java.util.List;
import java.util.Locale;

/** The report's findings for programs. Fields that the manifest has too are written as it writes them. */
final class JsonReport {
    /** Goes up only when a reader of the last format would be misled. Fields may be added within one. */
    private static final int FORMAT = 1;

    private JsonReport() {}

    static void write(List<KernelSection> sections, Writer out) throws IOException {
        ObjectNode document = JsonNodeFactory.instance.objectNode().put("format", FORMAT);
        ArrayNode devices = document.putArray("devices");
        KernelSection.bySetup(sections).forEach(group -> device(devices.addObject(), group.getFirst()));
        ArrayNode winners = document.putArray("winners");
        ArrayNode unsolved = document.putArray("unsolved");
        ArrayNode sharedConfigurations = document.putArray("one_configuration");
        ArrayNode ranges = document.putArray("ranges");
        ArrayNode anchors = document.putArray("anchors");
        for (KernelSection section : sections) {
            for (Assessment shape : section.shapes()) {
                ArrayNode list = shape.study().decision().isPresent() ? winners : unsolved;
                shape(kernel((shape.isAnchor() ? anchors : list).addObject(), section), shape);
            }
            section.ranges().forEach(range -> range(kernel(ranges.addObject(), section), range));
            SharedConfiguration.best(section.solvedExactly())
                    .forEach(shared -> shared(kernel(sharedConfigurations.addObject(), section), shared));
        }
        out.write(document.toPrettyString() + "\n");
    }

    private static ObjectNode setup(ObjectNode entry, Setup setup) {
        return entry.put("device", setup.device())
                .put("threads", setup.threads())
                .put("cache", setup.cache().toString());
    }

    private static ObjectNode kernel(ObjectNode entry, KernelSection section) {
        return setup(entry.put("kernel", section.kernel()), section.setup());
    }

    private static void device(ObjectNode entry, KernelSection section) {
        ObjectNode rates = setup(entry, section.setup())
                .put("description", section.setup().description())
                .putObject("roofline");
        section.roofline()
                .ifPresent(roofline -> roofline.rates()
                        .forEach((ceiling, rate) -> rates.put(
                                word(ceiling) + (ceiling.isArithmetic() ? "_gflop_per_s" : "_gb_per_s"), rate)));
    }

    private static void range(ObjectNode entry, RangeTable.StoredRange range) {
        putShape(entry, range.subject().shape());
        range.winner()
                .ifPresent(winner -> winner.warnings()
                        .forEach(Manifest.addResult(entry, winner).putArray("warnings")::add));
        range.split()
                .ifPresent(split -> Manifest.addVariants(entry, split.parts())
                        .put("check", RangeView.isConsistencyOnly(range) ? Oracle.CONSISTENCY_ONLY : "reference"));
        RangeView.obstacle(range).ifPresent(obstacle -> entry.put("reason", obstacle));
    }

    private static void shape(ObjectNode entry, Assessment shape) {
        Study study = shape.study();
        putShape(entry, study.subject().shape())
                .put("problem", study.facts().problem().key())
                .put("check", shape.check());
        if (shape.isAnchor()) {
            entry.put("anchor", study.subject().shape())
                    .putPOJO("timed_at", Shape.parse(study.subject().shape()).sizes());
        }
        study.decision().ifPresent(decision -> winner(entry, shape, decision));
        shape.obstacle().ifPresent(obstacle -> entry.put("reason", obstacle));
        entry.set("default_config", Manifest.configuration(study.facts().defaults()));
        shape.workload()
                .ifPresent(work -> entry.put("operations", work.operations()).put("bytes", work.bytes()));
        entry.put("tried", study.trials().size())
                .put("rejected", shape.rejected())
                .put("left_out", study.leftOut());
        shape.warnings().forEach(entry.putArray("warnings")::add);
        shape.effects().ifPresent(effects -> {
            ObjectNode estimate = entry.putObject("estimated_effects").put("trials", effects.trials());
            effects.explained().ifPresent(part -> estimate.put("explained", part));
            estimate.putPOJO("parameters", effects.influences());
        });
        RejectionGroup.addTo(entry, RejectionGroup.all(study));
    }

    private static void winner(ObjectNode entry, Assessment shape, Study.Final decision) {
        Winner winner = decision.winner();
        usage(Manifest.addResult(entry, winner), winner.measured()).put("exported", decision.exported());
        shape.gain().ifPresent(gain -> entry.put("gain_over_default", gain));
        entry.put(
                        "default_result",
                        shape.defaultStatus().map(CandidateStatus::toString).orElse("not tried"))
                .put("command", shape.command(winner.configuration()));
        TieBreak.explain(shape.study(), decision).ifPresent(reason -> entry.put("why_chosen", reason));
        shape.share()
                .ifPresent(share -> entry.put("roofline_share", share.part()).put("roof", word(share.ceiling())));
        shape.breakdown().ifPresent(breakdown -> breakdown.addTo(entry));
        ArrayNode finalists = entry.putArray("finalists");
        decision.finalists().forEach(finalist -> {
            Outcome.Measured measured = (Outcome.Measured) finalist.outcome();
            usage(finalists.addObject(), measured)
                    .put("result", CandidateStatus.of(finalist, shape.study()).toString())
                    .put("score_ns", measured.score())
                    .put("median_ns", measured.medianNanos())
                    .put("p99_ns", measured.p99Nanos())
                    .put("histogram", measured.histogram())
                    .set("config", Manifest.configuration(finalist.configuration()));
        });
    }

    private static ObjectNode usage(ObjectNode entry, Outcome.Measured measured) {
        measured.usage()
                .ifPresent(usage -> entry.put("registers", usage.registers())
                        .put("shared_bytes", usage.sharedBytes())
                        .put("spilled_bytes", usage.spilledBytes()));
        return entry;
    }

    private static void shared(ObjectNode entry, SharedConfiguration shared) {
        entry.set("config", Manifest.configuration(shared.configuration().values()));
        ArrayNode costs = entry.put("mean_ratio", shared.mean())
                .put("worst_ratio", shared.worst())
                .put("measured", shared.isMeasured())
                .putArray("shapes");
        shared.costs()
                .forEach(cost -> putShape(costs.addObject(), cost.shape())
                        .put("ratio", cost.ratio())
                        .put("measured", cost.measured()));
    }

    private static ObjectNode putShape(ObjectNode entry, String shape) {
        return entry.set("shape", Manifest.shape(shape));
    }

    private static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
