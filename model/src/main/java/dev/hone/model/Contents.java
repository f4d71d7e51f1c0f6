package dev.hone.model;

import java.io.Serializable;

/** What an input holds while a kernel is checked and timed. */
public sealed interface Contents extends Serializable {
    /** The checker chooses. */
    record Seeded() implements Contents {}

    /** Seeded values: floats in [low, high], integers in [low, high). */
    record Range(double low, double high) implements Contents {}

    /** The same values in every check: a file's, a fill value or a scalar's test value. */
    record Given(Tensor tensor) implements Contents {}
}
