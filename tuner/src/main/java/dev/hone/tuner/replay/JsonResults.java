package dev.hone.tuner.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.google.common.primitives.Doubles;
import dev.hone.model.HoneException;
import dev.hone.tuner.search.Configuration;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Consumer;

/**
 * A cache file of Kernel Tuner, or a file in the T4 results format. Both name their parameters. They hold every sample and
 * can be large, so they are read a result at a time.
 */
final class JsonResults {
    /** Python writes NaN and Infinity. */
    private static final ObjectMapper JSON = JsonMapper.builder()
            .disable(StreamReadFeature.AUTO_CLOSE_SOURCE)
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .build();

    /** The value of a parameter that a configuration lacks, as the knobs do under {@code cpu.schedule=none}. */
    private static final String ABSENT = "";

    /** In a report of several spaces, Hone names each one's configurations so. */
    private static final List<String> SPACE_NAMES = List.of("hone.kernel", "hone.shape", "hone.device", "hone.problem");

    private record Result(Map<String, String> values, OptionalDouble time) {}

    private final Path file;
    private final Set<String> parameters = new LinkedHashSet<>();
    private final List<Result> results = new ArrayList<>();
    private final Map<String, String> texts = new HashMap<>();
    private boolean hasResults;
    private boolean isCache;

    private JsonResults(Path file) {
        this.file = file;
    }

    static SequencedMap<Configuration, OptionalDouble> read(Path file, InputStream input, Consumer<String> warnings)
            throws IOException {
        JsonResults reader = new JsonResults(file);
        try (JsonParser parser = JSON.createParser(input)) {
            try {
                reader.document(parser);
            } catch (JsonProcessingException error) {
                // Kernel Tuner appends to its cache, and closes the brackets only when a run ends.
                if (!reader.isCache || !isAtEnd(parser, input)) {
                    throw HoneException.input("%s:%d: this is not valid JSON: %s"
                            .formatted(file, parser.currentLocation().getLineNr(), error.getOriginalMessage()));
                }
                warnings.accept(file + " is from a run that did not finish, so the space may be incomplete");
            }
        }
        return reader.times();
    }

    /** Whether nothing follows the place where the parser failed. */
    private static boolean isAtEnd(JsonParser parser, InputStream input) throws IOException {
        ByteArrayOutputStream rest = new ByteArrayOutputStream();
        parser.releaseBuffered(rest);
        return rest.toString(UTF_8).isBlank() && input.read() < 0;
    }

    private void document(JsonParser parser) throws IOException {
        if (parser.nextToken() != JsonToken.START_OBJECT) {
            return;
        }
        while (parser.nextToken() == JsonToken.FIELD_NAME) {
            String field = parser.currentName();
            JsonToken start = parser.nextToken();
            if (field.equals("tune_params_keys") && start == JsonToken.START_ARRAY) {
                parser.<JsonNode>readValueAsTree().forEach(name -> parameters.add(name.asText()));
            } else if (field.equals("cache") && start == JsonToken.START_OBJECT) {
                hasResults = true;
                isCache = true;
                while (parser.nextToken() == JsonToken.FIELD_NAME) {
                    parser.nextToken();
                    cacheEntry(JSON.readTree(parser));
                }
            } else if (field.equals("results") && start == JsonToken.START_ARRAY) {
                hasResults = true;
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    t4Result(JSON.readTree(parser));
                }
            } else {
                parser.skipChildren();
            }
        }
    }

    /** Parameters and measurements lie side by side. With sorted keys, the parameters' names come after the entries. */
    private void cacheEntry(JsonNode entry) {
        Map<String, String> values = new HashMap<>();
        entry.properties().stream()
                .filter(field ->
                        parameters.isEmpty() ? !field.getKey().equals("times") : parameters.contains(field.getKey()))
                .forEach(field -> values.put(field.getKey(), text(field.getValue())));
        results.add(new Result(values, time(entry.path("time"))));
    }

    private void t4Result(JsonNode result) {
        if (!result.path("configuration").isObject()) {
            throw HoneException.input("%s: result %d has no `configuration`, which the T4 format requires"
                    .formatted(file, results.size() + 1));
        }
        Map<String, String> values = new HashMap<>();
        result.path("configuration").properties().forEach(field -> {
            parameters.add(field.getKey());
            values.put(field.getKey(), text(field.getValue()));
        });
        boolean isValid = result.path("invalidity").asText("correct").equals("correct")
                && result.path("correctness").asDouble(1) != 0;
        results.add(new Result(values, isValid ? t4Time(result) : OptionalDouble.empty()));
    }

    /** The format requires no measurement, and may hold only the samples. */
    private static OptionalDouble t4Time(JsonNode result) {
        return time(result.path("measurements")
                .valueStream()
                .filter(measurement -> Times.isName(measurement.path("name").asText()))
                .map(measurement -> measurement.path("value"))
                .findFirst()
                .orElse(result.path("times").path("runtimes")));
    }

    /** Of several samples, their mean. */
    private static OptionalDouble time(JsonNode value) {
        if (value.isArray()) {
            return Times.of(value.valueStream()
                    .mapToDouble(sample -> time(sample).orElse(Double.NaN))
                    .average()
                    .orElse(Double.NaN));
        }
        Double time = Doubles.tryParse(value.asText());
        return time == null ? OptionalDouble.empty() : Times.of(time);
    }

    /** A few values fill most results, so each is kept once. */
    private String text(JsonNode value) {
        return texts.computeIfAbsent(value.isValueNode() ? value.asText() : value.toString(), text -> text);
    }

    /** A search may meet a configuration again, and its first time then counts. */
    private SequencedMap<Configuration, OptionalDouble> times() {
        if (!hasResults) {
            throw HoneException.input(file + " is JSON, but neither a cache file of Kernel Tuner nor a T4 results file:"
                    + " it has no `cache` and no `results`");
        }
        long spaces = results.stream()
                .map(result -> SPACE_NAMES.stream()
                        .map(name -> result.values().getOrDefault(name, ABSENT))
                        .toList())
                .distinct()
                .count();
        if (spaces > 1) {
            throw HoneException.input(("%s holds %d search spaces, whose times cannot be compared; write one with"
                            + " `hone report --format t4` and its --kernel, --shape and --device")
                    .formatted(file, spaces));
        }
        if (results.stream().allMatch(result -> result.time().isEmpty())) {
            throw HoneException.input(file + " has no result with a `time`");
        }
        SPACE_NAMES.forEach(parameters::remove);
        if (parameters.isEmpty()) {
            throw HoneException.input(
                    file + " names no parameter in " + (isCache ? "`tune_params_keys`" : "a `configuration`"));
        }
        SequencedMap<Configuration, OptionalDouble> times = new LinkedHashMap<>();
        for (Result result : results) {
            if (isCache && !result.values().keySet().containsAll(parameters)) {
                throw HoneException.input("%s: an entry of `cache` lacks one of `tune_params_keys`, which are %s"
                        .formatted(file, parameters));
            }
            SequencedMap<String, String> values = new LinkedHashMap<>();
            parameters.forEach(name -> values.put(name, result.values().getOrDefault(name, ABSENT)));
            times.merge(new Configuration(values), result.time(), (first, later) -> first.isPresent() ? first : later);
        }
        return times;
    }
}
