package dev.hone.tuner.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.reference.References;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Cache;
import dev.hone.model.Code;
import dev.hone.model.Contents;
import dev.hone.model.Failure;
import dev.hone.model.Outcome;
import dev.hone.model.Problem;
import dev.hone.model.Report;
import dev.hone.runner.Spikes;
import dev.hone.tuner.Workshop;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Plants faults in candidates. A faulty one is written as another program with the same arguments. */
class CheckerTest {
    private static final String MATMUL = "func f(a: T[9, 4096], b: T[4096, 21]) -> T[9, 21] { return %s }";
    private static final String SOFTMAX =
            "func f(x: f32[4, 50]) -> f32[4, 50] { var e = exp(%s); return e / broadcast(sum(e, axis=1), axis=1, size=50) }";
    private static final String STABLE = SOFTMAX.formatted("x - broadcast(max(x, axis=1), axis=1, size=50)");

    @ParameterizedTest
    @ValueSource(strings = {"f32", "bf16", "f16", "f64", "i32"})
    void rejectsADroppedTermAndASkippedEdgeTile(String type) {
        String right = MATMUL.replace("T", type);
        List<Outcome> outcomes = trials(
                right.formatted("matmul(a, b)"),
                right.formatted("matmul(a, b)"),
                right.formatted(product(0, 4095)),
                right.formatted("where(iota([9, 21], axis=1) < 16, matmul(a, b), 0)"));
        assertThat(outcomes.get(0)).isInstanceOf(Outcome.Measured.class);
        assertWrong(outcomes.get(1), "should be");
        assertWrong(outcomes.get(2), "result[0, 16] is 0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"f32", "bf16"})
    void rejectsADroppedTermWhenAllTermsArePositive(String type) {
        String right = MATMUL.replace("T", type);
        Problem seeded = Workshop.problem(Workshop.graph(right.formatted("matmul(a, b)")));
        Problem positive = new Problem(
                "positive " + type,
                seeded.signature(),
                Collections.nCopies(2, new Contents.Range(0, 1)),
                seeded.domains(),
                seeded.oracle(),
                seeded.tolerance(),
                Cache.WARM);
        List<Outcome> outcomes =
                Workshop.trials(positive, kernels(right.formatted("matmul(a, b)"), right.formatted(product(1, 4095))));
        assertThat(outcomes.get(0)).isInstanceOf(Outcome.Measured.class);
        assertWrong(outcomes.get(1), "should be");
    }

    /** With a division there is no exact check, so the tolerance alone must find it. */
    @ParameterizedTest
    @ValueSource(strings = {"f32", "bf16"})
    void rejectsADroppedTermBehindAFunction(String type) {
        String right = MATMUL.replace("T", type).formatted("tanh(%s / 50)");
        assertWrong(
                trials(right.formatted("matmul(a, b)"), right.formatted(product(0, 4095)))
                        .getFirst(),
                "on random inputs");
    }

    /** The right candidate runs first, and leaves the right value in the place that the next one skips. */
    @ParameterizedTest
    @ValueSource(strings = {"f32", "bf16", "i32", "u8"})
    void rejectsAnUnwrittenElement(String type) {
        String right = "func f(x: T[100]) -> T[100] { return x * x }".replace("T", type);
        String shorter = "func f(x: T[99]) -> T[99] { return x * x }".replace("T", type);
        List<Outcome> outcomes = trials(right, right, shorter);
        assertThat(outcomes.get(0)).isInstanceOf(Outcome.Measured.class);
        assertWrong(outcomes.get(1), "result[99] " + (type.contains("f") ? "was never written" : "is"));
    }

    /** The orders differ by far more than any tolerance that would suit a short sum. */
    @ParameterizedTest
    @ValueSource(strings = {"f32", "bf16"})
    void acceptsALongSumInAnyOrder(String type) {
        String form = "func f(x: T[1000000]) -> T { return %s }".replace("T", type);
        Graph graph = Workshop.graph(form.formatted("sum(x * x)"));
        List<Code> orders = new ArrayList<>(kernels(
                form.formatted("sum(x * x)"), form.formatted("sum(sum(reshape(x * x, [1000, 1000]), axis=0))")));
        orders.add(References.plain(graph).code());
        assertThat(finals(graph, orders).trials())
                .hasSize(3)
                .allMatch(trial -> trial.outcome() instanceof Outcome.Measured);
    }

    /** Equal terms round the same way each time, so the error of a plain f64 sum grows with its length. */
    @ParameterizedTest
    @ValueSource(strings = {"sum(x * 0 + 0.1)", "sum(matmul(x * 0 + 0.1, transpose(x * 0 + 1)))"})
    void acceptsAnF64SumThatIsMoreAccurateThanThePlainOne(String expression) {
        String source = "func f(x: f64[1, 1000000]) -> f64 { return " + expression + " }";
        Graph graph = Workshop.graph(source);
        assertThat(finals(
                                graph,
                                List.of(
                                        Workshop.scheduled(graph),
                                        References.plain(graph).code()))
                        .trials())
                .hasSize(2)
                .allMatch(trial -> trial.outcome() instanceof Outcome.Measured);
    }

    @Test
    void rejectsLowerPrecisionThanTheProgramAsksFor() {
        String form = MATMUL.replace("T", "f32");
        assertWrong(
                trials(form.formatted("matmul(a, b)"), form.formatted("matmul(cast(cast(a, dtype=f16), dtype=f32), b)"))
                        .getFirst(),
                "on random inputs");
    }

    @Test
    void rejectsASoftmaxWithoutItsMaximumInTheFinal() {
        assertThat(trials(STABLE, SOFTMAX.formatted("x")).getFirst()).isInstanceOf(Outcome.Measured.class);
        assertWrong(
                finals(Workshop.graph(STABLE), kernels(SOFTMAX.formatted("x")))
                        .trials()
                        .getFirst()
                        .outcome(),
                "on large inputs");
    }

    @Test
    void blamesTheKernelWhenItOverflowsAsWritten() {
        Report.Finals finals = finals(Workshop.graph(SOFTMAX.formatted("x")), kernels(SOFTMAX.formatted("x")));
        assertThat(finals.trials().getFirst().outcome()).isInstanceOf(Outcome.Measured.class);
        assertThat(finals.warnings()).singleElement().asString().contains("the kernel as written overflows");
    }

    /** In a form, {@code PART(x)} stands for the elements of x that the candidate reads. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            x: i32[1003]                 | i32     | max(PART(x))
            x: u8[1003]                  | u8      | min(PART(x))
            x: bool[1003]                | bool    | any(PART(x))
            x: bool[5, 1003]             | bool[5] | all(PART(x), axis=1)
            x: bool[1003], y: bool[1003] | bool    | any(PART(x) != PART(y))
            x: f32[1003]                 | bool    | any(PART(x) > 0.5)
            x: bf16[1003]                | bf16    | max(abs(PART(x)))
            x: f32[3, 1003]              | f32[3]  | min(PART(x), axis=1)
            x: f32[1003]                 | i64     | min(where(PART(x) == max(PART(x)), PART(iota([1003], axis=0)), 1003))
            """)
    void rejectsASearchForAnExtremeThatSkipsItsLastElement(String parameters, String result, String form) {
        String source = "func f(%s) -> %s { return %s }".formatted(parameters, result, form);
        String part = "PART\\((\\w|iota\\(.*?\\))\\)";
        String right = source.replaceAll(part, "$1");
        String skipping = source.replaceAll(
                part, "slice($1, axis=%d, start=0, size=1002)".formatted(result.contains("[") ? 1 : 0));

        assertOnlyTheFirstPasses(right, skipping);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "max(slice(x, axis=0, start=1, size=1002))",
                "max(max(x), 0)",
                "max(where(iota([17, 59], axis=1) / 20 == 1, -1000, reshape(x, [17, 59])))"
            })
    void rejectsAMaximumThatSkipsItsFirstElementStartsFromZeroOrDropsLanes(String wrong) {
        String form = "func f(x: i32[1003]) -> i32 { return %s }";

        assertOnlyTheFirstPasses(form.formatted("max(x)"), form.formatted(wrong));
    }

    @Test
    void aStallDoesNotCutTheRoundsOfASmallProblem() {
        Problem problem = Workshop.problem(Workshop.graph("func f(x: i32[1003]) -> i32 { return max(x) }"));

        assertThat(Spikes.rounds(problem, 100_000_000)).isEqualTo(24);
        assertThat(Spikes.rounds(problem, 5_000_000_000L)).isEqualTo(6);
    }

    @Test
    void rejectsASkippedTailWhereTheReferenceIsALoop() {
        String form =
                "func f(x: i32[1003]) -> i32 { var best = x[0]; for i in 1..%d { if x[i] > best { best = x[i] } }; return best }";

        assertOnlyTheFirstPasses(form.formatted(1003), form.formatted(1000));
    }

    /** A point's distance from itself is the root of a rounding error, which has either sign. */
    @Test
    void aNaNThatRoundingDecidesIsAWarningAndOtherElementsAreStillChecked() {
        String form = """
                func f(a: f32[200, 37]) -> f32[200, 200] {
                    var norms = %s
                    var squares = broadcast(norms, axis=1, size=200) + broadcast(norms, axis=0, size=200)
                    return sqrt(squares - 2 * matmul(a, transpose(a))) * %s
                }""";
        String right = form.formatted("sum(a * a, axis=1)", "1");
        String reordered = form.formatted(
                "sum(slice(a * a, axis=1, start=9, size=28), axis=1) + sum(slice(a * a, axis=1, start=0, size=9), axis=1)",
                "1");

        Report.Finals finals =
                finals(Workshop.graph(right), kernels(right, reordered, form.formatted("sum(a * a, axis=1)", "1.001")));

        assertThat(finals.trials())
                .filteredOn(trial -> trial.outcome() instanceof Outcome.Measured)
                .extracting(Report.Trial::candidate)
                .containsExactly("0", "1");
        assertThat(finals.warnings())
                .singleElement()
                .asString()
                .startsWith("rounding decides whether 200 of the 40000 elements");
    }

    private static void assertOnlyTheFirstPasses(String right, String wrong) {
        Report.Finals finals = finals(Workshop.graph(right), kernels(right, wrong));
        assertThat(finals.trials())
                .filteredOn(trial -> trial.outcome() instanceof Outcome.Measured)
                .extracting(Report.Trial::candidate)
                .containsExactly("0");
        assertWrong(finals.trials().getFirst().outcome(), "should be");
    }

    @Test
    void holdsIntegersToTheLastUnit() {
        String form = "func f(x: i64[50]) -> i64[50] { return x + %d }";
        assertWrong(
                trials(form.formatted(1L << 60), form.formatted((1L << 60) + 1)).getFirst(), "50 of 50 elements");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            log(x)      | the reference is not finite in
            relu(x - 2) | an all-zero result would pass
            """)
    void warnsOfAnEmptyCheck(String expression, String warning) {
        String source = "func f(x: f32[64]) -> f32[64] { return " + expression + " }";
        assertThat(finals(Workshop.graph(source), kernels(source)).warnings()).anyMatch(text -> text.contains(warning));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            x + 2 * x                                           | 1
            cast(matmul(x, x) > 0, dtype=f32)                   | 2
            tanh(x * x * x) * x                                 | 3
            matmul(x * rsqrt(mean(x * x)), x) * x               | 2
            """)
    void veryLargeInputsLeaveRoomForProductsThatNoResultShows(String value, double degree) {
        Graph graph = Workshop.graph("func f(x: f32[4, 4]) -> f32[4, 4] { return %s }".formatted(value));
        assertThat(Workshop.problem(graph).oracle().traits().degree()).isEqualTo(degree);
    }

    @Test
    void judgesNothingWhenTheReferenceFails() {
        String source = "func f(x: f32[4]) -> f32 { return x[cast(x[0], dtype=i64) + 100] }";
        assertThat(Workshop.finals(Workshop.problem(Workshop.graph(source)), kernels(source)))
                .isInstanceOfSatisfying(
                        Report.Unjudgeable.class,
                        report -> assertThat(report.reason()).contains("index out of range"));
    }

    private static String product(int start, int size) {
        return "matmul(slice(a, axis=1, start=%d, size=%d), slice(b, axis=0, start=%d, size=%d))"
                .formatted(start, size, start, size);
    }

    private static List<Code> kernels(String... sources) {
        return Stream.of(sources).map(Workshop::graph).map(Workshop::scheduled).toList();
    }

    private static List<Outcome> trials(String reference, String... candidates) {
        return Workshop.trials(Workshop.problem(Workshop.graph(reference)), kernels(candidates));
    }

    private static Report.Finals finals(Graph reference, List<Code> kernels) {
        return (Report.Finals) Workshop.finals(Workshop.problem(reference), kernels);
    }

    private static void assertWrong(Outcome outcome, String message) {
        assertThat(outcome).isInstanceOfSatisfying(Outcome.Rejected.class, rejected -> {
            assertThat(rejected.failure().kind()).isEqualTo(Failure.Kind.WRONG);
            assertThat(rejected.failure().message()).contains(message);
        });
    }
}
