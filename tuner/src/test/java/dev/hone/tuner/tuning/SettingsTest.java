package dev.hone.tuner.tuning;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.schedule.Tunable;
import dev.hone.model.Cache;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.search.Search;
import dev.hone.tuner.search.Space;
import dev.hone.tuner.search.Strategy;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The strategy and the number of trials that a space gets. */
class SettingsTest {
    @Test
    void underABudgetALargeSpaceIsSearchedAndNotWalked() {
        List<String> values = List.of("1", "2", "3");
        Space space = new Space(
                List.of(new Configuration(new LinkedHashMap<>())),
                IntStream.range(0, 10)
                        .mapToObj(knob -> new Tunable("k." + knob, values))
                        .toList());
        Profile profile = new Profile(
                OptionalInt.empty(),
                Optional.of(Duration.ofSeconds(9)),
                2,
                Workshop.TIME,
                Workshop.TIME,
                Workshop.TIMEOUT);
        Search search = new Settings(profile, Strategy.AUTO, 0, false, Cache.WARM).search(space);
        assertThat(Stream.generate(search::propose).limit(12).flatMap(Optional::stream))
                .anyMatch(proposal -> !proposal.values().get("k.9").equals("1"));
    }

    @Test
    void theDefaultNumberOfTrialsGrowsWithTheUsersOwnValues() {
        Space space = new Space(
                IntStream.range(0, 100)
                        .mapToObj(block -> new Configuration(new LinkedHashMap<>(Map.of("BLOCK", "" + block))))
                        .toList(),
                List.of());
        assertThat(new Settings(Profile.defaults(), Strategy.AUTO, 0, true, Cache.WARM).trials(space))
                .isGreaterThan(100);
        assertThat(new Settings(Profile.defaults(), Strategy.AUTO, 0, false, Cache.WARM).trials(space))
                .isEqualTo(32);
    }
}
