package dev.hone.codegen.reference;

import dev.hone.codegen.numerics.Precision;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Where a graph rounds, and what that can do to its results. */
final class Rounding {
    /** Products of a few constants this coarse stay exact on small integers. */
    private static final double COARSE_FRACTION = 1.0 / 16;

    private Rounding() {}

    /** The relative error of one operation on a float type. */
    static double of(ElementType type) {
        return Math.scalb(1.0, -Precision.NATIVE.held(type).precision());
    }

    /** Whether a candidate may compute a step differently from the wide reference, given the same operands. */
    static boolean rounds(Step.Define step) {
        return step.result().type().element().isFloat() && terms(step) > 0;
    }

    static long terms(Step.Define step) {
        return step.operation().roundedTerms(step.result().type());
    }

    /** The highest power of the inputs' size that a value reaches. One that a loop or a branch gives counts as an input. */
    static double degree(Graph graph) {
        Map<Value, Double> degrees = new HashMap<>();
        graph.body().allSteps().forEach(step -> {
            if (step instanceof Step.Define define) {
                double[] operands = define.operation().operands().stream()
                        .mapToDouble(
                                operand -> operand.type().element().isFloat() ? degrees.getOrDefault(operand, 1.0) : 0)
                        .toArray();
                degrees.put(define.result(), degree(define.operation(), operands));
            }
        });
        return degrees.values().stream().reduce(1.0, Math::max);
    }

    private static double degree(Operation operation, double[] operands) {
        double highest = Arrays.stream(operands).max().orElse(0);
        if (!(operation instanceof Operation.Apply apply)) {
            return operation instanceof Operation.Matmul ? operands[0] + operands[1] : highest;
        }
        return switch (apply.function()) {
            case MULTIPLY -> operands[0] + operands[1];
            case DIVIDE -> operands[0] - operands[1];
            case SQRT -> highest / 2;
            case RSQRT -> -highest / 2;
            case POW -> highest;
            // An exponential that grows at all overflows at any large size.
            default -> apply.function().accuracy() == ScalarOp.Accuracy.TRANSCENDENTAL ? 0 : highest;
        };
    }

    static boolean isPolynomial(Step.Define step) {
        if (step.operation() instanceof Operation.Constant(List<Scalar> elements)) {
            return elements.stream()
                    .allMatch(element -> !(element instanceof Scalar.Real(double value))
                            || Double.isInfinite(value)
                            || value % COARSE_FRACTION == 0);
        }
        return !rounds(step)
                || !(step.operation() instanceof Operation.Apply apply)
                || apply.function().accuracy() == ScalarOp.Accuracy.POLYNOMIAL;
    }

    static boolean isTranscendental(Step.Define step) {
        return step.operation() instanceof Operation.Apply apply
                && apply.function().accuracy() == ScalarOp.Accuracy.TRANSCENDENTAL;
    }

    static boolean searchesFloats(Step.Define step) {
        return step.operation() instanceof Operation.ArgReduce search
                && search.operand().type().element().isFloat();
    }

    static boolean isStep(Step.Define step) {
        if (!(step.operation() instanceof Operation.Apply(ScalarOp function, List<Value> operands))
                || !operands.getLast().type().element().isFloat()) {
            return searchesFloats(step);
        }
        ElementType result = step.result().type().element();
        boolean narrows = !result.isFloat()
                || result.precision()
                        < Precision.NATIVE
                                .held(operands.getLast().type().element())
                                .precision();
        return function.isStep() && (function != ScalarOp.CAST || narrows);
    }
}
