package dev.hone.frontend.graph;

/**
 * A function of the elements at one position. Operands share one element type, except for the condition of
 * {@code SELECT}.
 */
public enum Pointwise {
    // Of numbers. Integers wrap.
    NEGATE,
    ABS,
    ADD,
    SUBTRACT,
    MULTIPLY,
    /** Integers round toward zero, and a zero divisor fails the call. */
    DIVIDE,

    // Of floats.
    EXP,
    LOG,
    SQRT,
    RSQRT,
    TANH,
    SIGMOID,
    ERF,
    SIN,
    COS,
    POW,

    // Of any type, with false below true. MAX and MIN propagate NaN.
    MAX,
    MIN,
    EQUAL,
    NOT_EQUAL,
    LESS,
    LESS_EQUAL,
    GREATER,
    GREATER_EQUAL,

    /** Of a bool, the value where it is true, and the value where it is false. */
    SELECT,
    /**
     * To the result's element type. Floats round to nearest even, also when the type stays the same. From float to
     * integer it rounds toward zero, saturates and takes NaN to 0; between integers it wraps; to bool it tests for
     * non-zero.
     */
    CAST;

    public boolean isComparison() {
        return compareTo(EQUAL) >= 0 && compareTo(GREATER_EQUAL) <= 0;
    }

    /** Whether it takes many times as long as an addition. */
    public boolean isCostly() {
        return compareTo(DIVIDE) >= 0 && compareTo(POW) <= 0;
    }
}
