package dev.hone.codegen.simt.cpu;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Sets;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Instruction.Access;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Code;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What one block does: its phases, each a loop over vectors of threads, and the memory that they need. */
final class BlockProgram {
    private final SimtKernel kernel;
    private final Divergence divergence;
    private final List<Phase> phases;
    private final long vectors;
    private final Style style;
    /** Where each register that outlives a region lies, in its vector's part of {@code saved}. */
    private final Map<Register, Long> savedAt = new LinkedHashMap<>();

    private final long savedBytes;
    private final Memory saved;

    /** The kernel has no calls, and no parameters but its memories. */
    BlockProgram(SimtKernel source, int lanes, Style style) {
        this.style = style;
        long threads = source.geometry().threads();
        SimtKernel whole = source.withBody(
                threads % lanes == 0
                        ? source.body()
                        : List.of(new Instruction.If(
                                new Term.ThreadIndex().apply(ScalarOp.LESS, threads), source.body(), List.of())));
        kernel = LocalMemories.interleave(whole, lanes);
        divergence = new Divergence(kernel, lanes);
        phases = Phases.of(kernel, divergence, style.wave.isPresent());
        vectors = Math.ceilDiv(threads, lanes);
        long bytes = 0;
        for (Register register : crossing()) {
            savedAt.put(register, bytes);
            bytes += size(register);
        }
        savedBytes = Math.ceilDiv(bytes, Code.SCRATCH_ALIGNMENT) * Code.SCRATCH_ALIGNMENT;
        saved = new Memory("saved", Memory.Space.INTERNAL, savedBytes * vectors, 1);
    }

    /** The registers that one region writes and another reads. The largest come first, which aligns them all. */
    private List<Register> crossing() {
        List<Uses> regions =
                Phase.regions(phases).map(region -> Uses.of(region.body())).toList();
        Multiset<Register> mentions = LinkedHashMultiset.create();
        regions.forEach(uses -> mentions.addAll(Sets.union(uses.read(), uses.written())));
        return mentions.elementSet().stream()
                .filter(register -> mentions.count(register) > 1
                        && !divergence.range(register).isConstant())
                .sorted(Comparator.comparingLong(register -> -size(register)))
                .toList();
    }

    private long size(Register register) {
        return (long) register.type().bytes() * Lanes.width(register, divergence);
    }

    /** All that the block touches, in a fixed order. */
    List<Memory> memories() {
        Stream<Memory> used = Phase.regions(phases)
                .flatMap(region -> Instruction.all(region.body(), Access.class))
                .map(access -> access.address().memory());
        return Stream.concat(Stream.of(saved), used).distinct().toList();
    }

    /** The memories that must be zero before the first block: those of votes, and arrays that are published. */
    List<Memory> zeroed() {
        Stream<Memory> published = kernel.all(Instruction.Publish.class).map(Instruction.Publish::array);
        return Stream.concat(published, votes(phases)).distinct().toList();
    }

    private static Stream<Memory> votes(List<Phase> phases) {
        return phases.stream().flatMap(phase -> switch (phase) {
            case Phase.Region _ -> Stream.empty();
            case Phase.Wait wait -> Stream.of(wait.votes());
            case Phase.Repeat repeat -> Stream.concat(Stream.of(repeat.votes()), votes(repeat.body()));
        });
    }

    /**
     * How regions are written. {@link RegionEmitter} explains {@code unroll}.
     *
     * @param wave the threads that run from barrier to barrier together, in whole vectors. Empty for the whole block
     */
    record Style(MathStyle math, long unroll, OptionalInt wave) {}

    /** Emits the block at some coordinates. */
    void emit(Ir ir, List<Ssa> block, Map<Memory, Ssa> memories, ReportTable.Channel reports) {
        new Emission(this, ir, block, memories, reports).emit();
    }

    private record Emission(
            BlockProgram program, Ir ir, List<Ssa> block, Map<Memory, Ssa> memories, ReportTable.Channel reports) {
        void emit() {
            if (program.style.wave.isEmpty()) {
                program.phases.forEach(phase -> emit(phase, body -> ir.loop(program.vectors, 1, body)));
                return;
            }
            long each = program.style.wave.getAsInt() / program.divergence.lanes();
            BiConsumer<Phase, Ssa> run = (phase, wave) -> {
                Ssa first = ir.multiply(wave, each);
                Ssa end = ir.apply("arith.minsi", ir.add(first, each), program.vectors);
                emit(phase, body -> ir.loop(first, end, 1, body));
            };
            new WaveScheduler(ir, reports, run, this::count).emit(program.phases, Math.ceilDiv(program.vectors, each));
        }

        private void emit(Phase phase, Consumer<Consumer<Ssa>> forEachVector) {
            switch (phase) {
                case Phase.Region region -> forEachVector.accept(vector -> run(region, vector));
                case Phase.Repeat repeat ->
                    ir.loopWhile(count(repeat.votes()), reports::unlessFailed, _ -> {
                        repeat.body().forEach(inner -> emit(inner, forEachVector));
                        return count(repeat.votes());
                    });
                case Phase.Wait _ -> throw new IllegalArgumentException("only a wave's scheduler can wait");
            }
        }

        /** Whether any thread has voted. The votes are then cleared. */
        private Ssa count(Memory votes) {
            Ssa any = ir.compare("ne", bytes(votes).load(), 0);
            bytes(votes).store(ir.constant(Type.I8, 0));
            return any;
        }

        private void run(Phase.Region region, Ssa vector) {
            Divergence divergence = program.divergence;
            Lanes lanes = new Lanes(ir, program.style.math, divergence, ir.multiply(vector, divergence.lanes()), block);
            Pointer own = bytes(program.saved).plus(ir.multiply(vector, program.savedBytes));
            Uses uses = Uses.of(region.body());
            program.savedAt.forEach((register, offset) -> {
                if (uses.read().contains(register) || uses.written().contains(register)) {
                    lanes.restore(register, own.plus(offset));
                }
            });
            Transfers transfers = new Transfers(ir, divergence, lanes, memories);
            new RegionEmitter(ir, divergence, lanes, transfers, reports, program.style.unroll)
                    .emit(region.body(), Mask.full(ir, divergence.lanes()));
            program.savedAt.forEach((register, offset) -> {
                if (uses.written().contains(register)) {
                    lanes.save(register, own.plus(offset));
                }
            });
        }

        private Pointer bytes(Memory memory) {
            return new Pointer(ir, requireNonNull(memories.get(memory)), Type.I8);
        }
    }
}
