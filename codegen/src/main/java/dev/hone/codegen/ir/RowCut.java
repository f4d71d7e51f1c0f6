package dev.hone.codegen.ir;

import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Where the rows of some row tiles end among the loops of one member. The loops before that place become the tiles'.
 *
 * @param loop the loop in which the rows end
 * @param steps how many steps of that loop make one row
 */
public record RowCut(Stage.RowTiles tiles, Stage stage, int loop, Extent steps) {
    /** Empty unless each row of the stage reads only the same row of the other members. */
    public static Optional<RowCut> of(Stage.RowTiles tiles, Stage stage) {
        List<Extent> loops = leadingLoops(stage);
        Extent points = Extent.ONE;
        for (int loop = 0; loop < loops.size() && tiles.rows().isMultipleOf(points); loop++) {
            points = points.times(loops.get(loop));
            if (points.isMultipleOf(tiles.rows())) {
                return Optional.of(new RowCut(tiles, stage, loop, points.floorDiv(tiles.rows())))
                        .filter(RowCut::staysInRows);
            }
        }
        return Optional.empty();
    }

    /** The counts of points, above 1, at which one of a stage's leading loops ends. */
    public static List<Extent> boundaries(Stage stage) {
        List<Extent> boundaries = new ArrayList<>();
        Extent points = Extent.ONE;
        for (Extent extent : leadingLoops(stage)) {
            points = points.times(extent);
            if (!points.is(1)) {
                boundaries.add(points);
            }
        }
        return boundaries;
    }

    /** Whether a stage can be a member of row tiles at all. */
    public static boolean admits(Stage stage) {
        return stage.formulas().stream().allMatch(Formula::isStridedOrGathered)
                && switch (stage) {
                    case LoopNest nest -> nest.epilogue().isEmpty();
                    case Stage.Matmul _ -> true;
                    case Stage.Pieces _, Stage.RowTiles _ -> false;
                };
    }

    /** The outermost loops, as far as each point of them has a part of the result to itself. */
    private static List<Extent> leadingLoops(Stage stage) {
        return stage instanceof Stage.Matmul matmul
                ? matmul.resultExtents().subList(0, matmul.batch().size() + 1)
                : ((LoopNest) stage)
                        .loops().stream()
                                .takeWhile(loop -> loop.kind() == LoopNest.Kind.PARALLEL)
                                .map(LoopNest.Loop::extent)
                                .toList();
    }

    private boolean staysInRows() {
        if (stage instanceof Stage.Matmul matmul
                && sharesRight(matmul)
                && matmul.right().loads().anyMatch(this::isMember)) {
            return false;
        }
        Function<Index.Counter, Index> firstRow = counters(Index.ZERO, Extent.ONE, false);
        Function<Index.Counter, Index> anyRow = counters(tiles.firstRow(), Extent.ONE, false);
        return stage.formulas().stream()
                .flatMap(Formula::loads)
                .filter(this::isMember)
                .allMatch(load -> {
                    Extent width = tiles.width(load.source());
                    Index inRow = load.position().substitute(firstRow);
                    return inRow.isWithin(width)
                            && load.position()
                                    .substitute(anyRow)
                                    .equals(tiles.firstRow().times(width).plus(inRow));
                });
    }

    private boolean isMember(Formula.Term term) {
        return term instanceof Load load && tiles.members().containsKey(load.source());
    }

    /** Whether the rows end among a matmul's own, which all meet the same right operand. */
    private boolean sharesRight(Stage.Matmul matmul) {
        return loop == matmul.batch().size();
    }

    /** The stage for some rows. Its result, and the other members' values, begin at the first of them. */
    Stage rows(Extent height) {
        if (stage instanceof Stage.Matmul matmul) {
            boolean shared = sharesRight(matmul);
            return new Stage.Matmul(
                    shared ? List.of() : inner(height.times(steps), matmul.batch()),
                    shared ? height.times(steps) : matmul.rows(),
                    matmul.k(),
                    matmul.columns(),
                    inner(matmul.left(), height, false),
                    inner(matmul.right(), height, shared),
                    matmul.epilogue().map(formula -> inner(formula, height, false)));
        }
        LoopNest nest = (LoopNest) stage;
        return new LoopNest(
                        inner(new LoopNest.Loop(height.times(steps), LoopNest.Kind.PARALLEL), nest.loops()),
                        inner(nest.formula(), height, false),
                        nest.reducer(),
                        nest.output().substitute(counters(Index.ZERO, height, false)))
                .collapsed();
    }

    private <T> List<T> inner(T first, List<T> loops) {
        return Stream.concat(Stream.of(first), loops.stream().skip(loop + 1L)).toList();
    }

    private Formula inner(Formula formula, Extent height, boolean sameForAllRows) {
        return formula.map(term ->
                term.substitute(counters(isMember(term) ? Index.ZERO : tiles.firstRow(), height, sameForAllRows)));
    }

    /**
     * The stage's counters in a tile that starts at some row.
     *
     * @param sameForAllRows for a shared right operand, whose loop in that place is K
     */
    private Function<Index.Counter, Index> counters(Index row, Extent height, boolean sameForAllRows) {
        List<Index> first = row.times(steps).unflatten(leadingLoops(stage).subList(0, loop + 1));
        return counter -> {
            if (counter.loop() < loop) {
                return first.get(counter.loop());
            }
            return counter.loop() == loop && !sameForAllRows
                    ? first.get(loop).plus(Index.of(new Index.Counter(0, height.times(steps))))
                    : Index.of(new Index.Counter(counter.loop() - loop, counter.extent()));
        };
    }
}
