"""Matches speaker labels: bracketed, numbered or recurring names that start a line or cue."""

from bisect import bisect_right

from puncshell.formats.text.lookahead import compile_pattern

MAX_LABEL_LENGTH = 120
_MAX_NAME_COUNT = 10_000
_ROLES = ("speaker", "spk", "person", "participant", "interviewer", "interviewee", "guest")
NUMBERED_SPEAKER = rf"(?i:{'|'.join(_ROLES)})[ _-]?(?:\d{{1,4}}|[A-Z?]|UNKNOWN)"
_WORD = r"[\w.'’-]{1,25}+"
_NAME = (
    rf"(?=[^\W\d_]){_WORD}(?:(?: {_WORD}){{0,2}},? (?![a-z]){_WORD}| {_WORD})?"
    r"(?: \([\w /,.-]{1,20}+\))?"
)
_LABEL = (
    rf"[\[(](?P<tagged>{NUMBERED_SPEAKER})[\])]:?"
    r"|\[(?P<bracketed>[^\[\]\n\r\x1c-\x1e]{1,60}+)\]:(?!\S)"
    rf"|(?P<numbered>{NUMBERED_SPEAKER}|[A-Za-z]{{1,20}}+[_-]?\d{{1,4}}):(?!\S)"
    rf"|(?P<name>{_NAME}):(?!\S)"
)
_NAME_IN_LINE = (
    r"[\n\r\x1c-\x1e](?:[\d:.,]{4,12}+)?+"
    r"(?:[ \t]|>>|[-–—]|\[[^\[\]\n]{1,60}+\]|\([^()\n]{1,60}+\)){0,20}+"
    rf"({_NAME}):(?!\S)"
)


def match_leading_name(line: str) -> str | None:
    """Return the name before a colon at the start of `line`, or None. It need not be a label."""
    match = compile_pattern(_LABEL).match(line) if ":" in line else None
    return match["name"] if match else None


class SpeakerLabelMatcher:
    """Distinguishes speaker labels from ordinary words that precede a colon."""

    def __init__(self, lookahead_characters: int) -> None:
        """Search up to `lookahead_characters` ahead for the second occurrence of a name."""
        self._lookahead_characters = lookahead_characters
        self._names: set[str] = set()
        self._first_words = set(_ROLES)
        self._indexed_text = ""
        self._offsets_by_name: dict[str, list[int]] = {}

    def match_label(self, text: str, position: int) -> tuple[str, int] | None:
        """Return the speaker and end offset of a label at `position`, a line start, or None."""
        if text[position] not in "[(" and text.find(":", position, position + MAX_LABEL_LENGTH) < 0:
            return None
        match = compile_pattern(_LABEL).match(text, position)
        if match is None or match.lastgroup is None:
            return None
        speaker = match[match.lastgroup]
        if match.lastgroup == "name" and not self._is_recurring(speaker.casefold(), text, position):
            return None
        return speaker, match.end()

    def record_line(self, line: str) -> None:
        """Remember the name that starts `line`, if any, so that its next occurrence is a label."""
        if name := match_leading_name(line):
            self.add_name(name)

    def may_start_label(self, word: str) -> bool:
        """Return whether `word` can be the first word of a multi-word label."""
        return word.casefold() in self._first_words

    def add_name(self, name: str) -> None:
        """Remember a speaker's `name`, so that it is a label from now on."""
        name = name.casefold()
        if len(self._names) < _MAX_NAME_COUNT:
            self._names.add(name)
            if " " in name:
                self._first_words.add(name.split()[0])

    def _is_recurring(self, name: str, text: str, position: int) -> bool:
        """Return whether `name` is known or recurs within the lookahead, and remember it if so."""
        if name not in self._names and self._lookahead_characters:
            offsets = self._index_names(text).get(name, [])
            next_index = bisect_right(offsets, position)
            if (
                next_index < len(offsets)
                and offsets[next_index] - position <= self._lookahead_characters
            ):
                self.add_name(name)
        return name in self._names

    def _index_names(self, text: str) -> dict[str, list[int]]:
        """Return the offsets of each name that starts a line of `text`. The result is cached."""
        if text is not self._indexed_text:
            self._indexed_text, self._offsets_by_name = text, {}
            for match in compile_pattern(_NAME_IN_LINE).finditer(text):
                self._offsets_by_name.setdefault(match[1].casefold(), []).append(match.start(1))
        return self._offsets_by_name
