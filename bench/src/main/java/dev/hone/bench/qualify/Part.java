package dev.hone.bench.qualify;

import java.util.Locale;

/** The parts of a qualification, in order. */
enum Part {
    DRIVER(15),
    INTRINSICS(20),
    RANDOM(60),
    RECOVERY(25),
    EXAMPLES(80),
    LIBRARY(40),
    TUNING(200),
    BENCHMARK(100);

    /** Its seconds of nine minutes. What a part leaves over goes to the later ones. */
    final int share;

    Part(int share) {
        this.share = share;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
