"""Runs a model on label requests, computing the next batch while the caller uses the last."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from puncshell.errors import wrap_load_errors
from puncshell.inference.backends import Backend, ForkSafeBackend
from puncshell.inference.viterbi import Scores, Transitions, decode_viterbi
from puncshell.inference.windows import (
    LabelRequest,
    Window,
    make_subword_encoder,
    split_into_windows,
)
from puncshell.models.config import WEIGHTS_FILE, ModelConfig
from puncshell.models.conversion import ensure_converted_model
from puncshell.models.resolver import ModelReference
from puncshell.models.tokenizer_checks import read_tokenizer

type _Settings = tuple[str, int | None, int | None]
"""The `device`, `threads` and `batch_size` arguments of `Engine.open`."""


@dataclass(slots=True)
class WindowBatch:
    """The windows of several requests. Not a tuple, which a DataLoader would scan for tensors."""

    windows: list[Window]
    word_counts: list[int]
    """The number of words to label in each request."""


class Engine:
    """Runs a model. One that `open` returned can be used after `fork`, and can be pickled."""

    _directory: Path | None = None
    _settings: _Settings

    def __init__(
        self, config: ModelConfig, tokenizer: Tokenizer, backend: Backend, crf: Transitions | None
    ) -> None:
        self.config = config
        self._encode_word = make_subword_encoder(tokenizer, config.guess_case)
        self._backend = backend
        self._columns = list(config.columns.values())
        self._crf = crf and crf.select_labels(self._columns[0].stop)

    @classmethod
    def open(
        cls, directory: Path, device: str, threads: int | None, batch_size: int | None
    ) -> Self:
        """Return an engine for the model in `directory` on `device`, or raise PuncshellError.

        `threads` applies to the CPU and `batch_size` to a GPU; None selects the default.
        """
        converted_directory = ensure_converted_model(
            directory, needs_graph=device in {"auto", "cpu"}
        )
        config = ModelConfig.read(converted_directory)
        tokenizer = read_tokenizer(converted_directory, config)
        with wrap_load_errors(converted_directory):
            backend = ForkSafeBackend(converted_directory, device, threads, batch_size)
            crf = _read_transitions(converted_directory) if config.crf else None
        engine = cls(config, tokenizer, backend, crf)
        engine._directory, engine._settings = directory.absolute(), (device, threads, batch_size)
        return engine

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle a reference to the model and the settings, without the weights."""
        return _LazyEngine, (self.config, self._reference, self._settings)

    @cached_property
    def _reference(self) -> ModelReference:
        if self._directory is None:
            raise TypeError("cannot pickle an Engine that has no model directory")
        return ModelReference.from_directory(self._directory, self.config.task)

    def label_texts(self, texts: Iterable[LabelRequest]) -> Iterator[Scores]:
        """Yield probabilities [words to label, labels of all heads] for each of `texts`.

        It consumes `texts` up to two batches ahead. Raises PuncshellError if the back end fails.
        """
        pending_results: deque[Callable[[], list[Scores]]] = deque()
        requests: list[LabelRequest] = []
        word_count = 0
        for request in texts:
            requests.append(request)
            word_count += request.stop - request.start + 1
            if word_count >= self._backend.target_word_count:
                pending_results.append(self.submit_batch(self.prepare_batch(requests)))
                requests, word_count = [], 0
                if len(pending_results) > 1:
                    yield from pending_results.popleft()()
        pending_results.append(self.submit_batch(self.prepare_batch(requests)))
        for get_probabilities in pending_results:
            yield from get_probabilities()

    def prepare_batch(self, texts: Sequence[LabelRequest]) -> WindowBatch:
        """Split `texts` into windows. It does not use the device, so it can run in a worker."""
        windows = [
            window
            for request in texts
            for window in split_into_windows(
                request, list(map(self._encode_word, request.words)), self.config
            )
        ]
        return WindowBatch(windows, [request.stop - request.start for request in texts])

    def submit_batch(self, batch: WindowBatch) -> Callable[[], list[Scores]]:
        """Start `batch`, and return a function that waits for each request's probabilities."""
        if not batch.windows:
            return lambda: (
                [np.zeros((0, self._columns[-1].stop), np.float32)] * len(batch.word_counts)
            )
        get_logits = self._backend.submit_windows(batch.windows)
        split_indices = np.cumsum(batch.word_counts)[:-1].tolist()
        return lambda: np.split(
            self._compute_probabilities(get_logits(), split_indices), split_indices
        )

    def _compute_probabilities(self, logits: Scores, split_indices: list[int]) -> Scores:
        """Apply a softmax to each head in place. `split_indices` separate the requests."""
        logits = logits[:, : self._columns[-1].stop]
        if self.config.piece == "both":
            logits, last_subword_logits = logits[::2], logits[1::2]
            logits[:, self._columns[0]] = last_subword_logits[:, self._columns[0]]
        if self._crf is not None:
            _promote_best_paths(logits[:, self._columns[0]], split_indices, self._crf)
        for columns in self._columns:
            scores = logits[:, columns].T.copy()  # NumPy is slow to reduce along a short last axis
            scores = np.exp(scores - scores.max(0))
            logits[:, columns] = (scores / scores.sum(0)).T
        return logits


class _LazyEngine(Engine):
    """An unpickled engine, which opens its model on first use.

    An error raised during unpickling would kill a `multiprocessing.Pool` worker and hang the pool.
    """

    def __init__(self, config: ModelConfig, reference: ModelReference, settings: _Settings) -> None:
        self.config, self._reference, self._settings = config, reference, settings

    @cached_property
    def _engine(self) -> Engine:
        return _open_reference(self._reference, self._settings)

    def label_texts(self, texts: Iterable[LabelRequest]) -> Iterator[Scores]:
        return self._engine.label_texts(texts)

    def prepare_batch(self, texts: Sequence[LabelRequest]) -> WindowBatch:
        return self._engine.prepare_batch(texts)

    def submit_batch(self, batch: WindowBatch) -> Callable[[], list[Scores]]:
        return self._engine.submit_batch(batch)


@lru_cache(maxsize=2)
def _open_reference(reference: ModelReference, settings: _Settings) -> Engine:
    """Cached, with room for one model of each task, because a pool unpickles once per chunk."""
    return Engine.open(reference.find_directory(), *settings)


def _promote_best_paths(emissions: Scores, split_indices: list[int], crf: Transitions) -> None:
    """Swap scores in place, so that each word's argmax is its label on the Viterbi path."""
    path = np.concatenate(decode_viterbi(np.split(emissions, split_indices), crf))
    rows, argmax_labels = np.arange(len(path)), emissions.argmax(1)
    emissions[rows, argmax_labels], emissions[rows, path] = (
        emissions[rows, path],
        emissions[rows, argmax_labels],
    )


def _read_transitions(directory: Path) -> Transitions:
    with safe_open(directory / WEIGHTS_FILE, "numpy") as file:
        return Transitions(*(file.get_tensor(f"crf.{name}") for name in Transitions._fields))
