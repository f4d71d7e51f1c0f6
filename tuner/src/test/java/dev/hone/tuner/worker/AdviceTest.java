package dev.hone.tuner.worker;

import static dev.hone.tuner.worker.Trials.compare;
import static dev.hone.tuner.worker.Trials.finals;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.Report;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.plan.Plan;
import java.io.IOException;
import java.nio.file.Path;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a rejection tells the user to add to hone.toml makes the kernel pass. */
class AdviceTest {
    private static final Pattern SETTING = Pattern.compile("buffers\\.\\w+\\.range = \\[.*?]|rtol = [\\d.e-]+");

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            f32 | al.exp(v) / (al.exp(v) + 1)     | sigmoid(x) | it passes with buffers.x.range = [-50, 50]
            i32 | al.convert(v, al.i16)           | x          | it passes with buffers.x.range = [-32768, 32768]
            f32 | al.convert(al.tanh(v), al.bf16) | tanh(x)    | the largest error there is 0.0019
            """)
    void theSuggestedSettingPasses(String type, String value, String reference, String advice) throws IOException {
        String rejection = finals(plan(type, value, reference, "")).getFirst();
        assertThat(rejection).startsWith("WRONG").contains(advice);
        assertThat(finals(plan(type, value, reference, settings(rejection)))).containsExactly("passed");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"v + 0.5 | x", "v + 0.03 if v == 7.0 else v + 0.0 | x"})
    void aKernelThatIsPlainlyWrongGetsNoRtol(String value, String reference) throws IOException {
        assertThat(finals(plan("f32", value, reference, "")))
                .singleElement()
                .asString()
                .startsWith("WRONG")
                .doesNotContain("rtol");
    }

    @Test
    void aReferenceWithNoFiniteResultJudgesNothingUntilItHasARange() throws IOException {
        String reference = "log(x - 3)";
        String reason = ((Report.Unjudgeable) compare(plan("f32", "v", reference, ""))).reason();
        assertThat(reason).contains("no finite result");
        assertThat(finals(plan("f32", "v", reference, settings(reason))).getFirst())
                .startsWith("WRONG");
        assertThat(finals(plan("f32", "al.log(v - 3)", reference, settings(reason))))
                .containsExactly("passed");
    }

    @Test
    void aDifferenceOnNanAloneIsAWarning() throws IOException {
        Plan plan = plan("f32", "v if v > 0.0 else al.convert(0.0, al.f32)", "where(x < 0, 0, x)", "");
        assertThat(finals(plan)).containsExactly("passed");
        assertThat(((Report.Finals) compare(plan)).warnings())
                .singleElement()
                .asString()
                .startsWith("the kernel differs from its reference on NaN or infinity");
    }

    private static String settings(String message) {
        return SETTING.matcher(message).results().map(MatchResult::group).collect(Collectors.joining(";"));
    }

    private Plan plan(String type, String value, String reference, String settings) throws IOException {
        return Trials.plan(
                directory,
                Workshop.TARGET,
                """
                def k(x: al.Tensor((256,), al.TYPE), out: al.Tensor((256,), al.TYPE)):
                    v = x[al.thread_id(0)]
                    out[al.thread_id(0)] = al.convert(VALUE, al.TYPE)
                """.replace("TYPE", type).replace("VALUE", value),
                "func r(x: %s[256]) -> %s[256] { return %s }".formatted(type, type, reference),
                "grid = 1; block = 256;" + settings);
    }
}
