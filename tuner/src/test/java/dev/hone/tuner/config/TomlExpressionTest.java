package dev.hone.tuner.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.frontend.ave.host.NumericExpression;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.source.Span;
import dev.hone.model.Scalar;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every name is 10. The expected values are Python's. */
class TomlExpressionTest {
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
            0 << 99999999999             ; 0
            N >> 99999999999             ; 0
            -2 ** 62 * 2                 ; -9223372036854775808
            1e999 - 1 > N                ; true
            N % -2.5                     ; -0.0
            cdiv(-N, 4) + min(min, 0)    ; -2
            N not in [] and 1 < N in [N,]; true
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
            N // (N - 10)         ; 1:8: cannot evaluate `N // (N - 10)`, because it divides by zero
            1 + (N % 5) % 0       ; 1:18: cannot evaluate `(N % 5) % 0`, because it divides by zero
            0 ** -1               ; 1:8: cannot evaluate `0 ** -1`, because it divides by zero
            cdiv(N, 0)            ; 1:6: cannot evaluate `cdiv(N, 0)`, because it divides by zero
            cdiv(N, 2.0)          ; 1:6: cannot evaluate `cdiv(N, 2.0)`, because it needs an integer, and is given 2.0
            2 ** 63 // 4          ; 1:8: cannot evaluate `2 ** 63`, because it overflows a 64-bit integer
            1 << 64               ; 1:8: cannot evaluate `1 << 64`, because it overflows a 64-bit integer
            9 ** 9 ** 9           ; 1:8: cannot evaluate `9 ** 9 ** 9`, because it takes an integer of more than 4096 bits
            1 << N ** 18          ; 1:8: cannot evaluate `1 << N ** 18`, because it takes an integer of more than 4096 bits
            1e308 * N             ; 1:12: cannot evaluate `1e308 * N`, because it overflows a float
            (-8) ** 0.5           ; 1:11: cannot evaluate `(-8) ** 0.5`, because its result is not a real number
            1 << -1               ; 1:8: cannot evaluate `1 << -1`, because it shifts by a negative count
            N / 2 & 1             ; 1:12: cannot evaluate `N / 2 & 1`, because floats have no `&`
            99999999999999999999  ; 1:6: `99999999999999999999` does not fit in a 64-bit integer
            4k                    ; 1:7: expected the end of the expression, but found `k`
            N > 1 && N < 5        ; 1:12: `&&` is not Python's syntax
            N = 1                 ; 1:8: `=` is not Python's syntax
            N or true             ; 1:11: `true` is not Python's syntax
            ''                    ; 1:5: the expression is empty
            N +                   ; 1:8: expected an expression after this
            (N                    ; 1:6: this `(` is never closed
            N $ 2                 ; 1:8: unexpected character `$` (U+0024)
            N N                   ; 1:8: expected the end of the expression, but found `N`
            1 if N                ; 1:11: expected `else` after this
            ceil(N)               ; 1:6: unknown function `ceil`
            math.ceil(N)          ; 1:6: unknown function `math.ceil`
            min(N)                ; 1:6: `min` takes two or more arguments
            max(N, 1, key=abs)    ; 1:16: a call takes no keyword arguments
            0 and N.real          ; 1:12: an attribute is not supported in an expression
            N[0]                  ; 1:6: a subscript is not supported in an expression
            N[1:]                 ; 1:9: a slice is not supported in an expression
            N == 'a'              ; 1:11: a string is not supported in an expression
            N is None             ; 1:8: `is` is not supported in an expression
            N @ N                 ; 1:8: `@` is not supported in an expression
            [N]                   ; 1:6: a list is not supported in an expression
            N, 1                  ; 1:6: a tuple that does not follow `in` is not supported in an expression
            N in (10)             ; 1:12: a comparison with `in` must end in a tuple, such as `(1, 2)` or `(1,)`
            """)
    void pointsAtWhatIsWrong(String text, String message) {
        assertThatThrownBy(() -> evaluate(text)).hasMessage("hone.toml:" + message);
    }

    @Test
    void hasLimits() {
        assertThat(evaluate("(".repeat(199) + "1" + "+1".repeat(300) + ")".repeat(199)))
                .hasToString("301");
        assertThat(evaluate("1" + "+1".repeat(499))).hasToString("500");
        assertThatThrownBy(() -> evaluate("-".repeat(201) + "1")).hasMessageContaining("at most 200 deep");
        assertThatThrownBy(() -> evaluate("1" + "+1".repeat(500))).hasMessageContaining("at most 1000 characters");
    }

    /** Each is a TOML value with one variable, {@code HERE}. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "'1 + HERE'",
                "\"1\\t+\\u0020\\r\\nHERE\"",
                "\"1 + # \\U0001F600 \uD83D\uDE00 \\\\ \\\"\\n HERE\"",
                "\"\"\"\n  1 + \\  \n\n    2 +\n HERE\\\n  \"\"\"",
                "'''\n1 + \\\n  HERE\n'''",
                "[ 1,\n  # a comment\n   \"1\\n+ HERE\" ]"
            })
    void aVariableIsFoundWhereItIsWritten(String toml) {
        Span span = parse(toml).variables().getFirst().span();
        assertThat(span.start()).isEqualTo(span.source().text().indexOf("HERE"));
        assertThat(span.text()).isEqualTo("HERE");
    }

    @Test
    void aVariableKeepsTheSpellingOfItsKey() {
        assertThat(parse("'\u00b5 + 1'").evaluate(Map.of("\u00b5", new Scalar.Int(1))::get))
                .hasToString("2");
    }

    private static Scalar evaluate(String text) {
        return parse('"' + text + '"').evaluate(_ -> new Scalar.Int(10));
    }

    private static NumericExpression parse(String toml) {
        return Setting.parse(new Source("hone.toml", "e = " + toml))
                .table()
                .get("e")
                .items()
                .getLast()
                .expression();
    }
}
