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
record CallerContext(Ir ir, FallibleSteps steps) {
    private static final int POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9;

    /**
     * Runs the body with an i64 that stands for the context, and returns its status.
     *
     * @param buffer a device pointer
     * @param loaded whether the body, which has run by then, has loaded a module
     */
    Ssa within(Ssa buffer, Supplier<Ssa> loaded, UnaryOperator<Ssa> body) {
        return switch (steps.driver().vendor()) {
            case CUDA -> withinContext(buffer, loaded, body);
            case HIP -> {
                Pointer device = Pointer.onStack(ir, Type.I32, 1);
                yield steps.untilFailure(
                        steps.call(DriverFunction.CURRENT_DEVICE, device.address()),
                        () -> body.apply(ir.convert("arith.extui", device.load(), Type.I64)));
            }
        };
    }

    private Ssa withinContext(Ssa buffer, Supplier<Ssa> loaded, UnaryOperator<Ssa> body) {
        Pointer context = Pointer.onStack(ir, Type.POINTER, 1);
        Pointer device = Pointer.onStack(ir, Type.I32, 1);
        // A handle may come back for a new context, which an ID does not.
        Pointer id = Pointer.onStack(ir, Type.I64, 1);
        Supplier<Ssa> work = () -> steps.untilFailure(
                steps.call(DriverFunction.CONTEXT_ID, context.load(), id.address()), () -> body.apply(id.load()));
        // Each module keeps one reference, or the context might end while its kernels are still queued.
        Supplier<Ssa> release =
                () -> Status.OK.when(ir, loaded.get(), () -> steps.call(DriverFunction.RELEASE_PRIMARY, device.load()));
        return steps.untilFailure(steps.call(DriverFunction.CURRENT_CONTEXT, context.address()), () -> {
            Ssa borrows = DriverLoader.isNull(ir, context.load());
            return steps.untilFailure(
                    steps.only(borrows, () -> retain(buffer, device, context)),
                    () -> steps.cleanUp(pushed(borrows, context, work), () -> steps.only(borrows, release)));
        });
    }

    private Ssa retain(Ssa buffer, Pointer device, Pointer context) {
        Ssa attribute = ir.constant(Type.I32, POINTER_ATTRIBUTE_DEVICE_ORDINAL);
        return steps.untilFailure(
                steps.call(DriverFunction.POINTER_ATTRIBUTE, device.address(), attribute, buffer),
                () -> steps.call(DriverFunction.DEVICE, device.address(), device.load()),
                () -> steps.call(DriverFunction.RETAIN_PRIMARY, context.address(), device.load()));
    }

    private Ssa pushed(Ssa borrows, Pointer context, Supplier<Ssa> work) {
        Supplier<Ssa> pop = () -> steps.only(borrows, () -> steps.call(DriverFunction.POP_CONTEXT, context.address()));
        return steps.untilFailure(
                steps.only(borrows, () -> steps.call(DriverFunction.PUSH_CONTEXT, context.load())),
                () -> steps.cleanUp(work.get(), pop));
    }
}
