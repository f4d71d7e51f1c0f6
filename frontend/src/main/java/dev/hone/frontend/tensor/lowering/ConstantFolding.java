package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.range.Counterexample;
import dev.hone.frontend.range.ExtentArithmetic;
import dev.hone.frontend.scalar.AcceptedTypes;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.frontend.tensor.lowering.Operand.Valued;
import dev.hone.frontend.tensor.lowering.SizeFormula.Applied;
import dev.hone.frontend.tensor.lowering.SizeFormula.Fixed;
import dev.hone.frontend.tensor.syntax.Atom;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Arithmetic on constants, in i64 or f64, so that the result can still adapt and can be a dimension. */
final class ConstantFolding {
    /** In one constant that is computed at run time, where a variable counts at each of its uses. */
    private static final int MAX_RANGED_OPERATIONS = 256;

    private static final SizeFormula ZERO = SizeFormula.of(Extent.ZERO);

    private final Site site;
    private final ScalarOp function;
    private final Set<SizeFormula> divisorsThatMayBeZero = new LinkedHashSet<>();
    private Optional<Operand.Flaw> flaw = Optional.empty();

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
                .map(rows -> Valued.of(
                        shape,
                        rows.stream().flatMap(row -> row.formulas().stream()).toList(),
                        firstFlaw(rows)));
    }

    private static boolean allConstant(List<LocatedOperand> terms) {
        return terms.stream().allMatch(term -> term.operand() instanceof Operand.Constant);
    }

    private static boolean anyUnbound(List<LocatedOperand> terms) {
        return terms.stream().anyMatch(term -> term.operand() instanceof Operand.Unbound);
    }

    private static Optional<Operand.Flaw> firstFlaw(List<Valued> operands) {
        return operands.stream().flatMap(operand -> operand.flaw().stream()).findFirst();
    }

    /** Turns integers into floats if they meet one, or if the least family is that of floats. */
    private static Optional<List<Valued>> unify(List<LocatedOperand> terms, Family least) {
        List<Valued> operands =
                terms.stream().map(term -> (Valued) term.operand()).toList();
        Family family = operands.stream().map(Valued::family).reduce(least, Family::join);
        if (family == Family.FLOAT) {
            return Optional.of(operands.stream().map(ConstantFolding::asFloat).toList());
        }
        return Optional.of(operands).filter(_ -> operands.stream().allMatch(operand -> operand.family() == family));
    }

    private static Valued asFloat(Valued constant) {
        Adaptation.requireExactForFloat(constant);
        if (constant.family() == Family.FLOAT) {
            return constant;
        }
        List<SizeFormula> elements = constant.formulas().stream()
                .<SizeFormula>map(formula -> formula instanceof Fixed(Atom atom)
                        ? new Fixed(AtomArithmetic.asFloat(atom))
                        : new Applied(ScalarOp.CAST, List.of(formula)))
                .toList();
        return Valued.of(constant.shape(), elements, Optional.empty());
    }

    private Operand fold(List<Valued> operands, PartialShape shape) {
        int count = shape.maxCount().intValueExact();
        site.graph().budget().spend(count);
        flaw = firstFlaw(operands);
        List<SizeFormula> elements = new ArrayList<>(count);
        for (int index = 0; index < count; index++) {
            elements.add(fold(element(operands.getFirst(), index), element(operands.getLast(), index)));
        }
        for (SizeFormula formula : divisorsThatMayBeZero) {
            // Like any other, this division fails only the calls that reach it.
            Computed divisor = new RangedConstants(site.graph(), site.span()).emit(formula, ElementType.I64);
            site.graph().apply(ScalarOp.DIVIDE, List.of(divisor, divisor), PartialShape.SCALAR, site.span());
        }
        return Valued.of(shape, elements, function.isComparison() ? Optional.empty() : flaw);
    }

    private static SizeFormula element(Valued operand, int index) {
        return operand.formulas().get(operand.shape().isScalar() ? 0 : index);
    }

    private SizeFormula fold(SizeFormula left, SizeFormula right) {
        boolean selects = function == ScalarOp.MIN || function == ScalarOp.MAX;
        Optional<Fixed> wide = wide(left).or(() -> wide(right));
        if (wide.isPresent() && !selects && !function.isComparison() && function != ScalarOp.NEGATE) {
            throw site.error(
                    wide.get().atom() + " does not fit in i64, in which integer constants are computed",
                    "give it a type first, with `cast(" + wide.get().atom() + ", dtype=u64)`");
        }
        if (function.divides() && right.family() == Family.INTEGER && mayBeZero(right)) {
            divisorsThatMayBeZero.add(right);
        }
        if (left instanceof Fixed(Atom first) && right instanceof Fixed(Atom last)) {
            AtomArithmetic.Result result = AtomArithmetic.apply(function, first, last);
            flaw = flaw.or(() -> result.flaw().map(text -> new Operand.Flaw(site.span(), text, Optional.empty())));
            return new Fixed(result.value());
        }
        Applied applied = new Applied(function, function.arity() == 1 ? List.of(left) : List.of(left, right));
        if (applied.operations() > MAX_RANGED_OPERATIONS) {
            throw site.error(
                    "this constant takes more than %d operations on ranged sizes".formatted(MAX_RANGED_OPERATIONS),
                    "give a part of it a type, with `cast`");
        }
        if (wide.isPresent()) {
            // Every i64 lies on one side of it.
            SizeFormula result = new Fixed(applied.at(Extent.Symbol::min));
            return selects && !result.equals(wide.get()) ? (left instanceof Fixed ? right : left) : result;
        }
        return switch (applied.family()) {
            case INTEGER -> integer(applied, left, right);
            case BOOL -> decide(applied, left, right).orElse(applied);
            case FLOAT, UNKNOWN -> applied;
        };
    }

    private static Optional<Fixed> wide(SizeFormula formula) {
        return formula instanceof Fixed fixed
                        && fixed.atom() instanceof Atom.Int(BigInteger value)
                        && value.bitLength() >= Long.SIZE
                ? Optional.of(fixed)
                : Optional.empty();
    }

    private static boolean mayBeZero(SizeFormula integer) {
        return integer.extent()
                .map(extent -> extent.min() <= 0 && extent.max() >= 0)
                .orElse(true);
    }

    private SizeFormula integer(Applied applied, SizeFormula left, SizeFormula right) {
        Optional<Extent> extent = extent(function, left, right);
        if (function == ScalarOp.NEGATE && extent.isEmpty()) {
            // A constant's negation is exact, where a call's would wrap.
            left.find(Atom.of(Long.MIN_VALUE)::equals).ifPresent(taken -> {
                throw site.error("the negation of " + taken.value() + " does not fit in i64")
                        .withNotes(taken.where().notes());
            });
        }
        boolean isExact = extent.isPresent()
                && (function != ScalarOp.DIVIDE
                        || extent(ScalarOp.REMAINDER, left, right).equals(ZERO.extent()));
        if (!isExact) {
            flaw = flaw.or(() -> Counterexample.search(
                            applied.symbols(),
                            sizes -> applied.result(sizes).flaw().isPresent())
                    .map(where -> new Operand.Flaw(
                            site.span(),
                            applied.result(where.sizes().orElseThrow()).flaw().orElseThrow(),
                            Optional.of(where))));
        }
        return extent.map(SizeFormula::of).orElse(applied);
    }

    private static Optional<Extent> extent(ScalarOp function, SizeFormula left, SizeFormula right) {
        return left.extent()
                .flatMap(first -> right.extent().flatMap(last -> ExtentArithmetic.apply(function, first, last)));
    }

    /** The outcome of a condition, if it is shown to be the same at every size. */
    private Optional<SizeFormula> decide(Applied condition, SizeFormula left, SizeFormula right) {
        Atom some = condition.at(Extent.Symbol::min);
        boolean isBounded = left.extent()
                .flatMap(first -> right.extent().flatMap(last -> ExtentArithmetic.decide(function, first, last)))
                .isPresent();
        boolean isAbsorbed = (function == ScalarOp.AND || function == ScalarOp.OR)
                && condition.operands().contains(new Fixed(new Atom.Bool(function == ScalarOp.OR)));
        return isBounded
                        || isAbsorbed
                        || Counterexample.refute(
                                        condition.symbols(),
                                        sizes -> !condition.at(sizes).equals(some))
                                .isEmpty()
                ? Optional.of(new Fixed(some))
                : Optional.empty();
    }
}
