import avelang
import avelang.language as al

WIDE = 5_000_000_000
HALF = 0.5
FLOORED = -7 % 4
LOWEST = float("-inf")


@avelang.jit
def same(x: al.u8) -> al.u8:
    return x


@avelang.jit
def kernel(one: al.i32):
    seven = 7 * one
    unsigned = al.convert(one, al.u32)
    wide = al.convert(one, al.i64)
    single = al.convert(one, al.f32)
    byte = al.convert(200 * one, al.u8)
    i = al.thread_id(0)

    # Division truncates, `//` floors, and `%` follows the dividend, except in the host's constants.
    al.printf("%d %d %d %d\n", -seven / 4, -seven // 4, -seven % 4, FLOORED)  #= -1 -2 -3 1
    al.printf("%d %d %g\n", seven // -4, seven % -4, -7.5 * single % 2.0)  #= -2 3 -1.5
    al.printf("%u %u\n", -unsigned / 2, -unsigned % 10)  #= 2147483647 5
    al.printf("%d %u\n", -seven >> 1, -unsigned >> 28)  #= -4 15

    # Literals are i32 and f64, whatever is around them.
    al.printf("%d %lld %lld\n", 0xFFFFFFFF * one, wide + 0xFFFFFFFF, wide + WIDE)  #= -1 0 5000000001
    al.printf("%d\n", 2147483647 + one)  #= -2147483648
    al.printf("%.10f %.10f\n", single * 0.1, single * al.convert(0.1, al.f32))  #= 0.1000000000 0.1000000015
    al.printf("%lld %lld\n", al.convert(0xFFFFFFFF, al.i64), al.convert(-5000000000, al.i64))  #= 4294967295 -5000000000

    # An index takes the other operand's type, and unsigned wins at equal widths.
    al.printf("%d %d %d\n", -1 < unsigned, unsigned - 2 >= 0, i < -unsigned)  #= 0 1 1
    al.printf("%lld %lld\n", (i + 65536 * one) * 65536, (i + 65536 * wide) * 65536)  #= 0 4294967296
    al.printf("%g\n", i + 0.5)  #= 0.5

    # At different widths, each operand extends by its own sign, and the left one decides the operation's.
    al.printf("%d %d\n", byte - 201 < 0, -201 + byte < 0)  #= 0 1
    al.printf("%lld %llu\n", -wide / (unsigned + 1), (unsigned + 1) / -wide)  #= 0 0
    al.printf("%lld\n", al.convert(-one, al.i8) + wide)  #= 0

    # An integer meets a 16-bit float in that float's type.
    al.printf("%g %g\n", al.convert(one, al.f16) + 2048, al.convert(one, al.bf16) + 256)  #= 2048 256
    al.printf("%g\n", al.convert(al.convert(1.01 * one, al.f16), al.bf16))  #= 1.00781

    # Bitwise operators keep a narrower operand's value.
    al.printf("%lld %lld\n", (WIDE * wide) & -one, (WIDE * wide) & 0xFFFFFFFF)  #= 5000000000 705032704
    al.printf("%d %lld %d\n", one << 31, wide << 31, -8 * one >> unsigned)  #= -2147483648 2147483648 -4

    # True is 1, and `not` negates.
    al.printf("%d %d %g\n", (one > 0) + 1, al.convert(one > 0, al.i32), al.convert(one > 0, al.f32))  #= 2 1 1
    al.printf("%d %d %d %d\n", not seven, not seven - 7, seven and 2, 0 or seven)  #= 0 1 1 1
    al.printf("%d %d\n", 0 <= one < 2, 0 <= seven < 2)  #= 1 0
    nan = (single - 1) / (single - 1)
    al.printf("%d %d %g %g\n", nan != nan, nan == nan, al.min(nan, single), al.max(single, nan))  #= 1 0 1 1
    al.printf("%g %g\n", al.max(LOWEST, single), float("inf"))  #= 1 inf

    # Unsigned values stay so.
    al.printf("%d %d\n", same(byte) > 100, al.shuffle(byte, 0, 32) / 2)  #= 1 100
    al.printf("%d %d\n", al.convert(byte, al.i32) - 201 < 0, al.convert(-one, al.u64) > 0)  #= 1 1

    # The first value fixes a variable's type.
    total = single
    total = 16777217 * one
    al.printf("%.0f\n", total)  #= 16777216
    total = HALF
    count = 0
    count += i + 2147483647
    count += 1
    exact: al.f32 = 0.1
    al.printf("%g %d %.10f\n", total, count, exact)  #= 0.5 -2147483648 0.1000000015

    al.printf("%d %d %x\n", al.convert(-2.9 * one, al.i32), al.convert(300 * one, al.u8), al.bitcast(single, al.u32))  #= -2 44 3f800000
    al.printf("%g %g %g %g\n", al.abs(-single), al.exp2(3 * single), al.log2(8 * single), al.sqrt(9 * single))  #= 1 8 3 3
    al.printf("%.4f %.4f %.4f %.4f\n", al.exp(single), al.log(2 * single), al.tanh(single), al.erf(single))  #= 2.7183 0.6931 0.7616 0.8427
    near = single * 4097
    al.printf("%g\n", al.fma(near, near, -16785408 * single))  #= 1
    al.printf("%g %d %d %d\n", al.select(one > 1, 1, 2.5), min(seven, 3, 5), max(seven, 9), int(2.5 * one))  #= 2.5 3 9 2

    # 8-bit floats round to nearest even, and have no infinity.
    al.printf("%x %x\n", al.bitcast(al.convert(single, al.f8e4m3fn), al.u8), al.bitcast(al.convert(single, al.f8e4m3fnuz), al.u8))  #= 38 40
    al.printf("%g %g\n", al.convert(17 * one, al.f8e4m3fn), al.convert(-19 * one, al.f8e4m3fnuz))  #= 16 -20
    al.printf("%g %g\n", al.convert(464 * one, al.f8e4m3fn), al.convert(465 * one, al.f8e4m3fn))  #= 448 nan
    al.printf("%g %g\n", al.convert(0.003 * one, al.f8e4m3fn), al.convert(-0.0001 * one, al.f8e4m3fnuz))  #= 0.00390625 0
