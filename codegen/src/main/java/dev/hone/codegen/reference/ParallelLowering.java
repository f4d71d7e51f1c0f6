package dev.hone.codegen.reference;

import dev.hone.codegen.controlflow.KernelFrame;
import dev.hone.codegen.controlflow.Lowering;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.MlirModule;
import dev.hone.codegen.mlir.ParallelFor;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.Precision;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The {@link LinalgLowering}, but a large matmul is cut into bands of rows, which threads share. Each element adds the same
 * terms in the same order, so no result changes. On one core, a product that fills a GPU would take minutes.
 */
public final class ParallelLowering implements Lowering {
    private static final double MIN_PRODUCTS = 1 << 22;
    private static final int THREADS = 16;

    /** They share each row of the right operand while it is in the nearest cache. */
    private static final long ROWS = 8;

    private final Lowering plain = new LinalgLowering();

    @Override
    public List<Value> reads(Step.Define step) {
        return plain.reads(step);
    }

    @Override
    public void copy(KernelFrame frame, Buffer from, Buffer to) {
        plain.copy(frame, from, to);
    }

    @Override
    public void compute(KernelFrame frame, Step.Define step, Buffer output) {
        if (!(step.operation() instanceof Operation.Matmul matmul)
                || (double) matmul.left().type().count() * (double) columns(output) < MIN_PRODUCTS) {
            plain.compute(frame, step, output);
            return;
        }
        List<Buffer> buffers =
                new ArrayList<>(List.of(frame.buffer(matmul.left()), frame.buffer(matmul.right()), output));
        List<Buffer> temporaries = Summation.temporaries(frame, output.type(), columns(buffers.getFirst()));
        buffers.addAll(temporaries);
        MlirModule module = frame.ir().module();
        String part = module.newSymbol("bands");
        module.procedure(
                part,
                MlirModule.Linkage.INTERNAL,
                Stream.concat(pointers(buffers).stream(), Stream.of(Type.I64)).toList(),
                (ir, arguments) -> bands(ir, frame.precision(), at(buffers, arguments), arguments.getLast()));
        ParallelFor.run(frame.ir(), part, buffers.stream().map(Buffer::address).toList(), THREADS);
        temporaries.forEach(frame::release);
    }

    /** The buffers are the two operands, the result and the temporaries of its sum. */
    private static void bands(Ir ir, Precision precision, List<Buffer> buffers, Ssa part) {
        Buffer left = buffers.getFirst();
        long rows = left.type().size(left.type().rank() - 2);
        long depth = columns(left);
        long each = Math.ceilDiv(rows, ROWS);
        ir.loop(part, ir.constant(left.type().count() / rows / depth * each), THREADS, band -> {
            Ssa batch = ir.apply("arith.divui", band, each);
            Ssa row = ir.multiply(ir.apply("arith.remui", band, each), ROWS);
            Function<Long, Runnable> ofRows = count -> () -> {
                Ssa first = ir.add(ir.multiply(batch, rows), row);
                List<Buffer> parts = new ArrayList<>();
                buffers.forEach(whole -> parts.add(
                        parts.size() == 1
                                ? rowsOf(ir, whole, ir.multiply(batch, depth), depth)
                                : rowsOf(ir, whole, first, count)));
                ir.call(
                        ir.module()
                                .step(
                                        pointers(parts),
                                        (inner, arguments) ->
                                                band(new GenericLoops(inner, precision), at(parts, arguments))),
                        parts.stream().map(Buffer::address).toList());
            };
            long last = (each - 1) * ROWS;
            ir.branch(ir.compare("ult", row, last), ofRows.apply(ROWS), ofRows.apply(rows - last));
        });
    }

    /** The loops run over the depth, the rows and the columns. */
    private static void band(GenericLoops loops, List<Buffer> buffers) {
        Buffer sums = buffers.get(2);
        List<Long> extents = List.of(columns(buffers.getFirst()), sums.type().size(0), columns(sums));
        List<GenericLoops.Window> operands = List.of(
                loops.whole(buffers.get(0)).along(List.of(1, 0)),
                loops.whole(buffers.get(1)).along(List.of(0, 2)));
        Function<Buffer, GenericLoops.Window> walk =
                buffer -> loops.whole(buffer).along(List.of(1, 2));
        Function<List<Ssa>, Ssa> term = elements -> loops.ir().multiply(elements.get(0), elements.get(1));
        new Summation(loops, extents, 0, operands, walk, term).into(sums, buffers.subList(3, buffers.size()));
    }

    private static Buffer rowsOf(Ir ir, Buffer whole, Ssa first, long count) {
        return new Buffer(
                whole.start(ir).plus(ir.multiply(first, columns(whole))).address(),
                TensorType.of(whole.type().element(), count, columns(whole)),
                whole.stored());
    }

    private static long columns(Buffer buffer) {
        return buffer.type().shape().getLast();
    }

    private static List<Type> pointers(List<Buffer> buffers) {
        return Collections.nCopies(buffers.size(), Type.POINTER);
    }

    private static List<Buffer> at(List<Buffer> buffers, List<Ssa> addresses) {
        return IntStream.range(0, buffers.size())
                .mapToObj(index -> buffers.get(index).at(addresses.get(index)))
                .toList();
    }
}
