package dev.hone.tuner.worker;

import static dev.hone.tuner.worker.Trials.candidates;
import static dev.hone.tuner.worker.Trials.compare;
import static dev.hone.tuner.worker.Trials.describe;
import static dev.hone.tuner.worker.Trials.finals;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.Candidate;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.plan.Plan;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Ave kernels with planted faults, which a tuned name turns on, on the real machine. */
class AveCandidateTest {

    @TempDir
    Path directory;

    @Test
    void anInPlaceKernelGetsItsInputBackBeforeEveryCall() throws IOException {
        // A second call on the same buffer would write gigabytes away. Each round of inputs changes another part.
        List<String> outcomes = trials(plan(
                """
                def k(cursor: al.Tensor((4096,), al.i32), out: al.Tensor((1,), al.i32), which: al.i32):
                    at = cursor[which]
                    out[at * 100000000] = 7
                    cursor[which] = at + 1
                """,
                "func r(cursor: i32[4096], which: i32) -> (i32[4096], i32[1]) {"
                        + " cursor[which] = cursor[which] + 1; return cursor, broadcast(cursor[which] + 6, 0, 1) }",
                "grid = 1; block = 'T'; tune.T = [1]; buffers.cursor = { role = 'inout', fill = 0 }"));
        assertThat(outcomes).containsExactly("passed");
    }

    @Test
    void aBlockMayNotRelyOnWhatAnEarlierOneLeftInMemory() throws IOException {
        Plan plan = plan(
                """
                def k(x: al.Tensor((4, 8), al.f32), out: al.Tensor((4, 8), al.f32), FAULT: al.constexpr):
                    shared = al.make_shared((8,), al.f32)
                    local = al.make_local((8,), al.f32)
                    row = al.block_id(0)
                    i = al.thread_id(0)
                    if FAULT != 1 or row != 3:
                        shared[i] = 2.0
                    for j in al.range(8 if FAULT != 2 or row != 3 else 0):
                        local[j] = 1.0
                    out[row, i] = x[row, i] * shared[i] * local[i]
                """,
                "func r(x: f32[4, 8]) -> f32[4, 8] { return x + x }",
                "grid = 4; block = 8; tune.FAULT = [0, 1, 2]");
        List<String> outcomes = finals(plan);
        assertThat(outcomes.getFirst()).isEqualTo("passed");
        assertThat(outcomes.subList(1, 3))
                .allSatisfy(outcome -> assertThat(outcome).contains("out[3, 0]"));
    }

    @Test
    void anIntegerThatIsLeftOutIsNotSaidToBeComputed() throws IOException {
        List<String> outcomes =
                trials(plan("""
                def k(x: al.Tensor((4,), al.i32), out: al.Tensor((4,), al.i32)):
                    out[al.thread_id(0)] = x[al.thread_id(0)]
                """, "func r(x: i32[4]) -> i32[4] { return x }", "grid = 1; block = 'T'; tune.T = [3]"));
        assertThat(outcomes).singleElement().asString().contains("out[3] is", "or was never written");
    }

    @Test
    void anAccumulatorStartsFromItsFillValueEachTime() throws IOException {
        Plan plan = plan(
                """
                def k(x: al.Tensor((64,), al.f32), work: al.Tensor((64,), al.f32), total: al.Tensor((1,), al.f32), B: al.constexpr):
                    work[al.thread_id(0)] = x[al.thread_id(0)] * B
                    al.amdgpu.atomic_add(0, work[al.thread_id(0)] / B, total, 1)
                """,
                "func r(x: f32[64]) -> f32 { return sum(x) + 2 }",
                "grid = 1; block = 64; tune.B = [1, 2]; buffers.total.fill = 2; buffers.work.role = 'scratch'");
        assertThat(finals(plan)).containsExactly("passed", "passed");
    }

