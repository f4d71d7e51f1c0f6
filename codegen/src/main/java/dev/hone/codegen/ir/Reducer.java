package dev.hone.codegen.ir;

import static dev.hone.model.ElementType.BOOL;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.List;
import java.util.Locale;

/**
 * How a reduction turns terms into a result, by way of a state of one field or more. Each term is a state of its own, and
 * states combine in any order and any grouping. The emitters know no more of it than that.
 */
public sealed interface Reducer {
    /** The scalar operations of some back end, on held values. */
    interface Scalars<T> {
        T constant(ElementType type, Number value);

        T apply(ScalarOp function, ElementType type, ElementType result, List<T> operands);
    }

    /** Folds some values, perhaps together with those of other lanes or threads, and gives each of those the total. */
    interface Folder<T> {
        T fold(Fold fold, List<T> values);
    }

    /** The types of a state. */
    List<ElementType> fields();

    /** For each field, its value in the state of no terms. */
    List<Number> identities();

    /** A formula for each field of one term's state, given the term and its position among those of its result. */
    List<Formula> enter(Formula term, Index position);

    /** The state of all the terms of some states, and of any others that the folder takes in. */
    <T> List<T> combine(Scalars<T> scalars, List<List<T>> states, Folder<T> folder);

    ElementType resultType();

    <T> T result(Scalars<T> scalars, List<T> state);

    String name();

    default <T> List<T> combine(Scalars<T> scalars, List<T> left, List<T> right) {
        return combine(
                scalars,
                List.of(left, right),
                (fold, values) -> scalars.apply(fold.function, fold.type, fold.type, values));
    }

    /** Combines two states where each term of the second comes after all those of the first, which may cost less. */
    default <T> List<T> append(Scalars<T> scalars, List<T> earlier, List<T> later) {
        return combine(scalars, earlier, later);
    }

    /** For terms that are the states of interleaved shares of the work, so that {@link #append} may assume nothing. */
    default Reducer unordered() {
        return this;
    }

    default boolean isSum() {
        return this instanceof Fold fold && fold.function == ScalarOp.ADD;
    }

    /** By {@code ADD}, {@code MAX} or {@code MIN}. Its state is its result. */
    record Fold(ScalarOp function, ElementType type) implements Reducer {
        @Override
        public List<ElementType> fields() {
            return List.of(type);
        }

        @Override
        public List<Number> identities() {
            return List.of(function.identity(type));
        }

        @Override
        public List<Formula> enter(Formula term, Index position) {
            return List.of(term);
        }

        @Override
        public <T> List<T> combine(Scalars<T> scalars, List<List<T>> states, Folder<T> folder) {
            return List.of(folder.fold(this, states.stream().map(List::getFirst).toList()));
        }

        @Override
        public ElementType resultType() {
            return type;
        }

        @Override
        public <T> T result(Scalars<T> scalars, List<T> state) {
            return state.getFirst();
        }

        @Override
        public String name() {
            return function.name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * Finds the position of the first NaN, or else of the first term that is the extremum. Its state is a value and a
     * position. The identity's position is 0, which is right if no term beats the identity's value.
     *
     * @param ordered whether terms arrive in the order of their positions
     */
    record Search(Fold extremum, ElementType position, boolean ordered) implements Reducer {
        /** A vector holds twice as many i32, and x86 has no minimum of i64 before AVX-512. */
        public static Search among(Extent terms, Fold extremum) {
            return new Search(extremum, terms.max() <= Integer.MAX_VALUE ? I32 : I64, true);
        }

        @Override
        public List<ElementType> fields() {
            return List.of(extremum.type, position);
        }

        @Override
        public List<Number> identities() {
            return List.of(extremum.identities().getFirst(), 0);
        }

        @Override
        public List<Formula> enter(Formula term, Index at) {
            return List.of(
                    term,
                    new Formula(List.of(
                            new Formula.Coordinate(at), new Formula.Apply(position, ScalarOp.CAST, List.of(0)))));
        }

        @Override
        public <T> List<T> combine(Scalars<T> scalars, List<List<T>> states, Folder<T> folder) {
            T best = extremum.combine(scalars, states, folder).getFirst();
            T nowhere = scalars.constant(position, position.maximum());
            List<T> places = states.stream()
                    .map(state ->
                            select(scalars, position, holds(scalars, state.getFirst(), best), state.getLast(), nowhere))
                    .toList();
            return List.of(best, folder.fold(new Fold(ScalarOp.MIN, position), places));
        }

        @Override
        public <T> List<T> append(Scalars<T> scalars, List<T> earlier, List<T> later) {
            if (!ordered) {
                return combine(scalars, earlier, later);
            }
            T stays = holds(scalars, earlier.getFirst(), later.getFirst());
            return List.of(
                    select(scalars, extremum.type, stays, earlier.getFirst(), later.getFirst()),
                    select(scalars, position, stays, earlier.getLast(), later.getLast()));
        }

        /** Whether a value is not beaten by another. Nothing beats a NaN. */
        private <T> T holds(Scalars<T> scalars, T value, T other) {
            ElementType type = extremum.type;
            ScalarOp order = extremum.function == ScalarOp.MAX ? ScalarOp.GREATER_EQUAL : ScalarOp.LESS_EQUAL;
            T asGood = scalars.apply(order, type, BOOL, List.of(value, other));
            if (!type.isFloat()) {
                return asGood;
            }
            T isNaN = scalars.apply(ScalarOp.NOT_EQUAL, type, BOOL, List.of(value, value));
            return scalars.apply(ScalarOp.OR, BOOL, BOOL, List.of(asGood, isNaN));
        }

        private static <T> T select(Scalars<T> scalars, ElementType type, T condition, T whenTrue, T whenFalse) {
            return scalars.apply(ScalarOp.SELECT, type, type, List.of(condition, whenTrue, whenFalse));
        }

        @Override
        public Reducer unordered() {
            return new Search(extremum, position, false);
        }

        @Override
        public ElementType resultType() {
            return I64;
        }

        @Override
        public <T> T result(Scalars<T> scalars, List<T> state) {
            return scalars.apply(ScalarOp.CAST, position, I64, List.of(state.getLast()));
        }

        @Override
        public String name() {
            return "arg" + extremum.name();
        }
    }
}
