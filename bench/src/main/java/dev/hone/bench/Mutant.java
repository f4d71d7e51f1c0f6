package dev.hone.bench;

import dev.hone.frontend.source.Source;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A kernel's source with one edit, of a kind that people make by mistake. It need not compile, or change a result.
 *
 * @param line the edited line, after its number
 */
record Mutant(Kind kind, String text, String line) {
    enum Kind {
        CONSTANT,
        INDEX,
        BOUND,
        COMPARISON,
        ARITHMETIC,
        CAST,
        BARRIER
    }

    private record Operator(Kind kind, Pattern site, List<String> replacements) {
        Operator(Kind kind, String site, String... replacements) {
            this(kind, Pattern.compile(site, Pattern.MULTILINE), List.of(replacements));
        }
    }

    /** One of a comma-separated list, with up to two levels of brackets. */
    private static final String ARGUMENT =
            "(?:[^,\\[\\]()\\n]|[(\\[](?:[^\\[\\]()\\n]|[(\\[][^\\[\\]()\\n]*[)\\]])*[)\\]])+";

    private static final List<Operator> SHARED = List.of(
            new Operator(Kind.CONSTANT, "(?<![\\w.])\\d+(?![\\w.])", "($0 + 1)", "($0 - 1)"),
            new Operator(Kind.CONSTANT, "(?<![\\w.])\\d+\\.\\d+", "($0 + 1.0)", "($0 + 0.001)"),
            new Operator(Kind.COMPARISON, " < ", " <= ", " != ", " + 1 < "),
            new Operator(Kind.COMPARISON, " > ", " >= ", " > 1 + "),
            new Operator(Kind.COMPARISON, " >= ", " > ", " + 1 >= "),
            new Operator(Kind.COMPARISON, " and ", " or "),
            new Operator(Kind.COMPARISON, "\\bmax\\(", "min("),
            new Operator(Kind.COMPARISON, "\\bmin\\(", "max("),
            new Operator(Kind.ARITHMETIC, " \\+ ", " - "),
            new Operator(Kind.ARITHMETIC, " [-*] ", " + "));

    private static final List<Operator> TENSOR = List.of(
            new Operator(Kind.INDEX, "(?<=start=)\\w+", "max($0, 1)", "min($0, 30)"),
            new Operator(Kind.INDEX, "matmul\\((\\w+), (\\w+)\\)", "matmul($2, $1)", "matmul($1, transpose($2))"),
            new Operator(Kind.BOUND, "0\\.\\.(.*) \\{", "1..$1 {", "0..$1 - 1 {"),
            new Operator(
                    Kind.BOUND,
                    "(?<=[( ])(?:[abxy]|bias|weights|rows)(?=[,) \\n])(?! =)",
                    "min($0, 50)",
                    "max($0, -20000)",
                    "where($0 == 0, 1, $0)"),
            new Operator(Kind.COMPARISON, "\\brelu\\(", "abs("),
            new Operator(
                    Kind.CAST,
                    "(?<=[( ])[a-z]+(?=[,) \\n])(?! =| in )",
                    "cast(cast($0, dtype=bf16), dtype=f32)",
                    "cast(cast($0, dtype=f16), dtype=f32)"));

    private static final List<Operator> AVE = List.of(
            new Operator(Kind.INDEX, "(?<=\\w\\[)" + ARGUMENT, "$0 + 1", "al.max($0, 1)", "($0) % 32"),
            new Operator(Kind.INDEX, "(?<=, )" + ARGUMENT + "(?=\\])", "$0 + 1", "al.max($0, 1)", "($0) % 32"),
            new Operator(Kind.BOUND, "(?<=al\\.range\\()" + ARGUMENT, "$0 + 1", "$0 - 1"),
            new Operator(Kind.BOUND, "(al\\.range\\(" + ARGUMENT + ",)(" + ARGUMENT + ")", "$1$2 + 1", "$1$2 - 1"),
            new Operator(
                    Kind.CAST,
                    "(?<= = ).*",
                    "al.convert(al.convert($0, al.bf16), al.f32)",
                    "al.convert(al.convert($0, al.f16), al.f32)",
                    "al.convert(al.convert($0, al.i8), al.i32)"),
            new Operator(
                    Kind.BARRIER,
                    "^( +)(al\\.syncthreads\\(\\))",
                    "$1pass",
                    "$1if al.block_id(0) == 0: $2",
                    "$1if al.block_id(1) + 1 < al.grid_dim(1): $2",
                    "$1if al.thread_id(0) > 0: $2"));

    /** Docstrings, comments, imports and signatures. */
    private static final Pattern NOT_AVE_CODE =
            Pattern.compile("\"\"\"[\\s\\S]*?\"\"\"|#.*|^(?:import|from|@).*|^def [\\s\\S]*?:$", Pattern.MULTILINE);

    /** Every mutant of a tensor function's body, or of an Ave kernel's whole file. */
    static List<Mutant> of(Source source, String function) {
        String text = source.text();
        boolean ave = source.name().endsWith(".py");
        BitSet code = new BitSet();
        if (ave) {
            code.set(0, text.length());
            NOT_AVE_CODE.matcher(text).results().forEach(match -> code.clear(match.start(), match.end()));
        } else {
            int body = text.indexOf('{', text.indexOf("func " + function + "("));
            code.set(body, text.indexOf("\n}", body));
        }
        List<Mutant> mutants = new ArrayList<>();
        for (Operator operator :
                Stream.concat(SHARED.stream(), (ave ? AVE : TENSOR).stream()).toList()) {
            for (String replacement : operator.replacements) {
                operator.site
                        .matcher(text)
                        .results()
                        .filter(match -> code.get(match.start()))
                        .forEach(match -> mutants.add(edit(text, match.start(), operator, replacement)));
            }
        }
        return mutants;
    }

    private static Mutant edit(String text, int start, Operator operator, String replacement) {
        Matcher site = operator.site.matcher(text);
        StringBuilder edited = new StringBuilder();
        if (site.find(start)) {
            site.appendReplacement(edited, replacement);
        }
        site.appendTail(edited);
        long number = text.substring(0, start + 1).lines().count();
        String line = edited.substring(edited.lastIndexOf("\n", start) + 1, edited.indexOf("\n", start));
        return new Mutant(operator.kind, edited.toString(), number + ": " + line.strip());
    }
}
