"""Makes each kernel a PyTorch operator. An exported module has what follows these imports."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import operator
import sys
import typing

from runtime import _Argument, _Kernel, _NumPy, _PyTorch
from shapes import _Row

# PyTorch's operators


class _Operator:
    """A kernel as its public function calls it: arrays go straight to the library, and tensors through PyTorch.

    The operator takes the inputs in order and the sizes by name. Its overload `into` takes the results' tensors after
    the inputs, and returns nothing. `tensors` and `tensors_into` take each scalar as a tensor, so a tracer follows it.
    """

    def __init__(self, namespace: _Namespace, kernel: _Kernel) -> None:
        self.namespace = namespace
        self.kernel = kernel
        # A namespace has attributes of its own, and a schema has keywords.
        self.name = kernel.name + "_" * (kernel.name in ("name", "_dir", "Ellipsis", "NoneType"))
        roles = [argument.role for argument in kernel.arguments]
        self.inputs = [index for index, role in enumerate(roles) if role in ("in", "inout", "scalar")]
        self.scalars = [index for index, role in enumerate(roles) if role == "scalar"]
        self.sizes = {self.parameter(index): index for index, role in enumerate(roles) if role == "size"}
        self.overloads: dict[str, typing.Any] = {}
        namespace.operators.append(self)

    def parameter(self, index: int) -> str:
        name = self.kernel.arguments[index].name
        is_usable = name.isascii() and name[0].isalpha() and name not in ("self", "Ellipsis", "NoneType")
        return name if is_usable else f"_argument{index}"

    def __call__(self, values: list[typing.Any], out: typing.Any) -> typing.Any:
        """Takes a value, or None, for each argument. torch.compile traces this, so it is plain Python."""
        kernel = self.kernel
        kernel.place_outputs(values, out)
        given = [values[index] for index in kernel.buffers if values[index] is not None]
        if not kernel.library.on_gpu and not (given and self.namespace.is_tensor(given[0])):
            return kernel(values, _NumPy())
        torch = self.namespace.require()
        tensors = _PyTorch(torch, kernel.library)
        for index in kernel.buffers:
            if values[index] is not None or index in self.inputs:
                tensors.check_caller(kernel.arguments[index], values[index])
        as_tensors = bool([index for index in self.scalars if isinstance(values[index], torch.Tensor)])
        for index in self.scalars:
            values[index] = self.scalar(torch, kernel.arguments[index], values[index], as_tensors)
        sizes = {
            name: kernel.arguments[index].integer(values[index], torch.SymInt)
            for name, index in self.sizes.items()
            if values[index] is not None
        }
        if torch.compiler.is_dynamo_compiling():
            # An error from the operator itself would reach the program as one of the compiler's.
            self.row(tensors, values)
        inputs = [values[index] for index in self.inputs]
        outputs = [values[index] for index in kernel.outputs]
        if not [output for output in outputs if output is not None]:
            return self.overloads["tensors" if as_tensors else "default"](*inputs, **sizes)
        if [output for output in outputs if output is None]:
            # `out` may leave some of the results as None.
            row = self.row(tensors, values)
            for index in kernel.outputs:
                if values[index] is None:
                    values[index] = tensors.allocate(kernel.arguments[index], row[index], kernel.is_ave)
            outputs = [values[index] for index in kernel.outputs]
        self.overloads["tensors_into" if as_tensors else "into"](*inputs, *outputs, **sizes)
        return kernel.results(values)

    @staticmethod
    def scalar(torch: typing.Any, argument: _Argument, value: typing.Any, as_tensor: bool) -> typing.Any:
        """As the operator takes it. PyTorch's integers are signed, so a large uint64 travels as its bits."""
        if isinstance(value, torch.Tensor):
            return value
        if "float" in argument.dtype:
            number, dtype = argument.real(value, (torch.SymFloat, torch.SymInt)), torch.float64
        elif argument.dtype == "bool":
            number, dtype = value if isinstance(value, torch.SymBool) else bool(argument.integer(value)), torch.bool
        else:
            number, dtype = argument.integer(value, torch.SymInt), torch.int64
            if argument.dtype == "uint64" and number >= 2**63:
                number -= 2**64
        return torch.scalar_tensor(number, dtype=dtype, device="cpu") if as_tensor else number

    def register(self, torch: typing.Any, library: typing.Any) -> None:
        variants = {"default": (False, False), "into": (False, True)}
        if self.scalars:
            variants.update(tensors=(True, False), tensors_into=(True, True))
        # PyTorch 2.3 has it under its first name.
        register_fake = getattr(torch.library, "register_fake", None) or torch.library.impl_abstract
        for overload, (as_tensors, into) in variants.items():
            if into and not self.kernel.outputs:
                continue
            name = self.name if overload == "default" else f"{self.name}.{overload}"
            # The tag keeps Inductor from passing a tensor in another layout than it had in the program.
            library.define(name + self.schema(as_tensors, into), tags=[torch.Tag.needs_fixed_stride_order])
            library.impl(name, functools.partial(self.run, torch, into), "CompositeExplicitAutograd")
            register_fake(f"{library.ns}::{name}", functools.partial(self.predict, torch, into), lib=library)
            self.overloads[overload] = getattr(getattr(getattr(torch.ops, library.ns), self.name), overload)

    def schema(self, as_tensors: bool, into: bool) -> str:
        parameters = []
        for index in self.inputs + self.kernel.outputs * into:
            argument = self.kernel.arguments[index]
            if argument.role in ("inout", "out"):
                kind = f"Tensor(a{index}!)"
            elif argument.role == "in" or as_tensors:
                kind = "Tensor"
            else:
                kind = "Scalar" if "float" in argument.dtype else "bool" if argument.dtype == "bool" else "SymInt"
            parameters.append(f"{kind} {self.parameter(index)}")
        if self.sizes:
            parameters += ["*"] + [f"SymInt? {name}=None" for name in self.sizes]
        results = ["Tensor" for _ in self.kernel.outputs if not into]
        return f"({', '.join(parameters)}) -> ({', '.join(results)})"

    def values(self, into: bool, ordered: tuple[typing.Any, ...], sizes: dict[str, typing.Any]) -> list[typing.Any]:
        values: list[typing.Any] = [None] * len(self.kernel.arguments)
        for position, index in enumerate(self.inputs + self.kernel.outputs * into):
            values[index] = ordered[position]
        for name, size in sizes.items():
            values[self.sizes[name]] = size
        return values

    def run(self, torch: typing.Any, into: bool, /, *ordered: typing.Any, **sizes: typing.Any) -> typing.Any:
        values = self.values(into, ordered, sizes)
        for index in self.scalars:
            if self.kernel.arguments[index].dtype == "uint64":
                values[index] = self.kernel.arguments[index].whole(values[index]) % 2**64
        results = self.kernel(values, _PyTorch(torch, self.kernel.library))
        return None if into else results

    def row(self, tensors: _PyTorch, values: list[typing.Any]) -> _Row:
        """The tuned shape of a call, found without its data. Of a tracer's sizes, only ranged ones stay symbolic."""
        torch, shapes = tensors.module, self.kernel.shapes
        known: list[typing.Any] = [None] * len(values)
        for index, argument in enumerate(self.kernel.arguments):
            value = values[index]
            if value is not None and argument.role == "size":
                known[index] = self.length(torch, value)
            elif value is not None and argument.role != "scalar":
                tensors.check_layout(argument, value)
                tensors.check_gradient(argument, value)
                tensors.device = value.device
                known[index] = tuple([self.length(torch, size) for size in value.shape])
        return shapes.find(tuple(known), bool(shapes.ranges) and torch.compiler.is_dynamo_compiling())

    def length(self, torch: typing.Any, size: typing.Any) -> typing.Any:
        return size if self.kernel.shapes.ranges and isinstance(size, (int, torch.SymInt)) else operator.index(size)

    def predict(self, torch: typing.Any, into: bool, /, *ordered: typing.Any, **sizes: typing.Any) -> typing.Any:
        """Results of the right shapes for a tracer, whose tensors have no data."""
        kernel = self.kernel
        values = self.values(into, ordered, sizes)
        tensors = _PyTorch(torch, kernel.library)
        row = self.row(tensors, values)
        if into:
            return None
        for index in kernel.outputs:
            values[index] = tensors.allocate(kernel.arguments[index], row[index], False)
        return kernel.results(values)


