package dev.hone.codegen.reference;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.hone.codegen.controlflow.KernelFrame;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Linalg;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.codegen.reference.GenericLoops.Window;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.model.ElementType;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One loop for an element-wise step of a slab and the steps that only it reads. Their values stay in registers, where they
 * are held as they would be in memory. Views and reshapes are read in place.
 *
 * <pre>
 * a = cast(q); b = broadcast(s); c = a * b     to     c[i, j] = cast(q[i, j]) * s[i]
 * </pre>
 */
final class FusedLoop {
    /** Changes an element of a step's result, given its row-major position. */
    interface Disturbance {
        Ssa of(Step.Define step, Ssa element, Ssa position);
    }

    /** A value in memory, under some shape, as a view or a splat reads it, or else whole. */
    private record Source(Value stored, TensorType shape, Optional<Operation> movement) {}

    private final Map<Value, Step.Define> definitions;
    private final Multiset<Value> uses;
    private final Value last;
    private final Value result;
    private final List<Step.Define> steps = new ArrayList<>();
    private final Map<Value, Source> sources = new LinkedHashMap<>();

    private FusedLoop(Step.Define last, Map<Value, Step.Define> definitions, Multiset<Value> uses) {
        this.definitions = definitions;
        this.uses = uses;
        this.last = last.result();
        // A reshape of the last function only gives the same memory another shape.
        result = last.operation() instanceof Operation.Reshape(Value operand) && isInlined(operand)
                ? operand
                : last.result();
        add(result, true);
    }

    /** By result, a loop for each of some steps that can end one. None of them may fail. */
    static Map<Value, FusedLoop> of(List<Step.Define> steps) {
        Map<Value, Step.Define> definitions = new HashMap<>();
        Multiset<Value> uses = HashMultiset.create();
        Map<Value, FusedLoop> loops = new HashMap<>();
        for (Step.Define step : steps) {
            definitions.put(step.result(), step);
            uses.addAll(step.operands());
        }
        for (Step.Define step : steps) {
            Operation operation = step.operation();
            if (operation instanceof Operation.Apply
                    || operation instanceof Operation.Reshape
                    || isPlainView(operation)) {
                loops.put(step.result(), new FusedLoop(step, definitions, uses));
            }
        }
        return loops;
    }

    private static boolean isPlainView(Operation operation) {
        return operation instanceof Operation.View view && view.outside().isEmpty();
    }

    private Optional<Operation> operation(Value value) {
        return Optional.ofNullable(definitions.get(value)).map(Step.Define::operation);
    }

    private boolean isInlined(Value value) {
        return operation(value).orElse(null) instanceof Operation.Apply && uses.count(value) == 1;
    }

    private void add(Value value, boolean isResult) {
        Operation operation = operation(value).orElse(null);
        if (operation instanceof Operation.Constant
                || operation instanceof Operation.Iota
                || (operation instanceof Operation.Apply && (isResult || isInlined(value)))) {
            operation.operands().forEach(operand -> add(operand, false));
            steps.add(requireNonNull(definitions.get(value)));
        } else if (operation != null && (operation instanceof Operation.Splat || isPlainView(operation))) {
            Value operand = operation.operands().getFirst();
            sources.put(value, new Source(unshaped(operand), operand.type(), Optional.of(operation)));
        } else {
            sources.put(value, new Source(unshaped(value), value.type(), Optional.empty()));
        }
    }

    private Value unshaped(Value value) {
        return operation(value).orElse(null) instanceof Operation.Reshape(Value operand) ? unshaped(operand) : value;
    }

    /** What it stores. */
    Value last() {
        return last;
    }

    /** The functions, constants and coordinates, each after its operands. */
    List<Step.Define> steps() {
        return steps;
    }

    List<Value> reads() {
        return sources.values().stream().map(Source::stored).toList();
    }

    /** The frame has what it {@link #reads}. */
    void emit(KernelFrame frame, Buffer output, Optional<Disturbance> disturbance) {
        Ir ir = frame.ir();
        GenericLoops loops = new GenericLoops(ir, frame.precision());
        Arithmetic arithmetic = new Arithmetic(ir, frame.precision(), MathStyle.LIBRARY);
        boolean flat =
                sources.values().stream().noneMatch(source -> source.movement.orElse(null) instanceof Operation.View)
                        && steps.stream().noneMatch(step -> step.operation() instanceof Operation.Iota);
        TensorType shape = flat ? TensorType.of(output.stored(), result.type().count()) : result.type();
        List<Window> windows = sources.values().stream()
                .map(source -> window(loops, frame.buffer(source.stored), source, shape))
                .toList();
        loops.run(shape.shape(), windows, loops.as(output, shape), loaded -> {
            Map<Value, Ssa> elements = new HashMap<>();
            sources.keySet().forEach(value -> elements.put(value, loaded.get(elements.size())));
            Ssa position = ir.constant(0);
            for (int axis = 0; axis < shape.rank() && disturbance.isPresent(); axis++) {
                position = ir.add(position, ir.multiply(Linalg.position(ir, axis), shape.stride(axis)));
            }
            for (Step.Define step : steps) {
                Ssa element = compute(arithmetic, step, elements);
                elements.put(
                        step.result(),
                        disturbance.isPresent() ? disturbance.get().of(step, element, position) : element);
            }
            return requireNonNull(elements.get(result));
        });
    }

    private static Window window(GenericLoops loops, Buffer buffer, Source source, TensorType shape) {
        if (source.movement.orElse(null) instanceof Operation.View view) {
            return loops.as(buffer, source.shape).through(view.position(), shape.rank());
        }
        return loops.as(buffer, source.movement.isPresent() ? source.shape : shape);
    }

    private static Ssa compute(Arithmetic arithmetic, Step.Define step, Map<Value, Ssa> elements) {
        ElementType type = step.result().type().element();
        if (step.operation() instanceof Operation.Constant constant) {
            return arithmetic.constant(
                    type, 1, Arithmetic.number(constant.elements().getFirst()));
        }
        if (step.operation() instanceof Operation.Iota(int axis)) {
            return Linalg.position(arithmetic.ir(), axis);
        }
        return arithmetic.apply(
                ((Operation.Apply) step.operation()).function(),
                step.operands().getLast().type().element(),
                type,
                step.operands().stream()
                        .map(operand -> requireNonNull(elements.get(operand)))
                        .toList());
    }
}
