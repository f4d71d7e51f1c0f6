package dev.hone.runner;

import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.TensorType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Memory between two pages that no access survives. The rest of its own pages holds a pattern, so a stray write is
 * found even where it falls short of a guard.
 */
final class GuardedBuffer {
    /** A multiple of every usual page size. */
    static final long PAGE = 65_536;

    /** The smallest page: addresses that differ by a multiple of it share cache sets, and stall each other. */
    private static final long SMALL_PAGE = 4096;

    /** An odd number of cache lines, so that 64 buffers in a row start in different places in a small page. */
    private static final long STAGGER = 17 * 64;

    private static final long MIN_HUGE_BYTES = 8 << 20;

    /** Repeated, this is NaN in every float type, so a stray read spoils the result too. */
    static final byte PATTERN = (byte) 0xFF;

    private static final MemorySegment INTACT =
            Arena.global().allocate(PAGE + SMALL_PAGE).fill(PATTERN);

    private final MemorySegment pages;
    private final long offset;
    private final Elements elements;

    /**
     * The buffer lives as long as the arena, and starts out filled with the pattern.
     *
     * @param position its place among a kernel's buffers
     */
    GuardedBuffer(Arena arena, TensorType type, InputSet.Placement placement, int position) {
        long skew = switch (placement) {
            case AT_END, SHARED, AT_START -> 0;
            case MISALIGNED -> type.element().bytes();
            case AMID -> SMALL_PAGE + position * STAGGER % SMALL_PAGE;
        };
        long slack = placement == InputSet.Placement.AMID ? SMALL_PAGE : 0;
        long length = Math.ceilDiv(skew + type.bytes() + slack, PAGE) * PAGE;
        pages = Pages.map(arena, length + 2 * PAGE, Pages.NO_ACCESS).asSlice(PAGE, length);
        Pages.protect(pages, Pages.READ_WRITE);
        // Huge pages fault in sooner. What is timed keeps the pages that a caller would have.
        if (length >= MIN_HUGE_BYTES
                && placement != InputSet.Placement.AMID
                && placement != InputSet.Placement.SHARED) {
            Pages.preferHuge(pages);
        }
        pages.fill(PATTERN);
        offset = placement == InputSet.Placement.AT_END || placement == InputSet.Placement.SHARED
                ? length - type.bytes()
                : skew;
        elements = new Elements(type.element(), pages.asSlice(offset, type.bytes()));
    }

    static MemorySegment scratch(Arena arena, long bytes, InputSet.Placement placement, int position) {
        return new GuardedBuffer(arena, TensorType.of(ElementType.U8, bytes), placement, position).memory();
    }

    Elements elements() {
        return elements;
    }

    MemorySegment memory() {
        return elements.memory();
    }

    void makeReadOnly() {
        Pages.protect(pages, Pages.READ);
    }

    /** Whether everything around the buffer still holds the pattern. */
    boolean isIntact() {
        return isPattern(pages.asSlice(0, offset)) && isPattern(pages.asSlice(offset + memory().byteSize()));
    }

    private static boolean isPattern(MemorySegment margin) {
        return margin.mismatch(INTACT.asSlice(0, margin.byteSize())) < 0;
    }
}
