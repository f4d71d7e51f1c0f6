package dev.hone.codegen.simt.cpu;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.MlirModule;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.codegen.simt.check.Alignment;
import dev.hone.codegen.simt.check.FreshMemory;
import dev.hone.codegen.simt.check.GlobalRaces;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.model.CpuDevice;
import dev.hone.model.Extent;
import dev.hone.model.MatrixArithmetic;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Runs the launches of a {@link Pipeline} on the CPU, as one kernel that stops at the first failure. */
public record CpuPipeline(Pipeline pipeline, CpuDevice device, MatrixArithmetic arithmetic) {
    private record Defined(String name, int earlierChecks) {}

    public CpuPipeline(Pipeline pipeline, CpuDevice device) {
        this(pipeline, device, MatrixArithmetic.NEAREST);
    }

    /** The kernel uses no more than {@code threads}. */
    public EmittedKernel plain(int threads) {
        return emit(launch -> new BlockScheduler(onCpu(launch), device, threads).grid(Map.of()));
    }

    /**
     * Also fails at an access that is out of bounds or misaligned, at a race, and at a barrier that splits a
     * wave. Each block starts with NaN in its shared memory.
     */
    public EmittedKernel checked() {
        return emit(launch -> {
            Launch fresh = new Launch(FreshMemory.add(Alignment.check(launch.kernel())), launch.arguments());
            return onCpu(new Launch(GlobalRaces.add(fresh), launch.arguments())).checkedGrid();
        });
    }

    private CpuLaunch onCpu(Launch launch) {
        return new CpuLaunch(launch, MathStyle.of(device), arithmetic);
    }

    /** The launches share the start of scratch memory, and the temporaries follow what the largest needs. */
    private EmittedKernel emit(Function<Launch, GridEmitter> schedule) {
        IdentityHashMap<Launch, GridEmitter> distinct = new IdentityHashMap<>();
        List<GridEmitter> grids = new ArrayList<>();
        pipeline.launches().forEach(launch -> grids.add(distinct.computeIfAbsent(launch, schedule)));
        long largest = grids.stream().mapToLong(GridEmitter::scratchBytes).max().orElse(0);
        long temporaries = Math.ceilDiv(largest, Pipeline.HEADER_BYTES) * Pipeline.HEADER_BYTES;
        MlirModule module = new MlirModule(MlirModule.ENTRY);
        List<Diagnostic> checks = new ArrayList<>();
        module.function(
                MlirModule.ENTRY, MlirModule.Linkage.PUBLIC, List.of(Type.POINTER, Type.POINTER), (ir, arguments) -> {
                    Ssa scratch = arguments.getLast();
                    Ssa slots = slots(ir, arguments.getFirst(), new Pointer(ir, scratch, Type.I8).plus(temporaries));
                    Ssa status = ir.constant(Type.I32, 0);
                    IdentityHashMap<GridEmitter, Defined> functions = new IdentityHashMap<>();
                    Pointer given = new Pointer(ir, arguments.getFirst(), Type.POINTER);
                    pipeline.launches().stream()
                            .flatMap(launch -> launch.sizeSlots().entrySet().stream())
                            .distinct()
                            .forEach(size -> ir.sizes()
                                    .bind(
                                            size.getKey().name(),
                                            new Pointer(
                                                            ir,
                                                            given.plus(size.getValue())
                                                                    .load(),
                                                            Type.I64)
                                                    .load()));
                    for (int index = 0; index < grids.size(); index++) {
                        GridEmitter grid = grids.get(index);
                        Defined function = functions.computeIfAbsent(grid, _ -> {
                            Defined defined = new Defined(module.newSymbol("launch"), checks.size());
                            grid.define(module, defined.name, MlirModule.Linkage.INTERNAL);
                            checks.addAll(grid.checks());
                            return defined;
                        });
                        Ssa before = status;
                        Ssa skips = ir.compare("ne", before, 0);
                        Extent enabled = pipeline.enabled().get(index);
                        skips = enabled.is(1) ? skips : ir.or(skips, ir.compare("eq", ir.evaluate(enabled), 0));
                        status = ir.pick(skips, () -> before, () -> {
                            Ssa own = ir.call(function.name, List.of(slots, scratch), Type.I32)
                                    .getFirst();
                            return ir.select(ir.compare("eq", own, 0), own, ir.add(own, function.earlierChecks));
                        });
                    }
                    return status;
                });
        return new EmittedKernel(module.code(temporaries + pipeline.temporaryBytes()), List.copyOf(checks), List.of());
    }

    /** The entry's pointers, and then those of the temporaries. */
    private Ssa slots(Ir ir, Ssa arguments, Pointer temporaries) {
        Pointer given = new Pointer(ir, arguments, Type.POINTER);
        List<Ssa> slots =
                new ArrayList<>(given.loadEach(pipeline.signature().parameters().size()));
        for (Pipeline.Temporary temporary : pipeline.temporaries()) {
            slots.add(temporaries.plus(temporary.offset()).address());
        }
        return Pointer.table(ir, slots).address();
    }
}
