package dev.hone.codegen.fusion;

import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.codegen.ir.RunPattern;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Extent;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.Optional;

/**
 * Finds the operands of a matmul that are expanded from narrow integers and their scales. Decoding such a matrix where it
 * is multiplied reads a fraction of the bytes that storing it would write.
 */
final class Dequantization {
    /** Of an operand's bytes, which its integers and scales may take. Bytes that become halves take just over 0.5. */
    private static final double MAX_SHARE = 0.75;
    /** Of the tree of steps behind an operand, movements and constants included. */
    private static final int MAX_STEPS = 48;

    private final ValueDefinitions definitions;
    private int steps;
    private boolean widensIntegers;
    private boolean broadcasts;

    private Dequantization(ValueDefinitions definitions) {
        this.definitions = definitions;
    }

    static boolean gives(Value operand, ValueDefinitions definitions) {
        Dequantization search = new Dequantization(definitions);
        return search.bytesRead(operand)
                        <= MAX_SHARE * (double) operand.type().typical().bytes()
                && search.steps <= MAX_STEPS
                && search.widensIntegers
                && search.broadcasts;
    }

    /** What computing a value reads from memory, if all that is cheap is folded into it. */
    private double bytesRead(Value value) {
        double whole = (double) value.type().typical().bytes();
        Optional<Step.Define> step = definitions.step(value).filter(each -> StoredValues.folds(each, definitions));
        if (step.isEmpty() || ++steps > MAX_STEPS) {
            return whole;
        }
        return switch (step.get().operation()) {
            case Operation.Constant _, Operation.Iota _, Operation.ExtentValue _, Operation.Splat _ -> 0;
            case Operation.Apply(ScalarOp function, List<Value> operands)
            when !function.isCostly() -> {
                double read = operands.stream()
                        .distinct()
                        .mapToDouble(this::bytesRead)
                        .sum();
                widensIntegers |= function == ScalarOp.CAST
                        && read > 0
                        && read < whole
                        && operands.getFirst().type().element().isInteger();
                yield read;
            }
            case Operation.Reshape(Value operand) when suitsVectors(operand.type(), value.type()) -> bytesRead(operand);
            case Operation.View view
            when !view.isWindow() -> {
                broadcasts |=
                        !value.type().elements().isAtMost(view.operand().type().elements());
                yield Math.min(whole, bytesRead(view.operand()));
            }
            default -> whole;
        };
    }

    /** Whether a reshape keeps the last axis, or has blocks along it that no vector straddles. */
    private static boolean suitsVectors(TensorType from, TensorType to) {
        Extent block = from.isScalar() ? Extent.ONE : from.extents().getLast();
        return to.isScalar()
                || block.equals(to.extents().getLast())
                || block.isMultipleOf(RunPattern.USUAL_LENGTH)
                || Extent.of(RunPattern.USUAL_LENGTH).isMultipleOf(block);
    }
}
