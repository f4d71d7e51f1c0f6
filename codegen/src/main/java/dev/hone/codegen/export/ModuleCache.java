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
    private final FallibleSteps steps;
    private final KernelTable kernel;
    private final Pointer entry;
    private final Pointer loaded;

    ModuleCache(Ir ir, FallibleSteps steps, KernelTable kernel) {
        this.ir = ir;
        this.steps = steps;
        this.kernel = kernel;
        entry = Pointer.onStack(ir, Type.POINTER, 1);
        loaded = Pointer.onStack(ir, Type.I32, 1);
        loaded.store(ir.constant(Type.I32, 0));
    }

    /** Must succeed before {@link #function}. */
    Ssa findOrLoad(Ssa context) {
        List<Ssa> mutex = List.of(head().plus(1).address());
        ir.callExternal("pthread_mutex_lock", mutex, Type.I32);
        Ssa found = ir.loopWhile(
                head().load(),
                at -> isOthers(at, context),
                at -> field(at, NEXT).load());
        entry.store(found);
        Ssa status = steps.only(DriverLoader.isNull(ir, found), () -> add(context));
        ir.callExternal("pthread_mutex_unlock", mutex, Type.I32);
        return status;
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

    /** Whether there is an entry, and it is of another context. */
    private Ssa isOthers(Ssa at, Ssa context) {
        return ir.pick(
                DriverLoader.isNull(ir, at),
                () -> ir.constant(Type.I1, 0),
                () -> ir.compare("ne", field(at, CONTEXT).as(Type.I64).load(), context));
    }

    private Ssa add(Ssa context) {
        Ssa bytes = ir.multiply(ir.add(kernel.launchCount(), FUNCTIONS), Long.BYTES);
        Ssa fresh = ir.callExternal("malloc", List.of(bytes), Type.POINTER).getFirst();
        entry.store(fresh);
        Ssa status = Status.ERROR_OUT_OF_MEMORY.when(ir, DriverLoader.isNull(ir, fresh), this::load);
        ir.branch(
                steps.succeeded(status),
                () -> {
                    field(fresh, NEXT).store(head().load());
                    field(fresh, CONTEXT).as(Type.I64).store(context);
                    head().store(fresh);
                    loaded.store(ir.constant(Type.I32, 1));
                },
                () -> ir.callExternal("free", List.of(fresh)));
        return status;
    }

    private Ssa load() {
        Pointer module = Pointer.onStack(ir, Type.POINTER, 1);
        return steps.untilFailure(steps.call(DriverFunction.LOAD_MODULE, module.address(), kernel.image()), () -> {
            Ssa status = steps.forEach(kernel.launchCount(), launch -> prepare(module.load(), launch));
            ir.branch(steps.succeeded(status), () -> {}, () -> steps.call(DriverFunction.UNLOAD_MODULE, module.load()));
            return status;
        });
    }

    private Ssa prepare(Ssa module, Ssa launch) {
        Pointer function = function(launch);
        Ssa found = steps.call(DriverFunction.FIND_FUNCTION, function.address(), module, kernel.name(launch));
        return DriverFunction.SET_FUNCTION_ATTRIBUTE.existsFor(steps.driver().vendor())
                ? steps.untilFailure(found, () -> allowShared(function.load(), kernel.maxSharedBytes(launch)))
                : found;
    }

    /** A launch gets 48 KiB at most unless its function has asked for more. A card that has too little refuses. */
    private Ssa allowShared(Ssa function, Ssa bytes) {
        Ssa attribute = ir.constant(Type.I32, MAX_DYNAMIC_SHARED_SIZE_BYTES);
        Ssa asked = steps.call(DriverFunction.SET_FUNCTION_ATTRIBUTE, function, attribute, bytes);
        return ir.select(steps.succeeded(asked), asked, Status.ERROR_DEVICE_NOT_SUPPORTED.constant(ir));
    }
}
