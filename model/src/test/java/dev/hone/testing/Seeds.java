package dev.hone.testing;

import java.util.Random;
import java.util.SplittableRandom;

/**
 * The seeds of every random test. A test runs its trials with the seeds from {@code -Dhone.seed} on, which is 0 unless
 * given, and {@code -Dhone.trials} replaces its own number of them. A trial draws from its seed alone, so it can be
 * repeated without those before it.
 */
public final class Seeds {
    /** The JUnit tag of a test that calls {@link #forEach}, by which {@code scripts/soak} finds it. */
    public static final String TAG = "random";

    /** One random case. */
    public interface Trial {
        void run(long seed, Random random) throws Exception;
    }

    private Seeds() {}

    /** Stops at the first trial that fails, with the options that repeat it. */
    public static void forEach(int usualTrials, Trial trial) {
        long first = Long.getLong("hone.seed", 0);
        for (long seed = first; seed < first + trials(usualTrials); seed++) {
            try {
                trial.run(seed, random(seed, ""));
            } catch (Exception | AssertionError | StackOverflowError failure) {
                throw new AssertionError(
                        "repeat with -Dtest=%s -Dhone.seed=%d -Dhone.trials=1%n%s".formatted(caller(), seed, failure),
                        failure);
            }
        }
    }

    /** Numbers that differ for each case of a parameterized test, whose cases all have the same seeds. */
    public static Random random(long seed, Object testCase) {
        // The first numbers of a Random are nearly the same for neighbouring seeds.
        return new Random(new SplittableRandom(seed).split().nextLong()
                + 0x9E3779B97F4A7C15L * testCase.toString().hashCode());
    }

    /** Whether enough trials run for a test to check that they reached each kind of case. */
    public static boolean runsAtLeast(int usualTrials) {
        return trials(usualTrials) >= usualTrials;
    }

    private static int trials(int usual) {
        return Integer.getInteger("hone.trials", usual);
    }

    /** The test, as Surefire names it. JUnit's call of it is the outermost frame in a test class. */
    private static String caller() {
        return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                .walk(frames -> frames.filter(frame -> frame.getClassName().matches("dev\\.hone\\..*Test"))
                        .reduce((_, outer) -> outer))
                .map(frame -> frame.getDeclaringClass().getSimpleName() + "#" + frame.getMethodName())
                .orElseThrow();
    }
}
