package dev.hone.frontend.tensor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExpressionTest {
    private static final String PARAMETERS =
            "x: f32, h: f16, n: i32, s: i8, u: u64, p: bool, v: f32[4], m: f32[2, 4], q: i8[2, 2], b: bf16[257]";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            x - x - x * -x          | f32  | subtract(subtract(x, x), multiply(x, negate(x)))
            x + x < x / x == p      | bool | equal(less(add(x, x), divide(x, x)), p)
            (x + x) * x             | f32  | multiply(add(x, x), x)
            n + 0x1e + 0o17         | i32  | add(add(n, 30:i32), 15:i32)
            x * 25e-2 + .5 + 2.     | f32  | add(add(multiply(x, 0.25:f32), 0.5:f32), 2.0:f32)
            """)
    void operatorsAndNumbers(String expression, String type, String outline) {
        assertLowers(expression, type, outline);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2 * x                        | f32    | multiply(2.0:f32, x)
            h * 0.1                      | f16    | multiply(h, 0.0999755859375:f16)
            h * (1.0 / 4)                | f16    | multiply(h, 0.25:f16)
            x * (6 / 3)                  | f32    | multiply(x, 2.0:f32)
            n * (-7 / 2)                 | i32    | multiply(n, -3:i32)
            s + (1000 - 999)             | i8     | add(s, 1:i8)
            -128                         | i8     | -128:i8
            18446744073709551615         | u64    | -1:u64
            -9223372036854775808         | i64    | -9223372036854775808:i64
            9223372036854775807 + 1      | i64    | -9223372036854775808:i64
            max(h, -inf)                 | f16    | max(h, -Infinity:f16)
            pow(x, 2)                    | f32    | pow(x, 2.0:f32)
            x / sqrt(4)                  | f32    | divide(x, sqrt(4.0:f32))
            x + where(p, 0, -inf)        | f32    | add(x, select(p, 0.0:f32, -Infinity:f32))
            where(p, 1, 2) < 2           | bool   | less(select(p, 1:i64, 2:i64), 2:i64)
            [1, 2.5] * 2                 | f32[2] | [2.0, 5.0]:f32[2]
            [1, 2][n]                    | u8     | extract([1, 2]:u8[2], i64(n))
            concat([1], [2], axis=0)     | i16[2] | concat(1:i16[1], 2:i16[1])
            [x, 1]                       | f32[2] | concat(reshape(x), reshape(1.0:f32))
            cast(3, dtype=f32)           | f32    | 3.0:f32
            cast(7 / 2, f32)             | f32    | f32(3:i64)
            cast(300, u8)                | u8     | u8(300:i64)
            cast(2.5, i32)               | i32    | i32(2.5:f64)
            """)
    void literalsAdaptToTheirContext(String expression, String type, String outline) {
        assertLowers(expression, type, outline);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            v * x                            | f32[4]       | multiply(v, splat(x))
            relu(v)                          | f32[4]       | max(v, splat(0.0:f32))
            max(v, 1)                        | f32[4]       | max(v, splat(1.0:f32))
            max(x=m, axis=1)                 | f32[2]       | reduce_max(m)
            min(m)                           | f32          | reduce_min(m)
            sum(a=m, axis=0)                 | f32[4]       | reduce_add(m)
            all(v > x)                       | bool         | reduce_min(greater(v, splat(x)))
            any(m == m, axis=0)              | bool[4]      | reduce_max(equal(m, m))
            mean(m, 1)                       | f32[2]       | divide(reduce_add(m), splat(4.0:f32))
            mean(b)                          | bf16         | divide(reduce_add(b), 257.0:bf16)
            mean(q)                          | i8           | i8(divide(reduce_add(i64(q)), 4:i64))
            matmul(q, q)                     | i32[2, 2]    | matmul(i32(q), i32(q))
            matmul(m, transpose(m))          | f32[2, 2]    | matmul(m, view10(m))
            transpose(broadcast(m, 2, 3), [1, 2, 0]) | f32[4, 3, 2] | view201(view01(m))
            reshape(shape=[2 * 4], a=m)      | f32[8]       | reshape(m)
            full([2, 3], x)                  | f32[2, 3]    | splat(x)
            full([2], 1, dtype=bf16)         | bf16[2]      | splat(1.0:bf16)
            iota([2, 3], axis=1)             | i64[2, 3]    | iota()
            slice(m, 1, u, 3)                | f32[2, 3]    | slice(m, i64(u))
            m[1][s]                          | f32          | extract(m, 1:i64, i64(s))
            m[0]                             | f32[4]       | extract(m, 0:i64)
            where(p, v, 0)                   | f32[4]       | select(splat(p), v, splat(0.0:f32))
            cast(h, f16)                     | f16          | f16(h)
            """)
    void builtins(String expression, String type, String outline) {
        assertLowers(expression, type, outline);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            n | n ^ n & n << n + n % n       ; i32    ; or(n, xor(n, and(n, shift_left(n, add(n, remainder(n, n))))))
            n * n % n >> 1 & n ^ n | n       ; i32    ; or(xor(and(shift_right(remainder(multiply(n, n), n), 1:i32), n), n), n)
            n & 1 == 0                       ; bool   ; equal(and(n, 1:i32), 0:i32)
            (x < x) | p & true               ; bool   ; or(less(x, x), and(p, true))
            1 << s                           ; i8     ; shift_left(1:i8, s)
            [-7 % 2, 7 % -2, -7 >> 1, 3 << 2] ; i8[4] ; [-1, 1, -4, 12]:i8[4]
            [12 & 10, 12 | 10, 12 ^ -1]      ; i8[3]  ; [8, 14, -13]:i8[3]
            -9223372036854775808 % -1        ; i64    ; 0:i64
            [true & false, true | false, true ^ true] ; bool[3] ; [false, true, false]:bool[3]
            reshape(v, [1 << 1, 7 % 5])      ; f32[2, 2] ; reshape(v)
            [floor(-0.5), ceil(1.5), round(2.5), round(3)] ; f32[4] ; [-1.0, 2.0, 2.0, 3.0]:f32[4]
            matmul(cast(q, u8), q)           ; i32[2, 2] ; matmul(i32(u8(q)), i32(q))
            matmul(reshape(m, [2, 2, 2]), m) ; f32[2, 2, 4] ; reshape(matmul(reshape(reshape(m)), m))
            """)
    void integerOperatorsRoundingsAndProducts(String expression, String type, String outline) {
        assertLowers(expression, type, outline);
    }

    @Test
    void aVariableThatHoldsALiteralAdaptsAtEachUse() {
        assertThat(Graphs.outline("""
                func twice(w: f16[2]) -> f16[2] { return w + w }
                func f() -> (f16[2], f32[2]) {
                    var weights = [0.5, -2.0]
                    print(weights)
                    return twice(weights), weights
                }
                """))
                .isEqualTo("print [0.5, -2.0]:f64[2]; add([0.5, -2.0]:f16[2], [0.5, -2.0]:f16[2]), [0.5, -2.0]:f32[2]");
    }

    @Test
    void aFunctionHidesTheBuiltinOfItsName() {
        assertThat(Graphs.outline("func f(x: f32) -> f32 { return exp(x) }\nfunc exp(y: f32) -> f32 { return -y }"))
                .isEqualTo("negate(x)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"var unused = v[i]", "var unused = [1, 2][i]", "abs([1, 2][i])", "var unused = 1 / 0"})
    void whatMayFailStaysEvenIfUnused(String statement) {
        Step last = Graphs.graph("func f(v: f32[4], i: i64) { " + statement + " }")
                .body()
                .steps()
                .getLast();
        assertThat(((Step.Define) last).operation()).isInstanceOfAny(Operation.Extract.class, Operation.Apply.class);
    }

    private static void assertLowers(String expression, String type, String outline) {
        assertThat(Graphs.outline("func f(%s) -> %s { return %s }".formatted(PARAMETERS, type, expression)))
                .isEqualTo(outline);
    }
}
