package dev.hone.codegen.simt.gpu;

import dev.hone.codegen.mlir.GpuOperations;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.simt.check.MatrixChecks;
import dev.hone.codegen.simt.warp.WarpFacts;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.model.Gpu;
import java.util.List;

/**
 * One launch's run-time checks. A thread that fails one records its number, unless another is there, and ends. Neither
 * barriers nor shuffles wait for a thread that has ended, and a trap would spoil the caller's whole context. But
 * NVIDIA's matrix instructions are undefined once a lane has ended, so in a kernel that has one, its whole warp ends.
 */
final class RuntimeChecks {
    private final Gpu gpu;
    private final Ssa status;
    private final List<Diagnostic> checks;
    private final boolean endsWarps;
    private boolean any;

    /** @param checks those of the earlier launches, to which this one's are added */
    RuntimeChecks(Gpu gpu, SimtKernel kernel, Ssa status, List<Diagnostic> checks) {
        this.gpu = gpu;
        this.status = status;
        this.checks = checks;
        endsWarps = gpu.has(Gpu.Feature.WHOLE_WARP_MATRICES)
                && kernel.allInstructions()
                        .anyMatch(each -> MatrixChecks.requiredLanes(each).isPresent());
    }

    boolean any() {
        return any;
    }

    /** After a failure, the earlier launches' results are incomplete, and may hold any subscript. */
    void endIfEarlierFailed(Ir ir) {
        if (!checks.isEmpty()) {
            Ssa number = new GpuOperations(ir).load(Type.I32, status, Integer.BYTES, false);
            ir.when(ir.compare("ne", number, 0), () -> end(ir));
        }
    }

    /** The details do not reach the host. */
    void fail(Ir ir, Instruction.Fail fail) {
        Diagnostic check = Diagnostic.error(fail.origin(), fail.message().replaceAll("\\{\\d+}", "?"));
        if (!checks.contains(check)) {
            checks.add(check);
        }
        any = true;
        new GpuOperations(ir).storeOverZero(ir.constant(Type.I32, 1 + checks.indexOf(check)), status);
        end(ir);
    }

    /** Whether the lanes that part at a branch or a loop must {@link #rejoin} after it. */
    boolean needsRejoin(Instruction compound, WarpFacts condition) {
        return endsWarps
                && !condition.isUniform()
                && compound.withNested().anyMatch(Instruction.Fail.class::isInstance);
    }

    /** Waits for all of a company, and ends it if one of its lanes has ended. */
    void rejoin(Ir ir, ActiveMask mask) {
        Ssa living = mask.where(ir.constant(Type.I1, 1)).mask();
        ir.when(ir.compare("ne", living, mask.mask()), () -> end(ir));
    }

    private void end(Ir ir) {
        String exit = switch (gpu.vendor()) {
            case CUDA -> "llvm.nvvm.exit";
            case HIP -> "llvm.amdgcn.endpgm";
        };
        new GpuOperations(ir).perform(exit, List.of());
    }
}
