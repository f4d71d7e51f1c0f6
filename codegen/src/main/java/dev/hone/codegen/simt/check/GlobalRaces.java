package dev.hone.codegen.simt.check;

import dev.hone.codegen.simt.Access;
import dev.hone.codegen.simt.Launch;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Finds two threads that touch the same element of a buffer, at least one of them to change it, from different blocks or
 * between the same two barriers. A write that leaves the element as it was is no race, since kernels often let every
 * thread store one common result. Atomics and AMD's buffer instructions are not followed.
 *
 * <p>Checked mode runs one block after another. Time is counted in epochs, and each block and each barrier starts a new
 * one. A granule has a mark for its last write, and two for reads by different threads if its buffer is read at all. A
 * mark holds an epoch, a source line and a thread.
 */
public final class GlobalRaces {
    private static final int THREAD_BITS = 10;
    private static final int LINE_BITS = 20;
    private static final Term THREAD = new Term.ThreadIndex();

    /** The granule is the size of the narrowest element that is accessed. */
    private record Shadow(Memory marks, long bytes, long granule, int marksEach) {}

    private final Map<Memory, Shadow> shadows = new LinkedHashMap<>();
    private final Address barriersPassed =
            new Address(new Memory("barriers", Memory.Space.INTERNAL, Long.BYTES, 1), number(0));
    private final Register block = new Register("block", ElementType.I64);
    private final Register firstEpoch = new Register("first_epoch", ElementType.I64);
    private final Register epoch = new Register("epoch", ElementType.I64);

    private GlobalRaces(Launch launch) {
        Map<Memory, List<Access>> accessed = Access.byMemory(launch.kernel(), Memory.Space.GLOBAL);
        for (int index = 0; index < launch.arguments().size(); index++) {
            if (launch.kernel().parameters().get(index) instanceof SimtKernel.BufferParameter buffer) {
                List<Access> accesses = accessed.getOrDefault(buffer.memory(), List.of());
                if (accesses.stream().anyMatch(Access::writes)) {
                    shadows.put(
                            buffer.memory(),
                            shadow(accesses, launch.arguments().get(index).bytes()));
                }
            }
        }
    }

    private static Shadow shadow(List<Access> accesses, long bytes) {
        long granule = accesses.stream()
                .mapToLong(access -> access.element().bytes())
                .min()
                .orElseThrow();
        int marksEach = accesses.stream().allMatch(Access::writes) ? 1 : 3;
        Memory marks =
                new Memory("marks", Memory.Space.INTERNAL, Math.ceilDiv(bytes, granule) * marksEach * Long.BYTES, 1);
        return new Shadow(marks, bytes, granule, marksEach);
    }

    /** The result is meant for {@code BlockSchedule.checked}. */
    public static SimtKernel add(Launch launch) {
        GlobalRaces races = new GlobalRaces(launch);
        List<Instruction> body = new ArrayList<>(races.start(launch.kernel().geometry()));
        body.addAll(Instruction.rewrite(launch.kernel().body(), races::follow));
        return launch.kernel().withBody(body);
    }

