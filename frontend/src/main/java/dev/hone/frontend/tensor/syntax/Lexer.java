package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.source.Source;
import dev.hone.frontend.source.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** Splits a source into tokens, and decides which line breaks end a statement. It never fails. */
final class Lexer {
    private static final Set<String> KEYWORDS =
            Set.of("func", "var", "if", "else", "for", "in", "return", "true", "false", "inf");
    private static final Set<String> BREAKS_AFTER = Set.of(")", "]", "}", "return", "true", "false", "inf");
    // No statement starts with one of these, so a line break before it is only layout.
    private static final Set<String> JOINS_LINES = Set.of(")", "]", "{", "->", "else");
    private static final Set<String> PAIRS = Set.of("==", "!=", "<=", ">=", "->", "..", "<<", ">>");
    private static final Set<String> FOREIGN_OPERATORS =
            Set.of("&&", "||", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "**", ":=", "=>");
    private static final String SINGLES = "+-*/%&|^<>=()[]{},:;";
    static final String QUOTES = "\"'\u2018\u2019\u201C\u201D";

    private final Source source;
    private final String text;
    private final List<Token> tokens = new ArrayList<>();
    private int position;
    private int openBrackets;

    private Lexer(Source source) {
        this.source = source;
        this.text = source.text();
    }

    /** The last token is {@code END}. */
    static List<Token> tokenize(Source source) {
        Lexer lexer = new Lexer(source);
        while (lexer.position < lexer.text.length()) {
            lexer.scan();
        }
        int end = lexer.text.stripTrailing().length();
        lexer.tokens.add(new Token(Token.Kind.END, "", new Span(source, end, end)));
        return lexer.tokens;
    }

    private void scan() {
        int first = text.codePointAt(position);
        String pair = text.substring(position, Math.min(position + 2, text.length()));
        if (first == '\n') {
            lineBreak();
            position++;
        } else if (Character.isWhitespace(first) || Character.isSpaceChar(first)) {
            position++;
        } else if (pair.equals("//")) {
            lineComment();
        } else if (pair.equals("/*")) {
            blockComment();
        } else if (isDigit(position) || (first == '.' && isDigit(position + 1))) {
            add(Token.Kind.NUMBER, numberEnd());
        } else if (Character.isLetter(first) || first == '_') {
            int end = skip(position, Lexer::continuesName);
            add(KEYWORDS.contains(text.substring(position, end)) ? Token.Kind.KEYWORD : Token.Kind.NAME, end);
        } else if (Stream.of("..=", "...", "<<=", ">>=").anyMatch(triple -> text.startsWith(triple, position))) {
            add(Token.Kind.FOREIGN, position + 3);
        } else if (PAIRS.contains(pair) || FOREIGN_OPERATORS.contains(pair)) {
            add(PAIRS.contains(pair) ? Token.Kind.SYMBOL : Token.Kind.FOREIGN, position + 2);
        } else if (SINGLES.indexOf(first) >= 0) {
            add(Token.Kind.SYMBOL, position + 1);
        } else if (first == '#') {
            add(Token.Kind.FOREIGN, skip(position, c -> c != '\n'));
        } else if (QUOTES.indexOf(first) >= 0) {
            int end = skip(position + 1, c -> c != '\n' && QUOTES.indexOf(c) < 0);
            add(Token.Kind.FOREIGN, QUOTES.indexOf(at(end)) >= 0 ? end + 1 : position + 1);
        } else {
            add(Token.Kind.FOREIGN, position + Character.charCount(first));
        }
    }

    /** Within brackets, Python's formatters start a line with the operator, so a comment there follows the line before. */
    private void lineComment() {
        Span comment = new Span(source, position, skip(position, c -> c != '\n'));
        position = comment.end();
        int index = tokens.size()
                - (openBrackets > 0 && !tokens.isEmpty() && tokens.getLast().kind() == Token.Kind.LINE_BREAK ? 2 : 1);
        if (index >= 0 && tokens.get(index).comment().isEmpty()) {
            Token last = tokens.get(index);
            tokens.set(index, new Token(last.kind(), last.text(), last.span(), Optional.of(comment)));
        }
    }

    private void blockComment() {
        int close = text.indexOf("*/", position + 2);
        if (close < 0) {
            add(Token.Kind.FOREIGN, position + 2);
            position = text.length();
            return;
        }
        if (text.indexOf('\n', position, close) >= 0) {
            lineBreak();
        }
        position = close + 2;
    }

    /** Takes in letters that follow the digits, so that a suffix is reported as part of its number. */
    private int numberEnd() {
        int end = skip(position, Lexer::continuesName);
        if (at(end) == '.' && at(end + 1) != '.') {
            end = skip(end + 1, Lexer::continuesName);
        }
        boolean signedExponent = Character.toLowerCase(at(end - 1)) == 'e'
                && (at(end) == '-' || at(end) == '+')
                && !text.regionMatches(true, position, "0x", 0, 2);
        return signedExponent ? skip(end + 1, Lexer::continuesName) : end;
    }

    private void lineBreak() {
        if (tokens.isEmpty()) {
            return;
        }
        Token last = tokens.getLast();
        boolean endsStatement = switch (last.kind()) {
            case NAME, NUMBER -> true;
            case FOREIGN -> !FOREIGN_OPERATORS.contains(last.text()) || last.is("++");
            case KEYWORD, SYMBOL -> BREAKS_AFTER.contains(last.text());
            case LINE_BREAK, END -> false;
        };
        if (endsStatement) {
            int end = last.span().end();
            tokens.add(new Token(Token.Kind.LINE_BREAK, "\n", new Span(source, end, end)));
        }
    }

    private void add(Token.Kind kind, int end) {
        String spelling = text.substring(position, end);
        if (JOINS_LINES.contains(spelling)
                && !tokens.isEmpty()
                && tokens.getLast().kind() == Token.Kind.LINE_BREAK) {
            tokens.removeLast();
        }
        openBrackets = switch (spelling) {
            case "(", "[" -> openBrackets + 1;
            case ")", "]" -> openBrackets - 1;
            case "{", "}" -> 0;
            default -> openBrackets;
        };
        tokens.add(new Token(kind, spelling, new Span(source, position, end)));
        position = end;
    }

    private int skip(int from, IntPredicate skipped) {
        int end = from;
        while (end < text.length() && skipped.test(text.codePointAt(end))) {
            end += Character.charCount(text.codePointAt(end));
        }
        return end;
    }

    private char at(int offset) {
        return offset < text.length() ? text.charAt(offset) : '\n';
    }

    private boolean isDigit(int offset) {
        return at(offset) >= '0' && at(offset) <= '9';
    }

    private static boolean continuesName(int codePoint) {
        return Character.isLetterOrDigit(codePoint) || codePoint == '_';
    }
}
