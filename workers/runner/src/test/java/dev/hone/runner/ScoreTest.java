package dev.hone.runner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.DoubleSupplier;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;

/** Scores simulated kernels on a simulated clock. Times are in microseconds. */
class ScoreTest {
    private int attempts;

    private static LongUnaryOperator kernel(DoubleSupplier micros) {
        return calls -> Math.round(calls * 1000 * micros.getAsDouble());
    }

    private Score score(DoubleSupplier candidate, DoubleSupplier baseline, double baselineScore) {
        attempts = 0;
        return Score.measure(
                        () -> {
                            attempts++;
                            return Optional.of(new Timer(
                                            List.of(kernel(candidate), kernel(baseline)),
                                            () -> 0,
                                            Duration.ofMillis(20),
                                            Request.TimingMode.TRIAL)
                                    .run());
                        },
                        1000 * baselineScore)
                .orElseThrow();
    }

    @Test
    void ordinaryDriftIsTakenOutInOneAttempt() {
        assertThat(score(() -> 225, () -> 150, 100).nanos()).isEqualTo(150_000);
        assertThat(attempts).isOne();
    }

    @Test
    void aBaselineThatStallsForAWholeAttemptMakesNoBest() {
        Score score = score(() -> 150, () -> attempts == 1 ? 4000 : 100, 100);
        assertThat(score.nanos()).isEqualTo(150_000);
        assertThat(score.isBaselineStale()).isFalse();
    }

    @Test
    void aBaselineThatIsSlowInEveryAttemptLendsNoLead() {
        assertThat(score(() -> 250, () -> 4000, 100).nanos()).isEqualTo(250_000);
        assertThat(attempts).isEqualTo(3);
        assertThat(score(() -> 100, () -> 350, 100).nanos()).isEqualTo(90_000);
        assertThat(score(() -> 50, () -> 350, 100).nanos()).isEqualTo(50_000);
    }

    @Test
    void aStallOfBothIsNotTakenForATie() {
        Score score = score(() -> attempts == 1 ? 4000 : 250, () -> attempts == 1 ? 4000 : 100, 100);
        assertThat(score.nanos()).isEqualTo(250_000);
        assertThat(score.timing().median()).isEqualTo(250_000);
    }

    @Test
    void aBaselinesStaleScoreIsNotBuiltIntoTheNext() {
        Score score = score(() -> 150, () -> 150, 1810);
        assertThat(attempts).isEqualTo(2);
        assertThat(score.isBaselineStale()).isTrue();
        assertThat(score.nanos()).isEqualTo(150_000);
    }

    @Test
    void aSlowerWorkerKeepsToTheScaleOnceItsRatioIsConfirmed() {
        Score score = score(() -> 270, () -> 300, 100);
        assertThat(attempts).isEqualTo(2);
        assertThat(score.isBaselineStale()).isFalse();
        assertThat(score.nanos()).isEqualTo(90_000);
    }

    @Test
    void ofAttemptsThatAllDisagreeTheMiddleOneCounts() {
        assertThat(score(() -> List.of(240, 900, 450).get(attempts - 1), () -> 300, 100)
                        .nanos())
                .isCloseTo(150_000, withinPercentage(0.01));
    }

    @Test
    void roundsThatContradictTheSamplesAreMeasuredAgainAndNeverCount() {
        Timing stalled = new Timing(Collections.nCopies(9, 150.0), List.of(150.0, 1810.0, 1810.0));
        Timing baseline = new Timing(Collections.nCopies(9, 100.0), Collections.nCopies(3, 100.0));
        Optional<Score> score = Score.measure(
                () -> {
                    attempts++;
                    return Optional.of(List.of(stalled, baseline));
                },
                100);
        assertThat(attempts).isEqualTo(3);
        assertThat(score.orElseThrow().nanos()).isEqualTo(150);
        assertThat(Timing.areSteady(List.of(baseline, stalled))).isFalse();
    }

    @Test
    void randomStallsLeaveEveryScoreNearItsSamples() {
        Random random = new Random(1);
        for (int trial = 0; trial < 500; trial++) {
            double odds = 0.4 * random.nextDouble();
            Score score = score(
                    () -> random.nextDouble() < odds ? 4150 : 150, () -> random.nextDouble() < odds ? 4140 : 140, 140);
            assertThat(score.nanos())
                    .as("trial %d", trial)
                    .isCloseTo(score.timing().median(), withinPercentage(100));
            assertThat(score.nanos()).as("trial %d", trial).isGreaterThan(140_000);
        }
    }
}
