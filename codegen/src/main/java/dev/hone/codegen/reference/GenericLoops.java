package dev.hone.codegen.reference;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Linalg;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.Conversions;
import dev.hone.codegen.numerics.Precision;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Subscript;
import dev.hone.model.ElementType;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Runs {@code linalg.generic} over buffers, on held values. */
record GenericLoops(Ir ir, Precision precision) {
    /**
     * Part of a buffer, as a loop nest walks it.
     *
     * @param loops for each stride, the loop that moves by it
     */
    record Window(Pointer start, ElementType stored, List<Long> strides, List<Integer> loops) {
        Window along(List<Integer> otherLoops) {
            return new Window(start, stored, strides, otherLoops);
        }

        Window shifted(int axis, Ssa steps) {
            return new Window(start.plus(start.ir().multiply(steps, strides.get(axis))), stored, strides, loops);
        }

        /** What lies at one position of the first axis. */
        Window inside(Ssa index) {
            List<Long> rest = strides.subList(1, strides.size());
            return new Window(shifted(0, index).start, stored, rest, firstLoops(rest.size()));
        }

        /** As a view of some rank reads it, from this window's start. */
        Window through(Subscript position, int rank) {
            List<Integer> axes = firstLoops(rank);
            return new Window(
                    start.plus(position.offset().fixed()),
                    stored,
                    axes.stream().map(position::step).toList(),
                    axes);
        }

        private Linalg.Operand operand() {
            return new Linalg.Operand(start, strides, loops);
        }
    }

    static List<Integer> firstLoops(int count) {
        return IntStream.range(0, count).boxed().toList();
    }

    Window whole(Buffer buffer) {
        return as(buffer, buffer.type());
    }

    /** A buffer under another shape of as many elements. */
    Window as(Buffer buffer, TensorType type) {
        List<Integer> loops = firstLoops(type.rank());
        return new Window(
                buffer.start(ir),
                buffer.stored(),
                loops.stream().map(type::stride).toList(),
                loops);
    }

    /** The body gets an element of each input and then the output's, and returns the output's next. */
    void run(List<Long> extents, List<Window> inputs, Window output, Function<List<Ssa>, Ssa> body) {
        run(extents, inputs, List.of(output), elements -> List.of(body.apply(elements)));
    }

    void run(List<Long> extents, List<Window> inputs, List<Window> outputs, UnaryOperator<List<Ssa>> body) {
        Conversions conversions = new Conversions(ir, precision);
        List<Window> windows = Stream.concat(inputs.stream(), outputs.stream()).toList();
        Linalg.generic(
                ir,
                extents,
                inputs.stream().map(Window::operand).toList(),
                outputs.stream().map(Window::operand).toList(),
                raw -> {
                    List<Ssa> results = body.apply(IntStream.range(0, raw.size())
                            .mapToObj(index -> conversions.decode(raw.get(index), windows.get(index).stored))
                            .toList());
                    return IntStream.range(0, results.size())
                            .mapToObj(index -> conversions.encode(results.get(index), outputs.get(index).stored))
                            .toList();
                });
    }

    /** Computes each element of a buffer from those at the same position of the inputs, and its own. */
    void map(List<Buffer> inputs, Buffer output, Function<List<Ssa>, Ssa> body) {
        TensorType flat = TensorType.of(output.stored(), output.type().count());
        run(flat.shape(), inputs.stream().map(input -> as(input, flat)).toList(), as(output, flat), body);
    }

    void copy(Buffer from, Buffer to) {
        map(List.of(from), to, List::getFirst);
    }

    void copy(List<Long> extents, Window from, Window to) {
        run(extents, List.of(from), to, List::getFirst);
    }

    /** A reduction's result, as the loops over its operand walk it. */
    Window folded(Buffer result, Operation.Reduce reduce) {
        return whole(result)
                .along(firstLoops(reduce.operand().type().rank()).stream()
                        .filter(axis -> !reduce.reduces(axis))
                        .toList());
    }
}
