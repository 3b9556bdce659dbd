"""Maps the speech of a structured file to its source, and applies edits through that mapping.

Text that the source repeats is aligned with its original, so that every copy gets the same edit.
"""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from puncshell.errors import PuncshellError
from puncshell.formats.limits import (
    MAX_PARSED_SIZE,
    TOO_LARGE_TO_PARSE_MESSAGE,
    count_lines,
    make_line_error,
)
from puncshell.formats.scanner import BOUNDARY, BREAK, VOICE, WORD_SPLITTER

Changes = dict[int, tuple[str, str]]
"""The old and new text of whitespace-free ranges of `SourceMap.text`, by start offset."""
Patch = tuple[int, int, str]
"""The start and end of a source range, and the text that replaces it."""
MARKS = ".,?!;:…،؛؟。，、？！；：।"
_OPENING_MARKS = "¿¡"
_TRAILING_CHARACTERS = MARKS + "\u202f\xa0"
"""What an edit appends: marks, and the no-break spaces that French puts before them."""


def align_sequences(
    left: Sequence[str], right: Sequence[str], run_length: int = 3
) -> Iterator[tuple[int, int]]:
    """Yield the index pairs of equal items of `left` and `right`, in order and in linear time.

    After a mismatch, alignment resumes where `run_length` items agree, since a single common word
    can be a coincidence. The skipped items are then aligned with a shorter `run_length`.
    """
    i = j = 0
    while i < len(left) and j < len(right):
        if left[i] == right[j]:
            yield i, j
            i, j = i + 1, j + 1
            continue
        next_i, next_j = _find_common_run(left, right, i, j, run_length)
        if run_length > 1:
            for left_offset, right_offset in align_sequences(
                left[i:next_i], right[j:next_j], run_length - 1
            ):
                yield i + left_offset, j + right_offset
        i, j = next_i, next_j


def _find_common_run(
    left: Sequence[str], right: Sequence[str], i: int, j: int, run_length: int
) -> tuple[int, int]:
    """Return the nearest indices from `i` and `j` at which `run_length` items are equal."""
    seen_left: dict[tuple[str, ...], int] = {}
    seen_right: dict[tuple[str, ...], int] = {}
    for step in range(max(len(left) - i, len(right) - j)):
        left_index, right_index = i + step, j + step
        left_run = tuple(left[left_index : left_index + run_length])
        right_run = tuple(right[right_index : right_index + run_length])
        seen_left.setdefault(left_run, left_index)
        seen_right.setdefault(right_run, right_index)
        if left_run and left_run in seen_right:
            return left_index, seen_right[left_run]
        if right_run and right_run in seen_left:
            return seen_left[right_run], right_index
    return len(left), len(right)


class TimedSpan(NamedTuple):
    """A range of `SourceMap.text` with its start and end time in seconds."""

    start: int
    end: int
    start_time: float
    end_time: float


class RepeatedSpan(NamedTuple):
    """A range of `SourceMap.text` that repeats an earlier range."""

    original: tuple[int, int]
    copy: tuple[int, int]
    timed: bool = False
    """Whether the copy has more precise times than the original."""


