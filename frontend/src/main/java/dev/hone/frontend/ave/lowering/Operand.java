package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.source.Wording;
import java.util.List;
import java.util.Locale;

/** A value, and where the source gives it. Each accessor rejects a value of another kind. */
record Operand(Span span, AveValue value) {
    boolean isUnknown() {
        return value instanceof AveValue.Unknown;
    }

    Rejection mismatch(String expected, String... notes) {
        return isUnknown()
                ? Rejection.silent()
                : new Rejection(span, "expected " + expected + ", but found " + value.description(), notes);
    }

    AveValue.Tensor tensor() {
        if (value instanceof AveValue.Tensor tensor) {
            return tensor;
        }
        throw value instanceof AveValue.Pointer
                ? mismatch("a tensor", "give the pointer a shape with `al.make_tensor(pointer, dtype, layout)`")
                : mismatch("a tensor");
    }

    AveValue.Tensor tensorIn(Memory.Space space) {
        AveValue.Tensor tensor = tensor();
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
        if (value instanceof AveValue.Dtype(ScalarType type)) {
            return type;
        }
        throw mismatch("a scalar type, such as `al.f32`");
    }

    Layout layout() {
        if (value instanceof AveValue.LayoutValue(Layout layout)) {
            return layout;
        }
        throw mismatch("a layout", "build one with `al.make_layout(shape, strides)`");
    }

    List<Operand> items(int count) {
        if (value instanceof AveValue.Tuple(List<AveValue> items) && items.size() == count) {
            return items();
        }
        throw mismatch("a tuple of " + Wording.count(count, "item"));
    }

    List<Operand> items() {
        if (value instanceof AveValue.Tuple(List<AveValue> items)) {
            return items.stream().map(item -> new Operand(span, item)).toList();
        }
        throw value instanceof AveValue.Scalar
                ? mismatch("a tuple", "a tuple of one item needs a comma, as in `(n,)`")
                : mismatch("a tuple");
    }
}
