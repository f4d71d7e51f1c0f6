package dev.hone.tuner.simt;

/** gfx942's 8-bit floats, by their definition and by search. */
enum ByteFloats {
    E4M3(8, 8),
    E5M2(4, 16);

    static final int NAN = 0x80;

    /** The values between two powers of two. */
    private final int steps;

    private final int bias;

    ByteFloats(int steps, int bias) {
        this.steps = steps;
        this.bias = bias;
    }

    double decode(int code) {
        return code == NAN ? Double.NaN : code > NAN ? -magnitude(code - NAN) : magnitude(code);
    }

    /** Goes on past the last code, to the value at which rounding overflows. */
    double magnitude(int code) {
        double fraction = (double) (code % steps) / steps;
        return code < steps ? Math.scalb(fraction, 1 - bias) : Math.scalb(1 + fraction, code / steps - bias);
    }

    int encode(double value) {
        int code = 0;
        while (code < NAN && !staysAt(code, Math.abs(value))) {
            code++;
        }
        return value < 0 && code != 0 ? code | NAN : code;
    }

    private boolean staysAt(int code, double size) {
        double middle = (magnitude(code) + magnitude(code + 1)) / 2;
        return size < middle || (size == middle && code % 2 == 0);
    }
}
