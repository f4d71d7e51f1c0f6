package dev.hone.tuner.replay;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.dataformat.csv.CsvFactory;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import dev.hone.model.HoneException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads a table whose cells are separated by commas, semicolons or tabs. */
final class CsvRows {
    private static final int MAX_BYTES = 64 << 20;

    /** @param cells without the spaces around them */
    record Row(int line, List<String> cells) {}

    private CsvRows() {}

    /** Leaves out rows that are blank. The separator is the one that cuts the first row into most cells. */
    static List<Row> read(Path file, InputStream input) throws IOException {
        byte[] bytes = input.readNBytes(MAX_BYTES + 1);
        if (bytes.length > MAX_BYTES) {
            throw HoneException.input("%s holds more than %d MiB of text".formatted(file, MAX_BYTES >> 20));
        }
        try {
            char separator = ',';
            for (char other : new char[] {';', '\t'}) {
                if (width(bytes, other) > width(bytes, separator)) {
                    separator = other;
                }
            }
            return rows(bytes, separator, Integer.MAX_VALUE);
        } catch (JsonProcessingException error) {
            throw HoneException.input(file + " is not valid CSV: " + error.getOriginalMessage());
        }
    }

    private static int width(byte[] bytes, char separator) throws IOException {
        try {
            return rows(bytes, separator, 1).stream()
                    .mapToInt(row -> row.cells().size())
                    .sum();
        } catch (JsonProcessingException _) {
            // Quoted cells do not parse with the wrong separator.
            return 0;
        }
    }

    private static List<Row> rows(byte[] bytes, char separator, int maxRows) throws IOException {
        List<Row> rows = new ArrayList<>();
        // A few values fill most cells, so each is kept once.
        Map<String, String> texts = new HashMap<>();
        try (JsonParser parser = new CsvFactory().createParser(bytes)) {
            parser.setSchema(CsvSchema.emptySchema().withColumnSeparator(separator));
            while (rows.size() < maxRows && parser.nextToken() == JsonToken.START_ARRAY) {
                int line = parser.currentLocation().getLineNr();
                List<String> cells = new ArrayList<>();
                while (parser.nextToken() == JsonToken.VALUE_STRING) {
                    cells.add(texts.computeIfAbsent(parser.getText().strip(), text -> text));
                }
                if (!cells.stream().allMatch(String::isEmpty)) {
                    rows.add(new Row(line, cells));
                }
            }
        }
        return rows;
    }
}
