package dev.hone.codegen.simt.check;

import static java.util.Objects.requireNonNull;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Instruction.Access;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Shadow memory that tells who last touched each granule of some memories. A granule has a mark for its last write, and
 * may have two more for reads by different threads. A mark holds an epoch, a source line and a thread, and each barrier
 * starts a new epoch.
 */
final class RaceMarks {
    /** Of a granule whose reads are followed too. */
    static final int ALL_MARKS = 3;

    private static final Term THREAD = new Term.ThreadIndex();

    /**
     * A kind of thread whose mark conflicts with an access.
     *
     * @param left whether a mark is of such a thread
     * @param wording a format for what that thread did, given the verb. {@code {6}} stands for its line
     */
    record Rival(Function<Register, Term> left, String wording) {}

    /**
     * @param bytes those of the marks that a call uses
     * @param granule the size of the narrowest element that is accessed
     */
    private record Shadow(Memory marks, Extent bytes, long granule, int marksEach) {}

    private final Register epoch;
    private final int threadBits;
    private final int lineBits;
    private final Map<Memory, Shadow> shadows = new LinkedHashMap<>();

    /** The caller declares the epoch, which is never 0, and advances it. */
    RaceMarks(Register epoch, int threadBits, int lineBits) {
        this.epoch = epoch;
        this.threadBits = threadBits;
        this.lineBits = lineBits;
    }

    void watch(Memory memory, Extent bytes, List<Access> accesses, int marksEach) {
        long granule = accesses.stream()
                .mapToLong(access -> access.element().bytes())
                .min()
                .orElseThrow();
        Extent size = bytes.ceilDiv(granule).times((long) marksEach * Long.BYTES);
        shadows.put(
                memory,
                new Shadow(new Memory("marks", Memory.Space.INTERNAL, size.max(), 1), size, granule, marksEach));
    }

    boolean watches(Access access) {
        return shadows.containsKey(access.address().memory());
    }

    List<Instruction> clear() {
        return shadows.values().stream()
                .map(shadow -> FreshMemory.fill(shadow.marks, shadow.bytes, number(0)))
                .toList();
    }

    /** Another thread of this block, since the last barrier. */
    Rival neighbour() {
        return new Rival(
                mark -> epochOf(mark)
                        .apply(ScalarOp.EQUAL, epoch)
                        .apply(ScalarOp.AND, thread(mark).apply(ScalarOp.NOT_EQUAL, THREAD)),
                "%s at line {6} with no barrier between");
    }

    /** Marks a watched access that is within bounds. If it {@code matters}, it first fails at a mark of any rival. */
    Instruction note(Access access, Term offset, Term matters, List<Rival> rivals) {
        return note(access, offset, rivals, _ -> matters, false);
    }

    /**
     * Likewise for a store whose granules have all their marks. One that repeats the bits that a rival wrote is no race.
     * It is marked as a read, so that neither thread can then change them.
     */
    Instruction noteStore(Instruction.Store store, Term offset, Term changes, Rival rival) {
        return note(
                store,
                offset,
                List.of(rival),
                write -> changes.apply(ScalarOp.OR, rival.left.apply(write).not()),
                true);
    }

    /**
     * @param matters given a granule's mark for its last write
     * @param mayRepeat whether a store that does not matter is marked as a read
     */
    private Instruction note(
            Access access, Term offset, List<Rival> rivals, Function<Register, Term> matters, boolean mayRepeat) {
        Shadow shadow = requireNonNull(shadows.get(access.address().memory()));
        Register position = new Register("position", ElementType.I64);
        Term place = position.apply(ScalarOp.DIVIDE, shadow.granule).times((long) shadow.marksEach * Long.BYTES);
        List<Register> marks = Stream.generate(() -> new Register("mark", ElementType.I64))
                .limit(shadow.marksEach)
                .toList();
        List<Instruction> conflicts = new ArrayList<>();
        for (int index = 0; index < (access.writes() ? marks.size() : 1); index++) {
            for (Rival rival : rivals) {
                conflicts.add(conflict(access, offset, marks.get(index), rival, index == 0 ? "wrote" : "read"));
            }
        }
        Term own = epoch.apply(ScalarOp.SHIFT_LEFT, threadBits + lineBits)
                .plus((long) access.origin().line() << threadBits)
                .plus(THREAD);
        Term counts = matters.apply(marks.getFirst());
        Term slot = access.writes() ? place : place.plus(readerSlot(marks.get(1), rivals));
        if (mayRepeat) {
            slot = counts.apply(ScalarOp.SELECT, place, place.plus(readerSlot(marks.get(1), rivals)));
        }
        List<Instruction> body = List.of(
                new Instruction.Load(marks, new Address(shadow.marks, place), Span.NOWHERE),
                new Instruction.If(counts, conflicts, List.of()),
                new Instruction.Store(List.of(own), new Address(shadow.marks, slot), Span.NOWHERE));
        return new Instruction.For(position, offset, offset.plus(access.bytes()), number(shadow.granule), body);
    }

    /** Sets a bool if a store would change the bits at an address. */
    static List<Instruction> findChange(Instruction.Store store, Address address, Register changes) {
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

    /** A read takes the first reader's mark, unless that is a rival's. */
    private static Term readerSlot(Register first, List<Rival> rivals) {
        return rivals.stream()
                .map(rival -> rival.left.apply(first))
                .reduce((one, other) -> one.apply(ScalarOp.OR, other))
                .orElseThrow()
                .apply(ScalarOp.SELECT, number(2 * Long.BYTES), number(Long.BYTES));
    }

    private Instruction conflict(Access access, Term offset, Register mark, Rival rival, String verb) {
        String own = access.writes() ? "writes" : "reads";
        return CheckInstrumentation.failIf(
                rival.left.apply(mark),
                access.origin(),
                "race",
                THREAD,
                "%s element {4} of `%s`, which thread {5} %s"
                        .formatted(own, access.address().memory(), rival.wording.formatted(verb)),
                offset.apply(ScalarOp.DIVIDE, access.element().bytes()),
                thread(mark),
                mark.apply(ScalarOp.SHIFT_RIGHT, threadBits).apply(ScalarOp.AND, (1 << lineBits) - 1));
    }

    Term epochOf(Register mark) {
        return mark.apply(ScalarOp.SHIFT_RIGHT, threadBits + lineBits);
    }

    private Term thread(Register mark) {
        return mark.apply(ScalarOp.AND, (1 << threadBits) - 1);
    }

    static Term number(long value) {
        return Term.of(ElementType.I64, value);
    }
}
