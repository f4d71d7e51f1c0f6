package dev.hone.frontend.scalar;

import static dev.hone.frontend.scalar.AcceptedTypes.ANY;
import static dev.hone.frontend.scalar.AcceptedTypes.FLOATS;
import static dev.hone.frontend.scalar.AcceptedTypes.INTEGERS;
import static dev.hone.frontend.scalar.AcceptedTypes.INTEGERS_OR_BOOLS;
import static dev.hone.frontend.scalar.AcceptedTypes.NUMBERS;
import static dev.hone.frontend.scalar.ScalarOp.Accuracy.ALGEBRAIC;
import static dev.hone.frontend.scalar.ScalarOp.Accuracy.EXACT;
import static dev.hone.frontend.scalar.ScalarOp.Accuracy.POLYNOMIAL;
import static dev.hone.frontend.scalar.ScalarOp.Accuracy.TRANSCENDENTAL;
import static dev.hone.frontend.scalar.ScalarOp.Continuity.CONTINUOUS;
import static dev.hone.frontend.scalar.ScalarOp.Continuity.STEP;
import static dev.hone.frontend.scalar.ScalarOp.Cost.CHEAP;
import static dev.hone.frontend.scalar.ScalarOp.Cost.COSTLY;

import dev.hone.model.ElementType;
import java.util.Optional;
import java.util.function.DoubleBinaryOperator;

/**
 * A function of scalars. Operands share one type, except for the condition of {@code SELECT}, and their signedness
 * decides what it does. Integers wrap, and false is below true.
 *
 * <p>{@code codegen.numerics.Arithmetic} emits each row, for every device and for the reference. Any other code that
 * has no rule for a row treats it as an unknown function with the properties stated here.
 */
public enum ScalarOp {
    NEGATE(1, NUMBERS, CHEAP, EXACT, CONTINUOUS),
    ABS(1, NUMBERS, CHEAP, EXACT, CONTINUOUS),
    ADD(2, NUMBERS, CHEAP, POLYNOMIAL, CONTINUOUS),
    SUBTRACT(2, NUMBERS, CHEAP, POLYNOMIAL, CONTINUOUS),
    MULTIPLY(2, NUMBERS, CHEAP, POLYNOMIAL, CONTINUOUS),
    FUSED_MULTIPLY_ADD(3, FLOATS, CHEAP, POLYNOMIAL, CONTINUOUS),
    /** Integers round toward zero. */
    DIVIDE(2, NUMBERS, COSTLY, ALGEBRAIC, CONTINUOUS),
    FLOOR_DIVIDE(2, INTEGERS, COSTLY, EXACT, STEP),
    /** Takes the sign of the dividend. */
    REMAINDER(2, NUMBERS, COSTLY, EXACT, STEP),

    /** With {@code MIN}: a NaN wins, and +0 is above -0. */
    MAX(2, ANY, CHEAP, EXACT, CONTINUOUS),
    MIN(2, ANY, CHEAP, EXACT, CONTINUOUS),
    /** With {@code MIN_NUMBER}: a NaN loses, as in C's {@code fmax}. */
    MAX_NUMBER(2, NUMBERS, CHEAP, EXACT, CONTINUOUS),
    MIN_NUMBER(2, NUMBERS, CHEAP, EXACT, CONTINUOUS),

    AND(2, INTEGERS_OR_BOOLS, CHEAP, EXACT, STEP),
    OR(2, INTEGERS_OR_BOOLS, CHEAP, EXACT, STEP),
    XOR(2, INTEGERS_OR_BOOLS, CHEAP, EXACT, STEP),
    /** With {@code SHIFT_RIGHT}: the count is taken modulo the type's width. */
    SHIFT_LEFT(2, INTEGERS, CHEAP, EXACT, STEP),
    SHIFT_RIGHT(2, INTEGERS, CHEAP, EXACT, STEP),

    FLOOR(1, FLOATS, CHEAP, EXACT, STEP),
    CEIL(1, FLOATS, CHEAP, EXACT, STEP),
    /** Ties go to even. */
    ROUND(1, FLOATS, CHEAP, EXACT, STEP),

    SQRT(1, FLOATS, COSTLY, ALGEBRAIC, STEP),
    RSQRT(1, FLOATS, COSTLY, ALGEBRAIC, STEP),
    EXP(1, FLOATS, COSTLY, TRANSCENDENTAL, CONTINUOUS),
    EXP2(1, FLOATS, COSTLY, TRANSCENDENTAL, CONTINUOUS),
    EXPM1(1, FLOATS, COSTLY, TRANSCENDENTAL, CONTINUOUS),
    LOG(1, FLOATS, COSTLY, TRANSCENDENTAL, STEP),
    LOG2(1, FLOATS, COSTLY, TRANSCENDENTAL, STEP),
    LOG1P(1, FLOATS, COSTLY, TRANSCENDENTAL, STEP),
    POW(2, FLOATS, COSTLY, TRANSCENDENTAL, STEP),
    TANH(1, FLOATS, COSTLY, TRANSCENDENTAL, CONTINUOUS),
    SIGMOID(1, FLOATS, COSTLY, TRANSCENDENTAL, CONTINUOUS),
    ERF(1, FLOATS, COSTLY, TRANSCENDENTAL, CONTINUOUS),
    SIN(1, FLOATS, COSTLY, TRANSCENDENTAL, CONTINUOUS),
    COS(1, FLOATS, COSTLY, TRANSCENDENTAL, CONTINUOUS),

