import avelang
import avelang.language as al

LIMIT = 10


@avelang.jit
def digits(n: al.i32) -> al.i32:
    count = 0
    while n > 0:
        n //= 10
        count += 1
    return count


@avelang.jit
def root(n: al.i32) -> al.i32:
    for a in al.range(LIMIT):
        for b in al.range(LIMIT):
            if a * LIMIT + b > 0:
                if (a * LIMIT + b) * (a * LIMIT + b) >= n:
                    return a * LIMIT + b
    return -1


@avelang.jit
def divide(n: al.i32, BY: al.constexpr) -> (al.i32, al.f64):
    if BY == 0:
        return 0, 0
    elif n < 0:
        return -1, -1
    return n // BY, n % BY


@avelang.jit
def bump(counter: al.Tensor((1,), al.i32)) -> al.i32:
    counter[0] += 1
    return 1


@avelang.jit
def kernel(one: al.i32):
    # A loop's variable hides an outer one, and bounds are evaluated once.
    i = 100 * one
    stop = 3 * one
    total = 0
    for i in al.range(stop):
        stop = 0
        total += i
    al.printf("%d %d\n", i, total)  #= 100 3

    # Sibling blocks may give a name different types.
    if one > 0:
        local = 7 * one
        al.printf("%d\n", local / 2)  #= 3
    if one > 0:
        local = 7.0 * one
        al.printf("%g\n", local / 2)  #= 3.5

    a, b = one, 2 * one
    a, b = b, a + b
    pair = (a, b)
    a = 0
    c, d = pair
    al.printf("%d %d %d\n", a, c, d)  #= 0 2 3

    total = 0
    for i in range(9 * one, 0, -4):
        total = total * 10 + i
    for i in al.range(3, 0, -2 * one):
        total = total * 10 + i
    for i in al.range(0, 5, 4 * one):
        total = total * 10 + i
    for i in al.range(0, 5, -one):
        total = 0
    al.printf("%d\n", total)  #= 9513104

    total = 0
    for i in al.range(LIMIT):
        if i == 2:
            continue
        if i == 5 * one:
            break
        if i == 3:
            i = 8
        total = total * 10 + i
    al.printf("%d\n", total)  #= 184

    al.printf("%d %d %d\n", digits(12345 * one), root(500 * one), root(10000 * one))  #= 5 23 -1
    quotient, rest = divide(17 * one, 5)
    al.printf("%d %g\n", quotient, rest)  #= 3 2
    quotient, rest = divide(one, 0)
    al.printf("%d %g\n", quotient, rest)  #= 0 0

    def scaled(x: al.i32) -> al.i32:
        return x * LIMIT

    al.printf("%d\n", scaled(scaled(one)))  #= 100

    # Every operand with an effect is evaluated, and one that only reads is guarded.
    counter = al.full((1,), 0, al.i32)
    unused = one < 0 and bump(counter)
    unused = one > 0 or bump(counter)
    total = bump(counter) if one < 0 else bump(counter)
    al.printf("%d\n", counter[0])  #= 4
    far = one << 30
    al.printf("%d %d\n", far < 1 and counter[far] > 0, far >= 1 or counter[far] > 0)  #= 0 1
    al.printf("%d %d\n", counter[far] if far < 1 else counter[0], 1 > far > counter[far])  #= 4 0

    # In its own block, a parameter takes a new type.
    one = one * 0.5
    al.printf("%g\n", one)  #= 0.5
