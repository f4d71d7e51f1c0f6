package dev.hone.tuner.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.frontend.source.Source;
import dev.hone.model.Scalar;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every name is 10. The expected values are Python's. */
class ExpressionTest {
    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            1 + 2 * 3 - 4                ; 3
            -7 // 2                      ; -4
            -7 % 3                       ; 2
            7 % -3                       ; -2
            -7.5 % 2                     ; 0.5
            1 // 0.1                     ; 9.0
            N / 4                        ; 2.5
            N / 5                        ; 2.0
            -2 ** 2                      ; -4
            2 ** 3 ** 2                  ; 512
            2 ** -1                      ; 0.5
            (-1) ** 99999999999          ; -1
            1 << 2 + 1                   ; 8
            -N >> 100                    ; -1
            1 | 6 ^ 3 & 2                ; 5
            N & 1 == 0                   ; true
            ~N                           ; -11
            True + True                  ; 2
            True & False                 ; false
            0 or N                       ; 10
            N and 0                      ; 0
            N > 0 or 1 // 0              ; true
            not N == 3                   ; true
            1 < N <= 10 != 3             ; true
            3 > 2 > 2 > 1 // 0           ; false
            N == 10.0                    ; true
            N in (1, 2 * 5,)             ; true
            N not in [10]                ; false
            1 if N < 5 else 2 if N else 3; 2
            min(N, 3, 4.0) + max(1, 2)   ; 5
            cdiv(N, 4) + abs(-N)         ; 13
            0x1e+0b11 + 1_000            ; 1033
            1e-1 * .5e1                  ; 0.5
            """)
    void evaluatesAsPythonDoes(String text, String expected) {
        assertThat(evaluate(text)).hasToString(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            N // (N - 10)         ; 1:8: division by zero
            0 ** -1               ; 1:8: division by zero
            cdiv(N, 0)            ; 1:6: division by zero
            2 ** 63               ; 1:8: the result overflows a 64-bit integer
            1 << 64               ; 1:8: the result overflows a 64-bit integer
            1e308 * N             ; 1:12: the result overflows a float
            (-8) ** 0.5           ; 1:11: the result is not a real number
            1 << -1               ; 1:8: the shift count is negative
            N / 2 & 1             ; 1:12: this operation needs integers, and is given 5.0
            99999999999999999999  ; 1:6: `99999999999999999999` is neither a 64-bit integer nor a float
            4k                    ; 1:6: `4k` is neither a 64-bit integer nor a float
            N > 1 && N < 5        ; 1:12: `&&` is not Python's syntax
            N +                   ; 1:9: expected a number, a name or `(`, found the end of the expression
            (N                    ; 1:8: expected `)`, found the end of the expression
            N N                   ; 1:8: expected an operator, found `N`
            1 if N                ; 1:12: expected `else`, found the end of the expression
            ceil(N)               ; 1:6: unknown function `ceil`
            min(N)                ; 1:6: `min` takes two or more arguments
            """)
    void pointsAtWhatIsWrong(String text, String message) {
        assertThatThrownBy(() -> evaluate(text)).hasMessage("hone.toml:" + message);
    }

    @Test
    void hasLimits() {
        assertThat(evaluate("(".repeat(50) + "1" + "+1".repeat(440) + ")".repeat(50)))
                .hasToString("441");
        assertThatThrownBy(() -> evaluate("-".repeat(51) + "1")).hasMessageContaining("at most 50 levels");
        assertThatThrownBy(() -> evaluate("1" + "+1".repeat(500))).hasMessageContaining("at most 1000 characters");
    }

    private static Scalar evaluate(String text) {
        Setting setting = Setting.parse(new Source("hone.toml", "e = \"" + text + "\""))
                .table()
                .get("e");
        return ExpressionParser.parse(setting).term().evaluate(_ -> new Scalar.Int(10));
    }
}
