package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.Library;
import dev.hone.model.Signature;
import java.util.List;

/** Winners that are functions of the library, compiled apart from the dispatcher for their own CPU. */
record CpuWinners(ScratchCache cache) implements Winners {
    @Override
    public List<Type> lastParameters() {
        return List.of();
    }

    @Override
    public Ssa unsupported(Ir ir) {
        return ir.compare(
                "eq", ir.callExternal(Library.CPU_CHECK, List.of(), Type.I32).getFirst(), 0);
    }

    @Override
    public int alignment(Signature.Parameter parameter) {
        return parameter.type().element().bytes();
    }

    @Override
    public Ssa call(Ir ir, ExportedFunction function, Ssa variant, Ssa table, List<Ssa> last) {
        Ssa kernel = function.select(ir, variant, ir::addressOfKernel);
        Ssa bytes = function.lookUp(ir, variant, each -> each.candidate().code().scratchBytes());
        return cache.with(ir, bytes, scratch -> {
            Ssa failed = ir.compare(
                    "ne",
                    ir.callIndirect(kernel, List.of(table, scratch), Type.I32).getFirst(),
                    0);
            return Status.ERROR_RUNTIME.when(ir, failed, () -> Status.OK.constant(ir));
        });
    }
}
