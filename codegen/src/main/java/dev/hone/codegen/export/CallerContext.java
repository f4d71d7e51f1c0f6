package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.DriverFunction;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * Finds where a call's work belongs: HIP's current device, or CUDA's current context. A thread that has none, as a new
 * one of PyTorch's may not, borrows the primary context of a buffer's device for the length of the call.
 */
record CallerContext(Ir ir, DriverLoader driver) {
    private static final int POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9;

    /**
     * Runs the body with an i64 that stands for the context, and returns its status.
     *
     * @param buffer a device pointer
     * @param loaded whether the body, which has run by then, has loaded a module
     */
    Ssa within(Ssa buffer, Supplier<Ssa> loaded, UnaryOperator<Ssa> body) {
        return switch (driver.vendor()) {
            case CUDA -> withinContext(buffer, loaded, body);
            case HIP -> {
                Pointer device = Pointer.onStack(ir, Type.I32, 1);
                yield new FallibleSteps(ir, call(DriverFunction.CURRENT_DEVICE, device.address()))
                        .then(() -> body.apply(ir.convert("arith.extui", device.load(), Type.I64)))
                        .status();
            }
        };
    }

    private Ssa withinContext(Ssa buffer, Supplier<Ssa> loaded, UnaryOperator<Ssa> body) {
        Pointer context = Pointer.onStack(ir, Type.POINTER, 1);
        Pointer device = Pointer.onStack(ir, Type.I32, 1);
        // A handle may come back for a new context, which an ID does not.
        Pointer id = Pointer.onStack(ir, Type.I64, 1);
        Supplier<Ssa> work = () -> new FallibleSteps(ir, call(DriverFunction.CONTEXT_ID, context.load(), id.address()))
                .then(() -> body.apply(id.load()))
                .status();
        return new FallibleSteps(ir, call(DriverFunction.CURRENT_CONTEXT, context.address()))
                .then(() -> {
                    Ssa borrows = DriverLoader.isNull(ir, context.load());
                    // Each module keeps one reference, or the context might end while its kernels are still queued.
                    Supplier<Ssa> release = () -> ir.pick(
                            loaded.get(),
                            () -> FallibleSteps.code(ir, Status.OK),
                            () -> call(DriverFunction.RELEASE_PRIMARY, device.load()));
                    return new FallibleSteps(ir, only(borrows, () -> retain(buffer, device, context)))
                            .then(() -> pushed(borrows, context, work), () -> only(borrows, release))
                            .status();
                })
                .status();
    }

    private Ssa retain(Ssa buffer, Pointer device, Pointer context) {
        Ssa attribute = ir.constant(Type.I32, POINTER_ATTRIBUTE_DEVICE_ORDINAL);
        return new FallibleSteps(ir, call(DriverFunction.POINTER_ATTRIBUTE, device.address(), attribute, buffer))
                .then(() -> call(DriverFunction.DEVICE, device.address(), device.load()))
                .then(() -> call(DriverFunction.RETAIN_PRIMARY, context.address(), device.load()))
                .status();
    }

    private Ssa pushed(Ssa borrows, Pointer context, Supplier<Ssa> work) {
        return new FallibleSteps(ir, only(borrows, () -> call(DriverFunction.PUSH_CONTEXT, context.load())))
                .then(work, () -> only(borrows, () -> call(DriverFunction.POP_CONTEXT, context.address())))
                .status();
    }

    private Ssa only(Ssa condition, Supplier<Ssa> step) {
        return FallibleSteps.only(ir, condition, step);
    }

    private Ssa call(DriverFunction function, Ssa... arguments) {
        return driver.call(ir, function, arguments);
    }
}
