package dev.hone.runner;

/** A kind of input that candidates are checked on. Each has a fixed seed, and its own place between guard pages. */
public enum InputSet {
    /** Zero-mean values. A copy of them, placed {@link Placement#AMID}, is what is timed. */
    RANDOM("random inputs", 11, Placement.AT_END, Garbage.NOT_A_NUMBER),
    /** Sparse small integers, on which sums of products are exact. */
    INTEGERS("small integers", 23, Placement.AT_START, Garbage.NOT_A_NUMBER),
    FRESH("fresh random inputs", 37, Placement.MISALIGNED, Garbage.HIGH),
    /** Values large enough that a careless exponential overflows. */
    LARGE("large inputs", 41, Placement.AT_START, Garbage.LOW),
    /** Several rounds of {@link Spikes}. */
    SPIKES("inputs with a few outliers", 53, Placement.AT_END, Garbage.NOT_A_NUMBER),
    ENDS("integers at the ends of their range"),
    WIDE("integers of their type's full width"),
    TIES("inputs with ties and zeros"),
    ZEROS("zeros"),
    TINY("tiny inputs"),
    OFFSET("inputs with a large mean and a small spread"),
    HUGE("very large inputs"),
    THRESHOLDS("values around a constant of the program"),
    UNREAD("inputs with outliers in elements that the kernel does not read"),
    NOT_FINITE("inputs with NaN or infinity");

    enum Placement {
        AT_END,
        /** At the end, and timed there too, for want of room for a copy. */
        SHARED,
        AT_START,
        /** One element past an aligned address. */
        MISALIGNED,
        /**
         * As an allocator would: aligned, and with memory on both sides. Next to a guard page, a masked vector access
         * takes tens of times as long, even if no lane touches it.
         */
        AMID
    }

    /** What memory holds that a kernel must write before it reads. NaN alone would get past a maximum or a minimum. */
    enum Garbage {
        NOT_A_NUMBER(0xFF),
        HIGH(0x7B),
        LOW(0xFB);

        /** Repeated, this is such a value in every float type. */
        final byte pattern;

        Garbage(int pattern) {
            this.pattern = (byte) pattern;
        }
    }

    final long seed;
    final Placement placement;
    final Garbage garbage;
    final String description;

    InputSet(String description) {
        this(description, description.hashCode(), Placement.AT_END, Garbage.NOT_A_NUMBER);
    }

    InputSet(String description, long seed, Placement placement, Garbage garbage) {
        this.garbage = garbage;
        this.description = description;
        this.seed = seed;
        this.placement = placement;
    }

    /** Whether every candidate meets it, and not only finalists. */
    public boolean isForTrials() {
        return this == RANDOM || this == INTEGERS;
    }

    /** Rounding errors can pile up on such inputs, so only gross errors count there. */
    public boolean isEdgeCase() {
        return compareTo(ENDS) >= 0;
    }

    /** Whether it aims at a branch, a bound or an element, so that an error which first shows here is not rounding. */
    public boolean probesLogic() {
        return this == ENDS || this == WIDE || this == THRESHOLDS || this == UNREAD;
    }

    /** Whether a kernel that fails here may be right on a narrower range. */
    public boolean stretchesRange() {
        return this == LARGE || this == WIDE || this == OFFSET || this == HUGE || this == THRESHOLDS;
    }
}
