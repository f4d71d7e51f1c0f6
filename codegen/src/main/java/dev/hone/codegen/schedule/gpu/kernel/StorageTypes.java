package dev.hone.codegen.schedule.gpu.kernel;

import static dev.hone.model.ElementType.F32;

import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The type in which each value lies in memory. A 16-bit float is not rounded until it is cast, so a temporary holds it
 * in f32, unless 16 bits are known to hold it exactly.
 */
public final class StorageTypes {
    private final Set<Value> arguments = new HashSet<>();
    private final Map<Value, ElementType> narrow = new HashMap<>();

    /** The stages are those before any fusion. */
    public StorageTypes(Fusion apart) {
        Stream.concat(
                        apart.graph().parameters().stream().map(Graph.Parameter::value),
                        apart.graph().body().results().stream())
                .forEach(arguments::add);
        Set<Value> intermediates = apart.intermediates();
        apart.stages().forEach((value, stage) -> {
            if (intermediates.contains(value)
                    && value.type().element().isFloat()
                    && stage instanceof Stage.Elementwise(LoopNest nest)) {
                exactHalf(nest.formula()).ifPresent(half -> narrow.put(value, half));
            }
        });
    }

    public ElementType stored(Value value) {
        return arguments.contains(value) ? value.type().element() : temporary(value);
    }

    /** Of a temporary that holds a value, or starts as a copy of it. */
    public ElementType temporary(Value value) {
        return narrow.getOrDefault(value, Functions.held(value.type().element()));
    }

    /** f16 or bf16, if a formula's values are held in f32 and that type has all of them. */
    public Optional<ElementType> exactHalf(Formula formula) {
        return exactHalf(formula, formula.terms().getLast());
    }

    private Optional<ElementType> exactHalf(Formula formula, Formula.Term term) {
        if (Functions.held(term.type()) != F32) {
            return Optional.empty();
        }
        if (term instanceof Formula.Apply(ElementType type, ScalarOp function, List<Integer> operands)
                && function == ScalarOp.CAST) {
            return type.isHalf()
                    ? Optional.of(type)
                    : exactHalf(formula, formula.terms().get(operands.getFirst()));
        }
        return term instanceof Formula.Load load
                ? Optional.of(stored(load.source())).filter(ElementType::isHalf)
                : Optional.empty();
    }
}
