package dev.hone.model;

import java.io.Serializable;
import java.util.List;

/** The elements of a buffer that a layout reaches. The largest stride comes first, and no two elements coincide. */
public record Window(List<Long> sizes, List<Long> strides) implements Serializable {
    public long count() {
        return sizes.stream().reduce(1L, Math::multiplyExact);
    }

    /** Packs the window's elements, in the order in which they lie in memory. */
    public void gather(Elements buffer, Elements packed) {
        for (long index = 0, count = packed.count(); index < count; index++) {
            packed.setBits(index, buffer.bits(position(index)));
        }
    }

    public void scatter(Elements packed, Elements buffer) {
        for (long index = 0, count = packed.count(); index < count; index++) {
            buffer.setBits(position(index), packed.bits(index));
        }
    }

    private long position(long index) {
        long position = 0;
        long rest = index;
        for (int axis = sizes.size() - 1; axis >= 0; axis--) {
            position += rest % sizes.get(axis) * strides.get(axis);
            rest /= sizes.get(axis);
        }
        return position;
    }
}
