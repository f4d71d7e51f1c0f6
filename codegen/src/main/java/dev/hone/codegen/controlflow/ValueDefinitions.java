package dev.hone.codegen.controlflow;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Scalar;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** Looks up how a graph's values are computed. */
public final class ValueDefinitions {
    /** The message of a step that {@link #checksDivisor}, which is the same in every lowering. */
    public static final String DIVISION_FAULT = "integer division by zero";

    private final Map<Value, Step.Define> steps = new LinkedHashMap<>();

    private final Map<Value, Step.Loop> loops = new HashMap<>();

    public ValueDefinitions(Graph graph) {
        graph.body().allSteps().forEach(step -> {
            if (step instanceof Step.Define define) {
                steps.put(define.result(), define);
            } else if (step instanceof Step.Loop loop) {
                loops.put(loop.index(), loop);
            }
        });
    }

    /** Empty for a parameter, and for what a loop or a branch defines. */
    public Optional<Step.Define> step(Value value) {
        return Optional.ofNullable(steps.get(value));
    }

    /** In the order of the graph. */
    public Collection<Step.Define> steps() {
        return Collections.unmodifiableCollection(steps.values());
    }

    public Optional<Step.Loop> loopCountedBy(Value counter) {
        return Optional.ofNullable(loops.get(counter));
    }

    public Optional<Operation> operation(Value value) {
        return step(value).map(Step.Define::operation);
    }

    /** The constant that all of a value's elements are, if they are. */
    public Optional<Scalar> uniform(Value value) {
        return operation(value).flatMap(operation -> {
            if (operation instanceof Operation.Constant(List<Scalar> elements) && elements.size() == 1) {
                return Optional.of(elements.getFirst());
            }
            return operation instanceof Operation.Splat(Value scalar) ? uniform(scalar) : Optional.empty();
        });
    }

    /** A constant index, if it is one and lies in [0, last]. */
    public OptionalLong index(Value value, long last) {
        return uniform(value).orElse(null) instanceof Scalar.Int(long index) && index >= 0 && index <= last
                ? OptionalLong.of(index)
                : OptionalLong.empty();
    }

    /** Whether a step checks something at run time. */
    public boolean mayFail(Step.Define step) {
        return checksDivisor(step)
                || IndexCheck.of(step).stream()
                        .anyMatch(check ->
                                index(check.index(), check.last().fixed()).isEmpty());
    }

    public boolean checksDivisor(Step.Define step) {
        return step.operation() instanceof Operation.Apply(ScalarOp function, List<Value> operands)
                && function.divides()
                && !step.result().type().element().isFloat()
                && uniform(operands.getLast()).orElse(new Scalar.Int(0)).equals(new Scalar.Int(0));
    }
}
