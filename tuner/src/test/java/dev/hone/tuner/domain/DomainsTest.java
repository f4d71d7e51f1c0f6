package dev.hone.tuner.domain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.Contents;
import dev.hone.model.Domain;
import dev.hone.model.HoneException;
import dev.hone.tuner.kernel.Instance;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.project.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DomainsTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            return x[n]                                                     | 0  | 100
            return x[2 * n + 1]                                             | 0  | 50
            return x[n - 10]                                                | 10 | 110
            return x[99 - n]                                                | 0  | 100
            return x[n / 4]                                                 | 0  | 400
            return x[n + argmax(slice(x, 0, 0, 20), 0)]                     | 0  | 81
            return sum(where(cumsum(cast(x > 0, i64), 0) < n, x, 0))        | 0  | 102
            return gather(x, n)                                             | 0  | 100
            return sum(gather(x, n + iota([2, 5], axis=1)))                 | 0  | 96
            return x[n + max(pad(iota([2], 0), 0, 0, 1, value=30))]         | 0  | 70
            return sum(slice(x, axis=0, start=n, size=16, step=3))          | 0  | 55
            return x[n] + x[n + 5]                                          | 0  | 95
            return sum(slice(x, axis=0, start=n, size=16))                  | 0  | 85
            return sum(where(iota([100], axis=0) < n, x, 0))                | 0  | 101
            return sum(where(iota([100], axis=0) <= n, x, 0))               | 0  | 100
            return sum(where(iota([100], axis=0) == n, x, 0))               | 0  | 100
            var t = x[0] ; for i in 0..n { t = t + x[i] } ; return t        | 0  | 101
            var t = x[0] ; for i in 0..n { t = t + x[4 * i] } ; return t    | 0  | 26
            """)
    void aPositionInATensorFunctionCoversWhatItReaches(String body, int low, int high) throws IOException {
        assertThat(tensor(body, "").getLast().positions()).contains(new Contents.Range(low, high));
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            return x[n % 100]                                        ; 0 ; 6401
            return x[n % 128]                                        ; 0 ; 100
            return x[n << 1]                                         ; 0 ; 50
            return x[n >> 2]                                         ; 0 ; 400
            return x[127 & n]                                        ; 0 ; 100
            return x[n ^ 5]                                          ; 0 ; 96
            return x[n | 1]                                          ; 0 ; 100
            return x[cast(floor(cast(n, f32) / 2), i64)]             ; 0 ; 199
            return sum(where((iota([100], 0) < n) & (x > 0), x, 0))  ; 0 ; 101
            return sum(where(iota([100], 0) & n == 0, x, 0))         ; 0 ; 128
            """)
    void aPositionIsFollowedThroughIntegerOperators(String body, int low, int high) throws IOException {
        assertThat(tensor(body, "").getLast().positions()).contains(new Contents.Range(low, high));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            out[0] = x[n[0]]                                   | 0 | 100
            out[0] = x[n[0] * 4 + al.thread_id(0)]             | 0 | 25
            out[n[0]] = x[0]                                   | 0 | 10
            for i in al.range(n[0]): out[0] = x[i]             | 0 | 101
            """)
    void aPositionInAnAveKernelCoversWhatItReaches(String body, int low, int high) throws IOException {
        Files.writeString(directory.resolve("k.py"), """
                import avelang
                import avelang.language as al
                @avelang.jit
                def k(x: al.Tensor((100,), al.f32), n: al.Tensor((1,), al.i32), out: al.Tensor((10,), al.f32)):
                """ + "    " + body + "\n");
        assertThat(domains("grid = 1\nblock = 4").getLast().positions()).contains(new Contents.Range(low, high));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            slice(x, 0, 1, 3, step=2)                          | {0, 2, 4, 6}
            slice(flip(pad(x, 0, 0, 2), 0), 0, 1, 3)           | {0, 1, 2, 3, 4}
            max_pool2d(reshape(x, [1, 7, 1, 1]), [2, 1], 3, [1, 0]) | {1, 4}
            x * cast(pad(iota([4], 0) > 0, 0, 2, 1, true), dtype=f32) | {2}
            """)
    void aViewLeavesElementsUnused(String expression, String unused) {
        String source = "func f(x: f32[7]) -> f32 { return sum(" + expression + ") }";
        Graph graph = TensorFile.parse(new Source("test.tensor", source)).specialize("f", Map.of(), List.of());
        assertThat(UnusedElements.of(graph, List.of(0)).get(0)).hasToString(unused);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            return x[min(max(n, 0), 0)]                                     | 0
            return x[max(min(n, 7), 7)]                                     | 7
            return slice(x, 0, 0, 1)[min(max(n - 2, 0), 0)]                 | 2
            var t = x[1] ; if n == 0 { t = slice(x, 0, 0, 1)[n] } ; return t | 0
            """)
    void aPositionWithOneValueNeedsNoRangeAndIsTestedOnBothSides(String body, int value) throws IOException {
        Domain domain = tensor(body, "").getLast();
        assertThat(domain.positions()).contains(new Contents.Range(value, value + 1));
        assertThat(domain.thresholds()).anyMatch(other -> other < value).anyMatch(other -> other > value);
    }

    @Test
    void aClampToOneValueSaysNothingOfAPositionsOtherUses() throws IOException {
        assertThat(tensor("return x[min(max(n, 0), 0)] + x[n]", "").getLast().positions())
                .contains(new Contents.Range(0, 100));
        assertThatThrownBy(() -> tensor("return x[min(max(n, 0), 0)] + x[n * n]", ""))
                .hasMessageContaining("`n` is used as an index");
    }

    @Test
    void anIntegerThatIsOnlyANumberHasNoPositions() throws IOException {
        assertThat(tensor("return x[0] * cast(n, dtype=f32)", "").getLast().positions())
                .isEmpty();
        assertThat(tensor("return where(where(x[0] > 0, argmax(x, 0), n) == 7, x[1], x[2])", "")
                        .getLast()
                        .positions())
                .isEmpty();
    }

    @Test
    void aLoopThatNothingBoundsNeedsARange() throws IOException {
        String body = "var t = x[0] ; for i in 0..n { t = t * 0.5 } ; return t";
        assertThatThrownBy(() -> tensor(body, ""))
                .isInstanceOf(HoneException.class)
                .hasMessageContainingAll("`n` bounds a loop", "buffers.n.range = [0, N]");
        assertThat(tensor(body, "buffers.n.range = [0, 9]").getLast().range(new Contents.Range(0, 9)))
                .contains(new Contents.Range(0, 9));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            return sum(where(x > 6, x, 0))            | 6
            return sum(min(x, 448))                   | 448
            return sum(where(x / 8 > 5000, x, 0))     | 40000
            return sum(where(abs(x) < 3, x, 0))       | -3
            return sum(round(x / 4))                  | 10
            return sum(min(round(2 * x), 127))        | 63.5
            return sum(max(2 * x + 1, 9))             | 4
            """)
    void aConstantIsFollowedBackToTheInput(String body, double threshold) throws IOException {
        assertThat(tensor(body, "").getFirst().thresholds()).contains(threshold);
    }

    /** In the body, a semicolon stands for a line break. */
    private List<Domain> tensor(String body, String entry) throws IOException {
        Files.writeString(
                directory.resolve("k.tensor"),
                "func k(x: f32[100], n: i64) -> f32 {\n%s\n}".formatted(body.replace(';', '\n')));
        return domains(entry);
    }

    private List<Domain> domains(String entry) throws IOException {
        Files.writeString(directory.resolve("hone.toml"), "[kernels.k]\n" + entry);
        Kernel kernel = Project.load(directory).kernel("k");
        Instance instance = kernel.at(kernel.shapes().getFirst());
        return instance.domains(instance.contents()).all();
    }
}
