package dev.hone.tuner.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import dev.hone.frontend.source.CompileException;
import dev.hone.model.Contents;
import dev.hone.model.CpuDevice;
import dev.hone.model.HoneException;
import dev.hone.model.Problem;
import dev.hone.model.Scalar;
import dev.hone.results.Subject;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.KernelDirectory;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.results.SubjectFilter;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Ranges as users write them. */
class RangeEntryTest extends KernelDirectory {
    private Project gemm(String rows) {
        return configure("[kernels.gemm]; shapes = [{ M = %s, N = 8, K = 4 }]".formatted(rows));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        { min = 1, max = 256 }                                     | 1-256
        { min = 1, max = 256, typical = 32 }                       | 1-256@32
        { min = 1, max = 250, multiple_of = 8, typical = [64, 8] } | 8-248/8@64+8
        { min = 5, max = 5, typical = 5 }                          | 5
        { min = 5, max = 12, multiple_of = 8 }                     | 8
        """)
    void theTableAndTheCommandLineMeanTheSame(String table, String text) {
        Shape shape = Iterables.getOnlyElement(gemm(table).kernel("gemm").shapes());

        assertThat(shape).isEqualTo(Shape.parse("K=4, M=" + text + ",N=8")).hasToString("M=" + text + ",N=8,K=4");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        { min = 9, max = 3 }                   | 9-3          | 3          | is empty: it ends at 3, before its start at 9
        { min = -1, max = 3 }                  | -1-3         | -1         | cannot start below 0
        { min = 1, max = 3000000000 }          | 1-3000000000 | 3000000000 | is too large
        { min = 1, max = 7, multiple_of = 8 }  | 1-7/8        | 8          | no multiple of 8 lies from 1 to 7
        { min = 1, max = 7, multiple_of = 0 }  | 1-7/0        | 0          | cannot be multiples of 0
        { min = 1, max = 7, typical = [2, 9] } | 1-7@2+9      | 9          | the typical size 9 is not in the range
        { min = 1, max = 8, typical = 3, multiple_of = 2 } | 1-8/2@3 | 3   | which is 2 to 8 in steps of 2
        { min = 1, maximum = 7 }               |              | maximum    | unknown key `maximum`
        { min = 1 }                            |              | M          | lacks `max`
        { min = 1, max = 2.5 }                 |              | 2.5        | expected an integer
        "1..7"                                 |              | "1..7"     | a range is a table
        "1-7"                                  |              | "1-7"      | a range is a table
        """)
    void aBadRangeIsRefusedInItsPlace(String table, String text, String place, String message) {
        assertThat(gemm(table).errors()).singleElement().isInstanceOfSatisfying(CompileException.class, error -> {
            assertThat(error.diagnostics().getFirst().span().text()).isEqualTo(place);
            assertThat(error.diagnostics().getFirst().message()).contains(message);
        });
        if (text != null) {
            assertThatThrownBy(() -> Shape.parse("M=" + text))
                    .isInstanceOf(HoneException.class)
                    .hasMessageContaining(message);
        }
    }

    @ParameterizedTest
    @CsvSource({"1-256", "1..256", "1:256"})
    void aRangeThatIsNoTomlGetsItsTable(String text) {
        assertThatThrownBy(() -> gemm(text).kernel("gemm"))
                .isInstanceOfSatisfying(
                        HoneException.class, error -> assertThat(error.render()).contains("{ min = 1, max = 256 }"));
    }

    @Test
    void theNumbersOfRangesAndOfTypicalSizesAreLimited() {
        assertThatThrownBy(() -> Shape.parse("A=1-2,B=1-2,C=1-2,D=1-2,E=1-2")).hasMessageContaining("at most 4 sizes");
        assertThatThrownBy(() -> Shape.parse("A=1-9@1+2+3+4+5,B=1-9@1+2+3+4")).hasMessageContaining("at most 16");
    }

