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
import dev.hone.model.Checked;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Makes a kernel fail at an access out of bounds, a race on shared memory, or a barrier that some thread misses. */
public final class CheckInstrumentation {
    private static final Term THREAD = new Term.ThreadIndex();

    private final Geometry geometry;
    private final Map<Memory, Long> globalBytes = new HashMap<>();
    private final SharedRaces races;

    private CheckInstrumentation(Launch launch) {
        geometry = launch.kernel().geometry();
        races = new SharedRaces(launch.kernel());
        for (int index = 0; index < launch.arguments().size(); index++) {
            if (launch.kernel().parameters().get(index) instanceof SimtKernel.BufferParameter buffer) {
                globalBytes.put(buffer.memory(), launch.arguments().get(index).bytes());
            }
        }
    }

    public static SimtKernel add(Launch launch) {
        CheckInstrumentation checks = new CheckInstrumentation(launch);
        List<Instruction> body = new ArrayList<>(checks.races.start());
        body.addAll(Instruction.rewrite(launch.kernel().body(), checks::guard));
        return launch.kernel().withBody(body);
    }

    /** The message may use the details from {@code {4}} on. */
    static Instruction failIf(Term condition, Span origin, String kind, Term thread, String message, Term... details) {
        List<Term> all = new ArrayList<>(
                List.of(new Term.BlockIndex(0), new Term.BlockIndex(1), new Term.BlockIndex(2), thread));
        all.addAll(List.of(details));
        return new Instruction.If(
                condition,
                List.of(new Instruction.Fail(kind + ": thread {3} of block ({0}, {1}, {2}) " + message, all, origin)),
                List.of());
    }

    private List<Instruction> guard(Instruction instruction) {
        if (instruction instanceof Instruction.Barrier barrier) {
            return barrier(barrier);
        }
        return Access.of(instruction)
                .filter(access -> access.address().memory().space() != Memory.Space.INTERNAL)
                .map(access -> access(instruction, access))
                .orElse(List.of(instruction));
    }

    /** If some threads are here and some are not, then one that is here has a neighbour that is not. */
    private List<Instruction> barrier(Instruction.Barrier barrier) {
        Memory arrived = new Memory("arrived", Memory.Space.INTERNAL, Math.ceilDiv(geometry.threads(), 64) * 64, 1);
        Term next = THREAD.plus(1).apply(ScalarOp.REMAINDER, geometry.threads());
        Register here = new Register("here", ElementType.U8);
        return List.of(
                new Instruction.Publish(arrived, Term.of(ElementType.U8, 1)),
                new Instruction.Load(List.of(here), new Address(arrived, next), barrier.origin()),
                failIf(
                        here.apply(ScalarOp.EQUAL, 0),
                        barrier.origin(),
                        "barrier",
                        next,
                        "does not reach this barrier, while thread {4} waits at it",
                        THREAD),
                races.passBarrier());
    }

    private List<Instruction> access(Instruction instruction, Access access) {
        Memory memory = access.address().memory();
        long size = globalBytes.getOrDefault(memory, memory.bytes());
        long unit = access.element().bytes();
        Register offset = new Register("offset", ElementType.I64);
        Term outside = offset.apply(ScalarOp.LESS, 0)
                .apply(ScalarOp.OR, offset.apply(ScalarOp.GREATER, size - access.bytes()));
        String message = "%s %s {4} of `%s`, which holds %d of type %s"
                .formatted(
                        access.writes() ? "writes" : "reads",
                        access.count() == 1 ? "element" : access.count() + " elements from element",
                        memory,
                        size / unit,
                        access.element());
        List<Instruction> guarded = new ArrayList<>(List.of(
                new Instruction.Declare(offset, access.address().offset()),
                failIf(
                        outside,
                        access.origin(),
                        Checked.OUT_OF_BOUNDS,
                        THREAD,
                        message,
                        offset.apply(ScalarOp.FLOOR_DIVIDE, unit))));
        List<Instruction> inside = new ArrayList<>(races.note(access, offset));
        if (instruction instanceof Instruction.Load load) {
            // The results must stay in scope after the branch.
            List<Register> loaded = load.results().stream()
                    .map(result -> new Register("loaded", result.type()))
                    .toList();
            inside.add(new Instruction.Load(loaded, new Address(memory, offset), load.origin()));
            for (int index = 0; index < loaded.size(); index++) {
                guarded.add(new Instruction.Declare(load.results().get(index), Term.of(access.element(), 0)));
                inside.add(new Instruction.Assign(load.results().get(index), loaded.get(index)));
            }
        } else {
            inside.add(instruction);
        }
        guarded.add(new Instruction.If(outside, List.of(), inside));
        return guarded;
    }
}
