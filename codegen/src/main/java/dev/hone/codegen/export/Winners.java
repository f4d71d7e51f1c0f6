package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.Signature;
import java.util.List;

/** How a library's public functions reach its winners on one kind of device. */
sealed interface Winners permits CpuWinners, GpuLauncher {
    /** What each public function takes after the kernel's own arguments. */
    List<Type> lastParameters();

    /** Whether it is known, before any call, that the device cannot run the winners. */
    Ssa unsupported(Ir ir);

    /** Of a parameter's address, in bytes. */
    int alignment(Signature.Parameter parameter);

    /** Runs the variant of this number, with a table of its parameters' addresses, and returns a {@link Status}. */
    Ssa call(Ir ir, ExportedFunction function, Ssa variant, Ssa table, List<Ssa> last);
}
