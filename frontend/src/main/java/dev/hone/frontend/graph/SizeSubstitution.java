package dev.hone.frontend.graph;

import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.function.UnaryOperator;

/** Changes every extent that a graph holds: in its types, its subscripts, its checks, and as a number. */
record SizeSubstitution(UnaryOperator<Extent> change) {
    List<Graph.Parameter> parameters(List<Graph.Parameter> parameters) {
        return parameters.stream()
                .map(parameter -> new Graph.Parameter(parameter.name(), value(parameter.value()), parameter.result()))
                .toList();
    }

    Block block(Block block) {
        return new Block(
                block.steps().stream()
                        .map(step -> step(step.mapOperands(this::value).mapBlocks(this::block)))
                        .toList(),
                values(block.results()));
    }

    /** All but its operands and its blocks. */
    private Step step(Step step) {
        return switch (step) {
            case Step.Define define ->
                new Step.Define(value(define.result()), operation(define.operation()), define.origin(), define.call());
            case Step.Branch branch ->
                new Step.Branch(values(branch.results()), branch.condition(), branch.whenTrue(), branch.whenFalse());
            case Step.Loop loop ->
                new Step.Loop(
                        values(loop.results()),
                        loop.start(),
                        loop.end(),
                        loop.initial(),
                        loop.index(),
                        values(loop.carried()),
                        loop.body());
            case Step.Check check ->
                new Step.Check(check.integers(), change.apply(check.last()), check.fault(), check.origin());
            case Step.Print print -> print;
        };
    }

    private Operation operation(Operation operation) {
        return switch (operation) {
            case Operation.ExtentValue(Extent extent) -> {
                Extent changed = change.apply(extent);
                yield changed.isFixed()
                        ? new Operation.Constant(List.of(new Scalar.Int(changed.fixed())))
                        : new Operation.ExtentValue(changed);
            }
            case Operation.View view ->
                new Operation.View(
                        view.operand(),
                        view.subscripts().stream()
                                .map(subscript -> new Subscript(change.apply(subscript.offset()), subscript.steps()))
                                .toList(),
                        view.outside());
            default -> operation;
        };
    }

    private List<Value> values(List<Value> values) {
        return values.stream().map(this::value).toList();
    }

    private Value value(Value value) {
        TensorType type = value.type();
        return new Value(
                value.id(),
                new TensorType(
                        type.element(), type.extents().stream().map(change).toList()));
    }
}
