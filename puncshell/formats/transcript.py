"""`Transcript`, the part that every structured format yields, and the timing of its words.

A word has the time that the input gives it, or else a share of its cue's time by length.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import groupby, islice, pairwise
from math import inf, nan

from puncshell.formats.document import Edit, TimeRange, Token, WordTime
from puncshell.formats.limits import LONG_WORD_MESSAGE, find_long_word
from puncshell.formats.scanner import (
    BOUNDARY,
    BREAK,
    REST_OF_WORD,
    VOICE,
    WORD,
    Scanner,
    find_match_end,
)
from puncshell.formats.source_map import (
    Changes,
    SourceMap,
    TimedSpan,
    apply_changes,
    pair_repeated_words,
    propagate_changes,
)

_MAX_CHARACTER_DURATION = 0.25
"""Seconds per character. Any display time beyond this is treated as silence."""
_MAX_EXTRA_DURATION = 0.75
"""Seconds that a span can last in addition to the duration of its characters."""
TYPICAL_CHARACTER_DURATION = 0.07
"""Seconds per character, for speech whose end time is unknown."""

_LINE_ENDS = (VOICE, BOUNDARY, BREAK)
_MAX_ATTACHED_LENGTH = 100

_Span = tuple[int, int, float, float]
"""The fields of a `TimedSpan`. A plain tuple is much faster to create."""


class Timeline:
    """Looks up times by position in a text, in which repeated ranges are blank."""

    def __init__(self, text: str, cues: Sequence[TimedSpan], anchors: Sequence[tuple[int, float]]):
        """Index the `cues` of `text`, split at `anchors`: positions with a known time."""
        self._text = text
        self._stated_ends: dict[int, float] = {}
        self._spans: list[_Span] = []
        anchors = sorted(anchors)
        for cue in cues:
            if anchors and (inner_anchors := _select_anchors(anchors, cue)):
                self._split_cue(cue, inner_anchors)
            elif end := self._add_span(*cue):
                self._stated_ends[end] = cue.end_time
        self._starts = [span[0] for span in self._spans]

    def get_time_range(self, start: int, end: int) -> TimeRange | None:
        """Return the time of `text[start:end]`, or None if either end is outside all cues."""
        first = self._find_span(start)
        last = first if first and end <= first[1] else self._find_span(end - 1)
        if first is None or last is None:
            return None
        start_time, end_time = _interpolate_time(first, start), _interpolate_time(last, end)
        return TimeRange(start_time, max(start_time, end_time), start != first[0] or end != last[1])

    def get_stated_times(self, ranges: Iterable[tuple[int, int]]) -> list[WordTime]:
        """Return the times of `ranges` of the text, with NaN in place of an interpolated one."""
        starts = {start: start_time for start, _, start_time, _ in self._spans}
        return [(starts.get(start, nan), self._stated_ends.get(end, nan)) for start, end in ranges]

    def _find_span(self, position: int) -> _Span | None:
        index = bisect_right(self._starts, position) - 1
        return self._spans[index] if index >= 0 and position < self._spans[index][1] else None

    def _add_span(self, start: int, end: int, start_time: float, end_time: float) -> int:
        """Add the range unless it is blank. Return the end of its last word, or else 0."""
        text = self._text[start:end].lstrip()
        if not text:
            return 0
        start = end - len(text)
        end = start + len(text.rstrip())
        self._spans.append((start, end, start_time, max(start_time, end_time)))
        return end

    def _split_cue(self, cue: TimedSpan, anchors: list[tuple[int, float]]) -> None:
        points = [(cue.start, cue.start_time), *anchors, (cue.end, cue.end_time)]
        previous_end = None
        for (start, start_time), (end, end_time) in pairwise(points):
            if length := len(self._text[start:end].strip()):
                limit = start_time + _MAX_EXTRA_DURATION + _MAX_CHARACTER_DURATION * length
                previous_end = self._add_span(start, end, start_time, min(end_time, limit))
            elif previous_end is not None:  # An anchor that no word follows ends the last one.
                self._stated_ends.setdefault(previous_end, start_time)


def _select_anchors(anchors: list[tuple[int, float]], cue: TimedSpan) -> list[tuple[int, float]]:
    return anchors[bisect_left(anchors, (cue.start,)) : bisect_left(anchors, (cue.end,))]


def _interpolate_time(span: _Span, position: int) -> float:
    start, end, start_time, end_time = span
    return start_time + (end_time - start_time) * ((position - start) / (end - start))


def clip_overlaps(cues: Sequence[TimedSpan]) -> list[TimedSpan]:
    """Return `cues` with each one clipped where the next one starts inside it.

    A rolling caption stays on screen after its speech ends, while the next line is spoken.
    """
    clipped = [
        cue._replace(end_time=next_cue.start_time)
        if cue.start_time < next_cue.start_time < cue.end_time
        else cue
        for cue, next_cue in pairwise(cues)
    ]
    return clipped + list(cues[-1:])


def repair_reversed_times(cues: Sequence[TimedSpan]) -> list[TimedSpan]:
    """Return `cues` with a plausible duration for each one that ends before it begins.

    The end is kept if it lies between the neighbours and the start does not; else the start.
    """
    repaired = list(cues)
    for index, cue in enumerate(cues):
        if cue.start_time > cue.end_time:
            duration = (cue.end - cue.start) * TYPICAL_CHARACTER_DURATION
            earliest = repaired[index - 1].end_time if index else 0.0
            latest = cues[index + 1].start_time if index + 1 < len(cues) else inf
            if earliest < cue.end_time <= latest < cue.start_time:
                repaired[index] = cue._replace(start_time=max(earliest, cue.end_time - duration))
            else:
                repaired[index] = cue._replace(end_time=cue.start_time + duration)
    return repaired


def interpolate_times(
    times: Sequence[TimeRange | None], known: Mapping[int, TimeRange]
) -> list[TimeRange | None]:
    """Return `times` overridden by `known`, with the others clamped between known neighbours."""
    result = [known.get(index, time) for index, time in enumerate(times)]
    if not known:
        return result
    for is_known, group in groupby(range(len(times)), known.__contains__):
        indices = list(group)
        before, after = known.get(indices[0] - 1), known.get(indices[-1] + 1)
        if is_known or not (before or after):
            continue
        low, high = before.end if before else 0.0, after.start if after else inf
        for index in indices:
            if estimate := times[index]:
                start, end = (max(low, min(point, high)) for point in estimate[:2])
                result[index] = TimeRange(start, end, True)
        if before and after and len(indices) == 1 and low <= high <= low + _MAX_EXTRA_DURATION * 2:
            result[indices[0]] = TimeRange(low, high, True)
    return result


class Transcript:
    """A `Part` that is a structured file, or some of its records, with its source map."""

    def __init__(self, source_map: SourceMap, scanner: Scanner, *, last: bool = True) -> None:
        """Scan the text of `source_map`. `last` is true for the final part of an input.

        Raises `PuncshellError` if a word exceeds `MAX_WORD_LENGTH`.
        """
        self.source_map = source_map
        self.subtitle_format: str | None = None
        """The format name if the input is subtitles, whose cues are segmented for display."""
        self.speech_spans: Sequence[TimedSpan] = source_map.cues
        """The speech times of the cues, which can be shorter than their display times."""
        self._speech = speech = _blank_ranges(
            source_map.text, (repeated_span.copy for repeated_span in source_map.repeated_spans)
        )
        if (offset := find_long_word(speech, 0, len(speech))) is not None:
            raise source_map.make_error(source_map.locate_source(offset)[0], LONG_WORD_MESSAGE)
        self.scan_result = scanner.scan_range(
            speech, 0, len(speech), last=last, voices=source_map.speakers
        )
        self.passages = self.scan_result.passages

    def list_word_ranges(self) -> list[tuple[int, int]]:
        """Return the range in the source map's text of each word that takes an edit."""
        return [
            word.span()
            for start, end, word_count, _, _ in self.scan_result.spans
            if word_count
            for word in WORD.finditer(self._speech, start, end)
        ]

    def attach_word_times(self) -> None:
        """Set the `times` of each passage, if the input has any."""
        if not self.speech_spans:
            return
        ranges = self.list_word_ranges()
        times = self._timeline.get_stated_times(ranges)
        for index, (start, _) in enumerate(ranges if self._copy_times else ()):
            if (time := self._copy_times.get(start)) and not time.estimated:
                times[index] = time.start, time.end
        remaining_times = iter(times)
        for passage in self.passages:
            passage.times = list(islice(remaining_times, len(passage.words)))

    def splice_edits(self, edits: Sequence[Edit]) -> str:
        """Return the source with `edits` applied to every copy of each word."""
        return apply_changes(self.source_map, self.collect_changes(edits))

    def collect_changes(self, edits: Sequence[Edit]) -> Changes:
        """Return the changes that `edits` make to the text, including its repeated spans."""
        changes: Changes = {}
        text, remaining_edits = self._speech, iter(edits)
        for start, end, word_count, _, _ in self.scan_result.spans:
            words = WORD.finditer(text, start, end) if word_count else iter(())
            for word, edit in zip(words, remaining_edits, strict=False):
                if edit.text != word[0] and (edit.text or not _fills_line(text, *word.span())):
                    _record_change(changes, text, *word.span(), edit.text)
        propagate_changes(self.source_map, changes)
        return changes

    def iter_tokens(self, edits: Sequence[Edit]) -> Iterable[Token]:
        """Yield the edited words and the annotations, with the most precise available times."""
        timeline, copy_times = self._timeline, self._copy_times
        if not copy_times:
            for start, end, token in self.scan_result.locate_tokens(edits):
                yield Token(*token[:-1], timeline.get_time_range(start, end))
            return
        located_tokens = list(self.scan_result.locate_tokens(edits))
        known = {
            index: copy_times[start]
            for index, (start, _, _) in enumerate(located_tokens)
            if start in copy_times
        }
        times = interpolate_times(
            [timeline.get_time_range(start, end) for start, end, _ in located_tokens], known
        )
        for (_, _, token), time in zip(located_tokens, times, strict=True):
            yield Token(*token[:-1], time)

    @cached_property
    def _timeline(self) -> Timeline:
        return Timeline(self._blank_labels(), self.speech_spans, self.source_map.anchors)

    def _blank_labels(self) -> str:
        """Return the speech with labels and turn markers blanked, since they have no duration."""
        offsets = [0, *(offset for span in self.scan_result.spans for offset in span[:2])]
        return _blank_ranges(
            self._speech, zip(offsets[::2], [*offsets[1::2], len(self._speech)], strict=True)
        )

    @cached_property
    def _copy_times(self) -> dict[int, TimeRange]:
        """The times that repeated spans provide, by the offset of the original word."""
        source_map = self.source_map
        timed_spans = [
            repeated_span for repeated_span in source_map.repeated_spans if repeated_span.timed
        ]
        timeline = Timeline(source_map.text, source_map.cues if timed_spans else [], [])
        times: dict[int, TimeRange] = {}
        for repeated_span in reversed(timed_spans):  # The last copy of a word takes precedence.
            for (position, _), (offset, copy) in pair_repeated_words(
                source_map.text, repeated_span
            ):
                if position not in times and (
                    time := timeline.get_time_range(offset, offset + len(copy))
                ):
                    times[position] = time
        return times


