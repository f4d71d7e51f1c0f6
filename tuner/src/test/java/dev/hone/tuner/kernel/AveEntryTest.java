package dev.hone.tuner.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.source.Source;
import dev.hone.model.Contents;
import dev.hone.model.ElementType;
import dev.hone.model.HoneException;
import dev.hone.model.Library;
import dev.hone.tuner.program.Program;
import dev.hone.tuner.program.SimtProgram;
import dev.hone.tuner.project.KernelDirectory;
import dev.hone.tuner.project.Project;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Entries for jit functions, with no toolchain. */
class AveEntryTest extends KernelDirectory {
    private static final String AXPY = "[kernels.axpy]; grid = 'cdiv(n, BLOCK)'; block = 'BLOCK';";
    private static final String SIZED = AXPY + "shapes = [{ n = 100 }]; args.BLOCK = 32;";
    private static final String TILES = "[kernels.tiles]; grid = 'cdiv(SIZE, SPAN)'; block = 'THREADS';";

    @BeforeEach
    void writeKernels() {
        write("kernels.py", """
                import os
                import avelang
                import avelang.language as al

                SIZE = 64
                STEP = 2
                THREADS = 8
                SPAN = STEP * THREADS
                HOST_ONLY = 3 * THREADS
                OFFSET = int(os.environ["OFFSET"])

                @avelang.jit
                def axpy(alpha: al.f32, x_ptr: al.Pointer(al.f32), y_ptr: al.Pointer(al.f32), n: al.i32, BLOCK: al.constexpr):
                    x = al.make_tensor(x_ptr, al.f32, al.make_layout((n,), (1,)))
                    y = al.make_tensor(y_ptr, al.f32, al.make_layout((n,), (1,)))
                    i = al.block_id(0) * BLOCK + al.thread_id(0)
                    if i < n:
                        y[i] = alpha * x[i] + y[i]

                @avelang.jit
                def tiles(out: al.Tensor((SIZE,), al.i32), start: al.i32 = 5):
                    for i in al.range(STEP):
                        out[al.block_id(0) * SPAN + al.thread_id(0) * STEP + i] = start

                @avelang.jit
                def counted(count: al.Tensor((1,), al.i32), out_ptr: al.Pointer(al.i32)):
                    out = al.make_tensor(out_ptr, al.i32, al.make_layout((count[0],), (1,)))
                    out[0] = OFFSET

                @avelang.jit
                def loud(out: al.Tensor((1,), al.i32)):
                    al.printf("here")
                    out[0] = 1
                """);
        write("references.tensor", """
                func axpy(n: constexpr, alpha: f32, x: f32[n], y: f32[n]) -> f32[n] { return alpha * x + y }
                func scaled(n: constexpr, alpha: f32, x: f32[n]) -> f32[n] { return alpha * x }
                func narrow(n: constexpr, x: bf16[n]) -> f32[n] { return cast(x, dtype=f32) }
                func constant(SIZE: constexpr, start: i32) -> i32[SIZE] { return broadcast(start, axis=0, size=SIZE) }
                """);
    }

