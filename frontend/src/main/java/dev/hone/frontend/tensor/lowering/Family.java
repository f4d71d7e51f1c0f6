package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.tensor.syntax.Atom;
import dev.hone.model.ElementType;
import java.util.Optional;

/** What is known of a value's element type before its context settles it. */
enum Family {
    BOOL,
    INTEGER,
    /** That of a constexpr with no value. */
    UNKNOWN,
    FLOAT;

    static Family of(Atom atom) {
        return switch (atom) {
            case Atom.Bool _ -> BOOL;
            case Atom.Int _ -> INTEGER;
            case Atom.Real _ -> FLOAT;
        };
    }

    /** Of two values that must share a type. With a bool and a number, the number then fails to adapt. */
    Family join(Family other) {
        return this == BOOL || other == BOOL ? BOOL : compareTo(other) > 0 ? this : other;
    }

    boolean canBecome(ElementType element) {
        return switch (this) {
            case BOOL -> element == ElementType.BOOL;
            case INTEGER -> element != ElementType.BOOL;
            case FLOAT -> element.isFloat();
            case UNKNOWN -> true;
        };
    }

    /** The type taken where no context asks for one. */
    Optional<ElementType> fallback() {
        return switch (this) {
            case BOOL -> Optional.of(ElementType.BOOL);
            case INTEGER -> Optional.of(ElementType.I64);
            case FLOAT -> Optional.of(ElementType.F64);
            case UNKNOWN -> Optional.empty();
        };
    }
}
