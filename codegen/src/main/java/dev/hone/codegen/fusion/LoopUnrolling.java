package dev.hone.codegen.fusion;

import com.google.common.collect.Streams;
import com.google.common.math.LongMath;
import dev.hone.codegen.controlflow.FreshValues;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.InlinedCall;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.source.Span;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Writes out short loops with constant bounds, so that their iterations fuse. What depends only on the counters becomes
 * a constant. A loop that cannot be written out whole stays, and the loops inside it are then tried.
 *
 * <pre>
 * for i in 0..2 { y = y + slice(x, 0, 2 * i, n) }   to   y1 = y + slice(x, 0, 0, n); y2 = y1 + slice(x, 0, 2, n)
 * </pre>
 */
final class LoopUnrolling {
    private static final int MAX_ITERATIONS = 64;

    /** Of any kind, in all iterations of one nest. */
    private static final int MAX_STEPS = 2048;

    /** Element-wise ones, which must fit one formula together with what follows the loop. */
    private static final int MAX_OPERATIONS = FormulaBuilder.MAX_OPERATIONS * 3 / 4;

    /** What a division or a math function counts as. Its code is long, and a loop of many is not bound by memory. */
    private static final int COSTLY = 8;

    /** Operations that end a formula. Past as many as a 3 x 3 window has taps, a loop's one copy of them is better. */
    private static final int MAX_STAGES = 9;

    /** The steps that may still be tried, in all loops of the function. */
    private int budget = 100_000;

    private final FreshValues fresh;
    private final KnownScalars known = new KnownScalars();

    /** The values that stand for those of the loops that have been written out. */
    private final Map<Value, Value> replacements = new HashMap<>();

    private LoopUnrolling(Graph graph) {
        fresh = new FreshValues(graph);
    }

    static Graph unroll(Graph graph) {
        return graph.withBody(new LoopUnrolling(graph).rewrite(graph.body()));
    }

    private Block rewrite(Block block) {
        List<Step> steps = new ArrayList<>();
        for (Step step : block.steps()) {
            Nest nest = new Nest();
            if (step instanceof Step.Loop loop && nest.unroll(loop)) {
                steps.addAll(nest.steps);
                loop.results().forEach(result -> replacements.put(result, nest.copy(result)));
            } else {
                if (step instanceof Step.Define define) {
                    known.add(define);
                }
                steps.add(step.mapOperands(this::replacement).mapBlocks(this::rewrite));
            }
        }
        return new Block(
                List.copyOf(steps),
                block.results().stream().map(this::replacement).toList());
    }

    private Value replacement(Value value) {
        return replacements.getOrDefault(value, value);
    }

    /** One attempt to write a loop out, with all that it holds. Its methods return whether that has worked so far. */
    private final class Nest {
        private record Expression(Operation operation, TensorType type) {}

        private final List<Step> steps = new ArrayList<>();
        private final Map<Value, Value> copies = new HashMap<>();

        /** What is the same in several iterations is computed once. */
        private final Map<Expression, Value> computed = new HashMap<>();

        private final Map<Value, Operation> operations = new HashMap<>();
        private int visited;
        private int elementwise;
        private int stages;

        boolean unroll(Step.Loop loop) {
            if (!(known.scalar(copy(loop.start())).orElse(null) instanceof Scalar.Int(long start)
                    && known.scalar(copy(loop.end())).orElse(null) instanceof Scalar.Int(long end)
                    && LongMath.saturatedSubtract(end, start) <= MAX_ITERATIONS)) {
                return false;
            }
            List<Value> state = copies(loop.initial());
            for (long index = start; index < end; index++) {
                bind(loop.carried(), state);
                define(
                        loop.index(),
                        new Operation.Constant(List.of(new Scalar.Int(index))),
                        Span.NOWHERE,
                        Optional.empty());
                if (!spend() || !inline(loop.body())) {
                    return false;
                }
                state = copies(loop.body().results());
            }
            bind(loop.results(), state);
            return true;
        }

        private boolean inline(Block block) {
            for (Step step : block.steps()) {
                if (!spend() || !inline(step)) {
                    return false;
                }
            }
            return true;
        }

        /** Nothing fuses across an assignment to a part, a print, or a branch that is taken at run time. */
        private boolean inline(Step step) {
            return switch (step) {
                case Step.Define define when define.operation() instanceof Operation.Insert -> false;
                case Step.Define define -> {
                    Operation operation = known.fold(
                            define.operation().mapOperands(this::copy),
                            define.result().type());
                    define(define.result(), operation, define.origin(), define.call());
                    yield elementwise <= MAX_OPERATIONS && stages <= MAX_STAGES;
                }
                case Step.Loop loop -> unroll(loop);
                case Step.Branch branch -> {
                    Optional<Block> arm = known.scalar(copy(branch.condition()))
                            .map(taken -> taken.equals(new Scalar.Bool(true)) ? branch.whenTrue() : branch.whenFalse());
                    if (arm.isEmpty() || !inline(arm.get())) {
                        yield false;
                    }
                    bind(branch.results(), copies(arm.get().results()));
                    yield true;
                }
                case Step.Print _, Step.Check _ -> false;
            };
        }

        private void define(Value original, Operation operation, Span origin, Optional<InlinedCall> call) {
            copies.put(original, computed.computeIfAbsent(new Expression(operation, original.type()), _ -> {
                Step.Define step = new Step.Define(fresh.next(original.type()), operation, origin, call);
                steps.add(step);
                known.add(step);
                operations.put(step.result(), operation);
                if (operation instanceof Operation.Apply apply) {
                    elementwise += apply.function().isCostly() ? COSTLY : 1;
                }
                stages += endsFormula(operation) ? 1 : 0;
                return step.result();
            }));
        }

        private boolean endsFormula(Operation operation) {
            return switch (operation) {
                case Operation.View view ->
                    view.isWindow() && operations.get(view.operand()) instanceof Operation.Apply;
                case Operation.Concat _ -> true;
                case Operation.Apply _, Operation.Movement _ -> false;
                default -> true;
            };
        }

        private boolean spend() {
            return ++visited <= MAX_STEPS && budget > 0 && --budget > 0;
        }

        private void bind(List<Value> originals, List<Value> values) {
            Streams.forEachPair(originals.stream(), values.stream(), copies::put);
        }

        private List<Value> copies(List<Value> values) {
            return values.stream().map(this::copy).toList();
        }

        Value copy(Value value) {
            return copies.getOrDefault(value, replacement(value));
        }
    }
}
