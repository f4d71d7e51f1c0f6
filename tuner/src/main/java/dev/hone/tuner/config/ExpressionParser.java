package dev.hone.tuner.config;

import static dev.hone.tuner.config.Operator.isTrue;

import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Span;
import dev.hone.model.Scalar;
import dev.hone.tuner.config.Expression.Term;
import dev.hone.tuner.config.ExpressionLexer.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Parses the part of Python's expression grammar that deals with numbers. */
public final class ExpressionParser {
    private static final int MAXIMUM_NESTING = 50;
    private static final List<String> KEYWORDS = List.of("and", "or", "not", "in", "if", "else");
    private static final List<String> FUNCTIONS = List.of("min", "max", "cdiv", "abs");
    private static final List<Operator> COMPARISONS = List.of(
            Operator.EQUAL, Operator.UNEQUAL, Operator.LESS, Operator.AT_MOST, Operator.GREATER, Operator.AT_LEAST);
    private static final List<List<Operator>> LOOSEST_FIRST = List.of(
            List.of(Operator.OR),
            List.of(Operator.XOR),
            List.of(Operator.AND),
            List.of(Operator.SHIFT_LEFT, Operator.SHIFT_RIGHT),
            List.of(Operator.ADD, Operator.SUBTRACT),
            List.of(Operator.MULTIPLY, Operator.DIVIDE, Operator.FLOOR_DIVIDE, Operator.REMAINDER));
    private static final Scalar ZERO = new Scalar.Int(0);

    private final List<Token> tokens;
    private final List<Expression.Name> names = new ArrayList<>();
    private int next;
    private int nesting;

    private ExpressionParser(List<Token> tokens) {
        this.tokens = tokens;
    }

    public static Expression parse(Setting setting) {
        ExpressionParser parser = new ExpressionParser(ExpressionLexer.tokens(setting));
        Term term = parser.conditional();
        if (!parser.peek().isEnd()) {
            throw parser.expected("an operator");
        }
        return new Expression(setting.span(), setting.string(), List.copyOf(parser.names), term);
    }

    /** conditional = disjunction ["if" disjunction "else" conditional] */
    private Term conditional() {
        Term whenTrue = disjunction();
        if (!accept("if")) {
            return whenTrue;
        }
        Term condition = disjunction();
        expect("else");
        Term whenFalse = nested(this::conditional);
        return values -> (isTrue(condition.evaluate(values)) ? whenTrue : whenFalse).evaluate(values);
    }

    /** disjunction = conjunction {"or" conjunction}; conjunction = negation {"and" negation} */
    private Term disjunction() {
        return shortCircuit("or", true, () -> shortCircuit("and", false, this::negation));
    }

    private Term shortCircuit(String keyword, boolean deciding, Supplier<Term> operand) {
        Term result = operand.get();
        while (accept(keyword)) {
            Term left = result;
            Term right = operand.get();
            result = values -> {
                Scalar first = left.evaluate(values);
                return isTrue(first) == deciding ? first : right.evaluate(values);
            };
        }
        return result;
    }

    /** negation = "not" negation | comparison */
    private Term negation() {
        return accept("not") ? not(nested(this::negation)) : comparison();
    }

    /** comparison = binary (["not"] "in" list | {comparator binary}) */
    private Term comparison() {
        Term first = binary(0);
        if (accept("not")) {
            return not(membership(first));
        }
        if (peek().text().equals("in")) {
            return membership(first);
        }
        record Link(Operator operator, Term operand) {}
        List<Link> links = new ArrayList<>();
        for (var operator = accept(COMPARISONS); operator.isPresent(); operator = accept(COMPARISONS)) {
            links.add(new Link(operator.get(), binary(0)));
        }
        if (links.isEmpty()) {
            return first;
        }
        return values -> {
            Scalar left = first.evaluate(values);
            for (Link link : links) {
                Scalar right = link.operand().evaluate(values);
                if (!isTrue(link.operator().apply(left, right))) {
                    return new Scalar.Bool(false);
                }
                left = right;
            }
            return new Scalar.Bool(true);
        };
    }

    private Term membership(Term element) {
        expect("in");
        boolean square = accept("[");
        if (!square) {
            expect("(");
        }
        List<Term> members = listUntil(square ? "]" : ")");
        return values -> {
            Scalar value = element.evaluate(values);
            return new Scalar.Bool(
                    members.stream().anyMatch(member -> isTrue(Operator.EQUAL.apply(value, member.evaluate(values)))));
        };
    }

    /** binary(level) = binary(level + 1) {operator binary(level + 1)}, down to unary */
    private Term binary(int level) {
        if (level == LOOSEST_FIRST.size()) {
            return unary();
        }
        Term result = binary(level + 1);
        while (true) {
            Span span = peek().span();
            Optional<Operator> operator = accept(LOOSEST_FIRST.get(level));
            if (operator.isEmpty()) {
                return result;
            }
            result = apply(operator.get(), span, result, binary(level + 1));
        }
    }

