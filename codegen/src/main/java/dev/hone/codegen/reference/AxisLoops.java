package dev.hone.codegen.reference;

import dev.hone.codegen.controlflow.KernelFrame;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Linalg;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Walks each line of an operand along one axis, in order, with some state for each line. The loops run over what precedes
 * the axis, the axis, and what follows it.
 */
record AxisLoops(KernelFrame frame, Operation.AlongAxis operation) {
    void compute(Buffer output) {
        switch (operation) {
            case Operation.ArgReduce search -> frame.release(search(search.function(), output));
            case Operation.Cumsum _ -> {
                if (Summation.needsCare(element(), frame.precision(), shape().size(1))) {
                    compensatedSums(output);
                } else {
                    scan(output, (term, sum) -> frame.ir().add(sum, term));
                }
            }
        }
    }

    /** Writes the position of each line's extreme element. The caller releases the buffer of those elements. */
    Buffer search(ScalarOp function, Buffer positions) {
        Ir ir = frame.ir();
        Arithmetic arithmetic = arithmetic();
        Buffer extrema = state(function);
        loops().map(List.of(), positions, _ -> ir.constant(0));
        run(List.of(), List.of(perLine(extrema), perLine(positions)), elements -> {
            Ssa value = elements.get(0);
            Ssa best = elements.get(1);
            ScalarOp beyond = function == ScalarOp.MAX ? ScalarOp.GREATER : ScalarOp.LESS;
            Ssa wins = arithmetic.apply(beyond, element(), ElementType.BOOL, List.of(value, best));
            if (element().isFloat()) {
                wins = ir.or(wins, ir.and(ir.compare("uno", value, value), ir.compare("ord", best, best)));
            }
            return List.of(ir.select(wins, value, best), ir.select(wins, position(), elements.get(2)));
        });
        return extrema;
    }

    /** Writes each state of a fold that starts from zero. The step gets an element, and the state before it. */
    void scan(Buffer output, BinaryOperator<Ssa> step) {
        Buffer sums = state(ScalarOp.ADD);
        run(List.of(), List.of(perLine(sums), loops().as(output, shape())), elements -> {
            Ssa next = step.apply(elements.get(0), elements.get(1));
            return List.of(next, next);
        });
        frame.release(sums);
    }

    /** What an addition loses goes into the next one, so that the loss stays small enough to be added exactly. */
    private void compensatedSums(Buffer output) {
        Ir ir = frame.ir();
        Buffer sums = state(ScalarOp.ADD);
        Buffer losses = state(ScalarOp.ADD);
        run(List.of(), List.of(perLine(sums), perLine(losses), loops().as(output, shape())), elements -> {
            Ssa addend = ir.add(elements.get(0), elements.get(2));
            Ssa sum = ir.add(elements.get(1), addend);
            Ssa lost = Summation.lost(ir, elements.get(1), addend, sum);
            // An infinite sum has a loss of NaN.
            return List.of(sum, ir.select(ir.compare("ord", lost, lost), lost, ir.constant(lost.type(), 0)), sum);
        });
        frame.release(losses);
        frame.release(sums);
    }

    /** The body gets the operand's element, then those of the other inputs and of the outputs. */
    void run(List<GenericLoops.Window> others, List<GenericLoops.Window> outputs, UnaryOperator<List<Ssa>> body) {
        GenericLoops.Window operand = loops().as(frame.buffer(operation.operand()), shape());
        loops().run(
                        shape().shape(),
                        Stream.concat(Stream.of(operand), others.stream()).toList(),
                        outputs,
                        body);
    }

    /** In a body, the position along the axis. */
    Ssa position() {
        return Linalg.position(frame.ir(), 1);
    }

    /** A buffer that has one element for each line. */
    GenericLoops.Window perLine(Buffer buffer) {
        return loops().as(buffer, lines()).along(List.of(0, 2));
    }

    /** For each line, what a reduction starts from. */
    private Buffer state(ScalarOp function) {
        Buffer state = frame.allocate(lines());
        loops().map(List.of(), state, _ -> arithmetic().identity(function, element(), 1));
        return state;
    }

    private TensorType shape() {
        TensorType operand = operation.operand().type();
        long length = operand.size(operation.axis());
        long inner = operand.stride(operation.axis());
        return TensorType.of(element(), operand.count() / length / inner, length, inner);
    }

    private TensorType lines() {
        return TensorType.of(element(), shape().size(0), shape().size(2));
    }

    private ElementType element() {
        return operation.operand().type().element();
    }

    private GenericLoops loops() {
        return new GenericLoops(frame.ir(), frame.precision());
    }

    private Arithmetic arithmetic() {
        return new Arithmetic(frame.ir(), frame.precision(), MathStyle.LIBRARY);
    }
}
