"""Builds a transcript from timed events: the common stage of the ASS, TTML and LRC readers.

These formats may list events out of order, and may draw one line several times in layers. The
source map holds the events in order of time, followed by the layers that repeat them.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import inf
from operator import attrgetter
from typing import NamedTuple

from puncshell.formats.document import Edit
from puncshell.formats.limits import MAX_SIZE
from puncshell.formats.repeated_text import RenderedCue, find_repeated_spans
from puncshell.formats.scanner import BREAK, Scanner
from puncshell.formats.source_map import RepeatedSpan, SourceMap, TimedSpan, apply_changes
from puncshell.formats.subtitles.reader import Subtitles, register_speakers
from puncshell.formats.transcript import (
    TYPICAL_CHARACTER_DURATION,
    clip_overlaps,
    repair_reversed_times,
)

_MAX_FRAME_DURATION = 0.105
"""Seconds. An event this brief that repeats the one before it is a frame of an animation."""
_LAST_EVENT_PADDING = 1.0
_MAX_OPEN_DURATION = 15.0
"""Seconds that an event without an end time lasts, at most, before the next one starts."""


class SourceRange(NamedTuple):
    """Text in the source; `decoded` is the character that an escape stands for."""

    start: int
    end: int
    decoded: str | None = None


class Anchor(NamedTuple):
    """The time, in seconds, at which the following text starts."""

    time: float


class Style(NamedTuple):
    """The active tags from here on, as letters of `biu`."""

    tags: str


class Voice(NamedTuple):
    """A change of speaker within an event."""

    speaker: str


class Highlight:
    """The start of a change of colour or weight, which may mark the word being spoken."""


type Fragment = SourceRange | Anchor | Style | Voice | Highlight | str
"""A string is whitespace without a source range."""


@dataclass(slots=True)
class Event:
    """A cue as the source defines it. `end_time` is infinite if the source states none."""

    start_time: float
    end_time: float
    speaker: str | None = None
    fragments: list[Fragment] = field(default_factory=list)
    is_standalone: bool = False
    """Whether the event is an independent text."""
    is_read_only: bool = False
    """Whether another event has the same source ranges, and supplies their edits."""
    is_speech: bool = True
    """False for a sign or a credit, which is not edited, and is converted only as a whole cue."""

    def get_text(self, source: str) -> str:
        """Return the displayed text, with single spaces between its words."""
        return " ".join(self.get_lines(source))

    def get_lines(self, source: str) -> list[str]:
        """Return the displayed lines that are not blank, with single spaces between their words."""
        texts = [
            fragment
            if isinstance(fragment, str)
            else fragment.decoded or source[fragment.start : fragment.end]
            for fragment in self.fragments
            if isinstance(fragment, (str, SourceRange))
        ]
        return [" ".join(line.split()) for line in "".join(texts).split(BREAK) if line.strip()]


class EventSubtitles(Subtitles):
    """Subtitles in which several cues can share one range of the source."""

    read_only_bounds: Sequence[int] = ()
    """The start and end, alternately, of each range of the text whose edits are not spliced."""

    def splice_edits(self, edits: Sequence[Edit]) -> str:
        """Return the source with `edits` applied once to each of its words."""
        changes = {
            offset: change
            for offset, change in self.collect_changes(edits).items()
            if bisect_right(self.read_only_bounds, offset) % 2 == 0
        }
        return apply_changes(self.source_map, changes)


def build_subtitles(source_map: SourceMap, events: Iterable[Event], format_name: str) -> Subtitles:
    """Add `events` to the empty `source_map`, and return the transcript.

    An event without text only ends the one before it. Raises `PuncshellError` as `Transcript` does.
    """
    originals, layers, signs = _separate_layers(source_map.source, events)
    cues, previous = [], Event(0.0, 0.0)
    for event in originals:
        has_lost_speaker = previous.speaker is not None and event.speaker is None
        is_boundary = has_lost_speaker or event.is_standalone or previous.is_standalone
        cues.append(_add_event(source_map, event, is_boundary))
        previous = event
    copies = [
        RepeatedSpan(cues[index].span[:2], _add_layer(source_map, layer)) for index, layer in layers
    ]
    speech_spans = repair_reversed_times(find_repeated_spans(source_map, cues))
    source_map.repeated_spans += copies
    scanner = Scanner(lookahead_characters=MAX_SIZE, separate=source_map.separate, dashes=True)
    register_speakers(scanner, source_map)
    part = EventSubtitles(source_map, scanner)
    part.subtitle_format = format_name
    part.signs = [
        (sign.start_time, sign.end_time, sign.get_lines(source_map.source)) for sign in signs
    ]
    part.speech_spans = speech_spans if source_map.speakers else clip_overlaps(speech_spans)
    part.read_only_bounds = [
        offset
        for event, cue in zip(originals, cues, strict=True)
        if event.is_read_only
        for offset in cue.span[:2]
    ]
    return part


def _separate_layers(
    source: str, events: Iterable[Event]
) -> tuple[list[Event], list[tuple[int, Event]], list[Event]]:
    """Return the speech in order of time, each layer with its original's index, and the signs."""
    ordered = sorted(events, key=attrgetter("start_time"))
    start_times = [event.start_time for event in ordered]
    originals: list[Event] = []
    signs: list[Event] = []
    layers: list[tuple[int, Event]] = []
    latest_indices: dict[tuple[bool, str | None, str], int] = {}
    for event in ordered:
        if not (text := event.get_text(source)):
            continue
        if event.end_time == inf:
            event.end_time = _estimate_end_time(event, len(text), start_times)
        key, group = (event.is_speech, event.speaker, text), originals if event.is_speech else signs
        index = latest_indices.get(key)
        if index is not None and _is_layer(event, group[index]):
            group[index].end_time = max(group[index].end_time, event.end_time)
            layers += [(index, event)] * event.is_speech
        else:
            latest_indices[key] = len(group)
            group.append(event)
    return originals, layers, signs


