"""Finds the speech in parsed JSON by the table in `json_schemas`."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest
from math import inf

from puncshell.formats.asr.json_document import JsonDocument
from puncshell.formats.asr.json_fields import (
    MAX_SECONDS,
    Times,
    compile_getter,
    find_items,
    get_first_keys,
    infer_time_keys,
    read_times,
)
from puncshell.formats.asr.json_schemas import (
    PARENT_INDEX,
    SCHEMAS,
    SEGMENT_LIST,
    UTTERANCE,
    Level,
    Schema,
)
from puncshell.formats.asr.json_segments import (
    JsonWord,
    Segment,
    Speech,
    build_copies,
    get_time_extent,
    interleave_channels,
    merge_word_segments,
    name_channel_speakers,
)
from puncshell.formats.source_map import MARKS

_SPECIAL_TOKENS = ("[_", "<|")
_MARK_ITEM_CHARACTERS = MARKS + " "
_MIN_COVERAGE = 0.9
"""The share of the text that a word level needs in order to be the primary level."""
_OPEN_WORD_SECONDS = 0.5
_OPEN_SEGMENT_SECONDS = 2.0
_MAX_TIME_SAMPLES = 200


def find_speech(document: JsonDocument, value: object) -> list[Speech]:
    """Return the recordings in `value`; an empty list if no schema matches."""
    if isinstance(value, list):
        return _find_in_list(document, value)
    if not isinstance(value, dict):
        return []
    for schema in _select_schemas(tuple(value)):
        roots = find_items(value, schema.root) if schema.root else [value]
        if roots and all(compile_getter(path)(roots[0]) is not None for path in schema.requires):
            recordings = [read_speech(document, schema, root) for root in roots]
            if any(speech.segments for speech in recordings) or _is_silence(schema, value):
                return recordings
    return []


@lru_cache(maxsize=64)
def _select_schemas(keys: tuple[str, ...]) -> list[Schema]:
    """Return the schemas that an object with `keys` can match (cached, as keys recur)."""
    return [
        schema
        for schema in SCHEMAS
        if not schema.requires
        or not get_first_keys(f"{schema.root}|{schema.requires[0]}").isdisjoint(keys)
    ]


def read_speech(document: JsonDocument, schema: Schema, root: object) -> Speech:
    """Return the speech in `root`, read as `schema`; it has no segments if there is no text."""
    if (
        schema is UTTERANCE
        and isinstance(root, dict)
        and isinstance(handle := root.get("text"), str)
        and _is_plain_record(tuple(root))
    ):
        return Speech(schema, root, [Segment([JsonWord(handle)])], [])
    return _SchemaWalker(document, schema, root).read_speech()


@lru_cache(maxsize=64)
def _is_plain_record(keys: tuple[str, ...]) -> bool:
    """Return whether an object with these `keys` has no times, speaker or words to walk."""
    level = UTTERANCE.levels[0]
    paths = [level.speaker, level.ends_turn, *(words.path for words in level.words)]
    structure = get_first_keys("|".join(filter(None, [*paths, "offsets", "timestamp"])))
    return structure.isdisjoint(keys) and infer_time_keys(dict.fromkeys(keys)) is None


def _find_in_list(document: JsonDocument, items: list[object]) -> list[Speech]:
    """Read a list of recordings or, failing that, a list of segments."""
    first_result = find_speech(document, items[0]) if items else []
    if first_result and (isinstance(items[0], list) or not first_result[0].schema.is_utterance):
        recordings = [first_result, *(find_speech(document, item) for item in items[1:])]
        return [speech for result in recordings for speech in result] if all(recordings) else []
    speech = read_speech(document, SEGMENT_LIST, items)
    return [speech] if speech.segments or not items else []


def _is_silence(schema: Schema, value: dict[str, object]) -> bool:
    """Return whether a value without text is an empty transcript rather than other JSON."""
    if not schema.is_generic:
        return True
    if schema.requires:
        return value[schema.requires[0]] == [] and not any(map(value.get, ("text", "words")))
    return "partial" in value


class _SchemaWalker:
    """Reads the levels of one recording by its schema."""

    def __init__(self, document: JsonDocument, schema: Schema, root: object) -> None:
        self._document, self._schema, self._root = document, schema, root
        self._is_unit_known = schema.times is not None
        self._has_open_end = False
        self._span_starts: list[float] = []
        self._span_speakers: list[str] = []
        if schema.speaker_spans:
            self._read_speaker_spans(schema.speaker_spans)

    def read_speech(self) -> Speech:
        levels = [segments for level in self._schema.levels for segments in self._read_level(level)]
        if not levels or not self._has_required_level(levels):
            return Speech(self._schema, self._root, [], [])
        primary = levels.pop(self._choose_primary(levels))
        samples = self._sample_times(primary)
        if self._has_open_end:
            for segments in (primary, *levels):
                self._estimate_open_ends(segments)
        channels: tuple[str | None, ...] = ()
        is_multichannel = len({segment.channel for segment in primary}) > 1
        if is_multichannel:
            primary, channels = interleave_channels(primary)
            name_channel_speakers(primary)
        copies = [
            copy for level in levels for copy in build_copies(level, is_multichannel, channels)
        ]
        for segment in primary:
            if segment.times is None and segment.word_lists:
                segment.times = get_time_extent(segment.word_lists[0])
        segments = merge_word_segments(primary)
        return Speech(self._schema, self._root, segments, copies, samples, self._is_unit_known)

    def _has_required_level(self, levels: list[list[Segment]]) -> bool:
        """Return False for a generic schema whose own list has no text."""
        schema = self._schema
        if not (schema.is_generic and schema.requires):
            return True
        get_text = compile_getter(schema.levels[0].text)
        return any(
            isinstance(get_text(item), str) or self._read_word_lists(schema.levels[0], item)
            for item in find_items(self._root, schema.requires[0])
        )

    def _choose_primary(self, levels: list[list[Segment]]) -> int:
        """Return the index of the first level, unless it is an incomplete word level."""
        index = next((i for i, level in enumerate(levels) if not level[0].is_words), 0)
        if not index or self._schema.is_generic:
            return 0
        word_level_count, text_level_count = (self._count_letters(levels[i]) for i in (0, index))
        return 0 if word_level_count >= _MIN_COVERAGE * text_level_count else index

    def _count_letters(self, segments: list[Segment]) -> int:
        texts = (self._document.get_text(word.handle) for s in segments for word in s.words)
        return sum(map(str.isalnum, "".join(texts)))

    def _read_level(self, level: Level) -> list[list[Segment]]:
        """Return the segments of `level`: one list for each time that it holds the text."""
        segments: list[Segment] = []
        earlier_passes: list[list[Segment]] = []
        parents = find_items(self._root, level.path) if level.items else [self._root]
        for index, parent in enumerate(parents):
            items = find_items(parent, level.items or level.path)
            speaker = channel = None
            if level.items:
                speaker = self._read_speaker(compile_getter(level.speaker)(parent))
                channel = self._read_name(compile_getter(level.channel)(parent))
                channel = str(index) if level.channel == PARENT_INDEX else channel
            read_items = self._read_word_segments if level.is_word else self._read_segments
            parent_segments = list(read_items(level, items, speaker, channel))
            if (
                level.is_cumulative
                and segments
                and parent_segments
                and self._is_restart(segments, parent_segments)
            ):
                earlier_passes.append(segments)
                segments = []
            segments += parent_segments
        return [each for each in (segments, *earlier_passes) if each]

    def _is_restart(self, segments: list[Segment], following: list[Segment]) -> bool:
        """Return whether `following` starts at the same time and channel as `segments`."""
        first, candidate = segments[0].words[0], following[0].words[0]
        is_same_channel = following[0].channel in (None, segments[0].channel)
        return is_same_channel and first.times is not None and first.times == candidate.times

    def _read_segments(
        self, level: Level, items: list[object], speaker: str | None, channel: str | None
    ) -> Iterator[Segment]:
        get_text, get_turn = compile_getter(level.text), compile_getter(level.ends_turn)
        for item in items:
            handle, word_lists = get_text(item), self._read_word_lists(level, item)
            if isinstance(handle, str):
                words = [JsonWord(handle)]
            elif word_lists:
                words = word_lists.pop(0)
            else:
                continue
            if self._schema.is_captions and not self._get_text(words).strip():
                continue
            yield Segment(
                words,
                self._read_times(level, item),
                word_lists,
                self._read_speaker(compile_getter(level.speaker)(item)) or speaker,
                self._read_name(compile_getter(level.channel)(item)) or channel,
                get_turn(item) is True,
                not isinstance(handle, str),
            )

    def _read_word_segments(
        self, level: Level, items: list[object], speaker: str | None, channel: str | None
    ) -> Iterator[Segment]:
        """Yield a segment for each word with its marks, or one for all if they cannot differ."""
        if not (level.speaker or level.channel or self._schema.speaker_spans):
            if words := self._read_words(level, items):
                yield Segment(words, is_words=True)
            return
        segment, texts = None, self._document.get_texts()
        get_speaker, get_channel = compile_getter(level.speaker), compile_getter(level.channel)
        for item, word in self._iter_words(level, items):
            if segment and not texts[int(word.handle)].strip(_MARK_ITEM_CHARACTERS):
                segment.words.append(JsonWord(word.handle))
                continue
            name = self._read_speaker(get_speaker(item)) or speaker or self._find_span_speaker(word)
            word_channel = self._read_name(get_channel(item)) or channel
            yield (segment := Segment([word], None, [], name, word_channel, False, True))

    def _read_word_lists(self, level: Level, item: object) -> list[list[JsonWord]]:
        if not isinstance(item, dict):
            return []
        word_lists = []
        for word_level in level.words:
            items: Sequence[object]
            if word_level.columns:
                items = [list(row) for row in zip_longest(*_get_columns(item, word_level.columns))]
            else:
                items = (
                    value
                    if isinstance(value := compile_getter(word_level.path)(item), list)
                    else []
                )
            is_token_ids = not items or type(items[0]) is float
            if not is_token_ids and (words := self._read_words(word_level, items, item)):
                word_lists.append(words)
        return word_lists

    def _read_words(
        self, level: Level, items: Sequence[object], parent: object = None
    ) -> list[JsonWord]:
        return [word for _, word in self._iter_words(level, items, parent)]

    def _iter_words(
        self, level: Level, items: Sequence[object], parent: object = None
    ) -> Iterator[tuple[object, JsonWord]]:
        get_handle, texts = compile_getter(level.text), self._document.get_texts()
        for item in items:
            handle = get_handle(item)
            if type(handle) is str and not texts[int(handle)].startswith(_SPECIAL_TOKENS):
                yield item, JsonWord(handle, self._read_times(level, item, parent))

    def _read_times(self, level: Level, item: object, parent: object = None) -> Times:
        keys = level.times or self._schema.times
        if keys is None:
            if type(item) is not dict:
                return None
            start, end = item.get("start"), item.get("end")
            if type(start) is float and type(end) is float and 0 <= start <= end < MAX_SECONDS:
                return start, end
            if (keys := infer_time_keys(item)) is None:
                return None
            self._is_unit_known |= keys.units_per_second != 1
        times = read_times(self._document, item, keys, parent)
        self._has_open_end |= times is not None and times[1] == inf
        return times

    def _read_name(self, value: object) -> str | None:
        if type(value) is str:
            return self._document.get_text(value).strip() or None
        return f"{value:g}" if type(value) is float else None

    def _read_speaker(self, value: object) -> str | None:
        name = self._read_name(value)
        if name is None or name == self._schema.unknown_speaker:
            return None
        is_letter = len(name) == 1 and not self._schema.is_generic
        return f"Speaker {name}" if name.isdigit() or name == "?" or is_letter else name

    def _read_speaker_spans(self, level: Level) -> None:
        spans = sorted(
            (times[0], speaker)
            for item in find_items(self._root, level.path)
            if (times := self._read_times(level, item))
            and (speaker := self._read_speaker(compile_getter(level.text)(item)))
        )
        self._span_starts = [start for start, _ in spans]
        self._span_speakers = [speaker for _, speaker in spans]

    def _find_span_speaker(self, word: JsonWord) -> str | None:
        """Return the speaker of the last span that starts no later than `word`."""
        if not word.times or not self._span_starts:
            return None
        return self._span_speakers[max(bisect_right(self._span_starts, word.times[0]) - 1, 0)]

    def _get_text(self, words: Sequence[JsonWord]) -> str:
        return " ".join([self._document.get_text(word.handle) for word in words])

    def _sample_times(self, segments: list[Segment]) -> list[tuple[float, int]]:
        """Return the duration and word count of the first items at the finest timed level."""
        samples: list[tuple[tuple[float, float], int]] = []
        for segment in segments:
            words = segment.word_lists[0] if segment.word_lists else segment.words
            if segment.word_lists or segment.is_words:
                word_samples = [(word.times, 1) for word in words[:_MAX_TIME_SAMPLES] if word.times]
                samples += word_samples
                segment_times = None if word_samples else segment.times
            else:
                segment_times = segment.times
            if segment_times:
                samples.append((segment_times, len(self._get_text(segment.words).split())))
            if len(samples) >= _MAX_TIME_SAMPLES:
                break
        next_starts = [times[0] for times, _ in samples[1:]]
        return [
            ((next_start if end == inf else end) - start, count)
            for ((start, end), count), next_start in zip(samples, [*next_starts, 0.0], strict=False)
        ]

    def _estimate_open_ends(self, segments: list[Segment]) -> None:
        """Give each item without an end an estimated one, no later than the next item's start."""
        for index, segment in enumerate(segments):
            for words in (segment.words, *segment.word_lists):
                for word_index, word in enumerate(words):
                    next_times = (
                        words[word_index + 1].times if word_index + 1 < len(words) else None
                    )
                    words[word_index] = JsonWord(
                        word.handle, _estimate_end(word.times, next_times, _OPEN_WORD_SECONDS)
                    )
            next_times = segments[index + 1].times if index + 1 < len(segments) else None
            estimate = _OPEN_WORD_SECONDS * len(self._get_text(segment.words).split())
            segment.times = _estimate_end(
                segment.times, next_times, max(_OPEN_SEGMENT_SECONDS, estimate)
            )


def _estimate_end(times: Times, next_times: Times, duration: float) -> Times:
    if times is None or times[1] != inf:
        return times
    return times[0], min(
        times[0] + duration, next_times[0] if next_times and next_times[0] >= times[0] else inf
    )


def _get_columns(item: dict[str, object], keys: tuple[str, ...]) -> list[list[object]]:
    return [column if isinstance(column := item.get(key), list) else [] for key in keys]
