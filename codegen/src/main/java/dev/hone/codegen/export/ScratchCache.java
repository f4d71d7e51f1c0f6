package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Globals;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.MlirModule;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.Code;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Keeps one block of scratch memory between calls, so that a steady stream of them allocates nothing. A call takes the
 * block out while it runs; another that comes meanwhile allocates its own. A block starts with its capacity.
 */
final class ScratchCache {
    private static final long HEADER = Code.SCRATCH_ALIGNMENT;

    private final String slot;

    ScratchCache(MlirModule module) {
        slot = Globals.zeros(module, 1);
        String drop = module.newSymbol("drop");
        module.procedure(
                drop, MlirModule.Linkage.INTERNAL, List.of(), (ir, _) -> free(ir, exchange(ir, ir.constant(0))));
        module.atUnload(drop);
    }

    /** Runs the body with scratch memory and returns its status, or the status that there is no memory. */
    Ssa with(Ir ir, Ssa bytes, UnaryOperator<Ssa> body) {
        return ir.pick(ir.compare("eq", bytes, 0), () -> body.apply(pointer(ir, ir.constant(0))), () -> {
            Ssa block = take(ir, bytes);
            return Status.ERROR_OUT_OF_MEMORY.when(ir, ir.compare("eq", block, 0), () -> {
                Ssa status = body.apply(pointer(ir, ir.add(block, HEADER)));
                free(ir, exchange(ir, block));
                return status;
            });
        });
    }

    /** The address of a block that is large enough, or 0. */
    private Ssa take(Ir ir, Ssa bytes) {
        Ssa kept = exchange(ir, ir.constant(0));
        Ssa capacity = ir.pick(
                ir.compare("eq", kept, 0),
                () -> ir.constant(0),
                () -> capacity(ir, kept).load());
        return ir.pick(ir.compare("uge", capacity, bytes), () -> kept, () -> {
            free(ir, kept);
            List<Ssa> request = List.of(ir.constant(Code.SCRATCH_ALIGNMENT), ir.add(bytes, HEADER));
            Ssa block = ir.convert(
                    "llvm.ptrtoint",
                    ir.callExternal("aligned_alloc", request, Type.POINTER).getFirst(),
                    Type.I64);
            ir.when(ir.compare("ne", block, 0), () -> capacity(ir, block).store(bytes));
            return block;
        });
    }

    private Ssa exchange(Ir ir, Ssa block) {
        return new Pointer(ir, ir.addressOf(slot), Type.I64).exchange(block);
    }

    private static Pointer capacity(Ir ir, Ssa block) {
        return new Pointer(ir, pointer(ir, block), Type.I64);
    }

    private static void free(Ir ir, Ssa block) {
        ir.callExternal("free", List.of(pointer(ir, block)));
    }

    private static Ssa pointer(Ir ir, Ssa address) {
        return ir.convert("llvm.inttoptr", address, Type.POINTER);
    }
}
