package dev.hone.codegen.simt.gpu;

import com.google.common.math.LongMath;
import dev.hone.codegen.simt.Range;
import dev.hone.codegen.simt.warp.WarpAnalysis;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Picks the loops that are written out: short ones, and much longer ones that subscript a local memory, which can lie in
 * registers only once every subscript is a constant. Sizes count instructions of the SIMT form.
 */
final class Unrolling {
    private static final long SHORT = 256;
    private static final long LONG = 8192;

    /** Bounds the time that compiling takes, however loops nest. */
    private static final long MAX_IN_A_KERNEL = 4 * LONG;

    /** No GPU gives a thread more in registers. */
    private static final long LARGEST_LOCAL_BYTES = 2048;

    private final WarpAnalysis analysis;
    private final IdentityHashMap<Instruction.For, Long> limits = new IdentityHashMap<>();
    private long written;

    Unrolling(WarpAnalysis analysis) {
        this.analysis = analysis;
    }

    /** The number of iterations of a loop that the caller must now write out. */
    OptionalLong decide(Instruction.For loop, Range start, Range stop, Range step) {
        OptionalLong count = Range.iterations(start, stop, step);
        if (count.isEmpty() || count.getAsLong() <= 1) {
            return count;
        }
        long size = LongMath.saturatedMultiply(count.getAsLong(), size(loop.body()));
        if (size > limit(loop) || written + size > MAX_IN_A_KERNEL) {
            return OptionalLong.empty();
        }
        long ownSize = loop.body().stream().flatMap(Instruction::withNested).count();
        written += count.getAsLong() * ownSize;
        return count;
    }

    /** With the loops that would be written out. It is at least 1. */
    private long size(List<Instruction> body) {
        long size = 0;
        for (Instruction instruction : body) {
            long inside = instruction.bodies().stream().mapToLong(this::size).sum();
            if (instruction instanceof Instruction.For loop) {
                long all = LongMath.saturatedMultiply(analysis.iterations(loop).orElse(1), inside);
                inside = all <= limit(loop) ? all : inside;
            }
            size += 1 + inside;
        }
        return Math.max(1, size);
    }

    private long limit(Instruction.For loop) {
        return limits.computeIfAbsent(loop, _ -> subscriptsLocalMemory(loop) ? LONG : SHORT);
    }

    private static boolean subscriptsLocalMemory(Instruction.For loop) {
        Set<Register> changing = new HashSet<>(loop.carried());
        changing.add(loop.counter());
        for (Instruction instruction : loop.withNested().toList()) {
            if (instruction instanceof Instruction.Declare(Register register, Term value) && reads(value, changing)) {
                changing.add(register);
            } else if (instruction instanceof Instruction.For inner
                    && (reads(inner.start(), changing) || reads(inner.stop(), changing))) {
                changing.add(inner.counter());
            } else if (instruction
                    .addresses()
                    .anyMatch(address -> address.memory().space() == Memory.Space.LOCAL
                            && address.memory().bytes() <= LARGEST_LOCAL_BYTES
                            && reads(address.offset(), changing))) {
                return true;
            }
        }
        return false;
    }

    private static boolean reads(Term term, Set<Register> registers) {
        return term.registers().anyMatch(registers::contains);
    }
}
