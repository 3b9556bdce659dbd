"""Classifies the lines of plain text that are not speech: headers, headings and list labels."""

import re
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from puncshell.formats.text.headers import Header, HeaderMatcher, is_time_line
from puncshell.formats.text.lookahead import (
    IncompleteInputError,
    Lookahead,
    TextLine,
    compile_pattern,
)

_MAX_TITLE_LENGTH = 100
_MAX_TITLE_WORDS = 14
_MAX_PLAIN_HEADING_WORDS = 7
_MAX_FRAGMENT_WORDS = 20
_MAX_PREAMBLE_LINES = 16

# Two filters let ordinary lines skip the rules, for speed.
STRUCTURE_PREFIX = r"[\W\d_](?<![\"“'])|[A-Za-z]{1,4}+[.)][ \t]|www\."
"""Matches a line that needs the rules although it has no colon and starts no paragraph."""
_LINE_FILTER = rf"{STRUCTURE_PREFIX}|[^\r\n:]{{0,100}}+:(?:[\d/]| [\d\[(])"
_PARAGRAPH_FILTER = (
    rf"{_LINE_FILTER}|[^a-z][^\r\n]{{0,{_MAX_TITLE_LENGTH}}}+(?<![.?!])(?![^\r\n])"
    rf"|[^\r\n]{{1,{_MAX_TITLE_LENGTH}}}+(?:\r\n?|\n)[-=~]{{3}}|[a-z_-]{{1,40}}+\d{{4}}"
)
_LABELLED_SPEECH = r"(?!Chapter )[^\r\n:]{1,60}+: [a-z]"
_HORIZONTAL_RULE = r"([-=_*~#─━═—])(?: ?\1){2,}+"
_STANDALONE = rf"{_HORIZONTAL_RULE}|<?(?:https?://|www\.)\S++|#{{1,6}} .{{1,{_MAX_TITLE_LENGTH}}}"
_ORDINAL = r"(?:\d{1,3}|[A-Za-z]|[ivx]{2,4}|[IVX]{2,4})"
_LIST_LABEL = (
    rf"(?:[-–—*+•◦▪‣●○■·](?: \[[ xX]\])?|\({_ORDINAL}\)|{_ORDINAL}[.)]|\d{{1,2}}(?:\.\d{{1,2}})+\.)"
    r"(?=[ \t]++\S)"
)
_SECTION_NUMBER = (
    rf"(?:(?:Chapter|Part|Section|Appendix|Article|Episode|Lecture) \w++[.:]?"
    rf"|\d{{1,2}}(?:\.\d{{1,2}})*+\.?|{_ORDINAL}[.)])(?:\s++|$)"
)
_CLOSING_PUNCTUATION = "\"”’')]"
_SENTENCE_END = r"[.?!:][\"”’')]*+(?![^\s\[¹²³⁰-⁹])"
_OPEN_ITEM_END = r"(?:[;,:]|[;,] (?:and|or|and/or|but|nor))\Z"
_MINOR_WORDS = "a an the and but or nor for of in on at to by as with from into vs v is de"
_SPEECH_WORDS = (
    "i we you he she it they me us him her them that this there let yes no yeah yep okay ok oh "
    "well so um uh hello hi hey thanks thank please sorry right sure good great bye goodbye "
    "is are was were am do does did don didn have has had will would can could not"
)


class StructureKind(Enum):
    """How the scanner treats a `Structure`."""

    HEADER = auto()
    """Skipped. It is a boundary only if it names another speaker."""
    BLOCK = auto()
    """Text that is kept verbatim, with a boundary on each side."""
    CHAPTER = auto()
    """A title between two captions, which can interrupt a sentence."""
    LIST_ITEM = auto()
    """A label after a boundary."""


class Structure(NamedTuple):
    """The non-speech text at the start of a line, up to the offset `end`."""

    kind: StructureKind
    end: int
    header: Header | None = None
    item_end: int | None = None
    """The end of a finished list item that is not a whole sentence, and so is kept verbatim."""
    is_finished_item: bool = False
    has_next_item: bool = False
    """Whether another item follows this one with no blank line between."""


