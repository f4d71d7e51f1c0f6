package dev.hone.codegen.reference;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.MatrixArithmetic;
import dev.hone.model.Scalar;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Which of a graph's matmuls a device may give to its matrix cores, and how those add.
 *
 * @param operations by the id of the result, which a slab shares with its whole
 */
record MatrixCores(MatrixArithmetic arithmetic, Map<Integer, Operation> operations) {
    static MatrixCores of(MatrixArithmetic arithmetic, Graph graph) {
        return new MatrixCores(
                arithmetic,
                graph.body()
                        .allSteps()
                        .filter(Step.Define.class::isInstance)
                        .map(Step.Define.class::cast)
                        .collect(Collectors.toMap(step -> step.result().id(), Step.Define::operation)));
    }

    /** f16 or bf16, if both operands are of that type, or were before they were widened to f32. */
    Optional<ElementType> operandType(Operation.Matmul matmul) {
        Optional<ElementType> left = halfType(matmul.left());
        return left.equals(halfType(matmul.right())) ? left : Optional.empty();
    }

    private Optional<ElementType> halfType(Value value) {
        Optional<Value> source = Optional.of(value);
        while (source.isPresent() && source.get().type().element() == ElementType.F32) {
            source = Optional.ofNullable(operations.get(source.get().id()))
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
                    Operation.ExtentValue _,
                    Operation.Reduce _,
                    Operation.AlongAxis _,
                    Operation.Matmul _,
                    Operation.Concat _,
                    Operation.Insert _ -> false;
        };
    }
}
