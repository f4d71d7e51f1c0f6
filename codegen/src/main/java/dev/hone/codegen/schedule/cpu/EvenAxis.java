package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.model.Extent;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/**
 * An axis of a matmul that is cut into the threads' shares, those into blocks, and those into register tiles, each length
 * of which needs code of its own. Where only the call tells what whole tiles would leave over, every cut is into equal
 * parts. That takes few lengths, and none is too short to keep the CPU busy.
 *
 * <pre>
 * in tiles of 6:   25 is 5 5 5 5 5      26 is 6 5 5 5 5      and from 20 on, 5 and 6 are all that is needed
 * </pre>
 *
 * @param parts the threads that share it
 * @param block the most points in a block, which are whole tiles
 */
record EvenAxis(Extent size, Extent parts, long block, int tile) {
    /** @param length empty if the tile is whole unless it is the axis's last */
    record Tile(Ssa first, Optional<Ssa> length) {}

    /** Whether such an axis is cut into equal parts, and not into whole tiles and a remainder. */
    static boolean isEven(Extent size, int tile) {
        return !size.floorMod(tile).isFixed();
    }

    private boolean isEven() {
        return isEven(size, tile);
    }

    WorkShare.Range own(WorkShare share) {
        return isEven() ? share.of(size) : share.of(size, tile);
    }

    void blocks(Ir ir, WorkShare.Range own, Consumer<WorkShare.Range> body) {
        if (isEven()) {
            equalParts(
                    ir,
                    own,
                    block,
                    shares(),
                    (first, length) -> body.accept(new WorkShare.Range(first, ir.add(first, length))));
        } else {
            own.blocks(ir, block, body);
        }
    }

    void tiles(Ir ir, WorkShare.Range range, Consumer<Tile> body) {
        if (isEven()) {
            equalParts(
                    ir,
                    range,
                    tile,
                    shares().cut(block),
                    (first, length) -> body.accept(new Tile(first, Optional.of(length))));
        } else {
            range.each(ir, tile, first -> body.accept(new Tile(first, Optional.empty())));
        }
    }

    Ssa end(Ir ir, Tile at) {
        return at.length
                .map(length -> ir.add(at.first, length))
                .orElseGet(() -> ir.apply("arith.minsi", ir.add(at.first, tile), size));
    }

    /** Emits the body for each length that a tile may have. */
    void withLength(Ir ir, Tile at, IntConsumer body) {
        if (at.length.isPresent()) {
            eachCase(ir, at.length.get(), shares().cut(block).cut(tile), body);
        } else {
            new TiledAxis(size, tile).tileAt(ir, at.first, length -> body.accept((int) length.fixed()));
        }
    }

    /** Emits the body for each value that a length may have, and runs the one that it has. */
    static void eachCase(Ir ir, Ssa length, EqualParts.Bounds bounds, IntConsumer body) {
        if (bounds.min() == bounds.max()) {
            body.accept((int) bounds.max());
        } else {
            ir.branch(
                    ir.compare("eq", length, bounds.max()),
                    () -> body.accept((int) bounds.max()),
                    () -> eachCase(ir, length, new EqualParts.Bounds(bounds.min(), bounds.max() - 1), body));
        }
    }

    /** An empty share has no blocks, and so does not count. */
    private EqualParts.Bounds shares() {
        return new EqualParts.Bounds(
                Math.max(1, size.min() / parts.max()), Math.ceilDiv(size.max(), Math.max(1, parts.min())));
    }

    /** The body gets each part's start and length. */
    private static void equalParts(
            Ir ir, WorkShare.Range range, long limit, EqualParts.Bounds lengths, BiConsumer<Ssa, Ssa> body) {
        Ssa length = range.length(ir);
        if (lengths.max() <= limit) {
            ir.when(ir.compare("sgt", length, 0), () -> body.accept(range.from(), length));
            return;
        }
        Ssa count = ir.apply("arith.divui", ir.add(length, limit - 1), limit);
        EqualParts parts = EqualParts.of(ir, length, count);
        // The start is carried, since LLVM would compute one that depends on a division again in each step of K.
        ir.loop(ir.constant(0), count, ir.constant(1), List.of(range.from()), (part, start) -> {
            Ssa own = parts.length(part);
            body.accept(start.getFirst(), own);
            return List.of(ir.add(start.getFirst(), own));
        });
    }
}
