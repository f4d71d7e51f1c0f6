package dev.hone.frontend.tensor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.CompileException;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Extent.Symbol;
import dev.hone.model.Scalar;
import dev.hone.testing.Seeds;
import java.util.HashMap;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A constant of a ranged size has, at each size, the value that folding gives there, and is refused if any size is. */
class RangedConstantsTest {
    private static final String FAILS = "the call fails";

    @Test
    @Tag("random")
    void randomFormulas() {
        IntSummaryStatistics accepted = new IntSummaryStatistics();
        Seeds.forEach(400, (_, random) -> {
            long step = pick(random, 1L, 1L, 2L, 4L);
            long min = step * (1 + random.nextInt(6));
            Symbol size = new Symbol("T", min, min + step * (1 + random.nextInt(12)), min, step);
            String type = pick(random, "i64", "i64", "i8", "u16", "f16", "f32", "f64", "bool");
            String formula = type.equals("bool")
                    ? "%s %s %s".formatted(integer(random, 2), pick(random, "<", "<=", "==", "!="), integer(random, 2))
                    : type.startsWith("f") && random.nextBoolean()
                            ? "%s %s 0.1".formatted(integer(random, 2), pick(random, "*", "+", "/"))
                            : integer(random, 3);
            TensorFile file = Graphs.parse("func f(T: constexpr) -> %s { return %s }".formatted(type, formula));
            Optional<Graph> ranged = attempt(() -> file.specialize("f", Map.of(), List.of(size)));
            if (ranged.isEmpty() && negatesTheLeastInteger(file, size)) {
                return;
            }
            boolean allValid = true;
            for (long at :
                    LongStream.iterate(min, t -> t <= size.max(), t -> t + step).toArray()) {
                Optional<Graph> exact = attempt(() -> file.specialize("f", Map.of("T", new Scalar.Int(at))));
                allValid &= exact.isPresent();
                if (exact.isPresent() && ranged.isPresent()) {
                    assertThat(run(ranged.get(), at))
                            .as("%s as %s at %d", formula, type, at)
                            .isEqualTo(run(exact.get(), at));
                }
            }
            assertThat(ranged.isPresent())
                    .as("%s as %s for %s", formula, type, size)
                    .isEqualTo(allValid);
            accepted.accept(allValid ? 1 : 0);
        });
        if (Seeds.runsAtLeast(400)) {
            assertThat(accepted.getAverage()).isBetween(0.4, 0.95);
        }
    }

    /** The one thing that each size allows and a range does not. */
    private static boolean negatesTheLeastInteger(TensorFile file, Symbol size) {
        return catchThrowable(() -> file.specialize("f", Map.of(), List.of(size)))
                .getMessage()
                .contains("the negation of");
    }

    @Test
    void theLeastIntegerIsNotNegated() {
        TensorFile file = Graphs.parse("func f(T: constexpr) -> bool { return -(T * -0x4000000000000000) > 0 }");
        assertThat(negatesTheLeastInteger(file, new Symbol("T", 1, 2, 1, 1))).isTrue();
    }

    @Test
    void aQuotientIsNotSimplifiedIntoOneThatOverflows() {
        Graph graph = Graphs.graph(
                "func f(T: constexpr) -> i64 { return T % 7 / 0x4000000000000004 }",
                Map.of(), new Symbol("T", 2, 30, 2, 2));
        assertThat(run(graph, 28)).isEqualTo(0L);
    }

    @Test
    void theCountOfAMeanIsNotRounded() {
        Graph graph = Graphs.graph(
                "func f(T: constexpr, x: bf16[T]) -> bf16 { return mean(x) }",
                Map.of(),
                new Symbol("T", 1, 100_000, 1, 1));
        Step.Define division = (Step.Define) graph.body().steps().getLast();
        for (long size : new long[] {1, 255, 257, 65_535, 65_793, 100_000}) {
            assertThat(values(graph, size).get(division.operands().getLast())).isEqualTo((double) size);
        }
    }

