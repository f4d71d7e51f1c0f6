package dev.hone.codegen.simt.emulation;

import static dev.hone.codegen.simt.emulation.Replacement.WARP;
import static dev.hone.codegen.simt.emulation.Replacement.WAVE;
import static dev.hone.codegen.simt.emulation.Replacement.first;
import static dev.hone.codegen.simt.emulation.Replacement.lane;
import static dev.hone.frontend.scalar.ScalarOp.ABS;
import static dev.hone.frontend.scalar.ScalarOp.DIVIDE;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.MAX_NUMBER;
import static dev.hone.frontend.scalar.ScalarOp.MULTIPLY;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.F64;
import static dev.hone.model.ElementType.I64;

import com.google.common.collect.Lists;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.MatrixArithmetic;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * {@code A * B + C} over a warp or a wave. Each row of A and each column of B is spread over a few evenly spaced lanes,
 * so a lane finds its results in a loop over those, from the elements that all lanes have published.
 */
final class MatrixProduct {
    /** The results that one loop computes. */
    private static final int TILE = 4;

    private final Replacement code;
    private final boolean flushes;
    private final List<Replacement.Published> a;
    private final List<Replacement.Published> b;
    private final List<Term> c;

    /**
     * Where the factors of one result lie.
     *
     * @param row the first thread that holds part of its row of A
     * @param column the first thread that holds part of its column of B
     * @param partner for an element of B's fragment, the element of A's that it multiplies
     */
    private record Factors(Term row, Term column, IntUnaryOperator partner) {}

    /** The factors of each of a loop's results. A row or a column has {@code holders} lanes, which are {@code spacing} apart. */
    private record Tile(int holders, int spacing, IntFunction<Factors> factors) {}

    /** Gives a result's next value from its last and the product of two factors. */
    private interface Step {
        Term next(int result, Term last, Term product);
    }

    private MatrixProduct(Replacement code, FragmentPacking packing, boolean flushes, int wordsOfA, int wordsOfB) {
        this.code = code;
        this.flushes = flushes;
        List<Term> operands = code.operands();
        List<Term> elementsOfA = flushed(packing.unpack(code, operands.subList(0, wordsOfA)), packing.minNormal());
        List<Term> elementsOfB =
                flushed(packing.unpack(code, operands.subList(wordsOfA, wordsOfA + wordsOfB)), packing.minNormal());
        a = elementsOfA.stream().map(code::publish).toList();
        b = elementsOfB.stream().map(code::publish).toList();
        c = operands.subList(wordsOfA + wordsOfB, operands.size());
    }

    static void mma(
            Replacement code, MatrixArithmetic arithmetic, FragmentPacking packing, int wordsOfA, int wordsOfB) {
        MatrixProduct product = new MatrixProduct(code, packing, false, wordsOfA, wordsOfB);
        Tile tile = new Tile(
                4,
                1,
                result -> new Factors(
                        first(4),
                        first(WARP).plus(lane(4).times(8)).plus(4L * (result % 2)),
                        element -> element % 2 + 2 * (result / 2) + 4 * (element / 2)));
        code.results(
                arithmetic instanceof MatrixArithmetic.Truncating truncating
                        ? product.truncatedSums(tile, packing, truncating)
                        : product.sums(tile, product.c));
    }

    static void mfma16(Replacement code, MatrixArithmetic arithmetic, FragmentPacking packing) {
        MatrixProduct product = mfma(code, arithmetic, packing);
        code.results(product.mfmaTile(product.c, 16, first(WAVE)));
    }

    private static MatrixProduct mfma(Replacement code, MatrixArithmetic arithmetic, FragmentPacking packing) {
        return new MatrixProduct(code, packing, arithmetic instanceof MatrixArithmetic.Flushing, 2, 2);
    }

    /** The sums lie in local memory, so that a loop can take them a tile at a time. */
    static void mfma32(Replacement code, MatrixArithmetic arithmetic, FragmentPacking packing) {
        MatrixProduct product = mfma(code, arithmetic, packing);
        int count = product.c.size();
        Memory sums = new Memory("sums", Memory.Space.LOCAL, (long) count * F32.bytes(), 16);
        Term zero = Term.of(I64, 0);
        product.store(product.c, sums, zero);
        code.loop(count / TILE, tile -> {
            Term start = tile.times(TILE);
            Term firstRow = first(WAVE).plus(tile.times(2 * TILE));
            product.store(product.mfmaTile(product.load(TILE, sums, start), 32, firstRow), sums, start);
        });
        code.results(product.load(count, sums, zero));
    }

