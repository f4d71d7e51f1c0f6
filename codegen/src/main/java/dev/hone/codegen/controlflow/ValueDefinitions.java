package dev.hone.codegen.controlflow;

import com.google.common.math.LongMath;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import java.math.BigInteger;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Looks up how a graph's values are computed. */
public final class ValueDefinitions {
    /** The message of a step that {@link #checksDivisor}, which is the same in every lowering. */
    public static final String DIVISION_FAULT = "integer division by zero";

    /** Of the tree of steps behind a value that is computed wherever it is used. */
    private static final int MAX_SIZE_STEPS = 16;

    private final Map<Value, Step.Define> steps = new LinkedHashMap<>();

    private final Map<Value, Step.Loop> loops = new HashMap<>();

    /** For each value that is cheap arithmetic on ranged sizes and constants, how many steps that takes. */
    private final Map<Value, Integer> ofSizes = new HashMap<>();

    public ValueDefinitions(Graph graph) {
        graph.body().allSteps().forEach(step -> {
            if (step instanceof Step.Define define) {
                steps.put(define.result(), define);
                noteIfOfSizes(define);
            } else if (step instanceof Step.Loop loop) {
                loops.put(loop.index(), loop);
            }
        });
    }

    private void noteIfOfSizes(Step.Define step) {
        List<Value> operands = step.operands();
        boolean follows = switch (step.operation()) {
            case Operation.Splat _ -> true;
            case Operation.Apply apply ->
                apply.function().accuracy() != ScalarOp.Accuracy.TRANSCENDENTAL && !checksDivisor(step);
            default -> false;
        };
        if (step.operation() instanceof Operation.ExtentValue
                || (follows
                        && operands.stream().anyMatch(ofSizes::containsKey)
                        && operands.stream().allMatch(this::isInvariant))) {
            int count = 1
                    + operands.stream()
                            .mapToInt(operand -> ofSizes.getOrDefault(operand, 0))
                            .sum();
            if (count <= MAX_SIZE_STEPS) {
                ofSizes.put(step.result(), count);
            }
        }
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

    /**
     * Whether all of a value's elements are one number, which follows from the call's sizes alone. With exact shapes it
     * would be a constant. It is computed in each stage that uses it, where LLVM takes it out of the loops.
     */
    public boolean isInvariant(Value value) {
        return ofSizes.containsKey(value) || uniform(value).isPresent();
    }

    /** The integer that all of a value's elements are, if that is a constant or an extent. A u64 is its bit pattern. */
    public Optional<Extent> extent(Value value) {
        ElementType type = value.type().element();
        return switch (operation(value).orElse(null)) {
            case Operation.ExtentValue(Extent extent) -> Optional.of(extent);
            case Operation.Splat(Value scalar) -> extent(scalar);
            case Operation.Apply(ScalarOp function, List<Value> operands)
            when function == ScalarOp.CAST && type.isInteger() && ofSizes.containsKey(operands.getFirst()) ->
                extent(operands.getFirst())
                        .filter(extent -> extent.min() >= 0
                                && BigInteger.valueOf(extent.max()).compareTo(type.maximum()) <= 0);
            case null, default ->
                uniform(value).orElse(null) instanceof Scalar.Int(long number)
                        ? Optional.of(Extent.of(number))
                        : Optional.empty();
        };
    }

    /** An index that is a constant or an extent, and lies in [0, last] in every call. */
    public Optional<Extent> index(Value value, Extent last) {
        return extent(value).filter(index -> index.min() >= 0 && index.max() <= last.max() && index.isAtMost(last));
    }

    /** How often a loop's body runs, if its bounds are constants or extents. */
    public Optional<Extent> iterations(Step.Loop loop) {
        return extent(loop.start())
                .flatMap(start -> extent(loop.end()).flatMap(end -> {
                    long most = Math.max(0, LongMath.saturatedSubtract(end.max(), start.min()));
                    if (most == 0 || (start.isFixed() && end.isFixed())) {
                        return Optional.of(Extent.of(most));
                    }
                    return most > Integer.MAX_VALUE
                            ? Optional.empty()
                            : Optional.of(end.minus(start).atLeast(Extent.ZERO));
                }));
    }

    /** Whether a step checks something at run time. */
    public boolean mayFail(Step.Define step) {
        return checksDivisor(step)
                || IndexCheck.of(step).stream()
                        .anyMatch(check -> index(check.index(), check.last()).isEmpty());
    }

    public boolean checksDivisor(Step.Define step) {
        return step.operation() instanceof Operation.Apply(ScalarOp function, List<Value> operands)
                && function.divides()
                && !step.result().type().element().isFloat()
                && extent(operands.getLast())
                        .filter(divisor -> divisor.min() > 0 || divisor.max() < 0)
                        .isEmpty();
    }
}
