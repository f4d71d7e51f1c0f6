package dev.hone.codegen.numerics;

import com.google.common.math.DoubleMath;
import dev.hone.codegen.mlir.Type;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What {@link VectorMath} needs to know of a float type. Polynomials have their constant term first, and are fitted to
 * keep the function's relative error small.
 *
 * @param vanishing exp of less is zero
 * @param overflowing exp of more is infinite
 * @param ln2Head the first bits of ln 2, so few that its product with any exponent is exact
 * @param exp for x up to ln(2) / 2 either way
 * @param log 2 atanh(s) / s in s^2, for s up to 0.172
 * @param tanh tanh(x) / x in x^2, for x up to 0.625
 * @param erfNear erf(x) / x in x^2, for x up to 1
 * @param erfFar log(erfc(x)) in x - 1, for x from 1 to {@code erfLimit}, past which erf rounds to 1
 */
record FloatFormat(
        Type real,
        Type bits,
        int fractionBits,
        int bias,
        double vanishing,
        double overflowing,
        double ln2Head,
        double ln2Tail,
        List<Double> exp,
        List<Double> log,
        List<Double> tanh,
        List<Double> erfNear,
        List<Double> erfFar,
        double erfLimit) {
    static final FloatFormat SINGLE = new FloatFormat(
            Type.F32,
            Type.I32,
            23,
            127,
            -104,
            89,
            0x1.62ep-1,
            Math.log(2) - 0x1.62ep-1,
            List.of(1.0, 1.0, 0.499999934, 0.166665199, 0.0416683986, 0.00836879825, 0.001381425),
            List.of(2.0, 2 / 3., 2 / 5., 2 / 7., 2 / 9.),
            List.of(0.999999996, -0.333332599, 0.133311141, -0.0537201077, 0.0205881915, -0.00565713519),
            List.of(
                    1.12837917,
                    -0.376126267,
                    0.112835947,
                    -0.026854212,
                    0.00518908742,
                    -0.000801686428,
                    7.87587505e-05),
            List.of(
                    -1.8496055,
                    -2.63896807,
                    -0.843100849,
                    -0.0415904572,
                    0.0101048603,
                    -0.00208173208,
                    0.000336385926,
                    -3.84546421e-05,
                    2.63924322e-06,
                    -7.58268205e-08),
            4);

    static final FloatFormat DOUBLE = new FloatFormat(
            Type.F64,
            Type.I64,
            52,
            1023,
            -746,
            710,
            0x1.62e42fefp-1,
            7.440617110012397e-11,
            List.of(
                    1.0,
                    1.0,
                    0.5000000000000011,
                    0.16666666666666424,
                    0.04166666666652729,
                    0.008333333333487663,
                    0.0013888888944344183,
                    0.0001984126952152229,
                    2.4801492380290327e-05,
                    2.755757271243877e-06,
                    2.7630500967403967e-07,
                    2.5004508754017953e-08),
            List.of(
                    2.0,
                    0.6666666666666735,
                    0.39999999999412433,
                    0.28571428742895505,
                    0.2222219851957821,
                    0.18183567205364254,
                    0.15313974299864713,
                    0.1479673953902077),
            List.of(
                    1.0,
                    -0.33333333333332876,
                    0.13333333333264727,
                    -0.05396825393240769,
                    0.02186948760046942,
                    -0.008863221301749949,
                    0.0035919914425143673,
                    -0.0014549698720648576,
                    0.0005863506523082105,
                    -0.0002286297854291094,
                    7.721548949672656e-05,
                    -1.610584263846216e-05),
            List.of(
                    1.1283791670955126,
                    -0.3761263890318355,
                    0.11283791670945247,
                    -0.026866170643275133,
                    0.005223977607415056,
                    -0.0008548325989315335,
                    0.00012055295309680725,
                    -1.4924744465966668e-05,
                    1.6447515358862768e-06,
                    -1.6209158961670773e-07,
                    1.3722906141083094e-08,
                    -7.801063417524456e-10),
            List.of(
                    -1.8496055099332482,
                    -2.6389675142347757,
                    -0.843107256359412,
                    -0.0415610980250972,
                    0.01003382517935285,
                    -0.0019779012175798073,
                    0.0002373164432614353,
                    2.6296300206877044e-05,
                    -2.7198914957640654e-05,
                    9.671288824160612e-06,
                    -2.1318428650962014e-06,
                    2.0473445249015482e-07,
                    5.80564952552223e-08,
                    -3.340988894536774e-08,
                    8.524152778409367e-09,
                    -1.3201277959160685e-09,
                    1.19441364802267e-10,
                    -4.87083968550336e-12),
            6);

    static FloatFormat of(Type type) {
        return type.bits() == 32 ? SINGLE : DOUBLE;
    }

    /** The Taylor series of (expm1(x) - x) / x^2, with the terms that matter for x up to ln(2) / 2 either way. */
    List<Double> expm1() {
        return IntStream.rangeClosed(2, real.bits() == 32 ? 7 : 13)
                .mapToObj(power -> 1 / DoubleMath.factorial(power))
                .toList();
    }

    long bitsOf(double value) {
        return real.bits() == 32 ? Float.floatToIntBits((float) value) : Double.doubleToLongBits(value);
    }
}
