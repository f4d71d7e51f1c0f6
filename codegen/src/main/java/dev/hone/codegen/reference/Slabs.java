package dev.hone.codegen.reference;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Subscript;
import dev.hone.frontend.graph.Value;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Steps that are computed together, one slab at a time, so that only the last one's result is ever whole. Each value is
 * cut along one of its axes into the same number of units, and a slab is some consecutive units. No sum is cut, so the
 * bits are those of the whole steps.
 *
 * <pre>
 * w = cast(q) * scales         for each slab of columns:
 * y = matmul(x, w)       to        w = cast(q[:, slab]) * scales[:, slab]
 *                                  y[:, slab] = matmul(x, w)
 * </pre>
 *
 * @param members in the order in which they run
 * @param length the units in a slab
 */
record Slabs(List<Member> members, long units, long length) {
    /** A value, and the axis along which it is cut. */
    record Cut(Value value, int axis) {
        /** The axis of a value that every slab needs all of. */
        static final int WHOLE = -1;

        boolean isWhole() {
            return axis == WHOLE;
        }

        long size() {
            return value.type().size(axis);
        }

        /** How many separate runs of memory a slab has. */
        long runs() {
            return value.type().count() / value.type().stride(axis) / size();
        }
    }

    /** A step, with the cuts of its operands that give a slab of its result. */
    record Member(Step.Define step, Cut result, List<Cut> operands) {
        /** Empty if the operation mixes the elements along that axis, or is of a kind that is always computed whole. */
        static Optional<Member> of(Step.Define step, int axis) {
            Cut result = new Cut(step.result(), axis);
            List<Value> operands = step.operands();
            return operandAxes(step.operation(), result)
                    .map(axes -> new Member(
                            step,
                            result,
                            IntStream.range(0, operands.size())
                                    .mapToObj(index -> new Cut(operands.get(index), axes.get(index)))
                                    .toList()));
        }

        Stream<Cut> cuts() {
            return Stream.concat(Stream.of(result), operands.stream()).filter(cut -> !cut.isWhole());
        }
    }

    private static Optional<List<Integer>> operandAxes(Operation operation, Cut result) {
        int axis = result.axis;
        int row = result.value.type().rank() - 2;
        Optional<List<Integer>> alike =
                Optional.of(Collections.nCopies(operation.operands().size(), axis));
        return switch (operation) {
            case Operation.Apply _ -> alike;
            case Operation.Constant constant when constant.elements().size() == 1 -> alike;
            case Operation.Iota iota when iota.axis() != axis -> alike;
            case Operation.Concat concat when concat.axis() != axis -> alike;
            case Operation.Splat _ -> Optional.of(List.of(Cut.WHOLE));
            case Operation.Reshape(Value operand) ->
                cuts(operand)
                        .filter(cut -> cut.size() > 1 && cut.runs() == result.runs())
                        .map(cut -> List.of(cut.axis))
                        .findFirst();
            case Operation.View view -> viewAxis(view, result).map(List::of);
            case Operation.Reduce reduce
            when reduce.axis().isPresent() ->
                Optional.of(List.of(axis < reduce.axis().getAsInt() ? axis : axis + 1));
            case Operation.ArgReduce search -> Optional.of(List.of(axis < search.axis() ? axis : axis + 1));
            case Operation.Cumsum cumsum when cumsum.axis() != axis -> alike;
            case Operation.Matmul _ ->
                Optional.of(List.of(axis == row + 1 ? Cut.WHOLE : axis, axis == row ? Cut.WHOLE : axis));
            default -> Optional.empty();
        };
    }

    private static Optional<Integer> viewAxis(Operation.View view, Cut result) {
        List<Cut> moved = cuts(view.operand())
                .filter(cut -> view.subscripts().get(cut.axis).step(result.axis) != 0)
                .toList();
        if (moved.isEmpty()) {
            return Optional.of(Cut.WHOLE);
        }
        Cut cut = moved.getFirst();
        return Optional.of(cut.axis)
                .filter(axis -> moved.size() == 1
                        && cut.size() == result.size()
                        && view.subscripts().get(axis).equals(Subscript.of(result.axis)));
    }

    /** Along each of a value's axes. */
    static Stream<Cut> cuts(Value value) {
        return IntStream.range(0, value.type().rank()).mapToObj(axis -> new Cut(value, axis));
    }

    Cut result() {
        return members.getLast().result;
    }

    /** What the steps read, and none of them computes. */
    List<Cut> inputs() {
        List<Cut> computed = members.stream().map(Member::result).toList();
        return members.stream()
                .flatMap(member -> member.operands.stream())
                .filter(cut -> !computed.contains(cut))
                .distinct()
                .toList();
    }

    /** One slab of a value. It keeps the id, and differs in its type. */
    Value slab(Cut cut) {
        if (cut.isWhole()) {
            return cut.value;
        }
        TensorType type = cut.value.type();
        List<Long> shape = new ArrayList<>(type.shape());
        shape.set(cut.axis, cut.size() / units * length);
        return new Value(cut.value.id(), TensorType.of(type.element(), List.copyOf(shape)));
    }

    /** The steps for one slab. */
    List<Step.Define> steps() {
        return members.stream()
                .map(member -> new Step.Define(
                        slab(member.result),
                        on(
                                member.step.operation(),
                                member.operands.stream().map(this::slab).toList()),
                        member.step.origin()))
                .toList();
    }

    private static Operation on(Operation operation, List<Value> operands) {
        return switch (operation) {
            case Operation.Apply apply -> new Operation.Apply(apply.function(), operands);
            case Operation.Concat concat ->
                new Operation.Concat(operands.getFirst(), operands.getLast(), concat.axis());
            case Operation.Reshape _ -> new Operation.Reshape(operands.getFirst());
            case Operation.View view -> new Operation.View(operands.getFirst(), view.subscripts(), view.outside());
            case Operation.Reduce reduce -> new Operation.Reduce(reduce.function(), operands.getFirst(), reduce.axis());
            case Operation.ArgReduce search ->
                new Operation.ArgReduce(search.function(), operands.getFirst(), search.axis());
            case Operation.Cumsum cumsum -> new Operation.Cumsum(operands.getFirst(), cumsum.axis());
            case Operation.Matmul _ -> new Operation.Matmul(operands.getFirst(), operands.getLast());
            // The others that can be members have no operand that is cut.
            default -> operation;
        };
    }
}