    // With a NaN, only NOT_EQUAL is true.
    EQUAL(2, ANY, CHEAP, EXACT, STEP),
    NOT_EQUAL(2, ANY, CHEAP, EXACT, STEP),
    LESS(2, ANY, CHEAP, EXACT, STEP),
    LESS_EQUAL(2, ANY, CHEAP, EXACT, STEP),
    GREATER(2, ANY, CHEAP, EXACT, STEP),
    GREATER_EQUAL(2, ANY, CHEAP, EXACT, STEP),

    /** Of a bool, the value where it is true, and the value where it is false. */
    SELECT(3, ANY, CHEAP, EXACT, CONTINUOUS),
    /**
     * To the result's type. Floats round to nearest even, also when the type stays the same. From float to integer it
     * rounds toward zero, saturates and takes NaN to 0; between integers it wraps; to bool it tests for non-zero. It is
     * a step only where the result has fewer digits.
     */
    CAST(1, ANY, CHEAP, EXACT, STEP),
    /** To a type of the same width. */
    BITCAST(1, ANY, CHEAP, EXACT, STEP);

    /** Fusion recomputes cheap operations, and stores the results of costly ones. */
    public enum Cost {
        CHEAP,
        /** Many times as slow as an addition. */
        COSTLY
    }

    /** How two correct implementations may differ on the same floats, which sets the checker's tolerances. */
    public enum Accuracy {
        /** They do not. */
        EXACT,
        /** By a rounding, but not on small integers. */
        POLYNOMIAL,
        /** By a rounding. */
        ALGEBRAIC,
        /** By a few roundings. */
        TRANSCENDENTAL
    }

    public enum Continuity {
        CONTINUOUS,
        /** One rounding of an operand can make the result jump, or turn it into NaN at the edge of the domain. */
        STEP
    }

    private final int arity;
    private final AcceptedTypes domain;
    private final Cost cost;
    private final Accuracy accuracy;
    private final Continuity continuity;

    ScalarOp(int arity, AcceptedTypes domain, Cost cost, Accuracy accuracy, Continuity continuity) {
        this.arity = arity;
        this.domain = domain;
        this.cost = cost;
        this.accuracy = accuracy;
        this.continuity = continuity;
    }

    public int arity() {
        return arity;
    }

    public AcceptedTypes domain() {
        return domain;
    }

    public boolean isCostly() {
        return cost == COSTLY;
    }

    public Accuracy accuracy() {
        return accuracy;
    }

    /** Whether a float result may be rounded. */
    public boolean rounds() {
        return accuracy != EXACT;
    }

    public boolean isStep() {
        return continuity == STEP;
    }

    public boolean isComparison() {
        return switch (this) {
            case EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL -> true;
            default -> false;
        };
    }

    /** Whether its last operand is a divisor. */
    public boolean divides() {
        return this == DIVIDE || this == FLOOR_DIVIDE || this == REMAINDER;
    }

    public boolean isShift() {
        return this == SHIFT_LEFT || this == SHIFT_RIGHT;
    }

    /** What a reduction by {@code ADD}, {@code MAX} or {@code MIN} starts from. */
    public Number identity(ElementType type) {
        return switch (this) {
            case ADD -> 0;
            case MAX -> type.isFloat() ? Double.NEGATIVE_INFINITY : type.minimum();
            case MIN -> type.isFloat() ? Double.POSITIVE_INFINITY : type.maximum();
            default -> throw new IllegalStateException(this + " is not used in reductions");
        };
    }

    /** The outcome of a comparison. Integers pass the result of their {@code compare}, and 0. */
    public boolean holds(double left, double right) {
        return switch (this) {
            case EQUAL -> left == right;
            case NOT_EQUAL -> left != right;
            case LESS -> left < right;
            case LESS_EQUAL -> left <= right;
            case GREATER -> left > right;
            case GREATER_EQUAL -> left >= right;
            default -> throw new IllegalStateException(this + " is not a comparison");
        };
    }

    /** The function of the first and last operands, if it is folded at compile time. A comparison gives 1 or 0. */
    public Optional<DoubleBinaryOperator> onDoubles() {
        return switch (this) {
            case NEGATE -> Optional.of((x, _) -> -x);
            case ABS -> Optional.of((x, _) -> Math.abs(x));
            case FLOOR -> Optional.of((x, _) -> Math.floor(x));
            case CEIL -> Optional.of((x, _) -> Math.ceil(x));
            case ROUND -> Optional.of((x, _) -> Math.rint(x));
            case ADD -> Optional.of((x, y) -> x + y);
            case SUBTRACT -> Optional.of((x, y) -> x - y);
            case MULTIPLY -> Optional.of((x, y) -> x * y);
            case DIVIDE -> Optional.of((x, y) -> x / y);
            case MAX -> Optional.of(Math::max);
            case MIN -> Optional.of(Math::min);
            default -> isComparison() ? Optional.of((x, y) -> holds(x, y) ? 1 : 0) : Optional.empty();
        };
    }
}
