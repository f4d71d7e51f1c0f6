package dev.hone.codegen.fusion;

import dev.hone.codegen.controlflow.IndexCheck;
import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Load;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Subscript;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Folds the operations that feed a stage into one formula, as far back as the values that lie in memory. Its methods
 * return the number of a term.
 */
final class FormulaBuilder {
    /** Past this many element-wise operations the rest is left to other stages, which bounds compile time. */
    static final int MAX_OPERATIONS = 256;

    /** Likewise for a chain of steps of any kind, which bounds recursion. */
    private static final int MAX_DEPTH = 160;

    private record Use(Value value, Index position) {}

    private final ValueDefinitions definitions;
    private final Set<Value> stored;
    private final List<Formula.Term> terms = new ArrayList<>();
    private final Map<Use, Integer> known = new HashMap<>();
    private int operations;
    private boolean divisionsPay;
    private int depth;

    /** A value that turns out not to fold is added to {@code stored}. */
    FormulaBuilder(ValueDefinitions definitions, Set<Value> stored) {
        this.definitions = definitions;
        this.stored = stored;
    }

    Formula formula(int result) {
        return new Formula(terms).computing(result);
    }

    /** The element at a row-major position of a value, which may be read from memory. */
    int read(Value value, Index position) {
        Use use = new Use(value, position);
        Integer term = known.get(use);
        if (term == null) {
            boolean computes = definitions.operation(value).orElse(null) instanceof Operation.Apply;
            boolean folds =
                    !stored.contains(value) && depth < MAX_DEPTH && (!computes || operations++ < MAX_OPERATIONS);
            depth++;
            term = definitions
                    .step(value)
                    .filter(_ -> folds || definitions.isInvariant(value))
                    .flatMap(step -> compute(step, position))
                    .orElseGet(() -> load(Load.at(value, position)));
            depth--;
            known.put(use, term);
        }
        return term;
    }

    /** Likewise for an operand of a matmul. */
    int readFactor(Value operand, Index position) {
        divisionsPay = Dequantization.gives(operand, definitions);
        return read(operand, position);
    }

    /** An element of a step's result, from its operands. Empty if it is better read from memory. */
    Optional<Integer> compute(Step.Define step, Index position) {
        TensorType type = step.result().type();
        // A division in the innermost loop turns vector loads into gathers, so only a window or a
        // dequantization is worth one.
        Optional<List<Index>> affine = Optional.of(position.unflatten(type.extents()))
                .filter(indices -> divisionsPay || indices.stream().noneMatch(Index::divides));
        return switch (step.operation()) {
            case Operation.Constant _ ->
                definitions.uniform(step.result()).map(scalar -> add(new Formula.Literal(type.element(), scalar)));
            case Operation.Apply(ScalarOp function, List<Value> operands)
            when function == ScalarOp.POW && smallExponent(operands.getLast()) > 0 ->
                Optional.of(power(read(operands.getFirst(), position), smallExponent(operands.getLast())));
            case Operation.Apply(ScalarOp function, List<Value> operands) ->
                Optional.of(apply(
                        type.element(),
                        function,
                        operands.stream()
                                .map(operand -> read(operand, position))
                                .toList()));
            case Operation.Reshape(Value operand) -> Optional.of(read(operand, position));
            case Operation.Splat(Value scalar) -> Optional.of(read(scalar, Index.ZERO));
            case Operation.ExtentValue(Extent extent) -> Optional.of(add(new Formula.Coordinate(Index.of(extent))));
            case Operation.Iota(int axis) -> affine.map(at -> add(new Formula.Coordinate(at.get(axis))));
            case Operation.View view
            when view.isWindow() && (affine.isPresent() || !view.isPadding(type)) ->
                Optional.of(window(view, position.unflatten(type.extents())));
            case Operation.View view -> affine.map(at -> read(view.operand(), subscripts(view, at)));
            case Operation.Slice(Value source, int axis, Value _) ->
                affine.map(at -> {
                    List<Index> moved = new ArrayList<>(at);
                    moved.set(axis, at.get(axis).plus(indices(step).getFirst()));
                    return read(source, moved);
                });
            case Operation.Gather gather -> gather(gather, IndexCheck.of(step).getFirst(), position);
            case Operation.Extract(Value source, List<Value> _) ->
                Optional.of(read(source, start(step, source).plus(position)));
            case Operation.Reduce _,
                    Operation.AlongAxis _,
                    Operation.Matmul _,
                    Operation.Concat _,
                    Operation.Insert _ -> Optional.empty();
        };
    }

