"""A test double of the little that kernels.py asks of PyTorch, on the double of CUDA's driver."""

import contextlib
import ctypes
import struct
import types

driver = ctypes.CDLL("libcuda.so.1")
strided, float32, float64, int32, int64 = "strided", "f", "d", "i", "q"


def call(name, *arguments):
    code = getattr(driver, name)(*arguments)
    assert code == 0, (name, code)


def made(name, *arguments):
    handle = ctypes.c_void_p()
    call(name, ctypes.byref(handle), *arguments)
    return handle


call("cuInit", 0)
call("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))
stream = made("cuStreamCreate", 1)
gpu = types.SimpleNamespace(type="cuda")
cached = []


def cache_the_rest():
    """Leaves the driver no memory, as the caching allocator does once large tensors have come and gone."""
    call("cuCtxSynchronize")
    block = ctypes.c_void_p()
    for power in range(20, -1, -1):
        while driver.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(1 << power)) == 0:
            cached.append(block.value)


def empty_cache():
    cuda.emptied += 1
    while cached:
        call("cuMemFree_v2", ctypes.c_void_p(cached.pop()))


cuda = types.SimpleNamespace(
    device=lambda _: contextlib.nullcontext(),
    current_stream=lambda: types.SimpleNamespace(cuda_stream=stream.value),
    is_current_stream_capturing=lambda: False,
    empty_cache=empty_cache,
    emptied=0,
)


def increment_version(changed):
    changed.version += 1


autograd = types.SimpleNamespace(
    graph=types.SimpleNamespace(increment_version=increment_version),
    forward_ad=types.SimpleNamespace(unpack_dual=lambda _: types.SimpleNamespace(tangent=None)),
)
SymInt = SymFloat = type("Symbol", (), {})
masked = types.SimpleNamespace(MaskedTensor=type("MaskedTensor", (), {}))
compiler = types.SimpleNamespace(is_dynamo_compiling=lambda: False)
Tag = types.SimpleNamespace(needs_fixed_stride_order=None)
ops = types.SimpleNamespace(aten=types.SimpleNamespace(), kernels=types.SimpleNamespace(), other=types.SimpleNamespace())


class Library:
    """Its operators call their implementations at once."""

    def __init__(self, ns, kind):
        self.ns = ns

    def define(self, schema, tags):
        pass

    def impl(self, name, function, key):
        name, _, overload = name.partition(".")
        packet = vars(getattr(ops, self.ns)).setdefault(name, types.SimpleNamespace())
        setattr(packet, overload or "default", function)


library = types.SimpleNamespace(Library=Library, register_fake=lambda name, function, lib: None)


class Tensor:
    layout = strided
    version = 0
    requires_grad = False

    def __init__(self, shape, dtype, device):
        (self.count,) = self.shape = shape
        self.dtype, self.device = dtype, device
        self.address = made("cuMemAlloc_v2", ctypes.c_size_t(4 * self.count)).value

    def data_ptr(self):
        return self.address

    def is_contiguous(self):
        return True

    def tolist(self):
        """Waits for the current stream alone, so work that went to another has not run."""
        data = ctypes.create_string_buffer(4 * self.count)
        call("cuMemcpyDtoHAsync_v2", data, ctypes.c_void_p(self.address), ctypes.c_size_t(len(data)), stream)
        call("cuStreamSynchronize", stream)
        return list(struct.unpack(f"{self.count}{self.dtype}", data))


empty = Tensor


def tensor(values, device=gpu):
    result = Tensor((len(values),), float32, device)
    data = struct.pack(f"{len(values)}f", *values)
    call("cuMemcpyHtoD_v2", ctypes.c_void_p(result.address), data, ctypes.c_size_t(len(data)))
    call("cuCtxSynchronize")
    return result