class SourceMap:
    """The speech of a source as one text, with the source range of each character.

    It is built incrementally. `text` is cached, so read it only after the last append.
    """

    def __init__(self, source: str, *, line: int = 1, separate: bool = False) -> None:
        """Create an empty map of `source`, whose first line has the number `line`.

        With `separate`, each cue is an independent text. Raises `PuncshellError` if `source` is
        longer than `MAX_PARSED_SIZE`.
        """
        if len(source) > MAX_PARSED_SIZE:
            raise make_line_error(line, TOO_LARGE_TO_PARSE_MESSAGE)
        self.source, self.line, self.separate = source, line, separate
        self.size = 0
        self.escape: Callable[[str], str | None] = lambda character: None
        """Encodes a character that replaces an escape sequence; None keeps the sequence."""
        self.quote: Callable[[str], str] = str
        """Encodes inserted marks in the syntax of the source."""
        self.mark_offsets: dict[int, int] = {}
        """The source offset at which to insert a word's mark, by the word's end, if they differ."""
        self.cues: list[TimedSpan] = []
        self.anchors: list[tuple[int, float]] = []
        """The positions inside cues whose time is known, with that time."""
        self.styles: list[tuple[int, str]] = []
        """The position and text of each style tag that all subtitle formats support."""
        self.speakers: dict[int, str] = {}
        self.repeated_spans: list[RepeatedSpan] = []
        self.time_unit_error: str | None = None
        """Why the source's times are unusable; outputs with times are refused with it."""
        self.subtitle_error: PuncshellError | None = None
        """Why valid times cannot become one file of subtitles, which is refused with it."""
        self.is_rolling = False
        """Whether the cues are roll-up or paint-on captions, which repeat earlier cues."""
        self._fragments: list[str] = []
        self._positions = array("i")
        self._source_starts = array("i")
        self._escape_ends = array("i")
        """The source end of each range that is an escape; 0 for a verbatim range."""

    @cached_property
    def text(self) -> str:
        """The complete text, including repeated spans."""
        return "".join(self._fragments) + BREAK

    def append_source(self, start: int, end: int, decoded: str | None = None) -> None:
        """Append `source[start:end]`: verbatim, or as the one character `decoded` if escaped."""
        if start < end:
            self._positions.append(self.size)
            self._source_starts.append(start)
            self._escape_ends.append(0 if decoded is None else end)
            self._fragments.append(text := decoded or self.source[start:end])
            self.size += len(text)

    def append_separator(self, whitespace: str) -> None:
        """Append `whitespace`, which has no source range and is never edited."""
        self._fragments.append(whitespace)
        self.size += len(whitespace)

    def open_cue(self, *, boundary: bool = False, speaker: str | None = None) -> int:
        """Start a cue, with an optional `boundary` and `speaker`. Return its text offset."""
        self.append_separator(BOUNDARY if boundary or self.separate else BREAK)
        if speaker:
            self.set_speaker(speaker)
        return self.size

    def set_speaker(self, speaker: str) -> None:
        """Attribute the text that follows to `speaker`."""
        self.speakers[self.size] = " ".join(speaker.split())
        self.append_separator(VOICE)

    def is_blank_from(self, position: int) -> bool:
        """Return whether the text from `position`, an earlier `size`, is only whitespace."""
        for fragment in reversed(self._fragments):
            if position >= self.size:
                break
            if fragment.strip():
                return False
            position += len(fragment)
        return True

    def locate_source(self, position: int) -> tuple[int, int, bool]:
        """Return the source range of the character at `position`, and whether it is escaped."""
        index = bisect_right(self._positions, position) - 1
        start = self._source_starts[index]
        if end := self._escape_ends[index]:
            return start, end, True
        start += position - self._positions[index]
        return start, start + 1, False

    def make_error(self, offset: int, message: str) -> PuncshellError:
        """Return an error with `message` and the line number of `offset` in the source."""
        return make_line_error(self.line + count_lines(self.source, 0, offset), message)


def pair_repeated_words(
    text: str, repeated_span: RepeatedSpan
) -> Iterable[tuple[tuple[int, str], tuple[int, str]]]:
    """Return each word of the original paired with its copy, both as `(offset, word)`."""
    (offsets, words), (copy_offsets, copy_words) = (
        _locate_words(text, *side) for side in (repeated_span.original, repeated_span.copy)
    )
    original, copy = zip(offsets, words, strict=True), zip(copy_offsets, copy_words, strict=True)
    if words == copy_words:
        return zip(original, copy, strict=True)
    left, right = list(original), list(copy)
    keys, copy_keys = (list(map(normalize_word, side)) for side in (words, copy_words))
    return ((left[i], right[j]) for i, j in align_sequences(keys, copy_keys))


def _locate_words(text: str, start: int, end: int) -> tuple[list[int], list[str]]:
    """Return the offsets and the words of `text[start:end]`, without a match object for each."""
    fields = WORD_SPLITTER.split(text[start:end])
    return list(accumulate(map(len, fields), initial=start))[1:-1:2], fields[1::2]


def normalize_word(word: str) -> str:
    """Return `word` without what an edit can change: its marks and its case."""
    stem = word.rstrip(MARKS)
    if stem.isascii():
        return stem.lower()
    return _remove_opening_marks(stem).replace("İ", "i").replace("\u0131", "i").lower()


def _remove_opening_marks(word: str) -> str:
    return word.replace("¿", "").replace("¡", "")


def propagate_changes(source_map: SourceMap, changes: Changes) -> None:
    """Add to `changes` the changes that make each repeated span agree with its original."""
    for repeated_span in source_map.repeated_spans:
        for (position, word), (copy_position, copy) in pair_repeated_words(
            source_map.text, repeated_span
        ):
            new = changes[position][1] if position in changes else word
            if copy != word:
                new = _merge_edit(word, new, copy)
            if new != copy:
                changes[copy_position] = copy, new


