package dev.hone.codegen.mlir;

import dev.hone.model.Extent;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Loads and stores a run-time number of lanes on a CPU that cannot mask them. LLVM would test and move each lane by itself.
 * This moves one piece for each bit that is set in the number of bytes, and holds the pieces in 64-bit words.
 *
 * <pre>
 * 13 bytes   are   8 at offset 0,   4 at offset 8,   1 at offset 12
 * </pre>
 */
final class PartialVectors {
    private static final int WORD = Long.BYTES;

    private final Ir ir;
    private final Pointer start;
    private final int elementBytes;
    private final Ssa bytes;
    private final int smallest;
    private final int largest;

    PartialVectors(Pointer start, Extent active) {
        this.start = start;
        ir = start.ir();
        elementBytes = start.element().bits() / 8;
        bytes = ir.evaluate(active.times(elementBytes));
        smallest = (int) Long.lowestOneBit(active.factor()) * elementBytes;
        largest = (int) Long.highestOneBit(active.max()) * elementBytes;
    }

    /** Starts from the last piece, and puts each larger one in front. */
    Ssa load(int lanes) {
        Ssa words = ir.constant(Type.I64.withLanes(Math.ceilDiv(smallest, WORD)), 0);
        for (int size = smallest; size <= largest; size *= 2) {
            words = prepend(size, words);
        }
        return resized(ir.regroup(words, start.element()), lanes);
    }

    private Ssa prepend(int size, Ssa later) {
        int count = size / elementBytes;
        return ir.pick(
                has(size),
                () -> {
                    Ssa piece = ir.regroup(at(size).load(count, count), integer(size));
                    return size >= WORD
                            ? joined(piece, later)
                            : ir.or(
                                    ir.convert("arith.extui", piece, Type.I64),
                                    ir.apply("arith.shli", later, 8 * size));
                },
                () -> size >= WORD ? joined(later, ir.constant(later.type(), 0)) : later);
    }

    void store(Ssa value) {
        Ssa words = ir.regroup(resized(value, Math.max(WORD, 2 * largest) / elementBytes), Type.I64);
        for (int size = largest; size >= smallest; size /= 2) {
            words = storeFirst(size, words);
        }
    }

    /** Returns what is left to store. */
    private Ssa storeFirst(int size, Ssa words) {
        Ssa piece = size >= WORD ? slice(words, 0, size / WORD) : ir.convert("arith.trunci", words, integer(size));
        return ir.pick(
                has(size),
                () -> {
                    at(size).store(ir.regroup(piece, start.element()));
                    return size >= WORD
                            ? slice(words, size / WORD, size / WORD)
                            : ir.apply("arith.shrui", words, 8 * size);
                },
                () -> size >= WORD ? piece : words);
    }

    private Ssa has(int size) {
        return ir.compare("ne", ir.and(bytes, size), 0);
    }

    private Pointer at(int size) {
        return start.as(Type.I8).plus(ir.and(bytes, -2 * size)).as(start.element());
    }

    private static Type integer(int size) {
        return new Type("i" + 8 * Math.min(size, WORD), 1);
    }

    private Ssa joined(Ssa low, Ssa high) {
        int lanes = low.type().lanes();
        return lanes == 1
                ? ir.shuffle(ir.broadcast(low, 2), ir.broadcast(high, 2), List.of(0, 2))
                : ir.shuffle(low, high, IntStream.range(0, 2 * lanes).boxed().toList());
    }

    private Ssa slice(Ssa vector, int from, int count) {
        return count == 1
                ? ir.extract(vector, from)
                : ir.shuffle(
                        vector,
                        vector,
                        IntStream.range(from, from + count).boxed().toList());
    }

    /** Cut short, or padded with zeros. */
    private Ssa resized(Ssa vector, int lanes) {
        int own = vector.type().lanes();
        return ir.shuffle(
                vector,
                ir.constant(vector.type(), 0),
                IntStream.range(0, lanes).mapToObj(lane -> Math.min(lane, own)).toList());
    }
}
