package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.source.Span;
import java.util.List;
import java.util.Locale;

/** A value, and where the source gives it. Each accessor rejects a value of another kind. */
record Operand(Span span, Value value) {
    boolean isUnknown() {
        return value instanceof Value.Unknown;
    }

    Rejection mismatch(String expected, String... notes) {
        return isUnknown()
                ? Rejection.silent()
                : new Rejection(span, "expected " + expected + ", but found " + value.description(), notes);
    }

    Value.Tensor tensor() {
        if (value instanceof Value.Tensor tensor) {
            return tensor;
        }
        throw value instanceof Value.Pointer
                ? mismatch("a tensor", "give the pointer a shape with `al.make_tensor(pointer, dtype, layout)`")
                : mismatch("a tensor");
    }

    Value.Tensor tensorIn(Memory.Space space) {
        Value.Tensor tensor = tensor();
        if (tensor.address().memory().space() != space) {
            throw new Rejection(
                    span,
                    "expected a tensor in %s memory, but this one is in %s memory"
                            .formatted(
                                    space.name().toLowerCase(Locale.ROOT),
                                    tensor.address().memory().space().name().toLowerCase(Locale.ROOT)));
        }
        return tensor;
    }

    ScalarType dtype() {
        if (value instanceof Value.Dtype(ScalarType type)) {
            return type;
        }
        throw mismatch("a scalar type, such as `al.f32`");
    }

    Layout layout() {
        if (value instanceof Layout layout) {
            return layout;
        }
        throw mismatch("a layout", "build one with `al.make_layout(shape, strides)`");
    }

    List<Operand> items() {
        if (value instanceof Value.Tuple(List<Value> items)) {
            return items.stream().map(item -> new Operand(span, item)).toList();
        }
        throw value instanceof Value.Scalar
                ? mismatch("a tuple", "a tuple of one item needs a comma, as in `(n,)`")
                : mismatch("a tuple");
    }
}
