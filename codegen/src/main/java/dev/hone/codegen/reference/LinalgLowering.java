package dev.hone.codegen.reference;

import dev.hone.codegen.controlflow.IndexCheck;
import dev.hone.codegen.controlflow.KernelFrame;
import dev.hone.codegen.controlflow.Lowering;
import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Linalg;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.Conversions;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Subscript;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Computes each operation with the plainest loops that do it. */
public sealed class LinalgLowering implements Lowering permits ProbedLowering, TiledLowering {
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

    /** Computes a step of one of several {@link Slabs}, which the number tells apart. */
    void computeSlab(KernelFrame frame, Step.Define step, Buffer output, Ssa slab) {
        compute(frame, step, output);
    }

    void computeSlab(KernelFrame frame, FusedLoop loop, Buffer output, Ssa slab) {
        frame.outline(
                loop.reads(),
                List.of(output),
                (inner, buffers) -> loop.emit(inner, buffers.getFirst(), Optional.empty()));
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
                case Operation.ExtentValue _ -> throw new IllegalArgumentException("the reference takes fixed shapes");
                case Operation.Iota(int axis) ->
                    loops.run(type.shape(), List.of(), loops.whole(output), _ -> Linalg.position(ir, axis));
                case Operation.Apply apply -> apply(apply);
                case Operation.Splat(Value scalar) -> fill(frame.load(scalar));
                case Operation.Reshape(Value operand) -> loops.copy(frame.buffer(operand), output);
                case Operation.View view -> view(view);
                case Operation.Reduce reduce -> reduce(reduce);
                case Operation.AlongAxis along -> new AxisLoops(frame, along).compute(output);
                case Operation.Matmul matmul -> matmul(matmul);
                case Operation.Concat(Value first, Value second, int axis) -> {
                    Ssa seam = ir.constant(first.type().size(axis));
                    loops.copy(first.type().shape(), window(first), loops.whole(output));
                    loops.copy(
                            second.type().shape(),
                            window(second),
                            loops.whole(output).shifted(axis, seam));
                }
                case Operation.Slice slice ->
                    gather(window(slice.source())
                            .shifted(slice.axis(), indices().getFirst()));
                case Operation.Gather gather -> take(gather);
                case Operation.Extract extract -> gather(indexed(window(extract.source())));
                case Operation.Insert insert ->
                    loops.copy(insert.part().type().shape(), window(insert.part()), indexed(loops.whole(output)));
            }
        }

        private void apply(Operation.Apply apply) {
            ElementType operandType = apply.operands().getLast().type().element();
            loops.map(apply.operands().stream().map(frame::buffer).toList(), output, elements -> {
                List<Ssa> operands =
                        new ArrayList<>(elements.subList(0, apply.operands().size()));
                if (apply.function().divides() && !operandType.isFloat()) {
                    Ssa divisor = operands.getLast();
                    Ssa nonZero = ir.compare("ne", divisor, 0);
                    frame.require(nonZero, step.origin(), ValueDefinitions.DIVISION_FAULT);
                    operands.set(1, ir.select(nonZero, divisor, ir.constant(divisor.type(), 1)));
                }
                return arithmetic.apply(apply.function(), operandType, type.element(), operands);
            });
        }

        /** A view that leaves its operand reads a padded copy. */
        private void view(Operation.View view) {
            if (view.outside().isEmpty()) {
                gather(window(view.operand()).through(view.position(), type.rank()));
                return;
            }
            TensorType operand = view.operand().type();
            List<Long> before = new ArrayList<>();
            List<Long> sizes = new ArrayList<>();
            for (Subscript subscript : view.subscripts()) {
                before.add(Math.max(0, -subscript.min(type).fixed()));
                sizes.add(before.getLast()
                        + Math.max(
                                operand.size(sizes.size()), subscript.max(type).fixed() + 1));
            }
            Buffer padded = frame.allocate(TensorType.of(type.element(), sizes));
            Number outside = Arithmetic.number(view.outside().get());
            loops.map(List.of(), padded, _ -> arithmetic.constant(type.element(), 1, outside));
            GenericLoops.Window inside = loops.whole(padded);
            for (int axis = 0; axis < operand.rank(); axis++) {
                inside = inside.shifted(axis, ir.constant(before.get(axis)));
            }
            loops.copy(operand.shape(), window(view.operand()), inside);
            gather(inside.through(Subscript.flatten(view.subscripts(), padded.type()), type.rank()));
            frame.release(padded);
        }

        /** The loops run over what precedes the indices' axes, the indices, and what follows them. */
        private void take(Operation.Gather gather) {
            IndexCheck check = IndexCheck.of(step).getFirst();
            Buffer source = frame.buffer(gather.source());
            Buffer indices = frame.buffer(gather.indices());
            List<Long> extents = Extent.fixed(gather.merged());
            Conversions conversions = new Conversions(ir, frame.precision());
            loops.run(
                    extents,
                    List.of(loops.as(indices, TensorType.of(indices.stored(), extents.get(1)))
                            .along(List.of(1))),
                    loops.as(output, TensorType.of(type.element(), extents)),
                    elements -> {
                        Ssa index = frame.checked(
                                conversions.cast(elements.getFirst(), indices.stored(), ElementType.I64),
                                check,
                                step.origin());
                        Ssa row = ir.add(
                                ir.multiply(Linalg.position(ir, 0), check.last().fixed() + 1), index);
                        Ssa position = ir.add(ir.multiply(row, extents.getLast()), Linalg.position(ir, 2));
                        return conversions.decode(
                                source.start(ir).plus(position).load(), source.stored());
                    });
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
                sum(new Summation(loops, loops::run, all.shape(), 1, inputs, walk, List::getFirst));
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

        /** The loops run over the batch, rows, K and columns, so that the innermost has unit stride. */
        private void matmul(Operation.Matmul matmul) {
            int row = type.rank() - 2;
            int k = row + 1;
            int column = row + 2;
            List<Long> extents = new ArrayList<>(matmul.left().type().shape());
            extents.add(type.shape().getLast());
            sum(new Summation(
                    loops,
                    loops::run,
                    extents,
                    k,
                    List.of(window(matmul.left()), window(matmul.right()).along(batched(k, column))),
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

        private List<Ssa> indices() {
            return IndexCheck.of(step).stream()
                    .map(check -> frame.checked(frame.load(check.index()), check, step.origin()))
                    .toList();
        }

        private GenericLoops.Window indexed(GenericLoops.Window whole) {
            GenericLoops.Window window = whole;
            for (Ssa index : indices()) {
                window = window.inside(index);
            }
            return window;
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
