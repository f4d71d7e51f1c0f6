from __future__ import annotations

import ctypes
import functools
import importlib
import importlib.util
import math
import operator
import os
import struct
import sys
import typing

from shapes import _Range, _Row, _Shape, _Shapes

if typing.TYPE_CHECKING:
    import numpy

    _Array: typing.TypeAlias = numpy.ndarray[typing.Any, typing.Any]

# Calls

_OVERLAP = 2
_OUT_OF_MEMORY = 5
_RUNTIME = 6


class _HasAddress(typing.Protocol):
    def data_ptr(self) -> int: ...


_Tensor = typing.TypeVar("_Tensor", bound=_HasAddress)


class KernelError(RuntimeError):
    """The library refused a call, or a kernel failed. `code` is one of the header's."""

    code: int


class _Argument(typing.NamedTuple):
    """An argument of a C function. Its role is size, scalar, or a buffer's: in, out, inout or scratch."""

    name: str
    role: str
    dtype: str
    fill: float | None = None

    def c_type(self) -> typing.Any:
        if self.role not in ("size", "scalar"):
            return ctypes.c_void_p
        special = {"float16": "uint16", "bfloat16": "uint16", "float32": "float", "float64": "double"}
        return getattr(ctypes, "c_" + special.get(self.dtype, self.dtype))

    def number(self, value: typing.Any) -> float:
        """A scalar as C takes it."""
        if "float" in self.dtype:
            return self.half(self.real(value)) if "16" in self.dtype else self.real(value)
        return self.integer(value)

    def real(self, value: typing.Any, symbolic: typing.Any = ()) -> float:
        """A tracer's number, of one of the symbolic types, stays as it is."""
        if isinstance(value, symbolic):
            return typing.cast("float", value * 1.0)
        if not isinstance(value, (int, float)) and not hasattr(value, "__float__"):
            raise TypeError(f"{self.name} must be a number, and is {value!r}")
        return float(self.unmasked(value))

    def unmasked(self, value: typing.Any) -> typing.Any:
        if not isinstance(value, (int, float)) and hasattr(value, "filled"):
            raise TypeError(f"{self.name} is a masked array, whose mask a kernel would ignore; pass its filled()")
        return value

    def integer(self, value: typing.Any, symbolic: typing.Any = ()) -> int:
        """ctypes would silently wrap an integer that is too large."""
        if isinstance(value, symbolic):
            return typing.cast("int", value)
        if self.dtype == "bool":
            if value in (False, True):
                return bool(value)
            raise OverflowError(f"{self.name} is {self.whole(value)}, which bool cannot hold")
        whole = self.whole(value)
        span = 1 << int(self.dtype.partition("int")[2])
        least = 0 if self.dtype.startswith("u") else -span // 2
        if not least <= whole <= least + span - 1:
            raise OverflowError(f"{self.name} is {whole}, which {self.dtype} cannot hold")
        return whole

    def whole(self, value: typing.Any) -> int:
        # torch.compile would compile again for each value that it sees converted.
        if type(value) is int:
            return value
        self.unmasked(value)
        try:
            return operator.index(value)
        except TypeError:
            raise TypeError(f"{self.name} must be of type {self.dtype}, and is {value!r}") from None

    def half(self, value: float) -> int:
        """The bits of the nearest 16-bit float."""
        if self.dtype == "float16":
            overflows = math.fabs(value) >= 65520
            return int.from_bytes(struct.pack("<e", value * math.inf if overflows else value), "little")
        bits = ctypes.c_uint32.from_buffer(ctypes.c_float(value)).value
        return 0x7FC0 if math.isnan(value) else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16