class Outline:
    """Classifies the lines of one input, in order."""

    def __init__(self, *, has_paragraphs: bool) -> None:
        """`has_paragraphs` is false if each line is an independent text, so none is a heading."""
        self.headers = HeaderMatcher()
        self.last_word = ""
        """The last word of speech since the previous structure. The scanner sets it."""
        self.speech_line_count = 0
        """The number of speech lines since the previous header. The scanner increments it."""
        self.is_in_list = False
        """Whether no paragraph has started since the last list item. The scanner clears it."""
        self._has_paragraphs = has_paragraphs
        self._previous_structure: Structure | None = None
        self._has_speech = self._has_wrapped_captions = self._is_finished_list = False

    def match_structure(
        self, text: str, position: int, *, opens_paragraph: bool, is_partial: bool = False
    ) -> Structure | None:
        """Return the structure at `position`, a line's first non-space character, or None.

        Changes no state. Raises `IncompleteInputError` if `is_partial` and the result depends on
        text that has not arrived.
        """
        line_filter = compile_pattern(_PARAGRAPH_FILTER if opens_paragraph else _LINE_FILTER)
        if not (
            self.headers.forms
            or line_filter.match(text, position)
            or (is_partial and not text[position].islower())
            or (self._previous_structure and not self._has_speech and not self.last_word)
        ):
            return None
        if compile_pattern(_LABELLED_SPEECH).match(text, position) and not (
            compile_pattern(_LIST_LABEL).match(text, position)
        ):
            return None
        lookahead = Lookahead(text, position, is_partial)
        line = self._read_first_line(lookahead)
        return (
            self._match_header(lookahead, line)
            or self._match_block(lookahead, line, opens_paragraph)
            or self._match_list_item(lookahead, line, opens_paragraph)
        )

    def record_structure(self, structure: Structure) -> None:
        """Update the state for a structure that the scanner consumed."""
        if structure.header:
            self._has_wrapped_captions |= bool(self.headers.forms) and self.speech_line_count > 1
            self.headers.record_header(structure.header)
        self.is_in_list = structure.kind is StructureKind.LIST_ITEM
        self._is_finished_list = structure.is_finished_item
        self._has_speech |= bool(self.last_word)
        self._previous_structure, self.last_word, self.speech_line_count = structure, "", 0

    @staticmethod
    def _read_first_line(lookahead: Lookahead) -> TextLine:
        """Return the first line, even if incomplete, provided that it is too long for a title."""
        try:
            return lookahead.read_line()
        except IncompleteInputError:
            line = lookahead._replace(is_partial=False).read_line()
            if len(line.text.split()) <= _MAX_TITLE_WORDS:
                raise
            return line

    def _follows_kind(self, kind: StructureKind) -> bool:
        return self._previous_structure is not None and self._previous_structure.kind is kind

    def _match_header(self, lookahead: Lookahead, line: TextLine) -> Structure | None:
        expects_speech = self._follows_kind(StructureKind.HEADER) and not self.last_word
        header = self.headers.match_header(lookahead, line, expects_speech=expects_speech)
        if header is None and not expects_speech and self._has_paragraphs:
            header = self.headers.match_name_line(lookahead, line)
        return (
            Structure(StructureKind.HEADER, line.start + header.length, header) if header else None
        )

    def _match_block(
        self, lookahead: Lookahead, line: TextLine, opens_paragraph: bool
    ) -> Structure | None:
        block = Structure(StructureKind.BLOCK, line.end)
        if self.headers.is_notice(line):
            return block
        if compile_pattern(_STANDALONE).fullmatch(line.text):
            return block if opens_paragraph or self._ends_paragraph(line) else None
        if not self._has_paragraphs:
            return None
        if self.headers.forms:
            return (
                Structure(StructureKind.CHAPTER, line.end)
                if self._is_chapter(lookahead, line)
                else None
            )
        if opens_paragraph and (self._is_preamble(lookahead) or self._is_heading(lookahead, line)):
            return block
        return None

    def _ends_paragraph(self, line: TextLine) -> bool:
        """Return whether a standalone line is not just the last word of a wrapped sentence."""
        return bool(re.fullmatch(_HORIZONTAL_RULE, line.text)) or self._follows_finished_text()

    def _follows_finished_text(self) -> bool:
        if not self.last_word:
            return self._follows_kind(StructureKind.BLOCK) or self._is_finished_list
        return self.last_word.rstrip(_CLOSING_PUNCTUATION).endswith((".", "?", "!", ":"))

    def _is_chapter(self, lookahead: Lookahead, line: TextLine) -> bool:
        """Return whether `line` is a chapter title.

        YouTube's transcript panel has one line per caption, so a second line before a time is a
        title.
        """
        if not self.speech_line_count or len(line.text.split()) > _MAX_TITLE_WORDS:
            return False
        if re.match(r"Chapter \d+: ", line.text):
            return True
        if self._has_wrapped_captions or self.speech_line_count > 1 or line.text[0].islower():
            return False
        if line.text[-1] in ".,]" or not self.headers.forms & {"time_line", "labelled_time"}:
            return False
        return is_time_line(lookahead.skip_line(line).read_line())

    def _is_preamble(self, lookahead: Lookahead) -> bool:
        """Return whether only metadata, such as a title and a date, precedes the first header."""
        if self._has_speech or self.last_word:
            return False
        for line in islice(lookahead.iter_lines(), _MAX_PREAMBLE_LINES):
            current = lookahead._replace(position=line.start)
            if self.headers.match_header(current, line, expects_speech=False):
                return True
            if line.text and not (self.headers.is_notice(line) or _is_metadata(line.text)):
                return False
        return False

    def _is_heading(self, lookahead: Lookahead, line: TextLine) -> bool:
        if not _is_short_and_unmarked(line.text):
            return False
        remaining = lookahead.skip_line(line)
        next_text = remaining.read_line().text
        if next_text:
            return compile_pattern(_HORIZONTAL_RULE).fullmatch(next_text.lstrip()) is not None
        is_title_case = _is_title_case(line.text)
        if not (is_title_case or _is_plain_heading(line.text)):
            return False
        if is_title_case and self._follows_finished_text():
            return True
        prose = _read_next_prose(remaining)
        return bool(prose) and (is_title_case or _is_punctuated(prose))

    def _match_list_item(
        self, lookahead: Lookahead, line: TextLine, opens_paragraph: bool
    ) -> Structure | None:
        label = compile_pattern(_LIST_LABEL).match(line.text)
        if label is None:
            return None
        lines, next_label = _read_item(lookahead, line, self._has_paragraphs)
        is_expected = (
            self._previous_structure is not None and self._previous_structure.has_next_item
        )
        if not (opens_paragraph or is_expected) and not (
            _are_first_labels(label[0], next_label) and self._can_open_list(lookahead, lines)
        ):
            return None  # A number or a dash that line wrapping moved to the start of a line.
        item = " ".join(item_line.text for item_line in lines)[label.end() :].strip()
        is_finished = self._is_finished_item(item)
        is_sentence = not item[0].islower() and item.rstrip(_CLOSING_PUNCTUATION).endswith(
            (".", "?", "!")
        )
        item_end = lines[-1].end if is_finished and not is_sentence else None
        end = line.start + label.end()
        return Structure(
            StructureKind.LIST_ITEM, end, None, item_end, is_finished, bool(next_label)
        )

    def _can_open_list(self, lookahead: Lookahead, lines: list[TextLine]) -> bool:
        """Return whether the item with these `lines` can start a list inside a paragraph."""
        if self.last_word.endswith(":"):
            return True
        if len(lines) > 1:
            return False
        if lines[0].text[0] not in "-–—" or self._follows_finished_text():
            return True
        # Two dashes can enclose an aside in a wrapped sentence, so it takes a third.
        remaining = islice(lookahead.skip_line(lines[0]).iter_lines(), 2)
        return sum(line.text.lstrip().startswith(lines[0].text[0]) for line in remaining) == 2

    def _is_finished_item(self, item: str) -> bool:
        """Return whether `item` is a fragment that a list in finished prose can have."""
        if re.search(_OPEN_ITEM_END, item[-10:]):
            return True
        if not self._has_paragraphs or not self._follows_finished_text():
            return False
        if self.is_in_list and not self._is_finished_list:
            return False
        return len(item.split()) <= _MAX_FRAGMENT_WORDS or re.search(r"[.,;?!]", item) is not None


