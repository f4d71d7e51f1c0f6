package dev.hone.codegen.simt.warp;

import dev.hone.codegen.simt.Range;
import dev.hone.codegen.simt.RegisterAnalysis;

/**
 * What is known of a value in the active lanes of a warp.
 *
 * @param spread they differ only in this many of its lowest bits
 */
public record WarpFacts(Range range, int spread) implements RegisterAnalysis.Facts<WarpFacts> {
    /** The spread of a value of which nothing is known. */
    public static final int VARYING = Long.SIZE;

    public WarpFacts {
        int bits = range.low() < 0 ? VARYING : Long.SIZE - Long.numberOfLeadingZeros(range.high());
        spread = range.isConstant() ? 0 : Math.min(spread, bits);
    }

    @Override
    public boolean isUniform() {
        return spread == 0;
    }

    @Override
    public WarpFacts union(WarpFacts other) {
        return new WarpFacts(range.union(other.range), Math.max(spread, other.spread));
    }

    @Override
    public WarpFacts withRange(Range other) {
        return new WarpFacts(other, spread);
    }
}
