package dev.hone.codegen.schedule.gpu;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.profile.LaunchRecorder;
import dev.hone.codegen.profile.ProfiledKernel;
import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.Scheduler;
import dev.hone.codegen.schedule.gpu.kernel.GpuOptions;
import dev.hone.codegen.schedule.gpu.kernel.StageKernels;
import dev.hone.codegen.schedule.gpu.kernel.StorageTypes;
import dev.hone.codegen.schedule.gpu.matmul.MatmulPlanner;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.codegen.simt.gpu.GpuEmitter;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Value;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import java.util.List;
import java.util.Map;

/** The back end that schedules a tensor function for a GPU. A function that prints is a compile error. */
public final class GpuScheduler extends Scheduler<StageKernels, Pipeline> {
    /** The configuration that stands for the plainest lowering, which has no vectors, shuffles or shared memory. */
    public static final Map<String, String> UNSCHEDULED = Map.of(Knobs.GPU_SCHEDULE.name(), "none");

    private final Gpu gpu;
    private final long maxSharedBytes;
    private final boolean warpgroups;

    private final StorageTypes storage;

    public GpuScheduler(Graph graph, Gpu gpu) {
        this(Fusion.of(graph), GpuDevice.anyOf(gpu));
    }

    /** The shared memory that the card has beyond the architecture's is not used. */
    public GpuScheduler(Fusion unfused, GpuDevice card) {
        super(unfused);
        gpu = card.architecture();
        warpgroups = gpu.has(Gpu.Feature.WARPGROUPS) && card.runsExactCode();
        maxSharedBytes = Math.clamp(card.sharedBytes(), Gpu.MIN_SHARED_BYTES, gpu.sharedBytes());

        storage = new StorageTypes(unfused());
    }

    @Override
    public Map<String, String> unscheduled() {
        return UNSCHEDULED;
    }

    @Override
    public EmittedKernel emit(Map<String, String> configuration) {
        return GpuEmitter.emit(lower(configuration), gpu);
    }

    @Override
    protected Pipeline lowerUnscheduled() {
        StageBackend<StageKernels, Pipeline> plain = backend(unfused(), GpuOptions.Mode.PLAIN);
        return plain.lower(defaults(plain), Choices.defaults());
    }

    @Override
    protected ProfiledKernel profileUnscheduled() {
        StageBackend<StageKernels, Pipeline> plain = backend(unfused(), GpuOptions.Mode.PLAIN);
        return plain.profile(defaults(plain), Choices.defaults());
    }

    private Map<Value, StageKernels> defaults(StageBackend<StageKernels, Pipeline> backend) {
        return largestFirst(unfused().stages(), (value, stage) -> backend.choose(value, stage, Choices.defaults()));
    }

    @Override
    protected Fusion fuseRows(Fusion fusion) {
        return FusedRow.fuse(fusion, gpu);
    }

    @Override
    protected StageBackend<StageKernels, Pipeline> backend(Fusion fusion) {
        return backend(fusion, GpuOptions.Mode.TUNED);
    }

    private StageBackend<StageKernels, Pipeline> backend(Fusion fusion, GpuOptions.Mode mode) {
        Placement placement = new Placement(fusion);
        return new StageBackend<>() {
            @Override
            public StageKernels choose(Value value, Stage stage, Choices choices) {
                GpuOptions options = options(choices);
                return chooseKernels(stage, placement.isSingleBlock(value) ? options.forSingleBlock() : options);
            }

            @Override
            public void chooseForOtherSteps(Choices choices) {
                GpuBackend.chooseForOtherSteps(fusion, placement, options(choices));
            }

            @Override
            public Pipeline lower(Map<Value, StageKernels> stages, Choices choices) {
                return GpuBackend.lower(fusion, placement, stages, options(choices), (_, _) -> {});
            }

            @Override
            public ProfiledKernel profile(Map<Value, StageKernels> stages, Choices choices) {
                LaunchRecorder recorder = new LaunchRecorder(fusion);
                Pipeline pipeline = GpuBackend.lower(fusion, placement, stages, options(choices), recorder::mark);
                return recorder.finish(GpuEmitter.emit(pipeline, gpu), mode != GpuOptions.Mode.PLAIN);
            }

            private GpuOptions options(Choices choices) {
                return new GpuOptions(gpu, maxSharedBytes, warpgroups, storage, choices, mode);
            }
        };
    }

    private static StageKernels chooseKernels(Stage stage, GpuOptions options) {
        return switch (stage) {
            case LoopNest nest when nest.reducer().isPresent() -> ReductionScheduler.choose(nest, options);
            case LoopNest nest ->
                TransposeKernel.choose(nest, options).orElseGet(() -> ElementwiseKernel.choose(nest, options));
            case Stage.Pieces(List<LoopNest> nests) ->
                ElementwiseKernel.together(
                        nests.stream().map(nest -> chooseKernels(nest, options)).toList());
            case Stage.Matmul matmul ->
                options.spreads() ? MatmulPlanner.choose(matmul, options) : new NaiveMatmul(matmul);
            case Stage.RowTiles tiles -> RowTileKernel.choose(tiles, options);
        };
    }
}
