package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.controlflow.Signatures;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Code;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.Outcome;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.node.toolchain.GpuCompiler;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.runner.Reply;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.driver.DriverDouble;
import dev.hone.tuner.program.TensorProgram;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Results that are written over parameters, against values worked out by hand. */
class InPlaceTest {
    private static final TensorType MATRIX = TensorType.of(ElementType.F32, 2, 2);

    private static final String CACHES = """
            func store(part: f32[4, 512, 8], at: i32, row: f32[8]) -> f32[4, 512, 8] {
                for head in 0..4 { if at >= 0 { part[head, at] = row } }
                return part
            }
            func attend(part: f32[4, 512, 8], at: i32, row: f32[8], heads: i64) -> (f32[8], f32[4, 512, 8]) {
                part[0] = put(part[0], at, row)
                for head in 0..heads { row = row + max(part[head], axis=0) }
                return row, part
            }
            func put(rows: f32[512, 8], at: i32, row: f32[8]) -> f32[512, 8] {
                rows[at] = row
                return rows
            }
            func f(over1: f32[20, 4, 512, 8], over2: bf16[20, 512, 8], x: f32[8], at: i32, n: i64)
                    -> (f32[8], f32[20, 4, 512, 8], bf16[20, 512, 8]) {
                var c, h = over1, over2
                %s
                return x, c, h
            }""";

