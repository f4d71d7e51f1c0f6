package dev.hone.runner;

import dev.hone.model.Elements;
import dev.hone.model.TensorType;
import java.io.IOException;
import java.io.Serializable;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/**
 * An output's {@link AllowedValues} on disk. Where it is an unchanged copy of an input, as most of a cache is, the files
 * have holes, and the values follow from that input.
 *
 * @param highest the same file as {@code lowest}, if the output must be exact
 */
record AllowedFiles(TensorType type, String lowest, String highest, Optional<Copied> copied) implements Serializable {
    /** Elements in a block, which fill whole pages. */
    static final int BLOCK = 4096;

    /** Some whole blocks, which may differ from an input's by a radius. */
    record Copied(int input, BitSet blocks, Tolerances.Radius radius) implements Serializable {}

    /** What the files take on disk. */
    long bytes() {
        long holes = copied.map(each -> each.blocks.cardinality()).orElse(0);
        return (lowest.equals(highest) ? 1 : 2)
                * (type.bytes() - holes * BLOCK * type.element().bytes());
    }

    AllowedValues read(Arena arena, List<Elements> inputs) throws IOException {
        AllowedValues allowed = new AllowedValues(map(arena, lowest), map(arena, highest));
        copied.ifPresent(each -> each.blocks.stream().parallel().forEach(block -> {
            Elements input = inputs.get(each.input);
            for (long index = (long) block * BLOCK, end = index + BLOCK; index < end; index++) {
                allowed.allowAround(input, index, each.radius);
            }
        }));
        return allowed;
    }

    private Elements map(Arena arena, String file) throws IOException {
        try (FileChannel channel = FileChannel.open(Path.of(file), StandardOpenOption.READ)) {
            if (copied.isEmpty()) {
                return new Elements(type.element(), channel.map(FileChannel.MapMode.READ_ONLY, 0, type.bytes(), arena));
            }
            // Reading the holes would fill the page cache with them.
            MemorySegment memory = Pages.zeros(arena, type.bytes());
            MemorySegment stored = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
            long blockBytes = (long) BLOCK * type.element().bytes();
            for (long from = 0; from < stored.byteSize(); from += blockBytes) {
                if (!copied.get().blocks.get((int) (from / blockBytes))) {
                    MemorySegment.copy(stored, from, memory, from, Math.min(blockBytes, stored.byteSize() - from));
                }
            }
            return new Elements(type.element(), memory);
        }
    }
}
