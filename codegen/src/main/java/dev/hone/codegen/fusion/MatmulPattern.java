package dev.hone.codegen.fusion;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Reducer;
import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Extent;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds the matmul in a sum of products, whatever computes its factors.
 *
 * <pre>
 * for b, m, reduce k, n: out[b, m, n] = add over f(b, m, k) * g(b, k, n)   to   matmul(f, g)
 * </pre>
 */
final class MatmulPattern {
    private MatmulPattern() {}

    static Optional<Stage.Matmul> find(LoopNest nest) {
        List<Integer> kept = nest.loops(false);
        if (nest.reducer().filter(Reducer::isSum).isEmpty()
                || nest.loops(true).size() != 1
                || kept.size() < 2
                || !(nest.formula().terms().getLast() instanceof Formula.Apply product)
                || product.function() != ScalarOp.MULTIPLY) {
            return Optional.empty();
        }
        List<Integer> batch = kept.subList(0, kept.size() - 2);
        int m = kept.get(batch.size());
        int k = nest.loops(true).getFirst();
        int n = kept.getLast();
        List<Formula> factors =
                product.operands().stream().map(nest.formula()::computing).toList();
        return Stream.of(factors, factors.reversed())
                .filter(pair -> !pair.getFirst().uses(n) && !pair.getLast().uses(m))
                .findFirst()
                .map(pair -> stacked(new Stage.Matmul(
                        nest.extentsOf(batch),
                        nest.extents().get(m),
                        nest.extents().get(k),
                        nest.extents().get(n),
                        pair.getFirst().keeping(Stage.Matmul.loops(batch, m, k)),
                        pair.getLast().keeping(Stage.Matmul.loops(batch, k, n)),
                        Optional.empty())));
    }

    /** Matrices that follow each other in memory and meet the same right operand are one tall matrix. */
    private static Stage.Matmul stacked(Stage.Matmul matmul) {
        int last = matmul.batch().size() - 1;
        if (last < 0 || matmul.right().uses(last)) {
            return matmul;
        }
        List<Extent> both = List.of(matmul.batch().get(last), matmul.rows());
        Extent rows = Extent.product(both);
        List<Index> digits = Index.of(new Index.Counter(last, rows)).unflatten(both);
        Formula left = matmul.left().substitute(counter -> switch (counter.loop() - last) {
            case 0, 1 -> digits.get(counter.loop() - last);
            default -> withoutLoop(last, counter);
        });
        Formula right = matmul.right().substitute(counter -> withoutLoop(last, counter));
        return left.isStrided()
                ? stacked(new Stage.Matmul(
                        matmul.batch().subList(0, last),
                        rows,
                        matmul.k(),
                        matmul.columns(),
                        left,
                        right,
                        Optional.empty()))
                : matmul;
    }

    private static Index withoutLoop(int gone, Index.Counter counter) {
        return Index.of(new Index.Counter(counter.loop() - (counter.loop() > gone ? 1 : 0), counter.extent()));
    }
}
