package dev.hone.codegen.reference;

import dev.hone.codegen.controlflow.FaultMessages;
import dev.hone.codegen.controlflow.KernelFrame;
import dev.hone.codegen.controlflow.Lowering;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Linalg;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.frontend.graph.ConvolutionWindow;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Computes each operation with the plainest loops that do it. */
public final class LinalgLowering implements Lowering {
    @Override
    public List<Value> reads(Step.Define step) {
        return step.operands();
    }

    @Override
    public void copy(KernelFrame frame, Buffer from, Buffer to) {
        frame.outline(
                List.of(),
                List.of(from, to),
                (inner, buffers) ->
                        new GenericLoops(inner.ir(), inner.precision()).copy(buffers.getFirst(), buffers.getLast()));
    }

    @Override
    public void compute(KernelFrame frame, Step.Define step, Buffer output) {
        frame.outline(
                reads(step),
                List.of(output),
                (inner, buffers) -> new Computation(inner, step, buffers.getFirst()).emit());
    }

    private static final class Computation {
        private final KernelFrame frame;
        private final Step.Define step;
        private final Buffer output;
        private final Ir ir;
        private final GenericLoops loops;
        private final Arithmetic arithmetic;
        private final TensorType type;

        Computation(KernelFrame frame, Step.Define step, Buffer output) {
            this.frame = frame;
            this.step = step;
            this.output = output;
            ir = frame.ir();
            loops = new GenericLoops(ir, frame.precision());
            arithmetic = new Arithmetic(ir, frame.precision(), MathStyle.LIBRARY);
            type = output.type();
        }

        void emit() {
            switch (step.operation()) {
                case Operation.Constant(List<Scalar> elements) ->
                    fill(arithmetic.constant(type.element(), 1, Arithmetic.number(elements.getFirst())));
                case Operation.Iota(int axis) ->
                    loops.run(type.shape(), List.of(), loops.whole(output), _ -> Linalg.position(ir, axis));
                case Operation.Apply apply -> apply(apply);
                case Operation.Splat(Value scalar) -> fill(frame.load(scalar));
                case Operation.Broadcast(Value operand, int axis) ->
                    gather(window(operand)
                            .along(GenericLoops.firstLoops(type.rank()).stream()
                                    .filter(loop -> loop != axis)
                                    .toList()));
                case Operation.Reshape(Value operand) -> loops.copy(frame.buffer(operand), output);
                case Operation.Transpose(Value operand, List<Integer> permutation) ->
                    gather(window(operand)
                            .along(GenericLoops.firstLoops(type.rank()).stream()
                                    .map(permutation::indexOf)
                                    .toList()));
                case Operation.Patches patches -> patches(patches);
                case Operation.Reduce reduce -> reduce(reduce);
                case Operation.Matmul matmul -> matmul(matmul);
                case Operation.Concat(Value first, Value second, int axis) -> {
                    Ssa seam = ir.constant(first.type().size(axis));
                    loops.copy(first.type().shape(), window(first), loops.whole(output));
                    loops.copy(
                            second.type().shape(),
                            window(second),
                            loops.whole(output).shifted(axis, seam));
                }
                case Operation.Slice(Value source, int axis, Value start) -> {
                    long size = source.type().size(axis);
                    String fault = FaultMessages.slice(axis, size);
                    gather(window(source).shifted(axis, checked(start, size - type.size(axis), fault)));
                }
                case Operation.Extract(Value source, List<Value> indices) -> gather(at(frame.buffer(source), indices));
                case Operation.Insert(Value target, List<Value> indices, Value part) -> {
                    if (!frame.buffer(target).equals(output)) {
                        loops.copy(frame.buffer(target), output);
                    }
                    loops.copy(part.type().shape(), window(part), at(output, indices));
                }
            }
        }

        private void apply(Operation.Apply apply) {
            ElementType operandType = apply.operands().getLast().type().element();
            loops.map(apply.operands().stream().map(frame::buffer).toList(), output, elements -> {
                List<Ssa> operands =
                        new ArrayList<>(elements.subList(0, apply.operands().size()));
                if (apply.function() == ScalarOp.DIVIDE && !operandType.isFloat()) {
                    Ssa divisor = operands.getLast();
                    Ssa nonZero = ir.compare("ne", divisor, 0);
                    frame.require(nonZero, step.origin(), FaultMessages.DIVISION);
                    operands.set(1, ir.select(nonZero, divisor, ir.constant(divisor.type(), 1)));
                }
                return arithmetic.apply(apply.function(), operandType, type.element(), operands);
            });
        }

