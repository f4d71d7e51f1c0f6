package dev.hone.codegen.schedule.gpu;

import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.MatmulKnobs;
import dev.hone.codegen.schedule.gpu.kernel.GpuOptions;
import dev.hone.codegen.schedule.gpu.kernel.StageKernels;
import dev.hone.codegen.schedule.gpu.matmul.MatmulKernels;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;

/** Makes the choices for each stage. */
record GpuScheduler(MatmulKnobs products) {
    /** The largest stage asks first, so that shared knobs suit it. */
    Map<Value, StageKernels> schedule(Fusion fusion, Placement placement, GpuOptions target) {
        Map<Value, StageKernels> chosen = new HashMap<>();
        fusion.stages().entrySet().stream()
                .sorted(Comparator.comparingDouble(entry -> -entry.getValue().work()))
                .forEachOrdered(entry -> chosen.put(
                        entry.getKey(),
                        schedule(entry.getValue(), placement.confines(entry.getKey()) ? target.confined() : target)));
        return chosen;
    }

    private StageKernels schedule(Stage stage, GpuOptions target) {
        return switch (stage) {
            case Stage.Elementwise(LoopNest nest) ->
                TransposeKernel.choose(nest, target).orElseGet(() -> ElementwiseKernel.choose(nest, target));
            case Stage.Reduction(ScalarOp function, LoopNest nest) -> ReductionScheduler.choose(function, nest, target);
            case Stage.Matmul matmul ->
                target.spreads()
                        ? MatmulKernels.choose(matmul, target, products.of(matmul, target.choices()))
                        : new NaiveMatmul(matmul);
            case Stage.RowTiles band -> RowTileKernel.choose(band, target);
        };
    }
}
