"""Int8 and int4 weights: their stored form, and the modules that use them in the ONNX graph."""

from typing import Any

import torch
from torch import Tensor, nn

from puncshell.models.config import ModelConfig

OPSET = 23
# Without VNNI, x86 adds pairs of uint8 x int8 products in 16 bits, which saturates unless weights
# fit in seven bits (ONNX Runtime's `reduce_range`). Then every CPU gives the exact product.
LINEAR_LIMIT = 63
EMBEDDING_LIMIT = 127
NIBBLE_LIMIT = 7
NIBBLE_BLOCK = 32
"""Four-bit codes share one scale per block of this size; one per row would be too coarse."""
MIN_SMOOTHING_WIDTH = 768
"""The hidden size from which activations have outliers. Below it, smoothing only costs time."""
EPSILON = 1e-12


def quantize_rows(weight: Tensor, limit: int = EMBEDDING_LIMIT) -> tuple[Tensor, Tensor]:
    """Return int8 codes [rows, columns] within ±`limit` for `weight`, and scales [rows]."""
    weight = weight.detach().float()
    scale = weight.abs().amax(1).clamp_min(EPSILON) / limit
    return (weight / scale[:, None]).round().to(torch.int8), scale


def compute_smoothing_factors(peaks: Tensor) -> Tensor:
    """Return the factor for each input channel, given its maximum magnitude in `peaks`.

    The weights absorb half of the outlier magnitude (SmoothQuant, Xiao et al., 2023).
    """
    return (peaks / peaks.mean().clamp_min(EPSILON)).clamp_min(1).rsqrt()


class Int8Linear(nn.Module):
    """Replaces a Linear in the exported graph. It runs only in ONNX Runtime.

    The input is quantised with one scale, so outliers would leave few levels for the other values.
    Given `peaks`, the maximum magnitude of each input channel, the input is smoothed first.
    `hidden_size` is the encoder's.
    """

    def __init__(self, linear: nn.Linear, peaks: Tensor | None, hidden_size: int) -> None:
        super().__init__()
        weight = linear.weight
        # The outliers are tokens in a feed-forward block, and channels elsewhere.
        self.scales_per_token = peaks is not None and linear.in_features > hidden_size
        self.damping: Tensor | None
        self.register_buffer("damping", None)
        if peaks is not None and not self.scales_per_token:
            self.damping = compute_smoothing_factors(peaks)
            weight = weight / self.damping
        codes, scale = quantize_rows(weight, LINEAR_LIMIT)
        self.columns = nn.Buffer(codes.T.contiguous())
        self.scale = nn.Buffer(scale)
        self.bias = linear.bias

    def forward(self, states: Tensor) -> Tensor:
        """Map `states` [..., in_features] to [..., out_features]."""
        if not self.scales_per_token:
            return self._quantize_and_multiply(
                states if self.damping is None else states * self.damping, self.bias
            )
        token_scale = states.amax(-1, keepdim=True).clamp_min(1)
        product = self._quantize_and_multiply(states * token_scale.reciprocal(), None) * token_scale
        return product if self.bias is None else product + self.bias

    def _quantize_and_multiply(self, states: Tensor, bias: Tensor | None) -> Tensor:
        # Two nodes rather than their fused form, so that query, key and value share the first.
        codes, scale, zero_point = torch.onnx.ops.symbolic_multi_out(
            "DynamicQuantizeLinear",
            (states,),
            dtypes=(torch.uint8, states.dtype, torch.uint8),
            shapes=(states.shape, (), ()),
            version=OPSET,
        )
        return torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (codes, self.columns, scale, self.scale, zero_point, None, bias),
            dtype=states.dtype,
            shape=(*states.shape[:-1], len(self.scale)),
            version=1,
        )


