"""Each of these means something else to upstream Ave."""

import avelang
import avelang.language as al

SIZE = 4


@avelang.jit
def noisy(n: al.i32) -> al.u32:  #! treats it as signed
    al.printf("%d", n)
    return n


@avelang.jit
def kernel(p: al.Pointer(al.u8), x: al.Tensor((8, 2), al.f32), n: al.i32, wide: al.i64, unsigned: al.u32):
    bytes_ = al.make_tensor(p, al.u8, al.make_layout((n,), (1,)))  #! treats them as signed
    a = al.shuffle(unsigned, 0, 32)  #! treats it as signed
    b = al.convert(unsigned, al.i64)  #! the signedness of u32
    c = al.convert(0xFFFFFFFF, al.i64)  #! cuts this literal to 32 bits
    d = wide < 5000000000  #! this one means 705032704
    e = wide & n  #! fills it with zeros
    f = wide & 0xFFFFFFFF | 1
    g = n + (n > 0)  #! as -1 in upstream Ave
    h = not n  #! `!= 0` in upstream Ave
    i = x[0, 0] != x[0, 1]  #! true for a NaN
    j: al.i32 = 1  #! ignores the whole of an annotated assignment
    assert n > 0  #! upstream Ave ignores it
    row = x[0]
    start = 0
    for k in al.range(8, 0, -1):  #! counts down
        window = al.subview(x, (start, 0), (2, 2), (1, 1))  #! uses its first value
        start += 1
        row = x[k]  #! loses it at the end of the block
        n -= 1  #! loses it at the end of the block
        if k == n:
            continue  #! upstream Ave ignores it
        break  #! upstream Ave ignores it
    while noisy(n) > 0:  #! once more before the loop
        pass
    tile = al.make_shared((8, 8), al.f16)
    word = al.nvvm.ldmatrix_m8n8_x1_b16_trans(tile)  #! `_trans` transposes here
    al.nvvm.stmatrix_m8n8_x1_b16(tile, word)  #! swaps the operands


def factory(SIZE=8):
    @avelang.jit
    def made(x: al.Tensor((8,), al.i32)):
        x[0] = SIZE  #! the module's in upstream Ave

    return made
