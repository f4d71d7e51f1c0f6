package dev.hone.codegen.simt;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/** Runs some lanes of an integer kernel together, and has the value of every term checked. */
public abstract class Lockstep {
    /** Random loops need not end. What holds throughout a kernel also holds if they are cut short. */
    private static final int MAX_ITERATIONS = 10;

    private final SimtKernel kernel;
    private final int lanes;
    private final long firstThread;
    private final long block;
    private final long memorySeed;
    private final Map<Register, long[]> registers = new HashMap<>();
    private final Map<Register, int[]> declaredIn = new HashMap<>();

    protected Lockstep(SimtKernel kernel, int lanes, Random random) {
        this.kernel = kernel;
        this.lanes = lanes;
        firstThread = lanes * random.nextLong(Math.ceilDiv(kernel.geometry().threads(), lanes));
        block = random.nextLong(kernel.geometry().blocks().fixed());
        memorySeed = random.nextLong();
    }

    protected abstract void check(Term term, long[] values, int[] active);

    /** At the test before each iteration. */
    protected abstract void checkTest(Instruction.For loop, long[] counter, long[] outcome, int[] active);

    /** Whether an assignment also sets the lanes that were inactive where the register was declared. */
    protected abstract boolean setsIdleLanes(Register register);

    protected static void require(boolean holds, Object facts, Object of, long[] values) {
        if (!holds) {
            throw new AssertionError("%s is claimed of %s, which is %s".formatted(facts, of, Arrays.toString(values)));
        }
    }

    protected static boolean contains(Range range, long[] values) {
        return Arrays.stream(values).allMatch(value -> ExactIntegers.contains(range, value));
    }

    protected static long wrap(Term term, long value) {
        return ExactIntegers.wrap(term.type(), value);
    }

    public final void run() {
        int[] active = IntStream.range(0, lanes)
                .filter(lane -> firstThread + lane < kernel.geometry().threads())
                .toArray();
        for (SimtKernel.Parameter parameter : kernel.parameters()) {
            Register register = ((SimtKernel.ScalarParameter) parameter).register();
            registers.put(register, each(_ -> loaded(register, -1)));
        }
        run(kernel.body(), active);
    }

    private void run(List<Instruction> body, int[] active) {
        for (Instruction instruction : active.length == 0 ? List.<Instruction>of() : body) {
            switch (instruction) {
                case Instruction.Declare(Register register, Term value) -> {
                    registers.put(register, values(value, active));
                    declaredIn.put(register, active);
                }
                case Instruction.Assign(Register register, Term value) ->
                    assign(register, values(value, active), active);
                case Instruction.Load load -> {
                    long[] offsets = values(load.address().offset(), active);
                    load.results()
                            .forEach(result -> registers.put(result, each(lane -> loaded(result, offsets[lane]))));
                }
                case Instruction.If branch -> {
                    long[] condition = values(branch.condition(), active);
                    run(branch.whenTrue(), where(condition, 1, active));
                    run(branch.whenFalse(), where(condition, 0, active));
                }
                case Instruction.While loop -> {
                    int[] inside = active;
                    for (int iteration = 0; iteration < MAX_ITERATIONS && inside.length > 0; iteration++) {
                        inside = where(values(loop.condition(), inside), 1, inside);
                        run(loop.body(), inside);
                    }
                }
                case Instruction.For loop -> count(loop, active);
                default -> throw new IllegalArgumentException(instruction.toString());
            }
        }
    }

    private void assign(Register register, long[] values, int[] active) {
        long[] before = registers.get(register);
        int[] declared = declaredIn.get(register);
        registers.put(
                register,
                each(lane -> Arrays.binarySearch(active, lane) >= 0
                                || (setsIdleLanes(register) && Arrays.binarySearch(declared, lane) < 0)
                        ? values[lane]
                        : before[lane]));
    }

    private void count(Instruction.For loop, int[] active) {
        long[] stop = values(loop.stop(), active);
        long[] step = values(loop.step(), active);
        registers.put(loop.counter(), values(loop.start(), active));
        int[] inside = active;
        for (int iteration = 0; iteration < MAX_ITERATIONS && inside.length > 0; iteration++) {
            long[] counter = registers.get(loop.counter());
            long[] outcome = each(lane -> counter[lane] < stop[lane] ? 1 : 0);
            checkTest(loop, counter, outcome, inside);
            inside = where(outcome, 1, inside);
            if (inside.length > 0) {
                check(loop.counter(), counter, inside);
            }
            run(loop.body(), inside);
            registers.put(loop.counter(), each(lane -> counter[lane] + step[lane]));
        }
    }

    private long[] values(Term term, int[] active) {
        long[] values = switch (term) {
            case Register register -> registers.get(register);
            case Term.Constant constant -> each(_ -> wrap(constant, constant.bits()));
            case Term.Size _ -> throw new IllegalArgumentException("no size is given");
            case Term.ThreadIndex _ -> each(lane -> firstThread + lane);
            case Term.BlockIndex _ -> each(_ -> block);
            case Term.Apply(var type, ScalarOp op, List<Term> terms) -> {
                List<long[]> operands =
                        terms.stream().map(operand -> values(operand, active)).toList();
                yield each(lane -> ExactIntegers.apply(
                        op,
                        terms.getLast().type(),
                        type,
                        operands.stream().mapToLong(operand -> operand[lane]).toArray()));
            }
        };
        check(term, values, active);
        return values;
    }

    private long loaded(Register result, long offset) {
        return ExactIntegers.random(new Random(memorySeed + offset * 0x9E3779B97F4A7C15L), result.type());
    }

    private long[] each(IntToLongFunction value) {
        return IntStream.range(0, lanes).mapToLong(value).toArray();
    }

    private static int[] where(long[] condition, long truth, int[] active) {
        return Arrays.stream(active).filter(lane -> condition[lane] == truth).toArray();
    }
}