class _NumPy:
    """The buffers of one call, as NumPy arrays."""

    def __init__(self) -> None:
        self.module = sys.modules.get("numpy") or importlib.import_module("numpy")
        # NumPy has no bfloat16 of its own. Results are bits, unless an argument brings the type from ml_dtypes.
        self.bfloat16 = "uint16"

    def check(self, argument: _Argument, array: typing.Any) -> None:
        name = argument.name
        if not isinstance(array, self.module.ndarray):
            raise TypeError(
                f"{name} is a {type(array).__name__}; pass only NumPy arrays or only PyTorch tensors as buffers"
            )
        if type(array) is not self.module.ndarray and isinstance(array, self.module.ma.MaskedArray):
            raise TypeError(
                f"{name} is a masked array, whose mask a kernel would ignore; pass its filled() or its data"
            )
        if argument.dtype == "bfloat16":
            if array.dtype.name not in ("bfloat16", "uint16") or not array.dtype.isnative:
                raise TypeError(f"{name} must have dtype bfloat16, or uint16 for its bits, and has {array.dtype}")
            self.bfloat16 = array.dtype
        elif array.dtype != argument.dtype:
            raise TypeError(f"{name} must have dtype {argument.dtype}, and has {array.dtype}")
        if not array.flags.c_contiguous:
            raise ValueError(f"{name} must be contiguous and row-major; numpy.ascontiguousarray makes such a copy")
        if argument.role != "in" and not array.flags.writeable:
            raise ValueError(f"{name} is read-only, and the kernel writes it")

    def allocate(self, argument: _Argument, shape: _Shape, zeroed: bool) -> typing.Any:
        make = self.module.zeros if zeroed else self.module.empty
        return make(shape, self.bfloat16 if argument.dtype == "bfloat16" else argument.dtype)

    def fill(self, argument: _Argument, array: typing.Any, value: float) -> None:
        if argument.dtype == "bfloat16":
            array.view("uint16").fill(argument.half(value))
        else:
            array.fill(value)

    def address(self, array: typing.Any) -> int:
        return int(array.ctypes.data)

    def call(self, function: typing.Any, values: list[typing.Any]) -> int:
        return int(function(*values))

    def written(self, array: typing.Any) -> None:
        pass


class _PyTorch:
    """The buffers of one call, as PyTorch tensors on one device. PyTorch calls AMD's GPUs cuda too."""

    def __init__(self, module: typing.Any, library: _Library) -> None:
        self.module = module
        self.library = library
        self.kind = "cuda" if library.on_gpu else "cpu"
        self.device: typing.Any = None

    def check(self, argument: _Argument, tensor: typing.Any) -> None:
        self.check_device(argument, tensor)
        self.check_layout(argument, tensor)
        self.check_gradient(argument, tensor)

    def check_caller(self, argument: _Argument, tensor: typing.Any) -> None:
        """What PyTorch's dispatcher would report in its own way, or hide from the operator."""
        name = argument.name
        if not isinstance(tensor, self.module.Tensor):
            raise TypeError(f"{name} is a {type(tensor).__name__}, and must be a PyTorch tensor on {self.kind}")
        if isinstance(tensor, self.module.masked.MaskedTensor):
            raise TypeError(f"{name} is a masked tensor, whose mask a kernel would ignore; pass its to_tensor(fill)")
        self.check_device(argument, tensor)
        self.check_gradient(argument, tensor)

    def check_device(self, argument: _Argument, tensor: typing.Any) -> None:
        device = tensor.device
        if device != self.device and (self.device is not None or device.type != self.kind):
            raise ValueError(f"{argument.name} is on {device}, and must be on {self.device or self.kind}")
        self.device = device

    def check_layout(self, argument: _Argument, tensor: typing.Any) -> None:
        name = argument.name
        if tensor.dtype != getattr(self.module, argument.dtype):
            raise TypeError(f"{name} must have dtype torch.{argument.dtype}, and has {tensor.dtype}")
        if tensor.layout != self.module.strided or not tensor.is_contiguous():
            raise ValueError(f"{name} must be dense and contiguous; its contiguous() makes such a copy")

    def check_gradient(self, argument: _Argument, tensor: typing.Any) -> None:
        name = argument.name
        if tensor.requires_grad and self.module.is_grad_enabled():
            raise ValueError(f"{name} requires a gradient, which kernels do not give; use detach() or torch.no_grad()")
        if self.module.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
            raise ValueError(f"{name} has a forward-mode tangent, which kernels do not give; use detach()")

    def allocate(self, argument: _Argument, shape: _Shape, zeroed: bool) -> typing.Any:
        make = self.module.zeros if zeroed else self.module.empty
        return make(shape, dtype=getattr(self.module, argument.dtype), device=self.device or self.kind)

    def fill(self, argument: _Argument, tensor: typing.Any, value: float) -> None:
        tensor.fill_(value)

    def address(self, tensor: typing.Any) -> int:
        return int(tensor.data_ptr())

    def call(self, function: typing.Any, values: list[typing.Any]) -> int:
        if self.kind == "cpu":
            # PyTorch tells OpenMP of set_num_threads() only when a thread asks, and may have its own copy of OpenMP.
            if self.library.set_threads is not None:
                self.library.set_threads(self.module.get_num_threads())
            return int(function(*values))
        with self.module.cuda.device(self.device):
            stream = self.module.cuda.current_stream().cuda_stream
            code = int(function(*values, stream))
            # Scratch memory comes from the driver, which cannot use the free blocks that PyTorch keeps for itself.
            # Releasing them waits for the device, which would spoil the capture of a graph.
            if code == _OUT_OF_MEMORY and not self.module.cuda.is_current_stream_capturing():
                self.module.cuda.empty_cache()
                code = int(function(*values, stream))
            return code

    def written(self, tensor: typing.Any) -> None:
        """Autograd may have saved the tensor, and would compute a wrong gradient from its new contents."""
        self.module.autograd.graph.increment_version(tensor)


