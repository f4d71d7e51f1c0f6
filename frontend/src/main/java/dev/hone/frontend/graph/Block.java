package dev.hone.frontend.graph;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Steps in the order they run, and the values they yield. A step may use any value of an enclosing block. */
public record Block(List<Step> steps, List<Value> results) {
    /** With only the steps that pass a test, in nested blocks too. It sees the last first, and a step before its blocks. */
    public Block retainingBackward(Predicate<Step> test) {
        List<Step> kept = new ArrayList<>();
        for (Step step : steps.reversed()) {
            if (test.test(step)) {
                kept.add(step.mapBlocks(inner -> inner.retainingBackward(test)));
            }
        }
        return new Block(List.copyOf(kept.reversed()), results);
    }

    /** The results of its own steps. */
    public Set<Value> defined() {
        return steps.stream().flatMap(step -> step.results().stream()).collect(Collectors.toSet());
    }

    /** Every step, with those of nested blocks. */
    public Stream<Step> allSteps() {
        return steps.stream()
                .flatMap(step ->
                        Stream.concat(Stream.of(step), step.blocks().stream().flatMap(Block::allSteps)));
    }
}
