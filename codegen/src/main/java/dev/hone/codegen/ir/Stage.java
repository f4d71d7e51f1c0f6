package dev.hone.codegen.ir;

import dev.hone.frontend.graph.Value;
import dev.hone.model.Extent;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The loops that write one buffer: a {@link LoopNest}, a matmul that was found in one, or several of those together. */
public sealed interface Stage permits LoopNest, Stage.Matmul, Stage.Pieces, Stage.RowTiles {
    List<Formula> formulas();

    /** Roughly, its scalar operations in a typical call, which can be more than a long holds. */
    double work();

    /** Those of its formulas, and of where it writes. */
    default Stream<Index> indices() {
        return formulas().stream().flatMap(Formula::indices);
    }

    /** The integers of some kind that its indices read at run time. */
    default <T extends Index.Dynamic> List<T> dynamic(Class<T> kind) {
        return indices()
                .flatMap(Index::atoms)
                .filter(kind::isInstance)
                .map(kind::cast)
                .distinct()
                .toList();
    }

    /** The values whose elements it loads, or indexes with. */
    default List<Value> sources() {
        return Stream.concat(
                        formulas().stream().flatMap(Formula::loads).map(Load::source),
                        dynamic(Index.Dynamic.class).stream().map(Index.Dynamic::source))
                .distinct()
                .toList();
    }

    /**
     * A batch of matrix products, each of M rows by K and K by N columns.
     *
     * @param left over the loops [batch..., M, K]
     * @param right over the loops [batch..., K, N]
     * @param epilogue what becomes of each sum, over the loops [batch..., M, N]
     */
    record Matmul(
            List<Extent> batch,
            Extent rows,
            Extent k,
            Extent columns,
            Formula left,
            Formula right,
            Optional<Formula> epilogue)
            implements Stage {
        @Override
        public List<Formula> formulas() {
            return Stream.concat(Stream.of(left, right), epilogue.stream()).toList();
        }

        public Extent batches() {
            return Extent.product(batch);
        }

        public Extent results() {
            return Extent.product(resultExtents());
        }

        /** Something for each loop of an operand or of the result: those of the batch, and then the matrix's two. */
        public static <T> List<T> loops(List<T> batch, T row, T column) {
            return Stream.concat(batch.stream(), Stream.of(row, column)).toList();
        }

        /** The right operand over the loops [batch..., N, K]. */
        public Formula transposedRight() {
            return right.keeping(
                    loops(IntStream.range(0, batch.size()).boxed().toList(), batch.size() + 1, batch.size()));
        }

        public List<Extent> resultExtents() {
            return loops(batch, rows, columns);
        }

        /** Where each result goes. */
        public Index output() {
            return Index.rowMajor(resultExtents());
        }

        /** What the epilogue calls the sum. */
        public Formula.Argument sum() {
            return new Formula.Argument(0, left.type());
        }

        /** The number of multiplications. */
        @Override
        public double work() {
            return (double) results().typical() * k.typical();
        }

        public Matmul withEpilogue(Formula formula) {
            return new Matmul(batch, rows, k, columns, left, right, Optional.of(formula));
        }
    }

    /**
     * Element-wise nests that each write their own part of the buffer, as for a concatenation. What none of them writes
     * keeps its value, as in an assignment to a part.
     */
    record Pieces(List<LoopNest> nests) implements Stage {
        @Override
        public List<Formula> formulas() {
            return nests.stream().map(LoopNest::formula).toList();
        }

        @Override
        public Stream<Index> indices() {
            return nests.stream().flatMap(LoopNest::indices);
        }

        @Override
        public double work() {
            return nests.stream().mapToDouble(LoopNest::work).sum();
        }
    }

    /**
     * Stages that run together, on a tile of a few rows at a time. The last fills the buffer.
     *
     * @param shape the loops over all rows. A tile is a range of the last. With none, there is one row
     */
    record RowTiles(List<Extent> shape, SequencedMap<Value, Stage> members) implements Stage {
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

        public Extent rows() {
            return Extent.product(shape);
        }

        /** The elements in one row of a member's value. */
        public Extent width(Value member) {
            return member.type().elements().floorDiv(rows());
        }

        /** The counters of a tile's first row. */
        public List<Index.Outer> counters() {
            return IntStream.range(0, shape.size())
                    .mapToObj(loop -> new Index.Outer(loop, shape.get(loop)))
                    .toList();
        }

        /** The number of a tile's first row among all rows. */
        public Index firstRow() {
            return Index.flatten(counters().stream().map(Index::of).toList(), shape);
        }

        /** The members' stages for one tile of some rows. */
        public SequencedMap<Value, Stage> cut(Extent height) {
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
