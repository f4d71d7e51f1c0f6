package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Suggestions;
import dev.hone.model.ElementType;
import java.text.Normalizer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;

/** What people bring from other languages and from word processors, with what to write here. */
public final class CommonMistakes {
    private static final List<String> ELEMENT_TYPES =
            Arrays.stream(ElementType.values()).map(ElementType::toString).toList();

    private CommonMistakes() {}

    public static Diagnostic unknownElementType(Identifier name) {
        Optional<String> meant = switch (name.name().toLowerCase(Locale.ROOT)) {
            case "float", "float32", "fp32" -> Optional.of("f32");
            case "double", "float64", "fp64" -> Optional.of("f64");
            case "half", "float16", "fp16" -> Optional.of("f16");
            case "bfloat16" -> Optional.of("bf16");
            case "int" -> Optional.of("i32");
            case "long", "usize", "size_t" -> Optional.of("i64");
            case "boolean" -> Optional.of("bool");
            case "const" -> Optional.of("constexpr");
            default ->
                Suggestions.nearest(name.name().replace("uint", "u").replace("int", "i"), ELEMENT_TYPES)
                        .or(() -> Suggestions.nearest(name.name(), List.of("constexpr")));
        };
        return Diagnostic.error(
                name.span(),
                "unknown element type " + name,
                meant.map(type -> "did you mean `" + type + "`?")
                        .orElse("the element types are " + String.join(", ", ELEMENT_TYPES)));
    }

    /** The hint for a word that is a keyword or a constant elsewhere. */
    public static Optional<String> hintForWord(String word) {
        return Optional.ofNullable(
                switch (word) {
                    case "let", "const", "val", "auto", "mut" -> "declare a variable with `var`";
                    case "fn", "def", "function", "fun" -> "define a function with `func`";
                    case "elif", "elsif", "elseif" -> "write `else if`";
                    case "while", "loop", "do" -> "the only loop is `for i in start..end`";
                    case "break", "continue" -> "guard the rest of the loop's body with `if`, or `return`";
                    case "import", "use", "include", "from" -> "a file stands alone, and the builtins need no import";
                    case "and" -> hintForSymbol("&&");
                    case "or" -> hintForSymbol("||");
                    case "not" -> hintForSymbol("!");
                    case "as" -> "convert with `cast(x, dtype=f32)`";
                    case "range" -> "write a range as `start..end`";
                    case "True", "False" -> "write `" + word.toLowerCase(Locale.ROOT) + "`";
                    case "nan", "NaN" -> "`0.0 / 0.0` is NaN";
                    case "Inf", "INFINITY", "infinity" -> "write `inf`";
                    default -> null;
                });
    }

    /** The error for a {@code FOREIGN} token. */
    static Diagnostic foreign(Token token) {
        String text = token.text();
        int first = text.codePointAt(0);
        if (token.is("/*")) {
            return Diagnostic.error(token.span(), "this comment is never closed", "end it with `*/`");
        }
        if (first == '#') {
            return Diagnostic.error(token.span(), "`#` does not start a comment", "write `//`");
        }
        if (Lexer.QUOTES.indexOf(first) >= 0) {
            return Diagnostic.error(token.span(), "the language has no strings", "remove the quotes");
        }
        String message = first > ' ' && first <= '~'
                ? token.describe() + " is not part of the language"
                : "unexpected character U+%04X (%s)"
                        .formatted(first, Objects.requireNonNullElse(Character.getName(first), "unassigned"));
        return Diagnostic.error(token.span(), message, hintForSymbol(text));
    }

    private static String hintForSymbol(String symbol) {
        return switch (symbol) {
            case "&&", "||" -> "write `%c`, with each comparison in parentheses".formatted(symbol.charAt(0));
            case "!" -> "`a == false` is true where `a` is not";
            case "~" -> "`a ^ true` negates a bool, and `a ^ -1` flips the bits of a signed integer";
            case "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=" ->
                "write `x = x " + symbol.replace("=", " y`");
            case "++" -> "write `x = x + 1`";
            case "@" -> "multiply matrices with `matmul(a, b)`";
            case "**" -> "raise to a power with `pow(a, b)`";
            case ":=" -> "declare a variable with `var x = ...`";
            case "?" -> "choose with `where(condition, a, b)`";
            case "." -> "values have no fields or methods: write `sum(x)`, not `x.sum()`";
            case "..=", "..." -> "a range is `start..end`, and leaves out its end";
            case "\\" -> "a line continues by itself after an operator, a comma or an opening bracket";
            case "=>", "\u2192" -> "write `->`";
            case "\u2212", "\u2010", "\u2011", "\u2013", "\u2014" -> "write the ASCII `-`";
            case "\u00D7", "\u00B7", "\u2217" -> "write `*`";
            case "\u00F7" -> "write `/`";
            case "\u2264" -> "write `<=`";
            case "\u2265" -> "write `>=`";
            case "\u2260" -> "write `!=`";
            case "\u2026" -> "write `..`";
            case "\u221E" -> "write `inf`";
            default -> {
                String plain = Normalizer.normalize(symbol, Normalizer.Form.NFKC);
                yield !plain.equals(symbol) && plain.matches("\\p{Punct}")
                        ? "write the ASCII `" + plain + "`"
                        : "remove it";
            }
        };
    }
}
