package dev.hone.model;

import java.io.Serializable;

/** What an input holds while a kernel is checked and timed. */
public sealed interface Contents extends Serializable {
    /** The checker chooses. */
    record Seeded() implements Contents {}

    /** Seeded values: floats in [low, high], integers in [low, high). */
    record Range(double low, double high) implements Contents {
        /** The line of {@code hone.toml} that gives a parameter this range. */
        public String setting(String parameter) {
            String key = parameter.matches("[\\w-]+") ? parameter : '"' + parameter + '"';
            return "buffers.%s.range = [%s, %s]".formatted(key, text(low), text(high));
        }

        /** A bound as TOML and C write it. */
        public static String text(double bound) {
            return bound == Math.rint(bound) && Math.abs(bound) < 1e12
                    ? Long.toString((long) bound)
                    : Double.toString(bound).replace(".0E", "E").replace('E', 'e');
        }
    }

    /** The same values in every check: a file's, a fill value or a scalar's test value. */
    record Given(Tensor tensor) implements Contents {}

    /** A ranged size, which the buffers' shapes follow. Unlike a test value, it is never varied. */
    record Size(long value) implements Contents {}
}
