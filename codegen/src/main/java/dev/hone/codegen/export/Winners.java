package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.ElementType;
import java.util.List;

/** How a library's public functions reach its winners on one kind of device. */
sealed interface Winners permits CpuWinners, GpuLauncher {
    /** What each public function takes after the kernel's own arguments. */
    List<Type> lastParameters();

    /** Whether it is known, before any call, that the device cannot run the winners. */
    Ssa unsupported(Ir ir);

    /** Of a buffer's address, in bytes. */
    int alignment(ElementType element);

    /** The address of a variant's function. */
    Ssa entry(Ir ir, String symbol);

    /** Runs the variant of this number, with a table of its parameters' addresses, and returns a {@link Status}. */
    Ssa call(Ir ir, ExportedFunction function, Ssa variant, Ssa entry, Ssa table, List<Ssa> last);
}
