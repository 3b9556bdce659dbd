"""Parses the headers, a time and an optional name, of transcripts copied from other tools.

`parse_header` is the only function that knows their syntax. It parses one line, and reports whether
the line could also be speech; `HeaderMatcher` resolves those cases from the surrounding lines.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from puncshell.formats.speaker_labels import NUMBERED_SPEAKER
from puncshell.formats.text.lookahead import Lookahead, TextLine, compile_pattern
from puncshell.formats.timestamps import parse_timestamp

MAX_HEADER_LENGTH = 200
_MAX_SPEAKER_COUNT = 10_000
_MAX_NAME_WORDS = 8
_HALF_DAY = 43_200

_CLOCK = (
    r"(?:\d{1,2}:\d{1,2}:\d{1,2}[.,]\d{1,3}|\d{1,3}:[0-5]\d(?::[0-5]\d)?(?:[.,:;]\d{1,3})?"
    r"|\d\d(?:;[0-5]\d){3})"
)
_MERIDIEM = r"(?: ?[AP]M\b)?"
_SECONDS = r"\d{1,6}(?:\.\d{1,3}s?|s)"
_ARROW = r" {0,4}(?:--?>|[-–—→]) {0,4}"
_TIME = rf"(?P<start>{_CLOCK}){_MERIDIEM}(?:{_ARROW}(?P<stop>{_CLOCK}){_MERIDIEM})?"
_BRACKETED_TIME = (
    rf"[\[(] {{0,4}}(?P<start>{_CLOCK}|{_SECONDS}(?={_ARROW})|\d{{1,6}}\.\d{{1,3}}s){_MERIDIEM}"
    rf"(?:{_ARROW}(?P<stop>{_CLOCK}|{_SECONDS}){_MERIDIEM})? {{0,4}}[\])]"
)
_TIMECODE_RANGE = rf"\d\d(?:[:;]\d\d){{3}}{_ARROW}"
_NAME = r"(?P<name>[^\s:][^:\t]{0,79}?)"
_DURATION = r"(?:\d{1,2} hours? )?\d{1,2} minutes?(?: \d{1,2} seconds?)?"
_NAME_PARTICLES = "de del della di da dos du van von der den ter la le al el bin ibn y of and &"
_FUNCTION_WORDS = "i we you he she it they at by from until around about before after since the"

_FORMS = {
    "chat": rf"{_TIME}\s+From\s+{_NAME}(?:\s+[Tt]o\s+[^:]{{1,80}}?)?\s*:(?!\S)",
    "bracketed_name": rf"\[(?P<name>.{{1,80}}?)\]\s+{_TIME}$",
    "time_line": rf"{_TIME}$",
    "stamp_name": rf"{_BRACKETED_TIME}\s*(?:[-–—]\s+)?(?!\[){_NAME}:(?!\S)",
    "stamp_name_line": rf"{_BRACKETED_TIME}\s+[-–—]\s+{_NAME}$",
    "stamp": rf"{_BRACKETED_TIME}(?::(?!\S)|(?![.,;?!]))",
    "time_name": rf"{_TIME}\s+(?:[-–—]\s+)?{_NAME}:(?!\S)",
    "time_name_line": rf"{_TIME}\s+(?:[-–—]\s+|(?={NUMBERED_SPEAKER}$)){_NAME}$",
    "time_prefix": rf"{_TIME}(?:\s+[-–—|]|:)?(?=\s)(?!\s+(?i:[ap]\.?m\b|o'clock))",
    "name_stamp": rf"{_NAME}\s*{_BRACKETED_TIME}:(?!\S)",
    "name_colon_stamp": rf"{_NAME}:\s+{_BRACKETED_TIME}",
    "name_stamp_line": rf"{_NAME}\s*{_BRACKETED_TIME}$",
    "name_gap_time": rf"{_NAME}(?:\s{{2,}}|\t){_TIME}$",
    "name_time": rf"{_NAME}(?::|\s[-–—|•·])?\s{_TIME}:?$",
}
"""Tried in order. Zoom writes `chat` and `bracketed_name`, Teams and Otter `name_gap_time`,
YouTube `time_line` and `time_prefix`, Rev `name_stamp`, Descript `stamp_name` and faster-whisper
`stamp`."""
_UNAMBIGUOUS_FORMS = ("chat", "bracketed_name", "stamp", "labelled_time")
_TIME_OF_DAY_FORMS = ("chat", "bracketed_name")
_LEADING_TIME_FORMS = ("stamp_name", "time_name")
_UNDELIMITED_FORMS = ("stamp_name_line", "time_name_line", "name_stamp_line", "name_time")
"""The forms in which no colon or wide gap delimits the name, so it must pass `is_name`."""
_NOTICE = (
    r"(?P<name>.{1,80}?) (?:started|stopped) transcription|Transcribed by (?:https?://)?\S+\.\w+/?"
    r"|Transcription ended after [\d:]+|Meeting ended after [\d:]+(?: \W)?"
    r"|Detected language '\w+' with probability [\d.]+"
)


class Header(NamedTuple):
    """A time at the start of a line, with the speaker's name if there is one."""

    form: str
    """Identifies the syntax."""
    length: int
    """The number of characters before the speech."""
    speaker: str | None
    start_seconds: float
    end_seconds: float | None = None
    is_ambiguous: bool = False
    """Whether the same characters could be speech, such as a time of day."""
    is_time_of_day: bool = False
    """Whether the times count from midnight, and not from the start of the recording."""


