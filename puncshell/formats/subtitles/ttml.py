"""Reads TTML, with its profiles DFXP, iTT, IMSC, SMPTE-TT and EBU-TT. Each `p` is a cue.

Expat reports the offset of each run of text. Elements and attributes are matched by local name,
since the namespaces differ between versions. A document that declares entities is refused.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import inf
from typing import NoReturn
from xml.parsers import expat

from puncshell.formats.options import ReadOptions
from puncshell.formats.scanner import BREAK
from puncshell.formats.source_map import SourceMap
from puncshell.formats.subtitles.events import (
    Anchor,
    Event,
    Highlight,
    SourceRange,
    Style,
    Voice,
    build_subtitles,
)
from puncshell.formats.subtitles.reader import Subtitles
from puncshell.formats.subtitles.ttml_time import TimeParser

_CONTENT_ELEMENTS = frozenset({"body", "div", "p", "span", "br"})
_HTML_ELEMENTS = frozenset({"b", "i", "u", "em", "strong", "font"})
"""Invalid in TTML, but some exporters wrap speech in them."""
_TIME_ATTRIBUTES = ("begin", "end", "dur")
_RUBY_ANNOTATIONS = ("text", "textContainer", "delimiter")
_STYLE_TAGS = {
    "fontStyle": ("i", ("italic", "oblique")),
    "fontWeight": ("b", ("bold",)),
    "textDecoration": ("u", ("underline",)),
}
_TEXT_RUN = re.compile(r"([ \t\r\n]++)|[^ \t\r\n]++(?: [^ \t\r\n]++)*+")


def read_ttml(source: str, format_name: str, options: ReadOptions) -> Iterator[Subtitles]:
    """Yield the one part of the document `source`.

    Raises `PuncshellError` for malformed XML, an entity declaration or an invalid time.
    """
    source_map = SourceMap(source, separate=options.lines)
    source_map.escape = lambda character: f"&#{ord(character)};"
    part = build_subtitles(source_map, _DocumentParser(source_map).parse_events(), format_name)
    if source_map.time_unit_error:
        part.speech_spans = []
    yield part


@dataclass(slots=True)
class _Scope:
    """An open element, with what its children inherit."""

    name: str = ""
    is_content: bool = False
    start_time: float = 0.0
    end_time: float = inf
    is_timed: bool = False
    """Whether the element or an ancestor has a timing attribute."""
    is_sequence: bool = False
    children_end_time: float = 0.0
    speaker: str | None = None
    tags: str = ""
    preserves_space: bool = False


class _DocumentParser:
    """Collects the events of one document from Expat's callbacks."""

    def __init__(self, source_map: SourceMap) -> None:
        self._source_map, self._source = source_map, source_map.source
        self._parser = expat.ParserCreate("utf-8")  # The source is already decoded.
        self._bytes = self._source.lstrip().encode()
        self._byte_offset, self._offset = 0, len(self._source) - len(self._source.lstrip())
        self._scopes = [_Scope()]
        self._time_parser = TimeParser({})
        self._has_absolute_times = self._is_in_cdata = False
        self._styles: dict[str, dict[str, str]] = {}
        self._agent_names: dict[str, str] = {}
        self._agent_id: str | None = None
        """The agent whose first `name` is still being read."""
        self._events: list[Event] = []
        self._paragraph: _ParagraphBuilder | None = None

    def parse_events(self) -> list[Event]:
        parser = self._parser
        parser.StartElementHandler, parser.EndElementHandler = self._open_scope, self._close_scope
        parser.CharacterDataHandler = self._add_characters
        parser.StartCdataSectionHandler = parser.EndCdataSectionHandler = self._toggle_cdata
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._reject_entity
        try:
            parser.Parse(self._bytes, True)
        except expat.ExpatError as error:
            message = f"broken XML, {expat.ErrorString(error.code)}"
            raise self._source_map.make_error(self._get_offset(), message) from None
        except ValueError as error:
            raise self._source_map.make_error(self._offset, str(error)) from None
        return self._events

    def _get_offset(self) -> int:
        """Return the parser's position in characters. It never moves backwards."""
        byte_offset = max(self._parser.CurrentByteIndex, self._byte_offset)
        self._offset += len(self._bytes[self._byte_offset : byte_offset].decode(errors="ignore"))
        self._byte_offset = byte_offset
        return self._offset

    def _toggle_cdata(self) -> None:
        self._is_in_cdata = not self._is_in_cdata

    def _reject_entity(self, name: str, *_: object) -> NoReturn:
        self._get_offset()
        raise ValueError(f"the entity {name[:40]!r} is not expanded; replace it by its text")

    def _open_scope(self, qualified_name: str, qualified_attributes: dict[str, str]) -> None:
        self._get_offset()
        name, parent = qualified_name.rpartition(":")[2], self._scopes[-1]
        attributes = {key.rpartition(":")[2]: value for key, value in qualified_attributes.items()}
        if "style" in attributes:
            attributes = self._resolve_styles(attributes)
        is_content = (
            parent.is_content
            and (name in _CONTENT_ELEMENTS or name in _HTML_ELEMENTS)
            and attributes.get("ruby") not in _RUBY_ANNOTATIONS
        )
        if len(self._scopes) == 1:
            self._read_root(name, attributes)
        elif not is_content:
            self._scopes.append(_Scope(name))
            self._read_definition(name, attributes)
            return
        self._scopes.append(self._create_scope(name, attributes, parent))
        self._open_content(self._scopes[-1], attributes)

    def _read_root(self, name: str, attributes: Mapping[str, str]) -> None:
        if name != "tt":
            raise ValueError(f"the root element of TTML is 'tt', but this one is {name[:40]!r}")
        self._time_parser = TimeParser(attributes)
        # Apple's lyrics, and discontinuous time codes, do not count from the parent's start.
        self._has_absolute_times = (
            "timing" in attributes or attributes.get("markerMode") == "discontinuous"
        )

    def _resolve_styles(self, attributes: dict[str, str]) -> dict[str, str]:
        resolved: dict[str, str] = {}
        for style_id in attributes["style"].split():
            resolved |= self._styles.get(style_id, {})
        return resolved | attributes

    def _read_definition(self, name: str, attributes: Mapping[str, str]) -> None:
        if name == "style" and "id" in attributes:
            keys = attributes.keys() & {*_STYLE_TAGS, "ruby", "color"}
            self._styles[attributes["id"]] = {key: attributes[key] for key in keys}
        elif name == "agent":
            self._agent_id = attributes.get("id")

    def _create_scope(self, name: str, attributes: Mapping[str, str], parent: _Scope) -> _Scope:
        start_time = parent.children_end_time if parent.is_sequence else parent.start_time
        end_time, is_timed = parent.end_time, not attributes.keys().isdisjoint(_TIME_ATTRIBUTES)
        if is_timed:
            start_time, end_time = self._resolve_times(attributes, start_time)
            end_time = min(end_time, parent.end_time) if start_time < parent.end_time else end_time
        scope = _Scope(
            name,
            is_content=True,
            start_time=start_time,
            end_time=end_time,
            is_timed=is_timed or parent.is_timed,
            is_sequence=attributes.get("timeContainer") == "seq",
            children_end_time=start_time,
            speaker=parent.speaker,
            tags=parent.tags,
            preserves_space=parent.preserves_space,
        )
        if agent_ids := attributes.get("agent", "").split():
            names = (self._agent_names.get(each, "").strip() or each for each in agent_ids)
            scope.speaker = ", ".join(names)
        if "space" in attributes:
            scope.preserves_space = attributes["space"] == "preserve"
        for key, (tag, values) in _STYLE_TAGS.items():
            if key in attributes:
                scope.tags = scope.tags.replace(tag, "") + tag * (attributes[key] in values)
        return scope

    def _resolve_times(
        self, attributes: Mapping[str, str], start_time: float
    ) -> tuple[float, float]:
        """Return the start and end of an element that by default starts at `start_time`."""
        parse_time = self._time_parser.parse_time
        origin = 0.0 if self._has_absolute_times else start_time
        if "begin" in attributes:
            start_time = origin + parse_time(attributes["begin"])
        end_time = origin + parse_time(attributes["end"]) if "end" in attributes else inf
        if "dur" in attributes:
            end_time = min(end_time, start_time + parse_time(attributes["dur"]))
        return start_time, end_time

    def _open_content(self, scope: _Scope, attributes: Mapping[str, str]) -> None:
        if self._paragraph is None:
            if scope.name == "p":
                has_own_end = "end" in attributes or "dur" in attributes
                self._paragraph = _ParagraphBuilder(scope, self._offset, has_own_end=has_own_end)
        elif scope.name in ("br", "p"):
            self._paragraph.add_space(BREAK)
        else:
            self._paragraph.open_span(scope, self._scopes[-2], attributes)

    def _close_scope(self, _: str) -> None:
        scope, parent = self._scopes.pop(), self._scopes[-1]
        if not scope.is_content:
            self._agent_id = None if scope.name in ("name", "agent") else self._agent_id
            return
        end_time = scope.children_end_time if scope.end_time == inf else scope.end_time
        parent.children_end_time = max(parent.children_end_time, end_time)
        if self._paragraph and self._paragraph.scope is scope:
            self._finish_paragraph(self._paragraph)
        elif self._paragraph:
            self._paragraph.close_span(scope, parent)

    def _finish_paragraph(self, paragraph: _ParagraphBuilder) -> None:
        event, self._paragraph = paragraph.build_event(), None
        if paragraph.has_text and not paragraph.is_timed:
            event.start_time = event.end_time = self._events[-1].start_time if self._events else 0.0
            if not self._source_map.time_unit_error:
                error = self._source_map.make_error(paragraph.offset, "this paragraph has no times")
                self._source_map.time_unit_error = str(error)
        self._events.append(event)

    def _add_characters(self, text: str) -> None:
        scope, paragraph = self._scopes[-1], self._paragraph
        if scope.name == "name" and self._agent_id:
            self._agent_names[self._agent_id] = self._agent_names.get(self._agent_id, "") + text
        if not (paragraph and scope.is_content):
            return
        if text == " ":  # The usual text between two timed spans.
            paragraph.add_space(text)
            return
        start = self._get_offset()
        is_reference = self._source[start] == "&" and not self._is_in_cdata
        for run in _TEXT_RUN.finditer(text):
            if run[1]:
                paragraph.add_space(BREAK if scope.preserves_space and "\n" in run[1] else " ")
            elif is_reference:
                end = self._source.index(";", start) + 1
                paragraph.add_text(SourceRange(start, end, text), scope)
            else:
                paragraph.add_text(SourceRange(start + run.start(), start + run.end()), scope)


