package dev.hone.codegen.fusion;

import dev.hone.codegen.controlflow.FreshValues;
import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Updates a tensor directly where a part of it is taken out, updated and put back, as a helper function for one layer of
 * a cache does. The updates may be in loops and branches.
 *
 * <pre>
 * part = t[i]                t[i, j] = v
 * part[j] = v          to    part = t[i]
 * t[i] = part
 * </pre>
 */
final class NestedUpdates {
    /** Of the operations that are followed back from an index. */
    private static final int MAX_DEPTH = 6;

    private final ValueDefinitions definitions;
    private final FreshValues fresh;

    /** The values that assignments, loops and branches give. */
    private final Set<Value> updated = new HashSet<>();

    private NestedUpdates(Graph graph) {
        definitions = new ValueDefinitions(graph);
        fresh = new FreshValues(graph);
    }

    static Graph flatten(Graph graph) {
        return graph.withBody(new NestedUpdates(graph).rewrite(graph.body()));
    }

    private Block rewrite(Block block) {
        List<Step> steps = new ArrayList<>();
        for (Step step : block.steps()) {
            if (!(step instanceof Step.Define define)) {
                steps.add(step.mapBlocks(this::rewrite));
                updated.addAll(step.results());
            } else if (define.operation() instanceof Operation.Insert insert) {
                if (!updated.contains(insert.part()) || !absorb(define, insert, steps)) {
                    steps.add(step);
                }
                updated.add(define.result());
            } else {
                steps.add(step);
            }
        }
        return new Block(List.copyOf(steps), block.results());
    }

    /** Rewrites the steps that update an assignment's part so that they give its result, if that can be done. */
    private boolean absorb(Step.Define putBack, Operation.Insert insert, List<Step> steps) {
        Set<Value> versions = new HashSet<>();
        Optional<Value> first = trace(steps, insert.part(), versions);
        if (!(first.flatMap(definitions::operation).orElse(null) instanceof Operation.Extract taken)
                || versions.isEmpty()
                || !taken.source().equals(insert.target())
                || !areEqual(taken.indices(), insert.indices(), MAX_DEPTH)) {
            return false;
        }
        int start = IntStream.range(0, steps.size())
                .filter(index -> !Collections.disjoint(steps.get(index).results(), versions))
                .findFirst()
                .orElseThrow();
        List<Step> affected = steps.subList(start, steps.size());
        // The whole tensor would be copied, to keep its old value for such a reader.
        if (reads(new Block(affected, List.of()), insert.target())) {
            return false;
        }
        Map<Value, Value> wholes = new HashMap<>(Map.of(first.get(), insert.target(), insert.part(), putBack.result()));
        versions.stream()
                .sorted(Comparator.comparingInt(Value::id))
                .forEachOrdered(version -> wholes.computeIfAbsent(
                        version, _ -> fresh.next(insert.target().type())));
        updated.addAll(wholes.values());
        List<Step> lifted = new Lifting(putBack, taken.indices(), versions, wholes).steps(affected);
        affected.clear();
        steps.addAll(lifted);
        return true;
    }

    private boolean areEqual(List<Value> some, List<Value> others, int depth) {
        return depth > 0
                && some.size() == others.size()
                && IntStream.range(0, some.size()).allMatch(axis -> areEqual(some.get(axis), others.get(axis), depth));
    }

    /** Whether two scalars are computed in the same way, as where an index is written out twice. */
    private boolean areEqual(Value one, Value other, int depth) {
        return one.equals(other)
                || (one.type().equals(other.type())
                        && switch (definitions.operation(one).orElse(null)) {
                            case Operation.Constant constant ->
                                definitions.operation(other).equals(Optional.of(constant));
                            case Operation.Apply apply ->
                                definitions.operation(other).orElse(null) instanceof Operation.Apply second
                                        && apply.function() == second.function()
                                        && areEqual(apply.operands(), second.operands(), depth - 1);
                            case null, default -> false;
                        });
    }

