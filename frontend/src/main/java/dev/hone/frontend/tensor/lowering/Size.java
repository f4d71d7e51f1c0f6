package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.range.Counterexample;
import dev.hone.model.Extent;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/** One dimension. While it depends on a constexpr with no value, it has a symbol for messages and counts as 1. */
record Size(Extent value, Optional<String> symbol) {
    static Size of(long value) {
        return of(Extent.of(value));
    }

    static Size of(Extent value) {
        return new Size(value, Optional.empty());
    }

    /** For a value that is at least 1 at every size. Its bounds then show that, as the later passes need. */
    static Size positive(Extent value) {
        return of(value.atLeast(Extent.ONE));
    }

    static Size unknown(String symbol) {
        return new Size(Extent.ONE, Optional.of(symbol));
    }

    boolean isKnown() {
        return symbol.isEmpty();
    }

    boolean is(long number) {
        return value.is(number);
    }

    /** False only if the two are known, and are not equal at every ranged size. */
    boolean matches(Size other) {
        return mismatch(other).isEmpty();
    }

    Optional<Counterexample> mismatch(Size other) {
        return isKnown() && other.isKnown() ? Counterexample.toEqual(value, other.value) : Optional.empty();
    }

    /** Where it is greater than another, if both are known. */
    Optional<Counterexample> excess(Size limit) {
        return isKnown() && limit.isKnown() ? Counterexample.toAtMost(value, limit.value) : Optional.empty();
    }

    /** It saturates, far past the limit for a tensor. */
    Size plus(Size other) {
        if (!isKnown() || !other.isKnown()) {
            return unknown(StringUtils.abbreviate(this + " + " + other, 40));
        }
        return value.max() > Long.MAX_VALUE - other.value.max() ? of(Long.MAX_VALUE) : of(value.plus(other.value));
    }

    @Override
    public String toString() {
        return symbol.orElseGet(value::toString);
    }
}
