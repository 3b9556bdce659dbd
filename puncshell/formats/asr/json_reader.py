"""Reads recognisers' JSON and JSON Lines.

One level of a schema is punctuated, and the others get the same edits. A copy of the text that no
schema describes would become inconsistent, so a file with one is not edited.
"""

import json
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from puncshell.errors import PuncshellError
from puncshell.formats.asr.json_document import JsonDocument
from puncshell.formats.asr.json_fields import find_unit_error
from puncshell.formats.asr.json_mark_items import MarkItemEditor
from puncshell.formats.asr.json_records import (
    DEFAULT_FIELD,
    RecordCounter,
    find_fields,
    read_record,
)
from puncshell.formats.asr.json_schemas import SEGMENT_KEYS
from puncshell.formats.asr.json_segments import Speech
from puncshell.formats.asr.json_source_map import SourceMapBuilder
from puncshell.formats.asr.json_walker import find_speech
from puncshell.formats.document import Edit
from puncshell.formats.limits import MAX_SIZE
from puncshell.formats.options import ReadOptions
from puncshell.formats.scanner import Scanner
from puncshell.formats.source_map import SourceMap, align_sequences, apply_patches, list_patches
from puncshell.formats.transcript import Transcript, clip_overlaps

_WORD = re.compile(r"[^\W_]++")
_MIN_COPY_SHARE = 0.8
"""The share of the words that a path has to repeat, in order, to be a copy."""
_MIN_COPY_WORDS = 2
_MIN_WORDS_TO_PREFILTER = 1000
_UNKNOWN_SCHEMA_MESSAGE = (
    "this JSON is no transcript in a known schema; "
    "for one record a line, set `input_format=jsonl` and `field`"
)
_VOSK_KEYS = ("result", "partial", "alternatives")
_TEXT_KEY = r'"(?:text|word|utf8|transcript|content|value|name|display|segment)"\s*+:\s*+"'
_TIMED_KEY = (
    r'"(?:segments|transcription|monologues|transcripts|combined(?:Recognized)?Phrases)"\s*+:\s*+\['
    r'|"(?:start\w{0,12}|tStartMs|offset\w{0,12}|time|ts)"\s*+:\s*+(?:\{|"?\d{1,9}+(?:\.\d*+)?s?"?\s*+[,}])'
    r'|"timestamps?"\s*+:\s*+\['
)
"""Ten digits are a Unix time, as in a log or a chat export."""
_LONG_TEXT = r'\s*+\{[^\[]{0,2000}"text"\s*+:\s*+"(?:[^"\\]|\\.){65536}'
"""A full text that fills the head, so that its segments are not in it."""


class JsonTranscript(Transcript):
    """A whole JSON file."""

    def __init__(self, source: str, options: ReadOptions) -> None:
        """Read `source`; raise `PuncshellError` if it is broken or matches no schema."""
        source_map = SourceMap(source, separate=options.lines)
        document, is_record = JsonDocument(source_map), options.field != DEFAULT_FIELD
        recordings = (
            _find_records(source_map, document, options)
            if is_record
            else _find_recordings(source_map, document)
        )
        _add_speech(source_map, document, recordings, is_separate_text=is_record)
        self._copy_error = _find_copy_error(source_map, document, recordings, is_record=is_record)
        self._mark_editor = MarkItemEditor(source, document, [speech for _, speech in recordings])
        is_captions = any(speech.schema.is_captions for _, speech in recordings)
        is_snippets = all(isinstance(speech.root, list) for _, speech in recordings)
        del document, recordings  # The parsed values are not needed during the scan.
        super().__init__(
            source_map,
            Scanner(lookahead_characters=MAX_SIZE, separate=options.lines, dashes=is_captions),
        )
        if is_captions:
            self.subtitle_format, self.speech_spans = "json3", clip_overlaps(source_map.cues)
        elif is_snippets and not (source_map.speakers or source_map.repeated_spans):
            # youtube-transcript-api gives display times, which overlap.
            self.speech_spans = clip_overlaps(source_map.cues)

    def splice_edits(self, edits: Sequence[Edit]) -> str:
        """Return the edited source; raise `PuncshellError` if it has an unknown text copy."""
        if self._copy_error:
            raise self._copy_error
        patches = list_patches(self.source_map, self.collect_changes(edits))
        return apply_patches(self.source_map.source, self._mark_editor.move_marks(patches))