    @Test
    void everyElementOfAStridedColumnMajorOutputMustBeWrittenAndNoGap() throws IOException {
        List<String> outcomes = trials(plan(
                """
                def k(x: al.Tensor((3, 4), (6, 1), al.f32), out: al.Tensor((3, 4), (1, 5), al.f32), FAULT: al.constexpr):
                    row = al.thread_id(0)
                    for column in al.range(4):
                        if FAULT != 1 or row != 2 or column != 1:
                            out[row, column] = x[row, column]
                    if FAULT == 2 and row == 0:
                        out[3, 0] = x[0, 0]
                """,
                "func r(x: f32[3, 4]) -> f32[4, 3] { return transpose(x, perm=[1, 0]) }",
                "grid = 1; block = 3; tune.FAULT = [0, 1, 2]"));
        assertThat(outcomes.get(0)).isEqualTo("passed");
        assertThat(outcomes.get(1)).contains("WRONG", "out[1, 2] was never written", "checked mode finds no");
        assertThat(outcomes.get(2)).contains("WRONG", "element 3 of out, which lies in a gap");
    }

    @Test
    void aKernelThatIsRightOnlyInTheCpusOrderOfThreadsCannotWin() throws IOException {
        List<String> outcomes = finals(plan(
                """
                def k(x: al.Tensor((2, 8), al.f32), out: al.Tensor((2, 8), al.f32), same: al.Tensor((1,), al.f32), FAULT: al.constexpr):
                    first = al.make_shared((1,), al.f32)
                    row = al.block_id(0)
                    tid = al.thread_id(0)
                    if tid == 0:
                        first[0] = x[row, 0]
                    if FAULT != 1 and (FAULT != 2 or tid < 4):
                        al.syncthreads()
                    if FAULT == 3 and row == 0:
                        out[1, tid] = 0.0
                    if FAULT == 4 and tid == 0:
                        out[row, 1] = 0.0
                    out[row, tid] = first[0]
                    same[0] = x[0, 0]
                """,
                "func r(x: f32[2, 8]) -> (f32[2, 8], f32) { return broadcast(reshape(slice(x, axis=1, start=0, size=1), shape=[2]), axis=1, size=8), x[0, 0] }",
                "grid = 2; block = 8; tune.FAULT = [0, 1, 2, 3, 4]"));
        assertThat(outcomes.get(0)).isEqualTo("passed");
        assertThat(outcomes.get(1))
                .contains(
                        "UNSAFE",
                        "k.py:16:",
                        "race: thread 1 of block (0, 0, 0) reads element 0 of `first`, which thread 0 wrote at line 9",
                        "out[row, tid] = first[0]");
        assertThat(outcomes.get(2))
                .contains("WRONG", "k.py:11:", "barrier: thread 4 of block (0, 0, 0) does not reach");
        assertThat(outcomes.get(3))
                .contains(
                        "UNSAFE",
                        "thread 0 of block (1, 0, 0) writes element 8 of `out`, which thread 0 of another block wrote at line 13");
        assertThat(outcomes.get(4))
                .contains(
                        "UNSAFE",
                        "thread 1 of block (0, 0, 0) writes element 1 of `out`, which thread 0 wrote at line 15 with no barrier between");
    }

    @Test
    void aMaximumDoesNotHideMemoryThatWasNeverWritten() throws IOException {
        List<String> outcomes = finals(
                plan("""
                def k(x: al.Tensor((8,), al.f32), out: al.Tensor((1,), al.f32), FAULT: al.constexpr):
                    best = al.make_shared((1,), al.f32)
                    if FAULT != 1:
                        best[0] = x[0]
                    if FAULT != 2:
                        out[0] = x[0]
                    for i in al.range(8):
                        best[0] = al.max(best[0], x[i])
                    out[0] = al.max(out[0], best[0])
                """, "func r(x: f32[8]) -> f32 { return max(x) }", "grid = 1; block = 1; tune.FAULT = [0, 1, 2]"));
        assertThat(outcomes.getFirst()).isEqualTo("passed");
        assertThat(outcomes.subList(1, 3)).allMatch(outcome -> outcome.startsWith("WRONG: on fresh random inputs"));
    }

    @Test
    void aSumWithoutAtomicsCannotBecomeTheBestEvenOneThreadAtATime() throws IOException {
        Plan plan =
                plan("""
                def k(x: al.Tensor((8,), al.f32), total: al.Tensor((1,), al.f32)):
                    total[0] += x[al.thread_id(0)]
                """, "func r(x: f32[8]) -> f32 { return sum(x) }", "grid = 1; block = 8; buffers.total.fill = 0");
        assertThat(trials(plan, List.of(plan.candidate(plan.safeDefault()))))
                .singleElement()
                .asString()
                .contains("UNSAFE", "race: thread 1 of block (0, 0, 0) reads element 0 of `total`");
    }

