package dev.hone.tuner.lowering;

import dev.hone.model.Extent;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Ends a {@link RandomProgram} with updates of two parameters that results are written over.
 *
 * @param x the name of a tensor, whose type those parameters have
 * @param results the function's first two results
 */
public record RandomUpdates(String x, TensorType type, String results) {
    /** A and B are the updated tensors, R sums what is read from them, P and Q are indices, and F is a flag. */
    private static final List<String> STATEMENTS = List.of(
            "A[P] = X[0]",
            "A[P] = cast(X[P] * 3, dtype=T)",
            "A[0] = A[P] + B[P]",
            "A[P] = R",
            "R = R + A[P]",
            "R = R + max(A, axis=0)",
            "var V = A; A[P] = X[P]; R = R + V[P] - A[0]",
            "var V = A[P] * 2; A[P] = X[0]; R = R + V",
            "var V = A; V[0] = R; R = min(V, axis=0)",
            "for i in 0..min(N, 3) { A[i] = B[N - 1 - i]; R = R + max(A[i], A[P]) }",
            "for i in 0..min(P, 3) { A[i] = A[i + 1] }",
            "for i in 0..2 { A, B = B, A; A[P] = X[0] }",
            "if F { A[P] = X[N - 1] }",
            "if F { A = B } else { B[0] = X[P] }",
            "if F { A = X }",
            "if F { return RESULTS, R, A, B }",
            "if F { A[0] = R; if P == 0 { B[P] = X[0]; return RESULTS, R, A, B } }",
            "for i in 0..3 { A[P] = A[P] + X[0]; if F { return RESULTS, R, A, B }; B[0] = R }",
            "A, B = B, A",
            "A = A + X",
            "A = X - B",
            "A = reshape(transpose(A), SHAPE)");

    private static final List<String> FOR_MATRICES = List.of(
            "A[P, Q] = X[0, 0]",
            "var V = A[P]; V[Q] = X[0, 0]; R = R + V; A[P] = V",
            "var V = A[P]; var W = V; V[Q] = X[0, 0]; V[0] = W[Q]; R = R + W; A[P] = V",
            "var V = A[P]; if F { V[Q] = X[0, 0]; R = R + V }; A[P] = V",
            "var V = A[P]; V[Q] = X[0, 0]; R = R + A[P]; A[P] = V",
            "var V = A[P]; V[Q] = X[0, 0]; A[0] = V",
            "for i in 0..min(N, 2) { var V = A[i]; for j in 0..min(Q, 2) { R = R + V; V[j] = B[i, Q] }; A[i] = V }");

    private static final List<String> ENDINGS = List.of("a, b", "a, b", "a, b", "b, a", "a, a", "over3, b", "a, X");

    /** The number of the result that tests have written over a parameter of this name. */
    public static OptionalInt resultOver(String parameter) {
        return parameter.matches("over\\d")
                ? OptionalInt.of(Integer.parseInt(parameter.substring("over".length())))
                : OptionalInt.empty();
    }

    /** The lines of {@code hone.toml} that say the same of a function's parameters. */
    public static String setting(String source) {
        return Pattern.compile("\\bover(\\d):")
                .matcher(source)
                .results()
                .map(name -> "in_place.over%1$s = %1$s\n".formatted(name.group(1)))
                .collect(Collectors.joining());
    }

    /** They come in the opposite order to their results. */
    String parameters() {
        return SourceText.format("over4: %s, row: u8, column: u8, flag: bool, over3: %s", type, type);
    }

    String resultTypes() {
        return SourceText.format(
                "%s, %s, %s", new TensorType(type.element(), type.extents().subList(1, type.rank())), type, type);
    }

    /** Through the {@code return}. */
    String statements(Random random) {
        List<String> lines = new ArrayList<>(List.of("var a = over3", "var b = over4", "var read = X[0]"));
        for (int count = random.nextInt(1, 6); count > 0; count--) {
            List<String> forms = type.rank() > 1 && random.nextInt(3) == 0 ? FOR_MATRICES : STATEMENTS;
            lines.add(forms.get(random.nextInt(forms.size())));
        }
        lines.add("return RESULTS, R, " + ENDINGS.get(random.nextInt(ENDINGS.size())));
        StringBuilder text = new StringBuilder();
        for (String line : lines) {
            boolean swapped = random.nextInt(3) == 0;
            Map<String, Object> names = Map.ofEntries(
                    Map.entry("A", swapped ? "b" : "a"),
                    Map.entry("B", swapped ? "a" : "b"),
                    Map.entry("X", x),
                    Map.entry("R", "read"),
                    Map.entry("V", "part" + text.length()),
                    Map.entry("W", "old" + text.length()),
                    Map.entry("F", "flag"),
                    Map.entry("T", type.element()),
                    Map.entry("N", SourceText.of(type.extent(0))),
                    Map.entry("P", index("row", type.extent(0))),
                    Map.entry("Q", index("column", type.extent(Math.min(1, type.rank() - 1)))),
                    Map.entry("SHAPE", SourceText.format("%s", type.extents())),
                    Map.entry("RESULTS", results));
            text.append(Pattern.compile("\\b[A-Z]+\\b")
                    .matcher(line)
                    .replaceAll(name -> names.get(name.group()).toString())
                    .indent(4));
        }
        return text.toString();
    }

    /** An input that is clamped to a single value would need a range in hone.toml. */
    private static String index(String input, Extent size) {
        return size.min() == 1
                ? SourceText.of(size.minus(1))
                : SourceText.format("min(cast(%s, dtype=i64), %s)", input, size.minus(1));
    }
}
