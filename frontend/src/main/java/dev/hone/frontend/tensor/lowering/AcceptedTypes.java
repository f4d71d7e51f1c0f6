package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Pointwise;
import dev.hone.model.ElementType;
import java.util.Locale;

/** The element types that an operation accepts. */
enum AcceptedTypes {
    ANY,
    NUMBERS,
    FLOATS,
    BOOLS;

    static AcceptedTypes of(Pointwise function) {
        return switch (function) {
            case NEGATE, ABS, ADD, SUBTRACT, MULTIPLY, DIVIDE -> NUMBERS;
            case EXP, LOG, SQRT, RSQRT, TANH, SIGMOID, ERF, SIN, COS, POW -> FLOATS;
            case MAX, MIN, EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL, SELECT, CAST -> ANY;
        };
    }

    void check(ElementType element, LocatedOperand term, Site site) {
        boolean accepted = switch (this) {
            case ANY -> true;
            case NUMBERS -> element != ElementType.BOOL;
            case FLOATS -> element.isFloat();
            case BOOLS -> element == ElementType.BOOL;
        };
        if (!accepted) {
            throw new Rejection(
                    term.span(),
                    site + " needs " + name().toLowerCase(Locale.ROOT) + ", but this is " + term,
                    this == BOOLS
                            ? "compare it, as in `" + term.text() + " != 0`"
                            : Adaptation.castMend(term, this == FLOATS ? ElementType.F32 : ElementType.I32));
        }
    }
}
