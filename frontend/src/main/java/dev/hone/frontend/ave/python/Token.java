package dev.hone.frontend.ave.python;

import dev.hone.frontend.ave.python.Expression.Name;
import dev.hone.frontend.source.Span;
import java.util.Collection;
import java.util.Set;

/** The text of a string is its value, and that of an error is the message. */
record Token(Kind kind, String text, Span span) {
    enum Kind {
        NAME,
        NUMBER,
        STRING,
        /** Bytes, an f-string or a template. */
        SPECIAL_STRING,
        OPERATOR,
        ERROR
    }

    private static final Set<String> KEYWORDS = Set.of(("False None True and as assert async await break class"
                    + " continue def del elif else except finally for from global if import in is lambda nonlocal not"
                    + " or pass raise return try while with yield")
            .split(" ", -1));

    /** Whether this is the given word or operator. */
    boolean is(String spelling) {
        return (kind == Kind.NAME || kind == Kind.OPERATOR) && text.equals(spelling);
    }

    boolean isAny(Collection<String> spellings) {
        return (kind == Kind.NAME || kind == Kind.OPERATOR) && spellings.contains(text);
    }

    boolean isIdentifier() {
        return kind == Kind.NAME && !KEYWORDS.contains(text);
    }

    boolean opens() {
        return is("(") || is("[") || is("{");
    }

    boolean closes() {
        return is(")") || is("]") || is("}");
    }

    Name name() {
        return new Name(span, text);
    }
}
