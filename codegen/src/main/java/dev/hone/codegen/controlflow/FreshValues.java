package dev.hone.codegen.controlflow;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.model.TensorType;
import java.util.stream.Stream;

/** Makes values that a graph does not have yet. */
public final class FreshValues {
    private int last;

    public FreshValues(Graph graph) {
        last = Stream.concat(
                        graph.parameters().stream().map(Graph.Parameter::value),
                        graph.body().allSteps().flatMap(FreshValues::defined))
                .mapToInt(Value::id)
                .reduce(0, Math::max);
    }

    private static Stream<Value> defined(Step step) {
        return step instanceof Step.Loop loop
                ? Stream.concat(
                        Stream.of(loop.index()), Stream.concat(loop.carried().stream(), loop.results().stream()))
                : step.results().stream();
    }

    public Value next(TensorType type) {
        return new Value(++last, type);
    }
}
