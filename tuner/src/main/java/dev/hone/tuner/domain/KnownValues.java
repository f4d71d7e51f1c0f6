package dev.hone.tuner.domain;

import static java.util.Objects.requireNonNull;

import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Subscript;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;

/** Computes single elements of the values that depend on no input, such as masks and constant indices. */
final class KnownValues {
    /** An element is computed as a tree, of at most this many operations. */
    private static final int MAX_OPERATIONS = 64;

    /** What a value is made of: some number of operations, and the counters of loops. */
    private record Formula(Operation operation, int size, Set<Integer> counters, boolean uniform) {}

    private final Map<Integer, Formula> formulas = new HashMap<>();
    private final Map<Integer, Long> counters = new HashMap<>();

    KnownValues(Graph graph) {
        graph.body().allSteps().forEach(step -> {
            if (step instanceof Step.Loop loop) {
                int counter = loop.index().id();
                formulas.put(counter, new Formula(new Operation.Iota(0), 1, Set.of(counter), false));
            } else if (step instanceof Step.Define define && isComputable(define.operation())) {
                add(define.result(), define.operation());
            }
        });
    }

    private static boolean isComputable(Operation operation) {
        return switch (operation) {
            case Operation.Apply apply ->
                apply.function() == ScalarOp.SELECT
                        || apply.function() == ScalarOp.CAST
                        || !apply.operands().getFirst().type().element().isFloat()
                        || apply.function().onDoubles().isPresent();
            case Operation.Constant _,
                    Operation.View _,
                    Operation.Iota _,
                    Operation.ExtentValue _,
                    Operation.Splat _,
                    Operation.Reshape _,
                    Operation.Slice _,
                    Operation.Gather _,
                    Operation.Extract _ -> true;
            case Operation.Reduce _,
                    Operation.AlongAxis _,
                    Operation.Matmul _,
                    Operation.Concat _,
                    Operation.Insert _ -> false;
        };
    }

    private void add(Value value, Operation operation) {
        int size = 1;
        Set<Integer> needs = new HashSet<>();
        boolean uniform = operation instanceof Operation.Constant(List<Scalar> elements)
                ? elements.size() == 1
                : !(operation instanceof Operation.Iota
                        || (operation instanceof Operation.View view
                                && view.outside().isPresent()));
        for (Value operand : operation.operands()) {
            Formula formula = formulas.get(operand.id());
            if (formula == null) {
                return;
            }
            size += formula.size;
            needs.addAll(formula.counters);
            uniform &= formula.uniform;
        }
        if (size <= MAX_OPERATIONS) {
            formulas.put(value.id(), new Formula(operation, size, needs, uniform));
        }
    }

    void count(Value counter, long index) {
        counters.put(counter.id(), index);
    }

    void forget(Value counter) {
        counters.remove(counter.id());
    }

    boolean has(Value value) {
        Formula formula = formulas.get(value.id());
        return formula != null && counters.keySet().containsAll(formula.counters);
    }

    /** Whether a known value is one number throughout. */
    boolean isUniform(Value value) {
        return requireNonNull(formulas.get(value.id())).uniform;
    }

    /** An element of a known value. Integers are taken not to wrap. */
    double at(Value value, long index) {
        Long counter = counters.get(value.id());
        if (counter != null) {
            return (double) counter.longValue();
        }
        Operation operation = requireNonNull(formulas.get(value.id())).operation;
        TensorType type = value.type();
        return switch (operation) {
            case Operation.Constant(List<Scalar> elements) ->
                Arithmetic.number(elements.get((int) (index % elements.size()))).doubleValue();
            case Operation.Iota(int axis) -> (double) (index / type.stride(axis) % type.size(axis));
            case Operation.Apply apply -> apply(apply, type.element(), index);
            case Operation.View view
            when view.outside().isPresent() && source(view, type).applyAsLong(index) < 0 ->
                Arithmetic.number(view.outside().orElseThrow()).doubleValue();
            default ->
                at(
                        operation.operands().getFirst(),
                        Math.max(0, source(operation, type).orElseThrow().applyAsLong(index)));
        };
    }