def _estimate_end_time(event: Event, length: int, start_times: Sequence[float]) -> float:
    """Return the next of `start_times`, within a limit; for the last event, a time by `length`."""
    anchor_times = (fragment.time for fragment in event.fragments if isinstance(fragment, Anchor))
    last_time = max(event.start_time, max(anchor_times, default=0.0))
    duration = length * TYPICAL_CHARACTER_DURATION
    index = bisect_right(start_times, event.start_time)
    if index == len(start_times):
        return max(last_time, event.start_time + duration) + _LAST_EVENT_PADDING
    return min(start_times[index], last_time + duration + _MAX_OPEN_DURATION)


def _is_layer(event: Event, original: Event) -> bool:
    """Return whether `event`, which has the text of `original`, only draws it again."""
    duration = event.end_time - event.start_time
    if event.is_read_only or duration <= 0:
        return False
    is_next_frame = event.start_time == original.end_time and duration < _MAX_FRAME_DURATION
    return event.start_time < original.end_time or is_next_frame


def _add_event(source_map: SourceMap, event: Event, is_boundary: bool) -> RenderedCue:
    text_start = source_map.open_cue(boundary=is_boundary, speaker=event.speaker)
    start = text_start - bool(event.speaker)  # The cue includes its `VOICE`, as in WebVTT.
    line_start, highlight, tags = text_start, None, ""
    lines: list[tuple[int, int]] = []
    for fragment in event.fragments:
        match fragment:
            case SourceRange():
                source_map.append_source(*fragment)
            case Anchor():
                if event.start_time <= fragment.time <= event.end_time:
                    source_map.anchors.append((source_map.size, fragment.time))
            case str():
                if fragment == BREAK:
                    lines += _get_open_line(source_map, line_start)
                    line_start = source_map.size + 1
                source_map.append_separator(fragment)
            case Style(new_tags):
                _change_tags(source_map, tags, new_tags)
                tags = new_tags
            case Voice(speaker):
                source_map.set_speaker(speaker)
            case Highlight() if highlight is None:
                highlight = source_map.size - start
    _change_tags(source_map, tags, "")
    lines += _get_open_line(source_map, line_start)
    source_map.cues.append(TimedSpan(start, source_map.size, event.start_time, event.end_time))
    return RenderedCue(source_map.cues[-1], lines, highlight, None)


def _get_open_line(source_map: SourceMap, start: int) -> list[tuple[int, int]]:
    """Return the range from `start` to the end of the text as a list, empty if it is blank."""
    return [] if source_map.is_blank_from(start) else [(start, source_map.size)]


def _change_tags(source_map: SourceMap, old_tags: str, new_tags: str) -> None:
    """Close `old_tags` and open `new_tags`, so that the tags are always nested."""
    if old_tags == new_tags:
        return
    while not new_tags.startswith(old_tags):
        source_map.styles.append((source_map.size, f"</{old_tags[-1]}>"))
        old_tags = old_tags[:-1]
    source_map.styles += [(source_map.size, f"<{tag}>") for tag in new_tags[len(old_tags) :]]


def _add_layer(source_map: SourceMap, event: Event) -> tuple[int, int]:
    """Add only the text of `event`, and return its range."""
    start = source_map.open_cue()
    for fragment in event.fragments:
        if isinstance(fragment, SourceRange):
            source_map.append_source(*fragment)
        elif isinstance(fragment, str):
            source_map.append_separator(fragment)
    return start, source_map.size
