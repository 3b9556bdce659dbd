"""Parses JSON and records each string's source range, so that edits change nothing else.

The standard parser runs twice: once to validate the source, and once with each string value
replaced by a handle, which is the index of that string.
"""

import json
import re
from array import array
from collections.abc import Iterator
from itertools import accumulate, pairwise

from puncshell.formats.limits import MAX_DEPTH
from puncshell.formats.scanner import find_match_end
from puncshell.formats.source_map import SourceMap

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_STRING_VALUE = re.compile(rf'((?:[^"]*+{_STRING}\s*+:)*+[^"]*+)({_STRING}|\Z)')
_NOT_BRACKETS = re.compile(r'(?:"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?|[^"\[\]{}]++)++')
_BRACE = re.compile(rf'(?:[^"{{}}]++|{_STRING})*+([{{}}]|\Z)')
_ESCAPE = re.compile(r"(?i)\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|▁")
"""An escape, or SentencePiece's marker of a word start, which stands for a space."""
_WHITESPACE = re.compile(r"[ \t\r\n]*")
_LOG_PREFIXES = ("LOG (", "WARNING (")
_LOG_LINE = re.compile(r"(?<![^\r\n])(?:LOG|WARNING) \([^\r\n]*+")
_DEPTH_CHANGES = {"[": 1, "{": 1, "]": -1, "}": -1}
_ENCODER = json.JSONEncoder(ensure_ascii=False)
_VALIDATOR = json.JSONDecoder(parse_int=len, parse_float=len, object_hook=len)
"""Checks the syntax, and keeps no objects or numbers."""
_TOO_DEEP_MESSAGE = f"JSON is nested over {MAX_DEPTH} levels deep; check that this is a transcript"


def blank_log_lines(text: str) -> str:
    """Return `text` with spaces in place of Vosk's log lines, so that offsets stay valid.

    No line of valid JSON starts with one of the log prefixes.
    """
    if not any(prefix in text for prefix in _LOG_PREFIXES):
        return text
    return _LOG_LINE.sub(lambda line: " " * len(line[0]), text)


def iter_nesting_depths(text: str) -> Iterator[int]:
    """Yield the nesting depth after each bracket of `text`, relative to its start."""
    return _scan_depths(blank_log_lines(text))


def _scan_depths(text: str) -> Iterator[int]:
    return accumulate(map(_DEPTH_CHANGES.__getitem__, _NOT_BRACKETS.sub("", text)))


def _is_too_deep(value: str) -> bool:
    """Return whether the JSON `value` exceeds `MAX_DEPTH`. Counting first avoids most scans."""
    return (
        value.count("{") + value.count("[") > MAX_DEPTH
        and max(_scan_depths(value), default=0) > MAX_DEPTH
    )


