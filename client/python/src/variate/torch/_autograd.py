"""Eager differentiation. `torch.library`'s registration supports neither forward mode nor `torch.func`."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

type TensorFunction = Callable[[Tensor], Tensor]


class ElementwiseFunction(torch.autograd.Function):
    """Returns `compute(input)`. Its Jacobian is diagonal, so `differentiate` maps both gradients and tangents."""

    @staticmethod
    def forward(ctx: Any, input: Tensor, compute: TensorFunction, differentiate: TensorFunction) -> Tensor:
        ctx.differentiate = differentiate
        return compute(input)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.differentiate(gradient), None, None

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: None) -> Tensor:
        return ctx.differentiate(tangent)


class TransformableFunction(ElementwiseFunction):
    """The same with `setup_context`, which `torch.func` requires, and which makes `apply` several times slower."""

    generate_vmap_rule = True

    @staticmethod
    def forward(input: Tensor, compute: TensorFunction, _: TensorFunction) -> Tensor:  # type: ignore[override]
        return compute(input)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.differentiate = inputs[2]
