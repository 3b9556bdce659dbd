"""Splits CSV and TSV into rows of raw cells, and finds the delimiter, header and speech column.

The `csv` module gives no offsets and does not say which cells were quoted, so it cannot serve a
reader that changes nothing outside its edits.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import NamedTuple

from puncshell.errors import PuncshellError
from puncshell.formats.limits import count_lines, make_line_error

DEFAULT_FIELD = "text"
SPEAKER_COLUMNS = ("speaker", "speakername", "speakerlabel", "speakerid", "spk", "spkid")
"""Normalised column names, in order of preference."""
_SPEECH_COLUMNS = (
    *(DEFAULT_FIELD, "transcript", "transcription", "sentence", "utterance"),
    *("caption", "subtitle", "dialogue", "speech"),
)
_KNOWN_COLUMNS = frozenset((*_SPEECH_COLUMNS, *SPEAKER_COLUMNS, "id", "start", "end", "path"))

_DELIMITERS = "\t;|,"
"""In order of preference: a comma is the most likely to be part of a cell."""
_LENIENT_DELIMITERS = "\t|"
"""Many writers of these tables do no quoting, so an unbalanced quote is part of the text."""
_SAMPLE_ROW_COUNT = 30
_MAX_PREAMBLE_ROWS = 8
_MAX_LISTED_COLUMNS = 20
_MAX_LISTED_LENGTH = 30

_LINE = re.compile(r"([^\r\n]*+)(?:\r\n?|\n|\Z)")
_PREAMBLE = re.compile(r'(?:\s*+"?sep=([^\w\s"]|\t)"?(?=[\r\n]))?(?:\s*+#[ #][^\r\n]*+)*+')
_HEADERLESS_WHISPER_ROW = re.compile(r'\s*+\d++, ?\d++, ?"')
_NUMBER = re.compile(r"-?\d[\d.,:]*+")
_BROKEN_QUOTES_MESSAGE = (
    "a quoted cell is not closed, or text follows its closing quote; "
    "quote the whole cell, and double the quotes inside it"
)


class Row(NamedTuple):
    """One record. Its `cells` are source text, quotes included, one delimiter apart."""

    start: int
    end: int
    """The offset after its line ending."""
    cells: list[str]


class CellContent(NamedTuple):
    """The range of a raw cell inside its quotes."""

    start: int
    end: int
    escaped_quote: str | None
    """How the cell writes a quote; None if it is not quoted."""


class TableLayout(NamedTuple):
    """The delimiter of a table, its header, and the offset of its first record."""

    delimiter: str
    header: list[str]
    """The column names; empty if the table has no header."""
    body_start: int


def normalize_name(name: str) -> str:
    """Return a column name in lower case, with only its letters and digits."""
    return "".join(filter(str.isalnum, name.casefold()))


@cache
def _compile_cell(delimiter: str) -> re.Pattern[str]:
    """Return the pattern of one cell. Group 1 is quoted content; group 2 has backslash escapes."""
    stops = rf"{re.escape(delimiter)}\r\n"
    end = rf"(?![^{stops}])"
    if delimiter in _LENIENT_DELIMITERS:
        # A cell with both a delimiter and a line break is two stray quotes in different rows.
        content = rf'(?:[^"\r\n]++|"")*+|(?:[^"{re.escape(delimiter)}]++|"")*+'
        return re.compile(rf'"({content})"{end}|[^{stops}]*+')
    return re.compile(
        rf' *+"((?:[^"]++|"")*+)" *+{end}| *+"((?:[^"\\\r\n]++|\\.)*+)"{end}|(?!")[^{stops}]*+'
    )


def iter_rows(source: str, delimiter: str, position: int) -> Iterator[Row]:
    """Yield the rows from `position` that are not empty.

    Raises `PuncshellError` for a cell with broken quotes.
    """
    blank_characters = f'{delimiter} \t"'
    while position < len(source) and (line := _LINE.match(source, position)):
        if '"' in line[1]:
            row = _parse_quoted_row(source, delimiter, position)
        else:
            row = Row(position, line.end(), line[1].split(delimiter))
        if "".join(row.cells).strip(blank_characters):
            yield row
        position = row.end


def _parse_quoted_row(source: str, delimiter: str, start: int) -> Row:
    pattern, cells, position = _compile_cell(delimiter), [], start
    while cell := pattern.match(source, position):
        cells.append(cell[0])
        position = cell.end() + 1
        if not source.startswith(delimiter, cell.end()):
            end = position + source.startswith("\r\n", cell.end())
            return Row(start, min(end, len(source)), cells)
    raise make_line_error(1 + count_lines(source, 0, position), _BROKEN_QUOTES_MESSAGE)


def locate_content(cell: str, delimiter: str) -> CellContent:
    """Return the range of the raw `cell` that holds its value."""
    if '"' in cell and (match := _compile_cell(delimiter).match(cell)) and match.lastindex:
        return CellContent(*match.span(match.lastindex), '""' if match.lastindex == 1 else '\\"')
    return CellContent(0, len(cell), None)


def decode_cell(cell: str, delimiter: str) -> str:
    """Return the value of the raw `cell`."""
    if '"' not in cell:
        return cell
    start, end, escaped_quote = locate_content(cell, delimiter)
    return cell[start:end].replace(escaped_quote, '"') if escaped_quote else cell


def sample_rows(source: str, delimiter: str, position: int, row_count: int) -> list[Row]:
    """Return the first `row_count` rows from `position`, or those before a broken one."""
    rows: list[Row] = []
    with suppress(PuncshellError):
        rows.extend(islice(iter_rows(source, delimiter, position), row_count))
    return rows


def find_column(header: Sequence[str], field: str) -> int | None:
    """Return the index of the column named `field`; the default also finds the usual names."""
    if field in header:
        return header.index(field)
    names = [normalize_name(name) for name in header]
    candidates = list(_SPEECH_COLUMNS) if field == DEFAULT_FIELD else [normalize_name(field)]
    if field == DEFAULT_FIELD and any(name.startswith("start") for name in names):
        candidates.append("word")
    return next((names.index(name) for name in candidates if name and name in names), None)


def parse_column_number(field: str) -> int | None:
    """Return the index of the column if `field` is its 1-based number, and otherwise None."""
    return int(field) - 1 if re.fullmatch(r"[1-9]\d{0,5}", field, re.ASCII) else None


def detect_layout(source: str, format_name: str, field: str = DEFAULT_FIELD) -> TableLayout:
    """Return the layout of `source`, in which the header is the row that names `field`, if any.

    Raises `PuncshellError` if the first row has broken quotes.
    """
    preamble = _PREAMBLE.match(source)
    declared, start = (preamble[1], preamble.end()) if preamble else (None, 0)
    samples = {
        delimiter: sample_rows(source, delimiter, start, _SAMPLE_ROW_COUNT)
        for delimiter in declared or _DELIMITERS
    }
    column = parse_column_number(field)
    name = field if column is None else DEFAULT_FIELD
    layouts = [_find_header(rows, delimiter, name) for delimiter, rows in samples.items()]
    if layout := max(filter(None, layouts), key=lambda each: len(each.header), default=None):
        return layout
    delimiter = max(samples, key=lambda each: _get_regularity(samples[each]))
    if format_name == "tsv" or not _get_regularity(samples[delimiter]):
        delimiter = declared or ("\t" if format_name == "tsv" else ",")
    if not (rows := samples[delimiter]):
        next(iter_rows(source, delimiter, start), None)
        return TableLayout(delimiter, [], len(source))
    row = _skip_title(rows, delimiter, name)
    header = _decode_names(row, delimiter)
    if _HEADERLESS_WHISPER_ROW.match(source, row.start) and len(header) == 3 and column is None:
        return TableLayout(delimiter, ["start", "end", DEFAULT_FIELD], row.start)
    if column is not None and not _is_header(header, column):
        return TableLayout(delimiter, [], row.start)
    return TableLayout(delimiter, header, row.end)


def describe_missing_column(header: Sequence[str], field: str) -> str:
    """Return the refusal of a table whose `header` has no column for `field`."""
    names = [repr(name[:_MAX_LISTED_LENGTH]) for name in header[:_MAX_LISTED_COLUMNS]]
    listed = ", ".join(names + ["…"] * (len(header) > _MAX_LISTED_COLUMNS))
    return (
        f"the table has no column {field!r}; its first row is {listed}; "
        "set `field` to a column's name or number"
    )


def _decode_names(row: Row, delimiter: str) -> list[str]:
    return [decode_cell(cell, delimiter).strip() for cell in row.cells]


def _find_header(rows: list[Row], delimiter: str, field: str) -> TableLayout | None:
    """Return the layout if a row of several cells names `field`, and only titles precede it."""
    for index, row in enumerate(rows[:_MAX_PREAMBLE_ROWS]):
        names = _decode_names(row, delimiter)
        if (
            any(names[1:])
            and find_column(names, field) is not None
            and all(_is_title(earlier, row) for earlier in rows[:index])
        ):
            return TableLayout(delimiter, names, row.end)
    return None


def _is_title(row: Row, header: Row) -> bool:
    """Return whether `row` is narrower than `header`, or is prose with a space after each comma."""
    width, header_width = (
        max(index for index, cell in enumerate(cells) if index == 0 or cell.strip(' "'))
        for cells in (row.cells, header.cells)
    )
    is_prose = all(cell.startswith(" ") for cell in row.cells[1 : width + 1])
    return width < header_width or (is_prose and not header.cells[1].startswith(" "))


def _get_usual_width(rows: list[Row]) -> tuple[int, int]:
    """Return the most frequent number of cells, the greater of two, and its row count."""
    counts = Counter(len(row.cells) for row in rows)
    return max(counts.items(), key=lambda item: item[::-1], default=(0, 0))


def _get_regularity(rows: list[Row]) -> int:
    """Return the number of rows of the usual width; 0 unless most rows have several cells."""
    width, row_count = _get_usual_width(rows)
    return row_count if width > 1 and 2 * row_count > len(rows) else 0


def _skip_title(rows: list[Row], delimiter: str, field: str) -> Row:
    """Return the first row that has the usual width and is no title."""
    width, candidates = _get_usual_width(rows)[0], rows[:_MAX_PREAMBLE_ROWS]
    if width == 1:
        named_rows = (
            row
            for row in candidates[:2]
            if find_column(_decode_names(row, delimiter), field) is not None
        )
        return next(named_rows, rows[0])
    full_rows = (
        row
        for row in candidates
        if len(row.cells) >= width and any(_decode_names(row, delimiter)[1:])
    )
    return next(full_rows, rows[0])


def _is_header(names: list[str], column: int) -> bool:
    """Return whether the first row, whose `column` holds speech if it is a record, is a header."""
    if column >= len(names) or _NUMBER.fullmatch(names[column]):
        return True
    if any(map(_NUMBER.fullmatch, names)):
        return False
    return len(names[column].split()) < 2 or not _KNOWN_COLUMNS.isdisjoint(
        normalize_name(name) for name in names if name.isalpha()
    )
