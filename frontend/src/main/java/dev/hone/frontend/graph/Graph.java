package dev.hone.frontend.graph;

import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** A function with static shapes. Its results are those of its body. */
public record Graph(List<Parameter> parameters, Block body) {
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
