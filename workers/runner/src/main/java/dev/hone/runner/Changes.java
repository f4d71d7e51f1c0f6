package dev.hone.runner;

import dev.hone.model.Elements;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import java.io.IOException;
import java.io.Serializable;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The blocks of an in-out buffer in which a call changes something. In a cache that gains one row, they are very few. */
record Changes(BitSet blocks) implements Serializable {
    private static final int BLOCK_BYTES = 512;

    static Changes between(Elements before, Elements after) {
        MemorySegment old = before.memory();
        long size = old.byteSize();
        BitSet blocks = new BitSet();
        for (long from = 0; from < size; ) {
            long offset = MemorySegment.mismatch(old, from, size, after.memory(), from, size);
            if (offset < 0) {
                break;
            }
            int block = Math.toIntExact((from + offset) / BLOCK_BYTES);
            blocks.set(block);
            from = (block + 1L) * BLOCK_BYTES;
        }
        return new Changes(blocks);
    }

    boolean areSparseIn(Elements buffer) {
        return 2L * blocks.cardinality() * BLOCK_BYTES <= buffer.memory().byteSize();
    }

    /** The elements of the changed blocks, or of some that are evenly spread if there are more than {@code maxBlocks}. */
    LongStream indices(Elements buffer, int maxBlocks) {
        int[] all = blocks.stream().toArray();
        int taken = Math.min(all.length, maxBlocks);
        long length = BLOCK_BYTES / buffer.type().bytes();
        return IntStream.range(0, taken)
                .mapToLong(index -> length * all[(int) ((long) index * all.length / taken)])
                .flatMap(first -> LongStream.range(first, Math.min(first + length, buffer.count())));
    }

    /**
     * What must be put back between calls on some rounds of inputs. Copying a whole cache would take far longer than the
     * calls, and would leave the CPU's or the GPU's own caches cold.
     *
     * @param maxParts of one buffer. Past it, the shortest gaps between them are copied too
     */
    static List<Buffers.Restoration> restorations(Buffers buffers, List<Fixture> rounds, int maxParts)
            throws IOException {
        List<Fixture.Manifest> manifests = new ArrayList<>();
        for (Fixture round : rounds) {
            manifests.add(round.read());
        }
        List<Role> swept = manifests.stream()
                .limit(1)
                .flatMap(first -> first.inputs().stream())
                .map(InputRecipe::input)
                .filter(Input::isSwept)
                .map(input -> input.parameter().role())
                .toList();
        // An in-out buffer keeps the first round's contents, so a call would then be on the inputs of no round.
        if (manifests.isEmpty() || swept.containsAll(List.of(Role.IN, Role.INOUT))) {
            return buffers.restorations();
        }
        List<Signature.Parameter> outputs = buffers.signature().having(Role::isOutput);
        return buffers.restorations().stream()
                .flatMap(whole -> IntStream.range(0, outputs.size())
                        .filter(output ->
                                buffers.elements(outputs.get(output)).memory().equals(whole.buffer()))
                        .mapToObj(output -> inAnyRound(output, manifests))
                        .flatMap(Optional::stream)
                        .findFirst()
                        .map(changes -> changes.parts(whole, maxParts))
                        .orElse(List.of(whole))
                        .stream())
                .toList();
    }

    private static Optional<Changes> inAnyRound(int output, List<Fixture.Manifest> rounds) {
        BitSet any = new BitSet();
        for (Fixture.Manifest round : rounds) {
            Changes changes = round.changes().get(output);
            if (changes == null) {
                return Optional.empty();
            }
            any.or(changes.blocks);
        }
        return Optional.of(new Changes(any));
    }

    List<Buffers.Restoration> parts(Buffers.Restoration whole, int maxParts) {
        List<Buffers.Restoration> parts = joined(whole, 0);
        for (long gap = 1; parts.size() > maxParts; gap *= 2) {
            parts = joined(whole, gap);
        }
        return parts;
    }

    /** A part goes on across up to {@code gap} unchanged blocks. */
    private List<Buffers.Restoration> joined(Buffers.Restoration whole, long gap) {
        List<Buffers.Restoration> parts = new ArrayList<>();
        for (int first = blocks.nextSetBit(0); first >= 0; ) {
            int end;
            int next = first;
            do {
                end = blocks.nextClearBit(next);
                next = blocks.nextSetBit(end);
            } while (next >= 0 && next - end <= gap);
            long from = (long) first * BLOCK_BYTES;
            long bytes = Math.min((long) end * BLOCK_BYTES, whole.buffer().byteSize()) - from;
            parts.add(new Buffers.Restoration(
                    whole.buffer().asSlice(from, bytes), whole.contents().asSlice(from, bytes)));
            first = next;
        }
        return parts;
    }
}
