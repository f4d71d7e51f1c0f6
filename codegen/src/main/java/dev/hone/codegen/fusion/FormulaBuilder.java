package dev.hone.codegen.fusion;

import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.StridedLayout;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Folds the operations that feed a stage into one formula, as far back as the values that lie in memory. */
final class FormulaBuilder {
    /** Past this many operations the rest is left to another stage, which bounds compile time and recursion. */
    private static final int MAX_OPERATIONS = 160;

    private record Use(Value value, StridedLayout layout) {}

    private final ValueDefinitions definitions;
    private final Set<Value> stored;
    private final List<Long> extents;
    private final List<Formula.Term> terms = new ArrayList<>();
    private final Map<Use, Integer> known = new HashMap<>();
    private int operations;

    /** A value that turns out not to fold is added to {@code stored}. */
    FormulaBuilder(ValueDefinitions definitions, Set<Value> stored, List<Long> extents) {
        this.definitions = definitions;
        this.stored = stored;
        this.extents = extents;
    }

    /** The formula for a value that may itself be read from memory. */
    Formula reading(Value value, StridedLayout layout) {
        read(value, layout);
        return new Formula(List.copyOf(terms));
    }

    /** The formula that computes a value, whose own axes are the loops. */
    Formula computing(Value value, StridedLayout layout) {
        if (fold(value, layout).isEmpty()) {
            throw new IllegalArgumentException(value + " is not element-wise");
        }
        return new Formula(List.copyOf(terms));
    }

    private int read(Value value, StridedLayout layout) {
        Use use = new Use(value, layout);
        Integer term = known.get(use);
        if (term == null) {
            boolean folds = !stored.contains(value) && operations++ < MAX_OPERATIONS;
            term = (folds || definitions.uniform(value).isPresent() ? fold(value, layout) : Optional.<Integer>empty())
                    .orElseGet(() -> load(value, layout));
            known.put(use, term);
        }
        return term;
    }

    private int load(Value value, StridedLayout layout) {
        stored.add(value);
        return add(new Formula.Load(value, layout));
    }

    private int add(Formula.Term term) {
        terms.add(term);
        return terms.size() - 1;
    }

    private Optional<Integer> fold(Value value, StridedLayout layout) {
        TensorType type = value.type();
        Optional<List<StridedLayout>> coordinates = layout.coordinates(type, extents);
        return definitions.operation(value).flatMap(operation -> switch (operation) {
            case Operation.Constant _ ->
                definitions.uniform(value).map(scalar -> add(new Formula.Literal(type.element(), scalar)));
            case Operation.Apply(ScalarOp function, List<Value> operands)
            when function == ScalarOp.POW && smallExponent(operands.getLast()) > 0 ->
                Optional.of(power(read(operands.getFirst(), layout), smallExponent(operands.getLast())));
            case Operation.Apply(ScalarOp function, List<Value> operands) -> {
                List<Integer> arguments =
                        operands.stream().map(operand -> read(operand, layout)).toList();
                yield Optional.of(add(new Formula.Apply(type.element(), function, arguments)));
            }
            case Operation.Reshape(Value operand) -> Optional.of(read(operand, layout));
            case Operation.Splat(Value scalar) -> Optional.of(read(scalar, StridedLayout.fixed(extents.size())));
            case Operation.Iota(int axis) -> coordinates.map(at -> add(new Formula.Coordinate(at.get(axis))));
            case Operation.Broadcast(Value operand, int axis) ->
                coordinates.map(at -> move(operand, 0, at, own -> own == axis ? -1 : own > axis ? own - 1 : own));
            case Operation.Transpose(Value operand, List<Integer> permutation) ->
                coordinates.map(at -> move(operand, 0, at, permutation::get));
            case Operation.Slice(Value source, int axis, Value start) ->
                coordinates.map(at -> move(source, distance(source, axis, start), at, own -> own));
            case Operation.Extract(Value source, List<Value> indices) -> {
                long offset = IntStream.range(0, indices.size())
                        .mapToLong(axis -> distance(source, axis, indices.get(axis)))
                        .sum();
                yield Optional.of(read(source, layout.plus(offset)));
            }
            case Operation.Reduce _, Operation.Matmul _, Operation.Patches _, Operation.Concat _, Operation.Insert _ ->
                Optional.empty();
        });
    }

    /** The exponent if it is 2, 3 or 4 everywhere, and otherwise 0. Higher powers would round too often. */
    private int smallExponent(Value exponent) {
        return IntStream.of(2, 3, 4)
                .filter(small -> definitions.uniform(exponent).equals(Optional.of(new Scalar.Real(small))))
                .findFirst()
                .orElse(0);
    }

    private int power(int base, int exponent) {
        return exponent == 1
                ? base
                : add(new Formula.Apply(
                        terms.get(base).type(), ScalarOp.MULTIPLY, List.of(power(base, exponent - 1), base)));
    }

    /** Reads a source whose axis {@code sourceAxis(i)}, if it is not negative, has the i-th coordinate. */
    private int move(Value source, long offset, List<StridedLayout> coordinates, UnaryOperator<Integer> sourceAxis) {
        StridedLayout layout = StridedLayout.fixed(extents.size()).plus(offset);
        for (int axis = 0; axis < coordinates.size(); axis++) {
            int other = sourceAxis.apply(axis);
            if (other >= 0) {
                layout = layout.plus(coordinates.get(axis), source.type().stride(other));
            }
        }
        return read(source, layout);
    }

    private long distance(Value source, int axis, Value index) {
        return definitions.index(index, Long.MAX_VALUE).orElseThrow()
                * source.type().stride(axis);
    }
}
