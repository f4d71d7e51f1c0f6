package dev.hone.frontend.graph;

import java.util.List;
import java.util.stream.Stream;

/** Steps in the order they run, and the values they yield. A step may use any value of an enclosing block. */
public record Block(List<Step> steps, List<Value> results) {
    /** Every step, with those of nested blocks. */
    public Stream<Step> allSteps() {
        return steps.stream()
                .flatMap(step ->
                        Stream.concat(Stream.of(step), step.blocks().stream().flatMap(Block::allSteps)));
    }
}
