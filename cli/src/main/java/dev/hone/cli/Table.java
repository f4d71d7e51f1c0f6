package dev.hone.cli;

import com.google.common.base.Strings;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Lines up rows of text in columns. A cell is any object, and an empty {@link Optional} is shown as a dash. */
public final class Table<T> {
    private record Column<T>(String heading, Function<T, ?> cell, boolean rightAligned) {}

    private final List<Column<T>> columns = new ArrayList<>();

    public Table<T> left(String heading, Function<T, ?> cell) {
        columns.add(new Column<>(heading, cell, false));
        return this;
    }

    Table<T> right(String heading, Function<T, ?> cell) {
        columns.add(new Column<>(heading, cell, true));
        return this;
    }

    public void print(List<T> rows, PrintWriter out) {
        List<StringBuilder> lines =
                Stream.generate(StringBuilder::new).limit(rows.size() + 1L).toList();
        for (Column<T> column : columns) {
            List<String> cells = new ArrayList<>(List.of(column.heading));
            rows.forEach(row -> cells.add(text(column.cell.apply(row))));
            int width = cells.stream().mapToInt(String::length).max().orElseThrow();
            for (int line = 0; line < lines.size(); line++) {
                String cell = column.rightAligned ? Strings.padStart(cells.get(line), width, ' ') : cells.get(line);
                lines.get(line).append(Strings.padEnd(cell, width + 2, ' '));
            }
        }
        lines.forEach(line -> out.println(line.toString().stripTrailing()));
    }

    private static String text(Object cell) {
        return cell instanceof Optional<?> optional
                ? optional.map(Object::toString).orElse("-")
                : cell.toString();
    }
}
