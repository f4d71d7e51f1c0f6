package dev.hone.codegen.ir;

import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * A position in a row-major tensor as a function of a nest's loop counters: the offset, plus each times its stride.
 *
 * @param bandStrides likewise for the counters of the band that the nest is part of. Empty outside a band, and for a
 *     band's own values
 */
public record StridedLayout(long offset, List<Long> strides, List<Long> bandStrides) {
    public StridedLayout(long offset, List<Long> strides) {
        this(offset, strides, List.of());
    }

    public static StridedLayout rowMajor(TensorType type) {
        return rowMajor(type.shape(), 1);
    }

    /** Of some loops, each point of which takes {@code unit} elements. */
    public static StridedLayout rowMajor(List<Long> extents, long unit) {
        List<Long> strides = new ArrayList<>();
        long stride = unit;
        for (long extent : extents.reversed()) {
            strides.addFirst(stride);
            stride *= extent;
        }
        return new StridedLayout(0, List.copyOf(strides));
    }

    public static StridedLayout fixed(int loops) {
        return new StridedLayout(0, Collections.nCopies(loops, 0L));
    }

    public StridedLayout plus(long distance) {
        return new StridedLayout(offset + distance, strides);
    }

    public StridedLayout plus(StridedLayout other, long factor) {
        return new StridedLayout(
                offset + other.offset * factor,
                IntStream.range(0, strides.size())
                        .mapToObj(loop -> strides.get(loop) + other.strides.get(loop) * factor)
                        .toList());
    }

    public StridedLayout keeping(List<Integer> loops) {
        return new StridedLayout(offset, loops.stream().map(strides::get).toList(), bandStrides);
    }

    /** Whether a step of one loop goes on from where another loop ends. */
    boolean continues(int outer, int inner, long innerExtent) {
        return strides.get(outer) == strides.get(inner) * innerExtent;
    }

    /** Over other loops with as many points. Empty unless each of those lies within one of its own. */
    public Optional<StridedLayout> split(List<Long> extents, List<Long> finer) {
        List<Long> units = rowMajor(extents, 1).strides;
        List<Long> finerUnits = rowMajor(finer, 1).strides;
        List<Long> split = new ArrayList<>();
        for (int loop = 0; loop < finer.size(); loop++) {
            long unit = finerUnits.get(loop);
            long span = unit * finer.get(loop);
            OptionalInt within = IntStream.range(0, extents.size())
                    .filter(own -> unit % units.get(own) == 0 && units.get(own) * extents.get(own) % span == 0)
                    .findFirst();
            if (within.isEmpty()) {
                return Optional.empty();
            }
            split.add(span == unit ? 0 : strides.get(within.getAsInt()) * (unit / units.get(within.getAsInt())));
        }
        return Optional.of(new StridedLayout(offset, List.copyOf(split)));
    }

    /**
     * The coordinate along each axis of a tensor. Empty if one of them is not linear in the counters, as when a single
     * loop runs on from one row into the next.
     */
    public Optional<List<StridedLayout>> coordinates(TensorType type, List<Long> extents) {
        List<StridedLayout> coordinates = new ArrayList<>();
        for (int axis = 0; axis < type.rank(); axis++) {
            long unit = type.stride(axis);
            long size = type.size(axis);
            long start = offset / unit % size;
            List<Long> steps =
                    strides.stream().map(stride -> stride / unit % size).toList();
            long last = start;
            for (int loop = 0; loop < extents.size(); loop++) {
                last += steps.get(loop) * (extents.get(loop) - 1);
            }
            if (last >= size) {
                return Optional.empty();
            }
            coordinates.add(new StridedLayout(start, steps));
        }
        return Optional.of(coordinates);
    }
}
