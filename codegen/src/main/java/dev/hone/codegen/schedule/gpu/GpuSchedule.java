package dev.hone.codegen.schedule.gpu;

import dev.hone.codegen.controlflow.KernelEmitter;
import dev.hone.codegen.fusion.EpilogueFusion;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.Knob;
import dev.hone.codegen.schedule.MatmulKnobs;
import dev.hone.codegen.schedule.gpu.kernel.GpuOptions;
import dev.hone.codegen.schedule.gpu.kernel.StorageTypes;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Gpu;
import java.util.List;
import java.util.Map;

/** The schedules of one graph on one kind of GPU. Every combination of the knobs' values is a valid one. */
public final class GpuSchedule {
    /** The configuration that stands for the plainest lowering, which has no vectors, shuffles or shared memory. */
    public static final Map<String, String> UNSCHEDULED = Map.of("gpu.schedule", "none");

    private final Gpu gpu;
    private final long maxSharedBytes;
    private final Fusion stages;
    private final StorageTypes storage;
    private final GpuScheduler scheduler;

    public GpuSchedule(Graph graph, Gpu gpu) {
        this(graph, gpu, gpu.sharedBytes());
    }

    /** For a card that gives a block some shared memory. What it has beyond the architecture's is not used. */
    public GpuSchedule(Graph graph, Gpu gpu, long cardSharedBytes) {
        this.gpu = gpu;
        maxSharedBytes = Math.clamp(cardSharedBytes, Gpu.MIN_SHARED_BYTES, gpu.sharedBytes());
        stages = Fusion.of(KernelEmitter.prepare(graph));
        storage = new StorageTypes(stages);
        scheduler = new GpuScheduler(new MatmulKnobs(stages));
    }

    /**
     * Those of the default, and then those that only stages apart have.
     *
     * @throws CompileException if the graph prints
     */
    public List<Knob> knobs() {
        Choices choices = new Choices(Map.of());
        lower(fuse(choices), choices, GpuOptions.Mode.TUNED);
        lower(stages, choices, GpuOptions.Mode.TUNED);
        return choices.asked();
    }

    /**
     * A knob that the configuration leaves out takes its default, and a name that is no knob is passed over.
     *
     * @throws CompileException if the graph prints
     */
    public Pipeline lower(Map<String, String> configuration) {
        Choices choices = new Choices(configuration);
        return configuration.entrySet().containsAll(UNSCHEDULED.entrySet())
                ? lower(stages, choices, GpuOptions.Mode.PLAIN)
                : lower(fuse(choices), choices, GpuOptions.Mode.TUNED);
    }

    /** See {@link Fusion#matmulOperations}. */
    public double matmulOperations() {
        return stages.matmulOperations();
    }

    private Pipeline lower(Fusion fusion, Choices choices, GpuOptions.Mode mode) {
        return GpuBackend.lower(fusion, scheduler, new GpuOptions(gpu, maxSharedBytes, storage, choices, mode));
    }

    private Fusion fuse(Choices choices) {
        Fusion products = either(stages, EpilogueFusion.fuse(stages), "fuse.epilogues", choices);
        return either(products, FusedRow.fuse(products, gpu), "fuse.rows", choices);
    }

    private static Fusion either(Fusion apart, Fusion fused, String knob, Choices choices) {
        return fused.stages().size() < apart.stages().size() && choices.flag(knob, true) ? fused : apart;
    }
}
