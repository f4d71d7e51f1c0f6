package dev.hone.tuner.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.Code;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.tuner.Workshop;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Sound and faulty candidates for an argmax and a cumsum, each written as another program with the same arguments. */
class AxisCheckingTest {
    private static final String PASSED = "passed";

    @Test
    void rejectsFaultsOfAnArgmax() {
        String top = "broadcast(max(x, axis=1), 1, 203)";
        assertOutcomes(
                "func f(x: f32[64, 203]) -> i64[64] { var i = iota([64, 203], 1); return %s }",
                "argmax(x, 1)",
                new Form("argmin(-x, 1)", PASSED),
                new Form("max(where(max(x == %s, x != x), i, 0), axis=1)".formatted(top), "ties"),
                new Form("argmax(where(x != x, -inf, x), 1)", "NaN"),
                new Form("argmax(slice(x, 1, 0, 202), 1)", "should be"),
                new Form("argmax(where(i - i / 64 * 64 == 37, -inf, x), 1)", "should be"),
                new Form("argmax(cast(x, dtype=bf16), 1)", "should be"));
    }

    /** In the second result every maximum has a copy, and only rounding tells the two apart. */
    @Test
    void acceptsAnyRoundingOfLogitsButNoFault() {
        assertOutcomes(
                """
                func f(h: f32[24, 96], w: f32[96, 300]) -> (i64[24], i64[24]) {
                    var logits = matmul(h, w)
                    var halves = matmul(slice(h, 1, 0, 50), slice(w, 0, 0, 50)) + matmul(slice(h, 1, 50, 46), slice(w, 0, 50, 46))
                    return %s
                }""",
                "argmax(logits, 1), argmax(concat(logits, logits * 3 / 3, 1), 1)",
                new Form("argmax(halves, 1), argmax(concat(logits, halves, 1), 1)", PASSED),
                new Form("argmax(logits, 1), argmax(concat(halves, logits, 1), 1)", PASSED),
                new Form("argmax(slice(logits, 1, 0, 288), 1), argmax(logits, 1)", "should be"));
    }

    /** On large inputs, rounding alone decides which of hundreds of elements is the first to reach 1, or 0. */
    @Test
    void acceptsAnyElementOfAPlateau() {
        assertOutcomes(
                "func f(x: f32[40, 500]) -> (i64[40], i64[40]) { return %s }",
                "argmax(tanh(x), 1), argmin(softmax(x, 1), 1)",
                new Form("argmax(tanh(min(x, 7.5)), 1), argmin(max(softmax(x, 1), 1e-38), 1)", PASSED),
                new Form("argmax(tanh(min(x, 3)), 1), argmin(softmax(x, 1), 1)", "should be"));
    }

    /** Equal columns tie, and a sum in another order breaks the tie, so that a wholly different row is looked up. */
    @Test
    void acceptsWhatFollowsFromEitherSideOfATie() {
        assertOutcomes(
                """
                func f(h: f32[16, 64], w: f32[64, 50], table: f32[100, 8]) -> f32[16, 8] {
                    var logits = matmul(h, w)
                    return gather(table, argmax(concat(logits, %s, 1), 1))
                }""",
                "matmul(h * 3, w) / 3",
                new Form("matmul(flip(h, 1), flip(w, 0))", PASSED),
                new Form("-logits", "should be"));
    }

    @Test
    void rejectsFaultsOfACumsum() {
        assertOutcomes(
                "func f(x: f32[3, 5000]) -> f32[3, 5000] { var i = iota([3, 5000], 1); return %s }",
                "cumsum(x, 1)",
                new Form("transpose(cumsum(transpose(x), 0))", PASSED),
                new Form("cumsum(x, 1) - x", "should be"),
                new Form("cumsum(where(i == 4999, 0, x), 1)", "should be"),
                new Form("concat(cumsum(slice(x, 1, 0, 4096), 1), cumsum(slice(x, 1, 4096, 904), 1), 1)", "should be"),
                new Form("cumsum(cast(cast(x, dtype=f16), dtype=f32), 1)", "should be"));
    }

    /** @param outcome {@link #PASSED}, or words of the rejection */
    private record Form(String expression, String outcome) {}

    /** The reference's own expression must pass too. */
    private static void assertOutcomes(String form, String reference, Form... others) {
        List<Form> candidates = Stream.concat(Stream.of(new Form(reference, PASSED)), Stream.of(others))
                .toList();
        List<Code> kernels = candidates.stream()
                .map(candidate -> Workshop.scheduled(Workshop.graph(form.formatted(candidate.expression))))
                .toList();
        Report report = Workshop.finals(Workshop.problem(Workshop.graph(form.formatted(reference))), kernels);
        assertThat(((Report.Finals) report).trials()).hasSameSizeAs(candidates).allSatisfy(trial -> {
            Form candidate = candidates.get(Integer.parseInt(trial.candidate()));
            assertThat(
                            trial.outcome() instanceof Outcome.Rejected rejected
                                    ? rejected.failure().message()
                                    : PASSED)
                    .as(candidate.expression)
                    .contains(candidate.outcome);
        });
    }
}
