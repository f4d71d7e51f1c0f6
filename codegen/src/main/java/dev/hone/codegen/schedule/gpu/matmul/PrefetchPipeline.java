package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.MIN;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static dev.hone.model.ElementType.I64;
import static dev.hone.model.ElementType.U32;

import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import java.util.ArrayList;

/** One operand's way through a ring of slots. While some slots are read, the one before them is filled. */
final class PrefetchPipeline {
    private final OperandReader reader;
    private final Tiling.Side side;
    private final Address ring;
    private final Term outer;

    private final Register reading;
    private final Register writing;

    /** @param outer where the block's tile starts */
    PrefetchPipeline(OperandReader reader, Tiling.Side side, Address ring, Term outer) {
        this.reader = reader;
        this.side = side;
        this.ring = ring;
        this.outer = outer;

        reading = reader.kernel().variable(offset(0));
        writing = reader.kernel().variable(offset(lead() % tile().slots()));
    }

    /** How many tiles the filling is ahead. */
    long lead() {
        return Math.max(1, tile().slots() - side.busySlots());
    }

    SharedTile.Slot current() {
        return slot(reading);
    }

    /** Of one of the first tiles, which are all copied before any is read. */
    TileCopy first(long number) {
        return copy(Indices.of(number), slot(offset(number)));
    }

    /** Of the tile that is due while another is read. */
    TileCopy next(Term number) {
        return copy(number.plus(lead()), slot(writing));
    }

    void advance() {
        reader.kernel().assign(writing, side.busySlots() == 1 ? reading : following(writing));
        reader.kernel().assign(reading, following(reading));
    }

    private Term following(Term slot) {
        return slot.apply(EQUAL, offset(tile().slots() - 1)).apply(SELECT, offset(0), slot.plus(offset(1)));
    }

    /** Past the end, an asynchronous copy reads nothing, and another reads the last tile again. Neither branches. */
    private TileCopy copy(Term number, SharedTile.Slot slot) {
        KRange range = reader.range();
        Term k = reader.kernel()
                .let(range.position(
                        side.asynchronous()
                                ? number
                                : number.apply(MIN, range.steps().minus(1))));
        return side.asynchronous()
                ? new TileCopy.Asynchronous(reader, side.spread(), outer, k, slot)
                : new TileCopy.Staged(reader, side.spread(), outer, k, slot, new ArrayList<>());
    }

    private SharedTile.Slot slot(Term offset) {
        return new SharedTile.Slot(
                tile(), new Address(ring.memory(), offset.to(I64).plus(ring.offset())));
    }

    private Term offset(long slot) {
        return Term.of(U32, slot * tile().slotBytes());
    }

    private SharedTile tile() {
        return side.spread().tile();
    }
}
