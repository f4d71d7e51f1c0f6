package dev.hone.cli;

import dev.hone.tuner.report.Quantities;

/** Writes quantities as reports do, but in ASCII. */
final class Units {
    private Units() {}

    static String time(double nanos) {
        return Quantities.time(nanos).replace('µ', 'u');
    }
}
