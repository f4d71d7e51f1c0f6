package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Reducer;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Accumulation;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.Precision;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Whole copies of a result in the workspace, each of which gets a share of every element's terms. A copy has a buffer for
 * each field of the reducer's state.
 *
 * @param copies those that a call uses, each of which it must fill. There is room for the largest call
 * @param offset of the first, in bytes
 */
record PartialResults(Reducer reducer, Extent elements, Extent copies, long offset) {
    PartialResults(ScalarOp function, ElementType type, Extent elements, Extent copies, long offset) {
        this(new Reducer.Fold(function, type), elements, copies, offset);
    }

    /** Whole cache lines, so that no two threads write to one. */
    private long bytes(ElementType field) {
        return CpuOptions.wholeLines(
                elements.max() * Precision.NATIVE.held(field).bytes());
    }

    private long bytesEach() {
        return reducer.fields().stream().mapToLong(this::bytes).sum();
    }

    /** The first byte of the workspace past them. */
    long end() {
        return offset + copies.max() * bytesEach();
    }

    /** Further copies, which lie past these. */
    PartialResults followedBy(long more) {
        return new PartialResults(reducer, elements, Extent.of(more), end());
    }

    /** Of a state that has one field. */
    Buffer copy(CpuStageContext context, Ssa index) {
        return fields(context, index).getFirst();
    }

    List<Buffer> fields(CpuStageContext context, Ssa index) {
        List<Buffer> buffers = new ArrayList<>();
        long first = offset;
        for (ElementType field : reducer.fields()) {
            Pointer start =
                    context.workspace(first, ElementType.U8).plus(context.ir().multiply(index, bytesEach()));
            buffers.add(new Buffer(
                    start.address(), new TensorType(field, List.of(elements)), Precision.NATIVE.held(field)));
            first += bytes(field);
        }
        return buffers;
    }

    /** Fills the output with the copies' totals, or with what an epilogue over some loops makes of them. */
    void finish(CpuStageContext context, List<Extent> extents, int lanes, Optional<Formula> epilogue) {
        Ir ir = context.ir();
        Index layout = Index.rowMajor(extents);
        new VectorLoops(extents, lanes, 1).run(context, WorkShare.whole(ir), chunks -> {
            CpuStageContext.Chunk chunk = chunks.getFirst();
            Function<Ssa, List<Ssa>> state = index -> context.load(fields(context, index), layout, chunk);
            Accumulation accumulation = new Accumulation(context.arithmetic(), reducer, false);
            Ssa total = accumulation.result(ir.loop(
                    ir.constant(1),
                    ir.evaluate(copies),
                    ir.constant(1),
                    state.apply(ir.constant(0)),
                    (index, before) -> accumulation.combine(before, state.apply(index))));
            context.store(
                    context.output(),
                    layout,
                    chunk,
                    epilogue.map(formula -> context.evaluate(
                                    formula, chunk, Map.of(new Formula.Argument(0, reducer.resultType()), total)))
                            .orElse(total));
        });
    }
}
