package dev.hone.codegen.simt.gpu;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.mlir.GpuModule;
import dev.hone.codegen.mlir.GpuOperations;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.codegen.simt.Range;
import dev.hone.codegen.simt.warp.Barriers;
import dev.hone.codegen.simt.warp.WarpAnalysis;
import dev.hone.codegen.simt.warp.WarpFacts;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.pass.Roles;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.GpuLaunch;
import dev.hone.model.Signature;
import dev.hone.model.TensorMap;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Emits a function for each launch. Its block has one dimension, since threads know only their position in it. */
public final class GpuEmitter {
    /** The most blocks that CUDA allows along y or z. A grid with more is laid along x. */
    private static final long MAX_SIDE_LENGTH = 65535;

    private final Pipeline pipeline;
    private final Launch launch;
    private final SimtKernel kernel;
    private final boolean uniformBarriers;
    private final Gpu gpu;
    private final Geometry geometry;
    private final Set<Integer> writtenSlots = new HashSet<>();
    private long sharedBytes;
    private boolean mayFail;

    private GpuEmitter(Pipeline pipeline, Launch launch, Gpu gpu) {
        this.pipeline = pipeline;
        this.launch = launch;
        this.gpu = gpu;
        uniformBarriers = Barriers.areUniform(launch.kernel());
        kernel = Shuffles.checkWidths(
                uniformBarriers ? launch.kernel() : Barriers.checkWaves(launch.kernel(), gpu.warp()), gpu);
        Geometry given = kernel.geometry();
        boolean flattens = given.grid().stream().skip(1).anyMatch(side -> side.max() > MAX_SIDE_LENGTH);
        geometry = new Geometry(
                flattens ? List.of(given.blocks(), Extent.ONE, Extent.ONE) : given.grid(),
                List.of(given.threads(), 1L, 1L));
        Set<Memory> written = Roles.of(kernel.body()).written();
        for (int index = 0; index < launch.arguments().size(); index++) {
            if (kernel.parameters().get(index) instanceof SimtKernel.BufferParameter buffer
                    && (buffer.written() || written.contains(buffer.memory()))) {
                writtenSlots.add(launch.arguments().get(index).slot());
            }
        }
    }

    /**
     * One module. Whether a device has the threads and the shared memory for it is for its worker to say.
     *
     * @throws dev.hone.frontend.source.CompileException for a call that the architecture has no instruction for
     */
    public static EmittedKernel emit(Pipeline pipeline, Gpu gpu) {
        GpuModule module = new GpuModule(gpu.vendor());
        List<Diagnostic> checks = new ArrayList<>();
        List<GpuLaunch> launches = new ArrayList<>();
        // A launch that is repeated needs new code only once it follows a check, since it must then stop after a
        // failure.
        IdentityHashMap<Launch, GpuLaunch> unguarded = new IdentityHashMap<>();
        IdentityHashMap<Launch, GpuLaunch> guarded = new IdentityHashMap<>();
        for (Launch launch : pipeline.launches()) {
            GpuLaunch defined = (checks.isEmpty() ? unguarded : guarded)
                    .computeIfAbsent(launch, _ -> new GpuEmitter(pipeline, launch, gpu).define(module, checks));
            launches.add(emptyUnless(pipeline.enabled().get(launches.size()), defined));
        }
        long scratchBytes = checks.isEmpty() && pipeline.temporaries().isEmpty()
                ? 0
                : Pipeline.HEADER_BYTES + pipeline.temporaryBytes();
        boolean exact = Stream.concat(unguarded.keySet().stream(), guarded.keySet().stream())
                .anyMatch(launch ->
                        launch.kernel().calls(Intrinsic.AWAIT_WGMMA).findAny().isPresent());
        return new EmittedKernel(
                new GpuCode(gpu, module.text(), scratchBytes, List.copyOf(launches), exact),
                List.copyOf(checks),
                List.of());
    }

    private static GpuLaunch emptyUnless(Extent enabled, GpuLaunch launch) {
        List<Extent> grid = new ArrayList<>(launch.grid());
        grid.set(0, grid.getFirst().times(enabled));
        return new GpuLaunch(
                launch.function(),
                List.copyOf(grid),
                launch.block(),
                launch.sharedBytes(),
                launch.mayFail(),
                launch.maps());
    }

