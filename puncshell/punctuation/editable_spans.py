"""Finds the unfinished sentences of a text, all of whose words may be edited.

A finished sentence starts with a capital, ends with a stop, and has no run of more than
`MAX_UNMARKED_WORDS` words without a mark. `missing_marks` finds the shorter runs that may be edited
in it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from puncshell.punctuation.words import Word

MAX_UNMARKED_WORDS = 50
"""A longer run without a mark counts as unpunctuated, and the decoder never produces one."""


def compute_editable_mask(
    words: Sequence[Word], start: int, ends_passage: bool, is_uncased: bool, previous_editable: bool
) -> list[bool]:
    """Return, for each of `words[start:]`, whether its sentence is unfinished.

    `ends_passage` is whether `words` end their passage. If `is_uncased`, a sentence needs no
    capital. `previous_editable` is the result for the word before `start`.
    """
    has_marks = any(True for word in words if word.has_mark)
    if not has_marks and not words[-1].dot:
        return [True] * (len(words) - start)
    mask: list[bool] = []
    for sentence_start, sentence_end in _iter_sentence_bounds(words):
        if sentence_start < start:
            has_start = not previous_editable
        else:
            has_start = is_uncased or not words[sentence_start].needs_capital
        last_word = words[sentence_end - 1]
        # An abbreviation's dot is evidence of punctuation only if a capital starts the sentence.
        ends_with_dot = bool(last_word.dot) and not last_word.has_mark and not is_uncased
        # A sentence that continues beyond `words` is assumed to have a stop if the text has marks.
        has_end = last_word.has_stop or (ends_with_dot if ends_passage else has_marks)
        is_finished = (
            has_start
            and has_end
            and measure_longest_run(words[sentence_start:sentence_end]) <= MAX_UNMARKED_WORDS
        )
        mask += [not is_finished] * (sentence_end - sentence_start)
    return mask[start:]


def weaken_inner_stops(
    words: list[Word],
    indices: Sequence[int],
    start: int,
    ends_passage: bool,
    previous_editable: bool,
) -> list[Word]:
    """Return `words` with the stops at `indices` made weak, where that gives a finished sentence.

    Such a stop belongs to an abbreviation or a name (`5 min. and`, `Yahoo! as`). The other
    parameters are those of `compute_editable_mask`.
    """
    weakened = words.copy()
    for index in indices:
        weakened[index] = replace(words[index], has_weak_stop=True)
    editable = compute_editable_mask(
        weakened, start, ends_passage, is_uncased=False, previous_editable=previous_editable
    )
    # `compute_editable_mask` assumes that a sentence is finished if its end is beyond `words`.
    last_sentence_start, _ = max(_iter_sentence_bounds(weakened))
    limit = len(words) if ends_passage or words[-1].has_stop else last_sentence_start
    for index in indices:
        if index >= limit or editable[index + 1 - start]:
            weakened[index] = words[index]
    return weakened


def expand_to_sentences(words: Sequence[Word], runs: Sequence[range]) -> Iterator[range]:
    """Yield the index range of each sentence of `words` that overlaps one of `runs`."""
    for start, end in _iter_sentence_bounds(words) if runs else ():
        if any(run.start < end and start < run.stop for run in runs):
            yield range(start, end)


def is_sentence_end(word: Word, next_word: Word | None) -> bool:
    """Return whether `word` ends a sentence. A weak stop before a lowercase word does not."""
    return word.has_stop and not (
        word.has_weak_stop and next_word is not None and next_word.needs_capital
    )


def measure_longest_run(words: Sequence[Word]) -> int:
    """Return the largest number of consecutive `words` without a mark."""
    max_length = length = 0
    for word in words:
        length = 0 if word.has_mark or word.dot else length + 1
        max_length = max(max_length, length)
    return max_length


def _iter_sentence_bounds(words: Sequence[Word]) -> Iterator[tuple[int, int]]:
    start = 0
    for end in [end for end, word in enumerate(words[:-1], 1) if word.has_stop]:
        if is_sentence_end(words[end - 1], words[end]):
            yield start, end
            start = end
    yield start, len(words)
