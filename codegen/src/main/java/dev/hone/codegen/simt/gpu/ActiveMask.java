package dev.hone.codegen.simt.gpu;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.simt.warp.Barriers;
import dev.hone.codegen.simt.warp.WarpFacts;
import dev.hone.frontend.simt.Instruction;
import dev.hone.model.Gpu;
import java.util.List;
import java.util.Optional;

/**
 * The lanes of a warp that reach some place with this one. A shuffle gives 0 from all others, and on NVIDIA's GPUs,
 * whose lanes run apart, it must name those that it waits for. So the lanes vote wherever their ways to one may part.
 *
 * @param lanes an integer with a bit for each, or empty for the whole warp
 */
record ActiveMask(Ir ir, Gpu gpu, Optional<Ssa> lanes) {
    /** The last warp of a block may be short. */
    static ActiveMask atEntry(Ir ir, Gpu gpu, Ssa thread, long threads) {
        ActiveMask whole = new ActiveMask(ir, gpu, Optional.empty());
        long rest = threads % gpu.warp();
        return rest == 0
                ? whole
                : whole.with(ir.select(
                        ir.compare("ult", thread, threads - rest),
                        whole.mask(),
                        ir.constant(whole.mask().type(), (1L << rest) - 1)));
    }

    /** Whether the lanes must vote on the condition of a branch or a loop. */
    static boolean mayPart(Instruction compound, WarpFacts condition) {
        return !condition.isUniform()
                && compound.withNested().anyMatch(each -> Shuffles.isShuffle(each) || Barriers.isLaneQuery(each));
    }

    Ssa mask() {
        return lanes.orElseGet(() -> ir.constant(gpu.warp() == Integer.SIZE ? Type.I32 : Type.I64, -1));
    }

    /** The mask as an i64. */
    Ssa wide() {
        Ssa mask = mask();
        return mask.type().equals(Type.I64) ? mask : ir.convert("arith.extui", mask, Type.I64);
    }

    ActiveMask with(Ssa mask) {
        return new ActiveMask(ir, gpu, Optional.of(mask));
    }

    /** All of this company must ask together. */
    ActiveMask where(Ssa condition) {

        return with(
                switch (gpu.vendor()) {
                    case CUDA -> ir.intrinsic("llvm.nvvm.vote.ballot.sync", Type.I32, List.of(mask(), condition));
                    case HIP -> ir.intrinsic("llvm.amdgcn.ballot", Type.I64, List.of(condition));
                });
    }

    ActiveMask without(ActiveMask part) {
        return with(ir.apply("arith.xori", mask(), part.mask()));
    }

    /** A word that was read from some lane, or 0 if that lane is not here. */
    Ssa ifPresent(Ssa lane, Ssa word) {
        if (lanes.isEmpty()) {
            return word;
        }
        Ssa distance = mask().type().equals(lane.type()) ? lane : ir.convert("arith.extui", lane, mask().type());
        Ssa present = ir.convert("arith.trunci", ir.apply("arith.shrui", mask(), distance), Type.I1);
        return ir.select(present, word, ir.constant(word.type(), 0));
    }
}