class _ParagraphBuilder:
    """Builds the event of one `p` element, with its whitespace collapsed."""

    def __init__(self, scope: _Scope, offset: int, *, has_own_end: bool) -> None:
        self.scope, self.offset, self._has_own_end = scope, offset, has_own_end
        self.has_text, self.is_timed = False, scope.is_timed
        self._event = Event(inf, -inf)
        """Its times are the extent of its text."""
        self._fragments = self._event.fragments
        self._follows_space = True
        self._speaker: str | None = None

    def open_span(self, scope: _Scope, parent: _Scope, attributes: Mapping[str, str]) -> None:
        if "begin" in attributes or parent.is_sequence:
            self._fragments.append(Anchor(scope.start_time))
        if "color" in attributes or scope.tags.replace("i", "") != parent.tags.replace("i", ""):
            self._fragments.append(Highlight())
        if self.has_text and scope.tags != parent.tags:
            self._fragments.append(Style(scope.tags))

    def close_span(self, scope: _Scope, parent: _Scope) -> None:
        if self.has_text and scope.tags != parent.tags:
            self._fragments.append(Style(parent.tags))
        if scope.end_time < parent.end_time:
            self._fragments.append(Anchor(scope.end_time))

    def add_space(self, whitespace: str) -> None:
        if whitespace == BREAK or not self._follows_space:
            self._fragments.append(whitespace)
        self._follows_space = True

    def add_text(self, source_range: SourceRange, scope: _Scope) -> None:
        event = self._event
        if not self.has_text:
            event.speaker = scope.speaker
            self._fragments.append(Style(scope.tags))
        elif scope.speaker and scope.speaker != self._speaker:
            self._fragments.append(Voice(scope.speaker))
        self._fragments.append(source_range)
        self._speaker, self.has_text, self._follows_space = scope.speaker, True, False
        if scope.is_timed:
            self.is_timed = True
            event.start_time = min(event.start_time, scope.start_time)
            event.end_time = max(event.end_time, scope.end_time)

    def build_event(self) -> Event:
        """Return the event. It has the times of the `p` if that has an end, else of its text."""
        event = self._event
        if self._has_own_end or event.start_time == inf:
            event.start_time, event.end_time = self.scope.start_time, self.scope.end_time
        event.start_time, event.end_time = max(event.start_time, 0.0), max(event.end_time, 0.0)
        return event
