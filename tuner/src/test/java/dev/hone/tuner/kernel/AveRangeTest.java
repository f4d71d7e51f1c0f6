package dev.hone.tuner.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.source.CompileException;
import dev.hone.model.Extent;
import dev.hone.model.Signature;
import dev.hone.tuner.program.SimtProgram;
import dev.hone.tuner.project.KernelDirectory;
import dev.hone.tuner.project.Project;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Entries with ranges, whose launches and constants are computed from them. */
class AveRangeTest extends KernelDirectory {
    private static final String FILL = "[kernels.fill]; shapes = [{ n = { min = 1, max = 300 } }];";

    @BeforeEach
    void writeKernels() {
        write("kernels.py", """
                import avelang
                import avelang.language as al

                SIZE = 64
                HALF = SIZE // 2

                @avelang.jit
                def fill(out_ptr: al.Pointer(al.f32), n: al.i32, value: al.f32, count: al.i8 = 1, TILE: al.constexpr = 8):
                    out = al.make_tensor(out_ptr, al.f32, al.make_layout((n,), (1,)))
                    out[0] = value
                    if n == 77:
                        for i in al.range(0, n // 48, 5):
                            out[i] = value

                @avelang.jit
                def whole(out: al.Tensor((SIZE,), al.i32)):
                    out[0] = 1

                @avelang.jit
                def layouts(a: al.Pointer(al.f32), b: al.Pointer(al.f32), c: al.Pointer(al.u8), d: al.Pointer(al.f32), m: al.i32, n: al.u32):
                    rows = al.make_tensor(a, al.f32, al.make_layout((m, n), (n, 1)))
                    columns = al.make_tensor(b, al.f32, al.make_layout((m, n), (1, m)))
                    packed = al.make_tensor(c, al.u8, al.make_layout((2 * m, (n + 1) // 2), ((n + 1) >> 1, 1)))
                    padded = al.make_tensor(d, al.f32, al.make_layout((m, n), (n + 8, 1)))
                    if m > 1:
                        rows[0, 0] = columns[0, 0]
                    padded[0, 0] = al.convert(packed[0, 0], al.f32)
                """);
        write("steps.tensor", """
                func steps(T: constexpr, PART: constexpr, x: f32[T]) -> f32[PART] {
                    if T > 1 { return full([PART], sum(slice(x, 0, 1, T - 1))) }
                    return full([PART], x[0])
                }
                """);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "cdiv(n, 7) * 3 + n % 5",
                "min(cdiv(n, 32), 4) + max(n - 100, 0, n // 2)",
                "(n - 150) // 8 + 20 + (n - 150) % -7 + 7",
                "abs(cdiv(-n, 4)) + cdiv(n, -3) + n + 1",
                "(n + 31 & -32) >> 5 << 1",
                "n ** 2 // n + ~n + 2",
                "n if 0 < n <= 300 and n not in (0, 301) else 1 // 0",
                "n > 300 or cdiv(4096, n)",
            })
    void theGridIsWhatEachSizeGives(String grid) {
        Kernel kernel = sound(FILL + "block = 1; grid = '" + grid + "'");
        Extent blocks = geometry(kernel.at(kernel.shapes().getFirst())).blocks();
        for (long size : new long[] {1, 2, 7, 8, 33, 99, 101, 149, 150, 151, 299, 300}) {
            assertThat(Extent.of(blocks.at(_ -> size)))
                    .isEqualTo(geometry(kernel.at(Shape.parse("n=" + size))).blocks());
        }
    }

    @Test
    void theTilesAreWhereTheKernelMayChangeCourse() {
        Kernel kernel = sound(FILL + "block = [6, 1, 2]; grid = 'cdiv(3 * n, 21)'");
        assertThat(kernel.at(kernel.shapes().getFirst()).standard().tiles())
                .containsExactlyInAnyOrder(6L, 2L, 7L, 77L, 48L, 5L);
    }

    @Test
    void theBuffersFollowTheSizes() {
        Kernel kernel = sound(
                "[kernels.layouts]; grid = 1; block = 1; shapes = [{ m = { min = 1, max = 9 }, n = { min = 1, max = 70 } }]");
        Instance instance = kernel.at(kernel.shapes().getFirst());
        assertThat(describe(instance.standard().signature()))
                .isEqualTo(
                        "a out f32[m, n], b in f32[n, m], c in u8[2 * m, (n + 1) / 2], d out f32[m, n], m in i64, n in i64");
        // With one row, the kernel specialized alone would never write `a`.
        Signature one = instance.at(Shape.parse("m=1,n=5")).signature();
        assertThat(describe(one)).isEqualTo("a out f32[1, 5], b in f32[5, 1], c in u8[2, 3], d out f32[1, 5]");
        assertThat(instance.at(Shape.parse("m=3,n=5")).signature().outputs().getLast())
                .hasToString("f32[31]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            grid = 1; block = '32 * cdiv(min(n, 100), 32)'                                   | n=1-32 n=33-64 n=65-96 n=97-300
            grid = '1 if n == 1 else n - 1'; block = 1                                       | n=1 n=2-300
            grid = 1; block = 'TILE'; args.TILE = '64 if n <= 64 else 256'                   | n=1-64 n=65-300
            grid = 1; block = 'min(TILE, 64 * cdiv(n, 64))'; tune.TILE = [64, 128]           | n=1-64 n=65-300
            grid = 1; block = 1; tune.TILE = [1, 2]; constraints = ['(TILE == 1) == (n < 9)'] | n=1-8 n=9-300
            grid = 1; block = 1; tune.TILE = [1, 200]; constraints = ['TILE <= n']           | n=1-300
            """)
    void aRangeIsCutWhereOneProgramEnds(String entry, String pieces) {
        assertThat(sound(FILL + entry).shapes()).map(Shape::toString).containsExactly(pieces.split(" ", -1));
    }

    @Test
    void twoRangesAreCutTogetherAndKeepTheirTypicalSizes() {
        Kernel kernel = sound(
                "[kernels.layouts]; grid = 1; block = ['1 if m < 4 else 2', '1 if n < 16 else 8']; shapes = [{ m = 1, n = 1 }]");
        assertThat(kernel.withShapes(List.of(Shape.parse("m=1-9@2+8,n=8-64/8"))).shapes())
                .map(Shape::toString)
                .containsExactly("m=1-3@2,n=8", "m=1-3@2,n=16-64/8", "m=4-9@8,n=8", "m=4-9@8,n=16-64/8");
    }

    @Test
    void aTensorFunctionIsCutAtABranchAndTakesComputedSizes() {
        Kernel kernel = sound("[kernels.steps]; shapes = [{ T = { min = 1, max = 99 } }]; args.PART = 'cdiv(T, 4)'");
        assertThat(kernel.shapes()).map(Shape::toString).containsExactly("T=1", "T=2-99");
        assertThat(kernel.at(kernel.shapes().getLast()).standard().signature().outputs())
                .map(Object::toString)
                .containsExactly("f32[(T + 3) / 4]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            n % TILE == 0                | 16-4096/16    | 8 16
            n % TILE == 0                | 32-1000000/32 | 8 16 32
            TILE <= n                    | 20-1000000    | 8 16
            TILE == 8 or n != 777        | 1-1000        | 8
            TILE == 8 or n != 777777     | 1-1000000     | 8
            n / 2 >= TILE or TILE == 32  | 20-1000       | 8 32
            """)
    void aConstraintMustHoldAtEverySize(String constraint, String range, String offered) {
        Kernel kernel = sound(
                "[kernels.fill]; shapes = [{ n = 64 }]; grid = 1; block = 1; tune.TILE = [8, 16, 32]; constraints = ['%s']"
                        .formatted(constraint));
        assertThat(kernel.at(Shape.parse("n=" + range)).variants())
                .map(variant -> variant.get("TILE").toString())
                .containsExactly(offered.split(" ", -1));
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " ~ ", quoteCharacter = '"', textBlock = """
            grid = 1; block = 'n' ~ 'n' ~ the block must be the same in every call; at most 32 pieces; with n=1 to 300
            grid = 'n // 32'; block = 1 ~ 'n // 32' ~ must be a positive integer
            grid = 'n - 1'; block = 1 ~ 'n - 1' ~ this is n - 1; fails at n = 1; `min = 2`
            grid = ['n * n * n', 'n']; block = 1 ~ 'n * n * n' ~ the limit is 2147483647; `max = 215`
            grid = 'n / 1'; block = 1 ~ 'n / 1' ~ use `//` or `cdiv`
            grid = 'n ^ 1024'; block = 1 ~ ^ ~ `n ^ 1024` cannot be computed for a whole range
            grid = '2 if n % 2 else 1'; block = 1 ~ % ~ not sure to come out the same at every size
            grid = 1; block = 1; args.TILE = 'n + 1' ~ 'n + 1' ~ `TILE` cannot be computed from a range; compile-time constant
            grid = 1; block = 1; args.count = 'n' ~ count ~ is of type i8, which cannot hold n at every size; `max = 127`
            grid = 1; block = 1; args.count = 'n * 0.5' ~ count ~ cannot hold a float
            grid = 1; block = 1; args.value = '1 / (n - 299)' ~ / ~ its divisor may be zero
            grid = 1; block = 1; constraints = ['n % 4 == 0'] ~ 'n % 4 == 0' ~ throughout n=1-300; `min = 4, multiple_of = 4`
            """)
    void refuses(String entry, String place, String phrases) {
        assertRefused(FILL + entry, place, phrases.split("; ", -1));
    }

    @Test
    void aCombinationThatOnlySomeAnchorsHaveMayNotNeedMoreThanTheHeaderSays() {
        String entry = FILL
                + "grid = 1; block = 1; tune.TILE = [8, 64]; constraints = ['n <= 8 * TILE']; buffers.out_ptr.shape = ";

        assertThat(configure(entry + "['n + 64 // TILE']").check(_ -> {}))
                .isNotEmpty()
                .allSatisfy(error -> assertThat(error.render())
                        .contains("may not change the size of `out_ptr` within a range", "f32[n + 1]", "f32[n + 8]"));
        assertThat(sound(entry + "['n + 8']").shapes()).hasSize(1);
    }

    @Test
    void aConstantOfTheKernelCannotBeARange() {
        assertRefused(
                "[kernels.whole]; grid = 1; block = 1; shapes = [{ SIZE = { min = 1, max = 3 } }]",
                "SIZE",
                "kernels.py:4:1",
                "`SIZE` cannot be a range");
        assertRefused(
                "[kernels.fill]; grid = 1; block = 1; shapes = [{ n = 5, TILE = { min = 1, max = 99 } }]",
                "TILE",
                "make it a runtime scalar");
        assertRefused(
                "[kernels.fill]; grid = 'HALF + SIZE'; block = 1; shapes = [{ n = 5, SIZE = { min = 2, max = 99 } }]",
                "HALF",
                "the source computes `HALF` from `SIZE`");
    }

    private void assertRefused(String toml, String place, String... phrases) {
        assertThat(configure(toml).check(_ -> {}))
                .singleElement()
                .isInstanceOfSatisfying(CompileException.class, error -> {
                    assertThat(error.render()).contains(phrases);
                    assertThat(error.diagnostics().getFirst().span().text()).isEqualTo(place);
                });
    }

    private Kernel sound(String toml) {
        Project project = configure(toml);
        assertThat(project.check(_ -> {})).isEmpty();
        return project.kernels().getFirst();
    }

    private static Geometry geometry(Instance instance) {
        return ((SimtProgram) instance.standard()).kernel().geometry();
    }

    private static String describe(Signature signature) {
        return signature.parameters().stream()
                .map(each -> each.name() + " " + each.role() + " " + each.compared())
                .collect(Collectors.joining(", "));
    }
}
