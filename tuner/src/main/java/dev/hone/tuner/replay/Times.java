package dev.hone.tuner.replay;

import java.util.OptionalDouble;
import java.util.regex.Pattern;

/** How files name a time, and what they write in its place for a failure. */
final class Times {
    private static final Pattern NAME = Pattern.compile("(?i)time([ _]\\(?[mun]?s\\)?)?");

    /** Any text with no digit, such as {@code RuntimeFailedConfig} or {@code NaN}, and the likes of {@code error 700}. */
    private static final Pattern FAILURE = Pattern.compile("(?isU)\\D*+|(?=\\D).*(fail|error|invalid|time ?out).*");

    /** Some tuners give a failure this time or a greater one, so that it ranks last. */
    private static final double PENALTY = 1e20;

    private Times() {}

    static boolean isName(String name) {
        return NAME.matcher(name).matches();
    }

    static boolean isFailure(String text) {
        return FAILURE.matcher(text).matches();
    }

    /** Empty for a number that stands for a failure. */
    static OptionalDouble of(double time) {
        return time > 0 && time < PENALTY ? OptionalDouble.of(time) : OptionalDouble.empty();
    }
}
