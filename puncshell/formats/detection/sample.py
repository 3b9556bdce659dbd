"""The start of an input, and the two kinds of pattern that format detection applies to it."""

import os
import re
from collections.abc import Sequence

HEAD_SIZE = 65_536
"""Characters that detection reads."""
MAX_TITLE_LINES = 3
"""Lines other than comments that may precede a format's first record."""
MIN_RECORD_SHARE = 0.8

_MAX_LINES = 200
_MAX_LINE_LENGTH = 500
_COMMENT_PREFIXES = ("#", ";", "//", "% ", "%%", "<!--", "/*")


def is_comment(line: str) -> bool:
    """Return whether `line` starts with the comment prefix of a common format."""
    return line.lstrip().startswith(_COMMENT_PREFIXES)


class Sample:
    """The first lines of an input. Their number and length are bounded, so matching is too."""

    def __init__(self, name: str, head: str, *, is_complete: bool, field: str = "text") -> None:
        """`head` starts the input `name`, and is all of it if `is_complete`.

        `field` is the key of the speech in JSON records.
        """
        self.file_name = os.path.basename(name).lower()
        self.extension = os.path.splitext(self.file_name)[1]
        self.head = head.lstrip()
        self.is_complete = is_complete
        self.field = field
        lines = [line for line in self.head[:HEAD_SIZE].splitlines() if line.strip()]
        is_truncated = not is_complete and not head[:HEAD_SIZE].endswith(("\n", "\r"))
        if is_truncated and len(lines) > 1 and "-->" not in lines[-1]:
            lines.pop()
        self.full_lines = lines[:_MAX_LINES]
        """The non-blank lines, with their indentation."""
        self.lines = [line.strip()[:_MAX_LINE_LENGTH] for line in self.full_lines]
        """The same lines, stripped and truncated."""
        self.rows = [line for line in self.lines if not is_comment(line)]
        """The `lines` that are not comments."""
        self.text = "\n".join(self.lines)

    def contains(self, *substrings: str) -> bool:
        """Return whether `lines` contain any of `substrings`."""
        for substring in substrings:  # noqa: SIM110 - a generator doubles the time of detection.
            if substring in self.text:
                return True
        return False

    def count_lines(self, pattern: str) -> int:
        """Return the number of `lines` whose start matches `pattern`."""
        return sum(1 for line in self.lines if re.match(pattern, line))


def are_records(matches: Sequence[object], min_count: int) -> bool:
    """Return whether most `matches` after a title are true, and at least `min_count` are."""
    for index, match in enumerate(matches[: MAX_TITLE_LINES + 1]):
        if match:
            count = sum(map(bool, matches))
            required_count = max(min_count, MIN_RECORD_SHARE * (len(matches) - index), index)
            return count >= required_count
    return False


class LineSignature:
    """A content test for one line that identifies a format."""

    def __init__(self, pattern: str, hints: tuple[str, ...], *, anywhere: bool = False) -> None:
        """`pattern` is compiled only for a sample that contains one of `hints`.

        The line is among the first after comments and a title, unless `anywhere` is set.
        """
        self.pattern, self.hints, self.anywhere = pattern, hints, anywhere

    def __call__(self, sample: Sample) -> bool:
        if not sample.contains(*self.hints):
            return False
        first_lines = [sample.lines[0], *sample.rows[: MAX_TITLE_LINES + 1]]
        lines = sample.lines if self.anywhere else first_lines
        return any(re.match(self.pattern, line) for line in lines)


class RecordSignature:
    """A content test for a format in which most lines match one pattern."""

    def __init__(self, pattern: str, hints: tuple[str, ...], min_count: int = 1) -> None:
        """`pattern` is compiled only for a sample that contains one of `hints`.

        At least `min_count` lines must match.
        """
        self.pattern, self.hints, self.min_count = pattern, hints, min_count

    def __call__(self, sample: Sample) -> bool:
        if len(sample.rows) < self.min_count or not sample.contains(*self.hints):
            return False
        return are_records([re.match(self.pattern, row) for row in sample.rows], self.min_count)