    /** A window reads memory, but looks through a padding with its own outside value, through a reshape, and into a part. */
    private int window(Operation.View view, List<Index> coordinates) {
        Value source = view.operand();
        List<Index> indices = subscripts(view, coordinates);
        Optional<Scalar> outside = view.outside();
        while (!stored.contains(source)
                && definitions.operation(source).orElse(null) instanceof Operation.View inner
                && inner.isPadding(source.type())
                && (outside.isEmpty() || outside.equals(inner.outside()))) {
            source = inner.operand();
            indices = subscripts(inner, indices);
            outside = inner.outside();
        }
        List<Extent> shape = source.type().extents();
        while (!stored.contains(source)
                && definitions.operation(source).orElse(null) instanceof Operation.Reshape(Value operand)) {
            source = operand;
        }
        Value operand = source;
        Window window = new Window(shape, indices, outside);
        return load(inPlace(operand, window, MAX_DEPTH).orElseGet(() -> window.on(operand)));
    }

    /** Indices into a value under some shape of as many elements. */
    private record Window(List<Extent> shape, List<Index> indices, Optional<Scalar> outside) {
        Load on(Value source) {
            return Load.of(source, shape, indices, outside);
        }
    }

    /** The load from a tensor that is in memory anyway, if a value is a part of one and needs no padding of its own. */
    private Optional<Load> inPlace(Value value, Window window, int steps) {
        Step.Define step = definitions.step(value).orElse(null);
        if (step == null || stored.contains(value)) {
            return Optional.of(window.on(value));
        }
        List<Extent> shape = new ArrayList<>(window.shape);
        List<Index> indices = new ArrayList<>(window.indices);
        switch (steps == 0 ? null : step.operation()) {
            case Operation.Reshape _ -> {}
            case Operation.Extract(Value source, List<Value> leading) -> {
                shape.addAll(0, source.type().extents().subList(0, leading.size()));
                indices.addAll(0, indices(step));
            }
            case Operation.Slice(Value source, int axis, Value _)
            when shape.equals(value.type().extents()) && indices.get(axis).isWithin(shape.get(axis)) -> {
                shape.set(axis, source.type().extent(axis));
                indices.set(axis, indices.get(axis).plus(indices(step).getFirst()));
            }
            case null, default -> {
                return Optional.empty();
            }
        }
        return inPlace(step.operands().getFirst(), new Window(shape, indices, window.outside), steps - 1);
    }

    /** Where the part of a tensor that a step's indices select begins. */
    Index start(Step.Define step, Value tensor) {
        return Index.flatten(
                Stream.concat(indices(step).stream(), Stream.generate(() -> Index.ZERO))
                        .limit(tensor.type().rank())
                        .toList(),
                tensor.type().extents());
    }

    int apply(ElementType type, ScalarOp function, List<Integer> operands) {
        return add(new Formula.Apply(type, function, operands));
    }

    private Optional<Integer> gather(Operation.Gather gather, IndexCheck check, Index position) {
        List<Extent> extents = gather.merged();
        List<Index> at = position.unflatten(extents);
        if (!divisionsPay && at.stream().anyMatch(Index::divides)) {
            return Optional.empty();
        }
        Index row = at.getFirst().times(check.last().plus(1)).plus(index(check, at.get(1)));
        return Optional.of(read(gather.source(), row.times(extents.getLast()).plus(at.getLast())));
    }

    private List<Index> indices(Step.Define step) {
        return IndexCheck.of(step).stream()
                .map(check -> index(check, Index.ZERO))
                .toList();
    }

    private Index index(IndexCheck check, Index position) {
        Index index = new RunTimeIndices(definitions).index(check, position);
        index.atoms()
                .filter(Index.Dynamic.class::isInstance)
                .forEach(atom -> stored.add(((Index.Dynamic) atom).source()));
        return index;
    }

    private static List<Index> subscripts(Operation.View view, List<Index> coordinates) {
        List<Index> indices = new ArrayList<>();
        for (Subscript subscript : view.subscripts()) {
            indices.add(IntStream.range(0, coordinates.size())
                    .mapToObj(axis -> coordinates.get(axis).times(subscript.step(axis)))
                    .reduce(Index.of(subscript.offset()), Index::plus));
        }
        return indices;
    }

    private int read(Value value, List<Index> indices) {
        return read(value, Index.flatten(indices, value.type().extents()));
    }

    private int load(Load load) {
        stored.add(load.source());
        return add(load);
    }

    private int add(Formula.Term term) {
        terms.add(term);
        return terms.size() - 1;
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
                : apply(terms.get(base).type(), ScalarOp.MULTIPLY, List.of(power(base, exponent - 1), base));
    }
}
