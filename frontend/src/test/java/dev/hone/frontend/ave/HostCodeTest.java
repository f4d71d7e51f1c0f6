package dev.hone.frontend.ave;

import static dev.hone.frontend.ave.Kernels.bind;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Source;
import dev.hone.model.Scalar;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HostCodeTest {
    private static final String TEXT = Kernels.resource("host.py");
    private static final AveFile FILE = AveFile.parse(new Source("host.py", TEXT));

    @Test
    void findsTheJitFunctionsAmongAnyPython() {
        assertThat(FILE.diagnostics()).map(Diagnostic::render).isEmpty();
        assertThat(FILE.warnings()).isEmpty();
        assertThat(FILE.functions())
                .map(function -> function.header().name())
                .containsExactly("scaled", "fill", "deep", "count");
        assertThat(FILE.functions()).map(AveFunction::calledAsHelper).containsExactly(true, false, false, false);
    }

    @Test
    void describesParametersAndConstants() {
        AveFunction fill = FILE.functions().get(1);
        assertThat(fill.header().parameters())
                .map(parameter -> parameter.name() + " " + parameter.kind() + " "
                        + parameter.element().orElse(null))
                .containsExactly("out TENSOR f64", "n SCALAR i32", "BLOCK CONSTEXPR null");
        assertThat(fill.defaults()).isEqualTo(Map.of("n", new Scalar.Int(5), "BLOCK", new Scalar.Int(32)));
        assertThat(constants(fill))
                .containsExactly(
                        "TILE = 16 []",
                        "WARPS = 2 []",
                        "WAVE = 64 []",
                        "THREADS = 128 [WARPS, WAVE]",
                        "PER_THREAD = 2 [TILE, THREADS]",
                        "SCALE = 0.25 [TILE]",
                        "MODE = 3 []");
        assertThat(constants(FILE.functions().get(2)))
                .containsExactly("DEPTH = null []", "DOUBLE_DEPTH = null [DEPTH]");
        assertThat(constants(FILE.functions().get(3)))
                .containsExactly("rows = null []", "columns = 3 []", "cells = null [rows, columns]");
    }

    @Test
    void derivedConstantsAndDefaultsFollowABinding() {
        assertThat(stored(FILE, "fill", bind("n", 7))).containsExactly(2.0, 0.75, 32.0, 7.0);
        assertThat(stored(
                        FILE,
                        "fill",
                        Map.of("n", new Scalar.Int(7), "TILE", new Scalar.Int(64), "unrelated", new Scalar.Int(1))))
                .containsExactly(32.0, 0.375, 128.0, 7.0);
        assertThat(stored(FILE, "count", bind("rows", 5))).containsExactly(15.0);
    }

    @Test
    void aValueThatNeedsPythonIsAnErrorOnlyWhereItIsRead() {
        assertThat(stored(FILE, "deep", bind("DEPTH", 3))).containsExactly(6.0);
        assertThatThrownBy(() -> FILE.specialize("deep", Map.of(), Kernels.GEOMETRY))
                .isInstanceOfSatisfying(
                        CompileException.class,
                        error -> assertThat(error.render())
                                .contains(
                                        "the value of `DOUBLE_DEPTH` is not known",
                                        "cannot evaluate `DEPTH` on line 34",
                                        "hone.toml"));
    }

    @Test
    void readsAFileAsEditorsSaveIt() {
        AveFile saved = AveFile.parse(new Source(
                "host.py",
                "\uFEFF"
                        + TEXT.replace("    ", "\t")
                                .replace("\n", " \r\n")
                                .replace("\\ \r", "\\\r")
                                .stripTrailing()));
        assertThat(saved.functions())
                .map(HostCodeTest::constants)
                .isEqualTo(
                        FILE.functions().stream().map(HostCodeTest::constants).toList());
        assertThat(stored(saved, "fill", bind("n", 7))).isEqualTo(stored(FILE, "fill", bind("n", 7)));
    }

    /** Taking the wrong one of these values would tune another kernel than the one that Python launches. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "if wide():\n    N = 2",
                "for N in range(3): pass",
                "N += size()",
                "N, *rest = sizes()",
                "from sizes import *",
                "def set_up():\n    global N\n    N = 2",
                "try:\n    N = 2\nexcept Exception:\n    pass",
                "print(N := 2)",
                "if __name__ == '__main__':\n    N = 2",
                "def size():\n    return M\nM = 1\nN = size()\nM = 2",
                "def size():\n    log(1)\n    return 2\nN = size()",
                "def size():\n    N += 1\n    return N\nN = size()",
                "def size(n):\n    if n > 1: raise ValueError\n    return n\nN = size(2)",
                "def size(n):\n    return n\nN = size(2, n=3)",
                "@doubled\ndef size():\n    return 2\nN = size()",
                "def size(): return 1\nif wide():\n    def size(): return 2\nN = size()"
            })
    void neverGuessesAValue(String later) {
        AveFile file = Kernels.parse(
                "N = 1\n" + Kernels.function("kernel", "out: al.Tensor((1,), al.f64)", "out[0] = N") + later + "\n");
        assertThatThrownBy(() -> file.specialize("kernel", Map.of(), Kernels.GEOMETRY))
                .hasMessageContaining("the value of `N` is not known");
        assertThat(stored(file, "kernel", bind("N", 9))).containsExactly(9.0);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "7 / 2; 3.5",
                "-7 // 2; -4",
                "2**40 >> 38; 4",
                "(37).bit_length(); 6",
                "math.ceil(9 / 4); 3",
                "1 if 2 < 1 < 3 else (4, 5)[-1]; 5"
            })
    void computesConstantsAsPythonDoes(String expression, double value) {
        AveFile file = Kernels.parse("import math\nN = 0\n"
                + Kernels.function("kernel", "out: al.Tensor((1,), al.f64)", "out[0] = N") + "N = " + expression);
        assertThat(stored(file, "kernel", Map.of())).containsExactly(value);
    }

    @ParameterizedTest
    @CsvSource({"8, 8, 2, 3, 1", "48, 64, 12, 21, 2", "200, 256, 50, 55, 4"})
    void followsHostFunctionsAndBranches(long tile, double padded, double steps, double term, double warps) {
        AveFile file = AveFile.parse(new Source("derived.py", Kernels.resource("derived.py")));
        assertThat(stored(file, "kernel", bind("TILE", tile))).containsExactly(padded, steps, term, warps);
        assertThat(constants(file.functions().getFirst()))
                .containsExactly(
                        "TILE = 48 []",
                        "WIDTH = 4 []",
                        "LARGE = 128 []",
                        "PADDED = 64 [TILE]",
                        "STEPS = 12 [TILE, WIDTH]",
                        "TERM = 21 [TILE, WIDTH]",
                        "WARPS = 2 [TILE, LARGE]");
    }

    @Test
    void qualifiesNamesThatTwoFactoriesShare() {
        String kernel = Kernels.function("kernel", "out: al.Tensor((1,), al.f64)", "out[0] = n")
                .indent(4);
        AveFile file = Kernels.parse("def small(n=1):\n" + kernel + "def large(n=2):\n" + kernel);
        assertThat(stored(file, "large.kernel", Map.of())).containsExactly(2.0);
        assertThatThrownBy(() -> file.specialize("smal.kernel", Map.of(), Kernels.GEOMETRY))
                .hasMessageContaining("did you mean `small.kernel`?");
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
        import avelang as av;                 @av.jit(names=["a"])
        from avelang import *;                @jit
        from avelang.runtime.jit import jit;  @jit()
        import avelang;                       @avelang.autotune(configs=[1]) | @avelang.jit
        """)
    void knowsTheDecoratorByAnyName(String imports, String decorators) {
        AveFile file = AveFile.parse(new Source(
                "test.py",
                "%s\nimport avelang.language as al\n%s\ndef kernel(out: al.Tensor((1,), al.f64)): out[0] = 3"
                        .formatted(imports, decorators.replace(" | ", "\n"))));
        assertThat(stored(file, "kernel", Map.of())).containsExactly(3.0);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "fast = avelang.jit(kernel)",
                "kernel = avelang.jit()(kernel)",
                "def launch(out): avelang.jit(kernel)[grid](out)",
                "def make(): return avelang.jit(kernel)"
            })
    void takesAFunctionThatIsPassedToJit(String call) {
        AveFile file = AveFile.parse(new Source("test.py", """
        import avelang
        import avelang.language as al
        def plain(x: al.f64) -> al.f64: return x + x
        twice = avelang.jit(plain)
        def kernel(out: al.Tensor((1,), al.f64)): out[0] = twice(1.5)
        """ + call));
        assertThat(file.warnings()).isEmpty();
        assertThat(file.functions()).map(AveFunction::calledAsHelper).containsExactly(true, false);
        assertThat(stored(file, "kernel", Map.of())).containsExactly(3.0);
    }

    @Test
    void warnsOfAJitCallThatItCannotFollow() {
        AveFile file = AveFile.parse(new Source("test.py", """
        import avelang
        from other import body
        first = avelang.jit(body)
        table = {"a": avelang.jit(body)}
        print("call avelang.jit(f)")
        """));
        assertThat(file.warnings())
                .map(warning -> warning.substring(0, warning.indexOf(" which")))
                .containsExactly("test.py:3:1: warning: Hone cannot tell", "test.py:4:1: warning: Hone cannot tell");
    }

    @Test
    void warnsOfAKernelUnderAnUnknownDecorator() {
        AveFile file = AveFile.parse(new Source("test.py", """
        from common import jit, al
        @jit
        def kernel(out: al.Pointer(al.f32)): pass
        @torch.jit.script
        def host(x: torch.Tensor): pass
        """));
        assertThat(file.warnings())
                .singleElement()
                .asString()
                .startsWith("test.py:3:5: warning: `kernel` has a kernel's parameters");
    }

    @ParameterizedTest
    @CsvSource({"True, 11", "False, 22"})
    void takesTheJitFunctionsOfTheBranchThatRuns(String fast, double expected) {
        AveFile file = Kernels.parse("""
        FAST = %s
        if FAST:
            @avelang.jit
            def helper() -> al.f64: return 10.0
        else:
            @avelang.jit
            def helper() -> al.f64: return 20.0
        if FAST:
            @avelang.jit
            def kernel(out: al.Tensor((1,), al.f64)): out[0] = helper() + 1
        else:
            @avelang.jit
            def kernel(out: al.Tensor((1,), al.f64)): out[0] = helper() + 2
        """.formatted(fast));
        assertThat(stored(file, "kernel", Map.of())).containsExactly(expected);
    }

    @Test
    void leavesOtherPythonFilesAlone() {
        AveFile file = AveFile.parse(
                new Source("other.py", "import triton\n@triton.jit\ndef kernel(x):\n    print 'unclosed (\n"));
        assertThat(file.functions()).isEmpty();
        assertThat(file.diagnostics()).isEmpty();
    }

    private static List<String> constants(AveFunction function) {
        return function.constants().stream()
                .map(constant -> constant.name() + " = " + constant.value().orElse(null) + " " + constant.derivedFrom())
                .toList();
    }

    /** Of a kernel that does nothing but store constants. */
    private static List<Double> stored(AveFile file, String function, Map<String, Scalar> bindings) {
        return Kernels.specialize(file, function, bindings).body().stream()
                .map(store -> TermFolding.real(
                        (Term.Constant) ((Instruction.Store) store).values().getFirst()))
                .toList();
    }
}
