package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.frontend.simt.Term;
import java.util.List;
import java.util.stream.IntStream;

/** A thread's part in bringing one tile of an operand into a slot. */
sealed interface TileCopy {
    /** What can be done while the slot is still being read. */
    default void fetch() {}

    /** What can begin once it is free, in parts that may be spread among other work. */
    default List<Runnable> starts() {
        return List.of();
    }

    /** What must follow those, before the barrier after which the tile is read. */
    default void finish() {}

    /** Straight into shared memory. The caller commits the copies and waits for them. */
    record Asynchronous(OperandReader reader, TileSpread spread, Term outer, Term k, SharedTile.Slot slot)
            implements TileCopy {
        @Override
        public List<Runnable> starts() {
            return spread.corners().stream()
                    .<Runnable>map(corner -> () -> spread.whenBusy(
                            reader.kernel(),
                            () -> reader.copy(
                                    corner.outer().plus(outer),
                                    corner.k(),
                                    k,
                                    (long) spread.width()
                                            * spread.tile().element().bytes(),
                                    slot.at(corner.outer(), corner.k()))))
                    .toList();
        }
    }

    /**
     * Through registers, which are written out only after the work that hides the loads' latency.
     *
     * @param writes what has been fetched, which is nothing at first
     */
    record Staged(OperandReader reader, TileSpread spread, Term outer, Term k, SharedTile.Slot slot, List<Write> writes)
            implements TileCopy {
        record Write(List<Term> values, TileSpread.Corner corner) {}

        @Override
        public void fetch() {
            spread.corners().forEach(this::fetch);
        }

        private void fetch(TileSpread.Corner corner) {
            List<List<Term>> lines = IntStream.range(0, spread.height())
                    .mapToObj(line -> spread.moved(corner, 0, line))
                    .map(at -> reader.read(
                            at.outer().plus(outer),
                            at.k().plus(k),
                            spread.width(),
                            spread.tile().element()))
                    .toList();
            if (!spread.isTurned()) {
                writes.add(new Write(lines.getFirst(), corner));
                return;
            }
            IntStream.range(0, spread.width())
                    .forEach(element -> writes.add(new Write(
                            lines.stream().map(line -> line.get(element)).toList(), spread.moved(corner, element, 0))));
        }

        @Override
        public void finish() {
            spread.whenBusy(
                    reader.kernel(),
                    () -> writes.forEach(write ->
                            reader.kernel().store(slot.at(write.corner.outer(), write.corner.k()), write.values)));
        }
    }
}
