"""Reads CSV and TSV. One column holds the speech; others can hold its speaker and times.

Each row is a text, unless its times continue those of the previous row, as in JSON Lines.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from puncshell.errors import PuncshellError
from puncshell.formats.asr.json_fields import MAX_SECONDS, find_unit_error, infer_time_keys
from puncshell.formats.asr.json_records import TimedRecord, check_recording, identifies_source
from puncshell.formats.asr.json_schemas import MILLISECONDS
from puncshell.formats.document import Edit
from puncshell.formats.limits import MAX_SIZE, PART_SIZE, count_lines, make_line_error
from puncshell.formats.options import ReadOptions
from puncshell.formats.scanner import Scanner
from puncshell.formats.source_map import Patch, SourceMap, TimedSpan, apply_patches, list_patches
from puncshell.formats.split_words import find_continuations
from puncshell.formats.table_syntax import (
    SPEAKER_COLUMNS,
    CellContent,
    Row,
    TableLayout,
    decode_cell,
    describe_missing_column,
    detect_layout,
    find_column,
    iter_rows,
    locate_content,
    normalize_name,
    parse_column_number,
    sample_rows,
)
from puncshell.formats.text.timing import estimate_end_time
from puncshell.formats.timestamps import CUE_TIMESTAMP, parse_timestamp
from puncshell.formats.transcript import Transcript

_WHISPER_COLUMNS = frozenset({"start", "end", "speaker", "text"})
"""Whisper's TSV and whisper.cpp's CSV have only these, with times in whole milliseconds."""
_CLOCK_COLUMNS = ("timestamp", "time", "timecode")
"""The names of a start column whose numbers have no known unit, so that only a clock counts."""
_SAMPLE_ROW_COUNT = 200
_MISSING_VALUES = frozenset(
    {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", r"\N"}
)
_FORMULA_INITIALS = ("=", "+", "-", "@")
_FORMULA = re.compile(r"=|[-+@]\w++\(")
_DATA_VALUE = re.compile(r"\d{4}-\d\d-\d\d\S*+|\w++://\S++|[\w.-]*+[/\\]\S*\.\w{2,4}")
"""A whole cell that is a date, a URL or a path."""
_CLOCK = re.compile(CUE_TIMESTAMP)
_FRAME_TIMECODE = re.compile(r"\d\d?(?:[:;]\d\d){3}")
_FRAME_TIMECODE_MESSAGE = (
    "the times count frames, and a table states no frame rate; export them in seconds, or as SRT"
)
_NUMBER = re.compile(r"\d{1,18}(?:[.,]\d{1,20})?(?:[eE][-+]?\d\d?)?")
_GROUP_SEPARATOR = re.compile(r"(?<=\d)[ \xa0\u202f'’](?=\d{3}(?!\d))")


class _TableRow(NamedTuple):
    """A row whose cell in the speech column has text."""

    row_start: int
    cell: CellContent
    """The range of the text in the source."""
    text: str
    speaker: str | None
    timing: TimedRecord | None
    """The times in the unit of the table. Without an end column, the end equals the start."""


class Table:
    """The columns of one table, and the records below its header.

    `layout` has the delimiter and header, and `text_column` is the index of the speech column.
    `time_unit_error` says why the times are unusable, if they are.
    """

    def __init__(self, source: str, format_name: str, field: str) -> None:
        """Read the header of `source`, whose `format_name` is `csv` or `tsv`.

        `field` is the name or 1-based number of the speech column. Raises `PuncshellError` if
        there is no such column.
        """
        self.source = source
        self.layout = layout = detect_layout(source, format_name, field)
        self.text_column = _select_column(layout, field)
        names = [normalize_name(name) for name in layout.header]
        indices = {name: index for index, name in enumerate(names) if index != self.text_column}
        self._speaker_column = next(
            map(indices.get, filter(indices.__contains__, SPEAKER_COLUMNS)), None
        )
        keys = infer_time_keys(dict.fromkeys(indices))
        start_name = keys.start if keys else next(filter(indices.__contains__, _CLOCK_COLUMNS), "")
        self._start_column = indices.get(start_name) if start_name else None
        self._end_column = indices.get(keys.end or keys.duration or " ") if keys else None
        self._has_durations = bool(keys and not keys.end)
        self._source_columns = [
            (name, index)
            for index, name in enumerate(layout.header)
            if index != self.text_column and identifies_source(name, "")
        ]
        self._units_per_second = keys.units_per_second if keys else None
        self.is_whisper_layout = set(filter(None, names)) <= _WHISPER_COLUMNS
        self.has_end_times = self._end_column is not None
        self.time_unit_error = self._resolve_time_unit()

    def iter_records(self, rows: Iterable[Row]) -> Iterator[_TableRow]:
        """Yield the records of `rows`. Raises `PuncshellError` for a row with too many cells."""
        delimiter, header, _ = self.layout
        column = self.text_column
        for row in rows:
            cells = row.cells
            if header and "".join(cells[len(header) :]).strip():
                raise make_line_error(
                    1 + count_lines(self.source, 0, row.start),
                    f"this row has {len(cells)} cells and the header has {len(header)}; "
                    f"quote each cell that contains {delimiter!r}",
                )
            if column >= len(cells) or (len(cells) < len(header) and cells[0].startswith("#")):
                continue
            text = decode_cell(cells[column], delimiter)
            if not _is_speech(text.strip()) or self._repeats_header(row, text):
                continue
            start, end, escaped_quote = locate_content(cells[column], delimiter)
            offset = row.start + sum(map(len, cells[:column])) + column
            speaker = self._get_value(row, self._speaker_column)
            yield _TableRow(
                row.start,
                CellContent(offset + start, offset + end, escaped_quote),
                text,
                _format_speaker(speaker),
                self._read_timing(row),
            )

    def sample_rows(self) -> list[Row]:
        """Return the first rows, except those with too many cells."""
        delimiter, header, start = self.layout
        rows = sample_rows(self.source, delimiter, start, _SAMPLE_ROW_COUNT)
        return [row for row in rows if not header or not any(row.cells[len(header) :])]

    def has_frame_timecodes(self) -> bool:
        """Return whether rows start at timecodes such as `00:00:01:12`, as video editors write."""
        values = (self._get_value(row, self._start_column) for row in self.sample_rows())
        return any(map(_FRAME_TIMECODE.fullmatch, values))

    def _repeats_header(self, row: Row, text: str) -> bool:
        """Concatenated tables repeat their header."""
        header = self.layout.header
        return (
            len(header) > 1
            and text.strip() == header[self.text_column]
            and [self._get_value(row, index) for index in range(len(header))] == header
        )

    def _get_value(self, row: Row, column: int | None) -> str:
        if column is None or column >= len(row.cells):
            return ""
        return decode_cell(row.cells[column], self.layout.delimiter).strip()

    def _read_seconds(self, row: Row, column: int | None) -> float | None:
        value = self._get_value(row, column)
        is_number = _NUMBER.fullmatch(value) or _NUMBER.fullmatch(
            value := _GROUP_SEPARATOR.sub("", value)
        )
        if self._units_per_second and is_number:
            seconds = float(value.replace(",", ".")) / self._units_per_second
            return seconds if seconds < MAX_SECONDS else None
        return parse_timestamp(value) if _CLOCK.fullmatch(value) else None

    def _read_timing(self, row: Row) -> TimedRecord | None:
        start_time = self._read_seconds(row, self._start_column)
        if start_time is None:
            return None
        end_time = self._read_seconds(row, self._end_column)
        if end_time is not None and self._has_durations:
            end_time += start_time
        source: dict[str, object] = {
            name: value
            for name, index in self._source_columns
            if identifies_source(name, value := self._get_value(row, index))
            and not ("." in value and _NUMBER.fullmatch(value))
        }
        return TimedRecord(start_time, max(start_time, end_time or 0.0), source)

    def _resolve_time_unit(self) -> str | None:
        """Select milliseconds for Whisper's layout. Return why the times are unusable, if so."""
        if self._start_column is None:
            return None
        records = list(self.iter_records(self.sample_rows()))
        timed = [(record.timing, len(record.text.split())) for record in records if record.timing]
        if not timed and self.has_frame_timecodes():
            return _FRAME_TIMECODE_MESSAGE
        if self.has_end_times:
            samples = [(timing.end_time - timing.start_time, count) for timing, count in timed]
        else:
            samples = [
                (b.start_time - a.start_time, count) for (a, count), (b, _) in pairwise(timed)
            ]
        error = find_unit_error(samples, is_unit_known=self._units_per_second not in (1, None))
        is_integral = all(timing.start_time.is_integer() for timing, _ in timed)
        if error and self.is_whisper_layout and self.has_end_times and is_integral:
            self._units_per_second = MILLISECONDS
            return None
        return error and error.replace("in the keys", "in the header")