    private static boolean reads(Block block, Value value) {
        return block.allSteps()
                .anyMatch(step -> step.operands().contains(value)
                        || step.blocks().stream()
                                .anyMatch(inner -> inner.results().contains(value)));
    }

    /** The one value that some steps update to give {@code last}. The values on the way are added to {@code versions}. */
    private static Optional<Value> trace(List<Step> steps, Value last, Set<Value> versions) {
        Value value = last;
        for (Step step : steps.reversed()) {
            int index = step.results().indexOf(value);
            if (index < 0) {
                continue;
            }
            if (step instanceof Step.Define define && !(define.operation() instanceof Operation.Insert)) {
                break;
            }
            versions.add(value);
            List<Optional<Value>> origins = step.blocks().stream()
                    .map(block -> trace(block.steps(), block.results().get(index), versions))
                    .distinct()
                    .toList();
            if (step instanceof Step.Define) {
                value = step.operands().getFirst();
            } else if (step instanceof Step.Loop loop
                    && origins.contains(Optional.of(loop.carried().get(index)))) {
                versions.add(loop.carried().get(index));
                value = loop.initial().get(index);
            } else if (step instanceof Step.Branch
                    && origins.size() == 1
                    && origins.getFirst().isPresent()) {
                value = origins.getFirst().get();
            } else {
                return Optional.empty();
            }
        }
        return Optional.of(value);
    }

    /**
     * Has the steps that give versions of a part give versions of the whole tensor, and reads each part from those.
     *
     * @param wholes for the part as it was taken out and for each version, the whole tensor with that part in it
     */
    private record Lifting(Step.Define putBack, List<Value> indices, Set<Value> versions, Map<Value, Value> wholes) {
        List<Step> steps(List<Step> steps) {
            List<Step> lifted = new ArrayList<>();
            for (Step step : steps) {
                lifted.add(Collections.disjoint(step.results(), versions) ? step : lift(step));
                lifted.addAll(parts(step.results()));
            }
            return lifted;
        }

        private Step lift(Step step) {
            List<Value> results = step.results();
            return switch (step) {
                case Step.Define define -> {
                    Operation.Insert insert = (Operation.Insert) define.operation();
                    List<Value> all = Stream.concat(indices.stream(), insert.indices().stream())
                            .toList();
                    yield new Step.Define(
                            whole(define.result()),
                            new Operation.Insert(whole(insert.target()), all, insert.part()),
                            define.origin(),
                            define.call());
                }
                case Step.Branch branch ->
                    new Step.Branch(
                            lift(results, results),
                            branch.condition(),
                            lift(branch.whenTrue(), List.of(), results),
                            lift(branch.whenFalse(), List.of(), results));
                case Step.Loop loop ->
                    new Step.Loop(
                            lift(results, results),
                            loop.start(),
                            loop.end(),
                            lift(loop.initial(), results),
                            loop.index(),
                            lift(loop.carried(), results),
                            lift(loop.body(), loop.carried(), results));
                default -> step;
            };
        }

        private Block lift(Block block, List<Value> carried, List<Value> results) {
            return new Block(
                    Stream.concat(parts(carried).stream(), steps(block.steps()).stream())
                            .toList(),
                    lift(block.results(), results));
        }

        /** Of values that correspond to a step's results, those whose result is a version are replaced. */
        private List<Value> lift(List<Value> values, List<Value> results) {
            return IntStream.range(0, values.size())
                    .mapToObj(index ->
                            versions.contains(results.get(index)) ? whole(values.get(index)) : values.get(index))
                    .toList();
        }

        private List<Step> parts(List<Value> values) {
            return values.stream()
                    .filter(versions::contains)
                    .<Step>map(part -> new Step.Define(
                            part, new Operation.Extract(whole(part), indices), putBack.origin(), putBack.call()))
                    .toList();
        }

        private Value whole(Value part) {
            return Objects.requireNonNull(wholes.get(part));
        }
    }
}
