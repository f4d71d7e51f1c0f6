import avelang
import avelang.language as al

# The lanes that share a row: a power of two, and at most a wave.
WIDTH = 32


@avelang.jit
def group_max(value: al.f32) -> al.f32:
    peak = value
    mask = WIDTH // 2
    while mask > 0:
        peak = al.max(peak, al.shuffle_xor(peak, mask, WIDTH))
        mask = mask // 2
    return peak


@avelang.jit
def group_sum(value: al.f32) -> al.f32:
    total = value
    distance = WIDTH // 2
    while distance > 0:
        total = total + al.shuffle_down(total, distance, WIDTH)
        distance = distance // 2
    return al.shuffle(total, 0, WIDTH)


@avelang.jit
def softmax_shuffle(x_ptr: al.Pointer(al.f32), out_ptr: al.Pointer(al.f32), rows: al.i32, cols: al.i32):
    """The softmax of each row, with no shared memory and no barrier."""
    layout = al.make_layout((rows, cols), (cols, 1))
    x = al.make_tensor(x_ptr, al.f32, layout)
    out = al.make_tensor(out_ptr, al.f32, layout)
    row = (al.block_id(0) * al.block_dim(0) + al.thread_id(0)) // WIDTH
    lane = al.thread_id(0) % WIDTH
    if row >= rows:
        return

    peak = x[row, 0]
    for column in al.range(lane, cols, WIDTH):
        peak = al.max(peak, x[row, column])
    peak = group_max(peak)

    total = al.convert(0.0, al.f32)
    for column in al.range(lane, cols, WIDTH):
        total = total + al.exp(x[row, column] - peak)
    total = group_sum(total)

    for column in al.range(lane, cols, WIDTH):
        out[row, column] = al.exp(x[row, column] - peak) / total