    /** unary = ("-" | "+" | "~") unary | primary ["**" unary] */
    private Term unary() {
        Span span = peek().span();
        if (accept("-")) {
            return apply(Operator.MULTIPLY, span, _ -> new Scalar.Int(-1), nested(this::unary));
        }
        if (accept("+")) {
            return apply(Operator.MULTIPLY, span, _ -> new Scalar.Int(1), nested(this::unary));
        }
        if (accept("~")) {
            return apply(Operator.XOR, span, _ -> new Scalar.Int(-1), nested(this::unary));
        }
        Term base = primary();
        Span power = peek().span();
        return accept("**") ? apply(Operator.POWER, power, base, nested(this::unary)) : base;
    }

    /** primary = "(" conditional ")" | number | "True" | "False" | name | name list */
    private Term primary() {
        if (accept("(")) {
            Term inner = nested(this::conditional);
            expect(")");
            return inner;
        }
        Token token = peek();
        Optional<Scalar> literal = token.literal();
        if (literal.isEmpty() && (!token.isWord() || KEYWORDS.contains(token.text()))) {
            throw expected("a number, a name or `(`");
        }
        next++;
        if (literal.isPresent()) {
            return _ -> literal.get();
        }
        if (accept("(")) {
            return call(token, listUntil(")"));
        }
        names.add(new Expression.Name(token.text(), token.span()));
        return values -> values.apply(token.text());
    }

    private static Term call(Token function, List<Term> arguments) {
        String name = function.text();
        Span span = function.span();
        if (!FUNCTIONS.contains(name)) {
            throw ErrorCollector.error(
                    span, "unknown function `" + name + "`", ErrorCollector.suggest(name, FUNCTIONS));
        }
        if (name.equals("abs")) {
            requireArguments(function, arguments.size() == 1, "one argument");
            return values -> {
                Scalar value = arguments.getFirst().evaluate(values);
                Scalar sign = new Scalar.Int(isTrue(Operator.LESS.apply(value, ZERO)) ? -1 : 1);
                return apply(Operator.MULTIPLY, span, _ -> sign, _ -> value).evaluate(values);
            };
        }
        if (name.equals("cdiv")) {
            requireArguments(function, arguments.size() == 2, "two arguments");
            return apply(Operator.CDIV, span, arguments.getFirst(), arguments.getLast());
        }
        requireArguments(function, arguments.size() >= 2, "two or more arguments");
        Operator operator = name.equals("min") ? Operator.MIN : Operator.MAX;
        return arguments.stream()
                .reduce((left, right) -> apply(operator, span, left, right))
                .orElseThrow();
    }

    private static void requireArguments(Token function, boolean given, String wanted) {
        if (!given) {
            throw ErrorCollector.error(function.span(), "`" + function.text() + "` takes " + wanted);
        }
    }

    /** list = "(" [conditional {"," conditional} [","]] ")", from after the opening bracket */
    private List<Term> listUntil(String closing) {
        List<Term> items = new ArrayList<>();
        while (!accept(closing)) {
            items.add(nested(this::conditional));
            if (!accept(",")) {
                expect(closing);
                break;
            }
        }
        return items;
    }

    private static Term apply(Operator operator, Span span, Term left, Term right) {
        return values -> {
            try {
                return operator.apply(left.evaluate(values), right.evaluate(values));
            } catch (ArithmeticException e) {
                throw ErrorCollector.error(span, String.valueOf(e.getMessage()));
            }
        };
    }

    private static Term not(Term operand) {
        return values -> new Scalar.Bool(!isTrue(operand.evaluate(values)));
    }

    private Term nested(Supplier<Term> rule) {
        if (++nesting > MAXIMUM_NESTING) {
            throw ErrorCollector.error(
                    peek().span(), "an expression may nest at most " + MAXIMUM_NESTING + " levels deep");
        }
        Term term = rule.get();
        nesting--;
        return term;
    }

    private Token peek() {
        return tokens.get(next);
    }

    private boolean accept(String text) {
        boolean found = peek().text().equals(text);
        if (found) {
            next++;
        }
        return found;
    }

    private Optional<Operator> accept(List<Operator> operators) {
        for (Operator operator : operators) {
            if (accept(operator.symbol())) {
                return Optional.of(operator);
            }
        }
        return Optional.empty();
    }

    private void expect(String text) {
        if (!accept(text)) {
            throw expected("`" + text + "`");
        }
    }

    private CompileException expected(String wanted) {
        String found = peek().isEnd() ? "the end of the expression" : "`" + peek().text() + "`";
        return ErrorCollector.error(peek().span(), "expected " + wanted + ", found " + found);
    }
}
