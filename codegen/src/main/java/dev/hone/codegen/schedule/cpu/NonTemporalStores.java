package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.model.Extent;
import java.util.function.Consumer;

/**
 * Stores a result past the caches, which saves reading each line before it is overwritten. That needs more alignment
 * than callers owe, so the loops are emitted both ways and the call picks one.
 *
 * @param alignment in bytes, or 0 for ordinary stores only
 * @param minBytes a smaller result is better left in the cache
 */
record NonTemporalStores(int alignment, long minBytes) {
    static final NonTemporalStores NEVER = new NonTemporalStores(0, 0);

    /** How the loops store a chunk of their result. */
    interface Store {
        void put(CpuStageContext.Chunk chunk, Ssa value);
    }

    /** On offer for a result that the second cache cannot hold, and the default for one that is far larger. */
    static NonTemporalStores choose(LoopNest nest, int lanes, int alignment, CpuOptions cpu) {
        long bytes = nest.points().typical() * nest.formula().type().bytes();
        long cache = cpu.device().level2Bytes();
        return bytes > cache
                        && nest.output().equals(Index.rowMajor(nest.extents()))
                        && cpu.choices().flag(Knobs.MAP_STREAM, bytes >= 8 * cache)
                ? new NonTemporalStores(
                        Math.min(alignment, lanes * nest.formula().type().bytes()), cache)
                : NEVER;
    }

    void emit(CpuStageContext context, LoopNest nest, Consumer<Store> loops) {
        Ir ir = context.ir();
        Buffer output = context.output();
        Store ordinary = (chunk, value) -> context.store(output, nest.output(), chunk, value);
        // Each row must start where the result does, within the alignment.
        Extent pitch = nest.innermost() == 0
                ? Extent.ZERO
                : nest.extents().getLast().times(output.stored().bytes());
        if (alignment < 16 || (pitch.isFixed() && !pitch.isMultipleOf(alignment))) {
            loops.accept(ordinary);
            return;
        }
        Ssa starts = ir.convert("llvm.ptrtoint", output.address(), Type.I64);
        Ssa excess =
                ir.and(pitch.isMultipleOf(alignment) ? starts : ir.apply("arith.ori", starts, pitch), alignment - 1);
        Ssa unfit = ir.compare("ne", excess, 0);
        Extent bytes = nest.points().times(nest.formula().type().bytes());
        if (bytes.min() < minBytes) {
            unfit = ir.or(unfit, ir.compare("slt", ir.evaluate(bytes), minBytes));
        }
        ir.branch(unfit, () -> loops.accept(ordinary), () -> {
            loops.accept((chunk, value) -> {
                if (!chunk.isWhole()) {
                    ordinary.put(chunk, value);
                } else {
                    context.address(output, nest.output(), chunk.counters()).stream(
                            context.arithmetic().conversions().encode(value, output.stored()), alignment);
                }
            });
            ir.fence();
        });
    }
}
