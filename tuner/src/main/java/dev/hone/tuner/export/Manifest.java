package dev.hone.tuner.export;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.frontend.source.Source;
import dev.hone.model.Library;
import dev.hone.model.Oracle;
import dev.hone.results.Export;
import dev.hone.results.Winner;
import dev.hone.tuner.plan.Keys;
import dev.hone.tuner.plan.Plan;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;

/** Writes {@code manifest.json}. */
public final class Manifest {
    /** Goes up only when a reader of the last format would be misled. Fields may be added within one. */
    private static final int FORMAT = 1;

    private static final ObjectMapper JSON = new ObjectMapper();

    private Manifest() {}

    static ArrayNode newList() {
        return JSON.createArrayNode();
    }

    /** The fields that say what a plan is for. */
    public static ObjectNode subject(Plan plan) {
        ObjectNode entry = JSON.createObjectNode().put("kernel", plan.subject().kernel());
        entry.set("shape", JSON.valueToTree(plan.instance().shape().sizes()));
        return entry.put("device", plan.subject().device())
                .put("check", plan.isConsistencyOnly() ? Oracle.CONSISTENCY_ONLY : "reference");
    }

    /** Adds the fields that say what won, and how fast it is. */
    public static ObjectNode addResult(ObjectNode entry, Winner winner) {
        entry.set("config", configuration(winner.configuration()));
        entry.put("median_ns", winner.measured().medianNanos())
                .put("p99_ns", winner.measured().p99Nanos())
                .put("cache", winner.origin().cache().toString());
        winner.interval()
                .ifPresent(interval ->
                        entry.putArray("interval_ns").add(interval.low()).add(interval.high()));
        entry.putArray("ties")
                .addAll(winner.ties().stream().map(Manifest::configuration).toList());
        return entry;
    }

    /** Numbers and truth values keep their JSON types. */
    public static ObjectNode configuration(Map<String, String> values) {
        ObjectNode node = JSON.createObjectNode();
        values.forEach((name, value) -> {
            if (value.matches("true|false")) {
                node.put(name, Boolean.parseBoolean(value));
            } else if (value.matches("-?[0-9]+(\\.[0-9]+)?(E-?[0-9]+)?")) {
                node.put(name, new BigDecimal(value));
            } else {
                node.put(name, value);
            }
        });
        return node;
    }

    static ObjectNode entry(Entrant entrant, String function, String mlir, byte[] library) {
        Plan plan = entrant.plan();
        Source source = plan.instance().kernel().source();
        String folder = plan.subject().device() + "/";
        ObjectNode entry = addResult(subject(plan), entrant.winner())
                .put("function", function)
                .put("library", folder + Library.FILE_NAME)
                .put("library_sha256", Keys.ofBytes(library))
                .put("mlir", folder + mlir)
                .put("source", source.name())
                .put("source_sha256", Keys.ofBytes(source.text().getBytes(StandardCharsets.UTF_8)))
                .put("threads", plan.target().threads())
                .put("cpu", plan.target().device().description())
                .put("toolchain", plan.target().toolchain())
                .put("key", entrant.winner().key());
        return entry.set("warnings", JSON.valueToTree(entrant.winner().warnings()));
    }

    /** The keys of an export's winners. */
    static List<String> keys(Export export) {
        try {
            return JSON.readTree(export.manifest())
                    .valueStream()
                    .map(winner -> winner.path("key").asText())
                    .toList();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static String of(List<Export> exports) throws IOException {
        ObjectNode manifest = JSON.createObjectNode().put("format", FORMAT);
        ArrayNode winners = manifest.putArray("winners");
        for (Export export : exports) {
            JSON.readTree(export.manifest()).forEach(winners::add);
        }
        return manifest.toPrettyString() + "\n";
    }
}
