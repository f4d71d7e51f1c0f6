package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.InlinedCall;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.Budget;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Numbers values and appends steps to the block being built. */
final class GraphBuilder {
    static final int MAX_BLOCK_DEPTH = 200;
    static final int MAX_OPERATIONS = 100_000;

    /** Work is counted in expressions and literal elements, which are this much cheaper than an operation. */
    static final int OPERATION = 16;

    /** A block that can still grow. */
    record Region(List<Step> steps, int depth) {
        Block close(List<Computed> results) {
            return new Block(List.copyOf(steps), values(results));
        }
    }

    private final Budget budget;
    private Region current = new Region(new ArrayList<>(), 0);
    private Optional<InlinedCall> call = Optional.empty();
    private int nextId;

    GraphBuilder(Span function) {
        budget = new Budget(function, MAX_OPERATIONS, OPERATION);
    }

    static List<Value> values(List<Computed> operands) {
        return operands.stream().map(Computed::value).toList();
    }

    Budget budget() {
        return budget;
    }

    Region current() {
        return current;
    }

    /** A block for a step of the current one. */
    Region open(Span span) {
        if (current.depth() == MAX_BLOCK_DEPTH) {
            throw new CompileException(Diagnostic.error(
                    span,
                    "control flow is nested more than " + MAX_BLOCK_DEPTH + " levels deep here",
                    "note: inlined calls count, and what follows an early `return` is a level deeper"));
        }
        return new Region(new ArrayList<>(), current.depth() + 1);
    }

    <T> T within(Region region, Supplier<T> build) {
        Region outer = current;
        current = region;
        try {
            return build.get();
        } finally {
            current = outer;
        }
    }

    /** Records the steps that are built as parts of a call. */
    <T> T inCall(String function, boolean builtin, Span span, Supplier<T> build) {
        Optional<InlinedCall> outer = call;
        call = Optional.of(new InlinedCall(function, builtin, span, callAt(span)));
        try {
            return build.get();
        } finally {
            call = outer;
        }
    }

    /** A builtin's arguments are evaluated during its call, and are no part of it. */
    private Optional<InlinedCall> callAt(Span origin) {
        return call.flatMap(inner -> inner.isBuiltin() && !inner.span().equals(origin) ? inner.caller() : call);
    }

    void add(Step step) {
        current.steps().add(step);
    }

    /** A value for the caller to define, as a parameter or through a step. */
    Computed fresh(ValueType type) {
        budget.spend(OPERATION);
        return new Computed(new Value(nextId++, type.shape().of(type.element())), type.shape());
    }

    List<Computed> freshLike(List<Computed> models) {
        return models.stream().map(model -> fresh(model.type())).toList();
    }

    Computed define(Operation operation, ElementType element, PartialShape shape, Span origin) {
        shape.checkLimits(element, origin);
        Computed result = fresh(new ValueType(element, shape));
        add(new Step.Define(result.value(), operation, origin, callAt(origin)));
        return result;
    }

    Computed constant(Scalar value, ElementType element, Span origin) {
        return define(new Operation.Constant(List.of(value)), element, PartialShape.SCALAR, origin);
    }

    /** Also stands in for a value that is never read. */
    Computed zeros(ValueType type, Span origin) {
        return define(new Operation.Constant(List.of(zero(type.element()))), type.element(), type.shape(), origin);
    }

    static Scalar zero(ElementType element) {
        return element.isFloat()
                ? new Scalar.Real(0)
                : element.isInteger() ? new Scalar.Int(0) : new Scalar.Bool(false);
    }

    List<Computed> zeros(List<ValueType> types, Span origin) {
        return types.stream().map(type -> zeros(type, origin)).toList();
    }

    /** Repeats a scalar over a shape, and leaves a tensor as it is. */
    Computed spread(Computed operand, PartialShape shape, Span origin) {
        return operand.shape().rank() == shape.rank()
                ? restate(operand, shape, origin)
                : define(new Operation.Splat(operand.value()), operand.element(), shape, origin);
    }

    /** Gives a value a shape that matches its own. Two formulas may be equal at every size, and yet be written differently. */
    Computed restate(Computed operand, PartialShape shape, Span origin) {
        return operand.shape().equals(shape) || !operand.shape().isKnown() || !shape.isKnown()
                ? operand
                : reshape(operand, shape, origin);
    }

    Computed reshape(Computed operand, PartialShape shape, Span origin) {
        return define(new Operation.Reshape(operand.value()), operand.element(), shape, origin);
    }

    /** Any operation but a cast. Scalar operands are spread over the shape. */
    Computed apply(ScalarOp function, List<Computed> operands, PartialShape shape, Span origin) {
        ElementType element =
                function.isComparison() ? ElementType.BOOL : operands.getLast().element();
        List<Value> spread = operands.stream()
                .map(operand -> spread(operand, shape, origin).value())
                .toList();
        return define(new Operation.Apply(function, spread), element, shape, origin);
    }

    /** Casts only if the type differs. */
    Computed convert(Computed operand, ElementType element, Span origin) {
        return operand.element() == element ? operand : cast(operand, element, origin);
    }

    Computed cast(Computed operand, ElementType element, Span origin) {
        return define(new Operation.Apply(ScalarOp.CAST, List.of(operand.value())), element, operand.shape(), origin);
    }
}
