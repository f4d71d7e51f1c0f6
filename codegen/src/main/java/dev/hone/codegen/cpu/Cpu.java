package dev.hone.codegen.cpu;

import dev.hone.codegen.fusion.Formula;
import dev.hone.codegen.fusion.Nest;
import dev.hone.codegen.numerics.Precision;
import dev.hone.model.Device;
import java.util.List;
import java.util.stream.LongStream;

/** The choices that every kind of stage has: how wide its vectors are, and how many threads share it. */
public record Cpu(Device device, int mostThreads, Choices choices) {
    /** Starting a team costs about a microsecond, so less work than this, in vector operations, never pays for it. */
    static final double LEAST_SHARED_WORK = 2_000;

    /** From this much work on, the default uses every thread. */
    private static final double AMPLE_WORK = 16_000;

    /** The lanes in which formulas are computed along a loop of some extent. */
    int lanes(List<Formula> formulas, long extent) {
        int widest = formulas.stream()
                .flatMap(formula -> formula.terms().stream())
                .mapToInt(term -> Precision.NATIVE.held(term.type()).bytes())
                .max()
                .orElseThrow();
        long enough = Long.highestOneBit(2 * extent - 1);
        if (enough == 1) {
            return 1;
        }
        // Some CPUs lower their clock for 512-bit instructions.
        int most = device.vectorBits();
        long bits = choices.number("cpu.vector_bits", most, most, Math.min(most, 256));
        return (int) Math.min(enough, Long.highestOneBit(Math.max(1, bits / 8 / widest)));
    }

    /** The threads for a stage of some vector operations, which divide into at most {@code pieces}. */
    public int threads(double work, long pieces) {
        if (work < LEAST_SHARED_WORK || pieces == 1) {
            return 1;
        }
        long[] options = LongStream.concat(
                        LongStream.of(work < AMPLE_WORK ? 1 : mostThreads, mostThreads),
                        LongStream.iterate(1, count -> count < mostThreads, count -> 2 * count))
                .toArray();
        return (int) Math.min(pieces, choices.number("cpu.threads", mostThreads, options));
    }

    static double work(Nest nest, int lanes) {
        return (double) nest.points() * nest.formula().terms().size() / lanes;
    }
}
