package dev.hone.frontend.ave.python;

import dev.hone.frontend.ave.python.Expression.Name;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** Parses a run of tokens as one expression. */
final class ExpressionParser {
    private static final int MAX_NESTING = 200;
    private static final int MAX_NUMBER_LENGTH = 1000;
    private static final Set<String> COMPARISONS = Set.of("<", "<=", ">", ">=", "==", "!=");

    /** From the loosest to the tightest. */
    private static final List<Set<String>> BINARY = List.of(
            Set.of("|"),
            Set.of("^"),
            Set.of("&"),
            Set.of("<<", ">>"),
            Set.of("+", "-"),
            Set.of("*", "/", "//", "%", "@"));

    private static final Map<String, String> UNSUPPORTED = Map.ofEntries(
            Map.entry("[", "a list"),
            Map.entry("{", "a dictionary or set"),
            Map.entry("lambda", "`lambda`"),
            Map.entry("for", "a comprehension"),
            Map.entry(":=", "`:=`"),
            Map.entry("*", "a starred expression"),
            Map.entry("**", "a starred expression"),
            Map.entry("...", "`...`"),
            Map.entry("yield", "`yield`"),
            Map.entry("await", "`await`"),
            Map.entry("is", "`is`"),
            Map.entry("in", "`in`"));

    private final Tokens tokens;

    /** Whether the tokens are from a string of a configuration file, where {@code in} is an operator. */
    private final boolean isStandalone;

    private int position;
    private int nesting;

    private ExpressionParser(Tokens tokens, boolean isStandalone) {
        this.tokens = tokens;
        this.isStandalone = isStandalone;
    }

    static Expression parse(Tokens tokens) {
        return parse(tokens, false);
    }

    static Expression parse(Tokens tokens, boolean isStandalone) {
        ExpressionParser parser = new ExpressionParser(tokens, isStandalone);
        try {
            Expression expression = parser.list();
            if (parser.position < tokens.size()) {
                throw parser.unexpected("the end of the expression");
            }
            return expression;
        } catch (Rejection rejection) {
            Diagnostic error = rejection.diagnostic().orElseThrow();
            return new Expression.Invalid(error.span(), error.message(), tokens.targets());
        }
    }

    static String unsupported(String what) {
        return what + " is not supported in a jit function";
    }

    private String refusal(String what) {
        return isStandalone ? what + " is not supported in an expression" : unsupported(what);
    }

    /** list := expression (',' expression)* ','? */
    private Expression list() {
        int start = position;
        Expression first = expression();
        if (!at(",")) {
            return first;
        }
        List<Expression> items = new ArrayList<>(List.of(first));
        while (accept(",") && position < tokens.size() && !tokens.get(position).closes()) {
            items.add(expression());
        }
        return new Expression.Tuple(since(start), items);
    }

    /** expression := disjunction ('if' disjunction 'else' expression)? */
    private Expression expression() {
        int start = position;
        Expression value = logical(false);
        if (!accept("if")) {
            return value;
        }
        Expression condition = logical(false);
        expect("else");
        Expression otherwise = nested(this::expression);
        return new Expression.Conditional(since(start), condition, value, otherwise);
    }

    /** disjunction := conjunction ('or' conjunction)*; conjunction := inversion ('and' inversion)* */
    private Expression logical(boolean isAnd) {
        int start = position;
        Expression left = isAnd ? inversion() : logical(true);
        while (accept(isAnd ? "and" : "or")) {
            Expression right = isAnd ? inversion() : logical(true);
            left = new Expression.Logical(since(start), isAnd, left, right);
        }
        return left;
    }

    /** inversion := 'not' inversion | binary (COMPARISON binary | 'not'? 'in' members)* */
    private Expression inversion() {
        int start = position;
        if (accept("not")) {
            Expression operand = nested(this::inversion);
            return new Expression.Unary(since(start), "not", operand);
        }
        List<Expression> operands = new ArrayList<>(List.of(binary(0)));
        List<String> operators = new ArrayList<>();
        while (atAny(COMPARISONS) || (isStandalone && tokens.has(at("not") ? position + 1 : position, "in"))) {
            String operator =
                    (accept("not") ? "not " : "") + tokens.get(position++).text();
            operators.add(operator);
            operands.add(COMPARISONS.contains(operator) ? binary(0) : nested(this::members));
        }
        return operators.isEmpty() ? operands.getFirst() : new Expression.Comparison(since(start), operators, operands);
    }

    /** members := '[' list? ']' | binary. Here a list means the same as a tuple. */
    private Expression members() {
        int start = position;
        if (!accept("[")) {
            return binary(0);
        }
        List<Expression> items = new ArrayList<>();
        while (!at("]") && (items.isEmpty() || (accept(",") && !at("]")))) {
            items.add(expression());
        }
        expect("]");
        return new Expression.Tuple(since(start), items);
    }

    /** binary := factor (OPERATOR factor)*, by precedence */
    private Expression binary(int level) {
        if (level == BINARY.size()) {
            return factor();
        }
        int start = position;
        Expression left = binary(level + 1);
        while (atAny(BINARY.get(level))) {
            String operator = tokens.get(position++).text();
            Expression right = binary(level + 1);
            left = new Expression.Binary(since(start), operator, left, right);
        }
        return left;
    }

    /** factor := ('+' | '-' | '~') factor | primary ('**' factor)? */
    private Expression factor() {
        int start = position;
        if (accept("+") || accept("-") || accept("~")) {
            Expression operand = nested(this::factor);
            return new Expression.Unary(since(start), tokens.get(start).text(), operand);
        }
        Expression base = nested(this::primary);
        if (!accept("**")) {
            return base;
        }
        Expression exponent = nested(this::factor);
        return new Expression.Binary(since(start), "**", base, exponent);
    }

