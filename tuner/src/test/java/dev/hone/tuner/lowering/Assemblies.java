package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.schedule.DistinctStage;
import dev.hone.codegen.schedule.KnobNames;
import dev.hone.codegen.schedule.Scheduler;
import dev.hone.frontend.graph.Graph;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;

/** Functions of several large stages, and configurations in which each stage has values of its own. */
final class Assemblies {
    private Assemblies() {}

    /** Its stages can be fused or not, come round again in a loop, and read a tensor on both sides of its update. */
    static String program(Random random) {
        return """
                func f(x: f32[M, D], up: f32[2, D, H], down: f32[2, H, D], kept: f32[2, M, D])
                        -> (f32[M, D], f32[2, M, D]) {
                    var y = x
                    var cache = kept
                    for i in 0..2 {
                        var scores = tanh(matmul(y, up[i]))
                        var e = exp(scores - broadcast(max(scores, axis=1), 1, H))
                        var old = cache[i] + cache[0]
                        cache[i] = y
                        y = sigmoid(matmul(e / broadcast(sum(e, axis=1), 1, H), down[i]) + old + cache[0])
                    }
                    return matmul(y, erf(matmul(transpose(y), x))), cache
                }""".replaceAll("\\bM\\b", Integer.toString(random.nextInt(24, 50)))
                .replaceAll("\\bD\\b", Integer.toString(random.nextInt(40, 70)))
                .replaceAll("\\bH\\b", Integer.toString(random.nextInt(40, 90)));
    }

    /** {@code draw} gives a configuration for one stage alone. */
    static Map<String, String> configuration(Scheduler<?, ?> function, Function<Graph, Map<String, String>> draw) {
        assertThat(function.distinctStages()).hasSizeGreaterThan(1);
        Map<String, String> configuration = new LinkedHashMap<>(Scheduler.BY_STAGE);
        for (DistinctStage stage : function.distinctStages()) {
            draw.apply(stage.graph())
                    .forEach((name, value) -> configuration.put(KnobNames.ofStage(stage.number(), name), value));
        }
        return configuration;
    }
}
