package dev.hone.codegen.simt.check;

import static dev.hone.codegen.simt.check.RaceMarks.number;
import static java.util.Objects.requireNonNull;

import dev.hone.codegen.simt.Launch;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Instruction.Access;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Finds two threads that touch the same element of a buffer, at least one of them to change it, from different blocks or
 * between the same two barriers. A write that leaves the element as it was is no race, since kernels often let every
 * thread store one common result. Atomics and AMD's buffer instructions are not followed.
 *
 * <p>Checked mode runs one block after another. Time is counted in epochs, and each block and each barrier starts a new
 * one of {@link RaceMarks}. Reads are marked only in a buffer that is read at all.
 */
public final class GlobalRaces {
    private static final int THREAD_BITS = 10;
    private static final int LINE_BITS = 20;

    private final Address barriersPassed =
            new Address(new Memory("barriers", Memory.Space.INTERNAL, Long.BYTES, 1), number(0));
    private final Register block = new Register("block", ElementType.I64);
    private final Register firstEpoch = new Register("first_epoch", ElementType.I64);
    private final Register epoch = new Register("epoch", ElementType.I64);
    private final RaceMarks marks = new RaceMarks(epoch, THREAD_BITS, LINE_BITS);
    private final Map<Memory, Extent> bufferBytes;

    private GlobalRaces(Launch launch) {
        Map<Memory, List<Access>> accessed = launch.kernel().accesses(Memory.Space.GLOBAL);
        bufferBytes = launch.bufferBytes();
        bufferBytes.forEach((memory, bytes) -> {
            List<Access> accesses = accessed.getOrDefault(memory, List.of());
            if (accesses.stream().anyMatch(Access::writes)) {
                marks.watch(
                        memory, bytes, accesses, accesses.stream().allMatch(Access::writes) ? 1 : RaceMarks.ALL_MARKS);
            }
        });
    }

    /** The result is meant for {@code CpuLaunch.checked}. */
    public static SimtKernel add(Launch launch) {
        GlobalRaces races = new GlobalRaces(launch);
        return launch.kernel()
                .rewrite(races::follow)
                .startingWith(races.start(launch.kernel().geometry()));
    }

    /** The very first thread clears the marks. */
    private List<Instruction> start(Geometry geometry) {
        List<Instruction> clear = new ArrayList<>(List.of(storePassed(number(0))));
        clear.addAll(marks.clear());
        Term position = new Term.BlockIndex(2)
                .times(geometry.grid().get(1))
                .plus(new Term.BlockIndex(1))
                .times(geometry.grid().get(0))
                .plus(new Term.BlockIndex(0));
        Register passed = new Register("passed", ElementType.I64);
        return List.of(
                new Instruction.Declare(block, position.plus(1)),
                new Instruction.If(position.plus(new Term.ThreadIndex()).apply(ScalarOp.EQUAL, 0), clear, List.of()),
                new Instruction.Barrier(Span.NOWHERE),
                new Instruction.Load(List.of(passed), barriersPassed, Span.NOWHERE),
                new Instruction.Declare(firstEpoch, passed.plus(block)),
                new Instruction.Declare(epoch, firstEpoch));
    }

    private List<Instruction> follow(Instruction instruction) {
        if (instruction instanceof Instruction.Barrier) {
            return List.of(
                    instruction,
                    new Instruction.Assign(epoch, epoch.plus(1)),
                    storePassed(epoch.apply(ScalarOp.SUBTRACT, block)));
        }
        if (!(instruction instanceof Access access) || !marks.watches(access)) {
            return List.of(instruction);
        }
        Extent bytes = requireNonNull(bufferBytes.get(access.address().memory()));
        Register offset = new Register("offset", ElementType.I64);
        Term inside = offset.apply(ScalarOp.GREATER_EQUAL, 0)
                .apply(ScalarOp.AND, offset.apply(ScalarOp.LESS_EQUAL, bytes.minus(access.bytes())));
        List<Instruction> note = new ArrayList<>();
        Register matters = new Register("matters", ElementType.BOOL);
        note.add(new Instruction.Declare(matters, Term.of(ElementType.BOOL, access.writes() ? 0 : 1)));
        if (instruction instanceof Instruction.Store store) {
            note.addAll(RaceMarks.findChange(store, new Address(access.address().memory(), offset), matters));
        }
        note.add(marks.note(access, offset, matters, List.of(earlierBlock(), marks.neighbour())));
        return List.of(
                new Instruction.Declare(offset, access.address().offset()),
                new Instruction.If(inside, note, List.of()),
                instruction);
    }

    private RaceMarks.Rival earlierBlock() {
        return new RaceMarks.Rival(
                mark -> mark.apply(ScalarOp.NOT_EQUAL, 0)
                        .apply(ScalarOp.AND, marks.epochOf(mark).apply(ScalarOp.LESS, firstEpoch)),
                "of another block %s at line {6}");
    }

    private Instruction storePassed(Term barriers) {
        return new Instruction.Store(List.of(barriers), barriersPassed, Span.NOWHERE);
    }
}
