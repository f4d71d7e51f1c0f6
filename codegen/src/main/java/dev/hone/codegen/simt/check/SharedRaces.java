package dev.hone.codegen.simt.check;

import dev.hone.codegen.simt.Access;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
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

/**
 * Finds two threads that touch the same shared memory between two barriers, at least one of them to write. Each granule
 * has three marks: its last write, and reads by two different threads. A mark holds the number of barriers passed, a
 * source line and a thread.
 */
final class SharedRaces {
    private static final int THREAD_BITS = 11;
    private static final int LINE_BITS = 21;
    private static final int MARKS = 3;
    private static final Term THREAD = new Term.ThreadIndex();

    /** The granule is the size of the narrowest element that is accessed. */
    private record Shadow(Memory marks, long granule) {}

    private final Register interval = new Register("interval", ElementType.I64);
    private final Map<Memory, Shadow> shadows = new LinkedHashMap<>();

    SharedRaces(SimtKernel kernel) {
        Access.byMemory(kernel, Memory.Space.SHARED).forEach((memory, accesses) -> {
            long granule = accesses.stream()
                    .mapToLong(access -> access.element().bytes())
                    .min()
                    .orElseThrow();
            long bytes = Math.ceilDiv(memory.bytes(), granule) * MARKS * Long.BYTES;
            shadows.put(memory, new Shadow(new Memory("marks", Memory.Space.INTERNAL, bytes, 1), granule));
        });
    }

    /** The first thread clears the marks. Checked threads run in order, so it does that before any other starts. */
    List<Instruction> start() {
        List<Instruction> clear = new ArrayList<>();
        for (Shadow shadow : shadows.values()) {
            Register offset = new Register("offset", ElementType.I64);
            clear.add(new Instruction.For(
                    offset,
                    number(0),
                    number(shadow.marks.bytes()),
                    number(Long.BYTES),
                    List.of(mark(shadow, offset, number(0)))));
        }
        return List.of(
                new Instruction.Declare(interval, number(1)),
                new Instruction.If(THREAD.apply(ScalarOp.EQUAL, 0), clear, List.of()));
    }

    Instruction passBarrier() {
        return new Instruction.Assign(interval, interval.plus(1));
    }

    /** Checks and marks an access that is within bounds. */
    List<Instruction> note(Access access, Term offset) {
        Shadow shadow = shadows.get(access.address().memory());
        if (shadow == null) {
            return List.of();
        }
        Register position = new Register("position", ElementType.I64);
        Term place = position.apply(ScalarOp.DIVIDE, shadow.granule).times(MARKS * Long.BYTES);
        Register writer = new Register("writer", ElementType.I64);
        Register reader = new Register("reader", ElementType.I64);
        Register secondReader = new Register("reader", ElementType.I64);
        Term own = interval.apply(ScalarOp.SHIFT_LEFT, THREAD_BITS + LINE_BITS)
                .plus((long) access.origin().line() << THREAD_BITS)
                .plus(THREAD);
        List<Instruction> body = new ArrayList<>(List.of(
                new Instruction.Load(
                        List.of(writer, reader, secondReader), new Address(shadow.marks, place), access.origin()),
                conflict(access, offset, writer, "wrote")));
        if (access.writes()) {
            body.add(conflict(access, offset, reader, "read"));
            body.add(conflict(access, offset, secondReader, "read"));
            body.add(mark(shadow, place, own));
        } else {
            body.add(mark(
                    shadow,
                    place.plus(isOthers(reader).apply(ScalarOp.SELECT, number(2 * Long.BYTES), number(Long.BYTES))),
                    own));
        }
        return List.of(
                new Instruction.For(position, offset, offset.plus(access.bytes()), number(shadow.granule), body));
    }

    private Instruction conflict(Access access, Term offset, Register mark, String verb) {
        String message = "%s element {4} of `%s`, which thread {5} %s at line {6} with no barrier between"
                .formatted(
                        access.writes() ? "writes" : "reads", access.address().memory(), verb);
        Term line = mark.apply(ScalarOp.SHIFT_RIGHT, THREAD_BITS).apply(ScalarOp.AND, (1 << LINE_BITS) - 1);
        return CheckInstrumentation.failIf(
                isOthers(mark),
                access.origin(),
                "race",
                THREAD,
                message,
                offset.apply(ScalarOp.DIVIDE, access.element().bytes()),
                thread(mark),
                line);
    }

    /** Whether another thread has left a mark since the last barrier. */
    private Term isOthers(Register mark) {
        Term recent = mark.apply(ScalarOp.SHIFT_RIGHT, THREAD_BITS + LINE_BITS).apply(ScalarOp.EQUAL, interval);
        return recent.apply(ScalarOp.AND, thread(mark).apply(ScalarOp.NOT_EQUAL, THREAD));
    }

    private static Term thread(Register mark) {
        return mark.apply(ScalarOp.AND, (1 << THREAD_BITS) - 1);
    }

    private static Instruction mark(Shadow shadow, Term offset, Term value) {
        return new Instruction.Store(List.of(value), new Address(shadow.marks, offset), Span.NOWHERE);
    }

    private static Term number(long value) {
        return Term.of(ElementType.I64, value);
    }
}
