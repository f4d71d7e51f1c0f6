package dev.hone.tuner.domain;

import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.DoublePredicate;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Finds the elements of a tensor function's parameters that can reach no result, by going backward from the results
 * through slices, indices, masks and loops that constants decide. Whatever it cannot follow counts as used.
 */
final class UnusedElements {
    /** About how many elements it may look at, which takes a few seconds. */
    private long budget = 1 << 26;

    private final KnownValues known;

    /** By a value's id. One that is in neither is not needed at all. */
    private final Set<Integer> whole = new HashSet<>();

    private final Map<Integer, BitSet> parts = new HashMap<>();

    private UnusedElements(Graph graph) {
        known = new KnownValues(graph);
    }

    /** By the input that feeds each parameter. */
    static Map<Integer, BitSet> of(Graph graph, List<Integer> arguments) {
        UnusedElements analysis = new UnusedElements(graph);
        graph.body().results().forEach(analysis::need);
        analysis.visit(graph.body());
        Map<Integer, BitSet> unused = new TreeMap<>();
        for (int index = 0; index < arguments.size(); index++) {
            Value value = graph.parameters().get(index).value();
            if (!analysis.whole.contains(value.id()) && isSmall(value)) {
                BitSet elements = analysis.part(value);
                elements.flip(0, (int) value.type().count());
                unused.put(arguments.get(index), elements);
            }
        }
        return unused;
    }

    private static boolean isSmall(Value value) {
        return value.type().count() <= Integer.MAX_VALUE;
    }

    private void need(Value value) {
        whole.add(value.id());
    }

    private BitSet part(Value value) {
        return parts.computeIfAbsent(value.id(), _ -> new BitSet());
    }

    private void visit(Block block) {
        for (Step step : block.steps().reversed()) {
            switch (step) {
                case Step.Define define -> define(define.result(), define.operation());
                case Step.Branch branch -> {
                    need(branch.condition());
                    Stream.of(branch.whenTrue(), branch.whenFalse())
                            .skip(known.has(branch.condition()) && known.at(branch.condition(), 0) == 0 ? 1 : 0)
                            .limit(known.has(branch.condition()) ? 1 : 2)
                            .forEach(this::visitWhole);
                }
                case Step.Loop loop -> loop(loop);
                case Step.Print _, Step.Check _ -> {}
            }
        }
    }

    private void visitWhole(Block block) {
        block.results().forEach(this::need);
        visit(block);
    }

    private void loop(Step.Loop loop) {
        loop.operands().forEach(this::need);
        boolean counted = known.has(loop.start()) && known.has(loop.end());
        long start = counted ? (long) known.at(loop.start(), 0) : 0;
        long end = counted ? (long) known.at(loop.end(), 0) : 0;
        if (counted && spend((double) (end - start) * loop.body().allSteps().count() * 4)) {
            for (long index = start; index < end; index++) {
                known.count(loop.index(), index);
                visitWhole(loop.body());
            }
            known.forget(loop.index());
        } else {
            visitWhole(loop.body());
        }
    }

    private boolean spend(double work) {
        boolean affordable = work <= budget;
        budget -= affordable ? (long) Math.max(0, work) : 0;
        return affordable;
    }

    /** What was needed of the result is forgotten, since a loop defines it anew. */
    private void define(Value result, Operation operation) {
        boolean all = whole.remove(result.id());
        BitSet some = parts.remove(result.id());
        if (!all && (some == null || some.isEmpty())) {
            return;
        }
        long count = result.type().count();
        for (int position = 0; position < operation.operands().size(); position++) {
            Value operand = operation.operands().get(position);
            Optional<LongUnaryOperator> source = whole.contains(operand.id()) || !isSmall(operand) || !isSmall(result)
                    ? Optional.empty()
                    : selection(operation, position, result)
                            .or(() -> all ? Optional.empty() : known.source(operation, result.type()));
            if (source.isPresent() && !known.has(operand) && spend((double) count)) {
                BitSet needed = part(operand);
                LongStream wanted = all || some == null
                        ? LongStream.range(0, count)
                        : some.stream().asLongStream();
                wanted.map(source.get()).filter(index -> index >= 0).forEach(index -> needed.set((int) index));
            } else {
                need(operand);
            }
        }
    }

    /** A view whose steps are all 1 reads its operand from end to end. */
    private static boolean skips(Operation.View view) {
        return view.subscripts().stream()
                .flatMap(subscript -> subscript.steps().values().stream())
                .anyMatch(step -> Math.abs(step) > 1);
    }

    /** For an operation that may leave elements of an operand out: the one that each result takes, or -1. */
    private Optional<LongUnaryOperator> selection(Operation operation, int position, Value result) {
        List<Value> operands = operation.operands();
        if (operation instanceof Operation.Slice
                || operation instanceof Operation.Gather
                || operation instanceof Operation.Extract
                || (operation instanceof Operation.View view && skips(view))) {
            return known.source(operation, result.type()).filter(_ -> position == 0);
        }
        if (!(operation instanceof Operation.Apply apply)) {
            return Optional.empty();
        }
        Value decider = operands.get(apply.function() == ScalarOp.SELECT || position > 0 ? 0 : operands.size() - 1);
        Optional<DoublePredicate> passes = switch (apply.function()) {
            case SELECT -> Optional.of(condition -> (condition != 0) == (position == 1));
            case MULTIPLY -> Optional.of(factor -> factor != 0);
            case ADD -> Optional.of(Double::isFinite);
            default -> Optional.empty();
        };
        return passes.filter(_ -> known.has(decider) && !known.isUniform(decider))
                .map(test -> index -> test.test(known.at(decider, index)) ? index : -1);
    }
}
