package dev.hone.frontend.scalar;

import static dev.hone.model.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.tensor.names.Builtin;
import dev.hone.model.ElementType;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class ScalarOpTest {
    static Stream<ScalarOp> folded() {
        return Arrays.stream(ScalarOp.values()).filter(op -> op.onDoubles().isPresent());
    }

    @ParameterizedTest
    @EnumSource
    void aRowAgreesWithItself(ScalarOp op) {
        assertThat(op.arity()).isBetween(1, 3);
        if (op.rounds()) {
            assertThat(op.domain().contains(F32)).as("only floats round").isTrue();
        }
        if (op.accuracy() == ScalarOp.Accuracy.TRANSCENDENTAL) {
            assertThat(op.domain()).isEqualTo(AcceptedTypes.FLOATS);
            assertThat(op.isCostly()).isTrue();
        }
        if (op.isComparison()) {
            assertThat(op.isStep()).isTrue();
        }
    }

    @ParameterizedTest
    @MethodSource("folded")
    void theAccuracyIsThatOfTheFunction(ScalarOp op) {
        Random random = new Random(1);
        boolean roundsFractions = false;
        boolean roundsIntegers = false;
        for (int trial = 0; trial < 100; trial++) {
            roundsFractions |= roundsInF32(op, random.nextFloat(-9, 9), random.nextFloat(-1, 1));
            roundsIntegers |= roundsInF32(op, random.nextInt(-9, 9), random.nextInt(1, 9));
        }

        assertThat(roundsFractions).isEqualTo(op.rounds());
        assertThat(roundsIntegers).isEqualTo(op.rounds() && op.accuracy() != ScalarOp.Accuracy.POLYNOMIAL);
    }

    private static boolean roundsInF32(ScalarOp op, double left, double right) {
        double result = op.onDoubles().orElseThrow().applyAsDouble(left, right);
        return F32.round(result) != result;
    }

    @ParameterizedTest
    @EnumSource(names = {"ADD", "MAX", "MIN"})
    void anIdentityChangesNoValue(ScalarOp op) {
        DoubleBinaryOperator function = op.onDoubles().orElseThrow();
        for (ElementType type : ElementType.values()) {
            List<Number> extremes = type.isFloat()
                    ? List.of(Double.NEGATIVE_INFINITY, 1.5, Double.POSITIVE_INFINITY, Double.NaN)
                    : List.of(type.minimum(), type.maximum());
            for (Number value : extremes) {
                Double result = function.applyAsDouble(op.identity(type).doubleValue(), value.doubleValue());
                assertThat(result).as("of %s", type).isEqualTo(Double.valueOf(value.doubleValue()));
            }
        }
    }

    @Test
    void onlyInequalityHoldsOfANan() {
        assertThat(Arrays.stream(ScalarOp.values()).filter(op -> op.isComparison() && op.holds(Double.NaN, 1)))
                .containsExactly(ScalarOp.NOT_EQUAL);
    }

    @Test
    void anElementwiseBuiltinAppliesTheOperationOfItsName() {
        assertThat(Arrays.stream(Builtin.values())
                        .filter(builtin -> builtin.op().isPresent()))
                .isNotEmpty()
                .allSatisfy(
                        builtin -> assertThat(builtin.op().orElseThrow().name()).isEqualTo(builtin.name()));
    }
}
