package dev.hone.codegen.ir;

import dev.hone.frontend.scalar.ScalarOp;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Where a band's rows end among the loops of one of its stages. The loops before that place become the band's.
 *
 * @param loop the loop in which the rows end
 * @param steps how many steps of that loop make one row
 */
public record RowCut(Stage.RowTiles band, Stage stage, int loop, long steps) {
    /** Empty unless each row of the stage reads only the same row of the band's other values. */
    public static Optional<RowCut> of(Stage.RowTiles band, Stage stage) {
        List<Long> loops = leadingLoops(stage);
        long points = 1;
        for (int loop = 0; loop < loops.size() && band.rows() % points == 0; loop++) {
            points *= loops.get(loop);
            if (points % band.rows() == 0) {
                return Optional.of(new RowCut(band, stage, loop, points / band.rows()))
                        .filter(RowCut::staysInRows);
            }
        }
        return Optional.empty();
    }

    /** The counts of points, above 1, at which one of a stage's leading loops ends. */
    public static List<Long> boundaries(Stage stage) {
        List<Long> boundaries = new ArrayList<>();
        long points = 1;
        for (long extent : leadingLoops(stage)) {
            points *= extent;
            if (points > 1) {
                boundaries.add(points);
            }
        }
        return boundaries;
    }

    /** The outermost loops, as far as each point of them has a part of the result to itself. */
    private static List<Long> leadingLoops(Stage stage) {
        return switch (stage) {
            case Stage.Elementwise(LoopNest nest) -> nest.extents();
            case Stage.Reduction(ScalarOp _, LoopNest nest) ->
                nest.extents().subList(0, nest.loops(true).getFirst());
            case Stage.Matmul matmul ->
                matmul.patches().isPresent()
                        ? List.of()
                        : matmul.resultExtents().subList(0, matmul.batch().size() + 1);
            case Stage.RowTiles _ -> List.of();
        };
    }

    private boolean staysInRows() {
        return switch (stage) {
            case Stage.Elementwise(LoopNest nest) -> staysInRows(nest.formula(), nest.extents());
            case Stage.Reduction(ScalarOp _, LoopNest nest) -> staysInRows(nest.formula(), nest.extents());
            case Stage.Matmul matmul ->
                staysInRows(matmul.left(), matmul.extents(matmul.rows(), matmul.depth()))
                        && (sharesRight(matmul)
                                ? matmul.right().loads().noneMatch(this::isInside)
                                : staysInRows(matmul.right(), matmul.extents(matmul.depth(), matmul.columns())))
                        && matmul.epilogue().stream().allMatch(formula -> staysInRows(formula, matmul.resultExtents()));
            case Stage.RowTiles _ -> false;
        };
    }

    private boolean staysInRows(Formula formula, List<Long> extents) {
        return formula.loads().filter(this::isInside).allMatch(load -> {
            List<Long> strides = load.layout().strides();
            long reach = load.layout().offset() + strides.get(loop) * (steps - 1);
            for (int inner = loop + 1; inner < extents.size(); inner++) {
                reach += strides.get(inner) * (extents.get(inner) - 1);
            }
            long width = band.width(load.source());
            return reach < width
                    && bandStrides(strides)
                            .equals(StridedLayout.rowMajor(band.shape(), width).strides());
        });
    }

    private boolean isInside(Formula.Load load) {
        return band.members().containsKey(load.source());
    }

    /** Whether the rows end among a product's own, which all meet the same right operand. */
    private boolean sharesRight(Stage.Matmul matmul) {
        return loop == matmul.batch().size();
    }

    /** The stage for some rows. Its result, and the band's other values, begin at the first of them. */
    Stage rows(long height) {
        return switch (stage) {
            case Stage.Elementwise(LoopNest nest) -> new Stage.Elementwise(rows(nest, height));
            case Stage.Reduction(ScalarOp function, LoopNest nest) -> new Stage.Reduction(function, rows(nest, height));
            case Stage.Matmul matmul ->
                new Stage.Matmul(
                        sharesRight(matmul) ? List.of() : inner(matmul.batch(), height),
                        sharesRight(matmul) ? height * steps : matmul.rows(),
                        matmul.depth(),
                        matmul.columns(),
                        inner(matmul.left(), false),
                        inner(matmul.right(), sharesRight(matmul)),
                        matmul.patches(),
                        matmul.epilogue().map(formula -> inner(formula, false)));
            case Stage.RowTiles _ -> throw new IllegalStateException("bands do not nest");
        };
    }

    private LoopNest rows(LoopNest nest, long height) {
        return LoopNest.collapsed(
                inner(nest.extents(), height),
                inner(nest.formula(), false),
                withoutOuterLoops(nest.output(), List.of()));
    }

    private List<Long> inner(List<Long> extents, long height) {
        return Stream.concat(Stream.of(height * steps), extents.stream().skip(loop + 1L))
                .toList();
    }

    private Formula inner(Formula formula, boolean sameForAllRows) {
        return formula.withLayouts((term, layout) -> {
            List<Long> strides = new ArrayList<>(layout.strides());
            if (sameForAllRows) {
                strides.set(loop, 0L);
            }
            return withoutOuterLoops(
                    layout, term instanceof Formula.Load load && isInside(load) ? List.of() : bandStrides(strides));
        });
    }

    private StridedLayout withoutOuterLoops(StridedLayout layout, List<Long> bandStrides) {
        return new StridedLayout(
                layout.offset(), layout.strides().subList(loop, layout.strides().size()), bandStrides);
    }

    private List<Long> bandStrides(List<Long> strides) {
        List<Long> extents = new ArrayList<>(leadingLoops(stage).subList(0, loop + 1));
        List<Long> outer = new ArrayList<>(strides.subList(0, loop + 1));
        extents.set(loop, extents.get(loop) / steps);
        outer.set(loop, outer.get(loop) * steps);
        return new StridedLayout(0, outer)
                .split(extents, band.shape())
                .orElseThrow()
                .strides();
    }
}
