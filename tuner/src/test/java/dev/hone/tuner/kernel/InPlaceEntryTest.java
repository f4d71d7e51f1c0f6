package dev.hone.tuner.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.HoneException;
import dev.hone.model.Outcome;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.project.KernelDirectory;
import dev.hone.tuner.project.Project;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InPlaceEntryTest extends KernelDirectory {
    private static final String STEP = "[kernels.step]; shapes = [{ N = 4 }];";

    @BeforeEach
    void writeSteps() {
        write("step.tensor", """
                func step(N: constexpr, at: i64, keys: f32[N, 2], values: f32[N, 2], row: f32[2])
                        -> (f32[2], f32[N, 2], f32[N, 2]) {
                    var k, v = keys, values
                    k[at], v[at] = row, -row
                    return sum(k, axis=0), v, k
                }
                func masked(N: constexpr, at: i64, k: f32[N, 2], v: f32[N, 2], row: f32[2])
                        -> (f32[2], f32[N, 2], f32[2 * N]) {
                    var keys = where(iota([N, 2], 0) == at, broadcast(row, 0, N), k)
                    var values = where(iota([N, 2], 0) == at, broadcast(-row, 0, N), v)
                    return sum(keys, axis=0), values, reshape(keys, [2 * N])
                }
                func stray(N: constexpr, at: i64, k: f32[N, 2], v: f32[N, 2], row: f32[2])
                        -> (f32[2], f32[N, 2], f32[N, 2]) {
                    var total, values, keys = step(at, k, v, row)
                    values[N - 1 - at, 1] = values[N - 1 - at, 1] + 0.001
                    return total, values, keys
                }
                """);
        write("fill.py", """
                import avelang
                import avelang.language as al

                @avelang.jit
                def fill(out: al.Tensor((4,), al.f32)):
                    out[al.thread_id(0)] = 1
                """);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            STEP in_place = 1                        | 3:12 | expected a table for `in_place`, found 1
            STEP in_place = { key = 1 }              | 3:14 | did you mean `keys`?
            STEP in_place = { N = 1 }                | 3:14 | `N` is a constexpr
            STEP in_place = { at = 1 }               | 3:14 | `at` is a scalar, which is passed by value
            STEP in_place = { keys = true }          | 3:21 | expected an integer for `keys`
            STEP in_place = { keys = 3 }             | 3:21 | its results are numbered from 0 to 2
            STEP in_place = { keys = -1 }            | 3:21 | `step` has no result -1
            STEP in_place = { keys = 4294967297 }    | 3:21 | `step` has no result 4294967297
            STEP in_place = { keys = 1, values = 1 } | 3:33 | result 1 is already written over `keys`
            STEP in_place = { keys = 0 }             | 3:21 | result 0 is f32[2], so it cannot be written over `keys`, which is f32[4, 2]
            STEP in_place = { row = 1 }              | 3:20 | results are counted from 0, and result 0 has that type
            [kernels.fill]; grid = 1; block = 4; in_place.out = 0 | 4:1 | `in_place` does not apply to an Ave kernel
            """)
    void refusesBadEntries(String toml, String place, String message) {
        assertThat(configure(toml.replace("STEP", STEP)).check(_ -> {}))
                .map(HoneException::render)
                .singleElement()
                .asString()
                .contains("hone.toml:" + place, message);
    }

    @Test
    void aResultInPlaceHasNoPointerAndChangesTheKey() {
        Plan both = plan("in_place = { keys = 2, values = 1 }");
        assertThat(both.problem().signature().parameters())
                .map(each -> each.name() + " " + each.role())
                .containsExactly("at in", "keys inout", "values inout", "row in", "result out");
        assertThat(Stream.of("", "in_place.keys = 1", "in_place.keys = 2", "in_place = { keys = 1, values = 2 }")
                        .map(setting -> plan(setting).problem().key()))
                .doesNotHaveDuplicates()
                .doesNotContain(both.problem().key());
    }

    @Test
    void aReferenceReturnsTheFunctionsResultsAndJudgesRowsThatAreNotAssigned() {
        String inPlace = "in_place = { keys = 2, values = 1 }; buffers.at.range = [0, 4]; reference = ";
        assertThat(trial(plan(inPlace + "'masked'"))).isInstanceOf(Outcome.Measured.class);
        assertThat(trial(plan(inPlace + "'stray'"))).asString().contains("values[", "1 of 8 elements are wrong");
    }

    private Plan plan(String settings) {
        Project project = configure(STEP + settings);
        assertThat(project.check(_ -> {})).isEmpty();
        Kernel kernel = project.kernels().getFirst();
        return new Plan(kernel.at(kernel.shapes().getFirst()), Workshop.TARGET);
    }

    private static Outcome trial(Plan plan) {
        return Workshop.trials(
                        plan.problem(),
                        List.of(plan.candidate(plan.space().defaults()).code()))
                .getFirst();
    }
}
