"""The cases in PyTorch, with its fused operators, and with outputs allocated beforehand where it can take them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from cases import Case
from torch.nn import functional

# A GPU's PyTorch may come without NumPy.
if TYPE_CHECKING:
    from peer_numpy import Array, Run

torch.set_grad_enabled(False)


def version() -> str:
    return f"PyTorch {torch.__version__}"


def ways(case: Case, inputs: list[Array], result: Array) -> list[Run]:
    """Each returns its result."""
    return tensor_ways(case, [torch.from_numpy(array) for array in inputs], torch.from_numpy(result))


def tensor_ways(case: Case, inputs: list[torch.Tensor], out: torch.Tensor) -> list[Run]:
    match case.kernel, inputs:
        case "gemm" | "gemm_bf16", [a, b] if out.is_cuda or out.dtype == torch.bfloat16:
            return [lambda: torch.mm(a, b, out=out)]
        case "gemm", [a, b]:
            onednn_linear, transposed = torch.ops.mkldnn._linear_pointwise, b.t()
            return [lambda: torch.mm(a, b, out=out), lambda: onednn_linear(a, transposed, None, "none", [], "")]
        case "linear_gelu", [x, w, bias]:
            onednn_linear, transposed = torch.ops.mkldnn._linear_pointwise, w.t()
            return [
                lambda: torch.ops.aten.gelu_(torch.addmm(bias, x, w, out=out)),
                lambda: onednn_linear(x, transposed, bias, "gelu", [], "none"),
            ]
        case "softmax", [x]:
            return [lambda: torch.softmax(x, 1, out=out)]
        case "layernorm", [x, gain, bias]:
            return [lambda: functional.layer_norm(x, gain.shape, gain, bias, 1e-5)]
        case "swiglu", [gate, up]:
            return [lambda: torch.ops.aten.silu.out(gate, out=out).mul_(up)]
        case "transpose2d", [x]:
            return [lambda: out.copy_(x.t())]
        case "column_sum", [x]:
            ones, transposed = x.new_ones(len(x)), x.t()
            return [lambda: torch.sum(x, 0, out=out), lambda: torch.mv(transposed, ones, out=out)]
        case "attention", [q, k, v]:
            # The fused kernel needs a batch axis.
            return [lambda: functional.scaled_dot_product_attention(q[None], k[None], v[None])[0]]
        case "conv3x3", [x, w]:
            # The image is channels-last as it lies, and the weights are given the layout that goes with that.
            image = x.permute(0, 3, 1, 2)
            weights = w.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
            step = case.shape["STEP"]
            return [lambda: functional.conv2d(image, weights, stride=step, padding=1).permute(0, 2, 3, 1)]
    return []