    private List<Term> mfmaTile(List<Term> initial, int size, Term firstRow) {
        Term row = firstRow.plus(lane(WAVE).apply(DIVIDE, size).times(TILE));
        Term column = first(WAVE).plus(lane(size));
        Tile tile = new Tile(WAVE / size, size, result -> new Factors(row.plus(result), column, element -> element));
        return flushed(sums(tile, flushed(initial, Float.MIN_NORMAL)), Float.MIN_NORMAL);
    }

    private List<Term> flushed(List<Term> values, double minNormal) {
        if (!flushes) {
            return values;
        }
        return values.stream()
                .map(code::variable)
                .map(value ->
                        value.apply(ABS).apply(LESS, Term.of(F32, minNormal)).apply(SELECT, Term.of(F32, 0), value))
                .toList();
    }

    private List<Term> sums(Tile tile, List<Term> initial) {
        return fold(
                tile,
                IntStream.range(0, b.size()).boxed().toList(),
                each(result -> initial.get(result).to(F32)),
                UnaryOperator.identity(),
                (_, sum, product) -> sum.plus(product));
    }

    /** Each group takes two passes: one finds the exponent that its terms are aligned to, and one adds them. */
    private List<Term> truncatedSums(Tile tile, FragmentPacking packing, MatrixArithmetic.Truncating arithmetic) {
        ElementType type = c.getFirst().type();
        double minSum = type == F32 ? Float.MIN_NORMAL : FragmentPacking.F16.minNormal();
        List<Term> sums = c;
        for (List<Integer> group :
                Lists.partition(IntStream.range(0, b.size()).boxed().toList(), arithmetic.group() / tile.holders)) {
            List<Term> before = sums;
            List<Term> largest = fold(
                    tile,
                    group,
                    each(result -> TruncatedSum.power(before.get(result).to(F32), minSum)),
                    factor -> code.variable(TruncatedSum.power(factor, packing.minNormal())),
                    (_, power, product) -> power.apply(MAX_NUMBER, product));
            List<TruncatedSum> aligned =
                    each(result -> TruncatedSum.alignedTo(code, largest.get(result), arithmetic.fractionBits()));
            List<Term> units = fold(
                    tile,
                    group,
                    each(result -> aligned.get(result).units(before.get(result).to(F64))),
                    factor -> factor.to(F64),
                    (result, sum, product) -> sum.plus(aligned.get(result).units(product)));
            sums = each(result -> aligned.get(result).result(units.get(result), type));
        }
        return sums;
    }

    private static <T> List<T> each(IntFunction<T> ofResult) {
        return IntStream.range(0, TILE).mapToObj(ofResult).toList();
    }

    /**
     * Folds each result's products into its initial value.
     *
     * @param elements which of B's fragment take part, in every holder
     * @param view what stands for a factor
     */
    private List<Term> fold(
            Tile tile, List<Integer> elements, List<Term> initial, UnaryOperator<Term> view, Step step) {
        List<Register> results = initial.stream().map(code::variable).toList();
        code.loop(tile.holders, holder -> {
            Map<Map.Entry<Replacement.Published, Term>, Term> loaded = new HashMap<>();
            BiFunction<Replacement.Published, Term, Term> read = (values, thread) -> loaded.computeIfAbsent(
                    Map.entry(values, thread),
                    _ -> view.apply(code.read(values, thread.plus(holder.times(tile.spacing)))));
            for (int result = 0; result < TILE; result++) {
                Factors where = tile.factors.apply(result);
                Term value = results.get(result);
                for (int element : elements) {
                    Term left = read.apply(a.get(where.partner().applyAsInt(element)), where.row());
                    value = step.next(result, value, left.apply(MULTIPLY, read.apply(b.get(element), where.column())));
                }
                code.assign(results.get(result), value);
            }
        });
        return List.copyOf(results);
    }

    private List<Term> load(int count, Memory sums, Term start) {
        return IntStream.range(0, count)
                .mapToObj(index -> code.load(F32, Address.of(sums, F32, start.plus(index))))
                .toList();
    }

    private void store(List<Term> values, Memory sums, Term start) {
        for (int index = 0; index < values.size(); index++) {
            code.store(values.get(index), Address.of(sums, F32, start.plus(index)));
        }
    }
}
