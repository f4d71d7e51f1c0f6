package dev.hone.tuner.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.source.Suggestions;
import dev.hone.model.HoneException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import org.apache.commons.io.function.Uncheck;

/**
 * How much effort a run spends.
 *
 * @param trials the most candidates for one shape
 * @param budget the time for the whole run
 * @param finalists how many of a shape's best candidates are measured again
 * @param trialTime how long one candidate is timed
 * @param finalsTime how long one shape's finalists are timed
 * @param timeout the limit on any single run of the reference
 */
public record Profile(
        OptionalInt trials,
        Optional<Duration> budget,
        int finalists,
        Duration trialTime,
        Duration finalsTime,
        Duration timeout) {
    private static final List<String> BUILT_IN = List.of("quick", "thorough");
    private static final List<String> KEYS =
            List.of("trials", "budget", "finalists", "trial_time", "finals_time", "timeout");

    public static Profile defaults() {
        return new Profile(
                OptionalInt.of(32),
                Optional.empty(),
                6,
                Duration.ofMillis(20),
                Duration.ofMillis(400),
                Duration.ofMinutes(2));
    }

    /** This effort, with a number of trials and no budget. */
    public Profile withTrials(int count) {
        return new Profile(OptionalInt.of(count), Optional.empty(), finalists, trialTime, finalsTime, timeout);
    }

    public static Profile load(String nameOrFile) {
        Setting root = Setting.parse(source(nameOrFile));
        ErrorCollector errors = new ErrorCollector();
        root.table().values().stream()
                .filter(setting -> !KEYS.contains(setting.key()))
                .forEach(setting -> errors.add(setting.unknownKey(KEYS)));
        Function<String, Optional<Integer>> counts =
                key -> root.find(key).flatMap(setting -> errors.attempt(() -> count(setting)));
        Function<String, Optional<Duration>> durations =
                key -> root.find(key).flatMap(setting -> errors.attempt(() -> duration(setting)));
        Profile defaults = defaults();
        Optional<Duration> budget = durations.apply("budget");
        Profile profile = new Profile(
                counts.apply("trials")
                        .map(OptionalInt::of)
                        .orElse(budget.isPresent() ? OptionalInt.empty() : defaults.trials),
                budget,
                counts.apply("finalists").orElse(defaults.finalists),
                durations.apply("trial_time").orElse(defaults.trialTime),
                durations.apply("finals_time").orElse(defaults.finalsTime),
                durations.apply("timeout").orElse(defaults.timeout));
        errors.throwIfAny();
        return profile;
    }

    private static Source source(String nameOrFile) {
        if (BUILT_IN.contains(nameOrFile)) {
            String file = nameOrFile + ".toml";
            return new Source(
                    file, Uncheck.apply(Resources::toString, Resources.getResource(Profile.class, file), UTF_8));
        }
        if (!Files.exists(Path.of(nameOrFile))) {
            throw HoneException.usage("`%s` is neither a file nor a built-in profile; %s"
                    .formatted(nameOrFile, Suggestions.hint(nameOrFile, BUILT_IN)));
        }
        return Source.read(Path.of(nameOrFile));
    }

    private static int count(Setting setting) {
        long count = setting.integer();
        if (count < 1 || count > Integer.MAX_VALUE) {
            throw setting.error("`%s` must be from 1 to %d".formatted(setting.key(), Integer.MAX_VALUE));
        }
        return (int) count;
    }

    private static Duration duration(Setting setting) {
        try {
            return setting.value() instanceof Number
                    ? Durations.ofSeconds(setting.number())
                    : Durations.parse(setting.string());
        } catch (IllegalArgumentException e) {
            throw setting.error(String.valueOf(e.getMessage()));
        }
    }
}
