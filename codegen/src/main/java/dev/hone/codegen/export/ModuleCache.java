package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.DriverFunction;
import java.util.List;

/**
 * Loads a kernel's image once for each context. The kernel's state is a list and its mutex. An entry holds the next entry,
 * its context, and a function for each launch. A failed load leaves nothing, so the next call tries again.
 */
final class ModuleCache {
    /** The list's head, and room for a pthread_mutex_t, which is unlocked as zeros. */
    static final int STATE_WORDS = 9;

    private static final int NEXT = 0;
    private static final int CONTEXT = 1;
    private static final int FUNCTIONS = 2;
    private static final int MAX_DYNAMIC_SHARED_SIZE_BYTES = 8;

    private final Ir ir;
    private final DriverLoader driver;
    private final KernelTable kernel;
    private final Pointer entry;
    private final Pointer loaded;

    ModuleCache(Ir ir, DriverLoader driver, KernelTable kernel) {
        this.ir = ir;
        this.driver = driver;
        this.kernel = kernel;
        entry = Pointer.onStack(ir, Type.POINTER, 1);
        loaded = Pointer.onStack(ir, Type.I32, 1);
        loaded.store(ir.constant(Type.I32, 0));
    }

    /** Must succeed before {@link #function}. */
    FallibleSteps findOrLoad(Ssa context) {
        List<Ssa> mutex = List.of(head().plus(1).address());
        ir.callExternal("pthread_mutex_lock", mutex, Type.I32);
        Ssa found = find(context);
        entry.store(found);
        Ssa status = FallibleSteps.only(ir, DriverLoader.isNull(ir, found), () -> add(context));
        ir.callExternal("pthread_mutex_unlock", mutex, Type.I32);
        return new FallibleSteps(ir, status);
    }

    /** Whether this call has added an entry. */
    Ssa hasLoaded() {
        return ir.compare("ne", loaded.load(), 0);
    }

    Pointer function(Ssa launch) {
        return field(entry.load(), FUNCTIONS).plus(launch);
    }

    private Pointer head() {
        return new Pointer(ir, kernel.state(), Type.POINTER);
    }

    private Pointer field(Ssa entry, int index) {
        return new Pointer(ir, entry, Type.POINTER).plus(index);
    }

    private Ssa find(Ssa context) {
        List<Ssa> last = ir.loopWhile(
                List.of(head().load()),
                at -> new Ir.Test(
                        ir.pick(
                                DriverLoader.isNull(ir, at.getFirst()),
                                () -> ir.constant(Type.I1, 0),
                                () -> ir.compare(
                                        "ne",
                                        field(at.getFirst(), CONTEXT)
                                                .as(Type.I64)
                                                .load(),
                                        context)),
                        at),
                at -> List.of(field(at.getFirst(), NEXT).load()));
        return last.getFirst();
    }

    private Ssa add(Ssa context) {
        Ssa bytes = ir.multiply(ir.add(kernel.launchCount(), FUNCTIONS), Long.BYTES);
        Ssa fresh = ir.callExternal("malloc", List.of(bytes), Type.POINTER).getFirst();
        entry.store(fresh);
        FallibleSteps steps = new FallibleSteps(
                ir,
                ir.pick(
                        DriverLoader.isNull(ir, fresh),
                        () -> FallibleSteps.code(ir, Status.ERROR_OUT_OF_MEMORY),
                        this::load));
        ir.branch(
                steps.succeeded(),
                () -> {
                    field(fresh, NEXT).store(head().load());
                    field(fresh, CONTEXT).as(Type.I64).store(context);
                    head().store(fresh);
                    loaded.store(ir.constant(Type.I32, 1));
                },
                () -> ir.callExternal("free", List.of(fresh)));
        return steps.status();
    }

    private Ssa load() {
        Pointer module = Pointer.onStack(ir, Type.POINTER, 1);
        return new FallibleSteps(ir, driver.call(ir, DriverFunction.LOAD_MODULE, module.address(), kernel.image()))
                .then(() -> {
                    FallibleSteps steps =
                            FallibleSteps.forEach(ir, kernel.launchCount(), launch -> prepare(module.load(), launch));
                    ir.branch(
                            steps.succeeded(),
                            () -> {},
                            () -> driver.call(ir, DriverFunction.UNLOAD_MODULE, module.load()));
                    return steps.status();
                })
                .status();
    }

    private Ssa prepare(Ssa module, Ssa launch) {
        Pointer function = function(launch);
        FallibleSteps found = new FallibleSteps(
                ir, driver.call(ir, DriverFunction.FIND_FUNCTION, function.address(), module, kernel.name(launch)));
        return DriverFunction.SET_FUNCTION_ATTRIBUTE.existsFor(driver.vendor())
                ? found.then(() -> allowShared(function.load(), kernel.maxSharedBytes(launch)))
                        .status()
                : found.status();
    }

    /** A launch gets 48 KiB at most unless its function has asked for more. A card that has too little refuses. */
    private Ssa allowShared(Ssa function, Ssa bytes) {
        Ssa attribute = ir.constant(Type.I32, MAX_DYNAMIC_SHARED_SIZE_BYTES);
        FallibleSteps asked = new FallibleSteps(
                ir, driver.call(ir, DriverFunction.SET_FUNCTION_ATTRIBUTE, function, attribute, bytes));
        return ir.select(asked.succeeded(), asked.status(), FallibleSteps.code(ir, Status.ERROR_DEVICE_NOT_SUPPORTED));
    }
}
