package dev.hone.tuner.config;

import dev.hone.frontend.source.Span;
import dev.hone.model.Scalar;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a TOML string into Python's tokens, each with its place in the file. */
final class ExpressionLexer {
    // Also bounds the depth of a chain of operators, which is evaluated by recursion.
    private static final int MAXIMUM_LENGTH = 1000;
    private static final Pattern TOKEN = Pattern.compile(
            "0[xX]\\w*|\\.?\\d[\\w.]*(?:(?<=[eE])[+-]\\w+)?|[\\p{L}_][\\p{L}\\w]*|\\*\\*|//|<<|>>|[<>=!]=|&&|\\|\\||\\S|\\z");
    private static final Pattern FLOAT = Pattern.compile("(\\d+\\.?\\d*|\\.\\d+)(e[+-]?\\d+)?");
    private static final Map<String, Integer> RADIXES = Map.of("0x", 16, "0o", 8, "0b", 2);
    private static final Map<String, String> IN_PYTHON = Map.of(
            "&&", "and", "||", "or", "!", "not", "=", "==", "true", "True", "false", "False", "?", "a if c else b");

    private ExpressionLexer() {}

    record Token(String text, Span span) {
        boolean isEnd() {
            return text.isEmpty();
        }

        boolean isWord() {
            return !isEnd() && (Character.isLetter(text.codePointAt(0)) || text.startsWith("_"));
        }

        Optional<Scalar> literal() {
            if (text.equals("True") || text.equals("False")) {
                return Optional.of(new Scalar.Bool(text.equals("True")));
            }
            return text.matches("\\.?\\d.*") ? Optional.of(number()) : Optional.empty();
        }

        private Scalar number() {
            String digits = text.replace("_", "").toLowerCase(Locale.ROOT);
            int radix = RADIXES.getOrDefault(digits.substring(0, Math.min(2, digits.length())), 10);
            if (FLOAT.matcher(digits).matches() && !digits.matches("\\d+")) {
                return new Scalar.Real(Double.parseDouble(digits));
            }
            try {
                return new Scalar.Int(Long.parseLong(radix == 10 ? digits : digits.substring(2), radix));
            } catch (NumberFormatException e) {
                throw ErrorCollector.error(span, "`" + text + "` is neither a 64-bit integer nor a float");
            }
        }
    }

    /** The last token, and no other, is the end. */
    static List<Token> tokens(Setting setting) {
        String text = setting.string();
        if (text.length() > MAXIMUM_LENGTH) {
            throw setting.error("an expression may have at most " + MAXIMUM_LENGTH + " characters");
        }
        Span whole = setting.span();
        int offset = whole.start() + 1;
        // Escapes and triple quotes shift the text, and then every token points at the whole string.
        boolean verbatim = whole.source().text().startsWith(text, offset);
        List<Token> tokens = new ArrayList<>();
        for (Matcher matcher = TOKEN.matcher(text); matcher.find(); ) {
            Span span = verbatim ? new Span(whole.source(), offset + matcher.start(), offset + matcher.end()) : whole;
            String inPython = IN_PYTHON.get(matcher.group());
            if (inPython != null) {
                throw ErrorCollector.error(
                        span, "`" + matcher.group() + "` is not Python's syntax", "write `" + inPython + "`");
            }
            tokens.add(new Token(matcher.group(), span));
        }
        return tokens;
    }
}
