package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The values that are held in 32 bits and fit in 16: integers in the range of i16, and floats that bf16 has. A type
 * does not tell, because a bf16 value is not rounded until it is cast.
 */
final class NarrowValues {
    private final Set<Value> values = new HashSet<>();

    NarrowValues(Fusion fusion) {
        fusion.graph().parameters().stream()
                .map(Graph.Parameter::value)
                .filter(value -> value.type().element() == ElementType.BF16)
                .forEach(values::add);
        fusion.stages().forEach((value, stage) -> {
            if (stage instanceof Stage.Elementwise(LoopNest nest) && holds(nest.formula())) {
                values.add(value);
            }
        });
    }

    boolean holds(Formula formula) {
        return holds(formula, formula.terms().getLast());
    }

    private boolean holds(Formula formula, Formula.Term term) {
        if (isShortInteger(term.type())) {
            return true;
        }
        if (term instanceof Formula.Apply(ElementType type, ScalarOp function, List<Integer> operands)
                && function == ScalarOp.CAST) {
            Formula.Term operand = formula.terms().get(operands.getFirst());
            boolean keepsValue = type.bytes() >= Integer.BYTES
                    && type.isFloat() == operand.type().isFloat();
            return type == ElementType.BF16 || (keepsValue && holds(formula, operand));
        }
        return term instanceof Formula.Load load && values.contains(load.source());
    }

    private static boolean isShortInteger(ElementType type) {
        return type == ElementType.I8 || type == ElementType.U8 || type == ElementType.I16;
    }
}
