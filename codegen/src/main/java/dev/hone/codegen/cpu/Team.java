package dev.hone.codegen.cpu;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.MlirModule;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Runs the parts of some work on the OpenMP threads that the host program also uses. */
public final class Team {
    private Team() {}

    /** Calls {@code function(pointers..., part)} once for each part. */
    public static void run(Ir ir, String function, List<Ssa> pointers, int parts) {
        if (parts == 1) {
            call(ir, function, pointers, ir.constant(0));
            return;
        }
        Pointer table = Pointer.onStack(ir, Type.POINTER, pointers.size());
        for (int index = 0; index < pointers.size(); index++) {
            table.plus(index).store(pointers.get(index));
        }
        String member = member(ir.module(), function, pointers.size(), parts);
        ir.callExternal(
                "GOMP_parallel",
                List.of(ir.addressOf(member), table.address(), ir.constant(Type.I32, parts), ir.constant(Type.I32, 0)));
    }

    /** A team can be smaller than was asked for, down to one thread inside the host's own parallel region. */
    private static String member(MlirModule module, String function, int pointerCount, int parts) {
        String name = module.newSymbol("member");
        module.procedure(name, MlirModule.Linkage.INTERNAL, List.of(Type.POINTER), (ir, arguments) -> {
            Pointer table = new Pointer(ir, arguments.getFirst(), Type.POINTER);
            List<Ssa> pointers = IntStream.range(0, pointerCount)
                    .mapToObj(index -> table.plus(index).load())
                    .toList();
            Ssa first = query(ir, "omp_get_thread_num");
            ir.loop(first, ir.constant(parts), query(ir, "omp_get_num_threads"), List.of(), (part, carried) -> {
                call(ir, function, pointers, part);
                return carried;
            });
        });
        return name;
    }

    private static Ssa query(Ir ir, String function) {
        return ir.convert(
                "arith.extsi", ir.callExternal(function, List.of(), Type.I32).getFirst(), Type.I64);
    }

    private static void call(Ir ir, String function, List<Ssa> pointers, Ssa part) {
        ir.call(function, Stream.concat(pointers.stream(), Stream.of(part)).toList());
    }
}
