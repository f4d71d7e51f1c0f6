package dev.hone.tuner.replay;

import dev.hone.tuner.replay.Column.Kind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Tells a table's parameters from its indices and measurements. Each row is a different configuration, so a doubtful
 * column is a parameter only if the likelier ones leave some rows alike.
 */
final class ParameterColumns {
    private final int rows;
    private final List<Column> chosen = new ArrayList<>();

    private ParameterColumns(int rows) {
        this.rows = rows;
    }

    /** In the table's order. */
    static List<Column> find(List<Column> columns, List<OptionalDouble> times) {
        Map<Kind, List<Column>> kinds = columns.stream().collect(Collectors.groupingBy(column -> column.kind(times)));
        ParameterColumns parameters = new ParameterColumns(times.size());
        parameters.chosen.addAll(kinds.getOrDefault(Kind.PARAMETER, List.of()));
        parameters.addIfNeeded(kinds.getOrDefault(Kind.MANY_VALUES, List.of()));
        for (Kind kind : List.of(Kind.SUSPECT, Kind.ROW_VALUES)) {
            // Values that repeat, and yet tell rows apart, are a parameter's.
            kinds.getOrDefault(kind, List.of()).stream()
                    .filter(column -> 2 * column.distinct() <= times.size())
                    .sorted(Comparator.comparing(Column::isAfterTime).thenComparingLong(Column::distinct))
                    .forEach(column -> parameters.addIfNeeded(List.of(column)));
        }
        // Others would also tell apart two measurements of one configuration, so they need more in their favour.
        for (Kind kind : List.of(Kind.ROW_VALUES, Kind.SUSPECT)) {
            for (Column column : kinds.getOrDefault(kind, List.of())) {
                boolean isDistinct = column.distinct() == times.size();
                if (parameters.configurations(parameters.chosen) == 1
                        || (!column.isAfterTime() && (kind == Kind.ROW_VALUES || !isDistinct))) {
                    parameters.addIfNeeded(List.of(column));
                }
            }
        }
        parameters.dropRedundantResults();
        return parameters.chosen.stream()
                .sorted(Comparator.comparingInt(Column::position))
                .toList();
    }

    /** Results stand right of the time, and a clock rate or a temperature can have as few values as a parameter. */
    private void dropRedundantResults() {
        long all = configurations(chosen);
        for (Column column : List.copyOf(chosen).reversed()) {
            List<Column> others =
                    chosen.stream().filter(other -> !other.equals(column)).toList();
            if (column.isAfterTime() && column.distinct() > 1 && configurations(others) == all) {
                chosen.remove(column);
            }
        }
    }

    private void addIfNeeded(List<Column> columns) {
        List<Column> more = Stream.concat(chosen.stream(), columns.stream()).toList();
        if (chosen.isEmpty() || configurations(more) > configurations(chosen)) {
            chosen.addAll(columns);
        }
    }

    private long configurations(List<Column> columns) {
        return IntStream.range(0, rows)
                .mapToObj(row ->
                        columns.stream().map(column -> column.cells().get(row)).toList())
                .distinct()
                .count();
    }
}