def parse_json_transcript(source: str, options: ReadOptions) -> Transcript:
    """Return the transcript in `source`, which is one JSON value or a sequence of them.

    Raises `PuncshellError` if `source` is invalid or matches no schema.
    """
    return JsonTranscript(source, options)


def add_values(
    source_map: SourceMap,
    options: ReadOptions,
    *,
    records: bool,
    continuous: bool = False,
    counter: RecordCounter | None = None,
) -> None:
    """Add to `source_map` the speech of all values in its source, which is one part of an input.

    With `continuous`, records continue each other: no boundary is put around them. `counter`
    counts records without text over all parts; without it they are reported for this part.
    Raises `PuncshellError` if a value is broken, or cannot be edited consistently part by part.
    """
    document = JsonDocument(source_map, records=records)
    records = records or options.field != DEFAULT_FIELD
    recordings = (
        _find_records(source_map, document, options, counter)
        if records
        else _find_recordings(source_map, document)
    )
    for offset, speech in recordings:
        if speech.schema.build_mark:
            message = f"{speech.schema.name} JSON is read whole; "
            message += "set `input_format=json` and omit `stream`"
            raise source_map.make_error(offset, message)
    _add_speech(source_map, document, recordings, is_separate_text=records and not continuous)
    if error := _find_copy_error(source_map, document, recordings, is_record=records):
        raise error


def _find_recordings(source_map: SourceMap, document: JsonDocument) -> list[tuple[int, Speech]]:
    """Return each recording or utterance with the offset of its value."""
    recordings = []
    for offset, value in document.values:
        if not (matches := find_speech(document, value)):
            raise source_map.make_error(offset, _UNKNOWN_SCHEMA_MESSAGE)
        recordings += [(offset, speech) for speech in matches]
    return recordings


def _find_records(
    source_map: SourceMap,
    document: JsonDocument,
    options: ReadOptions,
    counter: RecordCounter | None = None,
) -> list[tuple[int, Speech]]:
    recordings, field = [], options.field
    active_counter = counter or RecordCounter(field)
    for offset, value in document.values:
        for record in value if isinstance(value, list) else [value]:
            texts = read_record(document, record, field)
            if texts is None:
                message = f"this record has no text in {field!r}; set `field`"
                raise source_map.make_error(offset, message)
            has_field = bool(texts) or any(find_fields(record, field))
            active_counter.add_record(has_field=has_field, has_text=bool(texts))
            recordings += [(offset, speech) for speech in texts]
    if counter is None:
        active_counter.report_skipped()
    return recordings


def _add_speech(
    source_map: SourceMap,
    document: JsonDocument,
    recordings: list[tuple[int, Speech]],
    *,
    is_separate_text: bool,
) -> None:
    samples = [sample for _, speech in recordings for sample in speech.time_samples]
    is_unit_known = any(speech.is_unit_known for _, speech in recordings)
    source_map.time_unit_error = find_unit_error(samples, is_unit_known=is_unit_known)
    builder = SourceMapBuilder(source_map, document, use_times=source_map.time_unit_error is None)
    has_several_lists = sum(isinstance(speech.root, list) for _, speech in recordings) > 1
    for _, speech in recordings:
        is_recording = has_several_lists or not speech.schema.is_utterance
        builder.add_speech(speech, is_separate_text=is_separate_text or is_recording)
    builder.add_copies()


def _find_copy_error(
    source_map: SourceMap,
    document: JsonDocument,
    recordings: list[tuple[int, Speech]],
    *,
    is_record: bool,
) -> PuncshellError | None:
    for offset, speech in recordings:
        if path := _find_unknown_copy(document, speech, is_record=is_record):
            message = f"{path!r} repeats the text in an unknown layout, and would stay unedited; "
            remedy = (
                "remove it" if is_record else "remove it, or convert the file with `output_format`"
            )
            return source_map.make_error(offset, message + remedy)
    return None


def is_record(line: str, field: str) -> bool:
    """Return whether a file's first `line` makes it JSON Lines, not one document or Vosk's."""
    try:
        value = json.loads(line)
        container = next(find_fields(value, field), None) if isinstance(value, dict) else None
    except ValueError, RecursionError:
        return False
    if container is None:
        return False
    return not any(isinstance(container[0].get(key), list) for key in (*SEGMENT_KEYS, *_VOSK_KEYS))


