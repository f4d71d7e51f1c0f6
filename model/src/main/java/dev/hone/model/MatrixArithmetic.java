package dev.hone.model;

/** How matrix cores add up products of 16-bit floats. No vendor specifies it, so it follows published measurements. */
public sealed interface MatrixArithmetic {
    MatrixArithmetic NEAREST = new Nearest();
    MatrixArithmetic FLUSHING = new Flushing();

    /** With errors like those of f32 additions that round to nearest. */
    record Nearest() implements MatrixArithmetic {}

    /** Likewise, but subnormal operands, products and sums count as zeros. */
    record Flushing() implements MatrixArithmetic {}

    /**
     * A group of products and the running sum are aligned to their largest exponent, cut toward zero, and added exactly.
     * An f32 result is then rounded toward zero, and an f16 result to nearest.
     *
     * @param group the products that are added at once
     * @param fractionBits those that a term keeps below the largest exponent
     */
    record Truncating(int group, int fractionBits) implements MatrixArithmetic {}
}
