package dev.hone.frontend.graph;

import dev.hone.frontend.source.Span;
import dev.hone.model.Extent;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** One statement of a graph. No step jumps: an early return is a flag that guards the steps after it. */
public sealed interface Step {
    /** The values that this step defines for the steps after it. */
    List<Value> results();

    /** The values that this step reads, not counting what its blocks read. */
    default List<Value> operands() {
        return switch (this) {
            case Define define -> define.operation.operands();
            case Branch branch -> List.of(branch.condition);
            case Loop loop ->
                Stream.concat(Stream.of(loop.start, loop.end), loop.initial.stream())
                        .toList();
            case Print print -> List.of(print.value);
            case Check check -> List.of(check.integers);
        };
    }

    default List<Block> blocks() {
        return switch (this) {
            case Branch branch -> List.of(branch.whenTrue, branch.whenFalse);
            case Loop loop -> List.of(loop.body);
            case Define _, Print _, Check _ -> List.of();
        };
    }

    /** Changes its {@link #operands}, and nothing in its blocks. */
    default Step mapOperands(UnaryOperator<Value> change) {
        return switch (this) {
            case Define define ->
                new Define(define.result, define.operation.mapOperands(change), define.origin, define.call);
            case Branch branch ->
                new Branch(branch.results, change.apply(branch.condition), branch.whenTrue, branch.whenFalse);
            case Loop loop ->
                new Loop(
                        loop.results,
                        change.apply(loop.start),
                        change.apply(loop.end),
                        loop.initial.stream().map(change).toList(),
                        loop.index,
                        loop.carried,
                        loop.body);
            case Check check -> new Check(change.apply(check.integers), check.last, check.fault, check.origin);
            case Print print -> new Print(change.apply(print.value), print.origin);
        };
    }

    default Step mapBlocks(UnaryOperator<Block> rewrite) {
        return switch (this) {
            case Branch branch ->
                new Branch(
                        branch.results,
                        branch.condition,
                        rewrite.apply(branch.whenTrue),
                        rewrite.apply(branch.whenFalse));
            case Loop loop ->
                new Loop(
                        loop.results,
                        loop.start,
                        loop.end,
                        loop.initial,
                        loop.index,
                        loop.carried,
                        rewrite.apply(loop.body));
            case Define _, Print _, Check _ -> this;
        };
    }

    /**
     * Computes one value. A failure at run time is reported at {@code origin}.
     *
     * @param call the innermost that it is a part of
     */
    record Define(Value result, Operation operation, Span origin, Optional<InlinedCall> call) implements Step {
        public Define(Value result, Operation operation, Span origin) {
            this(result, operation, origin, Optional.empty());
        }

        @Override
        public List<Value> results() {
            return List.of(result);
        }
    }

    /** Runs one of two blocks, chosen by a scalar bool, and takes its results. */
    record Branch(List<Value> results, Value condition, Block whenTrue, Block whenFalse) implements Step {}

    /**
     * Runs the body for each i64 {@code index} in [start, end). {@code carried} holds {@code initial} in the first
     * iteration and the body's results in each later one; {@code results} are what it holds at the end.
     */
    record Loop(
            List<Value> results,
            Value start,
            Value end,
            List<Value> initial,
            Value index,
            List<Value> carried,
            Block body)
            implements Step {}

    /**
     * Fails the call with a message unless all elements of a value lie in [0, last]. The front end makes none, since its
     * operations check their own indices. A schedule moves those checks into such steps.
     */
    record Check(Value integers, Extent last, String fault, Span origin) implements Step {
        @Override
        public List<Value> results() {
            return List.of();
        }
    }

    record Print(Value value, Span origin) implements Step {
        @Override
        public List<Value> results() {
            return List.of();
        }
    }
}
