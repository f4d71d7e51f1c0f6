package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.DriverFunction;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * What one call puts on the caller's stream. Scratch memory comes and goes in the stream's order, so calls share none, and
 * the host waits only to learn whether a run-time check has failed.
 *
 * @param parameters the address of each parameter's value, of which the last is {@code scratch}
 */
record StreamWork(Ir ir, DriverLoader driver, KernelTable kernel, Ssa parameters, Pointer scratch, Ssa stream) {
    Ssa submit(ModuleCache modules) {
        Ssa needsScratch = ir.compare("ne", kernel.scratchBytes(), 0);
        scratch.store(DriverLoader.nullPointer(ir));
        return new FallibleSteps(
                        ir,
                        only(
                                needsScratch,
                                () -> call(
                                        DriverFunction.ALLOCATE_POOLED,
                                        scratch.address(),
                                        kernel.scratchBytes(),
                                        stream)))
                .then(
                        () -> launchAll(modules),
                        () -> only(needsScratch, () -> call(DriverFunction.FREE_POOLED, scratch.load(), stream)))
                .status();
    }

    private Ssa launchAll(ModuleCache modules) {
        return new FallibleSteps(ir, only(kernel.mayFail(), this::clearCheck))
                .then(() -> FallibleSteps.forEach(ir, kernel.launchCount(), launch -> launch(modules, launch))
                        .status())
                .then(() -> only(kernel.mayFail(), this::readCheck))
                .status();
    }

    private Ssa launch(ModuleCache modules, Ssa launch) {
        List<Ssa> arguments = new ArrayList<>(List.of(modules.function(launch).load()));
        arguments.addAll(kernel.geometry(launch));
        arguments.addAll(List.of(stream, parameters, DriverLoader.nullPointer(ir)));
        return call(DriverFunction.LAUNCH, arguments.toArray(Ssa[]::new));
    }

    private Ssa clearCheck() {
        // The byte is passed as an int, since C's callers widen an unsigned char and its callees may count on that.
        return call(DriverFunction.FILL, scratch.load(), ir.constant(Type.I32, 0), ir.constant(Integer.BYTES), stream);
    }

    private Ssa readCheck() {
        Pointer check = Pointer.onStack(ir, Type.I32, 1);
        return new FallibleSteps(
                        ir,
                        call(
                                DriverFunction.DOWNLOAD_ASYNC,
                                check.address(),
                                scratch.load(),
                                ir.constant(Integer.BYTES),
                                stream))
                .then(() -> call(DriverFunction.SYNCHRONIZE_STREAM, stream))
                .then(() -> only(ir.compare("ne", check.load(), 0), () -> FallibleSteps.code(ir, Status.ERROR_RUNTIME)))
                .status();
    }

    private Ssa only(Ssa condition, Supplier<Ssa> step) {
        return FallibleSteps.only(ir, condition, step);
    }

    private Ssa call(DriverFunction function, Ssa... arguments) {
        return driver.call(ir, function, arguments);
    }
}