class JsonDocument:
    """The consecutive JSON values in the source of a `SourceMap`."""

    def __init__(self, source_map: SourceMap, *, records: bool = False) -> None:
        """Parse `source_map.source`; raise `PuncshellError` if it is not valid JSON.

        With `records`, an error names the line on which the value starts.
        """
        self._source_map, self._is_records = source_map, records
        source_map.quote = lambda marks: _ENCODER.encode(marks)[1:-1]
        source_map.escape = lambda character: json.dumps(character)[1:-1]
        self._texts: list[str] = []
        self._starts, self._ends = array("q"), array("q")
        """The source range of each string, quotes included."""
        source = blank_log_lines(source_map.source)
        offsets = [offset for offset, _ in self._iter_values(source, _VALIDATOR)]
        masked_source = self._mask_strings(source)
        self._is_added = bytearray(len(self._texts))
        self._added_count = 0
        self._objects: list[object] = []
        """The objects in `values`, in the order of their closing braces."""
        decoder = _create_decoder(self._objects)
        parsed = list(self._iter_values(masked_source, decoder))
        bounds = pairwise([*(start for start, _ in parsed), len(masked_source)])
        if any(_is_too_deep(masked_source[start:end]) for start, end in bounds):
            raise source_map.make_error(offsets[0], _TOO_DEEP_MESSAGE)
        self.values = [(offset, value) for offset, (_, value) in zip(offsets, parsed, strict=True)]
        """Each value's offset and the value, whose strings are handles for `get_text`."""

    def get_text(self, handle: str) -> str:
        """Return the decoded text of the string `handle`."""
        return self._texts[int(handle)]

    def get_texts(self) -> list[str]:
        """Return the text of every string, indexed by handle."""
        return self._texts

    def has_unadded_strings(self) -> bool:
        """Return whether any string is not in the source map."""
        return self._added_count < len(self._texts)

    def get_unadded_texts(self) -> set[str]:
        """Return the distinct texts of the strings that are not in the source map."""
        return {self._texts[match.start()] for match in re.finditer(b"\0", self._is_added)}

    def is_added(self, handle: str) -> bool:
        """Return whether a string is in the source map."""
        return bool(self._is_added[int(handle)])

    def get_string_span(self, handle: str) -> tuple[int, int]:
        """Return the source range of a string, without its quotes."""
        return self._starts[int(handle)] + 1, self._ends[int(handle)] - 1

    def locate_objects(self) -> dict[int, tuple[int, int]]:
        """Return the source range of each object in `values`, braces included, by its `id`."""
        spans = _find_object_spans(blank_log_lines(self._source_map.source))
        return dict(zip(map(id, self._objects), spans, strict=True))

    def add_string(self, handle: str) -> None:
        """Append the string `handle` to the source map, with its escapes decoded."""
        source_map, index = self._source_map, int(handle)
        start, end, text = self._starts[index] + 1, self._ends[index] - 1, self._texts[index]
        self._is_added[index] = 1
        self._added_count += 1
        if text != source_map.source[start:end]:
            for escape in _ESCAPE.finditer(source_map.source, start, end):
                source_map.append_source(start, escape.start())
                source_map.append_source(*escape.span(), _decode_escape(escape))
                start = escape.end()
        source_map.append_source(start, end)

    def _mask_strings(self, source: str) -> str:
        """Record the string values of `source`, and return it with handles substituted."""
        # Triples of an empty string, the source before a string value, and that value.
        fragments = _STRING_VALUE.split(source)
        strings = list(filter(None, fragments[2::3]))
        fragment_count = 3 * len(strings)
        offsets = array("q", accumulate(map(len, fragments)))
        self._starts, self._ends = offsets[1:fragment_count:3], offsets[2:fragment_count:3]
        self._texts = [
            decode_string(s[1:-1]) if "\\" in s or "▁" in s else s[1:-1] for s in strings
        ]
        fragments[2:fragment_count:3] = [f'"{index}"' for index in range(len(strings))]
        return "".join(fragments)

    def _iter_values(self, text: str, decoder: json.JSONDecoder) -> Iterator[tuple[int, object]]:
        position = find_match_end(_WHITESPACE, text, 0)
        while position < len(text):
            try:
                value, end = decoder.raw_decode(text, position)
            except json.JSONDecodeError as error:
                cause = re.sub(r"( starting)? at$", "", error.msg[0].lower() + error.msg[1:])
                message = f"broken JSON, {cause}; correct the file or export it again"
                offset = position if self._is_records else min(error.pos, len(text.rstrip()))
                raise self._source_map.make_error(offset, message) from None
            except RecursionError:
                raise self._source_map.make_error(position, _TOO_DEEP_MESSAGE) from None
            yield position, value
            position = find_match_end(_WHITESPACE, text, end)


def _create_decoder(objects: list[object]) -> json.JSONDecoder:
    """Return a decoder that appends each object to `objects`."""

    def append_object(value: dict[str, object]) -> object:
        objects.append(value)
        return value

    # Python refuses very long integers, so they are parsed as floats.
    return json.JSONDecoder(parse_int=float, object_hook=append_object)


def decode_string(content: str) -> str:
    """Return the text of a JSON string whose source between the quotes is `content`."""
    return _ESCAPE.sub(_decode_escape, content)


def _find_object_spans(source: str) -> Iterator[tuple[int, int]]:
    starts = []
    for match in _BRACE.finditer(source):
        if match[1] == "{":
            starts.append(match.start(1))
        elif match[1]:
            yield starts.pop(), match.end()


def _decode_escape(escape: re.Match[str]) -> str:
    """Return the character that `escape` denotes; U+FFFD for an unpaired surrogate."""
    character: str = json.loads(f'"{escape[0]}"')
    if character == "▁":
        return " "
    return "\ufffd" if "\ud800" <= character <= "\udfff" else character
