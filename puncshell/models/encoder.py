"""Loads transformers encoders, classifiers and tokenizers from the Hub or from a directory."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer
from torch import nn

from puncshell.errors import PuncshellError, wrap_load_errors
from puncshell.models.config import ModelConfig
from puncshell.models.hub import WEIGHT_FILE_PATTERNS, resolve_load_arguments, wrap_download_errors
from puncshell.models.tagger import get_encoder_class

_TOKENIZER_FILE_PATTERNS = ("tokenizer.json", "vocab.*", "*.model")


def load_encoder(
    name: str, revision: str | None = None, layers: int | None = None, **settings: Any
) -> Any:
    """Return the encoder `name` at `revision`, with only its first `layers` layers if given.

    `settings` override its configuration. No remote code runs. Raises PuncshellError if it cannot
    be loaded.
    """
    with _resolve_source(name, revision, WEIGHT_FILE_PATTERNS) as (source, load_arguments):
        config = transformers.AutoConfig.from_pretrained(source, **load_arguments, **settings)
        if layers:
            truncate_layers(config, layers, name)
        model_class, arguments = get_encoder_class(config)
        return model_class.from_pretrained(
            source, config=config, dtype=torch.float32, **load_arguments, **arguments
        )


@contextmanager
def _resolve_source(
    name: str, revision: str | None, file_patterns: Sequence[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the arguments of `from_pretrained`, and convert load errors to PuncshellError."""
    _configure_transformers()
    with wrap_load_errors(name):
        if Path(name).is_dir():
            yield name, {"trust_remote_code": False}
        else:
            with wrap_download_errors(name):
                repo, arguments = resolve_load_arguments(name, revision, file_patterns)
                yield repo, arguments | {"trust_remote_code": False}


def truncate_layers(config: Any, layers: int, name: str) -> None:
    """Limit the transformers `config` of the model `name` to its first `layers` layers.

    Raises PuncshellError if it has fewer.
    """
    if layers > config.num_hidden_layers:
        raise PuncshellError(
            f"layers={layers} exceeds the base model: {name} has only "
            f"{config.num_hidden_layers} layers"
        )
    config.num_hidden_layers = layers
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[:layers]


def load_classifier(name: str, revision: str | None) -> tuple[Any, nn.Module | None, nn.Linear]:
    """Return a token classifier's encoder, its prediction head if any, and its output layer.

    Raises PuncshellError if weights are missing or the model has another architecture.
    """
    with _resolve_source(name, revision, WEIGHT_FILE_PATTERNS) as (source, load_arguments):
        model, loading_info = transformers.AutoModelForTokenClassification.from_pretrained(
            source, dtype=torch.float32, output_loading_info=True, **load_arguments
        )
    encoder = model.base_model
    top_layers = [
        layer for layer in model.children() if layer is not encoder and list(layer.parameters())
    ]
    prediction_head = top_layers.pop(0) if model.config.model_type == "modernbert" else None
    if (
        loading_info["missing_keys"]
        or len(top_layers) != 1
        or not isinstance(top_layers[0], nn.Linear)
    ):
        raise PuncshellError(
            f"{name} is not an encoder with one trained layer on top; use another `model`"
        )
    return encoder, prediction_head, top_layers[0]


def load_tokenizer(name: str, revision: str | None = None) -> Tokenizer:
    """Return the tokenizer of `name`, without padding or truncation, or raise PuncshellError."""
    with _resolve_source(name, revision, _TOKENIZER_FILE_PATTERNS) as (source, load_arguments):
        wrapper: Any = transformers.AutoTokenizer.from_pretrained(source, **load_arguments)
        tokenizer: Tokenizer = wrapper.backend_tokenizer
    if tokenizer.get_vocab_size() <= len(wrapper.all_special_tokens) + 1:
        # For a checkpoint that lacks its files, transformers creates one with no vocabulary.
        raise PuncshellError(f"{name} has no tokenizer; save its tokenizer beside the weights")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def make_base_config(task: str, encoder: Any, tokenizer: Tokenizer) -> ModelConfig:
    """Return a `task` configuration with one placeholder label, and `.` as the boundary token."""
    encoding = tokenizer.encode(".")
    content_positions = np.flatnonzero(np.logical_not(encoding.special_tokens_mask))
    prefix, suffix = encoding.ids[: content_positions[0]], encoding.ids[content_positions[-1] + 1 :]
    boundary = [encoding.ids[content_positions[-1]]]
    return ModelConfig(task, {"": [""]}, get_encoder_settings(encoder), prefix, suffix, boundary)


def get_encoder_settings(encoder: Any) -> dict[str, Any]:
    """Return the configuration of `encoder` without the private keys, which hold its path."""
    return {name: value for name, value in encoder.config.to_diff_dict().items() if name[0] != "_"}


def _configure_transformers() -> None:
    # Otherwise transformers asks a web service to convert a repository with only `.bin` weights.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
