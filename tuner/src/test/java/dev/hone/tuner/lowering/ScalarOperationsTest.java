package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.reference.References;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Roundings, functions near zero and integer operators against Java's, in the reference, on a CPU and on a GPU. */
class ScalarOperationsTest {
    private static final List<String> OPERATORS = List.of("%", "&", "|", "^", "<<", ">>");

    /** With a limit of 0, the function is exact. */
    private record Function(String name, DoubleUnaryOperator exact, double maxUlps) {}

    private static final List<Function> FUNCTIONS = List.of(
            new Function("floor", Math::floor, 0),
            new Function("ceil", Math::ceil, 0),
            new Function("round", Math::rint, 0),
            new Function("log1p", StrictMath::log1p, 4),
            new Function("expm1", StrictMath::expm1, 4));

    @ParameterizedTest
    @EnumSource(names = {"F32", "F64"})
    void floatFunctionsKeepTheirDigitsAndSigns(ElementType type) {
        double[] values = Stream.of(
                        DoubleStream.of(
                                Double.NaN, Double.POSITIVE_INFINITY, 0, 0.5, 1, 1.5, 2.5, 88.7, 89, 709.7, 710),
                        DoubleStream.of(Math.nextDown(0.5f), Math.nextDown(0.5), Math.nextDown(1f), Math.nextDown(1.0)),
                        DoubleStream.of(0x1p23 - 0.5, 0x1p23 + 1, 0x1p52 - 0.5, 0x1p52 + 1),
                        DoubleStream.of(Float.MIN_VALUE, Float.MAX_VALUE, Double.MIN_VALUE, Double.MAX_VALUE),
                        new Random(1).doubles(2000, -60, 8).map(exponent -> Math.pow(2, exponent)))
                .flatMapToDouble(some -> some)
                .flatMap(value -> DoubleStream.of(value, -value))
                .map(type::round)
                .toArray();
        TensorType vector = TensorType.of(type, values.length);
        Tensor x = Workshop.tensor(vector, index -> values[(int) index]);
        Graph graph = Workshop.graph("func f(x: T) -> (T, T, T, T, T) { return %s }"
                .formatted(FUNCTIONS.stream().map(each -> each.name + "(x)").collect(Collectors.joining(", ")))
                .replace("T", vector.toString()));
        for (List<Tensor> results : everyLowering(graph, x)) {
            for (Function function : FUNCTIONS) {
                double[] actual = Workshop.values(results.get(FUNCTIONS.indexOf(function)));
                assertThat(IntStream.range(0, values.length)
                                .filter(index -> {
                                    double exact = function.exact.applyAsDouble(values[index]);
                                    return VectorMathTest.ulps(type, actual[index], exact) > function.maxUlps
                                            || (exact == 0 && Double.compare(actual[index], exact) != 0);
                                })
                                .mapToObj(
                                        index -> "%s(%s) = %s".formatted(function.name, values[index], actual[index])))
                        .isEmpty();
            }
        }
    }

    @Test
    void integerOperatorsAreDefinedOnEveryPair() {
        List<ElementType> types = Arrays.stream(ElementType.values())
                .filter(ElementType::isInteger)
                .toList();
        long[] values = LongStream.of(
                        0, 1, 3, 7, 8, 9, 16, 33, 64, 65, 1 << 7, 1 << 15, 1L << 31, 1L << 63, 0x9E37_79B9_7F4A_7C15L)
                .flatMap(value -> LongStream.of(value, ~value))
                .toArray();
        TensorType all = TensorType.of(ElementType.I64, (long) values.length * values.length);
        Tensor x = Workshop.tensor(all, _ -> 0);
        Tensor y = Workshop.tensor(all, _ -> 0);
        for (int index = 0; index < all.count(); index++) {
            x.elements().setBits(index, values[index / values.length]);
            y.elements().setBits(index, values[index % values.length]);
        }
        List<String> results = new ArrayList<>();
        List<String> resultTypes = new ArrayList<>();
        for (ElementType type : types) {
            for (String operator : OPERATORS) {
                String right = operator.equals("%") ? "where(cast(y, T) == 0, 1, cast(y, T))" : "cast(y, T)";
                results.add(("cast(x, T) " + operator + " " + right).replace("T", type.toString()));
                resultTypes.add(all.withElement(type).toString());
            }
        }
        Graph graph = Workshop.graph("func f(x: %s, y: %s) -> (%s) { return %s }"
                .formatted(all, all, String.join(", ", resultTypes), String.join(", ", results)));

        for (List<Tensor> outputs : everyLowering(graph, x, y)) {
            for (int result = 0; result < results.size(); result++) {
                ElementType type = types.get(result / OPERATORS.size());
                String operator = OPERATORS.get(result % OPERATORS.size());
                for (int index = 0; index < all.count(); index++) {
                    BigInteger left = wrap(x.elements().bits(index), type);
                    BigInteger right = wrap(y.elements().bits(index), type);
                    assertThat(wrap(outputs.get(result).elements().bits(index), type))
                            .as("%s %s %s in %s", left, operator, right, type)
                            .isEqualTo(wrap(exact(left, operator, right, type).longValue(), type));
                }
            }
        }
    }

