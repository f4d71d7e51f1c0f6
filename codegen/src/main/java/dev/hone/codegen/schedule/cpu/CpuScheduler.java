package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.MatmulKnobs;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;

/** Makes the choices for each stage. */
final class CpuScheduler {
    private final MatmulKnobs products;
    private final NarrowValues narrow;

    /** The stages are those before any fusion, so that a knob means the same in every configuration. */
    CpuScheduler(Fusion apart) {
        narrow = new NarrowValues(apart);
        products = new MatmulKnobs(apart);
    }

    /** The largest stage asks first, so that shared knobs suit it. The result is in the order given. */
    SequencedMap<Value, StageLoops> schedule(SequencedMap<Value, Stage> stages, CpuOptions cpu) {
        Map<Value, StageLoops> chosen = new HashMap<>();
        stages.entrySet().stream()
                .sorted(Comparator.comparingDouble(entry -> -entry.getValue().work()))
                .forEachOrdered(entry -> chosen.put(entry.getKey(), schedule(entry.getValue(), cpu)));
        SequencedMap<Value, StageLoops> ordered = new LinkedHashMap<>();
        stages.keySet().forEach(value -> ordered.put(value, chosen.get(value)));
        return ordered;
    }

    private StageLoops schedule(Stage stage, CpuOptions cpu) {
        return switch (stage) {
            case Stage.Elementwise(LoopNest nest) ->
                TransposingLoops.choose(nest, cpu).orElseGet(() -> ElementwiseLoops.choose(nest, cpu));
            case Stage.Reduction(ScalarOp function, LoopNest nest) ->
                nest.reduces(nest.innermost())
                        ? RowReduction.choose(function, nest, cpu)
                        : ColumnReduction.choose(function, nest, cpu);
            case Stage.Matmul matmul -> product(matmul, cpu);
            case Stage.RowTiles band -> RowTileLoops.choose(band, cpu, this);
        };
    }

    private StageLoops product(Stage.Matmul matmul, CpuOptions cpu) {
        Choices choices = products.of(matmul, cpu.choices());
        boolean dots = DotLoops.suits(matmul) && choices.flag("dots", DotLoops.isLikelyFaster(matmul, cpu));
        // Both forms choose, so that the knobs of each are in the space.
        Optional<StageLoops> asDots =
                DotLoops.suits(matmul) ? Optional.of(DotLoops.choose(matmul, cpu, choices)) : Optional.empty();
        StageLoops asTiles = new MatmulLoops(matmul, MatmulTiling.choose(matmul, narrow, cpu, choices));
        return dots ? asDots.orElseThrow() : asTiles;
    }
}
