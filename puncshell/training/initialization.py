"""Builds the initial tagger from a puncshell model, or from a transformers encoder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from tokenizers import AddedToken, Tokenizer
from torch import nn

from puncshell.errors import PuncshellError, wrap_load_errors
from puncshell.inference.windows import make_subword_encoder
from puncshell.models.config import ModelConfig
from puncshell.models.conversion import ensure_converted_model
from puncshell.models.encoder import (
    get_encoder_settings,
    load_encoder,
    load_tokenizer,
    make_base_config,
    truncate_layers,
)
from puncshell.models.hub import fetch_config
from puncshell.models.serialization import load_model
from puncshell.models.tagger import Tagger, get_encoder_class
from puncshell.models.tokenizer_checks import read_tokenizer
from puncshell.training.base_checks import read_encoder_config
from puncshell.training.recipe import Recipe
from puncshell.training.tasks.base import Task

MAX_TRAINABLE_VOCABULARY = 100_000
"""Larger (multilingual) embedding tables are frozen, since their update would dominate a step."""


def resolve_base_directory(directory: Path, recipe: Recipe) -> Path:
    """Return the directory to load, given that `recipe.base` is the model in `directory`.

    Raises `PuncshellError` if the recipe's LoRA settings do not match that model.
    """
    if not recipe.lora_rank:
        return ensure_converted_model(directory)
    adapter = ModelConfig.read(directory).adapter
    if not adapter:
        raise PuncshellError("LoRA needs a transformers encoder or an adapter; set `base` to one")
    if recipe.layers not in {None, adapter.get("layers")}:
        raise PuncshellError(f"{recipe.base} is an adapter with a fixed depth; drop layers")
    rank, first_layer = adapter["rank"], adapter["first_layer"]
    if recipe.lora_rank != rank or recipe.lora_first_layer not in {0, first_layer}:
        raise PuncshellError(
            f"{recipe.base} has lora_first_layer {first_layer}; keep that, and "
            f"set `lora_rank={rank}`"
        )
    return directory


def can_reuse_heads(base: ModelConfig, recipe: Recipe) -> bool:
    """Return whether `recipe` keeps the inputs of the heads of `base`, so their weights apply."""
    return (
        not base.pools
        and recipe.lstm in {None, base.lstm}
        and recipe.word_vectors in {None, bool(base.word_vectors)}
    )


def build_tagger(recipe: Recipe, task: Task, directory: Path | None) -> tuple[Tagger, Tokenizer]:
    """Return the initial tagger for `task` and its tokenizer.

    `directory` holds the base if it is a puncshell model, and is None for a transformers encoder.
    Raises `PuncshellError` if the base cannot be loaded.
    """
    torch.manual_seed(recipe.seed)
    settings = {"hidden_act": recipe.activation} if recipe.activation else {}
    with wrap_load_errors(recipe.base):
        base_tagger, tokenizer = (
            _load_puncshell_base(directory, recipe, settings)
            if directory
            else _load_transformers_base(recipe, settings)
        )
    if recipe.whole_words:
        _add_whole_words(base_tagger.encoder, tokenizer, task, recipe.whole_words)
    tagger = Tagger(_make_tagger_config(base_tagger, recipe, task), base_tagger.encoder)
    if can_reuse_heads(base_tagger.config, recipe):
        _copy_head_weights(base_tagger, tagger)
    if not base_tagger.config.adapter:
        _set_trainable_weights(tagger, recipe)
    for module in tagger.modules():
        if isinstance(module, nn.Dropout):
            module.p = recipe.dropout
    return tagger, tokenizer


def _set_trainable_weights(tagger: Tagger, recipe: Recipe) -> None:
    embeddings = tagger.encoder.get_input_embeddings().weight
    embeddings.requires_grad_(len(embeddings) <= MAX_TRAINABLE_VOCABULARY or recipe.whole_words > 0)
    if recipe.frozen:
        tagger.encoder.requires_grad_(False)
    if recipe.lora_rank:
        from puncshell.models.lora import add_adapter

        add_adapter(tagger)


def _load_puncshell_base(
    directory: Path, recipe: Recipe, settings: dict[str, str]
) -> tuple[Tagger, Tokenizer]:
    config = ModelConfig.read(directory)
    if config.adapter:
        from puncshell.models.lora import load_adapter_model

        return load_adapter_model(directory)
    tagger = load_model(directory, replace(config, encoder=config.encoder | settings))
    if recipe.layers:
        truncate_layers(tagger.encoder.config, recipe.layers, recipe.base)
        widths, weights = config.widths and config.widths[: recipe.layers], tagger.state_dict()
        tagger = Tagger(
            replace(config, encoder=get_encoder_settings(tagger.encoder), widths=widths)
        )
        tagger.load_state_dict(weights, strict=False)
    return tagger, read_tokenizer(directory, config)


def _load_transformers_base(recipe: Recipe, settings: dict[str, str]) -> tuple[Tagger, Tokenizer]:
    encoder = load_encoder(recipe.base, recipe.revision, recipe.layers, **settings)
    tokenizer = load_tokenizer(recipe.base, recipe.revision)
    return Tagger(make_base_config(recipe.task, encoder, tokenizer), encoder), tokenizer


def _make_tagger_config(base_tagger: Tagger, recipe: Recipe, task: Task) -> ModelConfig:
    names = "window", "lstm", "word_vectors", "crf", "piece_labels", "guess_case", "embedding_bits"
    overrides: dict[str, Any] = {name: getattr(recipe, name) for name in names}
    return replace(
        base_tagger.config,
        task=recipe.task,
        heads=task.heads,
        encoder=get_encoder_settings(base_tagger.encoder),
        # Shell-noun input is already punctuated, so it needs no boundary token.
        edge=base_tagger.config.edge if recipe.task == "punctuate" else [],
        language=recipe.language,
        languages=None if recipe.language else task.languages or None,
        spellings=task.spellings,
        adapter=(base_tagger.config.adapter or _make_adapter_config(recipe))
        if recipe.lora_rank
        else None,
        pools=None,
        piece=None,
        **{name: value for name, value in overrides.items() if value is not None},
    )


def _make_adapter_config(recipe: Recipe) -> dict[str, Any]:
    base_path = Path(recipe.base)
    return {
        "base": str(base_path.resolve()) if base_path.is_dir() else recipe.base.partition("@")[0],
        "revision": None if base_path.is_dir() else fetch_config(recipe.base, recipe.revision)[1],
        "megabytes": round(4e-6 * _count_base_parameters(recipe)),
        "layers": recipe.layers,
        "rank": recipe.lora_rank,
        "first_layer": recipe.lora_first_layer,
    }


def _count_base_parameters(recipe: Recipe) -> int:
    """Count the parameters of all layers of the base, since all of them are downloaded."""
    config = read_encoder_config(recipe, None)
    model_class, arguments = get_encoder_class(config)
    with torch.device("meta"):
        return int(model_class(config, **arguments).num_parameters())


def _copy_head_weights(base_tagger: Tagger, tagger: Tagger) -> None:
    """Copy the LSTM, a compatible CRF and the head rows of shared labels from `base_tagger`."""
    tagger.lstm = base_tagger.lstm
    if (
        base_tagger.crf
        and tagger.crf
        and _list_crf_labels(base_tagger.config) == _list_crf_labels(tagger.config)
    ):
        tagger.crf = base_tagger.crf
    base_rows = {label: row for row, label in enumerate(_list_head_labels(base_tagger.config))}
    with torch.no_grad():
        for row, label in enumerate(_list_head_labels(tagger.config)):
            if label in base_rows:
                tagger.heads.weight[row] = base_tagger.heads.weight[base_rows[label]]
                tagger.heads.bias[row] = base_tagger.heads.bias[base_rows[label]]


def _list_crf_labels(config: ModelConfig) -> list[str]:
    return next(iter(config.heads.values())) + config.extra_labels


def _list_head_labels(config: ModelConfig) -> list[tuple[str, str]]:
    heads = config.heads | {"": config.extra_labels}
    return [(head, label) for head, labels in heads.items() for label in labels]


def _add_whole_words(encoder: Any, tokenizer: Tokenizer, task: Task, count: int) -> None:
    """Add a token for each of the `count` words that save most subwords, such as `don ' t`."""
    encode_word = make_subword_encoder(tokenizer)
    word_counts = task.count_common_words(20 * count)
    savings = {
        key: frequency * (len(encode_word(key)) - 1) for key, frequency in word_counts.items()
    }
    keys = sorted(filter(savings.get, savings), key=lambda key: -savings[key])[:count]
    embeddings = encoder.get_input_embeddings().weight.detach()
    means = [embeddings[list(encode_word(key))].mean(0) for key in keys]
    tokenizer.add_tokens([AddedToken(key, single_word=True, lstrip=True) for key in keys])
    size = max(tokenizer.get_vocab_size(), len(embeddings))
    embeddings = encoder.resize_token_embeddings(size, mean_resizing=False).weight.detach()
    for key, mean in zip(keys, means, strict=True):
        embeddings[tokenizer.token_to_id(key)] = mean
