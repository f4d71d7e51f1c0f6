package dev.hone.frontend.ave.python;

import dev.hone.frontend.source.Source;
import dev.hone.frontend.source.Span;
import java.text.Normalizer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Cuts Python into logical lines. What is no token becomes an error token, and reading goes on. */
final class Lexer {
    /** The indentation is in columns, with tab stops at multiples of eight. */
    record Line(int indentation, Tokens tokens) {}

    private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{Nl}_][\\p{L}\\p{Nl}\\p{M}\\p{Nd}\\p{Pc}\\u00b7]*");
    private static final Pattern NUMBER =
            Pattern.compile("0[xXoObB]\\w*|(?:\\d[\\d_]*+\\.?[\\d_]*+|\\.\\d[\\d_]*+)(?:[eE][+-]?\\d[\\d_]*+)?[jJ]?");
    private static final Pattern OPERATOR =
            Pattern.compile("\\.\\.\\.|->|!=|(?:\\*\\*|//|<<|>>|[-+*/%&|^@<>=:])=?|[~.,;()\\[\\]{}]");
    private static final Pattern STRING_START = Pattern.compile("(?i)(?:[bft]r?|r[bft]?|u)?['\"]");

    /** No expression goes on like this, so a bracket that is open here was never closed. */
    private static final Pattern STATEMENT_START = Pattern.compile(
            "@\\w++\\.jit\\b|(?:def|class|import|return|while|elif|try|with|pass|raise|assert)(?![\\p{L}\\w])");

    private final Source source;
    private final String text;
    private final List<Line> lines = new ArrayList<>();
    private final Deque<Token> brackets = new ArrayDeque<>();
    private final List<Token> tokens = new ArrayList<>();
    private int position;
    private int indentation;

    private Lexer(Source source) {
        this.source = source;
        this.text = source.text();
    }

    static List<Line> lines(Source source) {
        Lexer lexer = new Lexer(source);
        lexer.startPhysicalLine();
        while (lexer.position < lexer.text.length()) {
            lexer.step();
        }
        lexer.endLine();
        return lexer.lines;
    }

    private void step() {
        char next = text.charAt(position);
        if (next == '\n') {
            position++;
            startPhysicalLine();
        } else if (next == ' ' || next == '\t' || next == '\f') {
            position++;
        } else if (next == '#') {
            int end = text.indexOf('\n', position);
            position = end < 0 ? text.length() : end;
        } else if (text.startsWith("\\\n", position)) {
            position += 2;
        } else {
            Token token = token();
            position = token.span().end();
            tokens.add(balanced(token));
        }
    }

    private void startPhysicalLine() {
        int column = 0;
        for (; position < text.length() && " \t\f".indexOf(text.charAt(position)) >= 0; position++) {
            column = switch (text.charAt(position)) {
                case '\t' -> column / 8 * 8 + 8;
                case '\f' -> 0;
                default -> column + 1;
            };
        }
        if (brackets.isEmpty() || match(STATEMENT_START).isPresent()) {
            endLine();
            indentation = column;
        }
    }

    private void endLine() {
        if (!brackets.isEmpty()) {
            Token open = brackets.peek();
            tokens.set(
                    tokens.indexOf(open),
                    new Token(Token.Kind.ERROR, "this `" + open.text() + "` is never closed", open.span()));
            brackets.clear();
        }
        if (!tokens.isEmpty()) {
            lines.add(new Line(indentation, Tokens.of(List.copyOf(tokens))));
            tokens.clear();
        }
    }

    private Token token() {
        Optional<String> start = match(STRING_START);
        if (start.isPresent()) {
            return Strings.read(source, position, start.get().length() - 1);
        }
        return token(NAME, Token.Kind.NAME)
                .or(() -> token(NUMBER, Token.Kind.NUMBER))
                .or(() -> token(OPERATOR, Token.Kind.OPERATOR))
                .orElseGet(() -> {
                    int character = text.codePointAt(position);
                    return new Token(
                            Token.Kind.ERROR,
                            "unexpected character `%s` (U+%04X)".formatted(Character.toString(character), character),
                            new Span(source, position, position + Character.charCount(character)));
                });
    }

    /** Python compares names in the normal form NFKC, which leaves the other tokens as they are. */
    private Optional<Token> token(Pattern pattern, Token.Kind kind) {
        return match(pattern)
                .map(found -> new Token(
                        kind,
                        Normalizer.normalize(found, Normalizer.Form.NFKC),
                        new Span(source, position, position + found.length())));
    }

    private Optional<String> match(Pattern pattern) {
        Matcher matcher = pattern.matcher(text).region(position, text.length());
        return matcher.lookingAt() ? Optional.of(matcher.group()) : Optional.empty();
    }

    private Token balanced(Token token) {
        if (token.opens()) {
            brackets.push(token);
        } else if (token.closes()) {
            if (brackets.isEmpty()) {
                return new Token(Token.Kind.ERROR, "this `" + token.text() + "` closes nothing", token.span());
            }
            Token open = brackets.pop();
            if ("([{".indexOf(open.text()) != ")]}".indexOf(token.text())) {
                return new Token(
                        Token.Kind.ERROR,
                        "this `%s` does not match the `%s` before it".formatted(token.text(), open.text()),
                        token.span());
            }
        } else if (token.kind() == Token.Kind.ERROR && token.text().equals(Strings.UNCLOSED)) {
            // The string has swallowed the line's closing brackets.
            brackets.clear();
        }
        return token;
    }
}
