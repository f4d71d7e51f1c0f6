package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.controlflow.KernelEmitter;
import dev.hone.codegen.controlflow.Lowering;
import dev.hone.codegen.fusion.EpilogueFusion;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.fusion.RowTileFusion;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.codegen.numerics.Precision;
import dev.hone.codegen.reference.References;
import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.Knob;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.CpuDevice;
import java.util.List;
import java.util.Map;

/** The schedules of one graph on one CPU. Every combination of the knobs' values is a valid one. */
public final class CpuSchedule {
    /** The configuration that stands for the reference lowering in the kernel's own precision. */
    public static final Map<String, String> UNSCHEDULED = Map.of("cpu.schedule", "none");

    private static final String EPILOGUES = "fuse.epilogues";
    private static final String ROWS = "fuse.rows";

    private final Graph graph;
    private final Fusion stages;
    private final CpuScheduler scheduler;
    private final CpuDevice device;
    private final int threads;

    /** A kernel uses no more than {@code threads}. */
    public CpuSchedule(Graph graph, CpuDevice device, int threads) {
        this.graph = graph;
        this.device = device;
        this.threads = threads;
        stages = Fusion.of(KernelEmitter.prepare(graph));
        scheduler = new CpuScheduler(stages);
    }

    /** Those of the default, and then those that only stages apart have. */
    public List<Knob> knobs() {
        Choices choices = new Choices(Map.of());
        CpuOptions cpu = new CpuOptions(device, threads, choices);
        scheduler.schedule(fuse(choices).stages(), cpu);
        scheduler.schedule(stages.stages(), cpu);
        return choices.asked();
    }

    /** A knob that the configuration leaves out takes its default, and a name that is no knob is passed over. */
    public EmittedKernel emit(Map<String, String> configuration) {
        if (configuration.entrySet().containsAll(UNSCHEDULED.entrySet())) {
            return References.plain(graph);
        }
        Choices choices = new Choices(configuration);
        Fusion fusion = fuse(choices);
        Lowering lowering = new StagedLowering(
                fusion.stages(),
                scheduler.schedule(fusion.stages(), new CpuOptions(device, threads, choices)),
                MathStyle.of(device));
        return KernelEmitter.emit(fusion.graph(), Precision.NATIVE, lowering);
    }

    private Fusion fuse(Choices choices) {
        Fusion products = either(stages, EpilogueFusion.fuse(stages), EPILOGUES, choices);
        return either(products, RowTileFusion.fuse(products, threads), ROWS, choices);
    }

    private static Fusion either(Fusion apart, Fusion fused, String knob, Choices choices) {
        return fused.stages().size() < apart.stages().size() && choices.flag(knob, true) ? fused : apart;
    }

    /** See {@link Fusion#matmulOperations}. */
    public double matmulOperations() {
        return stages.matmulOperations();
    }
}
