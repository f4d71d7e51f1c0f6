package dev.hone.codegen.ir;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** How one element is computed from the loop counters. Terms refer to earlier ones, and the last is the result. */
public record Formula(List<Term> terms) {
    public sealed interface Term permits Load, Coordinate, Argument, Literal, Apply {
        ElementType type();

        /** All that is evaluated for it at each point. */
        default Stream<Index> indices() {
            return Stream.empty();
        }

        default Term substitute(Function<Index.Counter, Index> counters) {
            return this;
        }
    }

    /** An index itself, as a value. */
    public record Coordinate(Index index) implements Term {
        @Override
        public ElementType type() {
            return ElementType.I64;
        }

        @Override
        public Stream<Index> indices() {
            return Stream.of(index);
        }

        @Override
        public Term substitute(Function<Index.Counter, Index> counters) {
            return new Coordinate(index.substitute(counters));
        }
    }

    /** A value that the emitter supplies: the sum in an epilogue. */
    public record Argument(int number, ElementType type) implements Term {}

    public record Literal(ElementType type, Scalar value) implements Term {}

    public record Apply(ElementType type, ScalarOp function, List<Integer> operands) implements Term {}

    public ElementType type() {
        return terms.getLast().type();
    }

    public Stream<Load> loads() {
        return terms.stream().filter(Load.class::isInstance).map(Load.class::cast);
    }

    public Stream<Index> indices() {
        return terms.stream().flatMap(Term::indices);
    }

    /** Roughly, the instructions that it takes. */
    public int cost() {
        return terms.stream()
                .mapToInt(term -> term instanceof Apply apply && apply.function.isCostly() ? 16 : 1)
                .sum();
    }

    /** See {@link Load#isStrided}. */
    public boolean isStrided() {
        return loads().allMatch(Load::isStrided) && indices().allMatch(Index::isAffine);
    }

    /** Whether it would be strided, but for the integers that its indices load. */
    public boolean isStridedOrGathered() {
        return loads().allMatch(load -> load.outside().isEmpty()) && indices().noneMatch(Index::divides);
    }

    public boolean uses(int loop) {
        return indices().anyMatch(index -> index.uses(loop));
    }

    /** Whether neighbours along a loop are neighbours in memory, or the same element, in everything that it loads. */
    public boolean isContiguousAlong(int loop) {
        return loads().allMatch(load -> load.outside().isEmpty()
                && !load.position().divides()
                && load.position().period(loop) == 0
                && (load.stride(loop).is(0) || load.stride(loop).is(1)));
    }

    /**
     * Evaluates the terms in order, each from the values of its operands.
     *
     * @param given the values of some terms, among them every {@link Argument}
     */
    public <T> T evaluate(Map<Term, T> given, BiFunction<Term, List<T>, T> compute) {
        List<T> values = new ArrayList<>();
        for (Term term : terms) {
            List<Integer> operands = term instanceof Apply apply ? apply.operands : List.of();
            T known = given.get(term);
            values.add(
                    known != null
                            ? known
                            : compute.apply(
                                    term, operands.stream().map(values::get).toList()));
        }
        return values.getLast();
    }

    /** The part that computes one of its terms. */
    public Formula computing(int term) {
        TreeSet<Integer> needed = new TreeSet<>(List.of(term));
        for (Integer next = term; next != null; next = needed.lower(next)) {
            if (terms.get(next) instanceof Apply apply) {
                needed.addAll(apply.operands);
            }
        }
        List<Integer> kept = new ArrayList<>(needed);
        return new Formula(kept.stream().map(terms::get).toList())
                .map(each -> each instanceof Apply(ElementType type, ScalarOp function, List<Integer> operands)
                        ? new Apply(
                                type,
                                function,
                                operands.stream().map(kept::indexOf).toList())
                        : each);
    }

    /** Over some of its loops, in the order given. */
    public Formula keeping(List<Integer> loops) {
        return substitute(Index.keeping(loops));
    }

    /** With its last loop cut into runs of some length. A new last loop counts within a run. */
    public Formula split(int last, long length) {
        return substitute(Index.splitting(last, length, last + 1));
    }

    /** For points at which no load leaves its source. */
    public Formula unpadded() {
        return map(term -> term instanceof Load load ? load.unpadded() : term);
    }

    public Formula substitute(Function<Index.Counter, Index> counters) {
        return map(term -> term.substitute(counters));
    }

    public Formula map(UnaryOperator<Term> change) {
        return new Formula(terms.stream().map(change).toList());
    }
}