    /** The very first thread clears the marks. */
    private List<Instruction> start(Geometry geometry) {
        List<Instruction> clear = new ArrayList<>(List.of(store(barriersPassed, number(0))));
        for (Shadow shadow : shadows.values()) {
            Register offset = new Register("offset", ElementType.I64);
            clear.add(new Instruction.For(
                    offset,
                    number(0),
                    number(shadow.marks.bytes()),
                    number(Long.BYTES),
                    List.of(store(new Address(shadow.marks, offset), number(0)))));
        }
        Term position = new Term.BlockIndex(2)
                .times(geometry.grid().get(1))
                .plus(new Term.BlockIndex(1))
                .times(geometry.grid().get(0))
                .plus(new Term.BlockIndex(0));
        Register passed = new Register("passed", ElementType.I64);
        return List.of(
                new Instruction.Declare(block, position.plus(1)),
                new Instruction.If(position.plus(THREAD).apply(ScalarOp.EQUAL, 0), clear, List.of()),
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
                    store(barriersPassed, epoch.apply(ScalarOp.SUBTRACT, block)));
        }
        Access access = Access.of(instruction).orElse(null);
        Shadow shadow = access == null ? null : shadows.get(access.address().memory());
        if (access == null || shadow == null) {
            return List.of(instruction);
        }
        Register offset = new Register("offset", ElementType.I64);
        Term inside = offset.apply(ScalarOp.GREATER_EQUAL, 0)
                .apply(ScalarOp.AND, offset.apply(ScalarOp.LESS_EQUAL, shadow.bytes - access.bytes()));
        List<Instruction> note = new ArrayList<>();
        Register matters = new Register("matters", ElementType.BOOL);
        note.add(new Instruction.Declare(matters, Term.of(ElementType.BOOL, access.writes() ? 0 : 1)));
        if (instruction instanceof Instruction.Store store) {
            note.addAll(findChange(store, new Address(access.address().memory(), offset), matters));
        }
        note.add(mark(access, shadow, offset, matters));
        return List.of(
                new Instruction.Declare(offset, access.address().offset()),
                new Instruction.If(inside, note, List.of()),
                instruction);
    }

    private static List<Instruction> findChange(Instruction.Store store, Address address, Register changes) {
        List<Register> old = store.values().stream()
                .map(value -> new Register("old", bitsOf(value.type())))
                .toList();
        List<Instruction> body = new ArrayList<>(List.of(new Instruction.Load(old, address, store.origin())));
        for (int index = 0; index < old.size(); index++) {
            Term differs =
                    store.values().get(index).bitsAs(old.get(index).type()).apply(ScalarOp.NOT_EQUAL, old.get(index));
            body.add(new Instruction.Assign(changes, changes.apply(ScalarOp.OR, differs)));
        }
        return body;
    }

    private static ElementType bitsOf(ElementType type) {
        return !type.isFloat()
                ? type
                : type.isHalf() ? ElementType.I16 : type == ElementType.F32 ? ElementType.I32 : ElementType.I64;
    }

    private Instruction mark(Access access, Shadow shadow, Register offset, Register matters) {
        Register position = new Register("position", ElementType.I64);
        Term place = position.apply(ScalarOp.DIVIDE, shadow.granule).times((long) shadow.marksEach * Long.BYTES);
        List<Register> marks = Stream.generate(() -> new Register("mark", ElementType.I64))
                .limit(shadow.marksEach)
                .toList();
        List<Instruction> conflicts = new ArrayList<>();
        for (int index = 0; index < (access.writes() ? marks.size() : 1); index++) {
            conflicts.addAll(conflicts(access, offset, marks.get(index), index == 0 ? "wrote" : "read"));
        }
        Term own = epoch.apply(ScalarOp.SHIFT_LEFT, THREAD_BITS + LINE_BITS)
                .plus((long) access.origin().line() << THREAD_BITS)
                .plus(THREAD);
        Term slot = access.writes()
                ? place
                : place.plus(isEarlierBlocks(marks.get(1))
                        .apply(ScalarOp.OR, isNeighbours(marks.get(1)))
                        .apply(ScalarOp.SELECT, number(2 * Long.BYTES), number(Long.BYTES)));
        return new Instruction.For(
                position,
                offset,
                offset.plus(access.bytes()),
                number(shadow.granule),
                List.of(
                        new Instruction.Load(marks, new Address(shadow.marks, place), Span.NOWHERE),
                        new Instruction.If(matters, conflicts, List.of()),
                        store(new Address(shadow.marks, slot), own)));
    }

    private List<Instruction> conflicts(Access access, Term offset, Register mark, String verb) {
        String start = "%s element {4} of `%s`, which thread {5}"
                .formatted(
                        access.writes() ? "writes" : "reads", access.address().memory());
        Term[] details = {
            offset.apply(ScalarOp.DIVIDE, access.element().bytes()),
            thread(mark),
            mark.apply(ScalarOp.SHIFT_RIGHT, THREAD_BITS).apply(ScalarOp.AND, (1 << LINE_BITS) - 1)
        };
        return List.of(
                CheckInstrumentation.failIf(
                        isEarlierBlocks(mark),
                        access.origin(),
                        "race",
                        THREAD,
                        start + " of another block " + verb + " at line {6}",
                        details),
                CheckInstrumentation.failIf(
                        isNeighbours(mark),
                        access.origin(),
                        "race",
                        THREAD,
                        start + " " + verb + " at line {6} with no barrier between",
                        details));
    }

    private Term isEarlierBlocks(Register mark) {
        return mark.apply(ScalarOp.NOT_EQUAL, 0)
                .apply(ScalarOp.AND, epochOf(mark).apply(ScalarOp.LESS, firstEpoch));
    }

    /** Whether another thread of this block has left the mark since the last barrier. */
    private Term isNeighbours(Register mark) {
        return epochOf(mark)
                .apply(ScalarOp.EQUAL, epoch)
                .apply(ScalarOp.AND, thread(mark).apply(ScalarOp.NOT_EQUAL, THREAD));
    }

    private static Term epochOf(Register mark) {
        return mark.apply(ScalarOp.SHIFT_RIGHT, THREAD_BITS + LINE_BITS);
    }

    private static Term thread(Register mark) {
        return mark.apply(ScalarOp.AND, (1 << THREAD_BITS) - 1);
    }

    private static Instruction store(Address address, Term value) {
        return new Instruction.Store(List.of(value), address, Span.NOWHERE);
    }

    private static Term number(long value) {
        return Term.of(ElementType.I64, value);
    }
}