    @Test
    void aCallSeesOldAndNewValuesAsIfNothingWereOverwritten() throws ToolFailure {
        String source = """
                func f(over2: f32[2, 2], over0: f32[2, 2], over3: f32[2, 2], at: i64)
                        -> (f32[2, 2], f32[2, 2], f32[2, 2], f32[2, 2]) {
                    var t = over0
                    t[at] = over2[0]
                    return t, t - over0, transpose(over2), over3
                }""";
        assertThat(run(source, matrix(1), matrix(10), matrix(100), index(1))).allSatisfy(ran -> {
            assertThat(ran.status()).isZero();
            assertThat(ran.outputs())
                    .map(Workshop::values)
                    .containsExactly(
                            new double[] {1, 3, 2, 4},
                            new double[] {10, 20, 1, 2},
                            new double[] {100, 200, 300, 400},
                            new double[] {0, 0, -29, -38});
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a[at] = 8",
                "a[1] = gather(b[0], iota([2], 0) * at)",
                "a[1] = cast(8 / (iota([2], 0) * 2 - at), dtype=f32)"
            })
    void nothingIsWrittenFromAFailedCheckOn(String failing) throws ToolFailure {
        String source = """
                func f(over0: f32[2, 2], over1: f32[2, 2], over2: f32[2, 2], at: i64)
                        -> (f32[2, 2], f32[2, 2], f32[2, 2]) {
                    var a, b = over0, over1
                    a[0] = 7
                    %s
                    b[0] = 9
                    return a, b, over2 + 1
                }""".formatted(failing);
        assertThat(run(source, matrix(1), matrix(10), matrix(100), index(2))).allSatisfy(ran -> {
            assertThat(ran.status()).isPositive();
            assertThat(ran.outputs())
                    .map(Workshop::values)
                    .containsExactly(
                            new double[] {7, 7, 3, 4}, new double[] {10, 20, 30, 40}, new double[] {100, 200, 300, 400
                            });
        });
    }

    /** 257 is no bf16, so the sum shows whether the row was rounded before it was read back. */
    @Test
    void aHalfIsRoundedOnlyByACastAndInTheResult() throws ToolFailure {
        String source = """
                func f(over0: bf16[2, 1], over1: bf16[2, 1]) -> (bf16[2, 1], bf16[2, 1], f32, f32) {
                    var a, b = over0, over1
                    a[0] = a[0] + 1
                    b[0] = cast(b[0] + 1, dtype=bf16)
                    return a, b, sum(cast(a, dtype=f32)), sum(cast(b, dtype=f32))
                }""";
        Tensor halves = Workshop.tensor(TensorType.of(ElementType.BF16, 2, 1), _ -> 256);
        assertThat(run(source, halves, halves))
                .allSatisfy(ran -> assertThat(ran.outputs())
                        .map(Workshop::values)
                        .containsExactly(
                                new double[] {256, 256}, new double[] {256, 256}, new double[] {513}, new double[] {512
                                }));
    }

    /** A copy of one layer of either cache would take more scratch memory than is allowed here. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "c[n, 1, at] = x; h[n, at] = cast(x, dtype=bf16) * 3",
                "for l in 0..20 { c[l, 1, at] = x; x = x + sum(c[l, 1], axis=0) }",
                "for l in 0..n { h[l, at] = cast(x, dtype=bf16); x = max(cast(h[l], dtype=f32), axis=0) }",
                "if n > 3 { c[0, 0, at] = x } else if n > 2 { return -x, c, h } else { c[1, 0, at] = c[0, 0, at] }",
                "for l in 0..n { c[l, 0, at] = x; if l == 3 { c[0, 1, at] = x; return x, c, h } }",
                "var old = c[n, 0, at]; c[n, 0, at] = x; x = old",
                "for l in 0..n { c[l] = store(c[l], at, x) }",
                "c[at] = store(c[at], at, x)",
                "for l in 0..n { x, c[l] = attend(c[l], at, x, n) }",
                "x, c[0] = attend(c[0], at, x, n); x, c[1] = attend(c[1], at, x, n)",
                "c = c * 0.5 + x[0]; h = h + h"
            })
    void needsNoCopyOfALayer(String statements) {
        Graph graph = Workshop.graph(CACHES.formatted(statements));
        assertThat(new TensorProgram(graph).warnings()).isEmpty();
        assertThat(List.of(new CpuScheduler(graph, Workshop.CPU, 1), new GpuScheduler(graph, Gpu.SM_90)))
                .allSatisfy(
                        schedules -> assertThat(schedules.emit(Map.of()).code().scratchBytes())
                                .isLessThan(512 * 8 * 2));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            c[0, 0, at] = x; x = over1[0, 0, at]                                 | over1 | its old value is still needed
            h[0, at] = h[1, at] * 3; x = cast(h[0, n], dtype=f32)                | over2 | `cast(..., dtype=bf16)`
            for l in 0..n { c[l, 0, at] = x }; x = over1[0, 0, at]               | over1 | its old value is needed after a loop
            """)
    void warnsOfAWholeCopy(String statements, String parameter, String advice) {
        assertThat(new TensorProgram(Workshop.graph(CACHES.formatted(statements))).warnings())
                .singleElement()
                .asString()
                .contains("test.tensor:17:", "`" + parameter + "` is in place, but each call copies all of it", advice);
    }

    /** Beside the elements that stay as they are, this row is smaller than a rounding error. */
    @Test
    void aSmallRowIsJudgedByItsOwnSize() {
        String source =
                "func f(over0: f32[64, 128], x: f32[128]) -> f32[64, 128] { over0[3] = tanh(x) * %s; return over0 }";
        Graph right = Workshop.graph(source.formatted("1e-9"));
        List<Outcome> outcomes = Workshop.trials(
                Workshop.problem(right),
                List.of(Workshop.scheduled(right), Workshop.scheduled(Workshop.graph(source.formatted("1.001e-9")))));
        assertThat(outcomes.getFirst()).isInstanceOf(Outcome.Measured.class);
        assertThat(outcomes.getLast()).asString().contains("over0[3, 0] is", "128 of 8192 elements are wrong");
    }

    /** On a CPU with a schedule and without, and as PTX. */
    private static List<DriverDouble.Ran> run(String source, Tensor... inputs) throws ToolFailure {
        Graph graph = Workshop.graph(source);
        Signature signature = Signatures.of(graph);
        List<DriverDouble.Ran> runs = new ArrayList<>();
        for (Map<String, String> configuration : List.of(Map.<String, String>of(), CpuScheduler.UNSCHEDULED)) {
            Code code =
                    new CpuScheduler(graph, Workshop.CPU, 2).emit(configuration).code();
            Reply.Ran ran = (Reply.Ran) Workshop.MACHINE.attempt(code, signature, List.of(inputs), List.of(), _ -> {});
            runs.add(new DriverDouble.Ran(ran.outputs(), ran.status()));
        }
        Code code = new GpuScheduler(graph, Gpu.SM_90).emit(Map.of()).code();
        runs.add(DriverDouble.run(
                new GpuCompiler(Workshop.TOOLCHAIN, Gpu.SM_90).assembly(code), code, signature, List.of(inputs)));
        return runs;
    }

    private static Tensor matrix(double unit) {
        return Workshop.tensor(MATRIX, index -> unit * (double) (index + 1));
    }

    private static Tensor index(long value) {
        return Workshop.tensor(TensorType.of(ElementType.I64), _ -> (double) value);
    }
}