    @Test
    void aCrashIsExplainedAndAnEndlessLoopCostsOneTrial() throws IOException {
        List<String> outcomes = trials(
                plan("""
                def k(x: al.Tensor((8,), al.f32), out: al.Tensor((8,), al.f32), SHIFT: al.constexpr):
                    tid = al.thread_id(0)
                    while SHIFT < 0 and x[tid] < 2.0:
                        out[tid] = x[tid]
                    out[tid] = x[tid + al.max(SHIFT, 0)]
                """, "func r(x: f32[8]) -> f32[8] { return x }", "grid = 1; block = 8; tune.SHIFT = [1, -1, 0]"));
        assertThat(outcomes.get(0))
                .contains("CRASH", "k.py:8:", "out of bounds: thread 7 of block (0, 0, 0) reads element 8 of `x`");
        assertThat(outcomes.get(1)).contains("TIMEOUT");
        assertThat(outcomes.get(2)).isEqualTo("passed");
    }

    @Test
    void withNoReferenceCandidatesMustAgreeWithTheDefault() throws IOException {
        String source = """
                def k(x: al.Tensor((4, 4096), al.f32), out: al.Tensor((4,), al.f32), WAYS: al.constexpr):
                    total = al.convert(0.0, al.f32)
                    for way in al.range(WAYS):
                        part = al.convert(0.0, al.f32)
                        for i in al.range(4096 // WAYS):
                            part += x[al.thread_id(0), i * WAYS + way]
                        total += part
                    out[al.thread_id(0)] = total
                """;
        Plan plan = plan(source, "", "grid = 1; block = 4; tune.WAYS = [64, 1, 3]");
        Report.Finals finals = (Report.Finals) compare(plan);
        assertThat(describe(finals.trials(), candidates(plan)))
                .satisfiesExactly(
                        same -> assertThat(same).isEqualTo("passed"),
                        reordered -> assertThat(reordered).isEqualTo("passed"),
                        dropsATerm -> assertThat(dropsATerm).contains("WRONG"));
        assertThat(finals.warnings()).singleElement().asString().startsWith("consistency only");

        assertThat(compare(plan(source, "", "grid = 1; block = 3; tune.WAYS = [64]")))
                .isInstanceOfSatisfying(
                        Report.Unjudgeable.class,
                        report -> assertThat(report.reason()).contains("out[3] is never written"));
    }

    @Test
    void anOverflowThatTheReferenceLacksIsWrongEvenInTheDefault() throws IOException {
        String source = """
                def k(x: al.Tensor((256,), al.f32), out: al.Tensor((256,), al.f32), SAFE: al.constexpr):
                    value = x[al.thread_id(0)]
                    shift = al.max(value, al.convert(0.0, al.f32)) * SAFE
                    out[al.thread_id(0)] = al.exp(value - shift) / (al.exp(-shift) + al.exp(value - shift))
                """;
        String reference = "func r(x: f32[256]) -> f32[256] { return sigmoid(x) }";
        assertThat(finals(plan(source, reference, "grid = 1; block = 256; tune.SAFE = [0]")))
                .singleElement()
                .asString()
                .contains("WRONG", "on large inputs", "buffers.x.range");

        List<String> outcomes = finals(plan(source, reference, "grid = 1; block = 256; tune.SAFE = [1, 0]"));
        assertThat(outcomes.get(0)).isEqualTo("passed");
        assertThat(outcomes.get(1)).contains("WRONG", "on large inputs");
    }