def _blank_ranges(text: str, ranges: Iterable[tuple[int, int]]) -> str:
    """Return `text` with `ranges` replaced by spaces, which preserves all offsets."""
    output: list[str] = []
    position = 0
    for start, end in ranges:
        output += text[position:start], " " * (end - start)
        position = end
    return "".join(output) + text[position:]


def _fills_line(text: str, start: int, end: int) -> bool:
    """Return whether removing the token would leave a blank line or column, which is invalid."""
    return text[start - 1] in _LINE_ENDS and text[end] in _LINE_ENDS


def _record_change(changes: Changes, text: str, start: int, end: int, new: str) -> None:
    """Record a word's change for its whole run of non-space characters, as in `♪la♪`."""
    if text[start - 1].isspace() and text[end].isspace():
        changes[start] = text[start:end], new
        return
    run_start = start
    while not text[run_start - 1].isspace() and run_start > start - _MAX_ATTACHED_LENGTH:
        run_start -= 1
    if run_start in changes or not text[run_start - 1].isspace():  # Not the run's first word.
        changes[start] = text[start:end], new
        return
    run_end = find_match_end(REST_OF_WORD, text, end, end + _MAX_ATTACHED_LENGTH)
    changes[run_start] = text[run_start:run_end], text[run_start:start] + new + text[end:run_end]
