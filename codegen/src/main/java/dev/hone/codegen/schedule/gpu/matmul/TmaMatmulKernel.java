package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.DIVIDE;
import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.GREATER;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static dev.hone.frontend.scalar.ScalarOp.XOR;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;
import static dev.hone.model.ElementType.U32;

import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.TensorMap;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;

/**
 * The code of a {@link TmaTiling}. One warp has the TMA fill a ring of slots, and the warpgroups empty it. They meet
 * only at each slot's two mbarriers, so the next tile's operands arrive while this one's sums are stored.
 *
 * <pre>
 * producer, for each tile and step:      consumers, for each tile:
 *     wait until the slot is empty           for each step:
 *     expect its bytes                           wait until the slot is full
 *     start its copies                           start its product, and finish the last
 *                                                free the last slot
 *                                            finish the product, free its slot, and store the sums
 * </pre>
 */
final class TmaMatmulKernel {
    private final Formulas formulas;
    private final KernelBuilder kernel;
    private final TmaTiling plan;
    private final Term block;
    private final Memory shared;
    private final Register slot;

    /** Of the number of times that the thread has gone round the ring. */
    private final Register parity;

    TmaMatmulKernel(Formulas formulas, TmaTiling plan, Term block) {
        this.formulas = formulas;
        this.plan = plan;
        this.block = block;
        kernel = formulas.kernel();
        shared = kernel.shared(
                "tiles", plan.slots() * (plan.slotBytes() + TmaTiling.BARRIER_BYTES), TensorMap.PANEL_ALIGNMENT);
        slot = kernel.variable(Term.of(U32, 0));
        parity = kernel.variable(Term.of(I32, 0));
    }

    void write(ResultSink sink) {
        int lanes = kernel.gpu().warp();
        long consumers = plan.tiling().threads() / lanes;
        Term produces = kernel.let(THREAD.apply(DIVIDE, lanes).apply(EQUAL, consumers));
        kernel.when(
                produces,
                () -> kernel.loop(plan.slots(), each -> {
                    call(Intrinsic.INIT_MBARRIER, full(each), 1);
                    call(Intrinsic.INIT_MBARRIER, empty(each), consumers * plan.cluster());
                }));
        kernel.call(Intrinsic.FENCE_SHARED, List.of(), List.of(), List.of());
        kernel.barrier();
        if (plan.cluster() > 1) {
            kernel.call(Intrinsic.SYNC_CLUSTER, List.of(), List.of(), List.of((long) plan.cluster()));
        }
        kernel.branch(produces, this::produce, () -> eachTile((origin, range) -> consume(origin, range, sink)));
    }

    private void eachTile(BiConsumer<ResultPosition, KRange> body) {
        TileOrder order = plan.order();
        Term down =
                block.apply(AND, plan.cluster() - 1).times(plan.tiling().shape().rows());
        kernel.loop(
                kernel.let(block.apply(DIVIDE, plan.cluster())), Indices.of(order.count()), plan.clusters(), number -> {
                    ResultPosition origin = order.origin(kernel, number).plus(down, Indices.of(0));
                    body.accept(
                            origin,
                            KRange.of(kernel, order.matmul().k(), TensorMap.PANEL, plan.parts(), origin.part()));
                });
    }

    private void produce() {
        eachTile((origin, range) -> kernel.loop(range.steps(), step -> {
            Term k = kernel.let(range.position(step));
            awaitEmpty();
            call(Intrinsic.EXPECT_BYTES, full(slot), plan.slotBytes());
            Term barrier = full(slot).offset();
            plan.left().copy(formulas, Stage.Matmul.loops(origin.batch(), origin.row(), k), leftSlot(), barrier, 1);
            plan.right()
                    .copy(
                            formulas,
                            Stage.Matmul.loops(origin.batch(), k, origin.column()),
                            rightSlot(),
                            barrier,
                            plan.cluster());
            advance();
        }));
        if (plan.cluster() > 1) {
            // The block's memory must last until the others have made their last arrivals in it.
            kernel.loop(plan.slots(), _ -> {
                awaitEmpty();
                advance();
            });
        }
    }

    private void consume(ResultPosition origin, KRange range, ResultSink sink) {
        WarpMatmul core = new WarpgroupMatmul(kernel, new WarpTile(plan.tiling()), shared);
        Register last = kernel.variable(slot);
        kernel.loop(range.steps(), step -> {
            await(full(slot), parity);
            core.multiply(core.load(leftSlot(), rightSlot(), 0));
            kernel.when(step.apply(GREATER, 0), () -> call(Intrinsic.ARRIVE, empty(last), plan.cluster()));
            kernel.assign(last, slot);
            advance();
        });
        core.finish();
        call(Intrinsic.ARRIVE, empty(last), plan.cluster());
        new RegisterStore(formulas, plan.order(), origin, sink).write(core.runs());
    }

    /** The phase before an mbarrier's first counts as ended, so the first round does not wait. */
    private void awaitEmpty() {
        await(empty(slot), parity.apply(XOR, 1));
    }

    private void advance() {
        Term wraps = kernel.let(slot.apply(EQUAL, plan.slots() - 1));
        kernel.assign(parity, parity.apply(XOR, wraps.to(I32)));
        kernel.assign(slot, wraps.apply(SELECT, Term.of(U32, 0), slot.plus(1)));
    }

    private SharedTile.Slot leftSlot() {
        return new SharedTile.Slot(plan.leftTile(), at(slot, plan.slotBytes(), 0));
    }

    private SharedTile.Slot rightSlot() {
        return new SharedTile.Slot(
                plan.rightTile(), at(slot, plan.slotBytes(), plan.leftTile().slotBytes()));
    }

    private Address full(Term number) {
        return at(number, TmaTiling.BARRIER_BYTES, plan.slots() * plan.slotBytes());
    }

    private Address empty(Term number) {
        return at(number, TmaTiling.BARRIER_BYTES, plan.slots() * plan.slotBytes() + Long.BYTES);
    }

    private Address at(Term number, long stride, long start) {
        return new Address(shared, number.to(I64).times(stride).plus(start));
    }

    private void await(Address barrier, Term phase) {
        kernel.emit(new Instruction.Call(
                Intrinsic.AWAIT_PHASE, List.of(), List.of(phase), List.of(), Optional.of(barrier), kernel.origin()));
    }

    private void call(Intrinsic intrinsic, Address barrier, long immediate) {
        kernel.emit(new Instruction.Call(
                intrinsic, List.of(), List.of(), List.of(immediate), Optional.of(barrier), kernel.origin()));
    }
}
