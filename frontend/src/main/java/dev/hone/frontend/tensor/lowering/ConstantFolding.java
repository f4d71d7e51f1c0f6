package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.scalar.AcceptedTypes;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.frontend.tensor.lowering.Operand.Known;
import dev.hone.frontend.tensor.syntax.Atom;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Arithmetic on constants, in i64 or f64, so that the result can still adapt and can be a dimension. */
final class ConstantFolding {
    private final Site site;
    private final ScalarOp function;
    private Optional<Operand.Flaw> flaw = Optional.empty();
    private boolean dividesByZero;

    private ConstantFolding(Site site, ScalarOp function) {
        this.site = site;
        this.function = function;
    }

    /** Empty unless every operand is constant and the function is exact arithmetic that suits them. */
    static Optional<Operand> apply(
            Site site, ScalarOp function, AcceptedTypes domain, List<LocatedOperand> terms, PartialShape shape) {
        boolean onIntegersOnly = !domain.contains(ElementType.F64);
        if ((function.onDoubles().isEmpty() && !onIntegersOnly) || !allConstant(terms)) {
            return Optional.empty();
        }
        if (anyUnbound(terms)) {
            return Optional.of(new Operand.Unbound(shape, LocatedOperand.text(site.span())));
        }
        return unify(terms, domain == AcceptedTypes.FLOATS ? Family.FLOAT : Family.INTEGER)
                .filter(operands ->
                        domain.contains(operands.getFirst().family().fallback().orElseThrow()))
                .map(operands -> new ConstantFolding(site, function).fold(operands, shape));
    }

    /** One level of a tensor literal, if all its elements are constant and none mixes bools with numbers. */
    static Optional<Operand> stack(List<LocatedOperand> terms, PartialShape shape, Span span) {
        if (!allConstant(terms)) {
            return Optional.empty();
        }
        if (anyUnbound(terms)) {
            return Optional.of(new Operand.Unbound(shape, LocatedOperand.text(span)));
        }
        return unify(terms, Family.INTEGER)
                .map(rows -> new Known(
                        shape,
                        rows.stream().flatMap(row -> row.elements().stream()).toList(),
                        firstFlaw(rows)));
    }

    private static boolean allConstant(List<LocatedOperand> terms) {
        return terms.stream().allMatch(term -> term.operand() instanceof Operand.Constant);
    }

    private static boolean anyUnbound(List<LocatedOperand> terms) {
        return terms.stream().anyMatch(term -> term.operand() instanceof Operand.Unbound);
    }

    private static Optional<Operand.Flaw> firstFlaw(List<Known> operands) {
        return operands.stream().flatMap(operand -> operand.flaw().stream()).findFirst();
    }

    /** Turns integers into floats if they meet one, or if the least family is that of floats. */
    private static Optional<List<Known>> unify(List<LocatedOperand> terms, Family least) {
        List<Known> operands =
                terms.stream().map(term -> (Known) term.operand()).toList();
        Family family = operands.stream().map(Known::family).reduce(least, Family::join);
        if (family == Family.FLOAT) {
            return Optional.of(operands.stream().map(ConstantFolding::asFloat).toList());
        }
        return Optional.of(operands).filter(_ -> operands.stream().allMatch(operand -> operand.family() == family));
    }

    private static Known asFloat(Known known) {
        Adaptation.requireExactForFloat(known);
        List<Atom> elements = known.elements().stream()
                .map(atom -> atom instanceof Atom.Int(BigInteger value) ? new Atom.Real(value.doubleValue()) : atom)
                .toList();
        return new Known(known.shape(), elements, Optional.empty());
    }

