package dev.hone.codegen.fusion;

import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** A position in a row-major tensor as a function of a nest's loop counters: the offset, plus each times its stride. */
public record Layout(long offset, List<Long> strides) {
    static Layout rowMajor(TensorType type) {
        return new Layout(
                0, IntStream.range(0, type.rank()).mapToObj(type::stride).toList());
    }

    static Layout fixed(int loops) {
        return new Layout(0, Collections.nCopies(loops, 0L));
    }

    Layout plus(long distance) {
        return new Layout(offset + distance, strides);
    }

    Layout plus(Layout other, long factor) {
        return new Layout(
                offset + other.offset * factor,
                IntStream.range(0, strides.size())
                        .mapToObj(loop -> strides.get(loop) + other.strides.get(loop) * factor)
                        .toList());
    }

    Layout keeping(List<Integer> loops) {
        return new Layout(offset, loops.stream().map(strides::get).toList());
    }

    /**
     * The coordinate along each axis of a tensor. Empty if one of them is not linear in the counters, as when a single
     * loop runs on from one row into the next.
     */
    Optional<List<Layout>> coordinates(TensorType type, List<Long> extents) {
        List<Layout> coordinates = new ArrayList<>();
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
            coordinates.add(new Layout(start, steps));
        }
        return Optional.of(coordinates);
    }
}
