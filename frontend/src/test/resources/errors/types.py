import avelang
import avelang.language as al


@avelang.jit
def halve(x: al.f32) -> al.f32:
    return x * 0.5  #~ f64 does not convert to f32 implicitly | a float literal


@avelang.jit
def scalars(x: al.f32, h: al.f16, b: al.bf16, n: al.i32, bytes_: al.Tensor((4,), al.u8)):
    total = x
    total = 0.5
    total = 0.1  #~ f64 does not convert to f32 | al.convert(value, al.f32)
    total = -0.5  #~ f64 does not convert to f32
    total += 1.5  #~ f64 does not convert to f32
    halve(0.5)  #~ f64 does not convert to f32
    count = 0
    count = x  #~ f32 does not convert to i32 | type of its first value
    bytes_[0] = 0  #~ i32 does not convert to u8
    half = h
    half = b  #~ bf16 does not convert to f16
    c = h + b  #~ f16 and bf16 have no common type
    d = x // x  #~ floats have no `//`
    e = x & 1  #~ expected an integer | al.bitcast
    f = n**2  #~ Ave has no `**`
    g = ~n  #~ Ave has no `~`
    i = n % (4 - 4)  #~ this divisor is 0
    high = 1 << 40  #~ a shift of a value of type i32 by 40 is undefined | al.i64
    high = al.convert(1, al.i64) << 40 if n > 0 else 0 if True else n << -1
    j = al.abs(n)  #~ expected a float
    k = al.fma(x, x, 1.0)  #~ f32, f32 and f64
    m = al.bitcast(x, al.i64)  #~ two types of one width
    o = al.select(n, x, x)  #~ expected a bool
    p = al.convert(x)  #~ `al.convert(x, dtype)` cannot take 1 argument
    q = al.f32(n)  #~ al.convert(value, al.f32)
    r = al.thread_id(3)  #~ `axis` must be from 0 to 2
    s = al.thread_id(n)  #~ `axis` must be static
    t = al.syncthreads()  #~ found no value
    u = al.convert(x, al.f8e4m3fn) * 2  #~ f8e4m3fn has no arithmetic
    v = 0x1_0000_0000_0000_0000  #~ more than 64 bits
    if x:  #~ expected a bool or an integer
        pass
    while al.thread_id(0):  #~ an index cannot be a condition
        pass
    al.printf("%d %d", n)  #~ takes 2 values, but the call has 1
    al.printf("%d", x)  #~ expected an integer for this conversion
    al.printf("%n", n)  #~ prints no number


@avelang.jit
def tensors(p: al.Pointer(al.f32), x: al.Tensor((4, 8), al.f32), long: al.Tensor((2, 2000), al.i32), n: al.i32):
    a = p[0]  #~ expected a tensor, but found a pointer | al.make_tensor
    b = x[0, 0, 0]  #~ a tensor of 4 x 8 f32 takes 2 subscripts, but this has 3
    c = x[0.5]  #~ expected an integer
    d = x + 1  #~ expected a scalar
    x[0] = 1  #~ a scalar cannot fill a tensor of 8 f32
    x[0] = al.full((8,), 0, al.i32)  #~ a row of i32 cannot be stored in a tensor of f32
    x = al.make_local((4, 8), al.f32)  #~ cannot be copied | writes to its memory
    row = x[0]
    e = row * 2  #~ never broadcast
    f = row[8]  #~ the subscript 8 is outside a vector of 8 f32
    row[0] = 1  #~ expected a value of type f32
    g = long[0]  #~ 2000 elements | the limit is 1024
    h = al.make_shared((n,), al.f32)  #~ must be static
    i = al.make_shared(4, al.f32)  #~ needs a comma
    j = al.make_shared((4 // 8,), al.f32)  #~ at least 1
    k = al.make_shared((4,), al.f32, 24)  #~ power of two
    m = al.make_shared((1024, 1024), al.f32)  #~ 4194304 bytes, and the limit is 256 KiB
    o = al.make_local((1 << 30, 1 << 30, 1 << 30), al.f64)  #~ the limit is 64 KiB
    q = al.make_layout((4, (2, 2)), (4, 1))  #~ the structure of the shape
    r = al.make_layout((4,), (-1,))  #~ cannot be negative
    unsized = al.make_layout((al.dynamic,), (1,))  #~ `al.dynamic` is no extent
    s = al.make_tensor(x, al.f32, al.make_layout((4,), (1,)))  #~ a pointer or a tensor of bytes
    t = al.view(x, al.Tensor((4, 8), al.f16))  #~ 64 bytes and its source 128
    u = al.subview(x, (0,), (1, 1), (1, 1))  #~ a tuple of 2 items
    v = (1, 2)[0]  #~ a tuple cannot be subscripted


@avelang.jit
def intrinsics(x: al.Tensor((8, 8), al.f16), n: al.i32):
    sums = al.make_local((4,), al.f32)
    tile = al.make_shared((8, 8), al.f16)
    a = al.shuffle(al.thread_id(0), 0, 32)  #~ found a value of type index
    far = al.shuffle_down(n, 1, 128)  #~ width must be from 1 to 64
    b = al.nvvm.ldmatrix_m8n8_x1_b16(sums)  #~ in shared memory, but this one is in local memory
    c = al.nvvm.mma_16x8x8_f16_f32(x[0], n, sums)  #~ expected 2 32-bit integers or 4 f16, but found a vector of 8 f16
    d = al.nvvm.mma_16x8x16_f16_f16(x[0], al.full((2,), 0, al.i32), sums)  #~ expected 4 f16
    e = al.amdgpu.make_rsrc(tile, 128)  #~ in global memory
    f = al.amdgpu.raw_buffer_load_x1(al.amdgpu.make_rsrc(x, 128), 0, 0, n)  #~ `aux` must be static
    al.amdgpu.atomic_add(0, sums[0], x, 1)  #~ one or two values of type f16
    al.amdgpu.s_waitcnt(0, 8, -1)  #~ `exp` must be from -1 to 7
    g = al.amdgpu.rcp(1.0)  #~ expected a value of type f32
