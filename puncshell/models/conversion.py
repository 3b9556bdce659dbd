"""Converts LoRA adapters and third-party token classifiers into cached model directories."""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from puncshell.errors import PuncshellError, require_torch, wrap_load_errors
from puncshell.models.config import (
    TRANSFORMERS_CONFIG_FILE,
    ModelConfig,
    add_conversion_version,
    compute_fingerprint,
)
from puncshell.models.label_schemes import (
    RPUNCT_LABELS,
    RPUNCT_REPO,
    LabelScheme,
    detect_label_scheme,
)

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from puncshell.models.tagger import Tagger

SIMPLETRANSFORMERS_ARGUMENTS_FILE = "model_args.json"
MAX_REPORTED_LABELS = 16
CHECKPOINT_WINDOW = 256
"""The window size in tokens, close to the chunk size that these models' own packages use."""

_log = logging.getLogger("puncshell")


def ensure_converted_model(directory: Path, needs_graph: bool = True) -> Path:
    """Return `directory`, or its cached conversion if it holds a LoRA adapter.

    `needs_graph` and the errors are as for `get_or_convert_model`.
    """
    adapter = ModelConfig.read(directory).adapter
    if adapter is None:
        return directory
    return get_or_convert_model(
        directory,
        compute_fingerprint(directory),
        partial(_merge_adapter, directory, adapter),
        needs_graph,
    )


def get_or_convert_model(
    name: object,
    key: str,
    create_model: Callable[[], tuple[Tagger, Tokenizer]],
    needs_graph: bool = True,
) -> Path:
    """Return the cache directory for `key`, filling it from `create_model` if it is missing.

    One process converts while the others wait. `name` identifies the model in messages. Without
    `needs_graph`, a new conversion skips the slow ONNX export, which only the CPU uses. Raises
    PuncshellError if the conversion fails.
    """
    from platformdirs import user_cache_path

    cache_directory = user_cache_path("puncshell", ensure_exists=True) / key
    if not (needs_graph or cache_directory.is_dir()):
        cache_directory = cache_directory.with_name(f"{key}-weights")
    if not cache_directory.is_dir():
        require_torch(f"the first use of {name}")
        from filelock import FileLock, Timeout

        lock = FileLock(cache_directory.with_suffix(".lock"))
        try:
            acquired_lock = lock.acquire(blocking=False)
        except Timeout:
            _log.warning("waiting for another process to prepare %s", name)
            acquired_lock = lock.acquire()
        with acquired_lock:
            if not cache_directory.is_dir():
                with wrap_load_errors(name):
                    _save_conversion(*create_model(), cache_directory, needs_graph)
    return cache_directory


def _merge_adapter(directory: Path, adapter: dict[str, Any]) -> tuple[Tagger, Tokenizer]:
    _log.warning(
        "first use: this model needs %s, a download of %s MB unless you have it",
        adapter["base"], adapter["megabytes"],
    )  # fmt: skip
    if not Path(adapter["base"]).is_dir():
        from puncshell.models import hub

        # An unreachable base is reported before the seconds that importing torch takes.
        with hub.wrap_download_errors(adapter["base"]):
            hub.resolve_load_arguments(
                adapter["base"], adapter["revision"], hub.WEIGHT_FILE_PATTERNS
            )
    from puncshell.models.lora import merge_adapter

    return merge_adapter(directory)


def _save_conversion(
    tagger: Tagger, tokenizer: Tokenizer, cache_directory: Path, needs_graph: bool
) -> None:
    from puncshell.models.serialization import save_model

    _log.warning("converting the model, this once, into %s", cache_directory)
    partial_directory = cache_directory.with_suffix(".partial")
    shutil.rmtree(partial_directory, ignore_errors=True)
    save_model(tagger, tokenizer, partial_directory, needs_graph)
    partial_directory.rename(cache_directory)


