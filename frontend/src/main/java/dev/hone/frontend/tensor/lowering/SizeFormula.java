package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.range.Counterexample;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.tensor.syntax.Atom;
import dev.hone.model.Extent;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** One element of a constant, as a function of the ranged sizes. */
sealed interface SizeFormula {
    /** The same at every size. */
    record Fixed(Atom atom) implements SizeFormula {}

    /** An integer that can be a dimension. It is not fixed, and never overflows. */
    record Polynomial(Extent value) implements SizeFormula {}

    /**
     * Any other operation, which the call computes in i64 or f64. A {@code CAST} turns an integer into a float.
     *
     * @param operations in the whole formula
     */
    record Applied(ScalarOp function, List<SizeFormula> operands, int operations) implements SizeFormula {
        Applied(ScalarOp function, List<SizeFormula> operands) {
            this(
                    function,
                    operands,
                    1
                            + operands.stream()
                                    .mapToInt(operand -> operand instanceof Applied inner ? inner.operations : 0)
                                    .sum());
        }

        AtomArithmetic.Result result(Function<Extent.Symbol, Long> sizes) {
            Atom first = operands.getFirst().at(sizes);
            return function == ScalarOp.CAST
                    ? new AtomArithmetic.Result(AtomArithmetic.asFloat(first))
                    : AtomArithmetic.apply(
                            function,
                            first,
                            operands.size() == 1 ? first : operands.getLast().at(sizes));
        }
    }

    static SizeFormula of(Extent extent) {
        return extent.isFixed() ? new Fixed(Atom.of(extent.constant())) : new Polynomial(extent);
    }

    default Family family() {
        return switch (this) {
            case Fixed(Atom atom) -> Family.of(atom);
            case Polynomial _ -> Family.INTEGER;
            case Applied applied when applied.function.isComparison() -> Family.BOOL;
            case Applied applied when applied.function == ScalarOp.CAST -> Family.FLOAT;
            case Applied applied -> applied.operands.getFirst().family();
        };
    }

    default Optional<Extent> extent() {
        return switch (this) {
            case Fixed(Atom.Int(BigInteger value))
            when value.bitLength() < Long.SIZE -> Optional.of(Extent.of(value.longValue()));
            case Polynomial(Extent value) -> Optional.of(value);
            case Fixed _, Applied _ -> Optional.empty();
        };
    }

    default Atom at(Function<Extent.Symbol, Long> sizes) {
        return switch (this) {
            case Fixed(Atom atom) -> atom;
            case Polynomial(Extent value) -> Atom.of(value.at(sizes));
            case Applied applied -> applied.result(sizes).value();
        };
    }

    /** With repeats. */
    default Stream<Extent.Symbol> symbols() {
        return switch (this) {
            case Fixed _ -> Stream.empty();
            case Polynomial(Extent value) -> value.symbols();
            case Applied applied -> applied.operands.stream().flatMap(SizeFormula::symbols);
        };
    }

    /** A value that it takes, and where. */
    record Taken(Atom value, Counterexample where) {}

    /** Looks for a value that is refused. What is allowed of integers must be an interval. */
    default Optional<Taken> find(Predicate<Atom> isRefused) {
        if (this instanceof Fixed(Atom atom) && !isRefused.test(atom)) {
            return Optional.empty();
        }
        if (this instanceof Polynomial(Extent value)
                && !isRefused.test(Atom.of(value.min()))
                && !isRefused.test(Atom.of(value.max()))) {
            return Optional.empty();
        }
        return Counterexample.search(symbols(), sizes -> isRefused.test(at(sizes)))
                .map(where -> new Taken(at(where.sizes().orElseThrow()), where));
    }
}