    @Test
    void rangesMayOverlapButNotRepeat() {
        assertThat(gemm("[{ min = 1, max = 99 }, { min = 50, max = 60 }, 55]").kernel("gemm").shapes().stream()
                        .sorted(Shape.NARROWEST_FIRST))
                .map(shape -> shape.bounds("M").count())
                .containsExactly(1L, 11L, 99L);
        assertThat(gemm("[{ min = 1, max = 9 }, { min = 1, max = 9, typical = 2 }]")
                        .errors())
                .singleElement()
                .satisfies(error -> assertThat(error.render()).contains("is given twice"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        args = { B = "N / 2" }                    | `B` cannot be computed from a range
        args = { B = 1 }; buffers.x.file = "x.npy" | no one file fits it
        tune = { B = [2, 4] }; constraints = ["N % B == 0"] | no configuration meets the constraints throughout N=
        """)
    void whatCannotFollowARangeIsAnError(String entry, String message) {
        Project project = configure("[kernels.scale]; shapes = [{ N = { min = 4, max = 64 } }]; " + entry);

        assertThat(project.check(_ -> {}))
                .isNotEmpty()
                .allSatisfy(error -> assertThat(error.render()).contains(message));
    }

    @Test
    void aConfigurationMustMeetTheConstraintsAtEverySize() {
        Kernel scale = configure(
                        "[kernels.scale]; shapes = [{ N = 8 }]; tune = { B = [16, 2, 4, 8] }; constraints = [\"N % B == 0\"]")
                .kernel("scale");

        assertThat(scale.at(Shape.parse("N=4-64/4@16")).variants())
                .map(Object::toString)
                .containsExactly("{B=2}", "{B=4}");
    }

    @Test
    void theProblemAtASizeIsThatOfTheSpecializedKernel() {
        write("pick.tensor", "func pick(T: constexpr, x: f32[T, 2], i: i64[3]) -> f32[3, 2] { return gather(x, i) }");
        Kernel pick = configure("[kernels.pick]; shapes = [{ T = 5 }]; buffers.x.range = [0, 1]")
                .kernel("pick");
        Target target = Target.ofWinners(
                new CpuDevice("cpu", "A CPU", "haswell", List.of("avx2"), 256, 16, 32768, 262144), "LLVM");
        Problem exact = new Plan(pick.at(Shape.parse("T=7")), target).problem();

        Problem problem = new Plan(pick.at(Shape.parse("T=1-9@3")), target).problemAt(Shape.parse("T=7"));

        assertThat(problem.oracle()).isEqualTo(exact.oracle());
        assertThat(problem.contents())
                .containsExactly(new Contents.Range(0, 1), new Contents.Seeded(), new Contents.Size(7));
        assertThat(problem.ranges()).containsEntry("i", new Contents.Range(0, 7));
    }

    @Test
    void anEditToWhatCandidatesAreCheckedAgainstShowsAtOddSizesToo() {
        Target target = Target.ofWinners(
                new CpuDevice("cpu", "A CPU", "haswell", List.of("avx2"), 256, 16, 32768, 262144), "LLVM");
        Function<Integer, String> key = factor -> {
            write("odd.tensor", """
                    func odd(T: constexpr, B: constexpr, x: f32[T]) -> f32[T] {
                        if (B == 0) & (T %% 2 == 1) { return x * %d }
                        return x
                    }
                    """.formatted(factor));
            Kernel odd = configure("[kernels.odd]; shapes = [{ T = 5 }]; tune.B = [0, 1]")
                    .kernel("odd");
            Plan plan = new Plan(odd.at(Shape.parse("T=2-64@8")), target);
            return plan.candidate(plan.space().defaults().with(Map.of("B", "1")))
                    .key();
        };

        assertThat(key.apply(1)).isEqualTo(key.apply(1)).isNotEqualTo(key.apply(2));
    }

    @Test
    void aFilterPicksThePiecesOfARange() {
        SubjectFilter filter = new SubjectFilter(List.of(), List.of(Shape.parse("T=1-300")), List.of());

        assertThat(Stream.of("T=1-300,D=4", "T=1-64,D=4", "T=7-64@8,D=4", "T=1-512,D=4")
                        .filter(shape -> filter.test(new Subject("f", shape, "cpu"))))
                .containsExactly("T=1-300,D=4", "T=1-64,D=4", "T=7-64@8,D=4");
    }

    @Test
    void aRunCallsTheRangeAtTheSizeThatIsGiven() {
        Kernel gemm = gemm("{ min = 1, max = 64, typical = 5 }").kernel("gemm");
        Shape none = Shape.parse("");
        Shape range = Shape.parse("M=2-9");
        BiFunction<Shape, Map<String, Scalar>, String> call = (shape, set) -> {
            RunOptions.Call chosen = new RunOptions(gemm, shape, set, Map.of()).call();
            return chosen.instance().shape() + " " + chosen.size();
        };

        assertThat(call.apply(none, Map.of())).isEqualTo("M=1-64@5,N=8,K=4 M=5,N=8,K=4");
        assertThat(call.apply(Shape.parse("M=7"), Map.of())).isEqualTo("M=7,N=8,K=4 M=7,N=8,K=4");
        assertThat(call.apply(range, Map.of("M", new Scalar.Int(9)))).isEqualTo("M=2-9,N=8,K=4 M=9,N=8,K=4");
        assertThat(new RunOptions(gemm, range, Map.of(), Map.of("a", List.of(3L, 4L)))
                        .call()
                        .size())
                .hasToString("M=3,N=8,K=4");
        assertThatThrownBy(() -> call.apply(range, Map.of("M", new Scalar.Int(10))))
                .hasMessage("M is 10, which is not in its range of 2 to 9");
    }
}
