package dev.hone.codegen.schedule.gpu;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;

import com.google.common.math.LongMath;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.schedule.gpu.kernel.Chunk;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.Functions;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Extent;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A reduction whose results are neighbours in memory. A block takes a strip of chunks, and its threads deal out the
 * rows of one part.
 *
 * <pre>
 * for i, j: y[j] += x[i, j]   to   for i = member, member + team, ...: sums[0..4] += x[i, 4 j..4 j + 4]
 *                                  y[4 j..4 j + 4] = sums of the threads with this j
 * </pre>
 *
 * @param kept the loops of the results, with the contiguous one last
 * @param strip the chunks of a block, which divides its threads
 * @param maxParts those among which the rows are dealt out
 */
record ColumnKernel(ReductionScheduler stage, List<Integer> kept, int lanes, int unroll, int strip, long maxParts) {
    private static final int USUAL_STRIP = 32;

    /** Of one thread's states, so that those of the largest block fit the shared memory of any card. */
    private static final int MAX_STATE_BYTES = 32;

    /** The terms of a window that a thread loads together. */
    private static final int MAX_BATCH = 9;

    static ColumnKernel of(ReductionScheduler stage, int loop, GpuStageContext context) {
        LoopNest nest = stage.nest();
        List<Integer> kept = Stream.concat(nest.loops(false).stream().filter(other -> other != loop), Stream.of(loop))
                .toList();
        Extent length = nest.terms();
        int threads = stage.threads();
        if (!stage.vectors()) {
            return new ColumnKernel(stage, kept, 1, 1, threads, stage.parts(Extent.ONE, length, 1));
        }
        Extent extent = nest.extents().get(loop);
        VectorWidths widths = new VectorWidths()
                .reading(context, nest.formula().loads(), loop)
                .dividing(extent);
        if (stage.fields().size() > 1) {
            widths.atMost(MAX_STATE_BYTES
                    / stage.reducer().fields().stream()
                            .mapToInt(type -> Functions.held(type).bytes())
                            .sum());
        }
        int lanes = widths.lanes();
        if (nest.isWindow()) {
            // One thread takes all of a result's terms, the whole window or a line of it at a time.
            long line = length.max() <= MAX_BATCH
                    ? length.max()
                    : nest.extentsOf(nest.loops(true)).getLast().max();
            return new ColumnKernel(
                    stage,
                    kept,
                    lanes,
                    (int) Math.min(line, widths.copies(nest.formula().cost(), MAX_BATCH)),
                    threads,
                    1);
        }
        int unroll = widths.unroll(stage.accesses(), nest.formula().cost());
        Extent chunks = nest.results().floorDiv(lanes);
        // What is not spread by parts, as their own results are not, is spread by narrower strips.
        long wanted = Math.min(
                LongMath.ceilingPowerOfTwo(extent.typical() / lanes),
                stage.blocks() > 1 ? USUAL_STRIP : RowKernel.LINE);
        int team = Math.clamp(Long.highestOneBit(length.typical() / unroll), 1, (int) (threads / wanted));
        int strip = threads / team;
        return new ColumnKernel(
                stage, kept, lanes, unroll, strip, stage.parts(chunks.ceilDiv(strip), length.ceilDiv(team), unroll));
    }

    /** Those that have a member with a row. */
    private Extent parts() {
        return ReductionScheduler.partsAtMost(stage.nest().terms().ceilDiv(stage.threads() / strip), maxParts);
    }

    void emit(GpuStageContext context) {
        stage.inParts(context, List.of(parts(), stage.nest().results()), 0, outputs -> launch(context, outputs));
    }

    private void launch(GpuStageContext context, List<GlobalBuffer> outputs) {
        LoopNest nest = stage.nest();
        int threads = stage.threads();
        Extent chunks = nest.results().floorDiv(lanes);
        // Each part starts a new strip, unless a strip holds several.
        long unit = Math.min(strip, LongMath.ceilingPowerOfTwo(chunks.typical()));
        Extent pitch = chunks.ceilDiv(unit).times(unit);
        Extent parts = parts();
        Extent places = parts.times(pitch);
        Extent blocks = places.ceilDiv(strip);
        Extent bound = blocks.times(strip);
        context.launch(blocks, threads, (kernel, block) -> {
            Term wanted =
                    kernel.let(Indices.sum(Indices.product(block, strip), Indices.remainder(THREAD, strip, threads)));
            Term place = kernel.let(Indices.clamped(wanted, places, bound));
            Term part = kernel.let(Indices.quotient(place, pitch, places));
            Term column = kernel.let(Indices.remainder(place, pitch, places));
            Term real =
                    KernelBuilder.both(Indices.isBelow(wanted, places, bound), Indices.isBelow(column, chunks, pitch));
            Chunk results = Chunk.at(kernel, Indices.clamped(column, chunks, pitch), nest.extentsOf(kept), lanes);
            Term member = kernel.let(
                    Indices.sum(Indices.product(part, threads / strip), Indices.quotient(THREAD, strip, threads)));
            BlockReduction reduction = new BlockReduction(kernel, stage.reducer());
            Formulas formulas = context.formulas(kernel);
            Index.Outer copy = new Index.Outer(0, parts);
            Index position =
                    Index.of(copy).times(nest.results()).plus(nest.output().substitute(Index.keeping(kept)));
            reduction.amongStrided(
                    sums(formulas, reduction, results, member),
                    strip,
                    threads,
                    totals -> kernel.when(real, () -> {
                        Formulas inPart = formulas.within(List.of(copy), List.of(part));
                        for (int field = 0; field < outputs.size(); field++) {
                            List<Term> values = parts.is(1)
                                    ? finished(
                                            formulas,
                                            results,
                                            totals.stream()
                                                    .map(reduction::result)
                                                    .toList())
                                    : BlockReduction.field(totals, field);
                            inPart.store(outputs.get(field), position, results, values);
                        }
                    }));
        });
    }

    /** Only a window has an epilogue, and it is never cut into parts. */
    private List<Term> finished(Formulas formulas, Chunk results, List<Term> totals) {
        LoopNest nest = stage.nest();
        return nest.epilogue()
                .map(epilogue -> formulas.evaluate(epilogue.keeping(kept), results, Map.of(nest.total(), totals)))
                .orElse(totals);
    }

    /** Of one member's terms, for each lane. */
    private List<List<Term>> sums(Formulas formulas, BlockReduction reduction, Chunk results, Term member) {
        LoopNest nest = stage.nest();
        KernelBuilder kernel = formulas.kernel();
        List<Integer> reduced = nest.loops(true);
        List<Extent> extents = nest.extentsOf(reduced);
        List<List<Register>> sums = Stream.generate(() -> reduction.accumulator(reduction.identity()))
                .limit(lanes)
                .toList();
        new StridedLoop(nest.terms(), stage.threads() / strip * maxParts, unroll).run(kernel, member, items -> {
            List<Chunk> chunks = items.stream()
                    .map(item ->
                            nest.counters(kept, results.counters(), Indices.unflatten(kernel, item.index(), extents)))
                    .map(counters -> new Chunk(counters, kept.getLast(), lanes))
                    .toList();
            List<List<List<Term>>> values = stage.terms(formulas, chunks);
            for (int index = 0; index < items.size(); index++) {
                for (int lane = 0; lane < lanes; lane++) {
                    reduction.accumulate(
                            sums.get(lane),
                            values.get(index).get(lane),
                            items.get(index).real());
                }
            }
        });
        return sums.stream().map(List::<Term>copyOf).toList();
    }
}
