package dev.hone.codegen.schedule.cpu;

import com.google.common.collect.Maps;
import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.controlflow.KernelEmitter;
import dev.hone.codegen.controlflow.Section;
import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.fusion.RowTileFusion;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Reducer;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.codegen.numerics.Precision;
import dev.hone.codegen.profile.ProfiledKernel;
import dev.hone.codegen.profile.StageClock;
import dev.hone.codegen.reference.LinalgLowering;
import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.NarrowValues;
import dev.hone.codegen.schedule.Scheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Value;
import dev.hone.model.CpuDevice;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.BiConsumer;

/** The back end that schedules a tensor function for a CPU. */
public final class CpuScheduler extends Scheduler<StageLoops, EmittedKernel> {
    /**
     * The configuration that stands for the reference lowering in the kernel's own precision. That takes only fixed shapes,
     * so with ranges it stands for {@link PlainLoops}.
     */
    public static final Map<String, String> UNSCHEDULED = Map.of(Knobs.CPU_SCHEDULE.name(), "none");

    private final Graph graph;
    private final CpuDevice device;
    private final int threads;
    private final NarrowValues narrow;

    /** A kernel uses no more than {@code threads}. */
    public CpuScheduler(Graph graph, CpuDevice device, int threads) {
        this(graph, Fusion.of(graph), device, threads);
    }

    public CpuScheduler(Graph graph, Fusion unfused, CpuDevice device, int threads) {
        super(unfused);
        this.graph = graph;
        this.device = device;
        this.threads = threads;
        narrow = new NarrowValues(unfused(), _ -> true, _ -> true);
    }

    @Override
    public Map<String, String> unscheduled() {
        return UNSCHEDULED;
    }

    @Override
    public EmittedKernel emit(Map<String, String> configuration) {
        return lower(configuration);
    }

    @Override
    protected EmittedKernel lowerUnscheduled() {
        return emitUnscheduled((_, _) -> {});
    }

    @Override
    protected Fusion fuseRows(Fusion fusion) {
        return RowTileFusion.fuse(fusion, threads);
    }

    @Override
    protected StageBackend<StageLoops, EmittedKernel> backend(Fusion fusion) {
        return new StageBackend<>() {
            @Override
            public StageLoops choose(Value value, Stage stage, Choices choices) {
                return CpuScheduler.this.choose(stage, new CpuOptions(device, threads, choices));
            }

            @Override
            public EmittedKernel lower(Map<Value, StageLoops> stages, Choices choices) {
                return emit(fusion, stages, MathStyle.of(device), (_, _) -> {});
            }

            @Override
            public ProfiledKernel profile(Map<Value, StageLoops> stages, Choices choices) {
                StageClock clock = new StageClock(fusion);
                return clock.finish(emit(fusion, stages, MathStyle.of(device), clock::mark), true);
            }
        };
    }

    @Override
    protected ProfiledKernel profileUnscheduled() {
        Graph prepared = KernelEmitter.prepare(graph);
        StageClock clock = new StageClock(
                graph.sizes().isEmpty()
                        ? new Fusion(prepared, new LinkedHashMap<>(), new ValueDefinitions(prepared))
                        : unfused());
        return clock.finish(emitUnscheduled(clock::mark), false);
    }

    private EmittedKernel emitUnscheduled(BiConsumer<Ir, Section> marks) {
        return graph.sizes().isEmpty()
                ? KernelEmitter.emit(KernelEmitter.prepare(graph), Precision.NATIVE, new LinalgLowering(), marks)
                : emit(unfused(), Maps.transformValues(unfused().stages(), PlainLoops::of), MathStyle.LIBRARY, marks);
    }

    private EmittedKernel emit(
            Fusion fusion, Map<Value, StageLoops> stages, MathStyle math, BiConsumer<Ir, Section> marks) {
        return KernelEmitter.emit(
                fusion.graph(), Precision.NATIVE, new StagedLowering(fusion, stages, device, math), marks);
    }

    /** For the members of a fused stage. */
    SequencedMap<Value, StageLoops> choose(SequencedMap<Value, Stage> members, CpuOptions cpu) {
        return largestFirst(members, (_, member) -> choose(member, cpu));
    }

    private StageLoops choose(Stage stage, CpuOptions cpu) {
        return switch (stage) {
            case LoopNest nest -> chooseNest(nest, cpu);
            case Stage.Pieces(List<LoopNest> nests) ->
                new StageLoops.Pieces(
                        nests.stream().map(nest -> choose(nest, cpu)).toList());
            case Stage.Matmul matmul -> chooseMatmul(matmul, cpu);
            case Stage.RowTiles tiles -> RowTileLoops.choose(tiles, cpu, this);
        };
    }

    private static StageLoops chooseNest(LoopNest nest, CpuOptions cpu) {
        if (nest.reducer().isEmpty()) {
            return TransposingLoops.choose(nest, cpu).orElseGet(() -> ElementwiseLoops.choose(nest, cpu));
        }
        Reducer reducer = nest.reducer().get();
        if (nest.isWindow()) {
            return WindowReduction.choose(reducer, nest, cpu);
        }
        return switch (nest.kind(nest.innermost())) {
            case REDUCED -> RowReduction.choose(reducer, nest, cpu);
            case SCANNED -> RowScan.choose(nest, cpu);
            case PARALLEL ->
                nest.scanned().isPresent()
                        ? ColumnScan.choose(nest, nest.scanned().get(), cpu)
                        : ColumnReduction.choose(reducer, nest, cpu);
        };
    }

    private StageLoops chooseMatmul(Stage.Matmul matmul, CpuOptions cpu) {
        Choices choices = cpu.choices().forMatmul(matmul);
        return DotLoops.suits(matmul) && choices.flag(Knobs.DOTS, DotLoops.isLikelyFaster(matmul, cpu))
                ? DotLoops.choose(matmul, cpu, choices)
                : new MatmulLoops(matmul, MatmulTiling.choose(matmul, narrow, cpu, choices));
    }
}
