package dev.hone.frontend.ave.python;

import dev.hone.frontend.source.Source;
import dev.hone.frontend.source.Span;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the end of a string literal, through the nested fields of an f-string too, and decodes a plain one. */
final class Strings {
    static final String UNCLOSED = "this string is never closed";

    private static final int MAX_NESTING = 150;
    private static final Pattern ESCAPE =
            Pattern.compile("\\\\([0-7]{1,3}|x\\p{XDigit}{2}|u\\p{XDigit}{4}|U000\\p{XDigit}{5}|.)", Pattern.DOTALL);
    private static final Pattern PREFIX = Pattern.compile("(?i)(?<!\\w)(?:[ft]r?|r[ft])$");

    private final String text;
    private int position;

    private Strings(String text, int position) {
        this.text = text;
        this.position = position;
    }

    static Token read(Source source, int start, int prefixLength) {
        String text = source.text();
        String prefix = text.substring(start, start + prefixLength).toLowerCase(Locale.ROOT);
        Strings scanner = new Strings(text, start + prefixLength);
        int quoteLength = scanner.quote().length();
        boolean formatted = prefix.contains("f") || prefix.contains("t");
        boolean closed = scanner.string(formatted, 0);
        Span span = new Span(source, start, Math.min(scanner.position, text.length()));
        if (!closed) {
            return new Token(Token.Kind.ERROR, UNCLOSED, span);
        }
        String body = text.substring(start + prefixLength + quoteLength, span.end() - quoteLength);
        Token.Kind kind = formatted || prefix.contains("b") ? Token.Kind.SPECIAL_STRING : Token.Kind.STRING;
        return new Token(kind, prefix.contains("r") ? body : unescaped(body), span);
    }

    private String quote() {
        String single = text.substring(position, position + 1);
        return text.startsWith(single.repeat(3), position) ? single.repeat(3) : single;
    }

    private boolean string(boolean formatted, int depth) {
        String quote = quote();
        position += quote.length();
        while (position < text.length() && !(quote.length() == 1 && text.charAt(position) == '\n')) {
            if (text.startsWith(quote, position)) {
                position += quote.length();
                return true;
            }
            char next = text.charAt(position++);
            if (next == '\\' ? !text.startsWith("{", position) : next == '{' && text.startsWith("{", position)) {
                position++;
            } else if (formatted && next == '{' && !field(depth + 1)) {
                return false;
            }
        }
        return false;
    }

    /** From after a field's opening brace to after its closing one. A colon ends the code, and starts a format. */
    private boolean field(int depth) {
        int brackets = 0;
        boolean inFormat = false;
        while (position < text.length() && depth < MAX_NESTING) {
            char next = text.charAt(position);
            if (!inFormat && (next == '"' || next == '\'')) {
                Matcher prefix = PREFIX.matcher(text).region(position - 2, position);
                if (!string(prefix.useTransparentBounds(true).find(), depth)) {
                    return false;
                }
                continue;
            }
            position++;
            if (next == '}' && brackets == 0) {
                return true;
            } else if (inFormat) {
                if (next == '{' && !field(depth + 1)) {
                    return false;
                }
            } else if (next == '#') {
                position = text.indexOf('\n', position) < 0 ? text.length() : text.indexOf('\n', position);
            } else {
                brackets += "([{".indexOf(next) >= 0 ? 1 : ")]}".indexOf(next) >= 0 ? -1 : 0;
                inFormat = next == ':' && brackets == 0;
            }
        }
        return false;
    }

    private static String unescaped(String body) {
        return ESCAPE.matcher(body).replaceAll(match -> Matcher.quoteReplacement(meaning(match.group(1))));
    }

    private static String meaning(String escape) {
        char first = escape.charAt(0);
        if (first >= '0' && first <= '7') {
            return Character.toString(Integer.parseInt(escape, 8));
        }
        if (escape.length() > 2) {
            return Character.toString(Integer.parseInt(escape.substring(1), 16));
        }
        int known = "abfnrtv\\'\"".indexOf(first);
        return known >= 0 ? "\007\b\f\n\r\t\013\\'\"".substring(known, known + 1) : first == '\n' ? "" : "\\" + escape;
    }
}
