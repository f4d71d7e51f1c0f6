package dev.hone.model;

/** The values that a winner serves of one size: the multiples from {@code min} through {@code max}, which are two of them. */
public record SizeBounds(long min, long max, long multipleOf) {
    public static SizeBounds of(long size) {
        return new SizeBounds(size, size, 1);
    }

    public static SizeBounds of(Extent.Symbol size) {
        return new SizeBounds(size.min(), size.max(), size.multipleOf());
    }

    public long count() {
        return (max - min) / multipleOf + 1;
    }

    public boolean contains(long size) {
        return size >= min && size <= max && size % multipleOf == 0;
    }

    /** As a sentence has it. */
    @Override
    public String toString() {
        return min == max
                ? Long.toString(min)
                : min + " to " + max + (multipleOf == 1 ? "" : " in steps of " + multipleOf);
    }
}
