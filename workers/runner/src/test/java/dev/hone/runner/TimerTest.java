package dev.hone.runner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.time.Duration;
import java.util.List;
import java.util.function.LongToDoubleFunction;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Times simulated kernels on a simulated clock. */
class TimerTest {
    private static final Duration TIME = Duration.ofMillis(30);

    private long now;

    /** Each call takes what the function gives for the present time, and each reading of the clock has a cost. */
    private LongUnaryOperator kernel(long overhead, LongToDoubleFunction nanosAt) {
        return calls -> {
            long taken = overhead + Math.round(calls * nanosAt.applyAsDouble(now));
            now += taken;
            return taken;
        };
    }

    @Test
    void warmsUpUntilTimingsSettle() {
        LongUnaryOperator slowAtFirst = kernel(0, time -> 1000 * Math.max(1, 5 - time / 15e6));
        Timing timing = new Timer(List.of(slowAtFirst), () -> 0, TIME, Request.TimingMode.TRIAL)
                .run()
                .getFirst();
        assertThat(timing.samples()).containsOnly(1000.0);
    }

    @Test
    void callOverheadDoesNotDecideBetweenTinyKernels() {
        List<Timing> timings = new Timer(
                        List.of(kernel(200, _ -> 4), kernel(20, _ -> 5)), () -> 0, TIME, Request.TimingMode.FINAL)
                .run();
        assertThat(timings.get(0).median()).isCloseTo(4, withinPercentage(1));
        assertThat(timings.get(1).median()).isCloseTo(5, withinPercentage(1));
    }

    @Test
    void restoringBuffersUsesUpTimeButIsInNoSample() {
        long[] restoring = {0};
        LongUnaryOperator tiny = calls -> {
            restoring[0] += calls * 5_000_000;
            return calls * 10;
        };
        Timing timing = new Timer(List.of(tiny), () -> restoring[0], TIME, Request.TimingMode.TRIAL)
                .run()
                .getFirst();
        assertThat(timing.samples()).containsOnly(10.0);
        assertThat(restoring[0]).isLessThan(3 * TIME.toNanos());
    }

    @Test
    void driftFallsOnBothAlike() {
        LongToDoubleFunction drift = time -> 1 + time / 20e6;
        List<Timing> timings = new Timer(
                        List.of(
                                kernel(0, time -> 1100 * drift.applyAsDouble(time)),
                                kernel(0, time -> 1000 * drift.applyAsDouble(time))),
                        () -> 0,
                        TIME,
                        Request.TimingMode.FINAL)
                .run();
        assertThat(timings.get(0).ratioTo(timings.get(1))).isCloseTo(1.1, withinPercentage(3));
    }

    @Test
    void wakingThreadsAfterTheOtherKernelIsInNoSample() {
        long[] lastEnd = {0};
        LongUnaryOperator threaded = calls -> {
            long waking = now == lastEnd[0] ? 0 : 6_000_000;
            long taken = kernel(waking, _ -> 50_000).applyAsLong(calls);
            lastEnd[0] = now;
            return taken;
        };
        List<Timing> timings =
                new Timer(List.of(threaded, kernel(0, _ -> 100_000)), () -> 0, TIME, Request.TimingMode.TRIAL).run();
        assertThat(timings.getFirst().samples()).containsOnly(50_000.0);
    }

    @Test
    void aStallInTheFirstRoundsDropsNoKernel() {
        LongUnaryOperator stalled = kernel(0, time -> time > 7e6 && time < 48e6 ? 6_000_000 : 50_000);
        List<Timing> timings =
                new Timer(List.of(stalled, kernel(0, _ -> 100_000)), () -> 0, TIME, Request.TimingMode.TRIAL).run();
        assertThat(timings.get(0).rounds().getFirst()).isEqualTo(6_000_000);
        assertThat(timings.get(0).ratioTo(timings.get(1))).isEqualTo(0.5);
    }

    @Test
    void oneStalledSampleDropsNoKernel() {
        int[] calls = {0};
        LongUnaryOperator stalled = kernel(0, _ -> calls[0]++ < 4 ? 8_000_000 : 50_000);
        List<Timing> timings =
                new Timer(List.of(stalled, kernel(0, _ -> 100_000)), () -> 0, TIME, Request.TimingMode.TRIAL).run();
        assertThat(timings.getFirst().rounds().getFirst()).isEqualTo(8_000_000);
        assertThat(timings.getFirst().ratioTo(timings.getLast())).isEqualTo(0.5);
    }

