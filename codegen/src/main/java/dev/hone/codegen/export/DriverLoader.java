package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Globals;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.MlirModule;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.DriverFunction;
import dev.hone.model.Gpu;
import java.util.ArrayList;
import java.util.List;

/** The vendor's driver, which a library opens at its first call so that it also loads on a machine with none. */
final class DriverLoader {
    private static final int RTLD_NOW = 2;
    private static final int RTLD_NOLOAD = 4;

    // The two vendors number their errors alike.
    private static final int OUT_OF_MEMORY = 2;

    /**
     * An invalid image, no binary for the GPU, invalid PTX, no compiler for PTX, PTX that is too new, compilation turned
     * off, a code object that does not start, a block with too many registers, and an operation that is not supported.
     */
    private static final List<Integer> NOT_SUPPORTED = List.of(200, 209, 218, 221, 222, 223, 303, 701, 801);

    private final Gpu.Vendor vendor;

    /** Those that the emitted code calls, in the order of their addresses. */
    private final List<DriverFunction> functions = new ArrayList<>(List.of(DriverFunction.INITIALIZE));

    private final String addresses;
    private final String once;
    private final String usable;
    private final String opener;
    private final String translator;

    DriverLoader(MlirModule module, Gpu.Vendor vendor) {
        this.vendor = vendor;
        addresses = Globals.zeros(module, DriverFunction.values().length);
        once = Globals.zeros(module, 1);
        usable = Globals.zeros(module, 1);
        opener = module.newSymbol("open");
        translator = module.newSymbol("status");

        module.function(
                translator,
                MlirModule.Linkage.INTERNAL,
                List.of(Type.I32),
                (ir, code) -> translate(ir, code.getFirst()));
    }

    /** Comes after every {@link #call}, so that a driver need have only the functions that are used. */
    void defineOpener(MlirModule module) {
        module.procedure(opener, MlirModule.Linkage.INTERNAL, List.of(), (ir, _) -> load(ir));
    }

    Gpu.Vendor vendor() {
        return vendor;
    }

    /** Returns a {@link Status}, which must be OK before any {@link #call}. */
    Ssa open(Ir ir) {
        ir.callExternal("pthread_once", List.of(ir.addressOf(once), ir.addressOf(opener)), Type.I32);
        Ssa missing = ir.compare("eq", new Pointer(ir, ir.addressOf(usable), Type.I64).load(), 0);
        return ir.select(missing, Status.ERROR_DEVICE_NOT_SUPPORTED.constant(ir), Status.OK.constant(ir));
    }

    /** Returns a {@link Status}. */
    Ssa call(Ir ir, DriverFunction function, Ssa... arguments) {
        if (!functions.contains(function)) {
            functions.add(function);
        }
        Ssa code = ir.callIndirect(address(ir, function).load(), List.of(arguments), Type.I32)
                .getFirst();
        return ir.call(translator, List.of(code), Type.I32).getFirst();
    }

    static Ssa isNull(Ir ir, Ssa pointer) {
        return ir.compare("eq", ir.convert("llvm.ptrtoint", pointer, Type.I64), 0);
    }

    static Ssa nullPointer(Ir ir) {
        return ir.convert("llvm.inttoptr", ir.constant(0), Type.POINTER);
    }

    private Pointer address(Ir ir, DriverFunction function) {
        return new Pointer(ir, ir.addressOf(addresses), Type.POINTER).plus(functions.indexOf(function));
    }

    private void load(Ir ir) {
        List<String> files = vendor.libraries();
        Ssa library = switch (vendor) {
            case CUDA -> orOpen(ir, nullPointer(ir), files, RTLD_NOW);
            // PyTorch brings a runtime of its own, whose streams and memory would mean nothing to a second one.
            case HIP -> orOpen(ir, orOpen(ir, nullPointer(ir), files, RTLD_NOW | RTLD_NOLOAD), files, RTLD_NOW);
        };
        ir.branch(isNull(ir, library), () -> {}, () -> {
            Ssa incomplete = ir.constant(Type.I1, 0);
            for (DriverFunction function : functions) {
                Ssa name = Globals.text(ir, function.symbol(vendor));
                Ssa found = ir.callExternal("dlsym", List.of(library, name), Type.POINTER)
                        .getFirst();
                address(ir, function).store(found);
                incomplete = ir.or(incomplete, isNull(ir, found));
            }
            ir.branch(incomplete, () -> {}, () -> {
                Ssa status = call(ir, DriverFunction.INITIALIZE, ir.constant(Type.I32, 0));
                new Pointer(ir, ir.addressOf(usable), Type.I64)
                        .store(ir.convert("arith.extui", ir.compare("eq", status, Status.OK.code()), Type.I64));
            });
        });
    }

    /** The library, or if that is null the first of the files that opens. */
    private static Ssa orOpen(Ir ir, Ssa library, List<String> files, int flags) {
        for (String file : files) {
            Ssa earlier = library;
            library = ir.pick(
                    isNull(ir, earlier),
                    () -> ir.callExternal(
                                    "dlopen",
                                    List.of(Globals.text(ir, file), ir.constant(Type.I32, flags)),
                                    Type.POINTER)
                            .getFirst(),
                    () -> earlier);
        }
        return library;
    }

    private static Ssa translate(Ir ir, Ssa code) {
        Ssa status = ir.select(ir.compare("eq", code, 0), Status.OK.constant(ir), Status.ERROR_RUNTIME.constant(ir));
        status = ir.select(ir.compare("eq", code, OUT_OF_MEMORY), Status.ERROR_OUT_OF_MEMORY.constant(ir), status);
        for (int each : NOT_SUPPORTED) {
            status = ir.select(ir.compare("eq", code, each), Status.ERROR_DEVICE_NOT_SUPPORTED.constant(ir), status);
        }
        return status;
    }
}
