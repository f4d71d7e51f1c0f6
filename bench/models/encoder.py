"""The encoder of kernels/models in NumPy and f64, and inputs for it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from time_peer import aligned

Tensor = NDArray[Any]


class Sizes(NamedTuple):
    """In the order of the exported function's parameters."""

    L: int
    T: int
    D: int
    H: int
    F: int
    V: int


def draw_inputs(sizes: Sizes, seed: int) -> list[Tensor]:
    """Matrices are scaled so that each layer's values are about 1, and its attention is far from uniform."""
    layers, length, width, _, hidden, words = sizes
    random = np.random.default_rng(seed)

    def normal(deviation: float, *shape: int, mean: float = 0) -> Tensor:
        tensor = aligned(shape)
        tensor[...] = random.normal(mean, deviation, shape)
        return tensor

    inputs = [random.integers(0, words, length), normal(1, words, width), normal(1, length, width)]
    inputs += [normal(0.1, 2 * layers + 1, width, mean=1), normal(0.1, 2 * layers + 1, width)]
    for rows, columns in (width, 3 * width), (width, width), (width, hidden), (hidden, width):
        inputs += [normal(rows**-0.5, layers, rows, columns), normal(0.1, layers, columns)]
    return inputs


def shortened(inputs: list[Tensor], length: int) -> list[Tensor]:
    tokens, words, positions, *weights = inputs
    return [tokens[:length], words, positions[:length], *weights]


def encode(inputs: list[Tensor], heads: int) -> Tensor:
    tokens, words, positions, gains, biases, w_qkv, b_qkv, w_out, b_out, w_up, b_up, w_down, b_down = inputs

    def normalized(x: Tensor, index: int) -> Tensor:
        standard = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-12)
        return np.asarray(standard * gains[index] + biases[index])

    x = normalized(words[tokens].astype(np.float64) + positions, 0)
    for layer in range(len(w_qkv)):
        q, k, v = (x @ w_qkv[layer] + b_qkv[layer]).reshape(len(x), 3, heads, -1).transpose(1, 2, 0, 3)
        weights = np.exp(q @ k.transpose(0, 2, 1) / math.sqrt(q.shape[2]))
        attended = (weights / weights.sum(2, keepdims=True) @ v).transpose(1, 0, 2).reshape(x.shape)
        x = normalized(x + attended @ w_out[layer] + b_out[layer], 2 * layer + 1)
        up = x @ w_up[layer] + b_up[layer]
        erf = np.fromiter(map(math.erf, (up / math.sqrt(2)).ravel().tolist()), np.float64).reshape(up.shape)
        x = normalized(x + 0.5 * up * (1 + erf) @ w_down[layer] + b_down[layer], 2 * layer + 2)
    return x
