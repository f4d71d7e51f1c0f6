package dev.hone.codegen.schedule.gpu;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;

import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.gpu.kernel.Chunk;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.GpuOptions;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.codegen.schedule.gpu.kernel.StageKernels;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/**
 * An element-wise stage. Neighbouring threads take neighbouring chunks, and only the last block tests its bounds.
 *
 * <pre>
 * for i in 0..n: y[i] = f(x[i])   to   for u in 0..unroll: i = 4 * ((block * unroll + u) * threads + thread)
 *                                          y[i..i + 4] = f(x[i..i + 4])
 * </pre>
 *
 * @param accesses of 16 bytes, for each thread and operand
 */
record ElementwiseKernel(LoopNest nest, int threads, long accesses, boolean vectors) implements StageKernels {
    /** With fewer points for each multiprocessor, more blocks are worth more than more work in each. */
    private static final long FULL_MULTIPROCESSOR = 1 << 15;

    static ElementwiseKernel choose(LoopNest nest, GpuOptions options) {
        boolean plain = options.isPlain();
        return new ElementwiseKernel(nest, options.threads(), plain ? 1 : accesses(nest.points(), options), !plain);
    }

    static long accesses(Extent points, GpuOptions options) {
        long usual = points.typical() >= FULL_MULTIPROCESSOR * options.gpu().multiprocessors() ? 2 : 1;
        return options.choices().count(Knobs.MAP_UNROLL, 8, usual, 1, 2, 4);
    }

    /** The blocks of a launch, and what each does. */
    private record Grid(Extent blocks, BiConsumer<KernelBuilder, Term> body) {
        Grid then(Grid next) {
            Extent all = blocks.plus(next.blocks);
            return new Grid(
                    all,
                    (kernel, block) -> kernel.branch(
                            Indices.isBelow(block, blocks, all),
                            () -> body.accept(kernel, block),
                            () -> next.body.accept(
                                    kernel, kernel.let(Indices.sum(block, Indices.of(blocks.times(-1)))))));
        }
    }

    /** The element-wise kernels among the pieces of a stage share one launch, in which each has a range of the blocks. */
    static StageKernels together(List<StageKernels> pieces) {
        return context -> {
            List<ElementwiseKernel> joined = new ArrayList<>();
            for (StageKernels piece : pieces) {
                if (piece instanceof ElementwiseKernel kernel) {
                    joined.add(kernel);
                } else {
                    piece.emit(context);
                }
            }
            joined.stream()
                    .map(kernel -> kernel.grid(context))
                    .reduce(Grid::then)
                    .ifPresent(grid -> context.launch(grid.blocks, joined.getFirst().threads, grid.body));
        };
    }

    @Override
    public void emit(GpuStageContext context) {
        Grid grid = grid(context);
        context.launch(grid.blocks, threads, grid.body);
    }

    private Grid grid(GpuStageContext context) {
        int loop = nest.innermost();
        Extent extent = nest.extents().get(loop);
        VectorWidths widths = new VectorWidths()
                .reading(context, nest.formula().loads(), loop)
                .accessing(context.output(), nest.output(), loop);
        int lanes = !vectors ? 1 : (loop == 0 ? widths.atMost(extent.max()) : widths.dividing(extent)).lanes();
        Extent chunks = nest.points().floorDiv(lanes);
        Extent leftOver = extent.floorMod(lanes);
        int unroll = vectors && chunks.typical() > threads
                ? widths.unroll(accesses, nest.formula().cost())
                : 1;
        long span = (long) threads * unroll;
        // The first block also takes the points that are left over, which in some calls may be all of them.
        Extent blocks = (chunks.min() > 0 ? chunks : nest.points().ceilDiv(lanes)).ceilDiv(span);
        return new Grid(blocks, (kernel, block) -> {
            Term first = kernel.let(Indices.sum(Indices.product(block, span), THREAD));
            Consumer<List<Term>> compute = indices -> compute(
                    context,
                    kernel,
                    indices.stream()
                            .map(index -> Chunk.at(kernel, index, nest.extents(), lanes))
                            .toList());
            Runnable whole = () -> compute.accept(LongStream.range(0, unroll)
                    .mapToObj(step -> first.plus(step * threads))
                    .toList());
            Runnable last =
                    () -> kernel.loop(first, Indices.of(chunks), threads, index -> compute.accept(List.of(index)));
            if (unroll == 1) {
                kernel.when(Indices.isBelow(first, chunks, blocks.times(span)), whole);
            } else if (chunks.max() < span) {
                last.run();
            } else {
                kernel.branch(Indices.isBelow(block, chunks.floorDiv(span), blocks), whole, last);
            }
            if (!leftOver.is(0)) {
                kernel.when(
                        Indices.isBelow(first, leftOver, blocks.times(span)),
                        () -> compute(
                                context,
                                kernel,
                                List.of(Chunk.point(List.of(Indices.sum(first, Indices.of(chunks.times(lanes))))))));
            }
        });
    }

    private void compute(GpuStageContext context, KernelBuilder kernel, List<Chunk> chunks) {
        Formulas formulas = context.formulas(kernel);
        List<List<Term>> values = formulas.evaluateAll(nest.formula(), chunks);
        for (int index = 0; index < chunks.size(); index++) {
            formulas.store(context.output(), nest.output(), chunks.get(index), values.get(index));
        }
    }
}