class TableTranscript(Transcript):
    """Consecutive rows of a table."""

    def __init__(
        self,
        source_map: SourceMap,
        scanner: Scanner,
        cells: Sequence[CellContent],
        table: Table,
        *,
        last: bool,
    ) -> None:
        """`cells` are the ranges of the speech in the source of `source_map`, in order."""
        super().__init__(source_map, scanner, last=last)
        self._cells = cells
        self._delimiter, self._has_end_times = table.layout.delimiter, table.has_end_times

    def attach_word_times(self) -> None:
        """Set the `times` of each passage, unless the ends of the rows are estimates."""
        if self._has_end_times:
            super().attach_word_times()

    def splice_edits(self, edits: Sequence[Edit]) -> str:
        """Return the rows with `edits` applied. A cell that gains the delimiter is quoted."""
        source, starts = self.source_map.source, [cell.start for cell in self._cells]
        patches = list_patches(self.source_map, self.collect_changes(edits))
        cell_patches = []
        for index, group in groupby(patches, lambda patch: bisect_right(starts, patch[0])):
            cell = self._cells[index - 1]
            cell_patches.append((cell.start, cell.end, self._edit_cell(cell, group)))
        return apply_patches(source, cell_patches)

    def _edit_cell(self, cell: CellContent, patches: Iterable[Patch]) -> str:
        source, quote = self.source_map.source, cell.escaped_quote or '"'
        escaped = [(start, end, text.replace('"', quote)) for start, end, text in patches]
        old = source[cell.start : cell.end]
        new = apply_patches(source, escaped, cell.start, cell.end)
        # Removing a leading mark can expose a character that starts a formula or a quoted cell.
        initial = new.lstrip()[:1]
        if initial != old.lstrip()[:1] and initial in (*_FORMULA_INITIALS, '"'):
            return old
        if cell.escaped_quote is None and self._delimiter in new:
            return '"' + new.replace('"', '""') + '"'
        return new


