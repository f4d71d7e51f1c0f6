package dev.hone.model;

import java.util.Locale;

/** Where a kernel's buffers are when a timed call begins. */
public enum Cache {
    /** Wherever the last call left them. */
    WARM,
    /** In main memory alone. */
    COLD;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
