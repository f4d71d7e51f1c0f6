package dev.hone.frontend.scalar;

import dev.hone.model.ElementType;

/** The element types that an operation accepts. */
public enum AcceptedTypes {
    ANY,
    NUMBERS,
    FLOATS,
    INTEGERS,
    INTEGERS_OR_BOOLS,
    BOOLS;

    public boolean contains(ElementType type) {
        return switch (this) {
            case ANY -> true;
            case NUMBERS -> type != ElementType.BOOL;
            case FLOATS -> type.isFloat();
            case INTEGERS -> type.isInteger();
            case INTEGERS_OR_BOOLS -> !type.isFloat();
            case BOOLS -> type == ElementType.BOOL;
        };
    }
}
