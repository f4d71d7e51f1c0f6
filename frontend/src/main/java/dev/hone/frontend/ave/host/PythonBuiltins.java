package dev.hone.frontend.ave.host;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.DoubleUnaryOperator;

/** The functions and constants of Python's own that a constant's expression may use. */
final class PythonBuiltins {
    static final Set<String> BUILTINS = Set.of("min", "max", "int", "float", "bool", "abs", "round", "pow", "len");

    static final Map<String, Double> CONSTANTS = Map.of(
            "math.pi", Math.PI,
            "math.e", Math.E,
            "math.tau", Math.TAU,
            "math.inf", Double.POSITIVE_INFINITY,
            "math.nan", Double.NaN);

    private static final Map<String, DoubleUnaryOperator> REAL_FUNCTIONS = Map.ofEntries(
            Map.entry("math.sqrt", Math::sqrt),
            Map.entry("math.exp", Math::exp),
            Map.entry("math.log", Math::log),
            Map.entry("math.log2", PythonBuiltins::log2),
            Map.entry("math.log10", Math::log10),
            Map.entry("math.log1p", Math::log1p),
            Map.entry("math.sin", Math::sin),
            Map.entry("math.cos", Math::cos),
            Map.entry("math.tan", Math::tan),
            Map.entry("math.tanh", Math::tanh),
            Map.entry("math.atan", Math::atan),
            Map.entry("math.fabs", Math::abs));

    private PythonBuiltins() {}

    static HostValue call(String path, List<HostValue> arguments) {
        if ((path.equals("min") || path.equals("max")) && !arguments.isEmpty()) {
            return extreme(path, arguments.size() == 1 ? items(arguments.getFirst()) : arguments);
        }
        return switch (arguments.size()) {
            case 1 -> call(path, arguments.getFirst());
            case 2 -> call(path, arguments.getFirst(), arguments.getLast());
            default -> throw unknown(path);
        };
    }

    private static HostValue extreme(String path, List<HostValue> values) {
        return values.stream()
                .reduce((best, next) ->
                        PythonArithmetic.compare(path.equals("min") ? "<" : ">", next, best) ? next : best)
                .orElseThrow(() -> unknown(path));
    }

    static List<HostValue> items(HostValue value) {
        if (value instanceof HostValue.Tuple(List<HostValue> items)) {
            return items;
        }
        throw new Unevaluable("it takes the items of a value that is not a tuple");
    }

    private static HostValue call(String path, HostValue argument) {
        DoubleUnaryOperator function = REAL_FUNCTIONS.get(path);
        if (function != null) {
            return new HostValue.Real(PythonArithmetic.finite(function.applyAsDouble(PythonArithmetic.real(argument))));
        }
        return switch (path) {
            case "avelang.language.constexpr", "avelang.constexpr", "avelang.jit", "avelang.runtime.jit.jit" ->
                argument;
            case "int", "math.trunc" -> rounded(argument, RoundingMode.DOWN);
            case "round" -> rounded(argument, RoundingMode.HALF_EVEN);
            case "math.floor" -> rounded(argument, RoundingMode.FLOOR);
            case "math.ceil" -> rounded(argument, RoundingMode.CEILING);
            case "bool" -> new HostValue.Bool(PythonArithmetic.isTrue(argument));
            case "float" ->
                new HostValue.Real(
                        argument instanceof HostValue.Text(String text)
                                ? PythonFloats.parse(text)
                                        .orElseThrow(() -> new Unevaluable("`" + text + "` is no float"))
                                : PythonArithmetic.real(argument));
            case "abs" ->
                argument instanceof HostValue.Real(double real)
                        ? new HostValue.Real(Math.abs(real))
                        : new HostValue.Int(PythonArithmetic.integer(argument).abs());
            case "len" -> new HostValue.Int(BigInteger.valueOf(items(argument).size()));
            case "math.isqrt" -> {
                if (PythonArithmetic.integer(argument).signum() < 0) {
                    throw new Unevaluable("it takes the root of a negative number");
                }
                yield new HostValue.Int(PythonArithmetic.integer(argument).sqrt());
            }
            case "math.prod" ->
                items(argument).stream()
                        .reduce(
                                new HostValue.Int(BigInteger.ONE),
                                (left, right) -> PythonArithmetic.binary("*", left, right));
            default -> throw unknown(path);
        };
    }

    private static HostValue call(String path, HostValue first, HostValue second) {
        return switch (path) {
            case "pow" -> PythonArithmetic.binary("**", first, second);
            case "math.pow" -> PythonArithmetic.binary("**", call("float", first), second);
            case "math.log" -> PythonArithmetic.binary("/", call(path, first), call(path, second));
            // Only a numeric expression has this one.
            case "cdiv" -> {
                HostValue quotient = PythonArithmetic.binary(
                        "//",
                        new HostValue.Int(PythonArithmetic.integer(first).negate()),
                        new HostValue.Int(PythonArithmetic.integer(second)));
                yield PythonArithmetic.unary("-", quotient);
            }
            case "math.gcd" -> new HostValue.Int(PythonArithmetic.integer(first).gcd(PythonArithmetic.integer(second)));
            default -> throw unknown(path);
        };
    }

    private static HostValue rounded(HostValue value, RoundingMode mode) {
        return new HostValue.Int(
                value instanceof HostValue.Real(double real)
                        ? new BigDecimal(PythonArithmetic.finite(real))
                                .setScale(0, mode)
                                .toBigInteger()
                        : PythonArithmetic.integer(value));
    }

    /** Exact for powers of two. */
    private static double log2(double value) {
        int exponent = Math.getExponent(value * Math.sqrt(2));
        return exponent + Math.log(Math.scalb(value, -exponent)) / Math.log(2);
    }

    private static Unevaluable unknown(String path) {
        return new Unevaluable("it calls `" + path + "` in a way that Hone does not compute");
    }
}
