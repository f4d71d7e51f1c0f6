package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.scalar.InfixOperators;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;

/**
 * Parses expressions and types.
 *
 * @param divisors gathers the comments that read as divisors, by the spans of their dividends
 */
record ExpressionParser(Tokens tokens, SequencedMap<Span, DivisorComment> divisors) {
    static final List<Set<String>> LOOSEST_FIRST = List.of(
            Set.of("==", "!=", "<", "<=", ">", ">="),
            Set.of("|"),
            Set.of("^"),
            Set.of("&"),
            Set.of("<<", ">>"),
            Set.of("+", "-"),
            Set.of("*", "/", "%"));

    private static final int PRODUCTS = LOOSEST_FIRST.size() - 1;
    private static final int SUMS = PRODUCTS - 1;

    /** {@code type = NAME ["[" list(expression) "]"]}. An unknown element type is reported, and parsing goes on. */
    TypeExpression type(List<Diagnostic> errors) {
        Identifier name = tokens.identifier("a type, such as `f32[2, 3]`");
        Optional<ElementType> element = ElementType.named(name.name());
        if (element.isEmpty()) {
            errors.add(CommonMistakes.unknownElementType(name));
        }
        List<Expression> dimensions = tokens.accept("[") ? tokens.list("]", this::expression) : List.of();
        if (tokens.at("[")) {
            throw tokens.error("a type has one pair of brackets", "separate dimensions with commas");
        }
        return new TypeExpression(element.orElse(ElementType.F32), dimensions, tokens.since(name.span()));
    }

    /** {@code expression = chain(0)} */
    Expression expression() {
        return tokens.nested(() -> chain(0));
    }

    /** {@code chain(level) = chain(level + 1) {OPERATOR(level) chain(level + 1)}}, and past the last level {@code unary} */
    private Expression chain(int level) {
        if (level == LOOSEST_FIRST.size()) {
            return unary();
        }
        Span start = tokens.peek().span();
        Expression first = chain(level + 1);
        List<Expression.Link> links = new ArrayList<>();
        while (LOOSEST_FIRST.get(level).contains(tokens.peek().text())) {
            ScalarOp function = InfixOperators.meaning(tokens.peek().text());
            if (isOrdering(function)
                    && !links.isEmpty()
                    && isOrdering(links.getLast().function())) {
                throw tokens.error("comparisons cannot be chained", "write `a < b < c` as `(a < b) & (b < c)`");
            }
            links.add(new Expression.Link(function, tokens.next().span(), chain(level + 1), tokens.since(start)));
        }
        Expression chain =
                links.isEmpty() ? first : new Expression.Chain(first, List.copyOf(links), tokens.since(start));
        if (level == PRODUCTS) {
            tokens.divisorComment().ifPresent(comment -> divisors.put(chain.span(), comment));
        } else if (level == SUMS && !links.isEmpty() && links.getLast().operand() instanceof Expression.Literal last) {
            // The literal of `x + 1 // N` has the type of the sum.
            Optional.ofNullable(divisors.remove(last.span())).ifPresent(comment -> divisors.put(chain.span(), comment));
        }
        return chain;
    }

    private static boolean isOrdering(ScalarOp function) {
        return function.isComparison() && function != ScalarOp.EQUAL && function != ScalarOp.NOT_EQUAL;
    }

    /** {@code unary = "-" unary | primary {"[" list(index) "]"}} */
    private Expression unary() {
        Span start = tokens.peek().span();
        if (tokens.accept("-")) {
            return new Expression.Negation(tokens.nested(this::unary), tokens.since(start));
        }
        Expression source = primary();
        List<Expression> indices = new ArrayList<>();
        while (tokens.accept("[")) {
            if (tokens.at("]")) {
                throw tokens.unexpected("an index");
            }
            indices.addAll(tokens.list("]", this::index));
        }
        return indices.isEmpty() ? source : new Expression.Index(source, List.copyOf(indices), tokens.since(start));
    }

    /** {@code index = expression} */
    private Expression index() {
        refuseRange();
        Expression index = expression();
        refuseRange();
        return index;
    }

    private void refuseRange() {
        if (tokens.at(":") || tokens.at("..")) {
            throw tokens.error("an index cannot be a range", "take a range with `slice(x, axis=0, start=0, size=4)`");
        }
    }

    /** {@code primary = literal | NAME ["(" list(argument) ")"] | "[" list(expression) "]" | "(" expression ")"} */
    private Expression primary() {
        Span start = tokens.peek().span();
        if (tokens.peek().kind() == Token.Kind.NAME) {
            Identifier name = tokens.identifier("a name");
            return tokens.accept("(")
                    ? new Expression.Call(name, tokens.list(")", this::argument), tokens.since(start))
                    : new Expression.Name(name, start);
        }
        if (tokens.accept("[")) {
            return new Expression.Brackets(tokens.list("]", this::expression), tokens.since(start));
        }
        if (tokens.accept("(")) {
            Expression inner = expression();
            if (tokens.at(",")) {
                throw tokens.error(
                        "the language has no tuples",
                        "write a shape as `[2, 3]`, and several results as `return a, b`");
            }
            tokens.expect(")");
            return inner;
        }
        return new Expression.Literal(literal(), start);
    }

    /** {@code literal = NUMBER | "inf" | "true" | "false"} */
    private Atom literal() {
        if (tokens.peek().kind() == Token.Kind.NUMBER) {
            return Numbers.parse(tokens.next());
        }
        if (tokens.accept("inf")) {
            return new Atom.Real(Double.POSITIVE_INFINITY);
        }
        if (tokens.at("true") || tokens.at("false")) {
            return new Atom.Bool(tokens.next().is("true"));
        }
        throw tokens.at("if")
                ? tokens.unexpected("an expression", "choose between values with `where(condition, a, b)`")
                : tokens.unexpected("an expression");
    }

    /** {@code argument = [NAME "="] expression} */
    private Expression.Argument argument() {
        Optional<Identifier> name = Optional.empty();
        if (tokens.peek().kind() == Token.Kind.NAME && tokens.peek(1).is(":")) {
            throw new Rejection(tokens.peek(1).span(), "an argument is named with `=`", "replace the `:` with `=`");
        }
        if (tokens.peek(1).is("=")) {
            name = Optional.of(tokens.identifier("a parameter's name"));
            tokens.next();
        }
        return new Expression.Argument(name, expression());
    }
}
