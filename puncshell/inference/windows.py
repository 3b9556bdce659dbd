"""Splits words into overlapping token windows, and labels each where it has the most context."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from puncshell.caching import cache_results
from puncshell.models.config import ModelConfig

MARGIN_TOKENS = 12
"""The minimum context on each side of a labelled word, in tokens, if the text has that much."""
MAX_SUBWORDS = 8
MAX_WORD_CHARACTERS = 64
WORD_CACHE_SIZE = 1 << 16
SUBWORD_COST = 2.5
"""By Zipf's law, a token's negative log-probability is about the log of its rank plus this."""
CAPITAL_COST = 1.0
"""The margin by which a form with capitals must be likelier than the lower-case one."""


def make_subword_encoder(
    tokenizer: Tokenizer, guess_case: bool | None = None
) -> Callable[[str], tuple[int, ...]]:
    """Return a cached function that maps any word to between 1 and `MAX_SUBWORDS` token ids.

    The limit keeps one word from filling a window. Each word is tokenised alone, after a space, as
    byte-level vocabularies expect. With `guess_case`, a lower-case word is encoded in the case that
    the vocabulary makes likeliest: a cased encoder knows `Obama`, and splits `obama`.
    """

    def encode_text(text: str) -> list[int]:
        ids: list[int] = tokenizer.encode(f" {text}", add_special_tokens=False).ids
        return ids

    def encode_word(word: str) -> tuple[int, ...]:
        # A normaliser may delete a whole word, and JSON may hold lone surrogates.
        text = word[:MAX_WORD_CHARACTERS].encode(errors="replace").decode()
        ids = encode_text(text) or encode_text("x")
        if guess_case:
            cased_ids = min(
                encode_text(text.capitalize()), encode_text(text.upper()), key=_get_cost
            )
            if cased_ids and _get_cost(cased_ids) + CAPITAL_COST < _get_cost(ids):
                ids = cased_ids
        return tuple(ids[:MAX_SUBWORDS])

    return cache_results(encode_word, WORD_CACHE_SIZE)


def _get_cost(ids: list[int]) -> float:
    """Return the estimated negative log-probability of `ids`, which are in frequency order."""
    return sum(math.log(token_id + 1) + SUBWORD_COST for token_id in ids)


class LabelRequest(NamedTuple):
    """A request to label `words[start:stop]`, with the other words as context."""

    words: Sequence[str]
    start: int
    stop: int
    opens: bool = True
    """Whether `words` start at the start of the text."""
    closes: bool = True
    """Whether `words` end at the end of the text."""


class Window(NamedTuple):
    """One input sequence of the model."""

    ids: list[int]
    label_positions: NDArray[np.int64]
    """The indices in `ids` of the labelled subwords: by default, the last of each word."""


def split_into_windows(
    request: LabelRequest, subword_ids: Sequence[Sequence[int]], config: ModelConfig
) -> Iterator[Window]:
    """Yield windows whose label positions, concatenated, are the words that `request` labels.

    `subword_ids` holds the token ids of each of `request.words`.
    """
    if request.start == request.stop:
        return
    tokens = list(chain.from_iterable(subword_ids))
    positions = _locate_labels(subword_ids, config.piece)[request.start : request.stop].ravel()
    capacity = config.max_content_tokens
    starts = _compute_window_starts(
        int(positions[0]), int(positions[-1]) + 1, len(tokens), capacity
    )
    midpoints = [(start + capacity + next_start) / 2 for start, next_start in pairwise(starts)]
    bounds = [0, *positions.searchsorted(midpoints).tolist(), len(positions)]
    for start, (first, stop) in zip(starts, pairwise(bounds), strict=True):
        opens = request.opens and start == 0
        closes = request.closes and start + capacity >= len(tokens)
        ids, offset = config.add_special_tokens(tokens[start : start + capacity], opens, closes)
        yield Window(ids, positions[first:stop] + (offset - start))


def _locate_labels(subword_ids: Sequence[Sequence[int]], piece: str | None) -> NDArray[np.int64]:
    """Return the token index of each word's labelled subword; [words, 2] if `piece` is `both`."""
    lengths = np.frombuffer(bytes(map(len, subword_ids)), np.uint8)
    ends = lengths.cumsum(dtype=np.int64)
    if piece == "both":
        return np.stack([ends - lengths, ends - 1], 1)
    return ends - (lengths if piece == "first" else 1)


def _compute_window_starts(start: int, end: int, token_count: int, capacity: int) -> list[int]:
    """Return the offsets of the fewest evenly spaced windows that cover `start:end` and margins."""
    margin = min(MARGIN_TOKENS, capacity // 4)
    low, high = max(start - margin, 0), min(end + margin, token_count)
    if high - low <= capacity:
        return [max(min((low + high - capacity) // 2, token_count - capacity), 0)]
    span = high - low - capacity
    step_count = -(-span // (capacity - 2 * margin))
    return [low + span * step // step_count for step in range(step_count + 1)]
