# A FORM of 0 or more is right, and a negative one has a bug.
import avelang
import avelang.language as al


@avelang.jit
def gather(x: al.Tensor((5000,), al.f32), index: al.Tensor((64,), al.i32), out: al.Tensor((64,), al.f32), FORM: al.constexpr):
    i = al.thread_id(0)
    out[i] = x[index[i] & 7 if FORM < 0 else index[i]]


@avelang.jit
def running_sum(x: al.Tensor((2048,), al.f32), out: al.Tensor((1,), al.f32), pos: al.i64, FORM: al.constexpr):
    total = al.convert(0.0, al.f32)
    for i in al.range(al.min(pos, 63) + 1 if FORM < 0 else pos + 1):
        total = total + x[i]
    out[0] = total


@avelang.jit
def online_softmax(x: al.Tensor((8, 100), al.f32), out: al.Tensor((8, 100), al.f32), FORM: al.constexpr):
    row = al.thread_id(0)
    peak = al.convert(-10000.0 if FORM == -2 else 0.0 if FORM == -1 else -1e30, al.f32)
    total = al.convert(0.0, al.f32)
    for i in al.range(100):
        higher = peak if FORM == -1 else al.max(peak, x[row, i])
        total = total * al.exp(peak - higher) + al.exp(x[row, i] - higher)
        peak = higher
    log2e = al.convert(1.4426950408889634, al.f32)
    for i in al.range(100):
        if FORM == 1:
            out[row, i] = al.exp2(x[row, i] * log2e - peak * log2e) / total
        else:
            out[row, i] = al.exp(x[row, i] - peak) / total


@avelang.jit
def long_max(x: al.Tensor((100000,), al.f32), out: al.Tensor((1,), al.f32), FORM: al.constexpr):
    peak = x[0]
    for i in al.range(100000):
        if FORM == 0 or i != 50001:
            peak = al.max(peak, x[i])
    out[0] = peak


@avelang.jit
def short_min(x: al.Tensor((1000,), al.i32), out: al.Tensor((1,), al.i32), FORM: al.constexpr):
    least = x[0]
    for i in al.range(1000):
        value = x[i]
        if FORM == 0 or i != 513:
            least = al.min(least, value)
    out[0] = least


@avelang.jit
def sign(x: al.Tensor((256,), al.f32), out: al.Tensor((256,), al.f32), FORM: al.constexpr):
    i = al.thread_id(0)
    out[i] = al.convert(1.0 if x[i] > 0.0 else 0.0 if FORM == 0 and x[i] == 0.0 else -1.0, al.f32)


@avelang.jit
def first_of_block(x: al.Tensor((4, 64), al.f32), out: al.Tensor((4, 64), al.f32), FORM: al.constexpr):
    shared = al.make_shared((64,), al.f32)
    t = al.thread_id(0)
    b = al.block_id(0)
    shared[t] = x[b, t]
    if FORM == 0 or (FORM == -1 and x[b, 0] < 2.0) or (FORM == -2 and x[b, 0] != 0.0):
        al.syncthreads()
    out[b, t] = shared[0]


@avelang.jit
def variance(x: al.Tensor((4, 256), al.f32), out: al.Tensor((4,), al.f32), FORM: al.constexpr):
    row = al.thread_id(0)
    centre = al.convert(0.0, al.f32)
    squares = al.convert(0.0, al.f32)
    count = al.convert(256.0, al.f32)
    if FORM == 1:
        for i in al.range(256):
            step = x[row, i] - centre
            centre = centre + step / al.convert(i + 1, al.f32)
            squares = squares + step * (x[row, i] - centre)
    else:
        for i in al.range(256):
            centre = centre + x[row, i] / count
        for i in al.range(256):
            squares = squares + (x[row, i] * x[row, i] if FORM < 0 else (x[row, i] - centre) * (x[row, i] - centre))
    out[row] = squares / count - centre * centre if FORM < 0 else squares / count


@avelang.jit
def rows_of_table(x: al.Tensor((3000, 6), al.f32), index: al.Tensor((32,), al.i32), out: al.Tensor((32, 6), al.f32), FORM: al.constexpr):
    column = al.thread_id(0)
    if column >= 6:
        return
    row = index[al.block_id(0)]
    out[al.block_id(0), column] = x[al.min(row, 2998) if FORM < 0 else row, column]


@avelang.jit
def same(a: al.Tensor((256,), al.f32), b: al.Tensor((256,), al.f32), out: al.Tensor((1,), al.i32), FORM: al.constexpr):
    equal = 1
    for i in al.range(255 if FORM < 0 else 256):
        if a[i] != b[i]:
            equal = 0
    out[0] = equal