        private void patches(Operation.Patches patches) {
            TensorType image = patches.operand().type();
            ConvolutionWindow down = patches.down();
            ConvolutionWindow across = patches.across();
            TensorType larger = TensorType.of(
                    image.element(),
                    image.size(0),
                    image.size(1) + 2 * down.padding(),
                    image.size(2) + 2 * across.padding(),
                    image.size(3));
            Buffer padded = frame.allocate(larger);
            loops.map(List.of(), padded, _ -> arithmetic.constant(type.element(), 1, 0));
            loops.copy(
                    image.shape(),
                    window(patches.operand()),
                    loops.whole(padded)
                            .shifted(1, ir.constant(down.padding()))
                            .shifted(2, ir.constant(across.padding())));
            TensorType seen = TensorType.of(
                    type.element(),
                    image.size(0),
                    down.places(image.size(1)),
                    across.places(image.size(2)),
                    down.size(),
                    across.size(),
                    image.size(3));
            List<Long> strides = List.of(
                    larger.stride(0),
                    larger.stride(1) * down.stride(),
                    larger.stride(2) * across.stride(),
                    larger.stride(1),
                    larger.stride(2),
                    1L);
            loops.copy(
                    seen.shape(),
                    new GenericLoops.Window(
                            padded.start(ir), padded.stored(), strides, GenericLoops.firstLoops(seen.rank())),
                    loops.as(output, seen));
            frame.release(padded);
        }

        /** The loops run over what precedes the axis, the axis, and what follows it. With no axis, all is one loop. */
        private void reduce(Operation.Reduce reduce) {
            TensorType operand = reduce.operand().type();
            long terms = operand.count() / type.count();
            long inner =
                    reduce.axis().isPresent() ? operand.stride(reduce.axis().getAsInt()) : 1;
            TensorType all = TensorType.of(type.element(), type.count() / inner, terms, inner);
            TensorType kept = TensorType.of(type.element(), type.count() / inner, inner);
            List<GenericLoops.Window> inputs = List.of(loops.as(frame.buffer(reduce.operand()), all));
            Function<Buffer, GenericLoops.Window> walk =
                    buffer -> loops.as(buffer, kept).along(List.of(0, 2));
            if (reduce.function() == ScalarOp.ADD) {
                sum(new Summation(loops, all.shape(), 1, inputs, walk, List::getFirst));
                return;
            }
            fill(arithmetic.identity(reduce.function(), type.element(), 1));
            loops.run(
                    all.shape(),
                    inputs,
                    walk.apply(output),
                    elements -> arithmetic.combine(
                            reduce.function(), type.element(), elements.getLast(), elements.getFirst()));
        }

        /** The loops run over the batch, rows, depth and columns, so that the innermost has unit stride. */
        private void matmul(Operation.Matmul matmul) {
            int row = type.rank() - 2;
            int depth = row + 1;
            int column = row + 2;
            List<Long> extents = new ArrayList<>(matmul.left().type().shape());
            extents.add(type.shape().getLast());
            sum(new Summation(
                    loops,
                    extents,
                    depth,
                    List.of(window(matmul.left()), window(matmul.right()).along(batched(depth, column))),
                    buffer -> loops.whole(buffer).along(batched(row, column)),
                    elements -> ir.multiply(elements.get(0), elements.get(1))));
        }

        private void sum(Summation sum) {
            List<Buffer> temporaries =
                    Summation.temporaries(frame, type, sum.extents().get(sum.reduced()));
            sum.into(output, temporaries);
            temporaries.forEach(frame::release);
        }

        private List<Integer> batched(int first, int second) {
            return Stream.concat(GenericLoops.firstLoops(type.rank() - 2).stream(), Stream.of(first, second))
                    .toList();
        }

        private GenericLoops.Window at(Buffer buffer, List<Value> indices) {
            GenericLoops.Window window = loops.whole(buffer);
            for (int axis = 0; axis < indices.size(); axis++) {
                long size = buffer.type().size(axis);
                String fault = FaultMessages.index(axis, size);
                window = window.inside(checked(indices.get(axis), size - 1, fault));
            }
            return window;
        }

        private Ssa checked(Value index, long last, String fault) {
            Ssa value = frame.load(index);
            Ssa inRange = ir.compare("ule", value, last);
            frame.require(inRange, step.origin(), fault);
            return ir.select(inRange, value, ir.constant(0));
        }

        private void fill(Ssa value) {
            loops.map(List.of(), output, _ -> value);
        }

        private void gather(GenericLoops.Window from) {
            loops.copy(type.shape(), from, loops.whole(output));
        }

        private GenericLoops.Window window(Value value) {
            return loops.whole(frame.buffer(value));
        }
    }
}
