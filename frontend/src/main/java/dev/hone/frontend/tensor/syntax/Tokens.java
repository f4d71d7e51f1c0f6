package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.source.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The parser's position among the tokens, and how deeply it is nested there. */
final class Tokens {
    static final int MAX_NESTING = 128;

    private static final Set<String> OPERATORS =
            ExpressionParser.LOOSEST_FIRST.stream().flatMap(Set::stream).collect(Collectors.toUnmodifiableSet());
    private static final Set<String> STATEMENT_STARTS = Set.of("var", "if", "for", "return");
    private static final Set<String> FOREIGN_FUNCTION_WORDS = Set.of("fn", "def", "function", "fun");

    private final List<Token> tokens;
    private int position;
    private int nesting;

    Tokens(Source source) {
        this.tokens = Lexer.tokenize(source);
    }

    int position() {
        return position;
    }

    Token peek() {
        return peek(0);
    }

    Token peek(int ahead) {
        return tokens.get(Math.min(position + ahead, tokens.size() - 1));
    }

    Token next() {
        Token token = peek();
        position = Math.min(position + 1, tokens.size() - 1);
        return token;
    }

    boolean at(String spelling) {
        return peek().is(spelling);
    }

    boolean atEnd() {
        return peek().kind() == Token.Kind.END;
    }

    boolean atOperator() {
        return OPERATORS.contains(peek().text());
    }

    /** Also where the function starts with another language's keyword. */
    boolean atFunction() {
        return (at("func") || FOREIGN_FUNCTION_WORDS.contains(peek().text())) && peek(1).kind() == Token.Kind.NAME;
    }

    boolean accept(String spelling) {
        boolean present = at(spelling);
        if (present) {
            next();
        }
        return present;
    }

    Token expect(String spelling, String... notes) {
        if (!at(spelling)) {
            throw unexpected("`" + spelling + "`", notes);
        }
        return next();
    }

    Identifier identifier(String role) {
        if (peek().kind() != Token.Kind.NAME) {
            throw unexpected(role);
        }
        Token token = next();
        return new Identifier(token.text(), token.span());
    }

    /** From the start of a span through the last token taken. */
    Span since(Span start) {
        return start.through(tokens.get(position - 1).span());
    }

    /** The comment after the last token taken, if it reads as a divisor. */
    Optional<DivisorComment> divisorComment() {
        return tokens.get(position - 1).comment().flatMap(DivisorComment::read);
    }

    Stream<String> namesSince(int start) {
        return tokens.subList(start, position).stream()
                .filter(token -> token.kind() == Token.Kind.NAME)
                .map(Token::text);
    }

    /** {@code list(item) = [item {"," item} [","]] close}, after the opening bracket. */
    <T> List<T> list(String close, Supplier<T> item) {
        List<T> items = new ArrayList<>();
        while (!accept(close)) {
            items.add(item.get());
            if (!at(close) && !accept(",")) {
                throw unexpected("`,` or `" + close + "`");
            }
        }
        return List.copyOf(items);
    }

    /** {@code several(item) = item {"," item}} */
    <T> List<T> several(Supplier<T> item) {
        List<T> items = new ArrayList<>();
        do {
            items.add(item.get());
        } while (accept(","));
        return List.copyOf(items);
    }

    <T> T nested(Supplier<T> rule) {
        if (nesting == MAX_NESTING) {
            throw error(
                    "this is nested more than " + MAX_NESTING + " levels deep",
                    "note: each block, `else if`, bracket, call and negation is a level",
                    "move a part into a variable or a function");
        }
        nesting++;
        try {
            return rule.get();
        } finally {
            nesting--;
        }
    }

    /** At the next token. */
    Rejection error(String message, String... notes) {
        return new Rejection(peek().span(), message, notes);
    }

    Rejection unexpected(String expected, String... notes) {
        Token found = peek();
        if (found.kind() == Token.Kind.FOREIGN) {
            return new Rejection(CommonMistakes.foreign(found));
        }
        List<String> hints =
                CommonMistakes.hintForWord(found.text()).map(List::of).orElse(List.of(notes));
        if (found.kind() == Token.Kind.LINE_BREAK && OPERATORS.contains(peek(1).text())) {
            hints = List.of(continuationHint(peek(1)));
        }
        return new Rejection(
                new Diagnostic(found.span(), "expected " + expected + ", found " + found.describe(), hints));
    }

    static String continuationHint(Token operator) {
        return "to continue an expression, put the " + operator.describe() + " before the line break";
    }

    /** Moves past the broken statement that began at {@code start}, with any blocks it has. */
    void skipStatement(int start) {
        int failure = position;
        int brackets = 0;
        int braces = 0;
        for (position = start; !atEnd() && !atFunction(); next()) {
            boolean mayStop = position >= failure && position > start && braces == 0;
            if (mayStop && at("}")) {
                return;
            }
            if (mayStop && peek().endsStatement()) {
                boolean continues = brackets > 0 || OPERATORS.contains(peek(1).text());
                if (!continues || STATEMENT_STARTS.contains(peek(1).text())) {
                    return;
                }
            }
            brackets += at("(") || at("[") ? 1 : at(")") || at("]") ? -1 : 0;
            braces += at("{") ? 1 : at("}") && braces > 0 ? -1 : 0;
        }
    }

    void skipToFunction() {
        while (!atEnd() && !atFunction()) {
            next();
        }
    }
}
