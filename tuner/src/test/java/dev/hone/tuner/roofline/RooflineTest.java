package dev.hone.tuner.roofline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.Cache;
import dev.hone.model.CpuDevice;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.results.Ceiling;
import dev.hone.results.DeviceKind;
import dev.hone.results.Workload;
import dev.hone.tuner.Workshop;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class RooflineTest {
    private static final Roofline ROOFLINE = new Roofline(
            new DeviceKind(new CpuDevice("cpu-test", "", "native", List.of(), 256, 16, 1 << 15, 1 << 20), 2),
            Map.of(Ceiling.F32, 100.0, Ceiling.LEVEL_2, 200.0, Ceiling.LEVEL_3, 50.0, Ceiling.MEMORY, 20.0));

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1024 | return matmul(x, x)
              64 | var unused = exp(x); return cast(cast(x, dtype=f16), dtype=f32) * 2
             128 | return x - broadcast(max(x, axis=1), axis=1, size=8)
             320 | var y = x; for i in 2..7 { y = y + x }; return y
              64 | if x[0, 0] > 0 { return x * x + x } else { return -x }
               0 | return transpose(x)
            """)
    void countsOperations(double expected, String body) {
        assertThat(Workloads.operations(Workshop.graph("func f(x: f32[8, 8]) -> f32[8, 8] { " + body + " }")))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            32   | t[n, 1] = x[0]
            64   | for i in 0..2 { t[i, n] = t[i, n] + x[0] }
            256  | t[n, 1] = x[0]; y = t[n]
            1024 | t[n, 1] = x[0]; y = sum(t, axis=0)
            1024 | t = t + 1
            """)
    void countsOnlyWhatIsTouchedOfATensorInPlace(long expected, String body) {
        String source = """
                func f(n: i64, x: f32[8, 8], over1: f32[4, 8, 8]) -> (f32[8, 8], f32[4, 8, 8]) {
                    var t, y = over1, x; %s; return y, t
                }""".formatted(body);
        assertThat(Workloads.bytes(Workshop.graph(source))).isEqualTo(8 + 256 + 256 + expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            64   | gather(t, ids)
            3200 | gather(t, ids) + sum(t)
            """)
    void countsOnlyTheRowsThatALookupTakes(long expected, String result) {
        String source = "func f(t: f32[100, 8], ids: i32[2]) -> f32[2, 8] { return %s }".formatted(result);
        assertThat(Workloads.bytes(Workshop.graph(source))).isEqualTo(8 + 64 + expected);
    }

    @ParameterizedTest
    @CsvSource({
        "9e6, 2000000, WARM, F32, 90000",
        "1000, 2000000, WARM, LEVEL_2, 10000",
        "1000, 2000000, COLD, MEMORY, 100000",
        "0, 4000000, WARM, LEVEL_3, 80000",
        "0, 100000000, WARM, MEMORY, 5000000"
    })
    void boundsAWorkloadByWhereItRunsFrom(double operations, long bytes, Cache cache, Ceiling ceiling, double nanos) {
        assertThat(ROOFLINE.bound(new Workload(operations, bytes, false), cache))
                .contains(new Roofline.Bound(ceiling, nanos));
    }

    @Test
    void hasNoBoundWithoutEveryCeiling() {
        assertThat(ROOFLINE.bound(new Workload(1, 1, true), Cache.WARM)).isEmpty();
    }

    /** One probe of each sort. No core does 1,000 operations or reads 1,000 bytes a nanosecond, unless work was optimized away. */
    @ParameterizedTest
    @EnumSource(names = {"F64", "MEMORY"})
    void aProbePassesItsCheckAndDoesItsWork(Ceiling ceiling) {
        Probe probe = Probe.of(ceiling, new DeviceKind(Workshop.TARGET.device(), 1));
        assertThat(Workshop.perform(probe.job(Workshop.TIMEOUT)))
                .singleElement()
                .isInstanceOfSatisfying(
                        Report.Trial.class,
                        trial -> assertThat(trial.outcome())
                                .isInstanceOfSatisfying(
                                        Outcome.Measured.class,
                                        measured ->
                                                assertThat(probe.rate(measured)).isStrictlyBetween(0.0, 1000.0)));
    }
}
