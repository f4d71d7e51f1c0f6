package dev.hone.tuner.replay;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.hone.model.HoneException;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.search.Space;
import java.io.BufferedInputStream;
import java.io.CharConversionException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.SequencedMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/**
 * The configurations of a space, each with its time unless it failed.
 *
 * @param space whose default is the first configuration
 * @param best the least time, in the file's unit
 */
public record Recording(Map<Configuration, OptionalDouble> times, Space space, double best) {
    /** Over bytes, so it passes over a byte order mark and the zeros of UTF-16. */
    private static final Pattern JSON_START = Pattern.compile("[\\xEF\\xBB\\xBF\\xFE\\xFF]*+[\\[\\s\\x00]*+\\{");

    private static final int START_BYTES = 256;

    /**
     * Reads a CSV table, a cache file of Kernel Tuner or a T4 results file.
     *
     * @param parameters the columns of a table that are parameters, or none to have them found
     * @param warnings is told of what was left out
     */
    public static Recording read(Path file, List<String> parameters, Consumer<String> warnings) throws IOException {
        if (!Files.exists(file) || Files.isDirectory(file)) {
            throw HoneException.usage(file + (Files.exists(file) ? " is a directory" : " does not exist"));
        }
        boolean compressed = file.toString().toLowerCase(Locale.ROOT).endsWith(".gz");
        try (InputStream stored = Files.newInputStream(file);
                InputStream input = new BufferedInputStream(compressed ? new GZIPInputStream(stored) : stored)) {
            input.mark(START_BYTES);
            boolean isJson = JSON_START
                    .matcher(new String(input.readNBytes(START_BYTES), ISO_8859_1))
                    .lookingAt();
            input.reset();
            if (isJson && !parameters.isEmpty()) {
                throw HoneException.usage(
                        "--parameters is for a CSV file, and " + file + " is JSON, which names its own");
            }
            return new Recording(
                    isJson
                            ? JsonResults.read(file, input, warnings)
                            : new CsvResults(file, CsvRows.read(file, input)).times(parameters, warnings));
        } catch (ZipException | EOFException _) {
            throw HoneException.input(file + " is not a whole gzip file, though its name ends in .gz");
        } catch (CharConversionException _) {
            throw HoneException.input(
                    file + " is not UTF-8 text; save it as UTF-8, or name it .gz if it is compressed");
        }
    }

    /** All configurations have the same names, and at least one has a time. */
    private Recording(SequencedMap<Configuration, OptionalDouble> times) {
        this(
                times,
                new Space(List.copyOf(times.keySet()), List.of()),
                times.values().stream()
                        .flatMapToDouble(OptionalDouble::stream)
                        .min()
                        .orElseThrow());
    }

    public long failures() {
        return times.values().stream().filter(OptionalDouble::isEmpty).count();
    }

    OptionalDouble time(Configuration configuration) {
        return requireNonNull(times.get(configuration));
    }
}
