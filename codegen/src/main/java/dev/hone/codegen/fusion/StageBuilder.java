package dev.hone.codegen.fusion;

import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Reducer;
import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes each operation as a structured stage. */
final class StageBuilder {
    /** A hand-written product with fewer rows or columns is as fast as a reduction, which fuses more freely. */
    private static final int MIN_MATMUL_SIDE = 8;

    /** Of one concatenation. It bounds compile time and recursion. */
    private static final int MAX_PIECES = 16;

    private final ValueDefinitions definitions;
    private final Set<Value> stored;

    private final boolean hasHalves;

    /** A value that a stage turns out to need in memory is added to {@code stored}. */
    StageBuilder(Graph graph, ValueDefinitions definitions, Set<Value> stored) {
        this.definitions = definitions;
        this.stored = stored;
        hasHalves = graph.body()
                .allSteps()
                .flatMap(step -> step.operands().stream())
                .anyMatch(value -> value.type().element().isHalf());
    }

    Stage stage(Step.Define step) {
        TensorType type = step.result().type();
        FormulaBuilder builder = new FormulaBuilder(definitions, stored);
        return switch (step.operation()) {
            case Operation.Matmul matmul ->
                MatmulPattern.find(product(matmul, type, builder)).orElseThrow();
            case Operation.Reduce reduce -> reduction(reduce);
            case Operation.ArgReduce search -> search(search, type);
            case Operation.Cumsum(Value operand, int axis) ->
                LoopNest.scan(type.extents(), axis, reading(operand, type.extents()))
                        .collapsed();
            case Operation.Concat concat -> new Stage.Pieces(pieces(concat, type, Extent.ZERO, MAX_PIECES));
            case Operation.Insert(Value target, List<Value> _, Value part) ->
                new Stage.Pieces(List.of(piece(
                        part,
                        builder.start(step, target)
                                .plus(Index.rowMajor(part.type().extents())))));
            case Operation.Constant _,
                    Operation.Iota _,
                    Operation.ExtentValue _,
                    Operation.Apply _,
                    Operation.Splat _,
                    Operation.Reshape _,
                    Operation.View _,
                    Operation.Slice _,
                    Operation.Gather _,
                    Operation.Extract _ -> {
                Index position = Index.rowMajor(type.extents());
                Formula formula =
                        builder.formula(builder.compute(step, position).orElseThrow());
                yield LoopNest.elementwise(type.extents(), formula, position).collapsed();
            }
        };
    }

    /** {@code out[batch..., m, n] += left[batch..., m, k] * right[batch..., k, n]} */
    private static LoopNest product(Operation.Matmul matmul, TensorType type, FormulaBuilder builder) {
        List<Extent> left = matmul.left().type().extents();
        List<Extent> extents = Stream.concat(
                        left.stream(), Stream.of(type.extents().getLast()))
                .toList();
        List<Index> right = new ArrayList<>(Index.counters(extents));
        right.remove(left.size() - 2);
        List<Integer> factors = List.of(
                builder.readFactor(matmul.left(), Index.rowMajor(left)),
                builder.readFactor(
                        matmul.right(),
                        Index.flatten(right, matmul.right().type().extents())));
        return LoopNest.reduction(
                extents,
                List.of(left.size() - 1),
                builder.formula(builder.apply(type.element(), ScalarOp.MULTIPLY, factors)),
                new Reducer.Fold(ScalarOp.ADD, type.element()));
    }

    private Stage reduction(Operation.Reduce reduce) {
        TensorType operand = reduce.operand().type();
        LoopNest nest = reduction(
                reduce.operand(),
                new Reducer.Fold(reduce.function(), operand.element()),
                operand.extents(),
                IntStream.range(0, operand.rank())
                        .filter(reduce::reduces)
                        .boxed()
                        .toList());
        // Matmul's emitters add in 32 bits or more, and give halves to matrix cores, which only a matmul's tolerance
        // allows.
        return MatmulPattern.find(nest)
                .filter(matmul ->
                        Math.min(matmul.rows().typical(), matmul.columns().typical()) >= MIN_MATMUL_SIDE
                                && operand.element().bytes() >= Integer.BYTES
                                && !hasHalves)
                .map(Stage.class::cast)
                .orElseGet(nest::collapsed);
    }

    private LoopNest search(Operation.ArgReduce search, TensorType type) {
        TensorType operand = search.operand().type();
        Extent terms = operand.extent(search.axis());
        if (terms.is(1)) {
            Formula zero = new Formula(List.of(new Formula.Literal(type.element(), new Scalar.Int(0))));
            return LoopNest.elementwise(type.extents(), zero, Index.rowMajor(type.extents()))
                    .collapsed();
        }
        Reducer reducer = Reducer.Search.among(terms, new Reducer.Fold(search.function(), operand.element()));
        return reduction(search.operand(), reducer, operand.extents(), List.of(search.axis()))
                .collapsed();
    }

    /** One reduced loop over all the taps of a window becomes a loop for each of its axes, so that no index divides. */
    private LoopNest reduction(Value operand, Reducer reducer, List<Extent> extents, List<Integer> reduced) {
        Formula formula = reading(operand, extents);
        for (int loop : reduced) {
            Extent extent = extents.get(loop);
            Index counter = Index.counters(extents).get(loop);
            Optional<Extent> inner = formula.indices()
                    .flatMap(Index::atoms)
                    .map(atom -> atom instanceof Index.Division division
                                    && division.dividend().equals(counter)
                            ? division.divisor()
                            : extent)
                    .filter(divisor -> !divisor.equals(extent) && extent.isMultipleOf(divisor))
                    .min(Comparator.comparingLong(Extent::max));
            if (inner.isPresent()) {
                List<Extent> split = new ArrayList<>(extents);
                split.set(loop, inner.get());
                split.add(loop, extent.wholeMultiples(inner.get()));
                return reduction(
                        operand,
                        reducer,
                        split,
                        IntStream.range(0, split.size())
                                .filter(each -> reduced.contains(each > loop ? each - 1 : each))
                                .boxed()
                                .toList());
            }
        }
        return LoopNest.reduction(extents, reduced, formula, reducer);
    }

    /**
     * The parts of a concatenation that starts at some position of a tensor. A part that is itself a concatenation, and
     * is not stored, gives its own parts.
     *
     * @param room how many parts there may be
     */
    private List<LoopNest> pieces(Operation.Concat concat, TensorType whole, Extent start, int room) {
        List<LoopNest> first = pieces(concat.first(), whole, start, room - 1);
        Extent seam = concat.first().type().extent(concat.axis()).times(whole.pitch(concat.axis()));
        return Stream.concat(
                        first.stream(), pieces(concat.second(), whole, start.plus(seam), room - first.size()).stream())
                .toList();
    }

    private List<LoopNest> pieces(Value part, TensorType whole, Extent start, int room) {
        if (room > 1
                && !stored.contains(part)
                && definitions.operation(part).orElse(null) instanceof Operation.Concat concat) {
            return pieces(concat, whole, start, room);
        }
        return List.of(piece(
                part,
                Index.flatten(Index.counters(part.type().extents()), whole.extents())
                        .plus(start)));
    }

    private LoopNest piece(Value value, Index output) {
        return LoopNest.elementwise(
                        value.type().extents(), reading(value, value.type().extents()), output)
                .collapsed();
    }

    /** Over loops that visit its elements in order. */
    private Formula reading(Value value, List<Extent> extents) {
        FormulaBuilder builder = new FormulaBuilder(definitions, stored);
        return builder.formula(builder.read(value, Index.rowMajor(extents)));
    }
}