    /** @param checks those of the earlier launches, to which this one's are added */
    private GpuLaunch define(GpuModule module, List<Diagnostic> checks) {
        long cluster = kernel.calls(Intrinsic.SYNC_CLUSTER)
                .mapToLong(call -> call.immediates().getFirst())
                .findAny()
                .orElse(1);
        String function = module.kernel(parameters(), geometry.threads(), cluster, (ir, all) -> {
            List<Ssa> arguments = all.subList(0, all.size() - launch.maps().size());
            GpuOperations operations = new GpuOperations(ir);
            Ssa thread = operations.thread(gpu.vendor(), geometry.threads());
            WarpAnalysis analysis = new WarpAnalysis(kernel, gpu.warp());
            launch.sizeSlots().forEach((size, slot) -> ir.sizes().bind(size.name(), arguments.get(slot)));
            TermEmitter terms = new TermEmitter(ir, gpu, analysis, thread, blockCoordinates(ir));
            terms.evaluateSizes(kernel);
            Memories memories = new Memories(operations, gpu, terms);
            RuntimeChecks failures = new RuntimeChecks(gpu, kernel, arguments.getLast(), checks);
            failures.endIfEarlierFailed(ir);
            bind(operations, arguments, terms, memories);
            IntrinsicCalls calls =
                    new IntrinsicCalls(ir, gpu, terms, memories, all.subList(arguments.size(), all.size()));
            new InstructionEmitter(
                            ir, analysis, new Unrolling(analysis), terms, memories, calls, failures, uniformBarriers)
                    .emit(kernel.body(), ActiveMask.atEntry(ir, gpu, thread, geometry.threads()));
            sharedBytes = memories.sharedBytes();
            mayFail = failures.any();
        });
        return new GpuLaunch(
                function,
                geometry.grid(),
                geometry.block(),
                sharedBytes,
                mayFail,
                launch.maps().stream().map(this::inArgument).toList());
    }

    /** The function gets one pointer for all temporaries. */
    private TensorMap inArgument(TensorMap map) {
        int given = pipeline.signature().parameters().size();
        return map.slot() < given
                ? map
                : new TensorMap(given, map.offset().plus(scratchOffset(map.slot())), map.sizes(), map.strides());
    }

    private long scratchOffset(int slot) {
        int given = pipeline.signature().parameters().size();
        return Pipeline.HEADER_BYTES + pipeline.temporaries().get(slot - given).offset();
    }

    /** LLVM would carry what a thread knows of an exclusive buffer across a barrier, at which others' writes arrive. */
    private List<GpuModule.Parameter> parameters() {
        boolean meets = kernel.allInstructions().anyMatch(Instruction.Barrier.class::isInstance);
        List<GpuModule.Parameter> parameters = new ArrayList<>();
        for (Signature.Parameter parameter : pipeline.signature().parameters()) {
            parameters.add(
                    parameter.isScalar()
                            ? new GpuModule.Parameter(
                                    Type.stored(parameter.type().element()), List.of())
                            : GpuModule.Parameter.buffer(
                                    Gpu.ALIGNMENT, !meets || !writtenSlots.contains(parameters.size())));
        }
        parameters.add(GpuModule.Parameter.buffer(Gpu.ALIGNMENT, !meets));
        launch.maps().forEach(_ -> parameters.add(GpuModule.Parameter.tensorMap()));
        return parameters;
    }

    private List<Ssa> blockCoordinates(Ir ir) {
        IntFunction<Ssa> block = axis ->
                new GpuOperations(ir).block(gpu.vendor(), axis, geometry.grid().get(axis));
        return geometry.grid().equals(kernel.geometry().grid())
                ? IntStream.range(0, 3).mapToObj(block).toList()
                : ir.coordinates(block.apply(0), kernel.geometry().grid());
    }

    private void bind(GpuOperations operations, List<Ssa> arguments, TermEmitter terms, Memories memories) {
        int given = pipeline.signature().parameters().size();
        for (int index = 0; index < launch.arguments().size(); index++) {
            int slot = launch.arguments().get(index).slot();
            Ssa argument =
                    slot < given ? arguments.get(slot) : operations.plus(arguments.getLast(), scratchOffset(slot));
            boolean isAddress = argument.type().equals(GpuOperations.GLOBAL);
            switch (kernel.parameters().get(index)) {
                case SimtKernel.BufferParameter buffer
                when isAddress -> memories.placeBuffer(buffer.memory(), argument, !writtenSlots.contains(slot));
                case SimtKernel.BufferParameter buffer -> memories.placeScalar(buffer.memory(), argument);
                case SimtKernel.SizeParameter _ -> {}
                case SimtKernel.ScalarParameter(var _, Register register) -> {
                    ElementType type = register.type();
                    Ssa stored =
                            isAddress ? operations.load(Type.stored(type), argument, type.bytes(), false) : argument;
                    Ssa held = type == ElementType.BOOL ? operations.ir().compare("ne", stored, 0) : stored;
                    terms.set(register, terms.value(type, new WarpFacts(Range.any(type), 0), held));
                }
            }
        }
    }
}
