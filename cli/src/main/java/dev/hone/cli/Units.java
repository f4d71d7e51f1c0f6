package dev.hone.cli;

import java.util.List;
import java.util.Locale;

/** Writes quantities in three digits or so. */
final class Units {
    private Units() {}

    static String time(double nanos) {
        double value = nanos;
        for (String unit : List.of("ns", "us", "ms")) {
            if (value < 999.5) {
                return digits(value) + " " + unit;
            }
            value /= 1000;
        }
        return digits(value) + " s";
    }

    static String digits(double value) {
        return String.format(Locale.ROOT, value < 9.995 ? "%.2f" : value < 99.95 ? "%.1f" : "%.0f", value);
    }
}
