package dev.hone.frontend.graph;

import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * A function whose shapes are known but for some ranged sizes. Its results are those of its body.
 *
 * @param sizes those that a call gives, after all its other arguments
 */
public record Graph(List<Parameter> parameters, List<Extent.Symbol> sizes, Block body) {
    /** With fixed shapes. */
    public Graph(List<Parameter> parameters, Block body) {
        this(parameters, List.of(), body);
    }

    public Graph withBody(Block other) {
        return new Graph(parameters, sizes, other);
    }

    public Graph withParameters(List<Parameter> others) {
        return new Graph(others, sizes, body);
    }

    /** What it is in one call, with fixed shapes. */
    public Graph at(Function<Extent.Symbol, Long> values) {
        return substitute(symbol -> Extent.of(values.apply(symbol)));
    }

    /** With another extent for each size, such as the same size within a narrower range. */
    public Graph substitute(Function<Extent.Symbol, Extent> others) {
        SizeSubstitution substitution = new SizeSubstitution(extent -> extent.substitute(others));
        return new Graph(
                substitution.parameters(parameters),
                sizes.stream().map(others).flatMap(Extent::symbols).distinct().toList(),
                substitution.block(body));
    }

    /** Every extent that it holds, with repeats, in an order that follows from its structure alone. */
    public List<Extent> extents() {
        List<Extent> extents = new ArrayList<>();
        SizeSubstitution visit = new SizeSubstitution(extent -> {
            extents.add(extent);
            return extent;
        });
        var _ = visit.parameters(parameters);
        var _ = visit.block(body);
        return extents;
    }

    /**
     * A parameter whose value arrives at run time.
     *
     * @param result the number of the result that is written over it, if one is. That changes no value
     */
    public record Parameter(String name, Value value, OptionalInt result) {
        public Parameter(String name, Value value) {
            this(name, value, OptionalInt.empty());
        }
    }

    /** The parameters that results are written over. */
    public List<Parameter> inPlace() {
        return parameters.stream()
                .filter(parameter -> parameter.result.isPresent())
                .toList();
    }

    /** The results that have buffers of their own. */
    public List<Value> separateResults() {
        List<Value> outputs = inOutputOrder(body.results());
        return outputs.subList(inPlace().size(), outputs.size());
    }

    /** Something for each result, in the order of their buffers: those of the parameters come first. */
    public <T> List<T> inOutputOrder(List<T> perResult) {
        return IntStream.concat(
                        parameters.stream().flatMapToInt(parameter -> parameter.result.stream()),
                        IntStream.range(0, perResult.size()))
                .distinct()
                .mapToObj(perResult::get)
                .toList();
    }
}