def _merge_edit(word: str, new: str, copy: str) -> str:
    """Return `copy` with the edit from `word` to `new`, keeping its own marks and case."""
    bare_word, bare_new, bare_copy = map(_remove_opening_marks, (word, new, copy))
    merged = _merge_letters_and_marks(bare_word, bare_new, bare_copy)
    if bare_new == new and (bare_word != word or bare_copy == copy):
        return merged
    for index, character in enumerate(copy if bare_new == new else new):
        if character in _OPENING_MARKS:
            merged = merged[:index] + character + merged[index:]
    return merged


def _merge_letters_and_marks(word: str, new: str, copy: str) -> str:
    stem, new_stem, copy_stem = (each.rstrip(_TRAILING_CHARACTERS) for each in (word, new, copy))
    if len(stem) != len(copy_stem) or len(new) < len(stem):
        return copy
    letters = (
        after if after != before or after.isupper() else copied
        for before, after, copied in zip(stem, new, copy_stem, strict=False)
    )
    is_mark_replaced = not new[len(new_stem) :].startswith(word[len(stem) :])
    copy_marks = "" if is_mark_replaced else copy[len(copy_stem) :]
    return "".join(letters) + (copy_marks or new[len(stem) :])


def list_patches(source_map: SourceMap, changes: Mapping[int, tuple[str, str]]) -> list[Patch]:
    """Return `changes` as sorted replacements of source ranges: start, end and new text."""
    return sorted(
        patch
        for offset, (old, new) in changes.items()
        for patch in _iter_patches(source_map, offset, old, new)
    )


def apply_changes(source_map: SourceMap, changes: Mapping[int, tuple[str, str]]) -> str:
    """Return the source of `source_map` with `changes` applied."""
    return apply_patches(source_map.source, list_patches(source_map, changes))


def apply_patches(
    source: str, patches: Iterable[Patch], start: int = 0, end: int | None = None
) -> str:
    """Return `source[start:end]` with `patches`, which are sorted and lie in that range."""
    output: list[str] = []
    for patch_start, patch_end, text in patches:
        output += source[start:patch_start], text
        start = patch_end
    return "".join(output) + source[start:end]


def _iter_patches(source_map: SourceMap, offset: int, old: str, new: str) -> Iterator[Patch]:
    """Yield the minimal source patches that change `old`, at `offset`, to `new`."""
    old_index = new_index = len(old) if new.startswith(old) else 0
    while old_index < len(old) and new_index < len(new):
        before, after = old[old_index], new[new_index]
        if before == after:
            new_index += 1
        elif before in _OPENING_MARKS:
            yield *source_map.locate_source(offset + old_index)[:2], ""
        else:
            opening_end = len(new) - len(new[new_index:].lstrip(_OPENING_MARKS))
            opening, after = new[new_index:opening_end], new[opening_end : opening_end + 1]
            if not after or (before != after and before.lower() == before.upper()):
                break
            yield _patch_character(source_map, offset + old_index, opening, before, after)
            new_index = opening_end + 1
        old_index += 1
    removed, added = old[old_index:], new[new_index:]
    if removed or added:
        yield from _iter_suffix_patches(source_map, offset, old_index, removed, added)


def _patch_character(
    source_map: SourceMap, position: int, opening: str, before: str, after: str
) -> Patch:
    """Return the patch that replaces `before`, at `position`, by `opening` marks and `after`."""
    start, end, is_escaped = source_map.locate_source(position)
    encoded = None if before == after else source_map.escape(after) if is_escaped else after
    prefix = opening and source_map.quote(opening)
    return start, end, prefix + (encoded or source_map.source[start:end])


def _iter_suffix_patches(
    source_map: SourceMap, offset: int, prefix_length: int, removed: str, added: str
) -> Iterator[Patch]:
    """Yield the patches after the first `prefix_length` characters of the word at `offset`."""
    while removed and added and removed[-1] == added[-1]:
        removed, added = removed[:-1], added[:-1]
    if added:
        if prefix_length:
            insert_offset = source_map.locate_source(offset + prefix_length - 1)[1]
            insert_offset = source_map.mark_offsets.get(insert_offset, insert_offset)
        else:
            insert_offset = source_map.locate_source(offset)[0]
        yield insert_offset, insert_offset, source_map.quote(added)
    for position in range(offset + prefix_length, offset + prefix_length + len(removed)):
        yield *source_map.locate_source(position)[:2], ""
