package dev.hone.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SeedsTest {
    private final Properties given = (Properties) System.getProperties().clone();

    @AfterEach
    void restoreProperties() {
        System.setProperties(given);
    }

    @Test
    void aFailureNamesTheOptionsThatRepeatIt() {
        List<Long> drawn = new ArrayList<>();
        Seeds.Trial trial = (seed, random) -> {
            drawn.add(random.nextLong());
            assertThat(seed).isNotEqualTo(42);
        };
        System.setProperty("hone.seed", "40");
        System.clearProperty("hone.trials");
        assertThatThrownBy(() -> Seeds.forEach(5, trial))
                .hasMessageStartingWith(
                        "repeat with -Dtest=SeedsTest#aFailureNamesTheOptionsThatRepeatIt -Dhone.seed=42 -Dhone.trials=1");
        assertThat(drawn).hasSize(3).doesNotHaveDuplicates();

        System.setProperty("hone.seed", "41");
        System.setProperty("hone.trials", "1");
        Seeds.forEach(5, trial);
        assertThat(drawn).hasSize(4).endsWith(drawn.get(1));
    }
}
