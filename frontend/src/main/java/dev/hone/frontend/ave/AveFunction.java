package dev.hone.frontend.ave;

import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.FunctionHeader;
import dev.hone.model.Scalar;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What can be said of a jit function before it is specialized.
 *
 * @param header pointers and tensors are both of the kind {@code TENSOR}
 * @param defaults the parameters' default values in the source
 * @param constants the module's and factories' constants that it and its helpers read, and those that they derive from,
 *     in source order
 */
public record AveFunction(
        FunctionHeader header, boolean calledAsHelper, Map<String, Scalar> defaults, List<Constant> constants) {
    /** The value is empty if it cannot be evaluated. */
    public record Constant(String name, Span span, Optional<Scalar> value, List<String> derivedFrom) {}
}
