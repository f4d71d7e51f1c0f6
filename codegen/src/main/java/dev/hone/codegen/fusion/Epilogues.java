package dev.hone.codegen.fusion;

import dev.hone.frontend.graph.Value;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Makes the element-wise stage that alone reads a product a part of it.
 *
 * <pre>
 * p = matmul(x, w)
 * y = for i, j: max(p[i, j] + b[j], 0)   to   y = matmul(x, w), and then for each element e: max(e + b[j], 0)
 * </pre>
 */
public final class Epilogues {
    private Epilogues() {}

    public static Fusion fuse(Fusion fusion) {
        Readers readers = new Readers(fusion);
        Map<Value, Stage> merged = new HashMap<>();
        Set<Value> absorbed = new HashSet<>();
        fusion.stages().forEach((value, stage) -> {
            if (stage instanceof Stage.Elementwise(Nest nest)) {
                List<Value> sources = stage.sources().stream()
                        .filter(source -> readers.isPrivateTo(source, Set.of(value)))
                        .sorted(readers.order().reversed())
                        .toList();
                for (Value source : sources) {
                    if (!merged.containsKey(value) && fusion.stages().get(source) instanceof Stage.Product product) {
                        epilogue(nest, source, product).ifPresent(formula -> {
                            merged.put(value, product.withEpilogue(formula));
                            absorbed.add(source);
                        });
                    }
                }
            }
        });
        return fusion.merging(merged, absorbed);
    }

    private static Optional<Formula> epilogue(Nest nest, Value source, Stage.Product product) {
        boolean elementForElement = nest.points() == source.type().count()
                && nest.formula()
                        .loads()
                        .filter(load -> load.source().equals(source))
                        .allMatch(load -> load.layout().equals(nest.output()));
        if (!elementForElement) {
            return Optional.empty();
        }
        return nest.over(product.resultExtents())
                .map(formula -> new Formula(formula.terms().stream()
                        .map(term -> term instanceof Formula.Load load
                                        && load.source().equals(source)
                                ? new Formula.Sum(term.type())
                                : term)
                        .toList()));
    }
}
