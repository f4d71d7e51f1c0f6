package dev.hone.codegen.fusion;

import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes each operation as a structured stage. */
final class StageBuilder {
    /** A hand-written product with fewer rows or columns is as fast as a reduction, which fuses more freely. */
    private static final int MIN_MATMUL_SIDE = 8;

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
            case Operation.ArgReduce _ -> throw new IllegalArgumentException(step + " is not expanded");
            case Operation.Cumsum(Value operand, int axis) ->
                LoopNest.scan(type.shape(), axis, reading(operand)).collapsed();
            case Operation.Concat(Value first, Value second, int axis) ->
                new Stage.Pieces(List.of(
                        piece(first, Index.flatten(Index.counters(first.type().shape()), type.shape())),
                        piece(
                                second,
                                Index.flatten(Index.counters(second.type().shape()), type.shape())
                                        .plus(first.type().size(axis) * type.stride(axis)))));
            case Operation.Insert(Value target, List<Value> _, Value part) ->
                new Stage.Pieces(List.of(piece(
                        part,
                        builder.start(step, target)
                                .plus(Index.rowMajor(part.type().shape())))));
            case Operation.Constant _,
                    Operation.Iota _,
                    Operation.Apply _,
                    Operation.Splat _,
                    Operation.Reshape _,
                    Operation.View _,
                    Operation.Slice _,
                    Operation.Gather _,
                    Operation.Extract _ -> {
                Index position = Index.rowMajor(type.shape());
                Formula formula =
                        builder.formula(builder.compute(step, position).orElseThrow());
                yield LoopNest.elementwise(type.shape(), formula, position).collapsed();
            }
        };
    }

    /** {@code out[batch..., m, n] += left[batch..., m, k] * right[batch..., k, n]} */
    private static LoopNest product(Operation.Matmul matmul, TensorType type, FormulaBuilder builder) {
        List<Long> left = matmul.left().type().shape();
        List<Long> extents =
                Stream.concat(left.stream(), Stream.of(type.shape().getLast())).toList();
        List<Index> right = new ArrayList<>(Index.counters(extents));
        right.remove(left.size() - 2);
        List<Integer> factors = List.of(
                builder.readFactor(matmul.left(), Index.rowMajor(left)),
                builder.readFactor(
                        matmul.right(),
                        Index.flatten(right, matmul.right().type().shape())));
        return LoopNest.reduction(
                extents,
                List.of(left.size() - 1),
                builder.formula(builder.apply(type.element(), ScalarOp.MULTIPLY, factors)),
                ScalarOp.ADD);
    }

    private Stage reduction(Operation.Reduce reduce) {
        TensorType operand = reduce.operand().type();
        LoopNest nest = LoopNest.reduction(
                operand.shape(),
                IntStream.range(0, operand.rank())
                        .filter(reduce::reduces)
                        .boxed()
                        .toList(),
                reading(reduce.operand()),
                reduce.function());
        // Matmul's emitters add in 32 bits or more, and give halves to matrix cores, which only a matmul's tolerance
        // allows.
        return MatmulPattern.find(nest)
                .filter(matmul -> Math.min(matmul.rows(), matmul.columns()) >= MIN_MATMUL_SIDE
                        && operand.element().bytes() >= Integer.BYTES
                        && !hasHalves)
                .map(Stage.class::cast)
                .orElseGet(nest::collapsed);
    }

    private LoopNest piece(Value value, Index output) {
        return LoopNest.elementwise(value.type().shape(), reading(value), output)
                .collapsed();
    }

    /** Over a loop for each of its axes. */
    private Formula reading(Value value) {
        FormulaBuilder builder = new FormulaBuilder(definitions, stored);
        return builder.formula(builder.read(value, Index.rowMajor(value.type().shape())));
    }
}
