"""Int8 matrix products for the frozen linear layers of a LoRA model that trains on a CPU.

On x86 without bfloat16, oneDNN multiplies int8 matrices about twice as fast as float32 ones. Both
the forward product and the input gradient use it. The format of the stored adapter is unchanged.
"""

from typing import Any

import torch
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn

from puncshell.errors import PuncshellError
from puncshell.models.quantization import (
    EPSILON,
    LINEAR_LIMIT,
    compute_smoothing_factors,
    measure_activation_peaks,
    quantize_rows,
)
from puncshell.models.tagger import Tagger

ZERO_POINT = 128
_ROUNDING_OFFSET = torch.tensor(ZERO_POINT + 0.5)
_ADAPTER_NAME = "default"


class PackedMatrix:
    """A matrix [outputs, inputs] as int8 codes in oneDNN's layout, with one scale per output."""

    def __init__(self, weight: Tensor) -> None:
        codes, self._scales = quantize_rows(weight.contiguous(), LINEAR_LIMIT)
        self._codes = torch.ops.onednn.qlinear_prepack(codes, None)
        self._zero_points = torch.zeros(len(codes), dtype=torch.long)

    def multiply_rows(self, rows: Tensor, bias: Tensor | None = None) -> Tensor:
        """Return `rows @ weight.T + bias` in float32, with each of `rows` quantised to uint8."""
        peaks = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
        scales = peaks.clamp_min_(EPSILON) / (ZERO_POINT - 1)
        codes = torch.addcmul(_ROUNDING_OFFSET, rows, scales.reciprocal()).to(torch.uint8)
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            codes, 1.0, ZERO_POINT, self._codes, self._scales, self._zero_points,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        if bias is None:
            return product.mul_(scales)
        return torch.addcmul(bias, product, scales, out=product)


class Int8LoraLinear(nn.Module):
    """Replaces the LoRA `layer`. `peaks` is the maximum magnitude of each input channel.

    The trainable weights keep their names. The low-rank terms are added in place, which saves
    several passes over the widest tensors.
    """

    def __init__(self, layer: Any, peaks: Tensor) -> None:
        super().__init__()
        linear = layer.base_layer
        self.smoothing = compute_smoothing_factors(peaks)
        self.matrix = PackedMatrix(linear.weight / self.smoothing)
        self.transposed = PackedMatrix(linear.weight.T)
        self.bias = linear.bias
        self.lora_A, self.lora_B = layer.lora_A, layer.lora_B
        self.scaling = layer.scaling[_ADAPTER_NAME]

    def forward(self, states: Tensor) -> Tensor:
        """Map `states` [..., in_features] to [..., out_features]."""
        down, up = self.lora_A[_ADAPTER_NAME].weight, self.lora_B[_ADAPTER_NAME].weight
        output: Tensor = _Int8Product.apply(states.flatten(0, -2), down, up * self.scaling, self)
        return output.view(*states.shape[:-1], -1)


class _Int8Product(torch.autograd.Function):
    @staticmethod
    @torch.amp.custom_fwd(device_type="cpu", cast_inputs=torch.float32)  # type: ignore[untyped-decorator]
    def forward(
        context: Any, rows: Tensor, down: Tensor, up: Tensor, layer: Int8LoraLinear
    ) -> Tensor:
        hidden = rows @ down.T
        context.save_for_backward(rows, hidden, down, up)
        context.layer = layer
        return layer.matrix.multiply_rows(rows * layer.smoothing, layer.bias).addmm_(hidden, up.T)

    @staticmethod
    @torch.amp.custom_bwd(device_type="cpu")  # type: ignore[untyped-decorator]
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, Tensor, None]:
        rows, hidden, down, up = context.saved_tensors
        hidden_gradient, row_gradient = gradient @ up, None
        if context.needs_input_grad[0]:
            product = context.layer.transposed.multiply_rows(gradient)
            row_gradient = product.addmm_(hidden_gradient, down)
        return row_gradient, hidden_gradient.T @ rows, (hidden.T @ gradient).T, None


def require_int8_operator() -> None:
    """Raise `PuncshellError` unless oneDNN can multiply int8 matrices on this machine."""
    try:
        PackedMatrix(torch.ones(2, 2)).multiply_rows(torch.ones(1, 2))
    except (AttributeError, RuntimeError) as error:
        raise PuncshellError(
            "int8_base needs oneDNN's int8 linear operator, which this build of torch lacks; "
            "set int8_base = false"
        ) from error


def quantize_frozen_layers(tagger: Tagger) -> None:
    """Replace each LoRA layer in `tagger` with an `Int8LoraLinear`."""
    peaks = measure_activation_peaks(tagger.encoder.eval(), tagger.config)
    for name, module in list(tagger.encoder.named_modules()):
        # A layer that the encoder does not call has no peaks.
        linear = module.base_layer if isinstance(module, LoraLayer) else None
        if isinstance(linear, nn.Linear) and linear in peaks:
            tagger.encoder.set_submodule(name, Int8LoraLinear(module, peaks[linear]))
