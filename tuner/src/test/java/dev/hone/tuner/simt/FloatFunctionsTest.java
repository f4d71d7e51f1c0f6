package dev.hone.tuner.simt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Functions of floats across a block's threads, against Java's. */
class FloatFunctionsTest {
    private static final int THREADS = 256;
    private static final int COUNT = 64 * THREADS;
    private static final double[] SPECIAL = {Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, 0, 1, -1};

    /** The result may be {@code ulps} steps of its type from the rounded value. */
    private record Function(String text, int ulps, DoubleUnaryOperator exact) {}

    private static final List<Function> FUNCTIONS = List.of(
            new Function("al.exp2(v)", 4, v -> Math.pow(2, v)),
            new Function("al.log2(v)", 4, v -> Math.log(v) / Math.log(2)),
            new Function("al.exp(v)", 4, Math::exp),
            new Function("al.log(v)", 4, Math::log),
            new Function("al.tanh(v)", 4, Math::tanh),
            new Function("al.sqrt(al.abs(v))", 0, v -> Math.sqrt(Math.abs(v))),
            new Function("al.max(v, three)", 0, v -> v > 3 ? v : 3),
            new Function("al.min(three, -v)", 0, v -> -v < 3 ? -v : 3),
            new Function("v % three", 0, v -> v % 3),
            new Function("three / v", 0, v -> 3 / v),
            new Function("al.fma(v, three, -v)", 0, v -> Math.fma(v, 3, -v)));

    @ParameterizedTest
    @EnumSource(names = {"F16", "BF16", "F32", "F64"})
    void stayWithinTheirErrors(ElementType type) {
        Sketch sketch = new Sketch(Launches.geometry(COUNT / THREADS, THREADS))
                .with("x", TensorType.of(type, COUNT), index -> input(type, (int) index))
                .with("out", TensorType.of(type, FUNCTIONS.size(), COUNT), _ -> 0)
                .add("""
                        own = al.block_id(0) * %d + tid
                        v = x[own]
                        three = al.convert(3, al.%s)
                        """.formatted(THREADS, type));
        FUNCTIONS.forEach(each -> sketch.add("out[%d, own] = %s".formatted(FUNCTIONS.indexOf(each), each.text)));
        Sketch.Results results = sketch.run();

        double[] x = results.all("x");
        for (Function function : FUNCTIONS) {
            double[] actual = results.row("out", FUNCTIONS.indexOf(function));
            assertThat(IntStream.range(0, COUNT)
                            .filter(index -> steps(type, actual[index], function.exact.applyAsDouble(x[index]))
                                    > (type.isHalf() ? Math.min(1, function.ulps) : function.ulps))
                            .limit(3)
                            .mapToObj(index -> x[index] + " gives " + actual[index]))
                    .as(function.text)
                    .isEmpty();
        }
    }

    @Test
    void powersOfTwoAreExact() {
        Sketch.Results results = new Sketch(277)
                .with("out", TensorType.of(ElementType.F32, 2, 277), _ -> 0)
                .add("""
                        out[0, tid] = al.exp2(al.convert(tid - 149, al.f32))
                        out[1, tid] = al.log2(out[0, tid])
                        """)
                .run();
        assertThat(results.row("out", 0)).isEqualTo(Sketch.table(277, thread -> Math.scalb(1.0, thread - 149)));
        assertThat(results.row("out", 1)).isEqualTo(Sketch.table(277, thread -> thread - 149));
    }

    /** Evenly near zero, evenly past both ends of exp2's range, and then every exponent. */
    private static double input(ElementType type, int index) {
        double even = 2.0 * index / COUNT - 1;
        double exponents = type == ElementType.F64 ? 1080.1 : type == ElementType.F16 ? 26.1 : 152.1;
        if (index < SPECIAL.length) {
            return SPECIAL[index];
        }
        return switch (index % 3) {
            case 0 -> even * 3.1;
            case 1 -> even * exponents;
            default -> Math.pow(2, even * exponents);
        };
    }

    private static long steps(ElementType type, double actual, double exact) {
        double rounded = type.round(exact);
        if (actual == rounded || (Double.isNaN(actual) && Double.isNaN(rounded))) {
            return 0;
        }
        if (!Double.isFinite(actual) || !Double.isFinite(rounded) || (actual < 0) != (rounded < 0)) {
            return Long.MAX_VALUE;
        }
        Elements pair = Workshop.tensor(TensorType.of(type, 2), index -> Math.abs(index == 0 ? actual : rounded))
                .elements();
        return Math.abs(pair.bits(0) - pair.bits(1));
    }
}
