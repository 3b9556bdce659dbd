"""The speech found in JSON, independent of its schema, and the operations on its segments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from puncshell.formats.asr.json_fields import Times
from puncshell.formats.asr.json_schemas import Schema

_MIN_TURN_PAUSE = 1.0
"""Seconds of silence on a channel after which another channel's turn may come."""


class JsonWord(NamedTuple):
    """A string that is a word, a subword, or the text of a segment."""

    handle: str
    times: Times = None


@dataclass(slots=True)
class Segment:
    """A span of speech, with the word lists that repeat its text."""

    words: list[JsonWord]
    times: Times = None
    word_lists: list[list[JsonWord]] = field(default_factory=list)
    speaker: str | None = None
    channel: str | None = None
    ends_turn: bool = False
    is_words: bool = False
    """Whether `words` holds words or subwords, as opposed to the segment's whole text."""


class TextCopy(NamedTuple):
    """Strings that repeat the text of the segments."""

    words: list[JsonWord]
    is_words: bool
    channels: tuple[str | None, ...] = ()
    """The channels that it repeats, one after another; empty for all segments in order."""


class Speech(NamedTuple):
    """One recording or utterance."""

    schema: Schema
    root: object
    segments: list[Segment]
    copies: list[TextCopy]
    time_samples: Sequence[tuple[float, int]] = ()
    """The duration and word count of the first timed items."""
    is_unit_known: bool = False
    """The schema or the key names give the time unit; otherwise seconds are assumed."""


def get_time_extent(words: Sequence[JsonWord]) -> Times:
    """Return the start of the first timed one of `words` and the end of the last, if any."""
    timed = [word.times for word in words if word.times]
    return (timed[0][0], timed[-1][1]) if timed else None


def interleave_channels(segments: list[Segment]) -> tuple[list[Segment], tuple[str | None, ...]]:
    """Return `segments` interleaved by time, and the stored order of their channels.

    Unless the channels are stored one after another, `segments` is unchanged and the order empty.
    """
    channels = tuple(channel for channel, _ in groupby(segment.channel for segment in segments))
    if len(channels) < 2 or len(set(channels)) < len(channels):
        return segments, ()
    turns: list[tuple[float, list[Segment]]] = []
    end = 0.0
    for segment in segments:
        is_new_channel = not turns or turns[-1][1][0].channel != segment.channel
        end = 0.0 if is_new_channel else end
        start, next_end = segment.times or get_time_extent(segment.words) or (end, end)
        if is_new_channel or start - end >= _MIN_TURN_PAUSE:
            turns.append((start, []))
        turns[-1][1].append(segment)
        end = max(end, next_end)
    turns.sort(key=lambda turn: turn[0])
    return [segment for _, turn in turns for segment in turn], channels


def name_channel_speakers(segments: list[Segment]) -> None:
    """Prefix the speakers of `segments` with their channel, unless their names are unambiguous."""
    pairs = {(segment.speaker, segment.channel) for segment in segments}
    is_ambiguous = len({speaker for speaker, _ in pairs}) < len(pairs)
    for segment in segments:
        if segment.channel and (is_ambiguous or not segment.speaker):
            prefix = "Channel " if segment.channel.isdigit() else ""
            segment.speaker = f"{prefix}{segment.channel} {segment.speaker or ''}".strip()


def merge_word_segments(segments: list[Segment]) -> list[Segment]:
    """Return `segments` with consecutive untimed words of one speaker and channel joined."""
    merged: list[Segment] = []
    for segment in segments:
        last = merged[-1] if merged else None
        if (
            last
            and last.is_words
            and segment.is_words
            and not (last.times or last.word_lists or segment.times or segment.word_lists)
            and (last.speaker, last.channel) == (segment.speaker, segment.channel)
            and not last.ends_turn
        ):
            last.words += segment.words
            last.ends_turn = segment.ends_turn
        else:
            merged.append(segment)
    return merged


def build_copies(
    segments: list[Segment], is_multichannel: bool, stored_order: tuple[str | None, ...]
) -> Iterator[TextCopy]:
    """Yield the `segments` of a level as copies: per channel, of their texts and word lists.

    `stored_order` is the channel order of a copy that covers all channels.
    """
    by_channel: dict[str | None, list[Segment]] = {}
    for segment in segments:
        by_channel.setdefault(segment.channel if is_multichannel else None, []).append(segment)
    for channel, group in by_channel.items():
        channels = stored_order if channel is None else (channel,)
        yield TextCopy([word for each in group for word in each.words], group[0].is_words, channels)
        if words := [word for each in group for word in (each.word_lists or [[]])[0]]:
            yield TextCopy(words, True, channels)
