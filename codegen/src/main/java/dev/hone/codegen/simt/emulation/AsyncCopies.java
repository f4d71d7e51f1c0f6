package dev.hone.codegen.simt.emulation;

import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.NOT_EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static dev.hone.frontend.scalar.ScalarOp.SUBTRACT;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;

import com.google.common.collect.Streams;
import com.google.common.math.LongMath;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import java.util.List;
import java.util.stream.Stream;

/**
 * Copies that land as late as the hardware may let them. A copy fills its destination with NaNs and joins its thread's
 * queue, and the wait that covers it writes the data. So reading too early gives a wrong result, and checked mode sees
 * a write at both ends of the copy, each of which needs its barrier.
 */
final class AsyncCopies {
    /** A NaN in every float type. */
    private static final Term POISON = Term.of(I32, -1);

    // An entry of the queue is three i64, which are the group, the route and the destination's offset, and then the
    // data.
    private static final int HEADER_FIELDS = 3;
    private static final int DATA = HEADER_FIELDS * Long.BYTES;
    private static final int ENTRY_BYTES = DATA + 16;

    /** What an entry cannot hold as values. */
    private record Route(Memory destination, int words) {
        Route(Memory destination, long bytes) {
            this(destination, (int) (bytes / Integer.BYTES));
        }
    }

    private final List<Route> routes;
    private final long capacity;
    private final Memory queue;
    private final Register started = new Register("started", I64);
    private final Register landed = new Register("landed", I64);
    private final Register groups = new Register("groups", I64);

    AsyncCopies(SimtKernel kernel) {
        routes = kernel.calls(Intrinsic.COPY_ASYNC)
                .map(copy -> new Route(
                        copy.address().orElseThrow().memory(), copy.immediates().getFirst()))
                .distinct()
                .toList();
        long maxPending = kernel.calls(Intrinsic.AWAIT_COPIES)
                .mapToLong(wait -> wait.immediates().getFirst())
                .max()
                .orElse(0);
        capacity = LongMath.ceilingPowerOfTwo(
                1 + kernel.calls(Intrinsic.COPY_ASYNC).count() * (maxPending + 2));
        queue = new Memory("copies", Memory.Space.LOCAL, capacity * ENTRY_BYTES, Long.BYTES);
    }

    /** What the kernel must begin with. */
    List<Instruction> declarations() {
        return Stream.of(started, landed, groups)
                .filter(_ -> !routes.isEmpty())
                .<Instruction>map(counter -> new Instruction.Declare(counter, Term.of(I64, 0)))
                .toList();
    }

    /** A copy that finds the queue full lands at once, as any copy may. */
    void start(Replacement code) {
        Route route = new Route(code.address().memory(), code.immediate(0));
        List<Register> data = code.zeroedVariables(I32, route.words);
        code.when(code.operand(0).apply(NOT_EQUAL, 0), () -> {
            List<Term> read = code.load(code.source(), I32, route.words);
            Streams.forEachPair(data.stream(), read.stream(), code::assign);
        });
        Term waits = code.variable(started.apply(SUBTRACT, landed).apply(LESS, capacity));
        code.store(
                code.address(),
                data.stream().map(word -> waits.apply(SELECT, POISON, word)).toList());
        code.when(waits, () -> {
            Term number = Term.of(I64, routes.indexOf(route));
            code.store(entry(started, 0), List.of(groups, number, code.address().offset()));
            code.store(entry(started, DATA), data);
            code.assign(started, started.plus(1));
        });
    }

    void commit(Replacement code) {
        if (!routes.isEmpty()) {
            code.assign(groups, groups.plus(1));
        }
    }

    void await(Replacement code) {
        if (routes.isEmpty()) {
            return;
        }
        Register goesOn = code.variable(landed.apply(LESS, started));
        code.repeatWhile(goesOn, () -> {
            List<Term> header = code.load(entry(landed, 0), I64, HEADER_FIELDS);
            Term due = code.variable(header.getFirst().plus(code.immediate(0)).apply(LESS, groups));
            code.when(due, () -> {
                routes.forEach(route -> code.when(
                        header.get(1).apply(EQUAL, routes.indexOf(route)),
                        () -> code.store(
                                new Address(route.destination, header.get(2)),
                                code.load(entry(landed, DATA), I32, route.words))));
                code.assign(landed, landed.plus(1));
            });
            code.assign(goesOn, due.apply(AND, landed.apply(LESS, started)));
        });
    }

    private Address entry(Term number, int field) {
        return new Address(
                queue, number.apply(AND, capacity - 1).times(ENTRY_BYTES).plus(field));
    }
}
