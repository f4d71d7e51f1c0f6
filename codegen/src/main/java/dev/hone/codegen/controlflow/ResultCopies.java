package dev.hone.codegen.controlflow;

import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.source.Span;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Makes each result a value that one step can compute straight into the caller's buffer, by adding a copy where it is
 * not. A 16-bit float always gets one, since its steps work in f32. A result that is written over a parameter is not
 * computed into a buffer of its own, and gets a copy only where {@link #stays} says so.
 *
 * <pre>
 * return x, x   to   a = reshape(x); b = reshape(x); return a, b
 * </pre>
 */
final class ResultCopies {

    private ResultCopies() {}

    static Graph add(Graph graph) {
        List<Step> steps = new ArrayList<>(graph.body().steps());
        Set<Value> direct = new HashSet<>();
        for (Step step : steps) {
            if (step instanceof Step.Define(Value result, Operation operation, Span _, var _)
                    && !(operation instanceof Operation.Constant)
                    && !result.type().element().isHalf()) {
                direct.add(result);
            }
        }
        Set<Integer> inPlace = graph.inPlace().stream()
                .map(parameter -> parameter.result().orElseThrow())
                .collect(Collectors.toSet());
        inPlace.stream().map(graph.body().results()::get).forEach(direct::remove);
        Predicate<Value> stays = stays(graph);
        // The front end's ids are never negative, but a stage that is cut out of a function may hold that function's
        // copies.
        int lowest = graph.body()
                .allSteps()
                .flatMap(step -> step.results().stream())
                .mapToInt(Value::id)
                .reduce(0, Math::min);
        List<Value> results = new ArrayList<>();
        for (Value result : graph.body().results()) {
            if (inPlace.contains(results.size()) ? stays.test(result) : direct.remove(result)) {
                results.add(result);
            } else {
                Value copy = new Value(lowest - 1 - results.size(), result.type());
                steps.add(new Step.Define(copy, new Operation.Reshape(result), Span.NOWHERE));
                results.add(copy);
            }
        }
        return graph.withBody(new Block(List.copyOf(steps), List.copyOf(results)));
    }

    /** What may be computed in a parameter's buffer: nothing that would be rounded there, or may fail halfway through. */
    private static Predicate<Value> stays(Graph graph) {
        Set<Value> versions = Versions.inPlace(graph);
        ValueDefinitions definitions = new ValueDefinitions(graph);
        return value -> versions.contains(value)
                || (!value.type().element().isHalf()
                        && definitions.step(value).filter(definitions::mayFail).isEmpty());
    }
}
