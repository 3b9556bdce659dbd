"""Finds words, non-speech annotations, speaker labels and boundaries in text without markup.

Every format uses this scanner. Structured formats encode their structure as three control
characters, which Python treats as whitespace. The scanner also detects uppercase transcripts.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from puncshell.formats.document import Edit, Passage, Token
from puncshell.formats.inline_marks import match_annotation
from puncshell.formats.speaker_labels import MAX_LABEL_LENGTH, SpeakerLabelMatcher
from puncshell.formats.text.lookahead import compile_pattern

_UPPER_WORDS_PER_LOWER_WORD = 20
_MIN_UPPER_WORDS = 3
"""The minimum number of uppercase words in an uppercase text that has a lowercase letter."""
_DECISIVE_LOWER_WORDS = 8

VOICE = "\x1c"
"""The control character that marks a speaker named by the format."""
BOUNDARY = "\x1d"
"""The control character that marks the end of an independent text."""
BREAK = "\x1e"
"""The control character that marks the end of a cue or of its line. It is never a boundary."""

MAX_ANNOTATION_LENGTH = 200
ANNOTATION_WORD_LIMITS = {"[": 10, "(": 3, "<": 1, "{": 1}
"""The maximum word count of an annotation, by its opening bracket.

Longer text in parentheses is speech, unless it fills a line of a subtitle.
"""

WORD = re.compile(r"\S+")
WORD_SPLITTER = re.compile(r"(\S+)")
REST_OF_WORD = re.compile(r"\S*")
_SPACE = re.compile(r"\s*")
_INDENT = re.compile(r"[^\S\n\r\x1c-\x1e]*")
EVENT_CHARACTERS = r"\n\r\x1c-\x1e\[(<{>*♩-♬"
"""The contents of a character class: the characters that can end a run of words."""
_MUSIC_NOTES = re.compile(r"[♩-♬]+\ufe0f?")
_TURN_MARKER = re.compile(r">>+|\[SPEAKER_TURN\]")
_DASH = re.compile(r"[-–—](?![-–—\d>])")
_BRACKETED_ANNOTATION = (
    rf"(?:\[[^\[\]\x1d]{{1,{MAX_ANNOTATION_LENGTH}}}+\]|\([^()\x1d]{{1,{MAX_ANNOTATION_LENGTH}}}+\)"
    r"|<[^\s<>]{1,40}+>|\{[^\s{}]{1,40}+\})(?=[^\w\s]{0,8}?(?:[\s\[(<{]|\Z))"
)
BLANK_LINE = re.compile(r"(?:\r\n?+|\n)[^\S\r\n]*+[\r\n]")


class CaseCounter:
    """Decides whether one text is uppercase, tolerating a few lowercase letters."""

    __slots__ = ("_has_lowercase_letter", "_lower_count", "_upper_count", "is_mixed_case")

    def __init__(self) -> None:
        self.is_mixed_case = False
        """Whether the text is known not to be uppercase, so further words need not be counted."""
        self._upper_count = self._lower_count = 0
        self._has_lowercase_letter = False

    @property
    def is_uppercase(self) -> bool:
        """Whether the words counted so far are an uppercase text."""
        required_count = max(
            self._lower_count * _UPPER_WORDS_PER_LOWER_WORD,
            _MIN_UPPER_WORDS if self._has_lowercase_letter else 1,
        )
        return not self.is_mixed_case and self._upper_count >= required_count

    def add_words(self, speech: str, words: list[str]) -> None:
        """Count `words`, which are the words of `speech`."""
        if speech.isupper():
            self._upper_count += sum(map(str.isupper, words))
            return
        if speech == speech.upper():
            return
        self._has_lowercase_letter = True
        for word in words:
            if word.isupper():
                self._upper_count += 1
            elif (word.islower() and word.isalpha()) or _is_ordinary_word(word):
                self._lower_count += 1
                if self._lower_count >= _DECISIVE_LOWER_WORDS and not self.is_uppercase:
                    self.is_mixed_case = True
                    return


def _is_ordinary_word(word: str) -> bool:
    """Return whether `word` has lowercase letters that an uppercase transcript would not have.

    False for `1990s`, `McDONALD`, `example.org` and the label `Ann:`.
    """
    if word.endswith(":") or "." in word.strip(".") or any(map(str.isdigit, word)):
        return False
    upper_count, lower_count = sum(map(str.isupper, word)), sum(map(str.islower, word))
    return lower_count > 0 and (upper_count < 2 or lower_count > upper_count)


class TextSpan(NamedTuple):
    """A range of the text that holds words, or one non-speech annotation."""

    start: int
    end: int
    word_count: int
    """The number of words that take an edit; 0 for an annotation or verbatim text."""
    opens: bool
    """Whether a boundary precedes the span."""
    speaker: str | None


@dataclass(slots=True)
class ScanResult:
    """The passages and spans of `text[start:end]`."""

    text: str
    start: int
    end: int
    passages: list[Passage] = field(default_factory=list)
    spans: list[TextSpan] = field(default_factory=list)
    verbatim_starts: set[int] = field(default_factory=set)
    """The starts of the spans, such as headings, whose words are output but take no edits."""
    detached_starts: set[int] = field(default_factory=set)
    """The offsets where a word starts although no space precedes it."""
    fixed_mark_ends: set[int] = field(default_factory=set)
    """The ends of the spans whose last mark separates them from the next, so it must stay."""

    def locate_tokens(self, edits: Sequence[Edit]) -> Iterator[tuple[int, int, Token]]:
        """Yield the start offset, end offset and token of each word and annotation.

        `edits` has one item for each word of `passages`.
        """
        text, remaining_edits = self.text, iter(edits)
        for start, end, word_count, opens, speaker in self.spans:
            attached = start > 0 and not text[start - 1].isspace() and not text[start].isspace()
            attached = attached and start not in self.detached_starts
            span_edits = remaining_edits
            if start in self.verbatim_starts:
                span_edits = _make_identity_edits(text[start:end].split())
            elif not word_count:
                annotation = " ".join(text[start:end].split())
                yield start, end, Token(annotation, None, opens, attached, speaker)
                continue
            first_word_start = find_match_end(_SPACE, text, start)
            for word, edit in zip(WORD.finditer(text, start, end), span_edits, strict=False):
                is_first = word.start() == first_word_start
                token = Token(edit.text, edit, opens and is_first, attached and is_first, speaker)
                yield word.start(), word.end(), token


def _make_identity_edits(words: list[str]) -> Iterator[Edit]:
    """Yield the edits that leave `words` unchanged."""
    for word, next_word in zip(words, [*words[1:], ""], strict=True):
        mark = word[-1] if word[-1] in ",.?" else ""
        ends_sentence = word[-1] in ".?!" and word[:-1].isalpha() and len(word) > 3
        yield Edit(word, mark, 1.0, not next_word or (ends_sentence and next_word[0].isupper()))


class Scanner:
    """Scans one input in consecutive ranges. The result is independent of the ranges."""

    _event_expression = f"[{EVENT_CHARACTERS}]"

    def __init__(
        self, *, lookahead_characters: int, separate: bool = False, dashes: bool = False
    ) -> None:
        """Create a scanner for one input.

        `lookahead_characters` is the distance within which a name must recur to be a label. With
        `separate`, each line or record is an independent text. With `dashes`, a leading dash starts
        a speaker's turn, as in subtitles.
        """
        self.labels = SpeakerLabelMatcher(lookahead_characters)
        self.is_at_line_start = True
        """Whether the current line has no word yet, so that a label can follow."""
        self._has_separate_texts, self._has_turn_dashes = separate, dashes
        self._event_pattern = compile_pattern(self._event_expression)
        self._is_line_blank = True
        self._line_prefix = ""
        self._speaker: str | None = None
        self._follows_boundary = True
        self._has_open_passage = False
        self._case_counter = CaseCounter()
        self._result = ScanResult("", 0, 0)
        self._words: list[str] = []
        self._classified_count = 0
        """The number of passages in the result whose `is_uppercase` is final."""
        self._newline_ends_text = False

    def scan_range(
        self,
        text: str,
        start: int,
        stop: int,
        *,
        last: bool,
        voices: Mapping[int, str] | None = None,
    ) -> ScanResult:
        """Return the scan of `text[start:stop]`, extended over an annotation or label at `stop`.

        `last` is true for the final range. Structured formats pass `voices`, which maps the offset
        of each `VOICE` to its speaker.
        """
        self._result = result = ScanResult(text, start, stop)
        self._classified_count = 0
        self._newline_ends_text = self._has_separate_texts and voices is None
        position = start
        while position < result.end:
            position = self._scan_next(text, position, voices or {})
            if position > result.end:
                result.end = find_match_end(REST_OF_WORD, text, position)
        if self._words or last or not result.passages:
            result.passages.append(Passage(self._words, continues=not last))
            self._words = []
        self._classify_case()
        return result

    def _scan_next(self, text: str, position: int, voices: Mapping[int, str]) -> int:
        """Consume the words up to the next non-word, and that non-word. Return the end offset."""
        stop = self._result.end
        if self.is_at_line_start:
            position = find_match_end(_INDENT, text, position, stop)
            if position < stop and (end := self._consume_label(text, position)):
                return end
        for event in self._event_pattern.finditer(text, position, stop):
            offset = event.start()
            if text[offset].isspace():
                self._consume_words(position, offset)
                return self._consume_line_end(text, offset, voices)
            if end := self._consume_annotation(text, position, offset):
                return end
        self._consume_words(position, stop)
        return stop

    def _consume_label(self, text: str, position: int) -> int | None:
        if self._has_turn_dashes and self._is_line_blank and (dash := _DASH.match(text, position)):
            return self._start_turn(None, dash.end())
        label = self.labels.match_label(text, position)
        if label is None:
            return None
        self.is_at_line_start = False
        return self._start_turn(*label)

    def _start_turn(self, speaker: str | None, end: int) -> int:
        if speaker is None or speaker.casefold() != (self._speaker or "").casefold():
            self._close_passage()
            self._speaker = speaker
        self._is_line_blank = False
        return end

    def _consume_line_end(self, text: str, offset: int, voices: Mapping[int, str]) -> int:
        character = text[offset]
        if character == "\n" and text[offset - 1 : offset] == "\r":
            return offset + 1
        is_newline = character in "\r\n"
        if offset in voices:
            self._start_turn(voices[offset], offset)
        elif character == BOUNDARY or (is_newline and self._newline_ends_text):
            self._end_text()
        elif is_newline and self._is_line_blank:
            self._consume_blank_line()
        if ":" in self._line_prefix:
            self.labels.record_line(self._line_prefix)
        self._line_prefix = ""
        self._is_line_blank = is_newline or not self._precedes_newline(text, offset)
        self.is_at_line_start = True
        return offset + 1

    def _consume_blank_line(self) -> None:
        self._close_passage()

    @staticmethod
    def _precedes_newline(text: str, offset: int) -> bool:
        """Return whether a newline follows `offset`. At a cue's start, it is not a blank line."""
        return text[offset + 1 : offset + 2] in ("\n", "\r")

    def _consume_annotation(self, text: str, position: int, offset: int) -> int | None:
        """Consume an annotation or turn marker at `offset` and the words before it.

        Returns the end offset, or None if there is neither at `offset`.
        """
        end = find_match_end(_MUSIC_NOTES, text, offset)
        if end == offset and (offset == position or text[offset - 1].isspace()):
            if turn := _TURN_MARKER.match(text, offset):
                self._consume_words(position, offset)
                return self._start_turn(None, turn.end())
            end = self._match_annotation(text, offset) or offset
        if end == offset:
            return None
        self._consume_words(position, offset)
        self._add_span(offset, end, 0)
        return end

    def _match_annotation(self, text: str, offset: int) -> int | None:
        if text[offset] == "*":
            return match_annotation(text, offset)
        match = compile_pattern(_BRACKETED_ANNOTATION).match(text, offset)
        if match is None or BLANK_LINE.search(match[0]):
            return None
        if self._newline_ends_text and len(match[0].splitlines()) > 1:
            return None
        next_character = text[match.end() : match.end() + 1]
        fills_line = self._is_line_blank and next_character in (BREAK, BOUNDARY)
        bracket = "[" if fills_line and self._has_turn_dashes else text[offset]
        return match.end() if len(match[0].split()) <= ANNOTATION_WORD_LIMITS[bracket] else None

    def _consume_words(self, start: int, end: int) -> None:
        speech = self._result.text[start:end]
        words = speech.split()
        if self._line_prefix or (words and self.is_at_line_start):
            self._line_prefix += speech[: MAX_LABEL_LENGTH - len(self._line_prefix)]
        if not words:
            return
        self._words += words
        self._add_span(start, end, len(words))
        self.is_at_line_start, self._has_open_passage = False, True
        if not self._case_counter.is_mixed_case:
            self._case_counter.add_words(speech, words)

    def _add_span(self, start: int, end: int, word_count: int) -> None:
        self._result.spans.append(
            TextSpan(start, end, word_count, self._follows_boundary, self._speaker)
        )
        self._follows_boundary = self._is_line_blank = False

    def _close_passage(self) -> None:
        if self._has_open_passage:
            self._result.passages.append(Passage(self._words))
            self._words = []
        self._follows_boundary, self._has_open_passage = True, False

    def _end_text(self) -> None:
        self._close_passage()
        self._speaker = None
        if self._has_separate_texts:
            self._classify_case()
            self._case_counter = CaseCounter()

    def _classify_case(self) -> None:
        passages = self._result.passages
        if self._case_counter.is_uppercase:
            for passage in passages[self._classified_count :]:
                passage.is_uppercase = True
        self._classified_count = len(passages)


def find_match_end(pattern: re.Pattern[str], text: str, start: int, stop: int | None = None) -> int:
    """Return the end of the match of `pattern` at `start`, up to `stop`; `start` if none."""
    match = pattern.match(text, start, len(text) if stop is None else stop)
    return match.end() if match else start
