import avelang
import avelang.language as al

ROWS = 5


@avelang.jit
def double(row: al.Tensor((6,), al.i32)):
    for i in al.range(6):
        row[i] *= 2


@avelang.jit
def corner(square: al.Tensor((2, 2), al.i32)) -> al.i32:
    return square[1, 1]


@avelang.jit
def swapped(pair: al.Tensor((2,), al.i32)) -> al.Tensor((2,), al.i32):
    pair[0], pair[1] = pair[1], pair[0]
    return pair


@avelang.jit
def kernel(one: al.i32):
    flat = al.make_shared((ROWS * 6,), al.i32)
    for i in al.range(ROWS * 6):
        flat[i] = i

    # Explicit and nested strides. The first leaf of a nested entry varies fastest.
    grid = al.view(flat, al.Tensor((ROWS, 6), al.i32))
    columns = al.view(flat, al.Tensor((6, ROWS), (1, 6), al.i32))
    nested = al.view(flat, al.i32, al.make_layout((ROWS, (3 * one, 2)), (6, (2, 1))))
    inferred = al.view(flat, al.Tensor((ROWS, (3, 2)), al.i32))
    al.printf("%d %d %d\n", grid[2, one], grid[2][one], columns[2, one])  #= 13 13 8
    al.printf("%d %d %d %d\n", nested[1, 4], nested[1, 2, 0], nested[0, 7], inferred[1, 4 * one])  #= 9 10 4 9
    column = columns[one]
    al.printf("%d %d\n", column[1], column[4 * one])  #= 7 25

    # A subview drops the dimensions of static size 1, and keeps one that merely is 1.
    window = al.subview(grid, (one, 1), (2, 2), (2, 3))
    line = al.subview(grid, (0, 2), (ROWS, 1), (1, 1))
    kept = al.subview(grid, (3, 0), (one, 6), (1, 1))
    al.printf("%d %d %d %d\n", window[0, 1], window[1, 1], line[3], kept[0, 5])  #= 10 22 20 23
    start = 0
    total = 0
    for i in al.range(3):
        total += al.subview(flat, (start,), (2,), (1,))[1]
        start += 10
    al.printf("%d\n", total)  #= 33

    # A row is a copy when it is read, and a reference when it is passed.
    row = grid[one]
    double(grid[one])
    al.printf("%d %d\n", row[1], grid[1, 1])  #= 7 14
    grid[0] = row
    columns[5] = column
    al.printf("%d %d %d\n", flat[0], flat[5], flat[29])  #= 6 1 25

    # A tensor of the declared shape keeps its strides, and another is taken as contiguous.
    al.printf("%d %d\n", corner(window), corner(al.subview(flat, (12,), (4,), (2,))))  #= 22 15

    # Assigning to a tensor's name stores, also through a view.
    sums = al.full((2,), one, al.i32)
    alias = al.view(sums, al.Tensor((2,), al.i32))
    pairs = al.view(flat, al.Tensor((15, 2), al.i32))
    alias = pairs[6]
    al.printf("%d %d\n", sums[0], sums[1])  #= 12 13
    sums = 4
    al.printf("%d %d\n", alias[0], alias[1])  #= 4 13

    # A vector is passed and returned by value, and its updates outlive their block.
    pair = pairs[7]
    other = swapped(pair)
    al.printf("%d %d %d\n", pair[0], other[0], other[1])  #= 14 15 14
    for i in al.range(3):
        pair = swapped(pair)
        pair[one] = pair[one] + 100
    al.printf("%d %d\n", pair[0], pair[1])  #= 115 214

    # Views are little-endian.
    words = al.full((1, 2), 0x3F804000 * one, al.u32)
    halves = al.view(words[0], al.Tensor((2, 2, 1), al.bf16))
    al.printf("%g %g %d\n", halves[0][0], halves[one][one], len(halves[1]))  #= 2 1 2
    al.printf("%llx\n", al.view(halves, al.Tensor((1,), al.u64))[0])  #= 3f8040003f804000
    parts = al.view(0x01C80304 * one, al.Tensor((4,), al.u8))
    al.printf("%d %d\n", parts[0], al.make_tensor(parts, al.u8, al.make_layout((4,), (1,)))[2] / 2)  #= 4 100

    reals = al.full((2, 2), 3 * one, al.f32)
    reals[1, 1] = 2
    mixed = al.fma(reals[0], -reals[1], reals[0] / reals[1])
    chosen = reals[1] if one > 0 else mixed
    al.printf("%g %g %g\n", mixed[0], mixed[1], chosen[1])  #= -8 -4.5 2

    # Storage belongs to the call, and `full` fills it each time.
    for i in al.range(2):
        lasting = al.make_local((1,), al.i32)
        fresh = al.full((40,), 5, al.i32)
        lasting[0] = 1 if i == 0 else lasting[0] + 1
        fresh[39] += 1
        total = lasting[0] * 10 + fresh[39]
    al.printf("%d\n", total)  #= 26
