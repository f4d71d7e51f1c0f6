package dev.hone.model;

import java.io.Serializable;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** The elements of a buffer that a layout reaches. The largest stride comes first, and no two elements coincide. */
public record Window(List<Extent> sizes, List<Extent> strides) implements Serializable {
    public Extent count() {
        return Extent.product(sizes);
    }

    /** What it is in one call. */
    public Window at(Function<Extent.Symbol, Long> call) {
        UnaryOperator<List<Extent>> fix = extents ->
                extents.stream().map(extent -> Extent.of(extent.at(call))).toList();
        return new Window(fix.apply(sizes), fix.apply(strides));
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
            long size = sizes.get(axis).fixed();
            position += rest % size * strides.get(axis).fixed();
            rest /= size;
        }
        return position;
    }
}
