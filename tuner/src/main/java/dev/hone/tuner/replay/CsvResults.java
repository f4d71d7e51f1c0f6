package dev.hone.tuner.replay;

import static java.util.stream.Collectors.joining;

import com.google.common.primitives.Doubles;
import dev.hone.model.HoneException;
import dev.hone.tuner.replay.CsvRows.Row;
import dev.hone.tuner.search.Configuration;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.SequencedMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A table with a row for each configuration: its values, its time unless it failed, and any other measurements. */
final class CsvResults {
    private final Path file;
    private final Row header;
    private final List<Row> rows;
    private final int timeColumn;
    private final List<OptionalDouble> times;

    CsvResults(Path file, List<Row> all) {
        this.file = file;
        if (all.size() < 2) {
            throw HoneException.input(file + " needs a header, and then a row for each configuration");
        }
        header = all.getFirst();
        timeColumn = timeColumn();
        // Appending to a file often repeats the header.
        rows = all.stream().filter(row -> !row.cells().equals(header.cells())).toList();
        for (Row row : rows) {
            if (row.cells().size() != header.cells().size()) {
                throw error(
                        row,
                        "this row has %d cells, and the header has %d"
                                .formatted(row.cells().size(), header.cells().size()));
            }
        }
        List<String> cells = cells(timeColumn);
        // A comma before three digits could also set off thousands.
        boolean decimalComma = cells.stream().noneMatch(time -> time.matches("[^,]*\\d\\.\\d[^,]*"))
                && cells.stream().anyMatch(time -> time.matches("0,\\d+|\\d+,(\\d{1,2}|\\d{4,})"));
        times = rows.stream().map(row -> time(row, decimalComma)).toList();
        if (times.stream().allMatch(OptionalDouble::isEmpty)) {
            throw HoneException.input("%s has no time in the column `%s`"
                    .formatted(file, header.cells().get(timeColumn)));
        }
    }

    /** The parameters are those that are named or, if none is, those that {@link ParameterColumns} finds. */
    SequencedMap<Configuration, OptionalDouble> times(List<String> named, Consumer<String> warnings) {
        boolean timeIsFirst = header.cells().stream().limit(timeColumn).allMatch(Column::isUnnamed);
        List<Column> columns = IntStream.range(0, header.cells().size())
                .filter(column -> column != timeColumn)
                .mapToObj(column -> new Column(
                        column, header.cells().get(column), cells(column), column > timeColumn && !timeIsFirst))
                .toList();
        List<Column> parameters = named.isEmpty() ? ParameterColumns.find(columns, times) : select(columns, named);
        String others = names(columns.stream()
                .filter(column -> named.isEmpty() && !parameters.contains(column) && !Column.isUnnamed(column.name())));
        String leftOut = others.isEmpty()
                ? ""
                : "; left out as indices or measurements: " + others + ". To choose, list the columns in --parameters";
        if (parameters.isEmpty()) {
            throw error(
                    header,
                    "no column is a parameter"
                            + (others.isEmpty() ? "; one with no name is taken for an index" : leftOut));
        }
        SequencedMap<Configuration, OptionalDouble> results = new LinkedHashMap<>();
        Map<Configuration, Row> seen = new HashMap<>();
        for (int index = 0; index < rows.size(); index++) {
            Row row = rows.get(index);
            Configuration configuration = configuration(row, parameters);
            Row earlier = seen.put(configuration, row);
            if (earlier != null) {
                throw error(row, "this configuration is on line %d too%s".formatted(earlier.line(), leftOut));
            }
            results.put(configuration, times.get(index));
        }
        if (!others.isEmpty()) {
            warnings.accept(file + ":" + leftOut.substring(1));
        }
        return results;
    }

    private List<Column> select(List<Column> columns, List<String> named) {
        for (String name : named) {
            if (columns.stream().noneMatch(column -> column.name().equals(name))) {
                throw HoneException.usage("--parameters names `%s`, but beside the time %s has only %s"
                        .formatted(name, file, names(columns.stream())));
            }
        }
        return columns.stream().filter(column -> named.contains(column.name())).toList();
    }

    private static String names(Stream<Column> columns) {
        return columns.map(column -> "`" + column.name() + "`").collect(joining(", "));
    }

    private Configuration configuration(Row row, List<Column> parameters) {
        SequencedMap<String, String> values = new LinkedHashMap<>();
        for (Column column : parameters) {
            String cell = row.cells().get(column.position());
            if (cell.isEmpty()) {
                throw error(row, "`" + column.name() + "` has no value");
            }
            values.put(column.name(), cell);
        }
        return new Configuration(values);
    }

    private List<String> cells(int column) {
        return rows.stream().map(row -> row.cells().get(column)).toList();
    }

    private int timeColumn() {
        List<String> names = header.cells();
        for (String name : names) {
            if (!name.isEmpty() && names.indexOf(name) != names.lastIndexOf(name)) {
                throw error(header, "the first row must name the columns, and it has `" + name + "` twice");
            }
        }
        int[] found = IntStream.range(0, names.size())
                .filter(column -> Times.isName(names.get(column)))
                .toArray();
        if (found.length != 1 || names.size() < 2) {
            throw error(
                    header,
                    "the first row must name the parameters and one column of times, such as `time` or `time_ms`, with no title above; it has `"
                            + String.join("`, `", names) + "`");
        }
        return found[0];
    }

    private OptionalDouble time(Row row, boolean decimalComma) {
        String cell = row.cells().get(timeColumn);
        if (Times.isFailure(cell)) {
            return OptionalDouble.empty();
        }
        Double time = Doubles.tryParse(decimalComma ? cell.replace(',', '.') : cell);
        if (time == null || time <= 0) {
            throw error(
                    row,
                    "`%s` is not a time; write a positive number such as 1234.5, or for a failure a word or nothing"
                            .formatted(cell));
        }
        return Times.of(time);
    }

    private HoneException error(Row row, String message) {
        return HoneException.input("%s:%d: %s".formatted(file, row.line(), message));
    }
}
