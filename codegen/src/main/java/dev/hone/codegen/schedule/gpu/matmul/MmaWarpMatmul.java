package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.model.ElementType.BF16;
import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.I32;

import com.google.common.collect.Lists;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** NVIDIA's {@code mma.sync} of 16 x 8 x 16, on squares of 16 that one {@code ldmatrix} reads from either layout. */
final class MmaWarpMatmul implements WarpMatmul {
    private static final int SQUARE = 16;
    private static final int HALF = 8;

    private final KernelBuilder kernel;
    private final WarpTile warp;
    private final Intrinsic intrinsic;
    /** By strips, and then four for each 8 columns. */
    private final List<List<List<Register>>> sums = new ArrayList<>();

    MmaWarpMatmul(KernelBuilder kernel, WarpTile warp, ElementType element) {
        this.kernel = kernel;
        this.warp = warp;
        intrinsic = element == BF16 ? Intrinsic.MMA_16X8X16_BF16_F32 : Intrinsic.MMA_16X8X16_F16_F32;
        for (int strip = 0; strip < warp.strips(); strip++) {
            sums.add(Lists.partition(kernel.zeroedVariables(F32, warp.columns() / HALF * 4), 4));
        }
    }

    @Override
    public int step() {
        return SQUARE;
    }

    /** The quarters of a square come in the order that each operand's fragment wants: A's down first, B's along K. */
    @Override
    public Fragments load(SharedTile.Slot left, SharedTile.Slot right, long k) {
        Term odd = SplitOffset.ofThread(HALF, 2).times(HALF);
        Term late = SplitOffset.ofThread(2 * HALF, 2).times(HALF);
        Fragments fragments = new Fragments(new ArrayList<>(), new ArrayList<>());
        for (int strip = 0; strip < warp.strips(); strip++) {
            fragments
                    .left()
                    .addAll(square(
                            left, new SplitOffset(warp.row(odd), warp.stripStart(strip)), new SplitOffset(late, k)));
        }
        for (long start = 0; start < warp.columns(); start += SQUARE) {
            fragments.right().addAll(square(right, new SplitOffset(warp.column(late), start), new SplitOffset(odd, k)));
        }
        return fragments;
    }

    /** Each eight lanes name the lines of the quarter whose corner they are given. */
    private List<Register> square(SharedTile.Slot slot, SplitOffset outer, SplitOffset k) {
        Term line = SplitOffset.ofThread(1, HALF);
        boolean alongK = slot.tile().alongK();
        Address address = alongK ? slot.at(outer.plus(line), k) : slot.at(outer, k.plus(line));
        List<Register> words =
                Stream.generate(() -> new Register("pair", I32)).limit(4).toList();
        kernel.emit(new Instruction.Call(
                Intrinsic.LOAD_MATRIX,
                words,
                List.of(),
                List.of(alongK ? 0L : 1L),
                Optional.of(address),
                kernel.origin()));
        return words;
    }

    @Override
    public void multiply(Fragments fragments) {
        List<List<Term>> left = Lists.partition(fragments.left(), 4);
        List<List<Term>> right = Lists.partition(fragments.right(), 2);
        for (int strip = 0; strip < left.size(); strip++) {
            for (int turn = 0; turn < right.size(); turn++) {
                int group = strip % 2 == 0 ? turn : right.size() - 1 - turn;
                MatmulAccumulators.addProducts(
                        kernel, intrinsic, sums.get(strip).get(group), left.get(strip), right.get(group));
            }
        }
    }

    @Override
    public List<Run> runs() {
        return runs(warp, sums);
    }

    /** The sums are by strips, and then four for each 8 columns. */
    static List<Run> runs(WarpTile warp, List<List<List<Register>>> sums) {
        SplitOffset row = SplitOffset.of(warp.row(SplitOffset.ofThread(4, HALF)));
        SplitOffset column =
                SplitOffset.of(warp.column(SplitOffset.ofThread(1, 4).times(2)));
        List<Run> runs = new ArrayList<>();
        for (int strip = 0; strip < sums.size(); strip++) {
            for (int group = 0; group < sums.get(strip).size(); group++) {
                List<Register> four = sums.get(strip).get(group);
                SplitOffset top = row.plus(warp.stripStart(strip));
                SplitOffset start = column.plus((long) group * HALF);
                runs.add(new Run(top, start, four.subList(0, 2)));
                runs.add(new Run(top.plus(HALF), start, four.subList(2, 4)));
            }
        }
        return runs;
    }
}
