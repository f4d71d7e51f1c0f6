package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.Precision;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Whole copies of a result in the workspace, each of which gets a share of every element's terms.
 *
 * @param copies those that a call uses, each of which it must fill. There is room for the largest call
 * @param offset of the first, in bytes
 */
record PartialResults(ScalarOp function, ElementType type, Extent elements, Extent copies, long offset) {
    private ElementType held() {
        return Precision.NATIVE.held(type);
    }

    /** Whole cache lines, so that no two threads write to one. */
    private long bytesEach() {
        return CpuOptions.wholeLines(elements.max() * held().bytes());
    }

    /** The first byte of the workspace past them. */
    long end() {
        return offset + copies.max() * bytesEach();
    }

    /** Further copies, which lie past these. */
    PartialResults followedBy(long more) {
        return new PartialResults(function, type, elements, Extent.of(more), end());
    }

    Buffer copy(CpuStageContext context, Ssa index) {
        Pointer start =
                context.workspace(offset, ElementType.U8).plus(context.ir().multiply(index, bytesEach()));
        return new Buffer(start.address(), new TensorType(type, List.of(elements)), held());
    }

    /** Fills the output with the copies' totals, or with what an epilogue over some loops makes of them. */
    void finish(CpuStageContext context, List<Extent> extents, int lanes, Optional<Formula> epilogue) {
        Ir ir = context.ir();
        Index layout = Index.rowMajor(extents);
        new VectorLoops(extents, lanes, 1).run(context, WorkShare.whole(ir), chunks -> {
            CpuStageContext.Chunk chunk = chunks.getFirst();
            Ssa total = ir.loop(
                            ir.constant(1),
                            ir.evaluate(copies),
                            ir.constant(1),
                            List.of(context.load(copy(context, ir.constant(0)), layout, chunk)),
                            (index, before) -> List.of(context.arithmetic()
                                    .combine(
                                            function,
                                            type,
                                            before.getFirst(),
                                            context.load(copy(context, index), layout, chunk))))
                    .getFirst();
            context.store(
                    context.output(),
                    layout,
                    chunk,
                    epilogue.map(formula ->
                                    context.evaluate(formula, chunk, Map.of(new Formula.Argument(0, type), total)))
                            .orElse(total));
        });
    }
}
