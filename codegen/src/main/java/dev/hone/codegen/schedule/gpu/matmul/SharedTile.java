package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_RIGHT;
import static dev.hone.frontend.scalar.ScalarOp.XOR;

import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.TensorMap;

/**
 * The slots in shared memory that hold one operand's tiles.
 *
 * @param outer the tile's rows or columns
 * @param alongK whether a line, which is contiguous, runs along K
 */
record SharedTile(ElementType element, long outer, long k, boolean alongK, Spacing spacing, long slots) {
    /** The widest access, and the unit that swizzling moves. */
    static final int CHUNK = 16;
    /** The bytes that all banks serve at once. */
    static final int BANKS = 128;

    /** How the same chunk of eight neighbouring lines is spread over all banks. */
    enum Spacing {
        DENSE,
        /** Each line has a spare chunk. */
        PADDED,
        /** A chunk's number is combined with its line's by exclusive or. */
        SWIZZLED,
        /** Swizzled, with a long line cut up among {@linkplain TensorMap panels}. */
        PANELS
    }

    long slotBytes() {
        return spacing == Spacing.PANELS
                ? outer * k * element.bytes()
                : Math.ceilDiv((alongK ? outer : k) * pitch(), BANKS) * BANKS;
    }

    long bytes() {
        return slots * slotBytes();
    }

    private long lineBytes() {
        return (alongK ? k : outer) * element.bytes();
    }

    private long pitch() {
        return switch (spacing) {
            case DENSE, SWIZZLED -> lineBytes();
            case PADDED -> lineBytes() + CHUNK;
            case PANELS -> TensorMap.LINE_BYTES;
        };
    }

    /** Of an element, in the slot that starts at an address. */
    Address address(Address slot, SplitOffset outerIndex, SplitOffset kIndex) {
        SplitOffset line = alongK ? outerIndex : kIndex;
        SplitOffset position = alongK ? kIndex : outerIndex;
        Term within = position.base().times(element.bytes());
        long skipped = position.constant() * element.bytes();
        if (spacing == Spacing.SWIZZLED || spacing == Spacing.PANELS) {
            // The pattern repeats after a span of bytes and after eight lines, so only the remainders take part.
            long span = Math.min(lineBytes(), BANKS);
            Term turn = line.base()
                    .plus(line.constant() % (BANKS / CHUNK))
                    .apply(SHIFT_RIGHT, Long.numberOfTrailingZeros(BANKS / span))
                    .apply(AND, span / CHUNK - 1);
            within = within.plus(skipped % span).apply(XOR, turn.times(CHUNK));
            skipped -= skipped % span;
        }
        if (spacing == Spacing.PANELS && lineBytes() > BANKS) {
            within = within.apply(AND, BANKS - 1).plus(within.apply(AND, -BANKS).times(TensorMap.PANEL));
            skipped *= TensorMap.PANEL;
        }
        Term own = line.base().times(pitch()).plus(within);
        return new Address(slot.memory(), own.plus(slot.offset()).plus(line.constant() * pitch() + skipped));
    }

    /** The tile in one slot. */
    record Slot(SharedTile tile, Address start) {
        Address at(SplitOffset outer, SplitOffset k) {
            return tile.address(start, outer, k);
        }
    }
}