    private static String integer(Random random, int depth) {
        if (depth == 0 || random.nextInt(6) == 0) {
            return pick(
                    random, "T", "T", "T", "T", "(T - 9)", "1", "2", "3", "4", "7", "-4", "100", "0x4000000000000000");
        }
        String left = integer(random, depth - 1);
        String right = integer(random, depth - 1);
        return switch (random.nextInt(8)) {
            case 0 -> "%s(%s, %s)".formatted(pick(random, "min", "max"), left, right);
            case 1 -> "%s(%s)".formatted(pick(random, "abs", "-"), left);
            case 2 -> "(%s %s %s)".formatted(left, pick(random, "<<", ">>"), pick(random, "1", "3", "(T % 4)"));
            default -> "(%s %s %s)".formatted(left, pick(random, "+", "-", "*", "/", "/", "%", "&", "|", "^"), right);
        };
    }

    @SafeVarargs
    private static <T> T pick(Random random, T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private static Optional<Graph> attempt(Supplier<Graph> specialize) {
        try {
            return Optional.of(specialize.get());
        } catch (CompileException _) {
            return Optional.empty();
        }
    }

    private static Object run(Graph graph, long size) {
        try {
            return values(graph, size).get(graph.body().results().getFirst());
        } catch (ArithmeticException _) {
            return FAILS;
        }
    }

    /** Of the scalars that depend on no parameter. An integer or a bool is a Long. */
    private static Map<Value, Number> values(Graph graph, long size) {
        Map<Value, Number> values = new HashMap<>();
        for (Step step : graph.body().steps()) {
            Step.Define define = (Step.Define) step;
            if (values.keySet().containsAll(step.operands())) {
                List<Number> operands =
                        step.operands().stream().map(values::get).toList();
                values.put(define.result(), value(define, operands, size));
            }
        }
        return values;
    }

    private static Number value(Step.Define step, List<Number> operands, long size) {
        ElementType type = step.result().type().element();
        return switch (step.operation()) {
            case Operation.ExtentValue(Extent extent) -> Long.valueOf(extent.at(_ -> size));
            case Operation.Constant(List<Scalar> elements) ->
                switch (elements.getFirst()) {
                    case Scalar.Int(long value) -> Long.valueOf(value);
                    case Scalar.Real(double value) -> Double.valueOf(value);
                    case Scalar.Bool(boolean value) -> Long.valueOf(value ? 1 : 0);
                };
            case Operation.Apply apply
            when apply.function() == ScalarOp.CAST ->
                type.isFloat() ? (Number) type.round(operands.getFirst().doubleValue()) : operands.getFirst();
            case Operation.Apply apply
            when operands.getFirst() instanceof Double left ->
                Double.valueOf(apply.function()
                        .onDoubles()
                        .orElseThrow()
                        .applyAsDouble(left, operands.getLast().doubleValue()));
            case Operation.Apply apply ->
                Long.valueOf(integers(
                        apply.function(),
                        operands.getFirst().longValue(),
                        operands.getLast().longValue()));
            default -> throw new AssertionError(step);
        };
    }

    private static long integers(ScalarOp function, long left, long right) {
        return switch (function) {
            case NEGATE -> -left;
            case ABS -> Math.abs(left);
            case ADD -> left + right;
            case SUBTRACT -> left - right;
            case MULTIPLY -> left * right;
            case DIVIDE -> left / right;
            case REMAINDER -> left % right;
            case MIN -> Math.min(left, right);
            case MAX -> Math.max(left, right);
            case AND -> left & right;
            case OR -> left | right;
            case XOR -> left ^ right;
            case SHIFT_LEFT -> left << right;
            case SHIFT_RIGHT -> left >> right;
            default -> function.holds(Long.compare(left, right), 0) ? 1 : 0;
        };
    }
}