def read_table(source: str, format_name: str, options: ReadOptions) -> Iterator[Transcript]:
    """Yield the rows of `source` in parts of about `PART_SIZE` characters.

    `format_name` is `csv` or `tsv`, and `options.field` is the name or 1-based number of the speech
    column. Raises `PuncshellError` if there is no such column, or for a malformed row.
    """
    table = Table(source, format_name, options.field)
    builder = _TablePartBuilder(table, options)
    records: list[_TableRow] = []
    rows = iter_rows(source, table.layout.delimiter, table.layout.body_start)
    for record in table.iter_records(rows):
        if (
            records
            and record.row_start - records[0].row_start >= PART_SIZE
            and not (table.is_whisper_layout and _may_split_word(records[-1], record))
        ):
            yield builder.build_part(records, record)
            records = []
        records.append(record)
    yield builder.build_part(records, None)


class _TablePartBuilder:
    """Builds the consecutive parts of one table."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self._table, self._has_separate_rows = table, options.lines
        self._scanner = Scanner(lookahead_characters=MAX_SIZE, separate=True)
        self._start, self._line_number = 0, 1
        self._previous: _TableRow | None = None

    def build_part(
        self, records: list[_TableRow], next_record: _TableRow | None
    ) -> TableTranscript:
        """Return the part that holds `records`, and ends before the row of `next_record`."""
        table, start = self._table, self._start
        end = next_record.row_start if next_record else len(table.source)
        source_map = SourceMap(table.source[start:end], line=self._line_number)
        source_map.time_unit_error = table.time_unit_error
        cells = [CellContent(a - start, b - start, quote) for _, (a, b, quote), *_ in records]
        splits = find_continuations([r.text if table.is_whisper_layout else "" for r in records])
        successors = chain(records[1:], [next_record])
        for record, cell, is_split, successor in zip(
            records, cells, splits, successors, strict=False
        ):
            cue_start = self._open_cue(source_map, record, is_split)
            append_cell(source_map, cell)
            if record.timing and not table.time_unit_error:
                times = (
                    record.timing.start_time,
                    self._get_end_time(record, record.timing, successor),
                )
                source_map.cues.append(TimedSpan(cue_start, source_map.size, *times))
        self._start = end
        self._line_number += count_lines(table.source, start, end)
        return TableTranscript(source_map, self._scanner, cells, table, last=next_record is None)

    def _open_cue(self, source_map: SourceMap, record: _TableRow, is_split: bool) -> int:
        previous, self._previous = self._previous, record
        if previous and previous.timing and record.timing and not source_map.subtitle_error:
            offset = record.row_start - self._start
            check_recording(source_map, offset, previous.timing, record.timing)
        if self._has_separate_rows or not (previous and _is_continuation(previous, record)):
            return source_map.open_cue(boundary=True, speaker=record.speaker)
        if is_split and previous.speaker == record.speaker:
            return source_map.size
        return source_map.open_cue(speaker=record.speaker)

    def _get_end_time(
        self, record: _TableRow, timing: TimedRecord, successor: _TableRow | None
    ) -> float:
        if self._table.has_end_times:
            return timing.end_time
        next_timing = (
            successor.timing if successor and _is_continuation(record, successor) else None
        )
        next_start_time = next_timing.start_time if next_timing else None
        return estimate_end_time(timing.start_time, next_start_time, len(record.text))


def _select_column(layout: TableLayout, field: str) -> int:
    header, column = layout.header, parse_column_number(field)
    if column is None:
        column = find_column(header, field) if header else 0
    if column is None or (header and column >= len(header)):
        raise PuncshellError(describe_missing_column(header, field))
    return column


def _is_speech(text: str) -> bool:
    """Return False for an empty cell, a missing value, a spreadsheet formula and other data."""
    is_data = not text.isalpha() and (_FORMULA.match(text) or _DATA_VALUE.fullmatch(text))
    return bool(text) and text not in _MISSING_VALUES and not is_data


def _format_speaker(value: str) -> str | None:
    if not value or value == "?" or value in _MISSING_VALUES:
        return None
    return f"Speaker {value}" if value.isdigit() else value


def _is_continuation(previous: _TableRow, record: _TableRow) -> bool:
    return bool(
        previous.timing and record.timing and record.timing.is_continuation_of(previous.timing)
    )


def _may_split_word(previous: _TableRow, record: _TableRow) -> bool:
    """whisper.cpp starts a segment with a space, unless it continues a word."""
    return previous.text.startswith(" ") and not record.text.startswith(" ")


def append_cell(source_map: SourceMap, cell: CellContent) -> None:
    """Append `cell`, a range of the source of `source_map`, with its escaped quotes decoded."""
    start, end, escaped_quote = cell
    while escaped_quote and (offset := source_map.source.find(escaped_quote, start, end)) >= 0:
        source_map.append_source(start, offset)
        start = offset + len(escaped_quote)
        source_map.append_source(offset, start, '"')
    source_map.append_source(start, end)