    @Test
    void aScalarMeetsASecondValueOrGetsAWarning() throws IOException {
        String source = """
                def k(x: al.Tensor((8,), al.f32), out: al.Tensor((8,), al.f32), alpha: al.f32, beta: al.f32, FAULT: al.constexpr):
                    value = x[al.thread_id(0)]
                    if FAULT != 1:
                        value = value * alpha
                    if FAULT != 2:
                        value = value + beta
                    out[al.thread_id(0)] = value / al.convert(50.0, al.f32)
                """;
        String entry = "grid = 1; block = 8; args = { alpha = 1, beta = 0 }; tune.FAULT = [0, 1, 2]";

        List<String> outcomes = finals(plan(
                source,
                "func r(x: f32[8], alpha: f32, beta: f32) -> f32[8] { return (x * alpha + beta) / 50 }",
                entry));
        assertThat(outcomes.getFirst()).isEqualTo("passed");
        assertThat(outcomes.subList(1, 3)).allMatch(outcome -> outcome.startsWith("WRONG: on fresh random inputs"));

        Report.Finals finals = (Report.Finals)
                compare(plan(source, "func r(x: f32[8], beta: f32) -> f32[8] { return (x + beta) / 50 }", entry));
        assertThat(finals.trials())
                .filteredOn(trial -> trial.outcome() instanceof Outcome.Measured)
                .hasSize(2);
        assertThat(finals.warnings())
                .singleElement()
                .asString()
                .startsWith("callers may pass any alpha, and only its test value is checked");
    }

    @ParameterizedTest
    @CsvSource({"0, 0, passed", "16383, 16384, UNSAFE", "0, 1, UNSAFE", "7000, 9000, UNSAFE"})
    void aGridThatIsTooLongForCheckedModeIsSampledFromEndToEnd(int from, int to, String outcome) throws IOException {
        Plan plan = plan(
                """
                def k(x: al.Tensor((16384, 16), al.f32), out: al.Tensor((16384, 16), al.f32), FROM: al.constexpr, TO: al.constexpr):
                    shared = al.make_shared((16,), al.f32)
                    t = al.thread_id(0)
                    b = al.block_id(0)
                    shared[t] = x[b, t]
                    if b < FROM or b >= TO:
                        al.syncthreads()
                    first = shared[0]
                    for j in al.range(2048):
                        first = al.max(first, al.min(shared[0], x[b, j & 15]))
                    out[b, t] = first
                """,
                "func r(x: f32[16384, 16]) -> f32[16384, 16] { return broadcast(reshape(slice(x, axis=1, start=0, size=1), [16384]), axis=1, size=16) }",
                "grid = 16384; block = 16; args = { FROM = %d, TO = %d }".formatted(from, to));
        Report.Finals finals = (Report.Finals) Workshop.perform(
                        new Job.Compare(plan.problem(), candidates(plan), Workshop.TIME, Duration.ofSeconds(3)))
                .getFirst();
        assertThat(describe(finals.trials(), candidates(plan)).getFirst()).startsWith(outcome);
        assertThat(finals.warnings())
                .filteredOn(warning -> warning.matches("checked mode covered \\d+ of the 16384 blocks.*"))
                .hasSize(from == to ? 1 : 0);
    }

    @Test
    void aCommentLeavesKeysAsTheyAreAndABarrierDoesNot() throws IOException {
        String source = """
                def k(out: al.Tensor((8,), al.i32)):
                    LINE
                    out[al.thread_id(0)] = 1
                """;
        List<String> keys = new ArrayList<>();
        for (String line : List.of("pass", "# two\n    # lines", "al.syncthreads()")) {
            keys.add(candidates(plan(source.replace("LINE", line), "", "grid = 1; block = 8"))
                    .getFirst()
                    .key());
        }
        assertThat(keys.get(0)).isEqualTo(keys.get(1)).isNotEqualTo(keys.get(2));
    }

    private Plan plan(String kernel, String reference, String toml) throws IOException {
        return Trials.plan(directory, Workshop.TARGET, kernel, reference, toml);
    }

    private static List<String> trials(Plan plan) {
        return trials(plan, candidates(plan));
    }

    private static List<String> trials(Plan plan, List<Candidate> candidates) {
        List<Report> reports = Workshop.perform(
                new Job.Measure(plan.problem(), candidates, Optional.empty(), Workshop.TIME, Workshop.TIMEOUT));
        assertThat(reports).hasOnlyElementsOfType(Report.Trial.class);
        return describe(reports.stream().map(Report.Trial.class::cast).toList(), candidates);
    }
}
