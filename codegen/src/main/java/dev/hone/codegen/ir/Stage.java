package dev.hone.codegen.ir;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The loops that fill one buffer. */
public sealed interface Stage {
    List<Formula> formulas();

    /** Roughly, its scalar operations, which can be more than a long holds. */
    double work();

    /** The values that it reads from memory. */
    default List<Value> sources() {
        return formulas().stream()
                .flatMap(Formula::loads)
                .map(Formula.Load::source)
                .distinct()
                .toList();
    }

    record Elementwise(LoopNest nest) implements Stage {
        @Override
        public List<Formula> formulas() {
            return List.of(nest.formula());
        }

        @Override
        public double work() {
            return nest.work();
        }
    }

    record Reduction(ScalarOp function, LoopNest nest) implements Stage {
        @Override
        public List<Formula> formulas() {
            return List.of(nest.formula());
        }

        @Override
        public double work() {
            return nest.work();
        }
    }

    /**
     * A batch of matrix products.
     *
     * @param left over the loops [batch..., rows, depth]
     * @param right over the loops [batch..., depth, columns]
     * @param patches of a convolution, which are then the left operand. That formula only loads from their image
     * @param epilogue what becomes of each sum, over the loops [batch..., rows, columns]
     */
    record Matmul(
            List<Long> batch,
            long rows,
            long depth,
            long columns,
            Formula left,
            Formula right,
            Optional<Operation.Patches> patches,
            Optional<Formula> epilogue)
            implements Stage {
        @Override
        public List<Formula> formulas() {
            return Stream.concat(Stream.of(left, right), epilogue.stream()).toList();
        }

        public long batches() {
            return batch.stream().reduce(1L, Math::multiplyExact);
        }

        public long results() {
            return batches() * rows * columns;
        }

        public List<Long> resultExtents() {
            return extents(rows, columns);
        }

        public List<Long> extents(long height, long width) {
            return Stream.concat(batch.stream(), Stream.of(height, width)).toList();
        }

        /** The number of multiplications. */
        @Override
        public double work() {
            return (double) results() * depth;
        }

        public Matmul withEpilogue(Formula formula) {
            return new Matmul(batch, rows, depth, columns, left, right, patches, Optional.of(formula));
        }

        /** Matrices that follow each other in memory and meet the same right operand are one tall matrix. */
        public Matmul stacked() {
            int last = batch.size() - 1;
            if (last < 0
                    || !right.layouts().allMatch(layout -> layout.strides().get(last) == 0)
                    || !left.layouts().allMatch(layout -> layout.continues(last, last + 1, rows))) {
                return this;
            }
            List<Integer> loops = IntStream.range(0, last + 3)
                    .filter(loop -> loop != last)
                    .boxed()
                    .toList();
            return new Matmul(
                            batch.subList(0, last),
                            batch.get(last) * rows,
                            depth,
                            columns,
                            left.keeping(loops),
                            right.keeping(loops),
                            patches,
                            epilogue)
                    .stacked();
        }
    }

    /**
     * Stages that run together, on a few rows at a time. The last fills the buffer.
     *
     * @param shape the loops over all rows. A band is a range of the last. With none, there is one row
     */
    record RowTiles(List<Long> shape, SequencedMap<Value, Stage> members) implements Stage {
        @Override
        public List<Formula> formulas() {
            return members.values().stream()
                    .flatMap(member -> member.formulas().stream())
                    .toList();
        }

        @Override
        public List<Value> sources() {
            return Stage.super.sources().stream()
                    .filter(source -> !members.containsKey(source))
                    .toList();
        }

        @Override
        public double work() {
            return members.values().stream().mapToDouble(Stage::work).sum();
        }

        public long rows() {
            return shape.stream().reduce(1L, Math::multiplyExact);
        }

        /** The elements in one row of a member's value. */
        public long width(Value member) {
            return member.type().count() / rows();
        }

        /** The members' stages for one band of some rows. */
        public SequencedMap<Value, Stage> cut(long height) {
            if (shape.isEmpty()) {
                return members;
            }
            SequencedMap<Value, Stage> cut = new LinkedHashMap<>();
            members.forEach((value, stage) ->
                    cut.put(value, RowCut.of(this, stage).orElseThrow().rows(height)));
            return cut;
        }
    }
}
