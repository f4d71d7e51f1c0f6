package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.MlirModule;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.Signature;
import java.util.List;

/** Winners that are launched through a GPU's driver, on the stream that the caller passes last. */
final class GpuWinners implements Winners {
    /** Defines a launcher for each. */
    GpuWinners(MlirModule module, Gpu gpu, List<ExportedFunction> functions) {
        GpuLauncher launcher = new GpuLauncher(module, gpu);
        functions.stream()
                .flatMap(function -> function.variants().stream())
                .forEach(variant -> launcher.define(
                        variant.symbol(),
                        (GpuCode) variant.candidate().code(),
                        variant.problem().signature()));
    }

    @Override
    public List<Type> lastParameters() {
        return List.of(Type.POINTER);
    }

    /** Only a launcher can tell, since that depends on the calling thread's context. */
    @Override
    public Ssa unsupported(Ir ir) {
        return ir.constant(Type.I1, 0);
    }

    @Override
    public int alignment(Signature.Parameter parameter) {
        return parameter.isScalar() ? 1 : Gpu.ALIGNMENT;
    }

    @Override
    public Ssa call(Ir ir, ExportedFunction function, Ssa variant, Ssa table, List<Ssa> last) {
        return ir.callIndirect(function.select(ir, variant, ir::addressOf), List.of(table, last.getFirst()), Type.I32)
                .getFirst();
    }
}
