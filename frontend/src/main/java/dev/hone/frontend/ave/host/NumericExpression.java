package dev.hone.frontend.ave.host;

import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Parser;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.source.Suggestions;
import dev.hone.model.Scalar;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A Python expression on numbers that stands in a string of another file, such as a constraint in {@code hone.toml}.
 * Unlike Python's, its integers have 64 bits, and an overflow of either kind of number is an error.
 */
public final class NumericExpression {
    /** Also bounds the depth of a chain of operators, which is evaluated by recursion. */
    private static final int MAX_LENGTH = 1000;

    private static final List<String> FUNCTIONS = List.of("min", "max", "cdiv", "abs");
    private static final Pattern C_OPERATOR = Pattern.compile("&&|\\|\\||\\?|!(?!=)|(?<![<>=!])=(?!=)");
    private static final Map<String, String> IN_PYTHON = Map.of(
            "&&", "and", "||", "or", "!", "not", "=", "==", "true", "True", "false", "False", "?", "a if c else b");

    /** One use of a name, at its place in the file. */
    public record Variable(String text, Span span) {}

    private final Span span;
    private final String text;
    private final Expression root;
    private final UnaryOperator<Span> inFile;
    private final List<Variable> variables = new ArrayList<>();

    /** The names that are not called, as they are written: the parser gives them in Unicode's normal form. */
    private final IdentityHashMap<Expression.Name, String> spellings = new IdentityHashMap<>();

    private NumericExpression(Span span, String text, Expression root, UnaryOperator<Span> inFile) {
        this.span = span;
        this.text = text;
        this.root = root;
        this.inFile = inFile;
    }

    /**
     * Parses the text of the string at {@code span}.
     *
     * @param inFile where a part of the text is in the file, which escapes may have shifted
     */
    public static NumericExpression parse(String text, Span span, UnaryOperator<Span> inFile) {
        if (text.length() > MAX_LENGTH) {
            throw new CompileException(
                    Diagnostic.error(span, "an expression may have at most " + MAX_LENGTH + " characters"));
        }
        // A source would drop the carriage returns, and so move what follows them.
        Source source = new Source("", text.replace('\r', ' '));
        NumericExpression expression = new NumericExpression(span, text, Parser.expression(source), inFile);
        Matcher operator = C_OPERATOR.matcher(source.text());
        if (expression.root instanceof Expression.Invalid && operator.find()) {
            throw expression.notPython(new Span(source, operator.start(), operator.end()));
        }
        expression.check(expression.root);
        return expression;
    }

    public static NumericExpression constant(Span span, Scalar value) {
        Expression literal = switch (value) {
            case Scalar.Int(long integer) -> new Expression.Int(span, BigInteger.valueOf(integer));
            case Scalar.Real(double real) -> new Expression.Real(span, real);
            case Scalar.Bool(boolean truth) -> new Expression.Bool(span, truth);
        };
        return new NumericExpression(span, value.toString(), literal, UnaryOperator.identity());
    }

    public static boolean isTrue(Scalar value) {
        return PythonArithmetic.isTrue(HostValue.of(value));
    }

    public Span span() {
        return span;
    }

    public String text() {
        return text;
    }

    /** In the order of the text. */
    public List<Variable> variables() {
        return variables;
    }

    /** A variable's value is asked for only if the result needs it. */
    public Scalar evaluate(Function<String, Scalar> values) {
        return new Evaluator(Map.of())
                .evaluate(root, new Evaluation(values))
                .scalar()
                .orElseThrow();
    }

    /**
     * What computes it from the ranged sizes of a call, or empty if it has one value for all: a {@link Term.Size} for an integer,
     * and an f64 for a float. It is an error if no one formula does, as where a condition changes within the ranges.
     *
     * @param values at any one set of sizes
     * @param varying likewise for each variable
     */
    public Optional<Term> overRanges(Function<String, Scalar> values, Function<Variable, Optional<Term>> varying) {
        return ranged(values, varying).varying(root);
    }

    /** Its truth at every size. It is an error if that is not shown to be the same for all. */
    public boolean isTrueOverRanges(Function<String, Scalar> values, Function<Variable, Optional<Term>> varying) {
        return ranged(values, varying).isTrue(root);
    }

    private RangedEvaluator ranged(Function<String, Scalar> values, Function<Variable, Optional<Term>> varying) {
        // The expression's own errors come first, such as a float's bits.
        var _ = evaluate(values);
        return new RangedEvaluator(
                name -> varying.apply(new Variable(name.span().text(), inFile.apply(name.span()))),
                part -> new Evaluator(Map.of()).evaluate(part, new Evaluation(values)),
                (part, reason) -> error(
                        place(part),
                        "`%s` cannot be computed for a whole range, because %s"
                                .formatted(part.span().text().replaceAll("\\s+", " "), reason)));
    }

    private CompileException notPython(Span part) {
        return error(
                part, "`" + part.text() + "` is not Python's syntax", "write `" + IN_PYTHON.get(part.text()) + "`");
    }

