package dev.hone.codegen.schedule.gpu;

import dev.hone.codegen.ir.Reducer;
import dev.hone.codegen.schedule.gpu.kernel.Chunk;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** What one thread of a {@link RowTileKernel} does for its row: a pass for each reduction, and one for a wide result. */
final class RowPasses {
    private final FusedRow row;
    private final Formulas formulas;
    private final KernelBuilder kernel;
    private final StridedLoop loop;
    private final int lanes;
    private final int threads;
    private final RowValues values;
    /** The thread's position among those of its row. */
    private final Term member;
    /** The thread's share of the row, if that stays in registers. */
    private final Optional<List<RowValues.Slot>> resident;

    RowPasses(
            FusedRow row,
            Formulas formulas,
            StridedLoop loop,
            int lanes,
            int threads,
            Term member,
            Optional<List<StridedLoop.Item>> share) {
        this.row = row;
        this.formulas = formulas;
        this.loop = loop;
        this.lanes = lanes;
        this.threads = threads;
        kernel = formulas.kernel();
        values = new RowValues(row, formulas);
        this.member = member;
        resident = share.map(this::slots);
    }

    /** A row that is not {@code real} repeats the last one, so that its threads reach every barrier. */
    void emit(GlobalBuffer output, Term real) {
        row.members().keySet().forEach(value -> {
            if (row.reduces(value)) {
                values.define(value, reduce(value, row.nest(value).reducer().orElseThrow()));
            } else if (!row.isWide(value)) {
                values.define(
                        value,
                        values.new Slot(new StridedLoop.Item(Indices.of(0), KernelBuilder.TRUE), 1)
                                .values(value)
                                .getFirst());
            }
        });
        Value last = row.last();
        if (row.isWide(last)) {
            kernel.when(
                    real,
                    () -> pass(last, slot -> {
                        List<Term> results = slot.values(last);
                        kernel.when(slot.real(), () -> formulas.store(output, row.output(), slot.chunk(last), results));
                    }));
        } else {
            Chunk origin =
                    Chunk.point(Collections.nCopies(row.nest(last).loops().size(), Indices.of(0)));
            kernel.when(
                    KernelBuilder.both(real, Indices.isBelow(member, 1, loop.team())),
                    () -> formulas.store(output, row.output(), origin, List.of(values.scalar(last))));
        }
    }

    private Term reduce(Value value, Reducer reducer) {
        BlockReduction reduction = new BlockReduction(kernel, reducer);
        List<Register> total = reduction.accumulator(reduction.identity());
        pass(value, slot -> reduction.accumulate(total, reduction.of(slot.terms(value)), slot.real()));
        return kernel.let(reduction.result(reduction.amongNeighbours(total, (int) loop.team(), threads)));
    }

    private void pass(Value value, Consumer<RowValues.Slot> body) {
        Consumer<List<RowValues.Slot>> batch = slots -> {
            slots.forEach(slot -> slot.fetch(value));
            slots.forEach(body);
        };
        resident.ifPresentOrElse(batch, () -> loop.run(kernel, member, items -> batch.accept(slots(items))));
    }

    private List<RowValues.Slot> slots(List<StridedLoop.Item> items) {
        return items.stream().map(item -> values.new Slot(item, lanes)).toList();
    }
}
