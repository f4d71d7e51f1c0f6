package dev.hone.codegen.schedule.gpu.matmul;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.gpu.kernel.Accumulators;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.TensorMap;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;

/**
 * A block for each tile of the result, which passes tiles of both operands through shared memory. Copies run some tiles
 * ahead and each step's fragments are loaded one step ahead, with one barrier for each tile:
 *
 * <pre>
 * for each tile t:
 *     barrier
 *     start to copy tile t + lead, into the slot that tile t - 1 has left
 *     for each step s: load the fragments of s + 1, and multiply those of s
 *     finish the copy of tile t + 1
 * </pre>
 */
record TiledMatmulKernel(
        KernelBuilder kernel, Tiling tiling, WarpMatmul core, PrefetchPipeline left, PrefetchPipeline right) {
    /** More than other sums take with no runs, since a large tile leaves no registers for the totals. */
    static final long MAX_UNCUT_STEPS = 4096;

    static void write(Formulas formulas, Term blockIndex, Tiling tiling, ResultSink sink) {
        KernelBuilder kernel = formulas.kernel();
        Stage.Matmul matmul = tiling.operands().matmul();
        TileShape shape = tiling.shape();
        ResultPosition origin = tiling.order().origin(kernel, blockIndex);
        KRange range = KRange.of(kernel, matmul.k(), shape.k(), tiling.parts(), origin.part());
        Memory shared = kernel.shared(
                "tiles",
                tiling.sharedBytes(),
                tiling.unit().kind() == MatmulUnit.Kind.WGMMA ? TensorMap.PANEL_ALIGNMENT : Gpu.ALIGNMENT);
        PrefetchPipeline left = new PrefetchPipeline(
                new OperandReader(formulas, tiling.operands().left(), origin.batch(), shape.rows(), range),
                tiling.left(),
                new Address(shared, Indices.of(0)),
                origin.row());
        PrefetchPipeline right = new PrefetchPipeline(
                new OperandReader(formulas, tiling.operands().right(), origin.batch(), shape.columns(), range),
                tiling.right(),
                new Address(shared, Indices.of(tiling.left().spread().tile().bytes())),
                origin.column());
        WarpMatmul core = tiling.unit().core(kernel, new WarpTile(tiling), shared);
        new TiledMatmulKernel(kernel, tiling, core, left, right).sum(range.steps());
        new EpilogueStore(formulas, tiling, shared, origin, sink).write(core.runs());
    }

    /** Afterward no copy is under way and no thread reads the slots. */
    private void sum(Extent tiles) {
        fill();
        if (tiles.is(1)) {
            kernel.barrier();
            core.multiply(allButLastStep(load(0), List.of(), 1));
        } else if (tiling.unit().kind() == MatmulUnit.Kind.MMA
                && tiling.left().asynchronous()
                && tiling.right().asynchronous()) {
            sumOverlapped(tiles);
        } else {
            eachTile(tiles, this::sumTile);
        }
        core.finish();
        control(Intrinsic.AWAIT_COPIES, List.of(0L));
        kernel.barrier();
    }

    private void eachTile(Extent tiles, Consumer<Term> body) {
        List<Register> sums =
                core.runs().stream().flatMap(run -> run.sums().stream()).toList();
        new Accumulators(kernel, sums, MAX_UNCUT_STEPS).loop(tiles, steps(), body);
    }

    private void fill() {
        List<TileCopy> copies = new ArrayList<>();
        for (long tile = 0; tile < lead(); tile++) {
            for (PrefetchPipeline prefetch : List.of(left, right)) {
                if (tile < prefetch.lead()) {
                    copies.add(prefetch.first(tile));
                    copies.getLast().fetch();
                    copies.getLast().starts().forEach(Runnable::run);
                }
            }
            commit();
        }
        copies.forEach(TileCopy::finish);
        awaitNext();
    }

    /** The fetches precede the barrier, or the assembler would move them down to their uses to save registers. */
    private void sumTile(Term tile) {
        List<TileCopy> copies = List.of(left.next(tile), right.next(tile));
        copies.forEach(TileCopy::fetch);
        kernel.barrier();
        core.multiply(allButLastStep(load(0), copies, 1));
        turn(copies);
    }

    /**
     * Tensor cores finish a tile too soon to wait at its start. So the barrier and the next tile's first fragments come
     * before the last step's products, and copies that have time are spread over the steps, so that they do not queue.
     */
    private void sumOverlapped(Extent tiles) {
        kernel.barrier();
        WarpMatmul.Fragments first = load(0);
        List<Register> rows = first.left().stream().map(kernel::variable).toList();
        List<Register> columns = first.right().stream().map(kernel::variable).toList();
        eachTile(tiles, tile -> {
            List<TileCopy> copies = List.of(left.next(tile), right.next(tile));
            WarpMatmul.Fragments last = allButLastStep(
                    new WarpMatmul.Fragments(List.copyOf(rows), List.copyOf(columns)),
                    copies,
                    lead() > 1 ? Math.max(1, steps() - 1) : 1);
            turn(copies);
            kernel.barrier();
            WarpMatmul.Fragments next = load(0);
            core.multiply(last);
            Streams.forEachPair(rows.stream(), next.left().stream(), kernel::assign);
            Streams.forEachPair(columns.stream(), next.right().stream(), kernel::assign);
        });
    }

    /** Starts the copies in some portions, one in each step, and returns the fragments that are left to multiply. */
    private WarpMatmul.Fragments allButLastStep(WarpMatmul.Fragments first, List<TileCopy> copies, int portions) {
        List<Runnable> starts =
                copies.stream().flatMap(copy -> copy.starts().stream()).toList();
        Iterator<List<Runnable>> due = Lists.partition(starts, Math.max(1, Math.ceilDiv(starts.size(), portions)))
                .iterator();
        WarpMatmul.Fragments fragments = first;
        for (int step = 1; step < steps(); step++) {
            WarpMatmul.Fragments next = load(step);
            if (due.hasNext()) {
                due.next().forEach(Runnable::run);
            }
            core.multiply(fragments);
            fragments = next;
        }
        due.forEachRemaining(portion -> portion.forEach(Runnable::run));
        return fragments;
    }

    /** To the next tile, which can be read after a barrier. */
    private void turn(List<TileCopy> copies) {
        commit();
        copies.forEach(TileCopy::finish);
        awaitNext();
        left.advance();
        right.advance();
    }

    private long lead() {
        return Math.max(left.lead(), right.lead());
    }

    private WarpMatmul.Fragments load(int step) {
        return core.load(left.current(), right.current(), (long) step * core.step());
    }

    private int steps() {
        return (int) (tiling.shape().k() / core.step());
    }

    private void commit() {
        control(Intrinsic.COMMIT_COPIES, List.of());
    }

    private void awaitNext() {
        control(Intrinsic.AWAIT_COPIES, List.of(lead() - 1));
        if (tiling.unit().kind() == MatmulUnit.Kind.WGMMA) {
            kernel.call(Intrinsic.FENCE_SHARED, List.of(), List.of(), List.of());
        }
    }

    private void control(Intrinsic intrinsic, List<Long> immediates) {
        if (tiling.left().asynchronous() || tiling.right().asynchronous()) {
            kernel.call(intrinsic, List.of(), List.of(), immediates);
        }
    }
}