    /** Notes the variables, and refuses whatever is not a number or an operation on numbers. */
    private void check(Expression expression) {
        switch (expression) {
            case Expression.Name name when IN_PYTHON.containsKey(name.span().text()) -> throw notPython(name.span());
            case Expression.Name name -> {
                spellings.put(name, name.span().text());
                variables.add(new Variable(name.span().text(), inFile.apply(name.span())));
            }
            case Expression.Int literal
            when literal.value().bitLength() >= Long.SIZE ->
                throw error(literal.span(), "`" + literal.span().text() + "` does not fit in a 64-bit integer");
            case Expression.Int _, Expression.Real _, Expression.Bool _ -> {}
            case Expression.Unary unary -> check(unary.operand());
            case Expression.Binary binary when binary.operator().equals("@") -> throw unsupported(binary, "`@`");
            case Expression.Binary binary ->
                List.of(binary.left(), binary.right()).forEach(this::check);
            case Expression.Logical logical ->
                List.of(logical.left(), logical.right()).forEach(this::check);
            case Expression.Conditional choice ->
                List.of(choice.whenTrue(), choice.condition(), choice.whenFalse())
                        .forEach(this::check);
            case Expression.Comparison chain -> checkComparison(chain);
            case Expression.Call call -> checkCall(call);
            case Expression.Text _ -> throw unsupported(expression, "a string");
            case Expression.None _ -> throw unsupported(expression, "`None`");
            case Expression.Tuple _ -> throw unsupported(expression, "a tuple that does not follow `in`");
            case Expression.Attribute _ -> throw unsupported(expression, "an attribute");
            case Expression.Subscript _ -> throw unsupported(expression, "a subscript");
            case Expression.Invalid invalid -> throw error(invalid.span(), invalid.message());
        }
    }

    private void checkComparison(Expression.Comparison chain) {
        check(chain.operands().getFirst());
        for (int index = 1; index < chain.operands().size(); index++) {
            Expression operand = chain.operands().get(index);
            if (!chain.operators().get(index - 1).endsWith("in")) {
                check(operand);
            } else if (operand instanceof Expression.Tuple members
                    && index == chain.operators().size()) {
                members.items().forEach(this::check);
            } else {
                throw error(operand.span(), "a comparison with `in` must end in a tuple, such as `(1, 2)` or `(1,)`");
            }
        }
    }

    private void checkCall(Expression.Call call) {
        String name = call.callee().span().text();
        if (!FUNCTIONS.contains(name)) {
            throw error(call.callee().span(), "unknown function `" + name + "`", Suggestions.hint(name, FUNCTIONS));
        }
        if (!call.keywords().isEmpty()) {
            throw error(call.keywords().getFirst().name().span(), "a call takes no keyword arguments");
        }
        int count = call.arguments().size();
        String wanted = switch (name) {
            case "abs" -> count == 1 ? "" : "one argument";
            case "cdiv" -> count == 2 ? "" : "two arguments";
            default -> count >= 2 ? "" : "two or more arguments";
        };
        if (!wanted.isEmpty()) {
            throw error(call.callee().span(), "`" + name + "` takes " + wanted);
        }
        call.arguments().forEach(this::check);
    }

    private CompileException unsupported(Expression expression, String what) {
        return error(place(expression), what + " is not supported in an expression");
    }

    private CompileException error(Span part, String message, String... notes) {
        return new CompileException(Diagnostic.error(inFile.apply(part), message, notes));
    }

    /** An operation's error points at its operator, since its operands may be long. */
    private static Span place(Expression expression) {
        if (expression instanceof Expression.Binary(Span whole, String operator, Expression left, Expression _)) {
            int start = whole.source().text().indexOf(operator, left.span().end());
            return new Span(whole.source(), start, start + operator.length());
        }
        return expression.span();
    }

    /** Gives the evaluator the variables, and holds each result on the way to the range of a scalar. */
    private final class Evaluation implements Environment {
        private final Function<String, Scalar> values;

        /** After an infinite or NaN variable or literal, such a result is no overflow. */
        private boolean hasNonFiniteInput;

        Evaluation(Function<String, Scalar> values) {
            this.values = values;
        }

        @Override
        public Optional<HostValue> local(Expression.Name name) {
            String variable = spellings.get(name);
            return Optional.of(
                    variable == null ? new HostValue.Symbol(name.text()) : HostValue.of(values.apply(variable)));
        }

        @Override
        public Optional<HostBinding> resolve(Expression.Name name) {
            return Optional.empty();
        }

        @Override
        public Site site(Expression.Call call) {
            throw new IllegalStateException("no name resolves to a host function");
        }

        @Override
        public HostValue checked(Expression expression, HostValue result) {
            if (result instanceof HostValue.Int(BigInteger integer) && integer.bitLength() >= Long.SIZE) {
                throw new Unevaluable("it overflows a 64-bit integer");
            }
            if (result instanceof HostValue.Real(double real) && !Double.isFinite(real) && !hasNonFiniteInput) {
                if (expression instanceof Expression.Binary) {
                    throw new Unevaluable("it overflows a float");
                }
                hasNonFiniteInput = true;
            }
            return result;
        }

        @Override
        public CompileException failure(Expression expression, Unevaluable cause) {
            String part = expression.span().text().replaceAll("\\s+", " ");
            return error(place(expression), "cannot evaluate `%s`, because %s".formatted(part, cause.explanation()));
        }
    }
}
