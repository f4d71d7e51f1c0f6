package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;

import com.google.common.collect.Lists;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Term;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Takes a warp's sums to the sink with no shared memory and no barrier. Four lanes hold a row, each with two of every
 * eight columns, and they trade sums until each has as many neighbours as the sink takes at once.
 */
record RegisterStore(Formulas formulas, TileOrder tiles, ResultPosition origin, ResultSink sink) {
    private record Piece(Term column, List<Term> sums) {}

    void write(List<WarpMatmul.Run> runs) {
        KernelBuilder kernel = formulas.kernel();
        int width = sink.width();
        Map<SplitOffset, List<Piece>> rows = new LinkedHashMap<>();
        runs.forEach(run -> rows.computeIfAbsent(run.row(), _ -> new ArrayList<>())
                .add(new Piece(run.column().whole(), List.copyOf(run.sums()))));
        rows.forEach((row, pairs) -> {
            for (List<Piece> some : Lists.partition(pairs, Math.max(1, width / 2))) {
                Piece piece = joined(some);
                for (int start = 0; start < piece.sums.size(); start += width) {
                    ResultPosition place = origin.plus(row.whole(), piece.column.plus(start));
                    List<Term> sums = piece.sums.subList(start, start + width);
                    Term holds = sink.holds(place, tiles.rows(), tiles.columns());
                    kernel.when(holds, () -> sink.put(formulas, place, sums));
                }
            }
        });
    }

    /** Of two lanes that trade, the first gets both shares of the first half of the pairs, and the second the rest. */
    private Piece joined(List<Piece> pairs) {
        if (pairs.size() == 1) {
            return pairs.getFirst();
        }
        KernelBuilder kernel = formulas.kernel();
        int distance = pairs.size() / 2;
        Piece early = joined(pairs.subList(0, distance));
        Piece late = joined(pairs.subList(distance, pairs.size()));
        Term second = SplitOffset.ofThread(distance, 2);
        Term isFirst = kernel.let(second.apply(EQUAL, 0));
        List<Term> low = new ArrayList<>();
        List<Term> high = new ArrayList<>();
        for (int index = 0; index < early.sums.size(); index++) {
            Term got = kernel.shuffleXor(isFirst.apply(SELECT, late.sums.get(index), early.sums.get(index)), distance);
            low.add(kernel.let(isFirst.apply(SELECT, early.sums.get(index), got)));
            high.add(kernel.let(isFirst.apply(SELECT, got, late.sums.get(index))));
        }
        low.addAll(high);
        // The second lane moves on by 8 columns for each pair, and back over the first lane's share.
        return new Piece(Indices.sum(early.column, second.times(8L * distance - high.size())), low);
    }
}
