package dev.hone.cli;

import static java.util.stream.Collectors.joining;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Lines up rows of text in columns. */
public final class Table {
    private final List<List<String>> rows = new ArrayList<>();
    private final Set<Integer> rightAligned;

    public Table(Set<Integer> rightAligned, String... headings) {
        this.rightAligned = rightAligned;
        add(headings);
    }

    public void add(String... cells) {
        rows.add(List.of(cells));
    }

    public void print(PrintWriter out) {
        int[] widths = IntStream.range(0, rows.getFirst().size())
                .map(column -> rows.stream()
                        .mapToInt(row -> row.get(column).length())
                        .max()
                        .orElseThrow())
                .toArray();
        for (List<String> row : rows) {
            out.println(IntStream.range(0, widths.length)
                    .mapToObj(column -> {
                        String padding =
                                " ".repeat(widths[column] - row.get(column).length());
                        return rightAligned.contains(column) ? padding + row.get(column) : row.get(column) + padding;
                    })
                    .collect(joining("  "))
                    .stripTrailing());
        }
    }
}
