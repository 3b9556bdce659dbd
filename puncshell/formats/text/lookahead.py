"""Bounded access to the lines after a position, for rules that depend on the following text."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

MAX_LINE_LENGTH = 4_000
MAX_LINE_COUNT = 24
"""The product of the two limits is within the lookahead that `read_text` buffers."""

compile_pattern: Callable[[str], re.Pattern[str]] = cache(re.compile)
"""Compiles a pattern on first use, so that start-up does not pay for rules that never apply."""

_LINE = re.compile(rf"([^\r\n]{{0,{MAX_LINE_LENGTH}}}+)(\r\n?|\n)?")


class IncompleteInputError(Exception):
    """A rule needs text that a live input has not delivered yet."""


class TextLine(NamedTuple):
    """One line of the text."""

    text: str
    """The line without trailing whitespace."""
    start: int
    next_start: int

    @property
    def end(self) -> int:
        """The offset after the last character that is not whitespace."""
        return self.start + len(self.text)


class Lookahead(NamedTuple):
    """The text from `position`, which is the first non-space character of a line."""

    text: str
    position: int
    is_partial: bool = False
    """Whether more text can follow, so reading to the end raises `IncompleteInputError`."""

    def iter_lines(self) -> Iterator[TextLine]:
        """Yield up to `MAX_LINE_COUNT` lines, stopping after one truncated to `MAX_LINE_LENGTH`.

        Raises `IncompleteInputError` at the end of a partial text.
        """
        start = self.position
        for _ in range(MAX_LINE_COUNT):
            match = _LINE.match(self.text, start)
            if match is None:
                return
            if self.is_partial and match.end() == len(self.text) and match[2] in (None, "\r"):
                raise IncompleteInputError
            if match[0]:
                yield TextLine(match[1].rstrip(), start, match.end())
            if not match[2]:
                return
            start = match.end()

    def read_line(self) -> TextLine:
        """Return the line at `position`, or an empty line at the end of the text."""
        return next(self.iter_lines(), TextLine("", self.position, self.position))

    def skip_line(self, line: TextLine) -> Lookahead:
        """Return the lookahead that starts after `line`."""
        return Lookahead(self.text, line.next_start, self.is_partial)
