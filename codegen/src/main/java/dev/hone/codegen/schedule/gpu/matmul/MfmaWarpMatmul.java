package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.model.ElementType.BF16;
import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.I32;

import com.google.common.collect.Lists;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.List;

/**
 * AMD's MFMA of 16 x 16 x 16, on tiles whose lines run along K. A lane reads 8 neighbours of a line at once and
 * gives 4 to each of two products, which reorders K alike in both operands.
 */
final class MfmaWarpMatmul implements WarpMatmul {
    static final int STEP = 32;

    private static final int SQUARE = 16;
    private static final int WORDS = 4;

    private final KernelBuilder kernel;
    private final WarpTile warp;
    private final Intrinsic intrinsic;
    private final Term line = SplitOffset.ofThread(1, SQUARE);
    private final Term quarter = SplitOffset.ofThread(SQUARE, 4);
    /** By strips, and then four for each 16 columns. */
    private final List<List<List<Register>>> sums = new ArrayList<>();

    MfmaWarpMatmul(KernelBuilder kernel, WarpTile warp, ElementType element) {
        this.kernel = kernel;
        this.warp = warp;
        intrinsic = element == BF16 ? Intrinsic.MFMA_16X16X16_BF16 : Intrinsic.MFMA_16X16X16_F16;
        for (int strip = 0; strip < warp.strips(); strip++) {
            sums.add(Lists.partition(kernel.zeroedVariables(F32, warp.columns() / SQUARE * 4), 4));
        }
    }

    @Override
    public int step() {
        return STEP;
    }

    @Override
    public Fragments load(SharedTile.Slot left, SharedTile.Slot right, long k) {
        SplitOffset position = new SplitOffset(quarter.times(STEP / 4), k);
        Fragments fragments = new Fragments(new ArrayList<>(), new ArrayList<>());
        for (int strip = 0; strip < warp.strips(); strip++) {
            SplitOffset row = new SplitOffset(warp.row(line), warp.stripStart(strip));
            fragments.left().addAll(kernel.load(left.at(row, position), I32, WORDS));
        }
        for (long start = 0; start < warp.columns(); start += SQUARE) {
            fragments
                    .right()
                    .addAll(kernel.load(right.at(new SplitOffset(warp.column(line), start), position), I32, WORDS));
        }
        return fragments;
    }

    /** The right operand goes first. That transposes the result, so that a lane's sums are neighbours in a row. */
    @Override
    public void multiply(Fragments fragments) {
        List<List<Term>> left = Lists.partition(fragments.left(), 2);
        List<List<Term>> right = Lists.partition(fragments.right(), 2);
        for (int half = 0; half < 2; half++) {
            for (int strip = 0; strip < sums.size(); strip++) {
                List<List<Register>> groups = sums.get(strip);
                for (int group = 0; group < groups.size(); group++) {
                    MatmulAccumulators.addProducts(
                            kernel,
                            intrinsic,
                            groups.get(group),
                            right.get(2 * group + half),
                            left.get(2 * strip + half));
                }
            }
        }
    }

    @Override
    public List<Run> runs() {
        List<Run> runs = new ArrayList<>();
        for (int strip = 0; strip < sums.size(); strip++) {
            for (int group = 0; group < sums.get(strip).size(); group++) {
                runs.add(new Run(
                        new SplitOffset(warp.row(line), warp.stripStart(strip)),
                        new SplitOffset(warp.column(quarter.times(4)), (long) group * SQUARE),
                        sums.get(strip).get(group)));
            }
        }
        return runs;
    }
}
