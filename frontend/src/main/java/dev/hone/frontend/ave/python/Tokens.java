package dev.hone.frontend.ave.python;

import dev.hone.frontend.ave.python.Expression.Name;
import dev.hone.frontend.source.Span;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** A run of tokens from one logical line. An empty run still has a span, at which to say what is missing. */
record Tokens(List<Token> list, Span span) {
    private static final Set<String> OPERAND_ENDS = Set.of(")", "]");

    static Tokens of(List<Token> list) {
        return new Tokens(list, list.getFirst().span().through(list.getLast().span()));
    }

    int size() {
        return list.size();
    }

    boolean isEmpty() {
        return list.isEmpty();
    }

    Token get(int index) {
        return list.get(index);
    }

    boolean has(int index, String spelling) {
        return index >= 0 && index < size() && get(index).is(spelling);
    }

    Tokens between(int start, int end) {
        if (start < end) {
            return of(list.subList(start, end));
        }
        return new Tokens(
                List.of(),
                isEmpty() ? span : get(Math.clamp(start - 1, 0, size() - 1)).span());
    }

    Tokens from(int start) {
        return between(start, size());
    }

    /** The first position outside all brackets and all parameters of lambdas that has one of the spellings, or -1. */
    int find(Collection<String> spellings) {
        return find(spellings, 0);
    }

    int find(String spelling) {
        return find(Set.of(spelling), 0);
    }

    private int find(Collection<String> spellings, int start) {
        int lambdas = 0;
        for (int index = start; index < size(); index++) {
            Token token = get(index);
            if (lambdas == 0 && token.isAny(spellings)) {
                return index;
            } else if (token.opens()) {
                index = closer(index);
            } else if (token.is("lambda")) {
                lambdas++;
            } else if (lambdas > 0 && token.is(":")) {
                lambdas--;
            }
        }
        return -1;
    }

    /** The position of the bracket that closes the one given, or the size. */
    int closer(int opener) {
        int depth = 0;
        for (int index = opener; index < size(); index++) {
            depth += get(index).opens() ? 1 : get(index).closes() ? -1 : 0;
            if (depth == 0) {
                return index;
            }
        }
        return size();
    }

    List<Tokens> split(String separator) {
        List<Tokens> parts = new ArrayList<>();
        int start = 0;
        for (int end = find(separator); end >= 0; end = find(Set.of(separator), start)) {
            parts.add(between(start, end));
            start = end + 1;
        }
        parts.add(from(start));
        return parts;
    }

    /** The names that these would bind as a target, however it is nested or starred. */
    List<Name> targets() {
        List<Name> names = new ArrayList<>();
        for (int index = 0; index < size(); index++) {
            Token token = get(index);
            if (token.opens()
                    && index > 0
                    && (get(index - 1).isIdentifier() || get(index - 1).isAny(OPERAND_ENDS))) {
                index = closer(index);
            } else if (token.isIdentifier()
                    && !has(index - 1, ".")
                    && !has(index + 1, ".")
                    && !has(index + 1, "[")
                    && !has(index + 1, "(")) {
                names.add(token.name());
            }
        }
        return names;
    }

    /** The names, at any depth, that stand just before an operator. */
    List<Name> namesBefore(String operator) {
        return IntStream.range(0, size())
                .filter(index -> get(index).isIdentifier() && has(index + 1, operator))
                .mapToObj(index -> get(index).name())
                .toList();
    }

    List<Name> names() {
        return list.stream().filter(Token::isIdentifier).map(Token::name).toList();
    }

    Optional<Token> error() {
        return list.stream().filter(token -> token.kind() == Token.Kind.ERROR).findFirst();
    }
}
