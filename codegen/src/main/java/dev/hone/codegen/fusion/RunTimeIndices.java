package dev.hone.codegen.fusion;

import dev.hone.codegen.controlflow.IndexCheck;
import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.codegen.ir.Index;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.Optional;

/**
 * Writes the integers that a step indexes with as an {@link Index}. Arithmetic on ranged sizes, and on the counters of
 * loops whose bounds are constants or such sizes, becomes part of it, so that its range and its alignment are known.
 *
 * <pre>
 * for h in 0..8: s = h * 64; slice(x, 0, s, 64)   reads   x[i + 64 h],   and needs no check
 * </pre>
 */
record RunTimeIndices(ValueDefinitions definitions) {
    /** Of the operations that are followed back from an index. */
    private static final int MAX_DEPTH = 8;

    /** No product or sum of two integers within this bound overflows. */
    private static final long MAX_MAGNITUDE = 1L << 31;

    /** The element at a row-major position of the integers that a check is of. */
    Index index(IndexCheck check, Index position) {
        Value integers = inMemory(check);
        return bounded(check)
                .orElseGet(() -> Index.of(
                        integers.type().equals(TensorType.of(ElementType.I64))
                                ? new Index.Computed(integers, check.last().plus(1))
                                : new Index.Loaded(
                                        integers, position, check.last().plus(1))));
    }

    /** Whether a check can never fail. */
    boolean holds(IndexCheck check) {
        return definitions.operation(inMemory(check)).orElse(null) instanceof Operation.Constant(List<Scalar> elements)
                ? elements.stream()
                        .allMatch(each -> each instanceof Scalar.Int(long at)
                                && at >= 0
                                && at <= check.last().min())
                : bounded(check).isPresent();
    }

    /** A value with the checked integers, in the same order. */
    Value inMemory(IndexCheck check) {
        Value value = check.index();
        while (definitions.operation(value).orElse(null) instanceof Operation.Reshape(Value operand)) {
            value = operand;
        }
        return value;
    }

    private Optional<Index> bounded(IndexCheck check) {
        return definitions
                .index(check.index(), check.last())
                .map(Index::of)
                .or(() -> ofCounters(check.index(), MAX_DEPTH)
                        .filter(index -> index.isWithin(check.last().plus(1))));
    }

    private Optional<Index> ofCounters(Value value, int depth) {
        if (depth == 0 || !value.type().equals(TensorType.of(ElementType.I64))) {
            return Optional.empty();
        }
        Optional<Index> index = switch (definitions.operation(value).orElse(null)) {
            case Operation.Constant _, Operation.ExtentValue _ -> small(value).map(Index::of);
            case Operation.Apply(ScalarOp function, List<Value> operands)
            when operands.size() == 2 ->
                ofCounters(operands.getFirst(), depth - 1)
                        .flatMap(left -> ofCounters(operands.getLast(), depth - 1)
                                .flatMap(right -> apply(value, function, left, right)));
            case null, default ->
                definitions
                        .loopCountedBy(value)
                        .filter(loop -> small(loop.start())
                                .filter(start -> start.min() >= 0)
                                .isPresent())
                        .flatMap(loop -> small(loop.end()))
                        .filter(end -> end.max() > 0)
                        .map(end -> Index.of(new Index.Computed(value, end)));
        };
        return index.filter(found -> isSmall(found.min()) && isSmall(found.max()));
    }

    private Optional<Extent> small(Value value) {
        return definitions.extent(value).filter(RunTimeIndices::isSmall);
    }

    private static boolean isSmall(Extent extent) {
        return extent.min() > -MAX_MAGNITUDE && extent.max() < MAX_MAGNITUDE;
    }

    /** A quotient or a remainder stays a scalar of its own, since the fastest emitters need an affine index. */
    private static Optional<Index> apply(Value result, ScalarOp function, Index left, Index right) {
        Extent constant = right.constant();
        boolean divides =
                right.terms().isEmpty() && constant.min() > 0 && left.min().min() >= 0;
        return Optional.ofNullable(
                switch (function) {
                    case ADD -> left.plus(right);
                    case SUBTRACT -> left.plus(right.times(-1));
                    case MULTIPLY ->
                        right.terms().isEmpty()
                                ? left.times(constant)
                                : left.terms().isEmpty() ? right.times(left.constant()) : null;
                    case DIVIDE ->
                        divides
                                ? Index.of(new Index.Computed(
                                        result, left.max().floorDiv(constant).plus(1)))
                                : null;
                    case REMAINDER -> divides ? Index.of(new Index.Computed(result, constant)) : null;
                    default -> null;
                });
    }
}
