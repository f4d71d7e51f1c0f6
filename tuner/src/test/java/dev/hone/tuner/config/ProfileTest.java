package dev.hone.tuner.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProfileTest {
    @TempDir
    Path directory;

    @Test
    void builtInProfilesComeFromTheJar() {
        assertThat(Profile.load("quick").trials()).hasValue(8);
        assertThat(Profile.load("thorough").finalsTime()).isEqualTo(Duration.ofSeconds(2));
        assertThatThrownBy(() -> Profile.load("quik")).hasMessageContaining("did you mean `quick`?");
    }

    @Test
    void missingKeysTakeTheDefaultsButABudgetLiftsTheTrialLimit() throws IOException {
        assertThat(load("")).isEqualTo(Profile.defaults());
        assertThat(load("budget = 90").budget()).hasValue(Duration.ofSeconds(90));
        assertThat(load("budget = '2m'").trials()).isEmpty();
        assertThat(load("budget = '2m'\ntrials = 5").trials()).hasValue(5);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            trails = 3         | 1:1: unknown key `trails`
            trials = 0         | 1:10: `trials` must be from 1 to
            finalists = 1.5    | 1:13: expected an integer for `finalists`, found 1.5
            timeout = "soon"   | 1:11: `soon` is not a duration
            trial_time = -1    | 1:14: a duration must be more than zero
            budget = 90s       | invalid TOML
            """)
    void refusesBadProfiles(String text, String message) {
        assertThatThrownBy(() -> load(text)).hasMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource({"90s, 90000", "500ms, 500", "2m, 120000", "1.5h, 5400000", "1m30s, 90000", "90, 90000", "2 min, 120000"
    })
    void parsesDurations(String text, long milliseconds) {
        assertThat(Durations.parse(text)).isEqualTo(Duration.ofMillis(milliseconds));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "s", "-5s", "0", "1m30", "1,5h", "3 days", "99999999999999999999h"})
    void refusesOtherDurations(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Durations.parse(text))
                .withMessageContaining("duration");
    }

    private Profile load(String text) throws IOException {
        return Profile.load(
                Files.writeString(directory.resolve("profile.toml"), text).toString());
    }
}