def is_name(text: str) -> bool:
    """Return whether `text` is capitalised like a name, ignoring a suffix such as `(she/her)`."""
    if re.fullmatch(NUMBERED_SPEAKER, text):
        return True
    words = re.sub(r"\(.*|\[.*|\S+/\S+", "", text).split()
    if not words or words[0].lower() in _FUNCTION_WORDS.split() or words[0].islower():
        return False
    is_capitalised = all(not word.islower() or word in _NAME_PARTICLES.split() for word in words)
    return is_capitalised and len(words) <= _MAX_NAME_WORDS and text[-1] not in "?!,;"


def match_inline_timestamp(text: str, position: int) -> int | None:
    """Return the end of a timestamp in square brackets at `position`, or None."""
    if text[position] != "[" or not text[position + 1 : position + 2].isdigit():
        return None
    match = compile_pattern(_BRACKETED_TIME).match(text, position)
    return match.end() if match else None


def parse_header(line: str) -> Iterator[Header]:
    """Yield each parse of the start of `line` as a header, most specific first."""
    line = line[:MAX_HEADER_LENGTH] + "…" * (len(line) > MAX_HEADER_LENGTH)
    if not compile_pattern(r"\d[:;]\d|[\[(] *\d+[.s]").search(line):
        return
    if header := _parse_labelled_time(line):
        yield header
    for form, pattern in _FORMS.items():
        if match := compile_pattern(pattern).match(line):
            speaker = " ".join(match.groupdict().get("name", "").split()) or None
            is_time_of_day = _is_time_of_day(form, match)
            parse = _parse_time_of_day if is_time_of_day else _parse_offset
            times = parse(match, "start"), parse(match, "stop") if match["stop"] else None
            is_ambiguous = form not in _UNAMBIGUOUS_FORMS and _is_ambiguous(form, match, speaker)
            yield Header(form, match.end(), speaker, *times, is_ambiguous, is_time_of_day)


def _get_meridiem(match: re.Match[str], group: str) -> str:
    """Return `AM` or `PM` if it follows the time in `group`, and otherwise an empty string."""
    suffix = match.string[match.end(group) : match.end()].removeprefix(" ")
    return suffix[:2] if suffix.startswith(("AM", "PM")) and not suffix[2:3].isalnum() else ""


def _is_time_of_day(form: str, match: re.Match[str]) -> bool:
    has_hours = match["start"].count(":") > 1
    return (has_hours and form in _TIME_OF_DAY_FORMS) or bool(_get_meridiem(match, "start"))


def _parse_offset(match: re.Match[str], group: str) -> float:
    return parse_timestamp(match[group])


def _parse_time_of_day(match: re.Match[str], group: str) -> float:
    """Return the seconds since midnight. Two fields are hours and minutes."""
    seconds = parse_timestamp(match[group]) * (60 if match[group].count(":") == 1 else 1)
    if meridiem := _get_meridiem(match, group):
        return seconds % _HALF_DAY + _HALF_DAY * (meridiem == "PM")
    return seconds


def _is_ambiguous(form: str, match: re.Match[str], speaker: str | None) -> bool:
    if form == "name_stamp_line":
        return True
    if speaker and is_name(speaker) and form != "name_time":
        return False
    if speaker and form in _LEADING_TIME_FORMS:
        return True
    return re.match(r"00?:|\d+[:;]\d+[:;]", match["start"]) is None


def _parse_labelled_time(line: str) -> Header | None:
    """Parse a time that is joined to its screen reader label: `1:011 minute, 1 second`."""
    if match := re.fullmatch(rf"{_DURATION} ?({_CLOCK})", line):
        return Header("labelled_time", len(line), None, parse_timestamp(match[1]))
    if match := re.match(r"(\d{1,2}(?::\d\d){1,2}) ?", line):
        seconds = parse_timestamp(match[1])
        label = _format_duration(seconds)
        if line.startswith(label, match.end()):
            return Header("labelled_time", match.end() + len(label), None, seconds)
    return None


