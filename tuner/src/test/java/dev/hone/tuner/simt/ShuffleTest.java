package dev.hone.tuner.simt;

import static dev.hone.model.ElementType.F16;
import static dev.hone.model.ElementType.F64;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.frontend.simt.Geometry;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.function.IntBinaryOperator;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Shuffles, lane for lane. A block of 50 x 2 threads has one whole wave, and one that ends inside its second warp. */
class ShuffleTest {
    private static final int THREADS = 100;
    private static final Geometry GEOMETRY = Geometry.of(List.of(1L, 1L, 1L), List.of(50L, 2L, 1L));
    private static final int UNTOUCHED = -1;

    /** The position that is read comes from the thread's own position and the selector. */
    private record Call(String name, String selector, IntUnaryOperator selected, IntBinaryOperator position) {
        String text(String value, String width) {
            return "al.%s(%s, %s, %s)".formatted(name, value, selector, width);
        }

        int result(int thread, int width, IntPredicate active, IntUnaryOperator value) {
            int own = thread % 64 % width;
            int wanted = position.applyAsInt(own, selected.applyAsInt(thread));
            wanted = name.equals("shuffle") ? wanted % width : wanted;
            int source = thread - own + wanted;
            if (wanted < 0 || wanted >= width || source / 64 != thread / 64) {
                return value.applyAsInt(thread);
            }
            return source < THREADS && active.test(source) ? value.applyAsInt(source) : 0;
        }
    }

    private static final List<Call> CALLS = List.of(
            new Call("shuffle", "7 * tid + 3", thread -> 7 * thread + 3, (_, lane) -> lane),
            new Call("shuffle_up", "5", _ -> 5, (own, distance) -> own - distance),
            new Call("shuffle_down", "tid % 9", thread -> thread % 9, (own, distance) -> own + distance),
            new Call("shuffle_xor", "19", _ -> 19, (own, mask) -> own ^ mask),
            new Call("shuffle_xor", "33", _ -> 33, (own, mask) -> own ^ mask));

    /** A width of {@code given[0]} is known only at run time. */
    @ParameterizedTest
    @CsvSource({"32, 32", "64, 64", "24, 24", "given[0], 16"})
    void eachLaneReadsItsSourceIfThatIsActive(String text, int width) {
        Sketch sketch = new Sketch(GEOMETRY)
                .with("given", TensorType.of(I32, 1), _ -> width)
                .with("out", TensorType.of(I32, 4L * CALLS.size(), THREADS), _ -> UNTOUCHED)
                .add("if tid % 11 == 4:\n    return");
        for (int index = 0; index < CALLS.size(); index++) {
            sketch.add("""
                    out[ROW, tid] = CALL
                    if tid % 3 == 0:
                        out[ROW + 1, tid] = CALL
                    else:
                        out[ROW + 1, tid] = -CALL
                    for step in al.range(tid % 3):
                        out[ROW + 2 + step, tid] = STEPPED
                    """.replace("ROW", Integer.toString(4 * index))
                    .replace("CALL", CALLS.get(index).text("100 + tid", text))
                    .replace("STEPPED", CALLS.get(index).text("1000 * (step + 1) + tid", text)));
        }
        Sketch.Results results = sketch.run();

        IntPredicate running = thread -> thread % 11 != 4;
        for (int index = 0; index < CALLS.size(); index++) {
            Call call = CALLS.get(index);
            assertThat(results.row("out", 4 * index))
                    .as("%s after a return", call.name)
                    .isEqualTo(expected(call, width, running, 100));
            double[] first = expected(call, width, running.and(thread -> thread % 3 == 0), 100);
            double[] second = expected(call, width, running.and(thread -> thread % 3 != 0), 100);
            assertThat(results.row("out", 4 * index + 1))
                    .as("%s in both arms of a branch", call.name)
                    .isEqualTo(Sketch.table(
                            THREADS,
                            thread -> thread % 3 == 0 || !running.test(thread) ? first[thread] : 0 - second[thread]));
            for (int step : List.of(0, 1)) {
                assertThat(results.row("out", 4 * index + 2 + step))
                        .as("%s in iteration %d", call.name, step)
                        .isEqualTo(expected(call, width, running.and(thread -> step < thread % 3), 1000 * (step + 1)));
            }
        }
    }

    private static double[] expected(Call call, int width, IntPredicate active, int base) {
        return Sketch.table(
                THREADS,
                thread ->
                        active.test(thread) ? call.result(thread, width, active, source -> base + source) : UNTOUCHED);
    }

    @Test
    void valuesOfAnyWidthAndVectorsMoveWhole() {
        Sketch.Results results = new Sketch(64)
                .with("wide", TensorType.of(I64, 64), thread -> 0x1p40 * thread - thread)
                .with("real", TensorType.of(F64, 64), thread -> thread / 3.0)
                .with("halves", TensorType.of(F16, 64, 2), index -> index / 4.0)
                .add("""
                        wide[tid] = al.shuffle_xor(wide[tid], 63, 64)
                        real[tid] = al.shuffle_xor(real[tid], 31, 32)
                        halves[tid] = al.shuffle_xor(halves[tid], 1, 32)
                        """)
                .run();
        assertThat(results.all("wide")).isEqualTo(Sketch.table(64, thread -> (0x1p40 - 1) * (63 - thread)));
        assertThat(results.all("real")).isEqualTo(Sketch.table(64, thread -> (thread ^ 31) / 3.0));
        assertThat(results.all("halves")).isEqualTo(Sketch.table(128, index -> (index ^ 2) / 4.0));
    }

    @Test
    void aWidthThatNoWaveHasIsRefused() {
        assertThatThrownBy(() -> ofWidth("128").run())
                .hasMessageContaining("a shuffle's width must be from 1 to 64, and this one is 128");
        assertThat(ofWidth("out[tid]").fault())
                .contains("6: a shuffle's width must be from 1 to 64, and this one is 0");
    }

    private static Launches ofWidth(String width) {
        return new Sketch(32)
                .with("out", TensorType.of(I32, 32), _ -> 0)
                .add("out[tid] = al.shuffle(tid, 0, " + width + ")")
                .launch();
    }
}
