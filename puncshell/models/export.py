"""Exports a tagger as int8 safetensors and an ONNX graph that references that file."""

import copy
import json
import logging
import warnings
from pathlib import Path
from typing import Any

import onnx_ir as ir
import torch
from onnx_ir.passes.common import RemoveUnusedNodesPass
from safetensors.torch import save_file
from torch import Tensor, nn
from transformers import AttentionInterface

from puncshell.models.config import GRAPH_FILE, TOKENIZER_FILE, WEIGHTS_FILE, hash_files
from puncshell.models.quantization import OPSET, quantize_encoder
from puncshell.models.tagger import Tagger
from puncshell.models.tokenizer_checks import TOKENIZER_DIGEST_KEY

_ATTENTION_NAME = "onnx_node"
_PLAIN_ATTENTION_TYPES = {"bert", "roberta", "xlm-roberta"}
"""Encoders whose attention has no position bias and no sliding window."""
_HEADER_PREFIX_BYTES = 8
"""A safetensors file starts with the size of its JSON header, in this many bytes."""


def export_onnx(tagger: Tagger, directory: Path, needs_graph: bool = True) -> None:
    """Write the quantised weights of `tagger` into `directory`, and its graph if `needs_graph`.

    The graph maps `ids` [1, tokens] to `logits` [1, tokens, labels]. The batch size is 1 because
    dynamic quantisation computes one scale per input tensor, so in a batch a window's result would
    depend on the other windows. `directory` must already hold the tokenizer, whose digest is stored
    with the weights.
    """
    # The copy shares the weights, which for a large encoder saves gigabytes.
    shared_weights = {id(weight): weight for weight in tagger.cpu().parameters()}
    tagger = copy.deepcopy(tagger, shared_weights).eval()
    quantize_encoder(tagger.encoder, tagger.config)
    has_plain_attention = tagger.encoder.config.model_type in _PLAIN_ATTENTION_TYPES
    tagger.encoder.set_attn_implementation(_ATTENTION_NAME if has_plain_attention else "eager")
    metadata = {TOKENIZER_DIGEST_KEY: hash_files([directory / TOKENIZER_FILE])}
    save_file(tagger.state_dict(), directory / WEIGHTS_FILE, metadata)
    if not needs_graph:
        return
    if tagger.lstm is not None:
        tagger.set_submodule("lstm", _OnnxLstm(tagger.lstm))
    _write_graph(tagger, directory)


def _emit_attention(
    _module: nn.Module, query: Tensor, key: Tensor, value: Tensor, *_: object, **settings: Any
) -> tuple[Tensor, None]:
    """Unmasked attention as one ONNX node, for [1, heads, tokens, head size] inputs.

    The node takes [1, tokens, channels], so these transpositions cancel those of the encoder.
    """
    head_count = query.shape[1]
    inputs = [states.transpose(1, 2).flatten(2) for states in (query, key, value)]
    output = torch.onnx.ops.symbolic(
        "Attention",
        inputs,
        {"q_num_heads": head_count, "kv_num_heads": head_count, "scale": settings["scaling"]},
        dtype=query.dtype,
        shape=inputs[0].shape,
        version=OPSET,
    )
    return output, None


AttentionInterface.register(_ATTENTION_NAME, _emit_attention)


class _OnnxLstm(nn.Module):
    """A BiLSTM as one ONNX node. Tracing `nn.LSTM` would fix the sequence length."""

    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()

        def stack_directions(name: str) -> Tensor:
            """Stack both directions, reordering gates (i, f, g, o) to ONNX's (i, o, f, g)."""
            weights = torch.stack(
                [getattr(lstm, f"{name}_l0{suffix}") for suffix in ("", "_reverse")]
            )
            gates = weights.detach().chunk(4, 1)
            return torch.cat([gates[index] for index in (0, 3, 1, 2)], 1)

        self.hidden_size = lstm.hidden_size
        self.inputs = nn.Buffer(stack_directions("weight_ih"))
        self.recurrent = nn.Buffer(stack_directions("weight_hh"))
        self.biases = nn.Buffer(
            torch.cat([stack_directions("bias_ih"), stack_directions("bias_hh")], 1)
        )

    def forward(self, states: Tensor) -> tuple[Tensor]:
        output = torch.onnx.ops.symbolic(
            "LSTM",
            (states.transpose(0, 1), self.inputs, self.recurrent, self.biases),
            {"hidden_size": self.hidden_size, "direction": "bidirectional"},
            dtype=states.dtype,
            shape=(states.shape[1], 2, 1, self.hidden_size),
            version=OPSET,
        )
        return (output.reshape(1, -1, 2 * self.hidden_size),)


def _write_graph(tagger: Tagger, directory: Path) -> None:
    model = _trace_graph(tagger)
    _externalize_initializers(model, directory / WEIGHTS_FILE)
    ir.save(model, directory / GRAPH_FILE)


def _trace_graph(tagger: Tagger) -> ir.Model:
    token_dimension = torch.export.Dim("tokens", min=2, max=tagger.config.window)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            tagger,
            (torch.zeros(1, 5, dtype=torch.long),),
            input_names=["ids"],
            output_names=["logits"],
            dynamic_shapes=({1: token_dimension},),
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    _remove_identity_reshapes(program.model.graph)
    RemoveUnusedNodesPass()(program.model)
    _clear_metadata(program.model.graph)
    return program.model


def _remove_identity_reshapes(graph: ir.Graph) -> None:
    """Remove the reshapes that the exporter leaves around attention, which slow short windows."""
    for node in [node for node in graph if node.op_type == "Reshape"]:
        source, result = node.inputs[0], node.outputs[0]
        while source and (producer := source.producer()) and producer.op_type == "Reshape":
            source = producer.inputs[0]
        if source and source.shape and source.shape == result.shape and result not in graph.outputs:
            result.replace_all_uses_with(source)
            graph.remove(node, safe=True)


def _clear_metadata(graph: ir.Graph) -> None:
    """Remove the exporter's stack traces, which contain local paths."""
    graph.metadata_props.clear()
    for value in (*graph.inputs, *graph.initializers.values()):
        value.metadata_props.clear()
    for node in graph.all_nodes():
        node.metadata_props.clear()
        for value in node.outputs:
            value.metadata_props.clear()


def _externalize_initializers(model: ir.Model, weights_path: Path) -> None:
    """Replace each initializer that is stored in `weights_path` with a reference to its bytes."""
    with weights_path.open("rb") as file:
        header_size = int.from_bytes(file.read(_HEADER_PREFIX_BYTES), "little")
        header = json.loads(file.read(header_size))
    data_offset = _HEADER_PREFIX_BYTES + header_size
    for name, value in model.graph.initializers.items():
        if name in header and (tensor := value.const_value) is not None:
            start, end = header[name]["data_offsets"]
            value.const_value = ir.ExternalTensor(
                weights_path.name, data_offset + start, end - start, tensor.dtype,
                shape=ir.Shape(header[name]["shape"]), name=name,
            )  # fmt: skip
