package dev.hone.codegen.fusion;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Folds arithmetic on constant integers, and reads of a table at constant indices. What would fail the call stays. */
final class KnownScalars {
    private final Map<Value, List<Scalar>> constants = new HashMap<>();

    void add(Step.Define step) {
        if (step.operation() instanceof Operation.Constant(List<Scalar> elements)) {
            constants.put(step.result(), elements);
        }
    }

    Optional<Scalar> scalar(Value value) {
        return Optional.ofNullable(constants.get(value))
                .filter(_ -> value.type().isScalar())
                .map(List::getFirst);
    }

    /** A constant, or else the operation itself. */
    Operation fold(Operation operation, TensorType type) {
        Optional<List<Scalar>> elements = switch (operation) {
            case Operation.Apply apply -> apply(apply, type.element()).map(List::of);
            case Operation.Extract extract -> part(extract, type.elements());
            default -> Optional.empty();
        };
        return elements.<Operation>map(Operation.Constant::new).orElse(operation);
    }

    private Optional<Scalar> apply(Operation.Apply apply, ElementType type) {
        List<Term> operands = new ArrayList<>();
        for (Value operand : apply.operands()) {
            switch (scalar(operand).orElse(null)) {
                case Scalar.Int(long value) ->
                    operands.add(new Term.Constant(operand.type().element(), value));
                case Scalar.Bool(boolean value) -> operands.add(new Term.Constant(ElementType.BOOL, value ? 1 : 0));
                case null, default -> {
                    return Optional.empty();
                }
            }
        }
        ScalarOp function = apply.function();
        if ((function.divides() && TermFolding.is(operands.getLast(), 0))
                || !(TermFolding.fold(new Term.Apply(type, function, operands)) instanceof Term.Constant result)) {
            return Optional.empty();
        }
        return Optional.of(
                type.isFloat()
                        ? new Scalar.Real(TermFolding.real(result))
                        : type == ElementType.BOOL
                                ? new Scalar.Bool(TermFolding.is(result, 1))
                                : new Scalar.Int(TermFolding.integer(result).orElseThrow()));
    }

    private Optional<List<Scalar>> part(Operation.Extract extract, Extent count) {
        TensorType table = extract.source().type();
        Extent start = Extent.ZERO;
        for (int axis = 0; axis < extract.indices().size(); axis++) {
            if (!(scalar(extract.indices().get(axis)).orElse(null) instanceof Scalar.Int(long index))
                    || index < 0
                    || index >= table.extent(axis).min()) {
                return Optional.empty();
            }
            start = start.plus(table.pitch(axis).times(index));
        }
        List<Scalar> elements = constants.get(extract.source());
        // A table that lists its elements has a fixed shape.
        return elements == null || elements.size() == 1
                ? Optional.ofNullable(elements)
                : Optional.of(elements.subList(
                        (int) start.fixed(), (int) start.plus(count).fixed()));
    }
}
