package dev.hone.runner;

import dev.hone.model.Contents;
import dev.hone.model.Elements;
import java.util.BitSet;
import java.util.SplittableRandom;

/** Fills an input so that some chosen elements decide a maximum, a minimum or a sum of it. */
final class Outliers {
    /** Above the rest, below it, the same with the rest at zero, and then with the other inputs at zero too. */
    static final int ROUNDS = 6;

    /** The first of those last rounds, which show a comparison of two inputs that skips an element. */
    static final int ALONE = 4;

    /** The exponential of this is finite in f32, and that of twice as much is not. */
    static final double MAGNITUDE = 64;

    private Outliers() {}

    static void fill(
            Elements elements, Input input, BitSet chosen, int round, double magnitude, SplittableRandom random) {
        Contents.Range ends = input.ends(magnitude);
        boolean above = round % 2 == 0;
        double outlier = above ? ends.high() : ends.low();
        double rest = round >= 2 ? Math.clamp(0.0, ends.low(), ends.high()) : above ? ends.low() : ends.high();
        double spread = input.type().isFloat() ? (outlier - rest) / 16 : 0;
        for (long index = 0, count = elements.count(); index < count; index++) {
            elements.set(index, rest + (round >= 2 ? 0 : spread * random.nextDouble()));
        }
        // The first outlier is the greatest in one round and the last in another, for the sake of an argmax.
        double step = spread / chosen.cardinality();
        double value = round >= 2 ? outlier : outlier - spread;
        for (int index = chosen.nextSetBit(0); index >= 0; index = chosen.nextSetBit(index + 1)) {
            elements.set(index, value);
            value += round >= 2 ? -step : step;
        }
    }
}
