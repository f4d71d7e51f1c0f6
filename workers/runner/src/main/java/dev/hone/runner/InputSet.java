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
    SPIKES("inputs with a few outliers", 53, Placement.AT_END, Garbage.NOT_A_NUMBER);

    enum Placement {
        AT_END,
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
    private final String description;

    InputSet(String description, long seed, Placement placement, Garbage garbage) {
        this.garbage = garbage;
        this.description = description;
        this.seed = seed;
        this.placement = placement;
    }

    /** Whether a kernel that overflows here as it is written gets a warning in place of the check. */
    public boolean excusesOverflow() {
        return this == LARGE || this == SPIKES;
    }

    public String overflowWarning() {
        return "the kernel as written overflows on %s, where wider arithmetic does not"
                .formatted(this == LARGE ? "inputs of up to 100" : "its test inputs");
    }

    public String description() {
        return description;
    }
}