    private Operand fold(List<Known> operands, PartialShape shape) {
        int count = shape.count().intValueExact();
        site.graph().budget().spend(count);
        flaw = firstFlaw(operands);
        List<Atom> elements = new ArrayList<>(count);
        for (int index = 0; index < count; index++) {
            Atom right = element(operands.getLast(), index);
            elements.add(
                    switch (element(operands.getFirst(), index)) {
                        case Atom.Real(double left) -> floats(left, ((Atom.Real) right).value());
                        case Atom.Int(BigInteger left) -> integers(left, ((Atom.Int) right).value());
                        case Atom.Bool(boolean left) -> bools(left, ((Atom.Bool) right).value());
                    });
        }
        if (dividesByZero) {
            // Like any other, this division fails only the calls that reach it.
            Computed zero = site.graph().constant(new Scalar.Int(0), ElementType.I64, site.span());
            site.graph().apply(ScalarOp.DIVIDE, List.of(zero, zero), PartialShape.SCALAR, site.span());
        }
        return new Known(shape, elements, function.isComparison() ? Optional.empty() : flaw);
    }

    private static Atom element(Known operand, int index) {
        return operand.elements().get(operand.shape().isScalar() ? 0 : index);
    }

    private Atom floats(double left, double right) {
        double value = function.onDoubles().orElseThrow().applyAsDouble(left, right);
        return function.isComparison() ? new Atom.Bool(value != 0) : new Atom.Real(value);
    }

    private Atom integers(BigInteger left, BigInteger right) {
        if (function.isComparison()) {
            return new Atom.Bool(function.holds(left.compareTo(right), 0));
        }
        return new Atom.Int(
                switch (function) {
                    // Exact, since the least i64 is written as the negation of a number that is no i64.
                    case NEGATE -> left.negate();
                    case ABS -> wrap(long64(left).abs());
                    case ADD -> wrap(long64(left).add(long64(right)));
                    case SUBTRACT -> wrap(long64(left).subtract(long64(right)));
                    case MULTIPLY -> wrap(long64(left).multiply(long64(right)));
                    case DIVIDE -> wrap(divide(long64(left), long64(right)));
                    case REMAINDER -> remainder(long64(left), long64(right));
                    case AND -> long64(left).and(long64(right));
                    case OR -> long64(left).or(long64(right));
                    case XOR -> long64(left).xor(long64(right));
                    case SHIFT_LEFT -> wrap(long64(left).shiftLeft(right.intValueExact()));
                    case SHIFT_RIGHT -> long64(left).shiftRight(right.intValueExact());
                    case MAX -> left.max(right);
                    case MIN -> left.min(right);
                    default -> throw new IllegalStateException(function + " is not folded");
                });
    }

    private Atom bools(boolean left, boolean right) {
        return new Atom.Bool(
                switch (function) {
                    case AND -> left && right;
                    case OR -> left || right;
                    case XOR -> left != right;
                    default -> function.onDoubles().orElseThrow().applyAsDouble(left ? 1 : 0, right ? 1 : 0) != 0;
                });
    }

    private BigInteger remainder(BigInteger left, BigInteger right) {
        return right.signum() == 0 ? byZero(left + " % 0") : left.remainder(right);
    }

    private BigInteger byZero(String division) {
        dividesByZero = true;
        note(division + " is a division by zero");
        return BigInteger.ZERO;
    }

    private BigInteger divide(BigInteger left, BigInteger right) {
        if (right.signum() == 0) {
            return byZero(left + " / 0");
        }
        if (left.remainder(right).signum() != 0) {
            note(left + " / " + right + " leaves a remainder");
        }
        return left.divide(right);
    }

    private BigInteger long64(BigInteger value) {
        if (value.bitLength() >= Long.SIZE) {
            throw site.error(
                    value + " does not fit in i64, in which integer constants are computed",
                    "give it a type first, with `cast(" + value + ", dtype=u64)`");
        }
        return value;
    }

    private BigInteger wrap(BigInteger exact) {
        if (exact.bitLength() >= Long.SIZE) {
            note(exact + " overflows i64");
        }
        return BigInteger.valueOf(exact.longValue());
    }

    private void note(String description) {
        flaw = flaw.or(() -> Optional.of(new Operand.Flaw(site.span(), description)));
    }
}