    /** primary := atom ('.' NAME | '[' list ']' | '(' arguments ')')* */
    private Expression primary() {
        int start = position;
        Expression base = atom();
        while (true) {
            if (accept(".")) {
                Name member = name();
                base = new Expression.Attribute(since(start), base, member);
            } else if (accept("[")) {
                refuseSlice();
                Expression index = list();
                refuseSlice();
                expect("]");
                base = new Expression.Subscript(
                        since(start), base, index instanceof Expression.Tuple tuple ? tuple.items() : List.of(index));
            } else if (accept("(")) {
                base = call(start, base);
            } else {
                return base;
            }
        }
    }

    /** arguments := (expression ',')* (NAME '=' expression ',')*, with the last comma optional */
    private Expression call(int start, Expression callee) {
        List<Expression> arguments = new ArrayList<>();
        List<Expression.Keyword> keywords = new ArrayList<>();
        while (!at(")")) {
            if (tokens.has(position + 1, "=") || !keywords.isEmpty()) {
                Name name = name();
                expect("=");
                keywords.add(new Expression.Keyword(name, expression()));
            } else {
                arguments.add(expression());
            }
            if (!accept(",")) {
                break;
            }
        }
        expect(")");
        return new Expression.Call(since(start), callee, arguments, keywords);
    }

    /** atom := '(' list? ')' | NAME | NUMBER | STRING+ | 'True' | 'False' | 'None' */
    private Expression atom() {
        int start = position;
        if (accept("(")) {
            Expression inner = at(")") ? new Expression.Tuple(since(start), List.of()) : list();
            expect(")");
            return inner instanceof Expression.Tuple tuple ? new Expression.Tuple(since(start), tuple.items()) : inner;
        }
        if (accept("True") || accept("False")) {
            return new Expression.Bool(since(start), tokens.has(start, "True"));
        }
        if (accept("None")) {
            return new Expression.None(since(start));
        }
        if (at(Token.Kind.NUMBER)) {
            return number(tokens.get(position++));
        }
        if (at(Token.Kind.STRING)) {
            StringBuilder text = new StringBuilder();
            while (at(Token.Kind.STRING)) {
                text.append(tokens.get(position++).text());
            }
            return new Expression.Text(since(start), text.toString());
        }
        if (position < tokens.size() && tokens.get(position).isIdentifier()) {
            return name();
        }
        throw unexpected("an expression");
    }

    private static Expression number(Token token) {
        String digits = token.text().replace("_", "").toLowerCase(Locale.ROOT);
        int radix = digits.startsWith("0x") ? 16 : digits.startsWith("0o") ? 8 : digits.startsWith("0b") ? 2 : 10;
        if (digits.length() > MAX_NUMBER_LENGTH || digits.matches("0+[1-9]\\d*")) {
            throw new Rejection(token.span(), "this is not a valid number");
        }
        try {
            return radix == 10 && !digits.matches("\\d+")
                    ? new Expression.Real(token.span(), Double.parseDouble(digits))
                    : new Expression.Int(token.span(), new BigInteger(digits.substring(radix == 10 ? 0 : 2), radix));
        } catch (NumberFormatException e) {
            throw new Rejection(token.span(), "this is not a valid integer or float");
        }
    }

    private Expression nested(Supplier<Expression> rule) {
        if (++nesting > MAX_NESTING) {
            throw new Rejection(since(position - 1), "expressions may nest at most " + MAX_NESTING + " deep");
        }
        Expression expression = rule.get();
        nesting--;
        return expression;
    }

    private Name name() {
        if (position == tokens.size() || !tokens.get(position).isIdentifier()) {
            throw unexpected("a name");
        }
        return tokens.get(position++).name();
    }

    private void refuseSlice() {
        if (at(":") || (at(",") && tokens.has(position + 1, ":"))) {
            throw new Rejection(
                    tokens.get(position).span(), refusal("a slice") + (isStandalone ? "" : "; use `al.subview`"));
        }
    }

    private boolean at(String spelling) {
        return tokens.has(position, spelling);
    }

    private boolean at(Token.Kind kind) {
        return position < tokens.size() && tokens.get(position).kind() == kind;
    }

    private boolean atAny(Set<String> spellings) {
        return position < tokens.size() && tokens.get(position).isAny(spellings);
    }

    private boolean accept(String spelling) {
        boolean found = at(spelling);
        position += found ? 1 : 0;
        return found;
    }

    private void expect(String spelling) {
        if (!accept(spelling)) {
            throw unexpected("`" + spelling + "`");
        }
    }

    private Span since(int start) {
        return tokens.between(start, position).span();
    }

    private Rejection unexpected(String expected) {
        if (position == tokens.size()) {
            return new Rejection(tokens.from(position).span(), "expected " + expected + " after this");
        }
        Token token = tokens.get(position);
        if (token.kind() == Token.Kind.SPECIAL_STRING) {
            return new Rejection(token.span(), refusal("an f-string or a bytes literal"));
        }
        if (token.is("not") && tokens.has(position + 1, "in")) {
            return new Rejection(token.span(), refusal("`not in`"));
        }
        if (token.is(":") && tokens.has(position - 1, ",")) {
            refuseSlice();
        }
        return new Rejection(
                token.span(),
                token.isAny(UNSUPPORTED.keySet())
                        ? refusal(UNSUPPORTED.getOrDefault(token.text(), ""))
                        : "expected %s, but found `%s`"
                                .formatted(expected, token.span().text()));
    }
}
