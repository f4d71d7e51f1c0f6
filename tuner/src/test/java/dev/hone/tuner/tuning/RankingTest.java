package dev.hone.tuner.tuning;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableMap;
import dev.hone.model.Interval;
import dev.hone.results.Winner;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RankingTest {
    private final Random random = new Random(3);

    /** The machine slows to half its speed over the final, which falls on all finalists alike. */
    private List<Double> drifting(double nanos, double noise) {
        return IntStream.range(0, 90)
                .mapToObj(round -> nanos * (1 + round / 90.0) * Math.exp(noise * random.nextGaussian()))
                .toList();
    }

    private static Ranking of(Map<String, List<Double>> rounds, String incumbent) {
        return Ranking.of(rounds, Optional.ofNullable(incumbent), Comparator.naturalOrder());
    }

    @Test
    void aSmallSteadyLeadWinsThroughDrift() {
        Ranking ranking = of(ImmutableMap.of("a", drifting(103, 0.01), "b", drifting(100, 0.01)), "a");
        assertThat(ranking.winner()).isEqualTo("b");
        assertThat(ranking.ties()).isEmpty();
        assertThat(ranking.warnings()).isEmpty();
    }

    @Test
    void noiseDoesNotPickAmongEquals() {
        for (int run = 0; run < 100; run++) {
            Ranking ranking = of(
                    ImmutableMap.of(
                            "c", drifting(100, 0.01),
                            "b", drifting(100, 0.01),
                            "a", drifting(110, 0.01),
                            "d", drifting(100, 0.01)),
                    null);
            assertThat(ranking.winner()).isEqualTo("b");
            assertThat(ranking.ties()).containsExactly("c", "d");
        }
    }

    @Test
    void theStoredWinnerStaysThroughATie() {
        assertThat(of(ImmutableMap.of("a", drifting(100, 0), "z", drifting(100.5, 0)), "z")
                        .winner())
                .isEqualTo("z");
    }

    @Test
    void theRuleThatDecidedIsKnown() {
        Map<String, List<Double>> rounds = ImmutableMap.of("a", drifting(100.5, 0), "z", drifting(100, 0));
        assertThat(of(rounds, null).rule()).isEqualTo(Winner.Rule.SIMPLEST);
        assertThat(of(rounds, "a").rule()).isEqualTo(Winner.Rule.STORED);
        assertThat(of(rounds, "z").rule()).isEqualTo(Winner.Rule.FASTEST);
    }

    @Test
    void theStoredWinnerGivesWayOnlyToOneThatBeatsIt() {
        assertThat(of(ImmutableMap.of("a", drifting(100.9, 0), "b", drifting(100, 0), "z", drifting(101.2, 0)), "z")
                        .winner())
                .isEqualTo("b");
    }

    @Test
    void aNoisyMachineGetsAWarningUnlessTheLeadIsClearEvenSo() {
        assertThat(of(ImmutableMap.of("a", drifting(100, 0.3), "b", drifting(102, 0.3)), null)
                        .warnings())
                .singleElement()
                .asString()
                .contains("too noisy to decide");
        assertThat(of(ImmutableMap.of("a", drifting(100, 0.3), "b", drifting(300, 0.3)), null)
                        .warnings())
                .isEmpty();
    }

    @Test
    void aClearLeadOnABusyMachineGetsAWarningIfThereWasAChoice() {
        List<Double> swinging = IntStream.range(0, 90)
                .mapToObj(round -> round < 45 ? 100.0 : 300.0)
                .toList();
        Ranking ranking = of(ImmutableMap.of("a", swinging, "b", drifting(4000, 0)), null);
        assertThat(ranking.isNoisy()).isTrue();
        assertThat(ranking.warnings()).singleElement().asString().contains("varied 3.0-fold");
        assertThat(of(Map.of("a", swinging), null).warnings()).isEmpty();
    }

    @Test
    void theIntervalHoldsTheTrueMedianAsOftenAsItSays() {
        long held = IntStream.range(0, 4000)
                .filter(_ -> {
                    List<Double> rounds = random.doubles(27)
                            .mapToObj(draw -> 100 * Math.pow(draw / (1 - draw), 0.1))
                            .toList();
                    Interval time = of(Map.of("a", rounds), null).time();
                    return time.low() <= 100 && 100 <= time.high();
                })
                .count();
        assertThat(held / 4000.0).isBetween(0.95, 0.975);
    }
}
