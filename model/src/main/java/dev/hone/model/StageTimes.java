package dev.hone.model;

import java.io.Serializable;
import java.util.List;

/**
 * What a kernel's timers read in one call, less the cost of reading them.
 *
 * <p>On a GPU each launch has a timer. On a CPU the kernel keeps its own, in a public array of i64s whose name is its
 * entry's and then {@link #SYMBOL}. The array starts with the clock's last reading, and a pair follows for each slot: the
 * nanoseconds that have been added to it, and how many times. The timers have the slots from {@link #FIRST_SLOT} on.
 *
 * @param callNanos of the whole call, with the cost of its timers
 * @param runs how often each timer was read
 */
public record StageTimes(double callNanos, List<Double> nanos, List<Double> runs) implements Serializable {
    public static final String SYMBOL = "_timers";

    /** Read once, as a call begins, so it counts the calls. */
    public static final int CALL_SLOT = 0;

    /** Read straight after another, so it holds the cost of a reading. */
    public static final int EMPTY_SLOT = 1;

    public static final int FIRST_SLOT = 2;

    /** Where a slot's pair starts in the array. */
    public static int offset(int slot) {
        return 1 + 2 * slot;
    }
}
