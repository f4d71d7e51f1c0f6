package dev.hone.codegen.fusion;

import static dev.hone.model.ElementType.BOOL;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;

import dev.hone.codegen.controlflow.FreshValues;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Subscript;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * Writes an argmax or an argmin as two plain reductions, which are vectorised, split and fused by rows like any others.
 * The second finds what the first did, because a value that is computed in two stages is the same in both.
 *
 * <pre>
 * i = argmax(x)   to   m = max(x)
 *                      i = min(where(x == m or x != x, iota, n - 1))
 * </pre>
 */
final class ArgReduceExpansion {
    private final FreshValues fresh;

    private ArgReduceExpansion(Graph graph) {
        fresh = new FreshValues(graph);
    }

    static Graph expand(Graph graph) {
        return graph.withBody(new ArgReduceExpansion(graph).expand(graph.body()));
    }

    private Block expand(Block block) {
        List<Step> steps = new ArrayList<>();
        for (Step step : block.steps()) {
            if (step instanceof Step.Define define && define.operation() instanceof Operation.ArgReduce search) {
                new Replacement(define, steps).write(search);
            } else {
                steps.add(step.mapBlocks(this::expand));
            }
        }
        return new Block(List.copyOf(steps), block.results());
    }

    private final class Replacement {
        private final Step.Define original;
        private final List<Step> steps;

        Replacement(Step.Define original, List<Step> steps) {
            this.original = original;
            this.steps = steps;
        }

        void write(Operation.ArgReduce search) {
            TensorType all = search.operand().type();
            long last = all.extent(search.axis()).max() - 1;
            // A vector holds twice as many i32, and x86 has no minimum of i64 before AVX-512.
            ElementType narrow = last <= Integer.MAX_VALUE ? I32 : I64;
            Value positions =
                    apply(narrow, ScalarOp.CAST, define(all.withElement(I64), new Operation.Iota(search.axis())));
            Value otherwise = define(positions.type(), new Operation.Constant(List.of(new Scalar.Int(last))));
            Value marked = apply(narrow, ScalarOp.SELECT, isExtreme(search), positions, otherwise);
            Value first = reduce(ScalarOp.MIN, marked, search.axis());
            steps.add(new Step.Define(
                    original.result(),
                    new Operation.Apply(ScalarOp.CAST, List.of(first)),
                    original.origin(),
                    original.call()));
        }

        /** A NaN makes the extremum NaN, which nothing equals. */
        private Value isExtreme(Operation.ArgReduce search) {
            Value x = search.operand();
            Value extremum = reduce(search.function(), x, search.axis());
            List<Subscript> kept = IntStream.range(0, x.type().rank())
                    .filter(axis -> axis != search.axis())
                    .mapToObj(Subscript::of)
                    .toList();
            Value repeated = define(x.type(), new Operation.View(extremum, kept, Optional.empty()));
            Value equal = apply(BOOL, ScalarOp.EQUAL, x, repeated);
            return x.type().element().isFloat()
                    ? apply(BOOL, ScalarOp.OR, equal, apply(BOOL, ScalarOp.NOT_EQUAL, x, x))
                    : equal;
        }

        private Value reduce(ScalarOp function, Value operand, int axis) {
            return define(
                    original.result().type().withElement(operand.type().element()),
                    new Operation.Reduce(function, operand, OptionalInt.of(axis)));
        }

        private Value apply(ElementType result, ScalarOp function, Value... operands) {
            return define(operands[0].type().withElement(result), new Operation.Apply(function, List.of(operands)));
        }

        private Value define(TensorType type, Operation operation) {
            Value value = fresh.next(type);
            steps.add(new Step.Define(value, operation, original.origin(), original.call()));
            return value;
        }
    }
}
