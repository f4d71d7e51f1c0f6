package dev.hone.tuner.report;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.model.Failure;
import dev.hone.model.Outcome;
import dev.hone.results.StoredTrial;
import dev.hone.results.Study;
import dev.hone.tuner.export.Manifest;
import dev.hone.tuner.roofline.Latencies;
import java.io.IOException;
import java.io.Writer;
import java.util.List;
import java.util.Map;

/** The trials in version 1.0.0 of the T4 results format. Times are in milliseconds, as Kernel Tuner writes them. */
final class T4Report {
    private static final ObjectMapper JSON = new ObjectMapper().disable(SerializationFeature.FLUSH_AFTER_WRITE_VALUE);
    private static final double NANOS_PER_MILLI = 1e6;
    private static final int MAX_RUNTIMES = 32;

    private T4Report() {}

    static void write(List<Assessment> shapes, Writer out) throws IOException {
        try (JsonGenerator document = JSON.createGenerator(out).disable(JsonGenerator.Feature.AUTO_CLOSE_TARGET)) {
            document.writeStartObject();
            document.writeStringField("schema_version", "1.0.0");
            // The schema has no such field, but without it the format's tools take the times for seconds.
            document.writeObjectField("metadata", Map.of("timeunit", "milliseconds"));
            document.writeArrayFieldStart("results");
            for (Assessment shape : shapes) {
                Study study = shape.study();
                for (StoredTrial trial : study.trials()) {
                    ObjectNode result = result(trial);
                    if (shapes.size() > 1) {
                        // The format knows one search space, so only a configuration can keep several apart.
                        result.withObjectProperty("configuration")
                                .put("hone.kernel", study.subject().kernel())
                                .put("hone.shape", study.subject().shape())
                                .put("hone.device", study.subject().device())
                                .put("hone.problem", study.facts().problem().key());
                    }
                    document.writeTree(result);
                }
            }
            document.writeEndArray();
            document.writeEndObject();
        }
        out.write('\n');
    }

    private static ObjectNode result(StoredTrial trial) {
        ObjectNode result = JSON.createObjectNode();
        result.set("configuration", Manifest.configuration(trial.configuration()));
        ArrayNode runtimes = result.putObject("times").putArray("runtimes");
        ArrayNode measurements = result.putArray("measurements");
        result.putArray("objectives").add("time");
        return switch (trial.outcome()) {
            case Outcome.Rejected(Failure failure) -> {
                // Those tools also want the objective in every result.
                measure(measurements, "time", placeholder(failure.kind()), "ms");
                yield result.put("invalidity", invalidity(failure.kind())).put("correctness", 0);
            }
            case Outcome.Measured measured -> {
                Latencies samples = new Latencies(measured);
                long count = Math.min(samples.count(), MAX_RUNTIMES);
                for (long index = 0; index < count; index++) {
                    runtimes.add(samples.quantile(((double) index + 0.5) / (double) count) / NANOS_PER_MILLI);
                }
                measure(measurements, "time", measured.score() / NANOS_PER_MILLI, "ms");
                measure(measurements, "time_median", measured.medianNanos() / NANOS_PER_MILLI, "ms");
                measure(measurements, "time_p99", measured.p99Nanos() / NANOS_PER_MILLI, "ms");
                measured.usage().ifPresent(usage -> {
                    measure(measurements, "registers", (double) usage.registers(), "");
                    measure(measurements, "shared_memory", (double) usage.sharedBytes(), "bytes");
                    measure(measurements, "spills", (double) usage.spilledBytes(), "bytes");
                });
                yield result.put("invalidity", "correct").put("correctness", 1);
            }
        };
    }

    private static void measure(ArrayNode measurements, String name, Object value, String unit) {
        measurements.addObject().put("name", name).putPOJO("value", value).put("unit", unit);
    }

    /** Kernel Tuner's words for a time that could not be measured. */
    private static String placeholder(Failure.Kind kind) {
        return switch (kind) {
            case COMPILE -> "CompilationFailedConfig";
            case UNFIT -> "InvalidConfig";
            case WRONG, UNSAFE, CRASH, LOST, TIMEOUT -> "RuntimeFailedConfig";
        };
    }

    private static String invalidity(Failure.Kind kind) {
        return switch (kind) {
            case COMPILE -> "compile";
            case UNFIT -> "constraints";
            case WRONG, UNSAFE -> "correctness";
            case CRASH, LOST -> "runtime";
            case TIMEOUT -> "timeout";
        };
    }
}
