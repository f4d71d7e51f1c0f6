import math

import avelang
import avelang.language as al
import torch
from library import imported_helper

TILE = 64
SHAPE = (4, 4)
DEVICE = torch.cuda.current_device()


def host_helper(x):
    return x


@avelang.jit
def kernel(x: al.Tensor((4,), al.f32), count: al.i32, BLOCK: al.constexpr):
    a = cuont + 1  #~ unknown name `cuont` | did you mean `count`?
    b = a * 2 + DEVICE
    c = al.thread_idx(0)  #~ Ave has no `al.thread_idx` | did you mean `al.thread_id`?
    d = al.convert(0, al.float32)  #~ did you mean `al.f32`?
    e = al.rcp(x[0])  #~ did you mean `al.amdgpu.rcp`?
    al.nvvm.wgmma_fence()  #~ Ave has no `al.nvvm.wgmma_fence`
    f = exp(x[0])  #~ did you mean `al.exp`?
    sine = al.sin(x[0])  #~ Ave has no `al.sin` | no trigonometric
    g = math.pi  #~ `math` cannot be used in a jit function | module constant
    h = torch.float32  #~ `torch` cannot be used | it is imported
    imported_helper(x)  #~ jit functions of its own file
    host_helper(x)  #~ is not a jit function | @avelang.jit
    i = al.make_shared(SHAPE, al.f32)  #~ `SHAPE` is a tuple
    j = x.shape  #~ a tensor of 4 f32 has no attribute `shape`
    TILE = 32  #~ `TILE` is a constant
    BLOCK += 1  #~ `BLOCK` is a constant
    if count > 0:
        inner = 1
    else:
        inner = 2
    k = inner  #~ ended with the block that declared it
    m = later  #~ used before it has a value
    later = 1
    al.syncthreads  #~ does not call it

    def nested() -> al.i32:
        return TILE + BLOCK + count  #~ cannot see the runtime value `count`


@avelang.jit
def signature(
    untyped,  #~ needs a type
    n: int,  #~ expected a parameter's type
    rows: al.i32,
    x: al.Tensor((rows, 4), al.f32),  #~ cannot depend on the runtime parameter `rows`
    y: al.Tensor((al.dynamic,), al.f32),  #~ must be static | al.Pointer
    z: al.void,  #~ expected a parameter's type
    rows: al.i32,  #~ already a parameter `rows`
):
    x[0, 0] = y[n] + untyped


@avelang.jit
def starred(n: al.i32, *rest):  #~ no starred
    pass
