package dev.hone.codegen.simt.emulation;

import static dev.hone.codegen.simt.emulation.Replacement.WARP;
import static dev.hone.codegen.simt.emulation.Replacement.lane;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.DIVIDE;
import static dev.hone.frontend.scalar.ScalarOp.MAX_NUMBER;
import static dev.hone.frontend.scalar.ScalarOp.MULTIPLY;
import static dev.hone.frontend.scalar.ScalarOp.NEGATE;
import static dev.hone.frontend.scalar.ScalarOp.NOT_EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static dev.hone.model.ElementType.BOOL;
import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.F64;
import static dev.hone.model.ElementType.I64;
import static dev.hone.model.ElementType.U16;

import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.model.MatrixArithmetic;
import dev.hone.model.TensorMap;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Products that stay under way for as long as the hardware may let them. Each is computed at its start. Until its end
 * the sums are held negated, so reading them too early gives a wrong result. At its end the operands are read again,
 * and the launch fails if they have changed. All of a kernel's products have one width, and read one memory.
 */
final class WarpgroupProducts {
    private static final int THREADS = 4 * WARP;

    private final Optional<Instruction.Call> sample;
    private final Register underWay = new Register("under_way", BOOL);
    private final Register left = new Register("left", I64);
    private final Register right = new Register("right", I64);
    private final Register checksum = new Register("checksum", I64);

    /** The two elements that meet at some k, as f32. */
    private record Factors(Term left, Term right) {}

    WarpgroupProducts(SimtKernel kernel) {
        sample = Stream.of(Intrinsic.WGMMA_F16, Intrinsic.WGMMA_BF16)
                .flatMap(kernel::calls)
                .findFirst();
    }

    /** What the kernel must begin with. */
    List<Instruction> declarations() {
        return Stream.of(underWay, left, right, checksum)
                .filter(_ -> sample.isPresent())
                .<Instruction>map(register -> new Instruction.Declare(register, Term.of(register.type(), 0)))
                .toList();
    }

    /** The sums lie in local memory, so that a loop can take them one at a time. */
    void start(Replacement code, MatrixArithmetic arithmetic, FragmentPacking packing) {
        int count = code.resultCount();
        Memory sums = new Memory("sums", Memory.Space.LOCAL, (long) count * F32.bytes(), 16);
        Address all = new Address(sums, Term.of(I64, 0));
        requireUnchanged(code);
        code.store(all, code.operands());
        code.loop(count, index -> {
            Term row = code.variable(lane(THREADS)
                    .apply(DIVIDE, WARP)
                    .times(16)
                    .plus(lane(WARP).apply(DIVIDE, 4))
                    .plus(index.apply(AND, 2).times(4)));
            Term column = code.variable(
                    index.apply(AND, -4).times(2).plus(lane(4).times(2)).plus(index.apply(AND, 1)));
            Function<Term, Factors> factors = k -> new Factors(
                    factor(code, packing, code.address(), code.immediate(0), row, k),
                    factor(code, packing, code.source(), code.immediate(1), column, k));
            Address own = Address.of(sums, F32, index);
            Register sum = code.variable(settled(code.load(F32, own)));
            if (arithmetic instanceof MatrixArithmetic.Truncating truncating) {
                addTruncated(code, truncating, packing, sum, factors);
            } else {
                code.loop(TensorMap.PANEL, k -> {
                    Factors pair = factors.apply(k);
                    code.assign(sum, sum.plus(pair.left.apply(MULTIPLY, pair.right)));
                });
            }
            code.store(sum.apply(NEGATE), own);
        });
        code.assign(left, code.address().offset());
        code.assign(right, code.source().offset());
        code.assign(checksum, checksum(code));
        code.assign(underWay, Term.of(BOOL, 1));
        code.results(code.load(all, F32, count));
    }

    void await(Replacement code) {
        requireUnchanged(code);
        code.results(code.operands().stream().map(this::settled).toList());
        code.assign(underWay, Term.of(BOOL, 0));
    }

    private Term settled(Term sum) {
        return underWay.apply(SELECT, sum.apply(NEGATE), sum);
    }

    private static Term factor(
            Replacement code, FragmentPacking packing, Address start, long transposed, Term outer, Term k) {
        Address address =
                transposed == 0 ? Panels.element(code, start, outer, k) : Panels.element(code, start, k, outer);
        return code.variable(
                packing.unpack(code, List.of(code.load(U16, address))).getFirst());
    }

    /** Each group takes two passes: one finds the exponent that its terms are aligned to, and one adds them. */
    private static void addTruncated(
            Replacement code,
            MatrixArithmetic.Truncating arithmetic,
            FragmentPacking packing,
            Register sum,
            Function<Term, Factors> factors) {
        code.loop(TensorMap.PANEL / arithmetic.group(), group -> {
            BiConsumer<Register, Function<Factors, Term>> fold = (total, next) -> code.loop(
                    arithmetic.group(),
                    each -> code.assign(
                            total,
                            next.apply(factors.apply(
                                    group.times(arithmetic.group()).plus(each)))));
            Register largest = code.variable(TruncatedSum.power(sum, Float.MIN_NORMAL));
            fold.accept(
                    largest,
                    pair -> largest.apply(
                            MAX_NUMBER,
                            TruncatedSum.power(pair.left, packing.minNormal())
                                    .apply(MULTIPLY, TruncatedSum.power(pair.right, packing.minNormal()))));
            TruncatedSum aligned = TruncatedSum.alignedTo(code, largest, arithmetic.fractionBits());
            Register units = code.variable(aligned.units(sum.to(F64)));
            fold.accept(
                    units, pair -> units.plus(aligned.units(pair.left.to(F64).apply(MULTIPLY, pair.right.to(F64)))));
            code.assign(sum, aligned.result(units, F32));
        });
    }

    private void requireUnchanged(Replacement code) {
        code.when(
                underWay,
                () -> code.when(
                        checksum(code).apply(NOT_EQUAL, checksum),
                        () -> code.fail("race: shared memory was written while a warpgroup's product was reading it")));
    }

    /** Of the thread's share of the last product's operands. */
    private Term checksum(Replacement code) {
        Instruction.Call call = sample.orElseThrow();
        Register total = code.variable(Term.of(I64, 0));
        addWords(code, total, left, TensorMap.PANEL);
        addWords(code, total, right, 2L * call.results().size());
        return total;
    }

    private void addWords(Replacement code, Register total, Term start, long lines) {
        Memory memory = sample.orElseThrow().address().orElseThrow().memory();
        code.loop(lines * TensorMap.LINE_BYTES / Long.BYTES / THREADS, round -> {
            Term offset = round.times(THREADS).plus(lane(THREADS)).times(Long.BYTES);
            code.assign(total, total.times(31).plus(code.load(I64, new Address(memory, start.plus(offset)))));
        });
    }
}
