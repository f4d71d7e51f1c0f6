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
 * @param parameters the address of each parameter's value, then {@code scratch}, and then those of the room for tensor maps
 */
record StreamWork(Ir ir, FallibleSteps steps, KernelTable kernel, Ssa parameters, Pointer scratch, Ssa stream) {
    Ssa submit(ModuleCache modules) {
        Ssa needsScratch = ir.compare("ne", kernel.scratchBytes(), 0);
        scratch.store(DriverLoader.nullPointer(ir));
        Supplier<Ssa> allocate =
                () -> steps.call(DriverFunction.ALLOCATE_POOLED, scratch.address(), kernel.scratchBytes(), stream);
        Supplier<Ssa> free = () -> steps.call(DriverFunction.FREE_POOLED, scratch.load(), stream);
        return steps.untilFailure(
                steps.only(needsScratch, allocate),
                () -> steps.cleanUp(launchAll(modules), () -> steps.only(needsScratch, free)));
    }

    private Ssa launchAll(ModuleCache modules) {
        return steps.untilFailure(
                steps.only(kernel.mayFail(), this::clearCheck),
                () -> steps.forEach(kernel.launchCount(), launch -> launch(modules, launch)),
                () -> steps.only(kernel.mayFail(), this::readCheck));
    }

    /** At some sizes a grid may be empty, which a driver would refuse. */
    private Ssa launch(ModuleCache modules, Ssa launch) {
        List<Ssa> grid = kernel.grid(launch);
        List<Ssa> arguments = new ArrayList<>(List.of(modules.function(launch).load()));
        arguments.addAll(grid);
        arguments.addAll(kernel.block(launch));
        arguments.addAll(List.of(stream, parameters, DriverLoader.nullPointer(ir)));
        Ssa hasBlocks = grid.stream()
                .map(side -> ir.compare("ne", side, 0))
                .reduce(ir::and)
                .orElseThrow();
        MapEncoder maps = new MapEncoder(ir, steps, kernel, new Pointer(ir, parameters, Type.POINTER));
        return steps.only(
                hasBlocks,
                () -> steps.untilFailure(
                        maps.encode(launch), () -> steps.call(DriverFunction.LAUNCH, arguments.toArray(Ssa[]::new))));
    }

    private Ssa clearCheck() {
        // The byte is passed as an int, since C's callers widen an unsigned char and its callees may count on that.
        return steps.call(
                DriverFunction.FILL, scratch.load(), ir.constant(Type.I32, 0), ir.constant(Integer.BYTES), stream);
    }

    private Ssa readCheck() {
        Pointer check = Pointer.onStack(ir, Type.I32, 1);
        Ssa bytes = ir.constant(Integer.BYTES);
        return steps.untilFailure(
                steps.call(DriverFunction.DOWNLOAD_ASYNC, check.address(), scratch.load(), bytes, stream),
                () -> steps.call(DriverFunction.SYNCHRONIZE_STREAM, stream),
                () -> steps.only(ir.compare("ne", check.load(), 0), () -> Status.ERROR_RUNTIME.constant(ir)));
    }
}