def _read_item(lookahead: Lookahead, first: TextLine, can_wrap: bool) -> tuple[list[TextLine], str]:
    """Return the lines of a list item, and the label of an item that follows directly."""
    lines = [first]
    for line in lookahead.skip_line(first).iter_lines() if can_wrap else ():
        if label := compile_pattern(_LIST_LABEL).match(line.text.lstrip()):
            return lines, label[0]
        if (
            not line.text
            or is_time_line(line)
            or (lines[-1].text[-1] in ".?!" and not line.text[0].isspace())
        ):
            break
        lines.append(line)
    return lines, ""


def _are_first_labels(first: str, second: str) -> bool:
    """Return whether the labels can be those of a list's first two items."""
    ordinals = first.strip("().").lower(), second.strip("().").lower()
    is_bullet = not ordinals[0][:1].isalnum() and first[:1] == second[:1]
    return is_bullet or ordinals in (("1", "2"), ("a", "b"), ("i", "ii"), ("q", "a"))


def _is_metadata(text: str) -> bool:
    word_count = len(text.split())
    if text.count(",") * 3 >= word_count > 2:  # Keywords or attendees.
        return True
    is_speech = text[0].islower() and not re.search(r"\d{4}|\.(?:mp[34]|m4a|wav)\Z", text)
    return word_count <= _MAX_TITLE_WORDS and not is_speech and text[-1] not in ".?!"


