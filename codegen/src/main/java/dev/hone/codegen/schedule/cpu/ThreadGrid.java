package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.Knobs.Split;
import dev.hone.model.Extent;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** How many ways threads divide a matmul's batch, rows, columns and K. A call that is too small divides none. */
record ThreadGrid(Extent batches, Extent rows, Extent columns, Extent kParts) {
    /** Splitting K takes a copy of the result for each thread, so it is for results of at most this size. */
    private static final long MAX_SPLIT_RESULTS = 1 << 18;

    /** The most ways that each direction divides in a typical call. */
    record Limits(long rows, long columns, long kParts) {}

    /** Where one thread's part lies. */
    record Place(WorkShare batches, WorkShare rows, WorkShare columns, WorkShare kParts) {}

    static ThreadGrid choose(
            Stage.Matmul matmul, Limits limits, boolean prefersK, int lanes, CpuOptions cpu, Choices choices) {
        long matrices = matmul.batches().typical();
        long kParts = matmul.results().max() <= MAX_SPLIT_RESULTS ? limits.kParts : 1;
        double work = matmul.work() / lanes;
        long tiles = matrices * limits.rows * limits.columns;
        int threads = cpu.threads(work, tiles * kParts);
        if (cpu.maxThreads() == 1 || work < CpuOptions.MIN_SHARED_WORK) {
            return new ThreadGrid(Extent.ONE, Extent.ONE, Extent.ONE, Extent.ONE);
        }
        Split likeliest = matrices > 1
                ? Split.BATCH
                : kParts > 1 && (prefersK || tiles < cpu.maxThreads())
                        ? Split.DEPTH
                        : matmul.rows().typical() > 4 * matmul.columns().typical() ? Split.ROWS : Split.COLUMNS;
        Split split = choices.choice(Knobs.THREAD_SPLIT, likeliest);
        // The named direction takes as many threads as it can, and the others take those that are left.
        long byK = split == Split.DEPTH ? Math.min(threads, kParts) : 1;
        long batches = split == Split.BATCH ? Math.min(threads, matrices) : 1;
        long left = threads / batches / byK;
        long rows = Math.min(limits.rows, split == Split.ROWS ? left : split == Split.BOTH ? squarish(left) : 1);
        long columns = Math.min(limits.columns, left / rows);
        Extent amount = Extent.product(Stream.of(matmul.batches(), matmul.rows(), matmul.k(), matmul.columns())
                .filter(extent -> !extent.isFixed())
                .toList());
        LongFunction<Extent> ways = count -> CpuOptions.parts(count, work, amount);
        return new ThreadGrid(
                ways.apply(batches),
                ways.apply(Math.min(limits.rows, left / columns)),
                ways.apply(columns),
                ways.apply(byK));
    }

    /** The greatest divisor that is no more than the square root. */
    private static long squarish(long count) {
        return LongStream.rangeClosed(1, (long) Math.sqrt((double) count))
                .filter(divisor -> count % divisor == 0)
                .max()
                .orElseThrow();
    }

    ThreadGrid withKPartsAtMost(Extent max) {
        return new ThreadGrid(batches, rows, columns, kParts.atMost(max));
    }

    boolean splitsK() {
        return kParts.max() > 1;
    }

    private List<Extent> directions() {
        return List.of(batches, rows, columns, kParts);
    }

    Extent parts() {
        return Extent.product(directions());
    }

    Place place(CpuStageContext context, WorkShare share) {
        Ir ir = context.ir();
        List<Ssa> at = context.unflatten(share.part(), directions());
        return new Place(
                new WorkShare(ir, at.get(0), batches),
                new WorkShare(ir, at.get(1), rows),
                new WorkShare(ir, at.get(2), columns),
                new WorkShare(ir, at.get(3), kParts));
    }
}