class _Namespace:
    """Registers a library's operators once PyTorch is imported, so a program that uses only NumPy never loads it.

    Until then it is a finder on sys.meta_path, which lets the usual ones find PyTorch and then waits for it to load.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.operators: list[_Operator] = []
        self.torch: typing.Any = None
        self.failure: typing.Any = None
        self.is_searching = False

    def start(self) -> None:
        if sys.modules.get("torch") is None:
            sys.meta_path.insert(0, self)
        else:
            self.register(importlib.import_module("torch"))

    def find_spec(self, name: str, path: typing.Any = None, target: typing.Any = None) -> typing.Any:
        if name != "torch" or self.is_searching:
            return None
        self.is_searching = True
        try:
            spec: typing.Any = importlib.util.find_spec(name)
        finally:
            self.is_searching = False
        if spec is not None and spec.loader is not None:
            spec.loader.exec_module = functools.partial(self.load, spec.loader.exec_module)
        return spec

    def load(self, execute: typing.Callable[[typing.Any], None], module: typing.Any) -> None:
        execute(module)
        if module.__name__ == "torch" and self in sys.meta_path:
            # A new list, since another thread's import may be going through the old one.
            sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
            self.register(module)

    def register(self, torch: typing.Any) -> None:
        """A failure is kept for the first call with tensors, so that an old PyTorch breaks no import."""
        try:
            name, copies = self.name, 1
            while not self.is_free(torch, name):
                copies += 1
                name = f"{self.name}_{copies}"
            self.registration = torch.library.Library(name, "FRAGMENT")
            for each in self.operators:
                each.register(torch, self.registration)
            self.torch = torch
        except (AttributeError, RuntimeError, TypeError, ValueError) as failure:
            self.failure = failure

    def is_free(self, torch: typing.Any, name: str) -> bool:
        """Another library of this name may be loaded, such as one for a GPU, or the name may be PyTorch's own."""
        namespace = getattr(torch.ops, name)
        is_reserved = name == "prim" or not isinstance(namespace, type(torch.ops.aten))
        return not is_reserved and not [each for each in self.operators if hasattr(namespace, each.name)]

    def is_tensor(self, value: typing.Any) -> bool:
        return hasattr(value, "data_ptr") if self.torch is None else isinstance(value, self.torch.Tensor)

    def require(self) -> typing.Any:
        if self.torch is None:
            importlib.import_module("torch")
        if self.torch is None:
            raise RuntimeError(f"{self.name} has no operators; they need PyTorch 2.3 or later") from self.failure
        return self.torch
