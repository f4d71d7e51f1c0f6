package dev.hone.codegen.simt.cpu;

import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import java.util.List;
import java.util.stream.Stream;

/** A part of a block's work. The threads of the block, or of a wave that runs alone, finish one before any starts the next. */
sealed interface Phase {
    /** Instructions in which no thread waits for another. */
    record Region(List<Instruction> body) implements Phase {}

    /** Runs again for as long as some thread has set the byte in {@code votes} since the last time. */
    record Repeat(Memory votes, List<Phase> body) implements Phase {}

    /** A barrier of waves that run alone. A wave stops here if one of its threads has set the byte in {@code votes}. */
    record Wait(Memory votes) implements Phase {}

    static Stream<Region> regions(List<Phase> phases) {
        return phases.stream().flatMap(phase -> switch (phase) {
            case Region region -> Stream.of(region);
            case Wait _ -> Stream.empty();
            case Repeat repeat -> regions(repeat.body);
        });
    }
}