def _format_duration(seconds: float) -> str:
    """Return YouTube's screen reader label for a time."""
    counts = {"hour": seconds // 3600, "minute": seconds // 60 % 60, "second": seconds % 60}
    fields = [f"{count:.0f} {unit}{'s' * (count != 1)}" for unit, count in counts.items() if count]
    return ", ".join(fields) or "0 seconds"


def is_time_line(line: TextLine) -> bool:
    """Return whether `line` holds a time and nothing else."""
    headers = parse_header(line.text)
    return any(not header.speaker and header.length == len(line.text) for header in headers)


def _precedes_speech(lookahead: Lookahead, line: TextLine) -> bool:
    lines = (
        next_line.text for next_line in lookahead.skip_line(line).iter_lines() if next_line.text
    )
    next_text = next(lines, "")
    return bool(next_text) and not re.match(r"[\[(]?\d+:\d\d", next_text)


class HeaderMatcher:
    """Finds the headers of one input. An ambiguous one is accepted only if its form recurs."""

    def __init__(self) -> None:
        self.forms: set[str] = set()
        """The forms seen so far; empty unless the input is a timed transcript."""
        self._speakers: set[str] = set()

    def record_header(self, header: Header) -> None:
        """Remember the form and the speaker of a header that was consumed."""
        self.forms.add(header.form)
        if header.speaker and len(self._speakers) < _MAX_SPEAKER_COUNT:
            self._speakers.add(header.speaker)

    def match_header(
        self, lookahead: Lookahead, line: TextLine, *, expects_speech: bool
    ) -> Header | None:
        """Return the header that starts `line`; its `length` can include the next line.

        `expects_speech` says that the previous line was a header without speech.
        """
        for header in parse_header(line.text):
            if not self._has_plausible_name(header):
                continue
            if header.form in _UNDELIMITED_FORMS and not _precedes_speech(lookahead, line):
                continue
            if header.is_ambiguous and expects_speech and header.form != "time_line":
                continue
            if not header.is_ambiguous or self._is_confirmed(header, lookahead.skip_line(line)):
                is_time_only = header.length == len(line.text) and not header.speaker
                return self._extend_header(header, lookahead, line) if is_time_only else header
        return None

    def match_name_line(self, lookahead: Lookahead, line: TextLine) -> Header | None:
        """Return the header whose name is `line` and whose time is the next line."""
        name, remaining = line.text, lookahead.skip_line(line)
        if name not in self._speakers and (not is_name(name) or name.endswith(".")):
            return None
        time_line = remaining.read_line()
        if not is_time_line(time_line):
            return None
        if "name_line" not in self.forms and all(
            name != other.text for other in remaining.iter_lines()
        ):
            return None
        header = next(parse_header(time_line.text))
        end, next_line = time_line.end, remaining.skip_line(time_line).read_line()
        if re.fullmatch(rf" {_DURATION}", next_line.text.removeprefix(name)):
            end = next_line.end
        return header._replace(form="name_line", length=end - line.start, speaker=name)

    def is_notice(self, line: TextLine) -> bool:
        """Return whether `line` is a message of the transcription tool, such as its footer."""
        match = len(line.text) <= MAX_HEADER_LENGTH and re.fullmatch(_NOTICE, line.text)
        name = match["name"] if match else None
        return bool(match) and (not name or name in self._speakers or is_name(name))

    def _has_plausible_name(self, header: Header) -> bool:
        name = header.speaker
        if not name or header.form in _UNAMBIGUOUS_FORMS or name in self._speakers:
            return True
        if header.form in _LEADING_TIME_FORMS and self.forms and header.form not in self.forms:
            return False  # Earlier times had no names, so this name is a label only if it recurs.
        if header.form in _UNDELIMITED_FORMS:
            return is_name(name) and not name.endswith(".")
        if is_name(name):
            return True
        words = name.lower().split()
        return len(words) <= 4 and not {words[0], words[-1]} & set(_FUNCTION_WORDS.split())

    def _is_confirmed(self, header: Header, remaining: Lookahead) -> bool:
        if header.form in self.forms:
            return True
        lines = (line.text.lstrip() for line in remaining.iter_lines() if line.text)
        return any(
            other.form == header.form and self._has_plausible_name(other)
            for line in islice(lines, 1 if header.form == "time_prefix" else 4)
            for other in islice(parse_header(line), 2)
        )

    def _extend_header(self, header: Header, lookahead: Lookahead, line: TextLine) -> Header:
        """Add the line after a time if it is the time's label, or a name, as in Teams' export."""
        remaining = lookahead.skip_line(line)
        next_line = remaining.read_line()
        extended = header._replace(length=next_line.end - line.start)
        if next_line.text == _format_duration(header.start_seconds):
            return extended
        name = next_line.text
        if not 0 < len(name.split()) <= _MAX_NAME_WORDS:
            return header
        speech = remaining.skip_line(next_line).read_line()
        if not speech.text or is_time_line(speech):
            return header
        if "-->" not in line.text:
            # Premiere Pro puts the name after a range of timecodes.
            is_label = re.fullmatch(NUMBERED_SPEAKER, name) or (
                re.match(_TIMECODE_RANGE, line.text) and is_name(name) and name[-1] != "."
            )
            return extended._replace(speaker=name) if is_label else header
        is_unpadded = re.match(r"\d+:\d:|\d+:\d+:\d\.", line.text) is not None
        is_label = is_name(name) or is_unpadded or "teams" in self.forms
        return extended._replace(form="teams", speaker=name) if is_label else header
