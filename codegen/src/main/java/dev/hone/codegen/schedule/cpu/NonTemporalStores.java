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
 */
record NonTemporalStores(int alignment) {
    static final NonTemporalStores NEVER = new NonTemporalStores(0);

    /** How the loops store a chunk of their result. */
    interface Store {
        void put(CpuStageContext.Chunk chunk, Ssa value);
    }

    /** On offer for a result that the second cache cannot hold, and the default for one that is far larger. */
    static NonTemporalStores choose(LoopNest nest, int lanes, int alignment, CpuOptions cpu) {
        long bytes = nest.points().fixed() * nest.formula().type().bytes();
        long cache = cpu.device().level2Bytes();
        return bytes > cache
                        && nest.output().equals(Index.rowMajor(nest.extents()))
                        && cpu.choices().flag(Knobs.MAP_STREAM, bytes >= 8 * cache)
                ? new NonTemporalStores(
                        Math.min(alignment, lanes * nest.formula().type().bytes()))
                : NEVER;
    }

    void emit(CpuStageContext context, LoopNest nest, Consumer<Store> loops) {
        Ir ir = context.ir();
        Buffer output = context.output();
        Store ordinary = (chunk, value) -> context.store(output, nest.output(), chunk, value);
        long rowBytes = Extent.fixed(nest.extents()).getLast() * output.stored().bytes();
        if (alignment < 16 || (Extent.fixed(nest.extents()).size() > 1 && rowBytes % alignment != 0)) {
            loops.accept(ordinary);
            return;
        }
        Ssa excess = ir.apply("arith.andi", ir.convert("llvm.ptrtoint", output.address(), Type.I64), alignment - 1);
        ir.branch(ir.compare("ne", excess, 0), () -> loops.accept(ordinary), () -> {
            loops.accept((chunk, value) -> {
                if (chunk.active() < chunk.lanes()) {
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
