package dev.hone.codegen.fusion;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.graph.Value;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Makes the element-wise stage that alone reads a matmul a part of it.
 *
 * <pre>
 * p = matmul(x, w)
 * y = for i, j: max(p[i, j] + b[j], 0)   to   y = matmul(x, w), and then for each element e: max(e + b[j], 0)
 * </pre>
 */
public final class EpilogueFusion {
    private EpilogueFusion() {}

    public static Fusion fuse(Fusion fusion) {
        Readers readers = new Readers(fusion);
        Map<Value, Stage> merged = new HashMap<>();
        Set<Value> absorbed = new HashSet<>();
        fusion.stages().forEach((value, stage) -> {
            if (stage instanceof LoopNest nest && nest.reducer().isEmpty()) {
                for (Value source : stage.sources().stream()
                        .filter(source -> readers.canJoin(source, Set.of(value)))
                        .sorted(readers.order().reversed())
                        .toList()) {
                    if (fusion.stages().get(source) instanceof Stage.Matmul matmul
                            && isElementForElement(nest, source)) {
                        Formula epilogue = nest.over(matmul.resultExtents())
                                .map(term -> term instanceof Load load
                                                && load.source().equals(source)
                                        ? matmul.sum()
                                        : term);
                        if (epilogue.isStridedOrGathered()) {
                            merged.put(value, matmul.withEpilogue(epilogue));
                            absorbed.add(source);
                            break;
                        }
                    }
                }
            }
        });
        return fusion.merging(merged, absorbed);
    }

    private static boolean isElementForElement(LoopNest nest, Value source) {
        return nest.points() == source.type().count()
                && nest.formula()
                        .loads()
                        .filter(load -> load.source().equals(source))
                        .allMatch(load -> load.isStrided() && load.position().equals(nest.output()));
    }
}
