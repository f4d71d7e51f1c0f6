package dev.hone.codegen.mlir;

import dev.hone.model.CpuCode;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Runs the parts of some work on the thread pool. The parts are fixed, so results do not depend on how many threads come. */
public final class ParallelFor {
    private ParallelFor() {}

    /** Calls {@code function(pointers..., part)} once for each part. */
    public static void run(Ir ir, String function, List<Ssa> pointers, int parts) {
        if (parts == 1) {
            call(ir, function, pointers, ir.constant(0));
            return;
        }
        Pointer table = Pointer.table(ir, pointers);
        String task = task(ir.module(), function, pointers.size());
        ir.callExternal(CpuCode.PARALLEL_FOR, List.of(ir.addressOf(task), table.address(), ir.constant(parts)));
    }

    /** Defines {@code task(table, part)}, which passes the table's pointers on. */
    private static String task(MlirModule module, String function, int pointerCount) {
        String name = module.newSymbol("task");
        module.procedure(name, MlirModule.Linkage.INTERNAL, List.of(Type.POINTER, Type.I64), (ir, arguments) -> {
            Pointer table = new Pointer(ir, arguments.getFirst(), Type.POINTER);
            List<Ssa> pointers = IntStream.range(0, pointerCount)
                    .mapToObj(index -> table.plus(index).load())
                    .toList();
            call(ir, function, pointers, arguments.getLast());
        });
        return name;
    }

    private static void call(Ir ir, String function, List<Ssa> pointers, Ssa part) {
        ir.call(function, Stream.concat(pointers.stream(), Stream.of(part)).toList());
    }
}