class _Library:
    def __init__(self, file: str, on_gpu: bool, meanings: list[str]) -> None:
        self.handle = ctypes.CDLL(os.path.join(os.path.dirname(os.path.realpath(__file__)), file))
        self.on_gpu = on_gpu
        self.meanings = meanings
        self.set_threads = getattr(self.handle, "omp_set_num_threads", None)

    def failure(self, kernel: str, code: int) -> KernelError:
        error = KernelError(f"{kernel} failed with code {code}. {self.meanings[code]}")
        error.code = code
        return error


class _Kernel:
    def __init__(
        self,
        library: _Library,
        name: str,
        symbol: str,
        is_ave: bool,
        arguments: list[_Argument],
        exact: list[_Row],
        ranges: list[_Range],
    ) -> None:
        self.library = library
        self.name = name
        self.is_ave = is_ave
        self.arguments = arguments
        sizes = [index for index, argument in enumerate(arguments) if argument.role == "size"]
        self.shapes = _Shapes(name, is_ave, [argument.name for argument in arguments], sizes, exact, ranges)
        self.outputs = [index for index, argument in enumerate(arguments) if argument.role == "out"]
        self.buffers = [index for index, argument in enumerate(arguments) if argument.role not in ("size", "scalar")]
        self.function = library.handle[symbol]
        self.function.argtypes = [argument.c_type() for argument in arguments] + [ctypes.c_void_p] * library.on_gpu
        self.remembered = functools.lru_cache(maxsize=4096)(self.shapes.serve)

    def place_outputs(self, values: list[typing.Any], out: typing.Any) -> None:
        if out is not None:
            given = out if isinstance(out, (tuple, list)) else [out]
            if len(given) != len(self.outputs):
                raise TypeError(f"{self.name} has {len(self.outputs)} results, and out holds {len(given)}")
            for position, index in enumerate(self.outputs):
                values[index] = given[position]

    def __call__(self, values: list[typing.Any], buffers: _NumPy | _PyTorch) -> typing.Any:
        """There is a value for each argument, which is None for what the caller did not give."""
        row = self.remembered(self.read(values, buffers))
        for index, argument in enumerate(self.arguments):
            if argument.role == "size":
                values[index] = row[index]
            elif values[index] is None:
                # An Ave kernel's layout may leave gaps in a buffer.
                values[index] = buffers.allocate(argument, row[index], self.is_ave and argument.role == "out")
        # A copy, so that `values` keeps each buffer alive until the call returns.
        passed = list(values)
        for index in self.buffers:
            passed[index] = buffers.address(values[index])
        self.fill(values, passed, buffers)
        code = buffers.call(self.function, passed)
        if code in (0, _RUNTIME):
            for index in self.buffers:
                if self.arguments[index].role != "in":
                    buffers.written(values[index])
        if code != 0:
            raise self.library.failure(self.name, code)
        return self.results(values)

    def results(self, values: list[typing.Any]) -> typing.Any:
        results = [values[index] for index in self.outputs]
        return results[0] if len(results) == 1 else tuple(results) or None

    def read(self, values: list[typing.Any], buffers: _NumPy | _PyTorch) -> _Row:
        """Checks the values, converts the scalars in place, and returns what is known of the call's row."""
        known: list[typing.Any] = [None] * len(values)
        for index, argument in enumerate(self.arguments):
            value = values[index]
            if argument.role == "scalar":
                values[index] = argument.number(value)
            elif value is None and argument.role in ("size", "out", "scratch"):
                continue
            elif argument.role == "size":
                known[index] = argument.number(value)
            else:
                buffers.check(argument, value)
                known[index] = tuple(value.shape)
        return tuple(known)

    def fill(self, values: list[typing.Any], addresses: list[typing.Any], buffers: _NumPy | _PyTorch) -> None:
        filled = [(index, each.fill) for index, each in enumerate(self.arguments) if each.fill is not None]
        # The library would refuse an overlap too, but only after the fill had spoilt an input.
        for index, _ in filled:
            for other in self.buffers:
                distance = addresses[other] - addresses[index]
                if other != index and -values[other].nbytes < distance < values[index].nbytes:
                    raise self.library.failure(self.name, _OVERLAP)
        for index, value in filled:
            buffers.fill(self.arguments[index], values[index], value)
