package dev.hone.codegen.schedule.gpu;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;

import com.google.common.collect.Streams;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.schedule.gpu.kernel.Chunk;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Extent;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A reduction whose terms are neighbours in memory. A run of neighbouring threads takes each part of each result.
 *
 * <pre>
 * for i, j: y[i] += x[i, j]   to   for j = member, member + team, ...: sums[0..4] += x[i, 4 j..4 j + 4]
 *                                  y[i] = shuffles(sums)
 * </pre>
 *
 * @param group the threads of a run
 * @param maxParts those among which the chunks are dealt out
 */
record RowKernel(ReductionScheduler stage, int lanes, int unroll, int group, long maxParts) {
    /** So many 16-byte accesses cover a cache line. */
    static final int LINE = 8;

    static RowKernel of(ReductionScheduler stage, GpuStageContext context) {
        LoopNest nest = stage.nest();
        Extent length = nest.terms();
        if (!stage.vectors()) {
            return new RowKernel(stage, 1, 1, 1, stage.parts(Extent.ONE, length, 1));
        }
        List<Integer> reduced = nest.loops(true);
        Extent extent = nest.extents().get(reduced.getLast());
        VectorWidths widths = new VectorWidths().reading(context, nest.formula().loads(), reduced.getLast());
        int lanes = (reduced.size() == 1 ? widths.atMost(extent.max()) : widths.dividing(extent)).lanes();
        int unroll = widths.unroll(stage.accesses(), nest.formula().cost());
        Extent chunks = length.floorDiv(lanes);
        long usual = chunks.typical();
        int group = Math.clamp(Long.highestOneBit(Math.max(usual / unroll, Math.min(usual, LINE))), 1, stage.threads());
        Extent blocks = nest.results().ceilDiv(stage.threads() / group);
        return new RowKernel(stage, lanes, unroll, group, stage.parts(blocks, chunks.ceilDiv(group), unroll));
    }

    /** Those that have a member with a chunk, or with one of the points that are left over. */
    private Extent parts() {
        return ReductionScheduler.partsAtMost(
                stage.nest().terms().floorDiv(lanes).plus(lanes - 1).ceilDiv(group), maxParts);
    }

    void emit(GpuStageContext context) {
        stage.inParts(context, List.of(stage.nest().results(), parts()), 1, outputs -> launch(context, outputs));
    }

    private void launch(GpuStageContext context, List<GlobalBuffer> outputs) {
        LoopNest nest = stage.nest();
        int threads = stage.threads();
        Extent parts = parts();
        Extent runs = nest.results().times(parts);
        context.launchGroups(runs, group, threads, (formulas, run, real) -> {
            KernelBuilder kernel = formulas.kernel();
            Term part = kernel.let(Indices.remainder(run, parts, runs));
            Term lane = kernel.let(Indices.remainder(THREAD, group, threads));
            List<Integer> keptLoops = nest.loops(false);
            List<Term> kept = Indices.unflatten(kernel, Indices.quotient(run, parts, runs), nest.extentsOf(keptLoops));
            BlockReduction reduction = new BlockReduction(kernel, stage.reducer());

            List<Register> own =
                    sum(formulas, reduction, kept, kernel.let(Indices.sum(Indices.product(part, group), lane)));
            List<Term> total = reduction.amongNeighbours(own, group, threads);
            kernel.when(KernelBuilder.both(Indices.isBelow(lane, 1, group), real), () -> {
                Term result = formulas.evaluate(nest.output().substitute(Index.keeping(keptLoops)), kept);
                Term position = Indices.sum(Indices.product(result, parts), part);
                Streams.forEachPair(
                        outputs.stream(),
                        parts.is(1) ? Stream.of(reduction.result(total)) : total.stream(),
                        (output, value) -> formulas.store(output, position, List.of(value)));
            });
        });
    }

    /** Of one member's terms. */
    private List<Register> sum(Formulas formulas, BlockReduction reduction, List<Term> kept, Term member) {
        LoopNest nest = stage.nest();
        KernelBuilder kernel = formulas.kernel();
        List<Integer> reduced = nest.loops(true);
        List<Extent> extents = nest.extentsOf(reduced);
        Extent length = nest.terms();
        Extent chunks = length.floorDiv(lanes);
        Function<Chunk, Chunk> inNest =
                chunk -> new Chunk(nest.counters(kept, chunk.counters()), reduced.getLast(), chunk.lanes());
        List<Register> sum = reduction.accumulator(reduction.identity());
        new StridedLoop(chunks, group * maxParts, unroll).run(kernel, member, items -> {
            List<List<List<Term>>> values = stage.terms(
                    formulas,
                    items.stream()
                            .map(item -> inNest.apply(Chunk.at(kernel, item.index(), extents, lanes)))
                            .toList());
            for (int index = 0; index < items.size(); index++) {
                reduction.accumulate(
                        sum, reduction.of(values.get(index)), items.get(index).real());
            }
        });
        if (!length.isMultipleOf(lanes)) {
            kernel.loop(
                    Indices.sum(member, Indices.of(chunks.times(lanes))),
                    Indices.of(length),
                    group * maxParts,
                    point -> {
                        Chunk chunk = inNest.apply(Chunk.point(List.of(point)));
                        List<Term> term = stage.fields().stream()
                                .map(field -> formulas.evaluate(field, chunk).getFirst())
                                .toList();
                        reduction.accumulate(sum, term, KernelBuilder.TRUE);
                    });
        }
        return sum;
    }
}