    @Test
    void sizesAndRolesComeFromTheKernel() {
        assertThat(parameters(first(SIZED + "reference = 'axpy'")))
                .containsExactly("alpha in f32", "x_ptr in f32[100]", "y_ptr inout f32[100]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            reference = 'scaled'                                            | y_ptr out f32[100]
            buffers.y_ptr.fill = 0                                          | y_ptr out f32[100]
            buffers.y_ptr = { fill = 0, role = 'inout' }                    | y_ptr inout f32[100]
            buffers.y_ptr.shape = ['n // 10', 10]                           | y_ptr inout f32[10, 10]
            """)
    void theEntryAndTheReferenceSettleABuffer(String toml, String expected) {
        assertThat(parameters(first(SIZED + toml))).last().isEqualTo(expected);
    }

    @Test
    void theDefaultTakesTheSourcesValuesAndDerivedConstantsFollow() {
        Instance instance = first(TILES + "tune = { STEP = [1, 2], THREADS = [4, 8] }; reference = 'constant'");
        assertThat(instance.variants())
                .map(Object::toString)
                .containsExactly(
                        "{STEP=2, THREADS=8}", "{STEP=2, THREADS=4}", "{STEP=1, THREADS=8}", "{STEP=1, THREADS=4}");
        assertThat(instance.variants())
                .map(variant -> geometry(instance.program(variant)).blocks().fixed())
                .containsExactly(4L, 8L, 8L, 16L);
        assertThat(((Contents.Given) instance.contents().getFirst())
                        .tensor()
                        .elements()
                        .integer(0))
                .isEqualTo(5);
    }

    @Test
    void aSourceValueThatIsNotListedIsTheDefaultButNoCandidate() {
        Instance instance = first(TILES + "tune.THREADS = [16, 32]");
        assertThat(instance.variants()).map(Object::toString).containsExactly("{THREADS=16}", "{THREADS=32}");
        assertThat(geometry(instance.standard()).threads()).isEqualTo(8);
    }

    @Test
    void freeNamesAndTheHostsConstantsShapeTheLaunch() {
        Instance instance = first(
                "[kernels.tiles]; tune = { ROWS = [1, 2], THREADS = [4] }; args.wide = 'ROWS * 2'; grid = [1, 'wide']; block = ['HOST_ONLY', 'ROWS', 2]");
        assertThat(geometry(instance.program(instance.variants().getLast())))
                .isEqualTo(Geometry.of(List.of(1L, 4L, 1L), List.of(12L, 2L, 2L)));
    }

    @Test
    void moduleConstantsLeadTheExportedArguments() {
        assertThat(first(TILES + "shapes = [{ start = 1, SIZE = 32 }]").exportedArguments())
                .containsExactly(
                        Map.entry("SIZE", new Library.Argument.Size(32, ElementType.I64)),
                        Map.entry("out", new Library.Argument.Parameter(0)),
                        Map.entry("start", new Library.Argument.Size(1, ElementType.I32)));
    }

    @Test
    void aTestValueThatSizesABufferIsTheOnlyValueServed() {
        assertThat(first("[kernels.axpy]; grid = 4; block = 32; args = { BLOCK = 32, n = 100 }; reference = 'axpy'")
                        .exportedArguments())
                .contains(Map.entry("n", new Library.Argument.Size(100, ElementType.I32)));
        assertThat(first(TILES + "args.start = 3").exportedArguments())
                .contains(Map.entry("start", new Library.Argument.Parameter(1)));
    }

    @Test
    void otherPythonFilesAreHarmless() throws IOException {
        write("setup.py", "def broken(:\n");
        write("large.py", "# " + "x".repeat(Source.MAX_BYTES));
        write("launcher.py", "import avelang\nfrom kernels import axpy  # a jit function\n");
        write("env/pyvenv.cfg", "");
        write("env/lib/theirs.py", "import avelang\n@avelang.jit\ndef axpy(broken): pass\n");
        Files.write(directory.resolve("latin.py"), new byte[] {'#', (byte) 0xE9});
        assertThat(configure(SIZED).check(_ -> {})).isEmpty();

        Files.writeString(
                directory.resolve("wide.py"), "import avelang\n@avelang.jit\ndef f(): pass\n", StandardCharsets.UTF_16);
        assertThat(Project.load(directory).errors()).singleElement().asString().contains("wide.py is not UTF-8");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            [kernels.tiles]; block = 8                                 | an Ave kernel needs `grid`
            [kernels.tiles]; grid = [1, 1, 1, 1]; block = 8            | `grid` takes one to three sizes, and has 4
            [kernels.tiles]; grid = 'SIZE / 8'; block = 8              | `/` gives a float; use `//` or `cdiv`
            [kernels.tiles]; grid = 'SIZE // 100'; block = 8           | must be a positive integer, and this is 0
            [kernels.tiles]; grid = 1; block = [32, 33]                | the block has 1056 threads, and the limit is 1024
            [kernels.tiles]; grid = [4294967296, 4294967296]; block = 1 | the grid has 18446744073709551616 blocks
            [kernels.tiles]; grid = 'SIZ'; block = 8                   | did you mean `SIZE`?
            [kernels.tiles]; grid = 'start'; block = 8                 | `start` is known only at run time
            TILES tune.STEPS = [1, 2]                                  | did you mean `STEP`?
            TILES tune.HOST_ONLY = [1, 2]                              | reads no parameter or constant `HOST_ONLY`
            TILES tune.SIZE = [64, 32]                                 | tuned values may not change the size of `out`
            TILES args.STEP = 'SPAN // 2'                              | `STEP` depends on itself: STEP -> SPAN -> STEP
            TILES buffers.out.role = 'scratch'                         | `tiles` writes no output, so it cannot be tuned
            TILES buffers.start.role = 'in'                            | `role` does not apply to a scalar
            AXPY args.BLOCK = 32                                       | nothing gives a value for `n`
            SIZED tune.alpha = [1]                                     | it is a runtime scalar
            SIZED buffers.y_ptr.role = 'in'                            | the kernel writes `y_ptr`, so its role cannot be
            SIZED buffers.x_ptr.role = 'out'                           | the kernel never writes `x_ptr`
            SIZED buffers.y_ptr.role = 'output'                        | unknown role `output`
            SIZED buffers.y_ptr = { role = 'out', range = [0, 1] }     | `y_ptr` is not an input, so it takes no `range`
            SIZED buffers.y_ptr.shape = [4294967296, 4294967296]       | `y_ptr` is too large
            SIZED buffers.y_ptr.role = 'inout'; reference = 'scaled'   | takes 1 tensors, and the kernel 2
            SIZED reference = 'narrow'                                 | takes `x` as bf16[100], where the kernel has f32[100]
            SIZED reference = 'tiles'                                  | a reference must be a tensor function
            [kernels.counted]; grid = 1; block = 1; args.OFFSET = 1    | buffers.out_ptr.shape = [
            [kernels.counted]; grid = 1; block = 1                     | the value of `OFFSET` is not known
            [kernels.loud]; grid = 1; block = 1                        | cannot print while it is tuned
            """)
    void refusesBadEntries(String toml, String message) {
        String entry = toml.replace("TILES", TILES).replace("SIZED", SIZED).replace("AXPY", AXPY);
        assertThat(configure(entry).check(_ -> {}))
                .map(HoneException::render)
                .singleElement()
                .asString()
                .contains(message);
    }

    private Instance first(String toml) {
        Project project = configure(toml);
        assertThat(project.check(_ -> {})).isEmpty();
        Kernel kernel = project.kernels().getFirst();
        return kernel.at(kernel.shapes().getFirst());
    }

    private static Geometry geometry(Program program) {
        return ((SimtProgram) program).kernel().geometry();
    }

    private static List<String> parameters(Instance instance) {
        return instance.signature().parameters().stream()
                .map(each -> each.name() + " " + each.role() + " " + each.type())
                .toList();
    }
}
