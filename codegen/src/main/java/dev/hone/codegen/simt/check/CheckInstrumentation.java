package dev.hone.codegen.simt.check;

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
import dev.hone.model.Checked;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** Makes a kernel fail at an access out of bounds, a race on shared memory, or a barrier that splits a wave. */
public final class CheckInstrumentation {
    private static final Term THREAD = new Term.ThreadIndex();

    private static final int THREAD_BITS = 11;
    private static final int LINE_BITS = 21;

    private final Geometry geometry;
    private final OptionalInt wave;
    private final Map<Memory, Extent> globalBytes;
    private final Register epoch = new Register("epoch", ElementType.I64);
    private final RaceMarks marks = new RaceMarks(epoch, THREAD_BITS, LINE_BITS);

    private CheckInstrumentation(Launch launch, OptionalInt wave) {
        this.wave = wave;
        geometry = launch.kernel().geometry();
        globalBytes = launch.bufferBytes();
        launch.kernel()
                .accesses(Memory.Space.SHARED)
                .forEach((memory, accesses) ->
                        marks.watch(memory, Extent.of(memory.bytes()), accesses, RaceMarks.ALL_MARKS));
    }

    /** A wave of that many threads must reach each barrier together, and with no wave the whole block must. */
    public static SimtKernel add(Launch launch, OptionalInt wave) {
        CheckInstrumentation checks = new CheckInstrumentation(launch, wave);
        return launch.kernel().rewrite(checks::guard).startingWith(checks.start());
    }

    /** The first thread clears the marks. Checked threads run in order, so it does that before any other starts. */
    private List<Instruction> start() {
        return List.of(
                new Instruction.Declare(epoch, Term.of(ElementType.I64, 1)),
                new Instruction.If(THREAD.apply(ScalarOp.EQUAL, 0), marks.clear(), List.of()));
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
        return instruction instanceof Access access && access.address().memory().space() != Memory.Space.INTERNAL
                ? access(access)
                : List.of(instruction);
    }

    /** If some threads are here and some are not, then one that is here has a neighbour that is not. */
    private List<Instruction> barrier(Instruction.Barrier barrier) {
        Memory arrived = new Memory("arrived", Memory.Space.INTERNAL, Math.ceilDiv(geometry.threads(), 64) * 64, 1);
        Term next = neighbour();
        Register here = new Register("here", ElementType.U8);
        List<Instruction> checked = new ArrayList<>(List.of(
                new Instruction.Publish(arrived, Term.of(ElementType.U8, 1)),
                new Instruction.Load(List.of(here), new Address(arrived, next), barrier.origin()),
                failIf(
                        here.apply(ScalarOp.EQUAL, 0),
                        barrier.origin(),
                        "barrier",
                        next,
                        "does not reach this barrier, while thread {4} waits at it",
                        THREAD),
                new Instruction.Assign(epoch, epoch.plus(1))));
        if (wave.isPresent()) {
            // Publishing makes only the threads that run together wait for each other.
            checked.add(barrier);
        }
        return checked;
    }

    /** The next thread, in a ring of the block or of the wave. The last wave may be short. */
    private Term neighbour() {
        Term next = THREAD.plus(1).apply(ScalarOp.REMAINDER, geometry.threads());
        if (wave.isEmpty()) {
            return next;
        }
        int width = wave.getAsInt();
        return next.apply(ScalarOp.AND, width - 1)
                .apply(ScalarOp.EQUAL, 0)
                .apply(ScalarOp.SELECT, THREAD.apply(ScalarOp.AND, -width), next);
    }

    private List<Instruction> access(Access access) {
        Memory memory = access.address().memory();
        Extent size = globalBytes.getOrDefault(memory, Extent.of(memory.bytes()));
        long unit = access.element().bytes();
        Register offset = new Register("offset", ElementType.I64);
        Term outside = offset.apply(ScalarOp.LESS, 0)
                .apply(ScalarOp.OR, offset.apply(ScalarOp.GREATER, size.minus(access.bytes())));
        String message = "%s %s {4} of `%s`, which holds %s of type %s"
                .formatted(
                        access.writes() ? "writes" : "reads",
                        access.count() == 1 ? "element" : access.count() + " elements from element",
                        memory,
                        size.isFixed() ? size.floorDiv(unit) : "{5}",
                        access.element());
        Term element = offset.apply(ScalarOp.FLOOR_DIVIDE, unit);
        Term[] details = size.isFixed() ? new Term[] {element} : new Term[] {element, Term.of(size.floorDiv(unit))};
        List<Instruction> guarded = new ArrayList<>(List.of(
                new Instruction.Declare(offset, access.address().offset()),
                failIf(outside, access.origin(), Checked.OUT_OF_BOUNDS, THREAD, message, details)));
        List<Instruction> inside = new ArrayList<>();
        if (marks.watches(access) && access instanceof Instruction.Store store) {
            Register changes = new Register("changes", ElementType.BOOL);
            inside.add(new Instruction.Declare(changes, Term.of(ElementType.BOOL, 0)));
            inside.addAll(RaceMarks.findChange(store, new Address(memory, offset), changes));
            inside.add(marks.noteStore(store, offset, changes, marks.neighbour()));
        } else if (marks.watches(access)) {
            inside.add(marks.note(access, offset, Term.of(ElementType.BOOL, 1), List.of(marks.neighbour())));
        }
        if (access instanceof Instruction.Load load) {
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
            inside.add(access);
        }
        guarded.add(new Instruction.If(outside, List.of(), inside));
        return guarded;
    }
}
