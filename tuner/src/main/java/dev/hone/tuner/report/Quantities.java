package dev.hone.tuner.report;

import dev.hone.results.Workload;
import java.util.List;
import java.util.Locale;

/** Writes quantities in three digits or so. */
public final class Quantities {
    private static final List<String> TIMES = List.of("ns", "µs", "ms", "s");

    /** From this many operations for each byte moved, arithmetic says more about a kernel than bandwidth does. */
    private static final double COMPUTE_BOUND = 2;

    private Quantities() {}

    public static String time(double nanos) {
        return scaled(nanos, 1000, TIMES);
    }

    static String bytes(long bytes) {
        return bytes < 1024 ? bytes + " B" : scaled((double) bytes / 1024, 1024, List.of("KiB", "MiB", "GiB"));
    }

    static String rate(boolean arithmetic, double perNano) {
        return scaled(perNano, 1000, arithmetic ? List.of("GFLOP/s", "TFLOP/s") : List.of("GB/s", "TB/s"));
    }

    /** The rate of a call that takes so long, where no roofline says what bounds it. */
    public static String rate(Workload work, double nanos) {
        return rate(work, nanos, work.operations() >= COMPUTE_BOUND * (double) work.bytes());
    }

    static String rate(Workload work, double nanos, boolean arithmetic) {
        return rate(arithmetic, (arithmetic ? work.operations() : (double) work.bytes()) / nanos);
    }

    /** With a digit more where three would make the ends look equal. */
    static String interval(double lowNanos, double highNanos) {
        String high = time(highNanos);
        String unit = high.substring(high.indexOf(' '));
        if (!time(lowNanos).equals(high)) {
            return time(lowNanos).replace(unit, "") + " – " + high;
        }
        double scale = Math.pow(1000, TIMES.indexOf(unit.strip()));
        String number = "%." + (decimals(highNanos / scale) + 1) + "f";
        return String.format(Locale.ROOT, number + " – " + number + unit, lowNanos / scale, highNanos / scale);
    }

    static String times(double ratio) {
        return digits(ratio) + "×";
    }

    static String percent(double part) {
        return String.format(Locale.ROOT, "%,.0f%%", 100 * part);
    }

    static String count(long number, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }

    public static String digits(double value) {
        return String.format(Locale.ROOT, "%." + decimals(value) + "f", value);
    }

    private static int decimals(double value) {
        return value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
    }

    private static String scaled(double value, double step, List<String> units) {
        return value < 999.5 || units.size() == 1
                ? digits(value) + " " + units.getFirst()
                : scaled(value / step, step, units.subList(1, units.size()));
    }
}