    @Test
    void boolOperatorsFollowTheirTruthTables() {
        TensorType type = TensorType.of(ElementType.BOOL, 4);
        Graph graph = Workshop.graph("func f(p: bool[4], q: bool[4]) -> bool[3, 4] { return [p & q, p | q, p ^ q] }");
        for (List<Tensor> results : everyLowering(
                graph, Workshop.tensor(type, index -> index & 1), Workshop.tensor(type, index -> index >> 1))) {
            assertThat(Workshop.values(results.getFirst())).containsExactly(0, 0, 0, 1, 0, 1, 1, 1, 0, 1, 1, 0);
        }
    }

    @Test
    void aRemainderByZeroFailsTheCall() {
        Graph graph = Workshop.graph("func f(n: i32[99]) -> i32[99] { return 100 % n }");
        Tensor divisors = Workshop.tensor(TensorType.of(ElementType.I32, 99), index -> (double) index - 70);
        for (EmittedKernel emitted : lowerings(graph)) {
            int status = Workshop.run(graph, emitted.code(), divisors).status();
            assertThat(emitted.checks().get(status - 1).message()).isEqualTo("integer division by zero");
        }
    }

    @Test
    void unsignedBytesInBatchesMeetOneSignedMatrix() {
        Tensor a =
                Workshop.tensor(TensorType.of(ElementType.U8, 2, 9, 37), index -> (double) (255 - index * index % 256));
        Tensor b = Workshop.tensor(TensorType.of(ElementType.I8, 37, 21), index -> (double) (index * 59 % 256 - 128));
        double[] expected = new double[2 * 9 * 21];
        for (int out = 0; out < expected.length; out++) {
            for (long k = 0; k < 37; k++) {
                expected[out] +=
                        a.elements().get(out / 21 * 37L + k) * b.elements().get(k * 21 + out % 21);
            }
        }
        Graph graph = Workshop.graph("func f(a: u8[2, 9, 37], b: i8[37, 21]) -> i32[2, 9, 21] { return matmul(a, b) }");
        for (List<Tensor> results : everyLowering(graph, a, b)) {
            assertThat(Workshop.values(results.getFirst())).containsExactly(expected);
        }
    }

    private static BigInteger exact(BigInteger left, String operator, BigInteger right, ElementType type) {
        int count = Math.floorMod(right.longValue(), Byte.SIZE * type.bytes());
        return switch (operator) {
            case "%" -> left.remainder(right.signum() == 0 ? BigInteger.ONE : right);
            case "&" -> left.and(right);
            case "|" -> left.or(right);
            case "^" -> left.xor(right);
            case "<<" -> left.shiftLeft(count);
            default -> left.shiftRight(count);
        };
    }

    private static BigInteger wrap(long bits, ElementType type) {
        return BigInteger.valueOf(bits)
                .subtract(type.minimum())
                .mod(BigInteger.ONE.shiftLeft(Byte.SIZE * type.bytes()))
                .add(type.minimum());
    }

    private static List<EmittedKernel> lowerings(Graph graph) {
        return List.of(
                References.plain(graph),
                new CpuScheduler(graph, Workshop.CPU, 1).emit(Map.of()),
                GpuWorkshop.plain(new GpuScheduler(graph, Gpu.SM_90).lower(Map.of())));
    }

    private static List<List<Tensor>> everyLowering(Graph graph, Tensor... inputs) {
        return lowerings(graph).stream()
                .map(emitted -> Workshop.run(graph, emitted.code(), inputs).outputs())
                .toList();
    }
}
