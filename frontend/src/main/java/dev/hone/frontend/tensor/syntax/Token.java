package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.source.Span;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/**
 * A word, number or symbol of a source.
 *
 * @param comment the {@code //} comment that stands where an operator could follow it
 */
record Token(Kind kind, String text, Span span, Optional<Span> comment) {
    enum Kind {
        NAME,
        KEYWORD,
        NUMBER,
        SYMBOL,
        /** A line break that ends a statement. */
        LINE_BREAK,
        /** Text that the language has no use for, which the parser reports when it gets there. */
        FOREIGN,
        END
    }

    Token(Kind kind, String text, Span span) {
        this(kind, text, span, Optional.empty());
    }

    boolean is(String spelling) {
        return text.equals(spelling);
    }

    boolean endsStatement() {
        return kind == Kind.LINE_BREAK || kind == Kind.END || is(";");
    }

    String describe() {
        return switch (kind) {
            case LINE_BREAK -> "the end of the line";
            case END -> "the end of the file";
            case KEYWORD -> "the keyword `" + text + "`";
            case NAME, NUMBER, SYMBOL, FOREIGN -> "`" + StringUtils.abbreviate(text, 40) + "`";
        };
    }
}
