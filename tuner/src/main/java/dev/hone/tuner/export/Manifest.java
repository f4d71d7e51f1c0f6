package dev.hone.tuner.export;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.Source;
import dev.hone.model.Contents;
import dev.hone.model.LibraryName;
import dev.hone.model.Oracle;
import dev.hone.model.Report;
import dev.hone.model.SizeBounds;
import dev.hone.results.Export;
import dev.hone.results.RangeSplit;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Keys;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.program.TensorProgram;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.io.function.Uncheck;

/** Writes and reads {@code manifest.json}. */
public final class Manifest {
    static final String FILE_NAME = "manifest.json";

    /** Goes up only when a reader of the last format would be misled. Fields may be added within one. */
    private static final int FORMAT = 1;

    private static final ObjectMapper JSON = new ObjectMapper();

    /** The fields that start with the device's folder. */
    private static final List<String> PATHS = List.of("mlir", "library", "static_library", "header", "python");

    private Manifest() {}

    /** The fields that say what a plan is for. */
    public static ObjectNode subject(Plan plan) {
        ObjectNode entry = JSON.createObjectNode().put("kernel", plan.subject().kernel());
        entry.set("shape", shape(plan.subject().shape()));
        return entry.put("device", plan.subject().device())
                .put("check", plan.isConsistencyOnly() ? Oracle.CONSISTENCY_ONLY : "reference");
    }

    /** From the text of the command line. */
    public static ObjectNode shape(String text) {
        return JSON.valueToTree(Shape.parse(text).described());
    }

    /** Adds the parts of a range's winner. */
    public static ObjectNode addVariants(ObjectNode entry, List<RangeSplit.Part> parts) {
        ArrayNode variants = entry.putArray("variants");
        for (RangeSplit.Part part : parts) {
            ObjectNode variant = variants.addObject().set("shape", shape(part.box()));
            variant.put("anchor", part.anchor())
                    .put("key", part.key())
                    .set("config", configuration(part.configuration()));
            ArrayNode times = variant.putArray("times");
            part.times().forEach((size, time) -> {
                ObjectNode point = times.addObject().set("shape", shape(size));
                point.put("median_ns", time.nanos())
                        .putArray("interval_ns")
                        .add(time.interval().low())
                        .add(time.interval().high());
            });
        }
        return entry;
    }