def convert_local_checkpoint(directory: Path) -> Path:
    """Return the conversion of the checkpoint in `directory`, or raise PuncshellError."""
    resolved_directory = directory.resolve()
    is_rpunct = resolved_directory.name.lower() == RPUNCT_REPO.partition("/")[2]
    scheme = _read_checkpoint_scheme(str(directory), directory, is_rpunct, directory.joinpath)
    # The key uses sizes and modification times, because hashing gigabytes would take seconds.
    files = [path for path in sorted(resolved_directory.iterdir()) if path.is_file()]
    source = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    key = compute_cache_key(source, scheme)
    return get_or_convert_model(
        directory, key, partial(_convert_checkpoint, str(directory), None, scheme)
    )


def convert_hub_checkpoint(repo: str, snapshot: Path) -> Path:
    """Return the conversion of `repo`, whose configuration is in the directory `snapshot`.

    Raises PuncshellError, before the weights are downloaded, if its labels fit no scheme.
    """
    from puncshell.models.hub import fetch_optional_file

    commit = snapshot.name
    fetch_file = partial(fetch_optional_file, repo, commit)
    scheme = _read_checkpoint_scheme(repo, snapshot, repo.lower() == RPUNCT_REPO, fetch_file)
    key = compute_cache_key([repo, commit], scheme)
    return get_or_convert_model(repo, key, partial(_convert_checkpoint, repo, commit, scheme))


def compute_cache_key(source: Sequence[object], scheme: LabelScheme) -> str:
    """Return the name of a conversion's directory. `source` is JSON that identifies the files."""
    serialized = json.dumps([source, scheme.heads, scheme.pools, scheme.piece])
    return add_conversion_version(hashlib.sha256(serialized.encode()).hexdigest()[:16])


def _read_checkpoint_scheme(
    name: str, directory: Path, is_rpunct: bool, get_file: Callable[[str], Path | None]
) -> LabelScheme:
    """Return the checkpoint's scheme. `get_file` maps a file name to a path that may not exist."""
    labels = _read_config_labels(directory / TRANSFORMERS_CONFIG_FILE)
    if not labels:
        raise PuncshellError(f"{name} has no labels; train a model with it as the base")
    if labels == [f"LABEL_{index}" for index in range(len(labels))]:
        # These are transformers' placeholders, so the order must come from another source.
        if is_rpunct and len(labels) == len(RPUNCT_LABELS):
            labels = list(RPUNCT_LABELS)
        else:
            saved_labels = _read_saved_labels(get_file(SIMPLETRANSFORMERS_ARGUMENTS_FILE))
            labels = saved_labels if len(saved_labels) == len(labels) else labels
    if scheme := detect_label_scheme(labels):
        return scheme
    label_list = ", ".join(labels[:MAX_REPORTED_LABELS]) + ", ..." * (
        len(labels) > MAX_REPORTED_LABELS
    )
    raise PuncshellError(
        f"{name} has labels that fit no known punctuator ({label_list}); see docs/models.md"
    )


@contextmanager
def _wrap_json_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, AttributeError) as error:
        raise PuncshellError(f"{path} is damaged ({error}); copy the model again") from error


def _read_config_labels(path: Path) -> list[str]:
    with _wrap_json_errors(path):
        id_to_label = json.loads(path.read_bytes()).get("id2label") or {}
        return [str(id_to_label[index]) for index in sorted(id_to_label, key=int)]


def _read_saved_labels(path: Path | None) -> list[str]:
    """Return the labels that simpletransformers saved in `path`, or an empty list."""
    if path is None or not path.is_file():
        return []
    with _wrap_json_errors(path):
        return list(map(str, json.loads(path.read_bytes()).get("labels_list") or ()))


def _convert_checkpoint(
    name: str, commit: str | None, scheme: LabelScheme
) -> tuple[Tagger, Tokenizer]:
    from puncshell.models.encoder import load_classifier, load_tokenizer, make_base_config
    from puncshell.models.tagger import Tagger
    from puncshell.models.tokenizer_checks import check_tokenizer

    encoder, prediction_head, classifier = load_classifier(name, commit)
    tokenizer = load_tokenizer(name, commit)
    config = make_base_config("punctuate", encoder, tokenizer)
    check_tokenizer(tokenizer, config, name)
    window = min(CHECKPOINT_WINDOW, config.longest_window)
    tagger = Tagger(replace(config, edge=[], window=window, **scheme._asdict()), encoder)
    tagger.prediction_head, tagger.heads = prediction_head, classifier
    return tagger.eval(), tokenizer
