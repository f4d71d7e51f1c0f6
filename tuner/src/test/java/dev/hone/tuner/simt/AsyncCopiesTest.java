package dev.hone.tuner.simt;

import static dev.hone.frontend.source.Span.NOWHERE;
import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.I32;
import static java.lang.Double.NaN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Two threads each copy their own element of some rows to shared memory, and write out the other's. */
class AsyncCopiesTest {
    private static final TensorType ROWS = TensorType.of(F32, 4, 2);
    private static final Term THREAD = new Term.ThreadIndex();
    private static final Instruction BARRIER = new Instruction.Barrier(NOWHERE);
    private static final Instruction COMMIT = call(Intrinsic.COMMIT_COPIES);

    private final Memory input = new Memory("x", Memory.Space.GLOBAL, 0, 16);
    private final Memory output = new Memory("y", Memory.Space.GLOBAL, 0, 16);
    private final Memory tile = new Memory("tile", Memory.Space.SHARED, ROWS.bytes(), 16);

    @Test
    void onlyTheGroupsThatAWaitCoversHaveLanded() {
        Launches launch = launch(
                copy(0, 4),
                copy(1, 0),
                COMMIT,
                copy(2, 4),
                COMMIT,
                copy(3, 4),
                call(Intrinsic.AWAIT_COPIES, 1L),
                BARRIER);
        assertThat(Workshop.values(launch.runChecked().getLast()))
                .isEqualTo(new double[] {2, 1, 0, 0, NaN, NaN, NaN, NaN});
    }

    @Test
    void aBarrierBeforeTheWaitOrdersNothing() {
        assertThat(launch(copy(0, 4), COMMIT, BARRIER, call(Intrinsic.AWAIT_COPIES, 0L))
                        .fault())
                .hasValueSatisfying(fault -> assertThat(fault).contains("race", "`tile`"));
    }

    private Instruction copy(int row, int bytes) {
        return new Instruction.Call(
                Intrinsic.COPY_ASYNC,
                List.of(),
                List.of(Term.of(I32, bytes)),
                List.of(4L),
                Optional.of(element(tile, row, THREAD)),
                Optional.of(element(input, row, THREAD)),
                NOWHERE);
    }

    private static Instruction call(Intrinsic intrinsic, Long... immediates) {
        return new Instruction.Call(intrinsic, List.of(), List.of(), List.of(immediates), Optional.empty(), NOWHERE);
    }

    private Launches launch(Instruction... copying) {
        List<Instruction> body = new ArrayList<>(List.of(copying));
        for (int row = 0; row < ROWS.size(0); row++) {
            Register value = new Register("value", F32);
            body.add(new Instruction.Load(List.of(value), element(tile, row, THREAD.apply(ScalarOp.XOR, 1)), NOWHERE));
            body.add(new Instruction.Store(List.of(value), element(output, row, THREAD), NOWHERE));
        }
        return new Launches(
                new SimtKernel(List.of(parameter(input), parameter(output)), Launches.geometry(1, 2), body, List.of()),
                List.of(Workshop.tensor(ROWS, index -> index + 1), Workshop.tensor(ROWS, _ -> -1)));
    }

    private SimtKernel.Parameter parameter(Memory memory) {
        return new SimtKernel.BufferParameter(
                memory.toString(),
                memory,
                Optional.of(F32),
                Optional.of(ROWS),
                memory.equals(input),
                memory.equals(output),
                Optional.empty());
    }

    private static Address element(Memory memory, int row, Term column) {
        return Address.of(memory, F32, column.plus(2L * row));
    }
}
