package dev.hone.frontend.ave.host;

import com.google.common.collect.Streams;
import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.range.Counterexample;
import dev.hone.frontend.range.ExtentArithmetic;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Turns a Python expression on ranged sizes into a term that gives its value at each of them: a {@link Term.Size} for an
 * integer, and an f64 for a float. Each condition in it must come out the same at every size.
 *
 * @param names the term of each variable that changes with the sizes
 * @param typical evaluates an expression at one set of sizes
 * @param refusal the error for a part that no one term stands for, given the reason
 */
record RangedEvaluator(
        Function<Expression.Name, Optional<Term>> names,
        Function<Expression, HostValue> typical,
        BiFunction<Expression, String, RuntimeException> refusal) {
    /** Of a term, in which a shared part counts at each use. */
    private static final int MAX_LEAVES = 48;

    private static final int MAX_EXPONENT = 4;

    private static final Map<String, ScalarOp> OPERATORS = Map.ofEntries(
            Map.entry("+", ScalarOp.ADD),
            Map.entry("-", ScalarOp.SUBTRACT),
            Map.entry("*", ScalarOp.MULTIPLY),
            Map.entry("/", ScalarOp.DIVIDE),
            Map.entry("//", ScalarOp.FLOOR_DIVIDE),
            Map.entry("<<", ScalarOp.SHIFT_LEFT),
            Map.entry(">>", ScalarOp.SHIFT_RIGHT),
            Map.entry("&", ScalarOp.AND),
            Map.entry("min", ScalarOp.MIN),
            Map.entry("max", ScalarOp.MAX),
            Map.entry("==", ScalarOp.EQUAL),
            Map.entry("!=", ScalarOp.NOT_EQUAL),
            Map.entry("<", ScalarOp.LESS),
            Map.entry("<=", ScalarOp.LESS_EQUAL),
            Map.entry(">", ScalarOp.GREATER),
            Map.entry(">=", ScalarOp.GREATER_EQUAL));

    /** Empty if it has the same value at every size. */
    Optional<Term> varying(Expression expression) {
        Optional<Term> term = switch (expression) {
            case Expression.Name name -> names.apply(name);
            case Expression.Unary unary -> unary(unary);
            case Expression.Binary binary -> apply(binary, binary.operator(), List.of(binary.left(), binary.right()));
            case Expression.Call call -> apply(call, call.callee().span().text(), call.arguments());
            case Expression.Comparison chain -> {
                requireDecided(chain);
                yield Optional.empty();
            }
            case Expression.Logical logical ->
                varying(isTrue(logical.left()) == logical.isAnd() ? logical.right() : logical.left());
            case Expression.Conditional choice ->
                varying(isTrue(choice.condition()) ? choice.whenTrue() : choice.whenFalse());
            default -> Optional.empty();
        };
        if (term.filter(found -> found.leaves(Term.class).count() > MAX_LEAVES).isPresent()) {
            throw unsupported(expression);
        }
        return term.filter(found -> !(found instanceof Term.Constant));
    }

    boolean isTrue(Expression condition) {
        varying(condition).ifPresent(value -> requireDecided(condition, "!=", value, Term.of(Extent.ZERO)));
        return PythonArithmetic.isTrue(typical.apply(condition));
    }

    private Term term(Expression expression) {
        return varying(expression).orElseGet(() -> constant(expression));
    }

    private Term constant(Expression expression) {
        HostValue value = typical.apply(expression);
        return value instanceof HostValue.Real(double real)
                ? Term.of(ElementType.F64, real)
                : Term.of(ElementType.I64, PythonArithmetic.integer(value));
    }

    private Optional<Term> unary(Expression.Unary unary) {
        if (unary.operator().equals("not")) {
            var _ = isTrue(unary.operand());
            return Optional.empty();
        }
        return varying(unary.operand()).map(operand -> switch (unary.operator()) {
            case "-" -> operate(unary, ScalarOp.NEGATE, operand);
            case "~" -> operate(unary, ScalarOp.SUBTRACT, Term.of(Extent.of(-1)), operand);
            default -> operand;
        });
    }

    private Optional<Term> apply(Expression whole, String function, List<Expression> arguments) {
        List<Optional<Term>> varying = arguments.stream().map(this::varying).toList();
        if (varying.stream().allMatch(Optional::isEmpty)) {
            return Optional.empty();
        }
        Stream<Term> operands = Streams.zip(
                varying.stream(), arguments.stream(), (term, argument) -> term.orElseGet(() -> constant(argument)));
        return function.equals("abs")
                ? operands.findFirst().map(operand -> operate(whole, ScalarOp.ABS, operand))
                : operands.reduce((left, right) -> binary(whole, function, left, right));
    }

    private Term binary(Expression whole, String function, Term left, Term right) {
        return switch (function) {
            case "/" -> {
                if (extent(right)
                        .filter(divisor -> divisor.min() <= 0 && divisor.max() >= 0)
                        .isPresent()) {
                    throw refusal.apply(whole, "its divisor may be zero");
                }
                yield operate(whole, ScalarOp.DIVIDE, left.to(ElementType.F64), right);
            }
            case "%" -> binary(whole, "-", left, binary(whole, "*", binary(whole, "//", left, right), right));
            case "cdiv" -> {
                // For either sign of the divisor, the dividend moves by one less than it.
                Term unit = Term.of(Extent.of(extent(right).map(Extent::max).orElse(1L) < 0 ? -1 : 1));
                yield binary(whole, "//", binary(whole, "+", left, binary(whole, "-", right, unit)), right);
            }
            case "**" -> power(whole, left, right);
            default ->
                operate(
                        whole,
                        Optional.ofNullable(OPERATORS.get(function)).orElseThrow(() -> unsupported(whole)),
                        left,
                        right);
        };
    }

    /** For a small exponent that is a whole number, or a half. */
    private Term power(Expression whole, Term base, Term exponent) {
        double value = exponent instanceof Term.Constant constant
                ? extent(constant).map(each -> (double) each.constant()).orElseGet(() -> TermFolding.real(constant))
                : Double.NaN;
        if (value < 0) {
            Term positive = power(whole, base, Term.of(exponent.type(), -value));
            return binary(whole, "/", Term.of(ElementType.F64, 1), positive);
        }
        Term factor = exponent.type().isFloat() ? base.to(ElementType.F64) : base;
        if (value == 0.5 && extent(base).filter(integer -> integer.min() > 0).isPresent()) {
            return factor.apply(ScalarOp.SQRT);
        }
        if (value > MAX_EXPONENT || value != Math.rint(value)) {
            throw unsupported(whole);
        }
        return Stream.generate(() -> factor)
                .limit((long) value)
                .reduce((left, right) -> operate(whole, ScalarOp.MULTIPLY, left, right))
                .orElse(Term.of(factor.type(), 1));
    }

    private Term operate(Expression whole, ScalarOp op, Term... operands) {
        Optional<Extent> left = extent(operands[0]);
        Optional<Extent> right = extent(operands[operands.length - 1]);
        if (left.isPresent() && right.isPresent()) {
            return Term.of(ExtentArithmetic.apply(op, left.get(), right.get()).orElseThrow(() -> unsupported(whole)));
        }
        if (op.onDoubles().isEmpty()) {
            throw unsupported(whole);
        }
        return new Term.Apply(
                ElementType.F64,
                op,
                Stream.of(operands).map(operand -> operand.to(ElementType.F64)).toList());
    }

    /** The operands after a comparison that fails are not evaluated. */
    private void requireDecided(Expression.Comparison chain) {
        Term left = term(chain.operands().getFirst());
        for (int index = 0; index < chain.operators().size(); index++) {
            String operator = chain.operators().get(index);
            Expression operand = chain.operands().get(index + 1);
            if (operand instanceof Expression.Tuple members) {
                for (Expression member : members.items()) {
                    requireDecided(chain, "==", left, term(member));
                }
                return;
            }
            Term right = term(operand);
            requireDecided(chain, operator, left, right);
            if (!PythonArithmetic.compare(
                    operator, typical.apply(chain.operands().get(index)), typical.apply(operand))) {
                return;
            }
            left = right;
        }
    }

    private void requireDecided(Expression condition, String operator, Term left, Term right) {
        ScalarOp comparison = OPERATORS.get(operator);
        boolean isDecided = (left instanceof Term.Constant && right instanceof Term.Constant)
                || (comparison != null
                        && extent(left)
                                .flatMap(first -> extent(right).map(last -> isDecided(comparison, first, last)))
                                .orElse(false));
        if (!isDecided) {
            throw refusal.apply(condition, "it is not sure to come out the same at every size");
        }
    }

    private static boolean isDecided(ScalarOp comparison, Extent left, Extent right) {
        Function<Function<Extent.Symbol, Long>, Boolean> outcome =
                sizes -> comparison.holds(Long.compare(left.at(sizes), right.at(sizes)), 0);
        boolean some = outcome.apply(Extent.Symbol::min);
        return ExtentArithmetic.decide(comparison, left, right).isPresent()
                || Counterexample.refute(
                                Stream.concat(left.symbols(), right.symbols()), sizes -> outcome.apply(sizes) != some)
                        .isEmpty();
    }

    private static Optional<Extent> extent(Term term) {
        return switch (term) {
            case Term.Size(Extent extent) -> Optional.of(extent);
            case Term.Constant(ElementType type, long bits) when !type.isFloat() -> Optional.of(Extent.of(bits));
            default -> Optional.empty();
        };
    }

    private RuntimeException unsupported(Expression part) {
        return refusal.apply(part, "it may overflow or divide by zero, or is not plain arithmetic");
    }
}
