package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.Knobs.Split;
import java.util.List;
import java.util.stream.LongStream;

/** How many ways threads divide a product's batch, rows, columns and depth. */
record ThreadGrid(long batches, long rows, long columns, long depths) {
    /** Splitting the depth takes a copy of the result for each thread, so it is for results of at most this size. */
    private static final long MAX_SPLIT_RESULTS = 1 << 18;

    /** Where one thread's part lies. */
    record Place(WorkShare batches, WorkShare rows, WorkShare columns, WorkShare depths) {}

    /** The limits are the most ways that each direction divides. */
    static ThreadGrid choose(
            Stage.Matmul matmul, ThreadGrid limits, boolean prefersDepth, int lanes, CpuOptions cpu, Choices choices) {
        long depths = matmul.results() <= MAX_SPLIT_RESULTS ? limits.depths : 1;
        double work = matmul.work() / lanes;
        long tiles = limits.batches * limits.rows * limits.columns;
        int threads = cpu.threads(work, tiles * depths);
        if (cpu.maxThreads() == 1 || work < CpuOptions.MIN_SHARED_WORK) {
            return new ThreadGrid(1, 1, 1, 1);
        }
        Split likeliest = limits.batches > 1
                ? Split.BATCH
                : depths > 1 && (prefersDepth || tiles < cpu.maxThreads())
                        ? Split.DEPTH
                        : matmul.rows() > 4 * matmul.columns() ? Split.ROWS : Split.COLUMNS;
        Split split = choices.choice(Knobs.THREAD_SPLIT, likeliest);
        // The named direction takes as many threads as it can, and the others take those that are left.
        long byDepth = split == Split.DEPTH ? Math.min(threads, depths) : 1;
        long batches = split == Split.BATCH ? Math.min(threads, limits.batches) : 1;
        long left = threads / batches / byDepth;
        long rows = Math.min(limits.rows, split == Split.ROWS ? left : split == Split.BOTH ? squarish(left) : 1);
        long columns = Math.min(limits.columns, left / rows);
        return new ThreadGrid(batches, Math.min(limits.rows, left / columns), columns, byDepth);
    }

    /** The greatest divisor that is no more than the square root. */
    private static long squarish(long count) {
        return LongStream.rangeClosed(1, (long) Math.sqrt((double) count))
                .filter(divisor -> count % divisor == 0)
                .max()
                .orElseThrow();
    }

    ThreadGrid withDepthsAtMost(long most) {
        return new ThreadGrid(batches, rows, columns, Math.min(depths, most));
    }

    int parts() {
        return Math.toIntExact(batches * rows * columns * depths);
    }

    Place place(CpuStageContext frame, WorkShare share) {
        Ir ir = frame.ir();
        List<Ssa> at = frame.unflatten(share.part(), List.of(batches, rows, columns, depths));
        return new Place(
                new WorkShare(ir, at.get(0), batches),
                new WorkShare(ir, at.get(1), rows),
                new WorkShare(ir, at.get(2), columns),
                new WorkShare(ir, at.get(3), depths));
    }
}
