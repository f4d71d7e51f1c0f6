package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.Knobs.Split;
import dev.hone.model.Extent;
import java.util.List;
import java.util.stream.LongStream;

/** How many ways threads divide a matmul's batch, rows, columns and K. */
record ThreadGrid(long batches, long rows, long columns, long kParts) {
    /** Splitting K takes a copy of the result for each thread, so it is for results of at most this size. */
    private static final long MAX_SPLIT_RESULTS = 1 << 18;

    /** Where one thread's part lies. */
    record Place(WorkShare batches, WorkShare rows, WorkShare columns, WorkShare kParts) {}

    /** The limits are the most ways that each direction divides. */
    static ThreadGrid choose(
            Stage.Matmul matmul, ThreadGrid limits, boolean prefersK, int lanes, CpuOptions cpu, Choices choices) {
        long kParts = matmul.results().fixed() <= MAX_SPLIT_RESULTS ? limits.kParts : 1;
        double work = matmul.work() / lanes;
        long tiles = limits.batches * limits.rows * limits.columns;
        int threads = cpu.threads(work, tiles * kParts);
        if (cpu.maxThreads() == 1 || work < CpuOptions.MIN_SHARED_WORK) {
            return new ThreadGrid(1, 1, 1, 1);
        }
        Split likeliest = limits.batches > 1
                ? Split.BATCH
                : kParts > 1 && (prefersK || tiles < cpu.maxThreads())
                        ? Split.DEPTH
                        : matmul.rows().fixed() > 4 * matmul.columns().fixed() ? Split.ROWS : Split.COLUMNS;
        Split split = choices.choice(Knobs.THREAD_SPLIT, likeliest);
        // The named direction takes as many threads as it can, and the others take those that are left.
        long byK = split == Split.DEPTH ? Math.min(threads, kParts) : 1;
        long batches = split == Split.BATCH ? Math.min(threads, limits.batches) : 1;
        long left = threads / batches / byK;
        long rows = Math.min(limits.rows, split == Split.ROWS ? left : split == Split.BOTH ? squarish(left) : 1);
        long columns = Math.min(limits.columns, left / rows);
        return new ThreadGrid(batches, Math.min(limits.rows, left / columns), columns, byK);
    }

    /** The greatest divisor that is no more than the square root. */
    private static long squarish(long count) {
        return LongStream.rangeClosed(1, (long) Math.sqrt((double) count))
                .filter(divisor -> count % divisor == 0)
                .max()
                .orElseThrow();
    }

    ThreadGrid withKPartsAtMost(long max) {
        return new ThreadGrid(batches, rows, columns, Math.min(kParts, max));
    }

    int parts() {
        return Math.toIntExact(batches * rows * columns * kParts);
    }

    Place place(CpuStageContext context, WorkShare share) {
        Ir ir = context.ir();
        List<Ssa> at = context.unflatten(share.part(), Extent.listOf(List.of(batches, rows, columns, kParts)));
        return new Place(
                new WorkShare(ir, at.get(0), batches),
                new WorkShare(ir, at.get(1), rows),
                new WorkShare(ir, at.get(2), columns),
                new WorkShare(ir, at.get(3), kParts));
    }
}
