package dev.hone.tuner.project;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.model.HoneException;
import dev.hone.model.HoneException.Fault;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.kernel.Shape;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProjectTest extends KernelDirectory {
    private static final String GEMM = "[kernels.gemm]; shapes = [{ M = 1, N = 2, K = 3 }];";

    @Test
    void withNoEntriesPlainFunctionsAreTheKernels() throws IOException {
        for (String dropping : List.of("._gemm.tensor", ".git/a.tensor", "gemm.tensor~", "__MACOSX/a.tensor", "a.py")) {
            write(dropping, "not a program");
        }
        Files.createSymbolicLink(directory.resolve("more/loop"), directory);
        Project project = Project.load(directory);
        assertThat(describe(project.kernels())).containsExactly("double []");
        assertThat(project.kernels().getFirst().shapes()).containsExactly(Shape.parse(""));
        assertThat(project.check(_ -> {})).isEmpty();
        assertThat(project.warnings()).hasSize(3).first().asString().contains("gemm.tensor:1:6: `gemm` has no entry");
    }

    @Test
    void aSubdirectoryWithItsOwnEntriesIsNamedUnlessTheDirectoryListsItsKernels() {
        write("more/hone.toml", "");
        assertThat(Project.load(directory).warnings())
                .filteredOn(warning -> warning.contains("more has its own hone.toml"))
                .hasSize(1);
        assertThat(configure(GEMM).warnings()).isEmpty();
    }

    @Test
    void theExamplesWarnOfNothing() {
        assertThat(Project.load(Path.of("../kernels")).warnings()).isEmpty();
        assertThat(Project.load(Path.of("../kernels/ave")).warnings()).isEmpty();
    }

    @Test
    void anEntryBesideAnEmptySourceSaysSo() {
        write("other/block.tensor", "");
        write("other/hone.toml", "[kernels.block]");
        assertThat(Project.load(directory.resolve("other")).errors())
                .map(HoneException::render)
                .singleElement()
                .asString()
                .contains("no function at all was read");
    }

    @Test
    void entriesKeepTheirOrderAndShapesMultiplyOut() {
        Project project = configure("""
                [kernels.square]
                function = "gemm"
                shapes = [{ K = [4, 5, 4], N = 2, M = [1, 3] }, { M = 1, N = 2, K = 4 }]
                [kernels.double]
                """);
        assertThat(describe(project.kernels()))
                .containsExactly("square [M=1,N=2,K=4, M=3,N=2,K=4, M=1,N=2,K=5, M=3,N=2,K=5]", "double []");
        assertThat(Project.load(directory.resolve("hone.toml")).kernels()).hasSize(2);
    }

    @Test
    void whatIsBrokenHidesNothingElse() {
        write("broken.tensor", "func broken( {\n}\n");
        write("binary.tensor", "\0");
        Project project = configure("[kernels.scale]; shaeps = 1; rtol = -1;" + GEMM);
        assertThat(describe(project.kernels())).containsExactly("gemm [M=1,N=2,K=3]");
        assertThat(project.errors()).hasSize(3);
        assertThat(project.warnings()).isEmpty();
        assertThat(project.errors().getLast().render()).contains("did you mean `shapes`?", "`rtol` cannot be negative");
        assertFails(() -> project.kernel("scale"), Fault.INPUT, "unknown key `shaeps`");
        assertFails(() -> project.kernel("absent"), Fault.INPUT, "errors that may hide it");
    }

    @Test
    void anEntryIsNotBlamedForABrokenSignature() {
        write("half.tensor", "func half(M: constexpr N: constexpr) -> f32 { return 1.0 }");
        assertThat(configure("[kernels.half]; shapes = [{ M = 1, N = 1 }]")
                        .errors()
                        .getLast())
                .hasMessageContaining("until the signature at");
    }

    @Test
    void oneFileTakesItsOwnEntriesAndAReferenceFromAnother() {
        write("other.tensor", """
                func other(M: constexpr, N: constexpr, K: constexpr, a: f32[M, K], b: f32[K, N]) -> f32[M, N] {
                    return matmul(a, b)
                }
                """);
        write("broken.tensor", "func (");
        configure(GEMM + "reference = 'other'; [kernels.scale]; wrong = 1");
        Project project = Project.load(directory.resolve("gemm.tensor"));
        assertThat(describe(project.kernels())).containsExactly("gemm [M=1,N=2,K=3]");
        assertThat(project.check(_ -> {})).isEmpty();
    }

    @Test
    void namesakesNeedAFile() {
        write("again.tensor", "func double(x: f32) -> f32 { return x + x }");
        assertThat(Project.load(directory).errors().getFirst()).hasMessageContaining("`double` is defined in");
        assertThat(configure("[kernels.double]").errors().getFirst().render()).contains("say which with `file`");
        assertThat(configure("[kernels.double]; file = './again.tensor'")
                        .kernel("double")
                        .source()
                        .name())
                .endsWith("again.tensor");
    }

    @Test
    void loadingFailsOnlyWhenNothingCanGoOn() {
        assertFails(() -> Project.load(directory.resolve("absent")), Fault.USAGE, "no such file or directory");
        assertFails(() -> Project.load(write("empty/a.txt", "")), Fault.USAGE, "is not a directory, a .tensor file");
        assertFails(() -> Project.load(directory.resolve("empty")), Fault.INPUT, "there is no .tensor file");
        assertFails(
                () -> configure("[kernels.gemm]; shapes = [{ M: 1 }]"), Fault.INPUT, "hone.toml:2:14: invalid TOML");
    }

    @Test
    void selectsByNameAndShape() {
        assertThat(select(Project.load(directory), "", "K=8, N=8, M=4")).containsExactly("gemm [M=4,N=8,K=8]");
        Project project = configure(GEMM + "[kernels.double]");
        assertThat(select(project, "", "M=8,N=8,K=8", "N=2")).containsExactly("gemm [M=8,N=8,K=8]", "flat [N=2]");
        assertThat(select(project, "gemm flat gemm", "N=2")).containsExactly("gemm [M=1,N=2,K=3]", "flat [N=2]");
        assertFails(() -> select(project, "gem"), Fault.USAGE, "did you mean `gemm`?");
        assertFails(() -> select(project, "", "M=8"), Fault.USAGE, "`gemm` needs --shape M=...,N=...,K=...");
        assertFails(() -> select(project, "flat"), Fault.USAGE, "`flat` needs --shape N=...");
    }

    @Test
    void checkReportsEachPositionOnce() {
        write("bad.tensor", """
                func bad(N: constexpr, x: f32[N]) -> f32[3] {
                    return x
                }
                """);
        Project project = configure("[kernels.worse]; function = 'bad'; shapes = [{ N = [3, 4, 5] }]");
        assertThat(project.errors()).isEmpty();
        assertThat(project.check(_ -> {})).hasSize(1);
        assertThat(project.check(_ -> {}).getFirst().render())
                .contains("bad.tensor:2:", "N = 4", "in the kernel `worse`");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            8x8          | is not a shape such as M=8,N=64
            M=8 N=8      | M must be a 64-bit integer or a range such as 1-256, and is `8 N=8`
            M=1.5        | M must be a 64-bit integer
            M=1, M = 2   | gives M twice
            """)
    void refusesBadShapes(String text, String message) {
        assertFails(() -> Shape.parse(text), Fault.USAGE, message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            [kernel.gemm]                                          | 1:2: error: unknown key `kernel`
            [[kernels]]                                            | `kernels` must be a table
            kernels.gemm = 1                                       | 1:16: error: expected a table for `gemm`, found 1
            [kernels.gem]                                          | did you mean `gemm`?
            [kernels.my-gemm]; function = 'gemm'                   | 1:10: error: the kernel's name `my-gemm` is not a C
            [kernels.double]; [kernels.double_shapes]              | `hone_double_shapes` already lists the shapes
            [kernels.flat]; shapes = [{ N = { min = 1, max = 4 } }]; [kernels.flat_ranges]; function = 'double' | `hone_flat_ranges` would list this kernel's ranges
            [kernels.double]; file = 'more/scal.tensor'            | did you mean `more/scale.tensor`?
            [kernels.double]; grid = ['1']                         | 2:1: error: `grid` does not apply to a tensor
            [kernels.double]; buffers.x.role = 'in'                | 2:11: error: `role` does not apply to a tensor
            [kernels.double]; buffers.x.rnage = [0, 1]             | did you mean `range`?
            [kernels.double]; buffers.y.fill = 0                   | `double` has no parameter `y`
            [kernels.double]; buffers.x = { fill = 0, file = 'a' } | takes only one of range, file and fill
            [kernels.double]; buffers.x.fill = 0.5                 | 2:18: error: `x` is i32, which cannot hold 0.5
            [kernels.double]; buffers.x.range = [2, 2]             | the range is empty
            [kernels.double]; buffers.x.range = [2, 1]             | the range is backwards
            [kernels.double]; buffers.x.range = [0, 2147483649]    | reaches past what i32 holds
            [kernels.double]; buffers.x.file = 'absent.npy'        | absent.npy: no such file
            [kernels.double]; reference = 'gemm'                   | takes 2 tensors, and the kernel 1
            [kernels.main]                                         | `main` returns nothing, so it cannot be tuned
            [kernels.gemm]; shapes = [{ M = 1 }]                   | nothing gives a value for `N`, `K`
            [kernels.flat]; shapes = []                            | `shapes` lists nothing
            [kernels.flat]; shapes = [{ n = 1 }]                   | did you mean `N`?
            [kernels.flat]; shapes = [{ N = '8' }]                 | 2:17: error: expected an integer for `N`, found a string
            [kernels.flat]; shapes = [{ N = 1 }, {}]               | this shape gives [], but the first gives [N]
            [kernels.flat]; shapes = [{ N = 1 }]; tune.N = [1]     | `N` is given by both `shapes` and `tune`
            [kernels.flat]; tune.N = [1, 2]                        | tuned values may not change the types of `flat`
            [kernels.flat]; args.N = 1; tune.factor = [1]          | it is a runtime scalar
            [kernels.flat]; args = { N = 1, input = 1 }            | it is a tensor
            [kernels.flat]; args = { N = 'factor', factor = 2 }    | `factor` is known only at run time
            [kernels.flat]; args = { N = 'factor', factor = 'N' }  | `N` depends on itself: N -> factor -> N
            [kernels.flat]; args.N = 1; constraints = ['1 < NN']   | 3:21: error: unknown name `NN`
            [kernels.flat]; args = { N = 1, factor = '1 / (N-1)' } | with N=1
            [kernels.flat]; tune.N = [1, 2]; constraints = 'N > 2' | `N > 2` rules out 2 of 2
            [kernels.scale]; args = { N = 1, B = 1, count = 200 }  | `count` is i8, which cannot hold 200
            """)
    void refusesBadEntries(String toml, String message) {
        assertThat(configure(toml).check(_ -> {}))
                .map(HoneException::render)
                .singleElement()
                .asString()
                .contains(message);
    }

    @Test
    void refusesTooManyShapesBeforeMakingThem() {
        int[] values = new int[1000];
        Arrays.setAll(values, index -> index + 1);
        String list = Arrays.toString(values);
        Project project = configure("[kernels.gemm]; shapes = { M = %s, N = %s, K = %s }".formatted(list, list, list));
        assertThat(project.errors().getFirst()).hasMessageContaining("at most 1000 shapes");
    }

    private static List<String> select(Project project, String names, String... shapes) {
        return describe(project.select(
                names.isEmpty() ? List.of() : List.of(names.split(" ")),
                Arrays.stream(shapes).map(Shape::parse).toList()));
    }

    private static List<String> describe(List<Kernel> kernels) {
        return kernels.stream()
                .map(kernel -> kernel.name() + " " + kernel.shapes())
                .toList();
    }

    private static void assertFails(ThrowingCallable call, Fault fault, String message) {
        assertThatThrownBy(call)
                .hasMessageContaining(message)
                .isInstanceOfSatisfying(
                        HoneException.class, error -> assertThat(error.fault()).isEqualTo(fault));
    }
}
