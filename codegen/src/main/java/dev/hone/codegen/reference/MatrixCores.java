package dev.hone.codegen.reference;

import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.MatrixArithmetic;
import dev.hone.model.Scalar;
import java.util.Optional;

/** Which of a graph's matmuls a device may give to its matrix cores, and how those add. */
record MatrixCores(MatrixArithmetic arithmetic, ValueDefinitions definitions) {
    /** f16 or bf16, if both operands are of that type, or were before they were widened to f32. */
    Optional<ElementType> operandType(Operation.Matmul matmul) {
        Optional<ElementType> left = halfType(matmul.left());
        return left.equals(halfType(matmul.right())) ? left : Optional.empty();
    }

    private Optional<ElementType> halfType(Value value) {
        Optional<Value> source = Optional.of(value);
        while (source.isPresent() && source.get().type().element() == ElementType.F32) {
            source = definitions
                    .operation(source.get())
                    .filter(MatrixCores::keepsValues)
                    .map(operation -> operation.operands().getFirst());
        }
        return source.map(found -> found.type().element()).filter(ElementType::isHalf);
    }

    /** Whether an f32 result holds only elements of the first operand, and zeros. */
    private static boolean keepsValues(Operation operation) {
        return switch (operation) {
            case Operation.Apply apply -> apply.function() == ScalarOp.CAST;
            case Operation.View view -> view.outside().stream().allMatch(new Scalar.Real(0)::equals);
            case Operation.Splat _, Operation.Reshape _, Operation.Slice _, Operation.Gather _, Operation.Extract _ ->
                true;
            case Operation.Constant _,
                    Operation.Iota _,
                    Operation.Reduce _,
                    Operation.Matmul _,
                    Operation.Concat _,
                    Operation.Insert _ -> false;
        };
    }
}
