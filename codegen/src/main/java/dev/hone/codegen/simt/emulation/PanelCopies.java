package dev.hone.codegen.simt.emulation;

import static dev.hone.codegen.simt.emulation.Replacement.WARP;
import static dev.hone.codegen.simt.emulation.Replacement.lane;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.DIVIDE;
import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.MULTIPLY;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static dev.hone.frontend.scalar.ScalarOp.XOR;
import static dev.hone.model.ElementType.BOOL;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;
import static dev.hone.model.ElementType.U16;
import static dev.hone.model.ElementType.U64;
import static dev.hone.model.TensorMap.PANEL;
import static dev.hone.model.TensorMap.PANEL_BYTES;

import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * The TMA's copies, and the mbarriers that count them. A copy fills its panel with NaNs and leaves the data in a shadow
 * of the memory, from which the first wait that it satisfies writes it. A warp that waits passes barriers, at which the
 * other warps take their turns, so a kernel can have no barrier of its own after its first wait.
 *
 * <p>A CPU runs one block at a time, and takes it that the others of its cluster do the same. So each block makes all
 * the copies that it receives, and its own arrivals stand for theirs.
 */
final class PanelCopies {
    /** Far more turns than a warp can need while any other makes progress. */
    private static final long MAX_TURNS = 1 << 12;

    private static final Term POISON = Term.of(U16, 0xffff);
    private static final Term NO_BARRIER = Term.of(I64, -1);

    /**
     * @param panels at the offsets that they have in shared memory
     * @param barriers four i32 for each 8 bytes: the arrivals that a phase needs, those that it still lacks, the bytes
     *     that it lacks, and its parity
     * @param pending for each lane's share of each panel, the offset of the mbarrier that it waits for
     */
    private record Shadow(Memory panels, Memory barriers, Memory pending) {
        Shadow(long bytes) {
            this(internal(bytes), internal(2 * bytes), internal(bytes / PANEL_BYTES * WARP * Long.BYTES));
        }

        private static Memory internal(long bytes) {
            return new Memory("shadow", Memory.Space.INTERNAL, bytes, 16);
        }

        Address barrier(Term offset) {
            return new Address(barriers, offset.times(2));
        }

        Address pending(Term panel) {
            return Address.of(pending, I64, panel.times(WARP).plus(lane(WARP)));
        }
    }

    private final Map<Memory, Shadow> shadows = new HashMap<>();

    private Shadow shadow(Replacement code) {
        return shadows.computeIfAbsent(code.address().memory(), memory -> new Shadow(memory.bytes()));
    }

    private static long panels(Replacement code) {
        return code.address().memory().bytes() / PANEL_BYTES;
    }

    void initialize(Replacement code) {
        Shadow shadow = shadow(code);
        Term arrivals = Term.of(I32, code.immediate(0));
        code.store(
                shadow.barrier(code.address().offset()), List.of(arrivals, arrivals, Term.of(I32, 0), Term.of(I32, 0)));
        code.loop(panels(code), panel -> code.store(NO_BARRIER, shadow.pending(panel)));
    }

    void expectBytes(Replacement code) {
        count(code, code.address().offset(), 1, code.immediate(0));
    }

    void arrive(Replacement code) {
        count(code, code.address().offset(), code.immediate(0), 0);
    }

    /** A phase ends when it lacks neither arrivals nor bytes. */
    private void count(Replacement code, Term barrier, long arrivals, long expectedBytes) {
        code.when(lane(WARP).apply(EQUAL, 0), () -> {
            Address address = shadow(code).barrier(barrier);
            List<Term> state = code.load(address, I32, 4);
            Term lacking = code.variable(state.get(1).plus(-arrivals));
            Term bytes = code.variable(state.get(2).plus(expectedBytes));
            Term ends = code.variable(lacking.apply(EQUAL, 0).apply(AND, bytes.apply(EQUAL, 0)));
            code.store(
                    address,
                    List.of(
                            state.getFirst(),
                            ends.apply(SELECT, state.getFirst(), lacking),
                            bytes,
                            state.getLast().apply(XOR, ends.to(I32))));
        });
    }

    void start(Replacement code) {
        Shadow shadow = shadow(code);
        int rank = (int) code.immediate(1);
        List<Term> tensor = code.operands().subList(1, 3 * rank);
        eachElement(code, (line, position) -> {
            Term inside = Term.of(BOOL, 1);
            Term offset = code.source().offset();
            for (int axis = 0; axis < rank; axis++) {
                Term index = axis < 2 ? tensor.get(axis).plus(axis == 0 ? position : line) : tensor.get(axis);
                inside = inside.apply(
                        AND, index.to(U64).apply(LESS, tensor.get(rank + axis).to(U64)));
                offset = offset.plus(
                        axis == 0 ? index.times(Short.BYTES) : index.apply(MULTIPLY, tensor.get(2 * rank + axis - 1)));
            }
            Address source = new Address(code.source().memory(), offset);
            Register value = code.variable(Term.of(U16, 0));
            code.when(inside, () -> code.assign(value, code.load(U16, source)));
            Address destination = Panels.element(code, code.address(), line, position);
            code.store(POISON, destination);
            code.store(value, new Address(shadow.panels, destination.offset()));
        });
        code.store(code.operand(0), shadow.pending(code.address().offset().apply(DIVIDE, PANEL_BYTES)));
        count(code, code.operand(0), 0, -PANEL_BYTES);
    }

    /** The first barrier lets a producer overwrite what this warp has just released, as early as it may. */
    void await(Replacement code) {
        code.emit(new Instruction.Barrier(code.origin()));
        Register turns = code.variable(Term.of(I64, 0));
        Register waits = code.variable(Term.of(BOOL, 1));
        code.repeatWhile(waits, () -> {
            Term parity = code.load(shadow(code).barrier(code.address().offset()), I32, 4)
                    .getLast();
            code.assign(waits, parity.apply(EQUAL, code.operand(0)));
            code.when(waits.not(), () -> land(code));
            code.assign(turns, turns.plus(1));
            code.when(turns.apply(EQUAL, MAX_TURNS), () -> code.fail("barrier: this mbarrier's phase never ends"));
            code.emit(new Instruction.Barrier(code.origin()));
        });
    }

    private void land(Replacement code) {
        Shadow shadow = shadow(code);
        code.loop(
                panels(code),
                panel -> code.when(
                        code.load(I64, shadow.pending(panel))
                                .apply(EQUAL, code.address().offset()),
                        () -> {
                            Address start = new Address(code.address().memory(), panel.times(PANEL_BYTES));
                            eachElement(code, (line, position) -> {
                                Address destination = Panels.element(code, start, line, position);
                                code.store(
                                        code.load(U16, new Address(shadow.panels, destination.offset())), destination);
                            });
                            code.store(NO_BARRIER, shadow.pending(panel));
                        }));
    }

    /** The line and the position of each element in the lane's share of a panel. */
    private static void eachElement(Replacement code, BiConsumer<Term, Term> body) {
        code.loop(PANEL * PANEL / WARP, round -> {
            Term element = code.variable(round.times(WARP).plus(lane(WARP)));
            body.accept(element.apply(DIVIDE, PANEL), element.apply(AND, PANEL - 1));
        });
    }
}
