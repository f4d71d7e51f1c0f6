package dev.hone.frontend.tensor.lowering;

import dev.hone.model.ElementType;

/** The type that a parameter, result or variable is declared to have. */
record ValueType(ElementType element, PartialShape shape) {
    static ValueType scalar(ElementType element) {
        return new ValueType(element, PartialShape.SCALAR);
    }

    @Override
    public String toString() {
        return shape.describe(element);
    }
}
