package dev.hone.codegen.fusion;

import dev.hone.frontend.graph.Pointwise;
import dev.hone.frontend.graph.Value;
import java.util.List;

/** The loops that fill one buffer. */
public sealed interface Stage {
    List<Formula> formulas();

    /** The values that it reads from memory. */
    default List<Value> sources() {
        return formulas().stream().flatMap(Formula::sources).distinct().toList();
    }

    record Elementwise(Nest nest) implements Stage {
        @Override
        public List<Formula> formulas() {
            return List.of(nest.formula());
        }
    }

    record Reduction(Pointwise function, Nest nest) implements Stage {
        @Override
        public List<Formula> formulas() {
            return List.of(nest.formula());
        }
    }

    /**
     * A batch of matrix products.
     *
     * @param left over the loops [batch..., rows, depth]
     * @param right over the loops [batch..., depth, columns]
     */
    record Product(List<Long> batch, long rows, long depth, long columns, Formula left, Formula right)
            implements Stage {
        @Override
        public List<Formula> formulas() {
            return List.of(left, right);
        }

        public long batches() {
            return batch.stream().reduce(1L, Math::multiplyExact);
        }

        /** The number of multiplications, which can be more than a long holds. */
        public double work() {
            return (double) batches() * rows * depth * columns;
        }
    }
}