class Int8Embedding(nn.Module):
    """An embedding table stored as int8, with one scale per row."""

    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        codes, scale = quantize_rows(embedding.weight)
        self.rows = nn.Buffer(codes)
        self.scale = nn.Buffer(scale)

    def forward(self, ids: Tensor) -> Tensor:
        """Return the float embeddings [..., embedding_dim] of `ids`."""
        lookup = nn.functional.embedding
        return lookup(ids, self.rows).float() * lookup(ids, self.scale[:, None])


class Int4Embedding(nn.Module):
    """An int4 embedding table: a row's first half is in the high nibbles, the rest in the low."""

    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        row_count = len(embedding.weight)
        codes, scale = quantize_rows(embedding.weight.reshape(-1, NIBBLE_BLOCK), NIBBLE_LIMIT)
        high, low = (codes.view(row_count, -1) + 8).to(torch.uint8).chunk(2, 1)
        self.nibbles = nn.Buffer(16 * high + low)
        self.scale = nn.Buffer(scale.view(row_count, -1).half())

    def forward(self, ids: Tensor) -> Tensor:
        """Return the float embeddings [..., embedding_dim] of `ids`."""
        lookup = nn.functional.embedding
        return _dequantize_nibbles(lookup(ids, self.nibbles), lookup(ids, self.scale))


def _dequantize_nibbles(nibbles: Tensor, scale: Tensor) -> Tensor:
    high = (nibbles.float() / 16).floor()
    codes = torch.cat([high, nibbles.float() - 16 * high], -1) - 8
    blocks = torch.unflatten(codes, -1, (-1, NIBBLE_BLOCK))
    return (blocks * scale.float()[..., None]).flatten(-2)


def quantize_encoder(encoder: Any, config: ModelConfig) -> None:
    """Replace the word embeddings and every Linear of `encoder` with quantised modules."""
    word_embeddings = encoder.get_input_embeddings()
    hidden_size = encoder.config.hidden_size
    peaks = measure_activation_peaks(encoder, config) if hidden_size >= MIN_SMOOTHING_WIDTH else {}
    for name, module in list(encoder.named_modules()):
        if module is word_embeddings:
            encoder.set_submodule(
                name, (Int4Embedding if config.embedding_bits == 4 else Int8Embedding)(module)
            )
        elif isinstance(module, nn.Linear):
            encoder.set_submodule(name, Int8Linear(module, peaks.get(module), hidden_size))


def measure_activation_peaks(encoder: Any, config: ModelConfig) -> dict[nn.Module, Tensor]:
    """Return the maximum magnitude of each input channel of each Linear.

    The outlier channels are the same for any text, so the input is a synthetic window.
    """
    peaks: dict[nn.Module, Tensor] = {}

    def record_peak(linear: nn.Module, inputs: tuple[Tensor]) -> None:
        peak = inputs[0].abs().flatten(0, -2).amax(0)
        # DeBERTa runs a Linear twice, and ALBERT once per layer.
        peaks[linear] = peak.maximum(peaks.get(linear, peak))

    linears = (module for module in encoder.modules() if isinstance(module, nn.Linear))
    hooks = [linear.register_forward_pre_hook(record_peak) for linear in linears]
    max_token_id = encoder.get_input_embeddings().num_embeddings - 1
    tokens = torch.linspace(0, max_token_id, config.max_content_tokens + 2).long()[1:-1].tolist()
    with torch.no_grad():
        encoder(torch.tensor([config.add_special_tokens(tokens, opens=True, closes=True)[0]]))
    for hook in hooks:
        hook.remove()
    return peaks


def dequantize_state_dict(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return `stored` with each quantised tensor and its scales replaced by a float `weight`."""
    state = dict(stored)
    for name in stored:
        module_name, _, layout = name.rpartition(".")
        if layout in {"rows", "columns", "nibbles"}:
            codes, scale = state.pop(name), state.pop(f"{module_name}.scale")
            rows = codes.T if layout == "columns" else codes
            weight = (
                _dequantize_nibbles(rows, scale) if layout == "nibbles" else rows * scale[:, None]
            )
            state[f"{module_name}.weight"] = weight * state.pop(f"{module_name}.damping", 1)
    return state
