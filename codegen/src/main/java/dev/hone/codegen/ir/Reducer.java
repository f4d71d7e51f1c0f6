package dev.hone.codegen.ir;

import dev.hone.frontend.scalar.ScalarOp;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** How a stage combines the points of its reduced loops. It may take them in any order and any grouping. */
public sealed interface Reducer {
    /** By {@code ADD}, {@code MAX} or {@code MIN}. */
    record Simple(ScalarOp function) implements Reducer {}

    /**
     * Carries several fields at once, such as a maximum and its position. The last terms of the stage's formula are one
     * point's fields.
     *
     * @param combine each field, from the {@link Formula.Argument}s that are one tuple's fields and then another's
     * @param finish the result, from one tuple's fields
     */
    record Tuple(List<Formula.Literal> identity, List<Formula> combine, Formula finish) implements Reducer {
        /** The part of the stage's formula that gives each field. */
        public List<Formula> fields(Formula formula) {
            int end = formula.terms().size();
            return IntStream.range(end - identity.size(), end)
                    .mapToObj(formula::computing)
                    .toList();
        }

        /** Names the fields of one tuple, or of two in a row, as {@code finish} and {@code combine} read them. */
        public <T> Map<Formula.Term, T> arguments(List<T> fields) {
            Map<Formula.Term, T> arguments = new HashMap<>();
            for (int number = 0; number < fields.size(); number++) {
                arguments.put(
                        new Formula.Argument(
                                number, identity.get(number % identity.size()).type()),
                        fields.get(number));
            }
            return arguments;
        }
    }
}
