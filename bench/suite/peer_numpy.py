"""The cases in NumPy, with every output and temporary allocated beforehand."""

from collections.abc import Callable

import numpy as np
from cases import Case
from numpy.typing import NDArray

Array = NDArray[np.float32]
Run = Callable[[], object]


def version() -> str:
    return f"NumPy {np.__version__}"


def ways(case: Case, inputs: list[Array], out: Array) -> list[Run]:
    """Each returns its result. NumPy has neither erf nor a convolution."""
    match case.kernel, inputs:
        case "gemm", [a, b]:
            return [lambda: np.matmul(a, b, out=out)]
        case "softmax", [x]:
            return [_softmax(x, out)]
        case "layernorm", [x, gain, bias]:
            return [_layernorm(x, gain, bias, out)]
        case "swiglu", [gate, up]:
            return [lambda: _swiglu(gate, up, out)]
        case "transpose2d", [x]:
            return [lambda: np.positive(x.T, out=out), lambda: _copy(x.T, out)]
        case "column_sum", [x]:
            ones = np.ones_like(x[:, 0])
            return [lambda: np.add.reduce(x, axis=0, out=out), lambda: np.matmul(ones, x, out=out)]
        case "attention", [q, k, v]:
            return [_attention(q, k, v, out)]
    return []


def _copy(x: Array, out: Array) -> Array:
    np.copyto(out, x)
    return out


def _softmax(x: Array, out: Array) -> Run:
    column = np.empty_like(x[..., :1])

    def run() -> object:
        np.subtract(x, np.maximum.reduce(x, axis=-1, keepdims=True, out=column), out=out)
        np.exp(out, out=out)
        return np.divide(out, np.add.reduce(out, axis=-1, keepdims=True, out=column), out=out)

    return run


def _layernorm(x: Array, gain: Array, bias: Array, out: Array) -> Run:
    column = np.empty_like(x[:, :1])

    def run() -> object:
        np.subtract(x, np.mean(x, axis=1, keepdims=True, out=column), out=out)
        np.vecdot(out, out, out=column[:, 0])
        np.multiply(out, 1 / np.sqrt(column / x.shape[1] + 1e-5), out=out)
        np.multiply(out, gain, out=out)
        return np.add(out, bias, out=out)

    return run


def _swiglu(gate: Array, up: Array, out: Array) -> object:
    np.exp(np.negative(gate, out=out), out=out)
    np.divide(gate, np.add(out, 1, out=out), out=out)
    return np.multiply(out, up, out=out)


def _attention(q: Array, k: Array, v: Array, out: Array) -> Run:
    scaled = np.empty_like(q)
    scores = np.empty((*q.shape[:2], q.shape[1]), np.float32)
    softmax = _softmax(scores, scores)

    def run() -> object:
        np.matmul(np.multiply(q, q.shape[2] ** -0.5, out=scaled), k.swapaxes(1, 2), out=scores)
        softmax()
        return np.matmul(scores, v, out=out)

    return run
