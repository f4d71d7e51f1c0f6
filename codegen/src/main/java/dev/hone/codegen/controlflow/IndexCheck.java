package dev.hone.codegen.controlflow;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.source.Span;
import dev.hone.model.Extent;
import java.util.List;
import java.util.stream.IntStream;

/** An i64 scalar, or a tensor of any integers, that must lie in [0, last], and the message with which the call fails otherwise. */
public record IndexCheck(Value index, Extent last, String fault) {
    public Step.Check at(Span origin) {
        return new Step.Check(index, last, fault, origin);
    }

    /** One for each index of a step, in order. */
    public static List<IndexCheck> of(Step.Define step) {
        return switch (step.operation()) {
            case Operation.Slice(Value source, int axis, Value start) -> {
                Extent size = source.type().extent(axis);
                String fault = "the slice is out of range for axis %d, which has size %s".formatted(axis, size);
                yield List.of(
                        new IndexCheck(start, size.minus(step.result().type().extent(axis)), fault));
            }
            case Operation.Gather(Value source, int axis, Value indices) -> List.of(of(source, axis, indices));
            case Operation.Extract(Value source, List<Value> indices) -> of(source, indices);
            case Operation.Insert(Value target, List<Value> indices, Value _) -> of(target, indices);
            case Operation.Constant _,
                    Operation.Iota _,
                    Operation.ExtentValue _,
                    Operation.Apply _,
                    Operation.Splat _,
                    Operation.Reshape _,
                    Operation.View _,
                    Operation.Reduce _,
                    Operation.AlongAxis _,
                    Operation.Matmul _,
                    Operation.Concat _ -> List.of();
        };
    }

    private static IndexCheck of(Value tensor, int axis, Value index) {
        Extent size = tensor.type().extent(axis);
        return new IndexCheck(
                index, size.minus(1), "index out of range for axis %d, which has size %s".formatted(axis, size));
    }

    private static List<IndexCheck> of(Value tensor, List<Value> indices) {
        return IntStream.range(0, indices.size())
                .mapToObj(axis -> of(tensor, axis, indices.get(axis)))
                .toList();
    }
}
