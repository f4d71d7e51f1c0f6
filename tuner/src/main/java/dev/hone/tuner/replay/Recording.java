package dev.hone.tuner.replay;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Doubles;
import dev.hone.model.HoneException;
import dev.hone.tuner.replay.CsvRows.Row;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.search.Space;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.SequencedMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A table with a row for each configuration of a space: its values, and its time unless it failed. */
public final class Recording {
    private static final Pattern TIME = Pattern.compile("time([ _]\\(?[mun]?s\\)?)?");

    private record Entry(int line, OptionalDouble time) {}

    private final Path file;
    private final Row header;
    private final int timeColumn;
    private final boolean decimalComma;
    private final Map<Configuration, Entry> entries = new LinkedHashMap<>();
    private final Space space;
    private final double best;

    public static Recording read(Path file) throws IOException {
        return new Recording(file, CsvRows.read(file));
    }

    private Recording(Path file, List<Row> rows) {
        this.file = file;
        if (rows.size() < 2) {
            throw HoneException.input(file + " needs a header, and then a row for each configuration");
        }
        header = rows.getFirst();
        timeColumn = timeColumn();
        List<String> times = rows.stream()
                .filter(row -> row.cells().size() > timeColumn)
                .map(row -> row.cells().get(timeColumn))
                .toList();
        // A comma before three digits could also set off thousands.
        decimalComma = times.stream().noneMatch(time -> time.matches(".*\\d\\.\\d.*"))
                && times.stream().anyMatch(time -> time.matches("0,\\d+|\\d+,(\\d{1,2}|\\d{4,})"));
        // A few values fill most cells, so each is kept once.
        Map<String, String> texts = new HashMap<>();
        rows.stream().skip(1).forEach(row -> add(row, texts));
        space = new Space(List.copyOf(entries.keySet()), List.of());
        best = entries.values().stream()
                .flatMapToDouble(entry -> entry.time().stream())
                .min()
                .orElseThrow(() -> HoneException.input("%s has no time in the column `%s`"
                        .formatted(file, header.cells().get(timeColumn))));
    }

    private int timeColumn() {
        List<String> names = header.cells();
        for (String name : names) {
            if (!name.isEmpty() && names.indexOf(name) != names.lastIndexOf(name)) {
                throw error(header, "the first row must name the columns, and it has `" + name + "` twice");
            }
        }
        int[] found = IntStream.range(0, names.size())
                .filter(column ->
                        TIME.matcher(names.get(column).toLowerCase(Locale.ROOT)).matches())
                .toArray();
        if (found.length != 1 || names.size() < 2) {
            throw error(
                    header,
                    "the first row must name the parameters and one column of times, such as `time` or `time_ms`, with no title above; it has `"
                            + String.join("`, `", names) + "`");
        }
        return found[0];
    }

    private void add(Row row, Map<String, String> texts) {
        List<String> names = header.cells();
        if (row.cells().size() != names.size()) {
            throw error(
                    row,
                    "this row has %d cells, and the header has %d"
                            .formatted(row.cells().size(), names.size()));
        }
        SequencedMap<String, String> values = new LinkedHashMap<>();
        for (int column = 0; column < names.size(); column++) {
            String name = names.get(column);
            String cell = row.cells().get(column);
            if (name.isEmpty() && !cell.isEmpty()) {
                throw error(header, "column %d has no name; name it or remove it".formatted(column + 1));
            }
            if (column != timeColumn && !name.isEmpty()) {
                if (cell.isEmpty()) {
                    throw error(row, "`" + name + "` has no value");
                }
                values.put(name, texts.computeIfAbsent(cell, text -> text));
            }
        }
        Entry earlier = entries.put(new Configuration(values), new Entry(row.line(), time(row)));
        if (earlier != null) {
            throw error(row, "this configuration is on line %d too".formatted(earlier.line()));
        }
    }

    private OptionalDouble time(Row row) {
        String cell = row.cells().get(timeColumn);
        if (cell.isEmpty()) {
            return OptionalDouble.empty();
        }
        Double time = Doubles.tryParse(decimalComma ? cell.replace(',', '.') : cell);
        if (time == null || !Double.isFinite(time) || time <= 0) {
            throw error(
                    row,
                    "`%s` is not a time; write a positive number such as 1234.5, or nothing for a failure"
                            .formatted(cell));
        }
        return OptionalDouble.of(time);
    }

    private HoneException error(Row row, String message) {
        return HoneException.input("%s:%d: %s".formatted(file, row.line(), message));
    }

    /** The first row is its default. */
    public Space space() {
        return space;
    }

    /** The least time, in the file's unit. */
    public double best() {
        return best;
    }

    public long failures() {
        return entries.values().stream().filter(entry -> entry.time().isEmpty()).count();
    }

    OptionalDouble time(Configuration configuration) {
        return requireNonNull(entries.get(configuration)).time();
    }
}