def _is_short_and_unmarked(text: str) -> bool:
    if len(text) > _MAX_TITLE_LENGTH or len(text.split()) > _MAX_TITLE_WORDS:
        return False
    if text[0] in "[(<{*>♩♪♫♬-–—•" or re.search(r"[.?!]\[", text):
        return False
    return not text.rstrip(_CLOSING_PUNCTUATION).endswith((".", "?", "!", ",", ";", ":", "…"))


def _is_title_case(text: str) -> bool:
    words = text.split()
    if text.isupper() or words[0].islower() or words[-1].islower():
        return False
    if compile_pattern(_SECTION_NUMBER).fullmatch(text):
        return len(words) > 1
    is_capitalised = all(not word.islower() or word in _MINOR_WORDS.split() for word in words)
    return is_capitalised and sum(word[0].isupper() and word != "I" for word in words) > 1


def _is_plain_heading(text: str) -> bool:
    """Return whether `text` is numbered, or is a short phrase without the words of a clause."""
    number = compile_pattern(_SECTION_NUMBER).match(text)
    title = text[number.end() :] if number else text
    if not title[:1].isupper():
        return bool(number) and not title
    words = re.findall(r"\w+", title.lower())
    is_phrase = len(words) <= _MAX_PLAIN_HEADING_WORDS and not set(words) & set(
        _SPEECH_WORDS.split()
    )
    return bool(number) or is_phrase


def _read_next_prose(lookahead: Lookahead) -> str:
    """Return the next paragraph's first lines, skipping further headings."""
    paragraph: list[str] = []
    for line in lookahead.iter_lines():
        if line.text:
            paragraph.append(line.text.lstrip())
            if len(paragraph) > 5 or _is_punctuated(" ".join(paragraph)):
                break
        elif len(paragraph) == 1 and not paragraph[0].islower() and len(paragraph[0]) <= 60:
            paragraph.clear()
        elif paragraph:
            break
    return " ".join(paragraph)


def _is_punctuated(prose: str) -> bool:
    if prose[0].islower() or prose.isupper() or not re.search(r"\w", prose):
        return False
    return compile_pattern(_SENTENCE_END).search(prose) is not None
