package dev.hone.model;

import java.util.List;
import java.util.StringJoiner;

/**
 * A stage as its author knows it.
 *
 * @param description such as {@code matmul 128x384x1536 + add + gelu}
 * @param lines of all the operations that are folded into it, in ascending order
 * @param callLines the other lines on which the functions that hold those operations are called
 */
public record StageLabel(String description, List<Integer> lines, List<Integer> callLines) {
    /** As in {@code 3-5, 9}. Empty if it has none. */
    public String linesText() {
        return ranges(lines);
    }

    public String callLinesText() {
        return ranges(callLines);
    }

    private static String ranges(List<Integer> numbers) {
        StringJoiner text = new StringJoiner(", ");
        int first = 0;
        for (int index = 0; index < numbers.size(); index++) {
            if (index + 1 == numbers.size() || numbers.get(index + 1) != numbers.get(index) + 1) {
                text.add(numbers.get(first) + (first == index ? "" : "-" + numbers.get(index)));
                first = index + 1;
            }
        }
        return text.toString();
    }

    /** As in {@code sum of each row (line 7)}. */
    @Override
    public String toString() {
        return lines.isEmpty()
                ? description
                : "%s (line%s %s)".formatted(description, lines.size() == 1 ? "" : "s", linesText());
    }
}