    /** Adds the fields that say what won, and how fast it is. */
    public static ObjectNode addResult(ObjectNode entry, Winner winner) {
        entry.set("config", configuration(winner.configuration()));
        entry.put("median_ns", winner.measured().medianNanos())
                .put("p99_ns", winner.measured().p99Nanos())
                .put("cache", winner.origin().cache().toString());
        entry.putArray("interval_ns")
                .add(winner.interval().low())
                .add(winner.interval().high());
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

    /** Still without the fields of {@link #withLibrary}. A range has several parts. */
    static ObjectNode entry(List<CurrentWinner> parts, String mlir) {
        Shape greatest = parts.getFirst().shape().corners().getLast();
        CurrentWinner current = parts.stream()
                .filter(part -> part.box().contains(greatest))
                .findAny()
                .orElseThrow();
        Plan plan = current.plan();
        Source source = plan.instance().kernel().source();
        ObjectNode entry = addResult(subject(plan), current.winner())
                .put("mlir", plan.subject().device() + "/" + mlir)
                .put("source", source.name())
                .put("source_sha256", digest(source))
                .put("threads", plan.target().threads())
                .put("cpu", plan.target().device().description())
                .put("toolchain", plan.target().toolchain())
                .put("key", current.winner().key());
        entry.set("shape", shape(current.winner().subject().shape()));
        if (current.part().isPresent()) {
            addVariants(
                    entry, parts.stream().flatMap(each -> each.part().stream()).toList());
        }
        ObjectNode inPlace = entry.putObject("in_place");
        if (plan.instance().standard() instanceof TensorProgram(Graph graph)) {
            graph.inPlace()
                    .forEach(parameter ->
                            inPlace.put(parameter.name(), parameter.result().orElseThrow()));
        }
        ObjectNode ranges = entry.putObject("ranges");
        plan.problemAt(greatest)
                .ranges()
                .forEach((name, range) -> ranges.putArray(name)
                        .add(new BigDecimal(Contents.Range.text(range.low())))
                        .add(new BigDecimal(Contents.Range.text(range.high()))));
        return entry.set("warnings", JSON.valueToTree(current.winner().warnings()));
    }

    static String digest(Source source) {
        return Keys.ofBytes(source.text().getBytes(StandardCharsets.UTF_8));
    }

    /** The entries as an export stores them, with the fields that say where each winner is. */
    static String withLibrary(List<ObjectNode> entries, Api api, Report.Linked linked) {
        LibraryName name = api.name();
        String digest = Keys.ofBytes(linked.shared());
        for (ObjectNode entry : entries) {
            String folder = device(entry) + "/";
            entry.put("function", name.function(entry.path("kernel").asText()))
                    .put("library", folder + name.shared())
                    .put("library_sha256", digest)
                    .put("library_checked", api.checked())
                    .put("static_library", folder + name.archive())
                    .put("header", folder + name.header())
                    .put("python", folder + name.python())
                    .set("extensions", JSON.valueToTree(api.extensions()));
        }
        return JSON.createArrayNode().addAll(entries).toString();
    }

    /** An export's winners, under the name that its device has now. */
    static List<ObjectNode> entries(Export export) {
        String device = export.device().name();
        List<ObjectNode> entries = stored(export);
        for (ObjectNode entry : entries) {
            entry.put("device", device);
            PATHS.stream()
                    .filter(entry::has)
                    .forEach(field ->
                            entry.put(field, device + entry.get(field).asText().replaceFirst("[^/]*", "")));
        }
        return entries;
    }

    /** The name that an export's device had when it was linked. */
    static String tunedOn(Export export) {
        return device(stored(export).getFirst());
    }

    private static List<ObjectNode> stored(Export export) {
        return Uncheck.get(() -> JSON.readValue(export.manifest(), new TypeReference<List<ObjectNode>>() {}));
    }

    static Subject subject(ObjectNode entry) {
        SequencedMap<String, SizeBounds> sizes = new LinkedHashMap<>();
        entry.path("shape")
                .forEachEntry((name, size) -> sizes.put(
                        name,
                        size.isObject()
                                ? new SizeBounds(
                                        size.path("min").asLong(),
                                        size.path("max").asLong(),
                                        size.path("multiple_of").asLong())
                                : SizeBounds.of(size.asLong())));
        return new Subject(entry.path("kernel").asText(), new Shape(sizes, Map.of()).toString(), device(entry));
    }

    static List<Subject> subjects(List<ObjectNode> entries) {
        return entries.stream().map(Manifest::subject).toList();
    }

    static String device(JsonNode entry) {
        return entry.path("device").asText();
    }

    static Map<String, List<ObjectNode>> byDevice(List<ObjectNode> entries) {
        return entries.stream().collect(groupingBy(Manifest::device, TreeMap::new, toList()));
    }

    static LibraryName libraryName(ObjectNode entry) {
        return new LibraryName(entry.path("library").asText().replaceAll("^.*/lib|\\.so$", ""));
    }

    /** The entries of a file, if it is a manifest laid out as Hone writes one. */
    static Optional<List<ObjectNode>> parse(byte[] file) {
        try {
            List<ObjectNode> entries = JSON.readTree(file)
                    .path("winners")
                    .valueStream()
                    .filter(Manifest::isInsideItsFolder)
                    .map(ObjectNode.class::cast)
                    .toList();
            return Optional.of(entries).filter(_ -> of(entries).equals(new String(file, StandardCharsets.UTF_8)));
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    private static boolean isInsideItsFolder(JsonNode entry) {
        return Stream.of("library", "mlir")
                .map(field -> entry.path(field).asText())
                .allMatch(path -> ExportFolder.isPlain(path) && path.startsWith(device(entry) + "/"));
    }

    static String of(List<ObjectNode> entries) {
        ObjectNode manifest = JSON.createObjectNode().put("format", FORMAT);
        manifest.putArray("winners").addAll(entries);
        return manifest.toPrettyString() + "\n";
    }
}
