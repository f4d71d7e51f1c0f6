package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.numerics.Precision;
import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.model.CpuDevice;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.Comparator;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The choices that every kind of stage has: how wide its vectors are, how far it fetches ahead, and how many threads
 * share it.
 *
 * @param inRowTile whether the stage is part of a row tile
 */
public record CpuOptions(CpuDevice device, int maxThreads, Choices choices, boolean inRowTile) {
    static final int CACHE_LINE = 64;

    /** Starting a team costs about a microsecond, so less work than this, in vector operations, never pays for it. */
    static final double MIN_SHARED_WORK = 2_000;

    /** From this much work on, the default uses every thread. */
    private static final double AMPLE_WORK = 16_000;

    public CpuOptions(CpuDevice device, int maxThreads, Choices choices) {
        this(device, maxThreads, choices, false);
    }

    /** A row tile is one thread's. */
    CpuOptions forRowTile() {
        return new CpuOptions(device, 1, choices, true);
    }

    static long wholeLines(long bytes) {
        return Math.ceilDiv(bytes, CACHE_LINE) * CACHE_LINE;
    }

    /** The lanes in which formulas are computed along a loop of at most some extent. */
    int lanes(List<Formula> formulas, long extent) {
        return lanes(
                formulas.stream()
                        .flatMap(CpuOptions::heldTerms)
                        .map(term -> Precision.NATIVE.held(term.type()))
                        .max(Comparator.comparingInt(ElementType::bytes))
                        .orElseThrow(),
                extent);
    }

    /** Coordinates do not count, since LLVM computes them in the type that they are cast to. */
    private static Stream<Formula.Term> heldTerms(Formula formula) {
        return formula.terms().stream()
                .filter(term ->
                        !(term instanceof Formula.Coordinate) || formula.terms().size() == 1);
    }

    int lanes(ElementType type, long extent) {
        long enough = Long.highestOneBit(2 * extent - 1);
        if (enough == 1) {
            return 1;
        }
        // Some CPUs lower their clock for 512-bit instructions.
        int max = device.vectorBits();
        long bits = choices.count(Knobs.VECTOR_BITS, max, max, Math.min(max, 256));
        return (int) Math.min(
                enough,
                Long.highestOneBit(
                        Math.max(1, bits / 8 / Precision.NATIVE.held(type).bytes())));
    }

    /** The threads for a stage of some vector operations, which divide into at most {@code pieces}. */
    public int threads(double work, long pieces) {
        if (work < MIN_SHARED_WORK || pieces == 1 || inRowTile) {
            return 1;
        }
        long[] options = LongStream.concat(
                        LongStream.of(work < AMPLE_WORK ? 1 : maxThreads, maxThreads),
                        LongStream.iterate(1, count -> count < maxThreads, count -> 2 * count))
                .toArray();
        return (int) Math.min(pieces, choices.count(Knobs.CPU_THREADS, maxThreads, options));
    }

    /** Likewise for a nest that takes some vector operations in a typical call, as the {@linkplain #parts parts} of each call. */
    Extent threads(LoopNest nest, double work, long pieces) {
        return parts(threads(work, pieces), work, nest.points());
    }

    /**
     * The parts of a call: the threads that were chosen for a typical one, or 1 if it is too small to pay for waking them.
     *
     * @param work of a typical call, in vector operations
     * @param amount what the work is proportional to
     */
    static Extent parts(long threads, double work, Extent amount) {
        if (threads == 1 || amount.isFixed() || amount.max() == Long.MAX_VALUE) {
            return Extent.of(threads);
        }
        double enough = Math.clamp(work / 2, MIN_SHARED_WORK, AMPLE_WORK / 2);
        long threshold = Math.max(1, (long) (amount.typical() * Math.min(1, enough / work)));
        Extent isEnough = amount.floorDiv(threshold).atMost(Extent.ONE);
        // The bounds of a product such as T * (256 - T) * (T - 1) can be too loose to plan memory for.
        return isEnough.min() < 0
                ? Extent.of(threads)
                : isEnough.times(threads - 1).plus(1);
    }

    long prefetch(LoopNest nest) {
        return prefetch(nest.points().typical() * nest.formula().type().bytes());
    }

    /** How many bytes ahead to fetch when reading some bytes in order: 0 if the second cache holds them. */
    long prefetch(long bytes) {
        return bytes > device.level2Bytes() / 2 && !inRowTile ? choices.choice(Knobs.PREFETCH_BYTES, 0) : 0;
    }
}
