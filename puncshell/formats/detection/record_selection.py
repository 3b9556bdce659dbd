"""Tells tables and JSON Lines of speech from those of other text: logs, chats, training data."""

import re
from collections.abc import Iterable
from itertools import islice
from math import inf

from puncshell.errors import PuncshellError
from puncshell.formats.asr.json_document import JsonDocument
from puncshell.formats.asr.json_fields import infer_time_keys, read_times
from puncshell.formats.asr.json_reader import is_transcript
from puncshell.formats.asr.json_records import read_record
from puncshell.formats.asr.json_schemas import MILLISECONDS
from puncshell.formats.decoding import split_lines
from puncshell.formats.detection.sample import Sample
from puncshell.formats.source_map import SourceMap
from puncshell.formats.table_syntax import DEFAULT_FIELD, SPEAKER_COLUMNS, normalize_name
from puncshell.formats.tables import Table

_SPEECH_COLUMN = re.compile(r"transcri|audio|wav|recording|utt(?:erance)?id|asr(?:text|output)?\Z")
"""The start of a normalised column name or key that only records of speech have."""
_MEDIA_FILE = re.compile(r'(?i)\.(?:wav|mp3|flac|ogg|opus|m4a|sph|mp4|webm)"? *+\Z')
_MAX_RECORD_COUNT = 200
_MIN_WORD_DURATION, _MAX_WORD_DURATION = 0.03, 3.0
_MAX_FIRST_START_TIME = 300.0
"""Seconds. Start times alone that begin later are taken for times of day, as in a chat log."""


def is_speech_table(
    sample_text: str, format_name: str, field: str, *, include_documents: bool
) -> bool:
    """Return whether the table that starts with `sample_text` has speech in the column `field`.

    The default `field` needs evidence, unless `include_documents` is set: times, a speaker, media
    files or a column such as `transcript`. Single words without times are never speech.
    """
    try:
        table = Table(sample_text, format_name, field)
        records = list(table.iter_records(table.sample_rows()))
    except PuncshellError:
        return False
    if not any(record.timing or len(record.text.split()) > 1 for record in records):
        return False
    if include_documents or field != DEFAULT_FIELD:
        return True
    cells = (
        cell
        for row in table.sample_rows()
        for index, cell in enumerate(row.cells)
        if index != table.text_column
    )
    if _has_speech_metadata(table.layout.header, cells) or table.has_frame_timecodes():
        return True
    timed = [(record.timing, record.text) for record in records if record.timing]
    if not timed or table.time_unit_error:
        return False
    if not table.has_end_times:
        return timed[0][0].start_time <= _MAX_FIRST_START_TIME
    plausible_count = sum(
        _is_speech_duration(timing.end_time - timing.start_time, text) for timing, text in timed
    )
    return 2 * plausible_count >= len(timed)


def has_speech_records(sample: Sample) -> bool:
    """Return whether half the JSON Lines in `sample` that have text have evidence of speech.

    The evidence is as for a table, or a recogniser's whole result. A complete `sample` without
    one valid record passes, so that reading it reports the error.
    """
    verdicts: list[bool] = []
    has_valid_line = False
    for line in islice(filter(str.strip, split_lines([sample.head])), _MAX_RECORD_COUNT):
        try:
            document = JsonDocument(SourceMap(line))
        except PuncshellError:
            continue
        has_valid_line |= bool(document.values)
        for _, record in document.values:
            if texts := read_record(document, record, DEFAULT_FIELD):
                verdicts.append(is_transcript(document, texts[0]) or _is_speech(document, record))
    if not has_valid_line:
        return sample.is_complete
    return 2 * sum(verdicts) >= max(len(verdicts), 1)


def _is_speech(document: JsonDocument, record: object) -> bool:
    if not isinstance(record, dict) or not isinstance(handle := record.get(DEFAULT_FIELD), str):
        return False
    if _has_speech_metadata(record, document.get_texts()):
        return True
    keys = infer_time_keys(record)
    start, end = (keys and read_times(document, record, keys)) or (0.0, inf)
    text = document.get_text(handle)
    return any(_is_speech_duration((end - start) / unit, text) for unit in (1, MILLISECONDS))


def _is_speech_duration(seconds: float, text: str) -> bool:
    """Calendars and annotations have a start and an end too: times of day, character offsets."""
    word_count = len(text.split())
    return seconds != len(
        text
    ) and _MIN_WORD_DURATION * word_count <= seconds <= _MAX_WORD_DURATION * (word_count + 1)


def _has_speech_metadata(names: Iterable[str], values: Iterable[str]) -> bool:
    """Return whether one of `names` is a speaker's or a recording's, or a value is a media file."""
    return any(
        name in SPEAKER_COLUMNS or _SPEECH_COLUMN.match(name) for name in map(normalize_name, names)
    ) or any(map(_MEDIA_FILE.search, values))
