package dev.hone.codegen.cpu;

import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.fusion.Nest;
import dev.hone.codegen.fusion.Stage;
import dev.hone.codegen.numerics.Precision;
import dev.hone.codegen.program.Emitted;
import dev.hone.codegen.program.KernelEmitter;
import dev.hone.codegen.program.Lowering;
import dev.hone.codegen.reference.References;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Pointwise;
import dev.hone.frontend.graph.Value;
import dev.hone.model.Device;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The schedules of one graph on one CPU. Every combination of the knobs' values is a valid one. */
public final class CpuSchedule {
    /** The configuration that stands for the reference lowering in the kernel's own precision. */
    public static final Map<String, String> UNSCHEDULED = Map.of("cpu.schedule", "none");

    private final Graph graph;
    private final Fusion fusion;
    private final Device device;
    private final int threads;

    /** A kernel uses no more than {@code threads}. */
    public CpuSchedule(Graph graph, Device device, int threads) {
        this.graph = graph;
        this.device = device;
        this.threads = threads;
        fusion = Fusion.of(KernelEmitter.prepare(graph));
    }

    public List<Knob> knobs() {
        Choices choices = new Choices(Map.of());
        schedule(choices);
        return choices.asked();
    }

    /** A knob that the configuration leaves out takes its default, and a name that is no knob is passed over. */
    public Emitted emit(Map<String, String> configuration) {
        if (configuration.entrySet().containsAll(UNSCHEDULED.entrySet())) {
            return References.plain(graph);
        }
        Lowering lowering = new StagedLowering(fusion.stages(), schedule(new Choices(configuration)));
        return KernelEmitter.emit(fusion.graph(), Precision.NATIVE, lowering);
    }

    /** The largest stage asks first, so that shared knobs suit it. */
    private Map<Value, StageLoops> schedule(Choices choices) {
        Cpu cpu = new Cpu(device, threads, choices);
        Map<Value, StageLoops> loops = new HashMap<>();
        fusion.stages().entrySet().stream()
                .sorted(Comparator.comparingDouble(entry -> -work(entry.getValue())))
                .forEachOrdered(entry -> loops.put(entry.getKey(), schedule(entry.getValue(), cpu)));
        return loops;
    }

    private static StageLoops schedule(Stage stage, Cpu cpu) {
        return switch (stage) {
            case Stage.Elementwise(Nest nest) -> ElementwiseLoops.choose(nest, cpu);
            case Stage.Reduction(Pointwise function, Nest nest) ->
                nest.reduces(nest.innermost())
                        ? RowReduction.choose(function, nest, cpu)
                        : ColumnReduction.choose(function, nest, cpu);
            case Stage.Product product -> new MatmulLoops(product, MatmulTiling.choose(product, cpu));
        };
    }

    private static double work(Stage stage) {
        return switch (stage) {
            case Stage.Elementwise(Nest nest) -> (double) nest.points();
            case Stage.Reduction(Pointwise _, Nest nest) -> (double) nest.points();
            case Stage.Product product -> product.work();
        };
    }

    /** The multiplications and additions of the matmuls that run exactly once, or 0 if there is one that may not. */
    public double matmulOperations() {
        Set<Value> once = fusion.graph().body().steps().stream()
                .flatMap(step -> step.results().stream())
                .collect(Collectors.toSet());
        double operations = 0;
        for (Map.Entry<Value, Stage> entry : fusion.stages().entrySet()) {
            if (entry.getValue() instanceof Stage.Product product) {
                if (!once.contains(entry.getKey())) {
                    return 0;
                }
                operations += 2 * product.work();
            }
        }
        return operations;
    }
}
