package dev.hone.codegen.schedule.gpu;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.NOT_EQUAL;

import com.google.common.math.LongMath;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.numerics.BlockedSum;
import dev.hone.codegen.schedule.gpu.kernel.Chunk;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.Functions;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Extent;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * A scan. Where a line's terms are neighbours in memory, up to a warp walks along it. Otherwise one thread does, and its
 * neighbours take the neighbouring lines. Lines that are very long, or too few to fill the device, are cut into parts.
 *
 * <pre>
 * totals[line, part] = the sum of that part of x      only with several parts
 * totals = cumsum(totals, axis=1)                     likewise
 * y = totals[line, part - 1] + the scan of that part of x
 * </pre>
 *
 * @param scanned the number of that loop
 * @param group the threads that walk along one part
 * @param batches in one part. In each, a thread takes {@code unroll} chunks
 * @param parts of a line. The last few may lie past its end
 */
record ScanKernel(
        ReductionScheduler stage, int scanned, int lanes, int unroll, int group, Extent batches, Extent parts) {
    /** Parts cost two more launches and a second read of the terms, which fewer than this many do not repay. */
    private static final long MIN_PARTS = 4;

    /** @param real false past the end of the line, and in a group that has no part */
    private record Item(Chunk chunk, Term real, List<Term> terms) {}

    static ScanKernel of(ReductionScheduler stage, int scanned, GpuStageContext context) {
        LoopNest nest = stage.nest();
        Extent length = nest.extents().get(scanned);
        if (!stage.vectors()) {
            Extent longest = Extent.of(BlockedSum.MAX_UNCUT);
            Extent parts = length.ceilDiv(longest);
            return new ScanKernel(
                    stage,
                    scanned,
                    1,
                    1,
                    1,
                    length.atMost(longest),
                    ReductionScheduler.partsAtMost(parts, parts.max()));
        }
        VectorWidths widths = new VectorWidths()
                .reading(context, nest.formula().loads(), scanned)
                .accessing(context.output(), nest.output(), scanned)
                .dividing(length);
        boolean alongMemory = nest.output().stride(scanned).typical() < RowKernel.LINE;
        int lanes = alongMemory ? widths.lanes() : 1;
        Extent chunks = length.floorDiv(lanes);
        int group = alongMemory
                ? (int) Math.min(context.pipeline().gpu().warp(), LongMath.ceilingPowerOfTwo(chunks.typical()))
                : 1;
        Extent steps = chunks.ceilDiv(group);
        long accesses = stage.accesses() * (alongMemory ? 1 : 4);
        int unroll = (int)
                Math.min(steps.typical(), widths.unroll(accesses, nest.formula().cost()));
        long wanted = stage.parts(nest.points().floorDiv(length).ceilDiv(stage.threads() / group), steps, unroll);
        boolean whole = wanted < MIN_PARTS && steps.max() <= BlockedSum.MAX_UNCUT;
        Extent batches = steps.ceilDiv(unroll);
        long maxParts = whole ? 1 : Math.ceilDiv(batches.max(), Math.ceilDiv(batches.max(), wanted));
        return new ScanKernel(
                stage,
                scanned,
                lanes,
                unroll,
                group,
                batches.ceilDiv(maxParts),
                ReductionScheduler.partsAtMost(batches, maxParts));
    }

    private Extent chunks() {
        return stage.nest().extents().get(scanned).floorDiv(lanes);
    }

    /** The extents of the loops that are not scanned. */
    private List<Extent> others() {
        List<Extent> others = new ArrayList<>(stage.nest().extents());
        others.remove(scanned);
        return others;
    }

    private Extent lines() {
        return Extent.product(others());
    }

    /** The chunks of one part. */
    private Extent span() {
        return batches.times((long) unroll * group);
    }

    void emit(GpuStageContext context) {
        if (parts.is(1)) {
            launch(
                    context,
                    part -> part.scan(
                            context.output(), part.reduction().identity().getFirst()));
            return;
        }
        TensorType type = new TensorType(Functions.held(stage.nest().formula().type()), List.of(lines(), parts));
        context.withTemporary(type, ends -> {
            context.withTemporary(type, totals -> {
                launch(context, part -> part.sum(totals));
                Value value = GpuStageContext.unnamed(type);
                Formula load = new Formula(List.of(Load.at(value, Index.rowMajor(type.extents()))));
                stage.ofParts(LoopNest.scan(type.extents(), 1, load), List.of(value))
                        .emit(context.reading(value, totals).writing(ends));
            });
            launch(context, part -> part.scan(context.output(), part.start(ends)));
        });
    }

    private void launch(GpuStageContext context, Consumer<Part> body) {
        Extent items = lines().times(parts);
        context.launchGroups(items, group, stage.threads(), (formulas, item, real) -> {
            Term line = formulas.kernel().let(Indices.remainder(item, lines(), items));
            Term number = formulas.kernel().let(Indices.quotient(item, lines(), items));
            body.accept(new Part(this, formulas, line, number, real));
        });
    }

    /** What one thread does for its group's part of a line. */
    private record Part(ScanKernel plan, Formulas formulas, Term line, Term number, Term real) {
        void sum(GlobalBuffer totals) {
            KernelBuilder kernel = formulas.kernel();
            BlockReduction reduction = reduction();
            List<Register> sum = reduction.accumulator(reduction.identity());
            eachItem(item ->
                    reduction.accumulate(sum, reduction.of(BlockReduction.states(List.of(item.terms()))), item.real()));
            List<Term> total = reduction.amongNeighbours(sum, plan.group, plan.stage.threads());
            kernel.when(
                    KernelBuilder.both(real, Indices.isBelow(member(), 1, plan.group)),
                    () -> formulas.store(totals, slot(), total));
        }

        /** The sum of the parts before it, from the sums at each part's end. */
        Term start(GlobalBuffer ends) {
            KernelBuilder kernel = formulas.kernel();
            Term follows = kernel.let(number.apply(NOT_EQUAL, 0));
            Term end = kernel.read(ends, KernelBuilder.orZero(follows, slot().plus(-1)), 1)
                    .getFirst();
            return KernelBuilder.orZero(follows, end);
        }

        /** Terms past the end of the line need no mask, since they come after every real one. */
        void scan(GlobalBuffer output, Term start) {
            KernelBuilder kernel = formulas.kernel();
            Register sum = kernel.variable(start);
            eachItem(item -> {
                List<Term> own = new ArrayList<>();
                item.terms()
                        .forEach(term -> own.add(
                                own.isEmpty() ? term : kernel.let(own.getLast().plus(term))));
                // A butterfly, in which the upper half of each run of threads also adds the lower half's total.
                Term total = own.getLast();
                Term below = reduction().identity().getFirst();
                for (int mask = 1; mask < plan.group; mask *= 2) {
                    Term other = kernel.let(kernel.shuffleXor(total, mask));
                    below = kernel.let(below.plus(
                            KernelBuilder.orZero(THREAD.apply(AND, mask).apply(NOT_EQUAL, 0), other)));
                    total = kernel.let(total.plus(other));
                }
                Term before = plan.group == 1 ? sum : kernel.let(sum.plus(below));
                List<Term> results = own.stream().map(before::plus).toList();
                kernel.when(
                        item.real(),
                        () -> formulas.store(output, plan.stage.nest().output(), item.chunk(), results));
                kernel.assign(sum, sum.plus(total));
            });
        }

        /** In order. Every thread takes the same steps, and one that runs out of chunks repeats the last. */
        private void eachItem(Consumer<Item> body) {
            KernelBuilder kernel = formulas.kernel();
            LoopNest nest = plan.stage.nest();
            List<Term> kept = Indices.unflatten(kernel, line, plan.others());
            Term first = kernel.let(Indices.sum(Indices.product(number, plan.span()), member()));
            Extent bound = plan.parts.times(plan.span());
            kernel.loop(plan.batches, batch -> {
                Term start = Indices.sum(first, Indices.product(batch, (long) plan.unroll * plan.group));
                List<Term> indices = IntStream.range(0, plan.unroll)
                        .mapToObj(step -> kernel.let(Indices.sum(start, Indices.of((long) step * plan.group))))
                        .toList();
                List<Chunk> chunks = indices.stream()
                        .map(index ->
                                kernel.let(Indices.product(Indices.clamped(index, plan.chunks(), bound), plan.lanes)))
                        .map(at -> new Chunk(
                                nest.counters(List.of(plan.scanned), List.of(at), kept), plan.scanned, plan.lanes))
                        .toList();
                List<List<Term>> terms = formulas.evaluateAll(nest.formula(), chunks);
                for (int step = 0; step < plan.unroll; step++) {
                    Term inside = Indices.isBelow(indices.get(step), plan.chunks(), bound);
                    body.accept(new Item(chunks.get(step), KernelBuilder.both(real, inside), terms.get(step)));
                }
            });
        }

        private BlockReduction reduction() {
            return new BlockReduction(formulas.kernel(), plan.stage.reducer());
        }

        private Term member() {
            return Indices.remainder(THREAD, plan.group, plan.stage.threads());
        }

        /** Among all parts of all lines. */
        private Term slot() {
            return Indices.sum(Indices.product(line, plan.parts()), number);
        }
    }
}
