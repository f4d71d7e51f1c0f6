package dev.hone.codegen.mlir;

import dev.hone.model.CpuCode;
import dev.hone.model.Extent;
import java.util.List;
import java.util.stream.Stream;

/** Runs the parts of some work on the thread pool. The parts are fixed, so results do not depend on how many threads come. */
public final class ParallelFor {
    private ParallelFor() {}

    /** Calls {@code function(pointers..., part)} once for each part. */
    public static void run(Ir ir, String function, List<Ssa> pointers, int parts) {
        run(ir, function, pointers, Extent.of(parts));
    }

    public static void run(Ir ir, String function, List<Ssa> pointers, Extent parts) {
        if (parts.is(1)) {
            call(ir, function, pointers, ir.constant(0));
            return;
        }
        Pointer table = Pointer.table(ir, pointers);
        String task = ir.module().newSymbol("task");
        ir.module()
                .procedure(task, MlirModule.Linkage.INTERNAL, List.of(Type.POINTER, Type.I64), (inner, arguments) -> {
                    Pointer given = new Pointer(inner, arguments.getFirst(), Type.POINTER);
                    call(inner, function, given.loadEach(pointers.size()), arguments.getLast());
                });
        ir.callExternal(CpuCode.PARALLEL_FOR, List.of(ir.addressOf(task), table.address(), ir.evaluate(parts)));
    }

    private static void call(Ir ir, String function, List<Ssa> pointers, Ssa part) {
        ir.call(function, Stream.concat(pointers.stream(), Stream.of(part)).toList());
    }
}
