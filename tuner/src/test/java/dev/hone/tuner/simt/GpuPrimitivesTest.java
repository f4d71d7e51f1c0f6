package dev.hone.tuner.simt;

import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.Gpu;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.node.toolchain.ToolFailure;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** One kernel applies every primitive to every type that it takes. Each value lies in a cell of 8 bytes. */
class GpuPrimitivesTest {
    private static final int THREADS = 1024;
    /** The GPU schedules expand these before they reach a kernel. */
    private static final Set<ScalarOp> EXPANDED = EnumSet.of(ScalarOp.SIN, ScalarOp.COS, ScalarOp.POW);

    private static final double[] SPECIAL = {
        Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, 0, -0.0, 1, -1, -Float.MAX_VALUE, 0x1p-140, 88.7
    };
    private static final List<ElementType> TYPES = Arrays.stream(ElementType.values())
            .filter(type -> type != ElementType.BOOL)
            .toList();

    private static final Memory INPUT = new Memory("input", Memory.Space.GLOBAL, 0, 1);
    private static final Memory OUTPUT = new Memory("output", Memory.Space.GLOBAL, 0, 1);
    private static final List<Term.Apply> TERMS = new ArrayList<>();
    private static final Launches LAUNCH = launch();

    private static Launches launch() {
        List<Instruction> body = new ArrayList<>();
        Tensor input = cells(2 * TYPES.size());
        Random random = new Random(1);
        for (ElementType type : TYPES) {
            List<Register> operands = List.of(new Register("x", type), new Register("y", type));
            for (int side = 0; side < 2; side++) {
                int row = 2 * TYPES.indexOf(type) + side;
                body.add(new Instruction.Load(List.of(operands.get(side)), cell(INPUT, row), Span.NOWHERE));
                for (int thread = 0; thread < THREADS; thread++) {
                    fill(cell(input, type, row, thread), side == 0 ? thread % 32 : thread / 32, random);
                }
            }
            for (ScalarOp op : ScalarOp.values()) {
                applications(op, operands.getFirst(), operands.getLast()).forEach(term -> {
                    body.add(new Instruction.Store(
                            List.of(term.to(stored(term))), cell(OUTPUT, TERMS.size()), Span.NOWHERE));
                    TERMS.add((Term.Apply) term);
                });
            }
        }
        List<SimtKernel.Parameter> parameters = Stream.of(INPUT, OUTPUT)
                .<SimtKernel.Parameter>map(memory -> new SimtKernel.BufferParameter(
                        memory.toString(), memory, Optional.empty(), Optional.empty(), true, memory == OUTPUT))
                .toList();
        return new Launches(
                new SimtKernel(parameters, Launches.geometry(1, THREADS), body, List.of()),
                List.of(input, cells(TERMS.size())));
    }

    private static Stream<Term> applications(ScalarOp op, Term x, Term y) {
        ElementType type = x.type();
        if (!op.domain().contains(type) || EXPANDED.contains(op)) {
            return Stream.empty();
        }
        Stream<ElementType> others = Arrays.stream(ElementType.values()).filter(other -> other != type);
        return switch (op) {
            case CAST -> others.map(x::to);
            case BITCAST ->
                others.filter(other -> other.bytes() == type.bytes() && other.isInteger())
                        .map(x::bitsAs);
            case SELECT -> Stream.of(x.apply(LESS, y).apply(SELECT, x, y));
            default -> Stream.of(x.apply(op, Arrays.copyOf(new Term[] {y, x}, op.arity() - 1)));
        };
    }

    /** Every pair of special values meets, and the rest are of all sizes. */
    private static void fill(Elements cell, int kind, Random random) {
        int bits = Byte.SIZE * cell.type().bytes();
        if (!cell.type().isFloat()) {
            long[] special = {0, 1, -1, 1L << (bits - 1), (1L << (bits - 1)) - 1};
            cell.setBits(0, kind < special.length ? special[kind] : random.nextLong() >> random.nextInt(Long.SIZE));
        } else if (kind < SPECIAL.length) {
            cell.set(0, SPECIAL[kind]);
        } else if (kind % 4 == 0) {
            cell.setBits(0, random.nextLong());
        } else {
            cell.set(0, random.nextDouble(-1, 1) * (kind % 4 == 1 ? 110 : 4));
        }
    }

    private static ElementType stored(Term term) {
        return term.type() == ElementType.BOOL ? ElementType.U8 : term.type();
    }

    private static Tensor cells(int rows) {
        return new Tensor(TensorType.of(ElementType.I64, rows, THREADS), new byte[rows * THREADS * Long.BYTES]);
    }

    private static Address cell(Memory memory, int row) {
        return Address.of(memory, ElementType.I64, new Term.ThreadIndex().plus((long) row * THREADS));
    }

    private static Elements cell(Tensor tensor, ElementType type, int row, int thread) {
        long offset = ((long) row * THREADS + thread) * Long.BYTES;
        return new Elements(type, MemorySegment.ofArray(tensor.bytes()).asSlice(offset, Long.BYTES));
    }

    @Test
    void thePtxGivesWhatTheCpuGives() throws ToolFailure {
        Tensor expected = LAUNCH.run(Map.of("simt.lanes", "1")).getLast();
        Tensor actual =
                new GpuBatch(List.of(LAUNCH)).run().after(LAUNCH.arguments().getLast());

        List<String> differences = new ArrayList<>();
        for (int row = 0; row < TERMS.size(); row++) {
            Term.Apply term = TERMS.get(row);
            for (int thread = 0; thread < THREADS; thread++) {
                Elements wanted = cell(expected, stored(term), row, thread);
                Elements got = cell(actual, stored(term), row, thread);
                if (!agree(term, wanted, got)) {
                    differences.add("%s of %s to %s in thread %d: %s, not %s"
                            .formatted(
                                    term.op(),
                                    term.operands().getLast().type(),
                                    term.type(),
                                    thread,
                                    got.text(0),
                                    wanted.text(0)));
                    break;
                }
            }
        }
        assertThat(differences).isEmpty();
    }

    /** Only f32 has other approximations than on a CPU, and the 16-bit floats are rounded from those. */
    private static boolean agree(Term.Apply term, Elements wanted, Elements got) {
        ElementType type = term.type();
        boolean zerosTie = term.op() == ScalarOp.MAX_NUMBER || term.op() == ScalarOp.MIN_NUMBER;
        if (type.isFloat() && (Double.isNaN(wanted.get(0)) || (zerosTie && wanted.get(0) == 0))) {
            return Double.isNaN(wanted.get(0)) ? Double.isNaN(got.get(0)) : got.get(0) == 0;
        }
        long steps = term.op().accuracy() != ScalarOp.Accuracy.TRANSCENDENTAL || type == ElementType.F64
                ? 0
                : type.isHalf() ? 1 : 2;
        return Math.abs((double) (wanted.bits(0) - got.bits(0))) <= steps;
    }

    /** Linking would fail on a call of a library, and ptxas would warn of one. */
    @ParameterizedTest
    @EnumSource(names = {"SM_80", "GFX90A"})
    void theOldestArchitecturesNeedNoLibrary(Gpu gpu, @TempDir Path directory) throws IOException, ToolFailure {
        assertThat(GpuImages.listings(new GpuBatch(List.of(LAUNCH)).emit(gpu).code(), gpu, directory))
                .singleElement()
                .asString()
                .doesNotContain("call", "s_swappc");
    }
}
