package dev.hone.frontend.ave;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.ErrorList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

@Timeout(60)
class AveLimitsTest {
    private static final String PARAMETERS = "x: al.Tensor((4,), al.i32), n: al.i32";

    @Test
    void longFlatKernelsWork() {
        assertThat(Kernels.kernel(PARAMETERS, "x[0] = n\n".repeat(10_000), Map.of())
                        .body())
                .hasSize(10_000);
        assertThat(Kernels.kernel(PARAMETERS, "x[0] = n" + " + n".repeat(1500), Map.of())
                        .body())
                .hasSizeBetween(30, 100);
        assertThat(Kernels.kernel(PARAMETERS, "if n == 1: return\n".repeat(150) + "x[0] = n", Map.of())
                        .allInstructions())
                .hasSize(151);
    }

    static Stream<Arguments> excesses() {
        return Stream.of(
                Arguments.of("x[0] = " + "(".repeat(20_000) + "n" + ")".repeat(20_000), "at most 200 deep"),
                Arguments.of("x[0] = " + "-".repeat(20_000) + "n", "at most 200 deep"),
                Arguments.of("x[0] = n" + " + n".repeat(100_000), "more than 2000 operations deep"),
                Arguments.of("x[0] = x" + "[0]".repeat(100_000), "more than 2000 operations deep"),
                Arguments.of("x[0] = n" + " < n".repeat(100_000), "more than 200 deep"),
                Arguments.of("if n == 1: return\n".repeat(20_000), "more than 200 deep"),
                Arguments.of("if n: pass\n" + "elif n: pass\n".repeat(50_000), "more than 200 deep"),
                Arguments.of(
                        IntStream.range(0, 300)
                                        .mapToObj(depth -> " ".repeat(depth) + "if n:\n")
                                        .collect(Collectors.joining())
                                + " ".repeat(300) + "pass",
                        "at most 100 deep"),
                Arguments.of(
                        "t = (1, 1)\n" + "t = (t, t)\n".repeat(100) + "s = al.make_local(t, al.i32)",
                        "at most 16 dimensions"),
                Arguments.of("x[0] = n\n".repeat(60_000), "about 200000 operations"));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource("excesses")
    void refusesABodyPastALimitOnce(String body, String message) {
        assertRefused(Kernels.function("kernel", PARAMETERS, body), message);
    }

    @Test
    void boundsInlining() {
        assertThat(Kernels.specialize(Kernels.parse(chain(32, 1)), "kernel", Map.of())
                        .body())
                .hasSize(1);
        assertRefused(chain(33, 1), "at most 32 deep");
        AveFile doubling = Kernels.parse(chain(30, 2));
        assertThat(doubling.diagnostics().getFirst().message()).contains("`kernel` is too large");
        assertThat(doubling.diagnostics().getLast().message()).contains("the file is too large");
    }

    @Test
    void stopsAfterManyErrors() {
        assertThat(Kernels.parse(Kernels.function("kernel", PARAMETERS, "x[0] = typo\n".repeat(50_000)))
                        .diagnostics())
                .hasSize(ErrorList.MAX_SHOWN);
    }

    @Test
    void constantsThatCostTooMuchAreUnknown() {
        for (String constants : List.of(
                "N = 9 ** 9 ** 9\n",
                "def f():\n    while True: pass\nN = f()\n",
                "def f(): return f()\nN = f()\n",
                "def f(n): return f(n - 1) + f(n - 1) if n else 1\nN = f(99)\n",
                "M = 0\nif M: N = 1\n" + "elif M: N = 2\n".repeat(5000),
                "N = 2\n" + "N = N * N\n".repeat(100),
                "N = 1\n" + "N = N + 1\n".repeat(50_000))) {
            AveFile file = Kernels.parse(constants + Kernels.function("kernel", PARAMETERS, "x[0] = N"));
            assertThatThrownBy(() -> file.specialize("kernel", Map.of(), Kernels.GEOMETRY))
                    .hasMessageContaining("the value of `N` is not known");
        }
    }

    /** The kernel and the helpers below it, each of which calls the next some times. */
    private static String chain(int helpers, int calls) {
        return IntStream.rangeClosed(0, helpers)
                .mapToObj(level -> Kernels.function(
                        level == 0 ? "kernel" : "f" + level,
                        PARAMETERS,
                        level == helpers
                                ? "x[0] = n"
                                : "f%d(x, n)\n".formatted(level + 1).repeat(calls)))
                .collect(Collectors.joining());
    }

    private static void assertRefused(String functions, String message) {
        AveFile file = Kernels.parse(functions);
        assertThat(file.diagnostics())
                .map(Diagnostic::message)
                .singleElement()
                .asString()
                .contains(message);
        assertThatThrownBy(() -> file.specialize("kernel", Map.of(), Kernels.GEOMETRY))
                .isInstanceOf(CompileException.class)
                .hasMessageContaining(message);
    }
}
