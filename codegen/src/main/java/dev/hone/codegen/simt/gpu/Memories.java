package dev.hone.codegen.simt.gpu;

import static java.util.Objects.requireNonNull;

import dev.hone.codegen.mlir.GpuOperations;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.model.Gpu;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Where a launch's memories lie, and their loads and stores. Consecutive elements go up to 16 bytes at a time, as far as
 * their offset proves them aligned, since NVIDIA's GPUs fault on any other.
 */
final class Memories {
    private static final int WIDEST = 16;

    /**
     * @param invariant whether no thread of the launch writes it
     * @param widest the most bytes in one access
     */
    private record Place(Ssa start, long alignment, boolean invariant, int widest) {}

    /** Some of an access's elements, which one instruction moves. */
    private record Piece(int first, int count, Ssa address, long alignment) {}

    private final GpuOperations operations;
    private final TermEmitter terms;
    private final Type localPointer;
    private final Map<Memory, Place> places = new HashMap<>();
    private long sharedBytes;

    Memories(GpuOperations operations, Gpu gpu, TermEmitter terms) {
        this.operations = operations;
        this.terms = terms;
        localPointer = Type.pointerInto(
                switch (gpu.vendor()) {
                    case CUDA -> 0;
                    case HIP -> 5;
                });
    }

    /** Of the shared memories that have been accessed so far. */
    long sharedBytes() {
        return sharedBytes;
    }

    void placeBuffer(Memory memory, Ssa start, boolean invariant) {
        places.put(memory, new Place(start, Gpu.ALIGNMENT, invariant, WIDEST));
    }

    /** For a scalar that comes by value, and that the kernel takes as a buffer. */
    void placeScalar(Memory memory, Ssa value) {
        Place place = local(Long.BYTES);
        operations.store(value, place.start, Long.BYTES);
        places.put(memory, place);
    }

    /** It is accessed an element at a time, so that LLVM gives each element a register of its own. */
    private Place local(long bytes) {
        return new Place(operations.localMemory(localPointer, bytes, WIDEST), WIDEST, false, 1);
    }

    private Place shared(Memory memory) {
        long alignment = Math.clamp(memory.alignment(), WIDEST, GpuOperations.SHARED_ALIGNMENT);
        long offset = Math.ceilDiv(sharedBytes, alignment) * alignment;
        sharedBytes = offset + memory.bytes();
        return new Place(operations.sharedMemory(offset), alignment, false, WIDEST);
    }

    private Place place(Memory memory) {
        return switch (memory.space()) {
            case GLOBAL -> requireNonNull(places.get(memory), memory::toString);
            case SHARED, INTERNAL -> places.computeIfAbsent(memory, this::shared);
            case LOCAL -> places.computeIfAbsent(memory, _ -> local(memory.bytes()));
        };
    }

    Ssa pointer(Address address) {
        return pointer(place(address.memory()), terms.of(address.offset()));
    }

    private Ssa pointer(Place place, HeldValue offset) {
        return switch (offset) {
            case HeldValue.Whole whole -> operations.plus(place.start, whole.held());
            case HeldValue.Narrow narrow ->
                operations.plus(
                        narrow.variable()
                                .map(variable -> operations.plus(place.start, variable))
                                .orElse(place.start),
                        narrow.displacement());
        };
    }

    void load(Instruction.Load load) {
        Type element = Type.stored(load.element());
        boolean invariant = place(load.address().memory()).invariant;
        for (Piece piece : pieces(load.address(), element, load.results().size())) {
            List<Ssa> values = load(piece, element, invariant);
            for (int index = 0; index < piece.count; index++) {
                terms.set(load.results().get(piece.first + index), values.get(index));
            }
        }
    }

    /** Small elements are cut out of words, so that LLVM can merge that with their conversions. */
    private List<Ssa> load(Piece piece, Type element, boolean invariant) {
        int words = piece.count * element.bits() / Integer.SIZE;
        boolean packed = words > 0 && words < piece.count;
        Type type = packed ? Type.I32.withLanes(words) : element.withLanes(piece.count);
        List<Ssa> loaded = operations.split(operations.load(type, piece.address, piece.alignment, invariant));
        if (!packed) {
            return loaded;
        }
        Ir ir = operations.ir();
        List<Ssa> elements = new ArrayList<>();
        for (Ssa word : loaded) {
            for (int shift = 0; shift < Integer.SIZE; shift += element.bits()) {
                elements.add(ir.convert("arith.trunci", ir.apply("arith.shrui", word, shift), element));
            }
        }
        return elements;
    }

    /** The 16-bit floats go as what they are, so that one instruction can round a pair of them. */
    void store(Instruction.Store store) {
        List<Ssa> values = store.values().stream()
                .map(value -> operations.bitcast(terms.whole(value), Type.actual(value.type())))
                .toList();
        for (Piece piece : pieces(store.address(), values.getFirst().type(), values.size())) {
            operations.store(
                    operations.join(values.subList(piece.first, piece.first + piece.count)),
                    piece.address,
                    piece.alignment);
        }
    }

    private List<Piece> pieces(Address address, Type element, int count) {
        Place place = place(address.memory());
        HeldValue offset = terms.of(address.offset());
        Ssa start = pointer(place, offset);
        int bytes = element.bits() / Byte.SIZE;
        long proved = Math.min(place.alignment, 1L << Math.min(offset.range().zeros(), Integer.SIZE));
        long alignment = Math.clamp(proved, bytes, WIDEST);
        int most = (int) Math.max(1, Math.min(alignment, place.widest) / bytes);
        List<Piece> pieces = new ArrayList<>();
        for (int first = 0; first < count; first += pieces.getLast().count) {
            long skipped = (long) first * bytes;
            pieces.add(new Piece(
                    first,
                    Math.min(most, Integer.highestOneBit(count - first)),
                    operations.plus(start, skipped),
                    Long.lowestOneBit(alignment | skipped)));
        }
        return pieces;
    }
}