    @Test
    void aKernelThatLosesOnlyInSomeRoundsGetsItsFullTime() {
        int[] samples = {0};
        // A sample fills a block, so there is one in each round.
        LongUnaryOperator uneven = kernel(0, _ -> samples[0]++ % 5 < 3 ? 1_200_000 : 1_050_000);
        LongUnaryOperator baseline = kernel(0, time -> time < 7e6 ? 1_000_000 : 1_040_000);
        List<Timing> timings = new Timer(List.of(uneven, baseline), () -> 0, TIME, Request.TimingMode.TRIAL).run();
        assertThat(timings.getFirst().rounds()).hasSizeGreaterThan(12);
    }

    @Test
    void aKernelThatBeatsItsBaselineButNotTheBestIsStoppedEarly() {
        List<Timing> timings = new Timer(
                        List.of(kernel(0, _ -> 980), kernel(0, _ -> 1000)),
                        () -> 0,
                        TIME,
                        new Request.TimingMode.Trial(0.92))
                .run();
        assertThat(timings.getFirst().rounds()).hasSize(5);
    }

    /** Stalls come in runs of two calls, each of which outlasts a block, and hit most rounds of the first kernel. */
    @Test
    void stallsThatFillMostRoundsDoNotDecideTheRatio() {
        long[] lastEnd = {0};
        int[] turns = {0};
        int[] stalls = {0};
        LongUnaryOperator stalling = calls -> {
            if (now != lastEnd[0] && turns[0]++ % 3 != 0) {
                stalls[0] = 2;
            }
            long taken = kernel(stalls[0]-- > 0 ? 4_000_000 : 0, _ -> 150_000).applyAsLong(calls);
            lastEnd[0] = now;
            return taken;
        };
        List<Timing> timings =
                new Timer(List.of(stalling, kernel(0, _ -> 150_000)), () -> 0, TIME, Request.TimingMode.FINAL).run();
        assertThat(timings.getFirst().samples()).contains(4_150_000.0);
        assertThat(timings.getFirst().rounds()).containsOnly(150_000.0);
    }

    @ParameterizedTest
    @CsvSource({"500000, 0.06", "8000000, 0.11", "1000000000, 2.06"})
    void aSlowDefaultNeitherStretchesTheFinalNorTakesTheOthersRounds(double slow, double seconds) {
        List<Timing> timings = new Timer(
                        List.of(kernel(0, _ -> 100_000), kernel(0, _ -> 102_000), kernel(0, _ -> slow)),
                        () -> 0,
                        TIME,
                        Request.TimingMode.FINAL)
                .run();
        assertThat(now / 1e9).isLessThan(seconds);
        assertThat(timings.getFirst().samples()).hasSizeGreaterThan(80);
        assertThat(timings.getLast().rounds()).hasSameSizeAs(timings.getFirst().rounds());
        assertThat(timings.getLast().ratioTo(timings.getFirst())).isEqualTo(slow / 100_000);
    }

    @Test
    void aFinalistThatWasStalledAtFirstComesBack() {
        LongUnaryOperator stalled = kernel(0, time -> time < 150e6 ? 4_000_000 : 90_000);
        List<Timing> timings = new Timer(
                        List.of(stalled, kernel(0, _ -> 100_000)),
                        () -> 0,
                        Duration.ofMillis(400),
                        Request.TimingMode.FINAL)
                .run();
        assertThat(timings.getFirst().rounds().getFirst()).isEqualTo(4_000_000);
        assertThat(timings.getFirst().ratioTo(timings.getLast())).isEqualTo(0.9);
    }

    @ParameterizedTest
    @CsvSource({"5000, 1", "1500, 3", "1100, 5", "1020, 15", "900, 30"})
    void spendsRoundsOnlyWhereTheyCanMatter(double challenger, int rounds) {
        List<Timing> timings = new Timer(
                        List.of(kernel(0, _ -> challenger), kernel(0, _ -> 1000)),
                        () -> 0,
                        TIME,
                        Request.TimingMode.TRIAL)
                .run();
        assertThat(timings.getFirst().rounds().size()).isCloseTo(rounds, withinPercentage(10));
    }
}
