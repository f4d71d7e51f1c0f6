package dev.hone.tuner.tuning;

/** The workers that were lost with one piece of work. */
final class Losses {
    private static final int MAX_LOSSES = 3;

    private int count;

    Losses(int count) {
        this.count = count;
    }

    boolean any() {
        return count > 0;
    }

    /** Adds to them, and says whether to give the work up. A first attempt never decides, since hosts fail together. */
    boolean add(int workers) {
        boolean again = any();
        count += workers;
        return again && count >= MAX_LOSSES;
    }
}
