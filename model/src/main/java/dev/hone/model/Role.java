package dev.hone.model;

import java.util.Locale;

/** What a kernel does with a parameter. */
public enum Role {
    IN,
    OUT,
    INOUT,
    /** Written, and never checked. */
    SCRATCH;

    /** Whether the caller's contents reach the reference. */
    public boolean isInput() {
        return this == IN || this == INOUT;
    }

    /** Whether the final contents are checked. */
    public boolean isOutput() {
        return this == OUT || this == INOUT;
    }

    public boolean isWritten() {
        return this != IN;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