def contains_speech(head: bytes, options: ReadOptions, *, records: bool = False) -> bool:
    """Return whether JSON that starts with `head` is a transcript, even a truncated or broken one.

    A `text` key is evidence only in JSON Lines, which `records` denotes. Other JSON needs times,
    a recogniser's own keys, or the field that `options` names.
    """
    text = head.replace(b"\0", b"").decode("ascii", "ignore")  # Keys read alike in any encoding.
    uses_field = records or options.field != DEFAULT_FIELD
    try:
        document = JsonDocument(SourceMap(text))
    except PuncshellError:
        if uses_field:
            key = re.escape(options.field.rpartition(".")[2])
            return re.search(rf'"(?:[^"]*\.)?{key}"\s*+:', text) is not None
        has_keys = re.search(_TEXT_KEY, text) and re.search(_TIMED_KEY, text)
        return bool(has_keys or re.match(_LONG_TEXT, text))
    values = [value for _, value in document.values]
    if uses_field:
        return any(read_record(document, value, options.field) for value in values)
    recordings = [speech for value in values for speech in find_speech(document, value)]
    is_sequence = len(values) > 1 and len(recordings) >= len(values)
    return is_sequence or any(is_transcript(document, speech) for speech in recordings)


def is_transcript(document: JsonDocument, speech: Speech) -> bool:
    """Return whether `speech` has a recogniser's own keys, or a list of timed items."""
    root = speech.root
    if not speech.schema.is_generic:
        return True
    if isinstance(root, dict) and "text" in root and root.get("segments") == []:
        return True  # Whisper's result for silence.
    if isinstance(root, dict) and not any(isinstance(value, list) for value in root.values()):
        return False
    items = [(s.times, s.words[0]) for s in speech.segments if s.times]
    items += [(word.times, word) for s in speech.segments for word in s.words if word.times]
    items += [(word.times, word) for copy in speech.copies for word in copy.words if word.times]
    # Annotations have `start` and `end` too, as character offsets.
    return any(end - start != len(document.get_text(word.handle)) for (start, end), word in items)


def _find_unknown_copy(document: JsonDocument, speech: Speech, *, is_record: bool) -> str | None:
    """Return the path of strings that repeat the text of `speech` but are not in the source map.

    A record's other fields are separate data, so there only lists of objects count.
    """
    root = speech.root
    if not document.has_unadded_strings():
        return None
    if is_record and isinstance(root, dict) and not any(map(_is_object_list, root.values())):
        return None
    texts = [document.get_text(word.handle) for each in speech.segments for word in each.words]
    words = _split_words(" ".join(texts))
    if len(words) < _MIN_COPY_WORDS or not _may_have_copy(document, words):
        return None
    for path, handles in _group_strings(root, lists_only=is_record).items():
        if not any(fnmatchcase(path, pattern) for pattern in speech.schema.ignored):
            texts = [document.get_text(each) for each in handles if not document.is_added(each)]
            if _is_copy(words, _split_words(" ".join(texts))):
                return path
    return None


def _may_have_copy(document: JsonDocument, words: list[str]) -> bool:
    """Return False if all unused strings together lack too many words; this saves the walk."""
    if len(words) < _MIN_WORDS_TO_PREFILTER or len(document.values) > 1:
        return True
    unused = set(_split_words(" ".join(document.get_unadded_texts())))
    vocabulary = set(words)
    return len(vocabulary & unused) * 4 >= len(vocabulary)


def _is_object_list(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _split_words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _is_copy(words: list[str], candidate: list[str]) -> bool:
    min_count = _MIN_COPY_SHARE * len(words)
    if len(candidate) < min_count:
        return False
    return (
        "".join(words) == "".join(candidate)
        or len(list(align_sequences(words, candidate))) >= min_count
    )


def _group_strings(root: object, *, lists_only: bool) -> dict[str, list[str]]:
    """Return the handles in `root` by path; with `lists_only`, those in lists of objects."""
    handles: dict[str, list[str]] = {}

    def visit_value(value: object, path: str, is_included: bool) -> None:
        if type(value) is dict:
            for key, item in value.items():
                if type(item) is not float:
                    visit_value(item, f"{path}.{key}" if path else key, is_included)
        elif type(value) is list:
            for item in value:
                visit_value(item, path, is_included or type(item) is dict)
        elif type(value) is str and is_included:
            handles.setdefault(path, []).append(value)

    visit_value(root, "", not lists_only)
    return handles
