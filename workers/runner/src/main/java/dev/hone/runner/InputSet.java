package dev.hone.runner;

/** A kind of input that candidates are checked on. Each has a fixed seed, and its own place between guard pages. */
public enum InputSet {
    /** Zero-mean values, which are also what is timed. */
    RANDOM("random inputs", 11, Placement.AT_END),
    /** Sparse small integers, on which sums of products are exact. */
    INTEGERS("small integers", 23, Placement.AT_START),
    FRESH("fresh random inputs", 37, Placement.MISALIGNED),
    /** Values large enough that a careless exponential overflows. */
    LARGE("large inputs", 41, Placement.AT_START);

    enum Placement {
        AT_END,
        AT_START,
        /** One element past an aligned address. */
        MISALIGNED
    }

    final long seed;
    final Placement placement;
    private final String description;

    InputSet(String description, long seed, Placement placement) {
        this.description = description;
        this.seed = seed;
        this.placement = placement;
    }

    public String overflowWarning() {
        return "the kernel as written overflows on %s, where wider arithmetic does not"
                .formatted(this == LARGE ? "inputs of up to 100" : "its test inputs");
    }

    public String description() {
        return description;
    }
}
