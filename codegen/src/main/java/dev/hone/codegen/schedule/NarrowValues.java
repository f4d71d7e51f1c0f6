package dev.hone.codegen.schedule;

import dev.hone.codegen.controlflow.Versions;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Finds the values that fit exactly in 16 bits, though they are held in more. A type does not tell, because an f16 or
 * bf16 value is not rounded until it is cast.
 */
public final class NarrowValues {
    private static final Set<ElementType> SHORT_INTEGERS = Set.of(ElementType.I8, ElementType.U8, ElementType.I16);

    private final Predicate<ElementType> followedTypes;
    private final Map<Value, ElementType> known = new HashMap<>();

    /** The stages are those before any fusion. A narrow value is followed only through the given values and types. */
    public NarrowValues(Fusion unfused, Predicate<Value> followedValues, Predicate<ElementType> followedTypes) {
        this.followedTypes = followedTypes;
        Stream.concat(
                        unfused.graph().parameters().stream().map(Graph.Parameter::value),
                        Versions.inPlace(unfused.graph()).stream())
                .filter(value -> value.type().element().isHalf())
                .forEach(value -> known.put(value, value.type().element()));
        unfused.stages().forEach((value, stage) -> {
            if (followedValues.test(value)
                    && stage instanceof LoopNest nest
                    && nest.reducer().isEmpty()) {
                exactType(nest.formula()).ifPresent(type -> known.put(value, type));
            }
        });
    }

    /** f16, bf16 or i16, if that type has all of its elements. */
    public Optional<ElementType> exactType(Value value) {
        return Optional.ofNullable(known.get(value));
    }

    public Optional<ElementType> exactType(Formula formula) {
        return exactType(formula, formula.terms().getLast());
    }

    private Optional<ElementType> exactType(Formula formula, Formula.Term term) {
        if (!followedTypes.test(term.type())) {
            return Optional.empty();
        }
        if (SHORT_INTEGERS.contains(term.type())) {
            return Optional.of(ElementType.I16);
        }
        if (term instanceof Formula.Apply(ElementType type, ScalarOp function, List<Integer> operands)
                && function == ScalarOp.CAST) {
            Formula.Term operand = formula.terms().get(operands.getFirst());
            boolean keepsValue = type.bytes() >= Integer.BYTES
                    && type.isFloat() == operand.type().isFloat();
            return type.isHalf()
                    ? Optional.of(type)
                    : exactType(formula, operand).filter(_ -> keepsValue);
        }
        return term instanceof Load load && load.padsWithZeros() ? exactType(load.source()) : Optional.empty();
    }
}
