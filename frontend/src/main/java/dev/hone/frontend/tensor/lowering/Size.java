package dev.hone.frontend.tensor.lowering;

import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/** One dimension. While it depends on a constexpr with no value, it has a symbol for messages and counts as 1. */
record Size(long value, Optional<String> symbol) {
    static Size of(long value) {
        return new Size(value, Optional.empty());
    }

    static Size unknown(String symbol) {
        return new Size(1, Optional.of(symbol));
    }

    boolean isKnown() {
        return symbol.isEmpty();
    }

    /** False only if the two differ for certain. */
    boolean matches(Size other) {
        return !isKnown() || !other.isKnown() || value == other.value;
    }

    Size plus(Size other) {
        return isKnown() && other.isKnown()
                ? of(value + other.value)
                : unknown(StringUtils.abbreviate(this + " + " + other, 40));
    }

    @Override
    public String toString() {
        return symbol.orElseGet(() -> Long.toString(value));
    }
}
