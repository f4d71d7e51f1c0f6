package dev.hone.frontend.graph;

import dev.hone.model.Extent;
import java.util.List;
import java.util.OptionalInt;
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