    private double apply(Operation.Apply apply, ElementType type, long index) {
        double first = at(apply.operands().getFirst(), index);
        double last = apply.operands().size() == 1 ? first : at(apply.operands().getLast(), index);
        double value = switch (apply.function()) {
            case SELECT -> first != 0 ? at(apply.operands().get(1), index) : last;
            case CAST -> type == ElementType.BOOL && first != 0 ? 1 : first;
            default ->
                apply.function()
                        .onDoubles()
                        .map(function -> function.applyAsDouble(first, last))
                        .orElseGet(() -> onIntegers(apply.function(), type, first, last));
        };
        return type.isFloat() ? value : (double) (long) value;
    }

    private static double onIntegers(ScalarOp function, ElementType type, double left, double right) {
        Term.Apply term =
                new Term.Apply(type, function, List.of(Term.of(type, (long) left), Term.of(type, (long) right)));
        return (double) TermFolding.integer(TermFolding.fold(term)).orElseThrow();
    }

    /**
     * For an operation that takes each element of its result from one of its operand: from which, or -1 if an index is
     * out of range or in the padding. Empty if that is not known.
     */
    Optional<LongUnaryOperator> source(Operation operation, TensorType result) {
        return switch (operation) {
            case Operation.Apply _, Operation.Reshape _ -> Optional.of(index -> index);
            case Operation.Splat _ -> Optional.of(_ -> 0);
            case Operation.View view -> Optional.of(source(view, result));
            case Operation.Slice(Value source, int axis, Value start)
            when has(start) -> {
                long first = (long) at(start, 0);
                long inner = result.stride(axis);
                long taken = inner * result.size(axis);
                long all = inner * source.type().size(axis);
                boolean valid = first >= 0 && first <= source.type().size(axis) - result.size(axis);
                yield Optional.of(index -> valid ? index / taken * all + first * inner + index % taken : -1);
            }
            case Operation.Gather(Value source, int axis, Value indices)
            when has(indices) -> {
                long inner = source.type().stride(axis);
                long size = source.type().size(axis);
                long count = indices.type().count();
                yield Optional.of(index -> {
                    long row = (long) at(indices, index / inner % count);
                    return row >= 0 && row < size ? (index / inner / count * size + row) * inner + index % inner : -1;
                });
            }
            case Operation.Extract(Value source, List<Value> indices)
            when indices.stream().allMatch(this::has) -> {
                long offset = IntStream.range(0, indices.size())
                        .mapToLong(axis -> ((long) at(indices.get(axis), 0))
                                * source.type().stride(axis))
                        .sum();
                yield Optional.of(
                        index -> offset >= 0 && offset + index < source.type().count() ? offset + index : -1);
            }
            default -> Optional.empty();
        };
    }

    private static LongUnaryOperator source(Operation.View view, TensorType result) {
        TensorType operand = view.operand().type();
        LongUnaryOperator position = evaluator(view.position(), result);
        List<LongPredicate> inside = IntStream.range(0, view.outside().isEmpty() ? 0 : operand.rank())
                .<LongPredicate>mapToObj(axis -> {
                    LongUnaryOperator subscript = evaluator(view.subscripts().get(axis), result);
                    return index -> Long.compareUnsigned(subscript.applyAsLong(index), operand.size(axis)) < 0;
                })
                .toList();
        LongPredicate all = inside.stream().reduce(_ -> true, LongPredicate::and);
        return index -> all.test(index) ? position.applyAsLong(index) : -1;
    }

    /** From a row-major position in a view's result. */
    private static LongUnaryOperator evaluator(Subscript subscript, TensorType result) {
        long[] steps =
                IntStream.range(0, result.rank()).mapToLong(subscript::step).toArray();
        return index -> {
            long at = subscript.offset().fixed();
            for (int axis = 0; axis < steps.length; axis++) {
                at += steps[axis] == 0 ? 0 : index / result.stride(axis) % result.size(axis) * steps[axis];
            }
            return at;
        };
    }
}
