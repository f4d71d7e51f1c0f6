package dev.hone.tuner.config;

import dev.hone.model.HoneException;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lengths of time as people type them. */
public final class Durations {
    private static final String NUMBER = "(\\d+\\.?\\d*+|\\.\\d+)";
    private static final Pattern TERM = Pattern.compile("\\G" + NUMBER + " *(ms|min|m|s|h) *");
    private static final Map<String, Double> SECONDS =
            Map.of("ms", 1e-3, "s", 1.0, "m", 60.0, "min", 60.0, "h", 3600.0);
    // Leaves room to add a duration to System.nanoTime().
    private static final Duration MAX_DURATION = Duration.ofDays(365);

    private Durations() {}

    /**
     * Reads {@code 500ms}, {@code 90s}, {@code 2m}, {@code 1.5h}, a sum such as {@code 1m30s}, or a number of seconds.
     *
     * @throws IllegalArgumentException with a message for the user
     */
    public static Duration parse(String text) {
        String terms = text.strip().matches(NUMBER) ? text.strip() + "s" : text.strip();
        Matcher term = TERM.matcher(terms);
        double seconds = 0;
        int end = 0;
        while (term.find()) {
            seconds += Double.parseDouble(term.group(1)) * SECONDS.getOrDefault(term.group(2), 1.0);
            end = term.end();
        }
        if (end == 0 || end < terms.length()) {
            throw new IllegalArgumentException("`" + text + "` is not a duration such as 500ms, 90s, 1m30s or 1.5h");
        }
        return ofSeconds(seconds);
    }

    /** A fault is one of usage, and names the option. */
    public static Duration ofOption(String option, String text) {
        try {
            return parse(text);
        } catch (IllegalArgumentException error) {
            throw HoneException.usage(option + ": " + error.getMessage());
        }
    }

    static Duration ofSeconds(double seconds) {
        Duration duration = Duration.ofNanos(Math.round(seconds * 1e9));
        if (!duration.isPositive() || duration.compareTo(MAX_DURATION) > 0) {
            throw new IllegalArgumentException("a duration must be more than zero and at most a year");
        }
        return duration;
    }
}
