package dev.hone.codegen.fusion;

import static java.util.Objects.requireNonNull;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.graph.Value;
import dev.hone.model.Extent;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Makes the element-wise stage that alone reads a matmul, or a reduction over a window, a part of it.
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
                    Optional<Stage> fused = isElementForElement(nest, source)
                            ? join(requireNonNull(fusion.stages().get(source)), source, nest)
                            : Optional.empty();
                    if (fused.isPresent()) {
                        merged.put(value, fused.get());
                        absorbed.add(source);
                        break;
                    }
                }
            }
        });
        return fusion.merging(merged, absorbed);
    }

    private static Optional<Stage> join(Stage producer, Value source, LoopNest reader) {
        return switch (producer) {
            case Stage.Matmul matmul ->
                epilogue(reader, matmul.resultExtents(), source, matmul.sum()).map(matmul::withEpilogue);
            case LoopNest nest
            when nest.isWindow() ->
                epilogue(reader, nest.extentsOf(nest.loops(false)), source, nest.total())
                        .map(nest::withEpilogue);
            default -> Optional.empty();
        };
    }

    /** The reader's formula over the loops of its source's results, unless that would divide. */
    private static Optional<Formula> epilogue(
            LoopNest reader, List<Extent> extents, Value source, Formula.Argument total) {
        return Optional.of(reader.over(extents)
                        .map(term -> term instanceof Load load && load.source().equals(source) ? total : term))
                .filter(Formula::isStridedOrGathered);
    }

    private static boolean isElementForElement(LoopNest nest, Value source) {
        return nest.points().equals(source.type().elements())
                && nest.formula()
                        .loads()
                        .filter(load -> load.source().equals(source))
                        .allMatch(load -> load.isStrided() && load.position().equals(nest.output()));
    }
}
