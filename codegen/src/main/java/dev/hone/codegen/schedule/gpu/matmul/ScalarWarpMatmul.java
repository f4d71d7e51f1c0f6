package dev.hone.codegen.schedule.gpu.matmul;

import com.google.common.collect.Lists;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.List;

/**
 * Outer products in registers, for any type. A thread has four rows of each strip, and a vector of each group of
 * columns.
 */
final class ScalarWarpMatmul implements WarpMatmul {
    private static final int ROWS = 4;

    private final KernelBuilder kernel;
    private final WarpTile warp;
    private final ElementType type;
    private final int vector;
    private final long groupWidth;
    private final SplitOffset row;
    private final SplitOffset column;
    /** By the thread's rows, and then its columns. */
    private final List<List<Register>> sums = new ArrayList<>();

    ScalarWarpMatmul(KernelBuilder kernel, WarpTile warp, ElementType type) {
        this.kernel = kernel;
        this.warp = warp;
        this.type = type;
        int across = warp.lanes() / (STRIP / ROWS);
        vector = (int) Math.min(SharedTile.CHUNK / type.bytes(), warp.columns() / across);
        groupWidth = (long) across * vector;
        // Shared memory serves 16-byte reads twice as fast if lanes l and l ^ 1, or l and l ^ 2, all read alike. So the
        // lowest bit picks the row and the next the column.
        Term down = SplitOffset.ofThread(1, 2)
                .plus(SplitOffset.ofThread(2L * across, 2).times(2));
        row = SplitOffset.of(kernel.let(warp.row(down.times(ROWS))));
        column = SplitOffset.of(
                kernel.let(warp.column(SplitOffset.ofThread(2, across).times(vector))));
        for (int each = 0; each < warp.strips() * ROWS; each++) {
            sums.add(kernel.zeroedVariables(type, warp.columns() / across));
        }
    }

    @Override
    public int step() {
        return 1;
    }

    @Override
    public Fragments load(SharedTile.Slot left, SharedTile.Slot right, long k) {
        SplitOffset line = new SplitOffset(Indices.of(0), k);
        int width = Math.min(ROWS, SharedTile.CHUNK / type.bytes());
        Fragments fragments = new Fragments(new ArrayList<>(), new ArrayList<>());
        for (int own = 0; own < sums.size(); own += width) {
            fragments.left().addAll(kernel.load(left.at(row(own), line), type, width));
        }
        for (long start = 0; start < warp.columns(); start += groupWidth) {
            fragments.right().addAll(kernel.load(right.at(column.plus(start), line), type, vector));
        }
        return fragments;
    }

    /** Goes to and fro along the rows, so that each product shares a factor with the last, which stays in the operand cache. */
    @Override
    public void multiply(Fragments fragments) {
        int count = fragments.right().size();
        for (int own = 0; own < sums.size(); own++) {
            for (int turn = 0; turn < count; turn++) {
                int other = own % 2 == 0 ? turn : count - 1 - turn;
                kernel.addProduct(
                        sums.get(own).get(other),
                        fragments.left().get(own),
                        fragments.right().get(other));
            }
        }
    }

    @Override
    public List<Run> runs() {
        List<Run> runs = new ArrayList<>();
        for (int own = 0; own < sums.size(); own++) {
            List<List<Register>> groups = Lists.partition(sums.get(own), vector);
            for (int group = 0; group < groups.size(); group++) {
                runs.add(new Run(row(own), column.plus(group * groupWidth), groups.get(group)));
            }
        }
        return runs;
    }

    private SplitOffset row(int own) {
        return row.plus(warp.stripStart(own / ROWS) + own % ROWS);
    }
}
