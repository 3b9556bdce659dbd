"""Reads plain text in parts of bounded size. Its structure is in its lines, not in markup."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import chain

from puncshell.formats.document import Edit, Part, Token
from puncshell.formats.inline_marks import is_unspaced_sentence_end, match_footnote
from puncshell.formats.limits import (
    LONG_WORD_MESSAGE,
    PART_SIZE,
    count_lines,
    find_long_word,
    make_line_error,
)
from puncshell.formats.options import ReadOptions
from puncshell.formats.scanner import (
    EVENT_CHARACTERS,
    REST_OF_WORD,
    WORD_SPLITTER,
    Scanner,
    ScanResult,
    find_match_end,
)
from puncshell.formats.speaker_labels import MAX_LABEL_LENGTH, match_leading_name
from puncshell.formats.text.headers import Header, is_name, match_inline_timestamp, parse_header
from puncshell.formats.text.lookahead import IncompleteInputError, compile_pattern
from puncshell.formats.text.outline import STRUCTURE_PREFIX, Outline, Structure, StructureKind
from puncshell.formats.text.timing import CueTracker, PartTimeline

_END_MARKS = ".?!"
# A sentence-ending mark is an event only if no space follows it.
_EVENT = rf"[{EVENT_CHARACTERS}{_END_MARKS}¹²³⁰⁴-⁹†‡](?<![{_END_MARKS}](?!\S))"
_ORDINARY_LINE = rf"(?!{STRUCTURE_PREFIX})(?:[^\r\n:]{{{MAX_LABEL_LENGTH}}}|[^\r\n:]++[\r\n])"
_EVENT_IN_PARAGRAPH = (
    rf"{_EVENT}(?<!\S\r(?=\n{_ORDINARY_LINE}))(?!(?:(?<=\S\n)|(?<=\S\r\n)){_ORDINARY_LINE})"
)
"""For speed, it skips a line break before a line that can have no label and no structure."""

_NAME_LOOKAHEAD = 100_000
"""The distance within which a name must recur. It is fixed so that part limits have no effect."""
_BUFFER_LOOKAHEAD = _NAME_LOOKAHEAD + 10_000
"""The number of characters that are buffered after the end of a part."""
_MAX_CUE_LENGTH = 500_000
"""The number of characters that wait for the next header. Longer speech gets a typical rate."""
_MARK_SPACES = {" ", "\N{NO-BREAK SPACE}", "\N{NARROW NO-BREAK SPACE}"}
_TRAILING_PUNCTUATION = ".,;:?!…\"”’')"


class PlainScanner(Scanner):
    """A `Scanner` that also excludes headers, headings, list labels and footnote marks."""

    _event_expression = _EVENT

    def __init__(self, *, lookahead_characters: int, separate: bool = False) -> None:
        """`lookahead_characters` and `separate` are as for `Scanner`."""
        super().__init__(lookahead_characters=lookahead_characters, separate=separate)
        self._line_event_pattern = self._event_pattern
        self._opens_paragraph = True
        self._outline = Outline(has_paragraphs=not separate)
        self.has_pending_boundary = False
        """Whether a timed transcript had a blank line: a boundary, unless a header follows."""
        self.headers: list[tuple[int, Header]] = []
        """The headers and inline timestamps of the last range, each with its offset."""
        self.title_starts: set[int] = set()
        """The starts of the spans of the last range that are titles or notices, not speech."""

    def needs_more_text(self, text: str, position: int) -> bool:
        """Return whether text after the end of `text` could change the line at `position`."""
        try:
            if self._is_line_blank and not text[position].isspace():
                self._outline.match_structure(
                    text, position, opens_paragraph=self._opens_paragraph, is_partial=True
                )
        except IncompleteInputError:
            return True
        return False

    def flush_boundary(self, text: str, position: int) -> ScanResult:
        """Apply the pending boundary, and return it as an empty range at `position`."""
        self._result = ScanResult(text, position, position)
        self._close_passage()
        return self._result

    def _consume_label(self, text: str, position: int) -> int | None:
        if text[position].isspace():
            return None
        if not self._is_line_blank:
            return super()._consume_label(text, position)
        structure = self._outline.match_structure(
            text, position, opens_paragraph=self._opens_paragraph
        )
        if structure is None and self._opens_paragraph:
            self._start_paragraph()
        self._opens_paragraph = self._has_separate_texts
        if structure is None:
            if self._outline.headers.forms:
                self._add_full_name(text[position : position + MAX_LABEL_LENGTH])
            elif not self._has_separate_texts:
                self._event_pattern = compile_pattern(_EVENT_IN_PARAGRAPH)
            return super()._consume_label(text, position)
        if structure.kind is StructureKind.BLOCK and (
            end := super()._consume_label(text, position)
        ):
            return end
        self._outline.record_structure(structure)
        return self._consume_structure(structure, position)

    def _add_full_name(self, line: str) -> None:
        """Register a multi-word name, which in a timed transcript is a label on first use."""
        name = match_leading_name(line)
        if name and " " in name and is_name(name):
            self.labels.add_name(name)

    def _start_paragraph(self) -> None:
        self._outline.is_in_list = False
        if self.has_pending_boundary:
            self._close_passage()

    def _consume_structure(self, structure: Structure, start: int) -> int:
        end, self._event_pattern = structure.end, self._line_event_pattern
        if structure.kind in (StructureKind.CHAPTER, StructureKind.BLOCK):
            self.title_starts.add(start)
        if header := structure.header:
            self.headers.append((start, header))
            self.has_pending_boundary = False
            if header.form == "chat":
                self._close_passage()
            if header.speaker:
                self.labels.add_name(header.speaker)
                self._start_turn(header.speaker, end)
            self.is_at_line_start = not header.speaker
            self._result.detached_starts.add(end)
        elif structure.kind is StructureKind.CHAPTER:
            self._add_span(start, end, 0)
        elif structure.kind is StructureKind.BLOCK:
            self._close_passage()
            self._consume_verbatim(start, end)
        else:
            self._close_passage()
            self._add_span(start, end, 0)
            if structure.item_end:
                self._consume_verbatim(end, structure.item_end)
        self._is_line_blank = False
        return structure.item_end or end

    def _consume_verbatim(self, start: int, end: int) -> None:
        self._result.verbatim_starts.add(start)
        self._add_span(start, end, 0)
        self._close_passage()
        self._opens_paragraph = True

    def _consume_blank_line(self) -> None:
        self._opens_paragraph = True
        if not self._outline.headers.forms:
            self._close_passage()
        elif self._outline.last_word:
            self.has_pending_boundary = self._has_open_passage

    def _consume_annotation(self, text: str, position: int, offset: int) -> int | None:
        is_end_mark = text[offset] in _END_MARKS
        if is_end_mark and is_unspaced_sentence_end(text, position, offset):
            self._consume_marked_words(position, offset + 1)
            self._result.detached_starts.add(offset + 1)
            return offset + 1
        start = offset + is_end_mark
        if start > position and (end := match_footnote(text, start)):
            self._consume_marked_words(position, start)
            self._add_span(start, end, 0)
            return end
        if (offset == position or text[offset - 1].isspace()) and (
            end := match_inline_timestamp(text, offset)
        ):
            self._consume_words(position, offset)
            if self._outline.headers.forms and (
                header := next(parse_header(text[offset:end]), None)
            ):
                self.headers.append((offset, header))
            self._is_line_blank = False
            return end
        return super()._consume_annotation(text, position, offset)

    def _consume_marked_words(self, start: int, end: int) -> None:
        self._consume_words(start, end)
        self._result.fixed_mark_ends.add(end)

    def _consume_words(self, start: int, end: int) -> None:
        was_at_line_start, word_count = self.is_at_line_start, len(self._words)
        super()._consume_words(start, end)
        if len(self._words) > word_count:
            self._outline.last_word = self._words[-1]
            self._outline.speech_line_count += was_at_line_start

    def _close_passage(self) -> None:
        self.has_pending_boundary = False
        super()._close_passage()


class PlainPart:
    """A `Part` that is a range of plain text."""

    def __init__(self, scan_result: ScanResult) -> None:
        self.passages = scan_result.passages
        self.scan_result = scan_result
        self.timeline: PartTimeline | None = None
        """The times that headers give to the words, if the input has any."""
        self._omits_titles = False

    def omit_titles(self) -> PlainPart:
        """Return a copy whose tokens lack the titles and notices of a transcript with headers."""
        part = copy(self)
        part._omits_titles = True
        return part

    def splice_edits(self, edits: Sequence[Edit]) -> str:
        """Return the text of the range with one of `edits` applied to each word."""
        text, position = self.scan_result.text, self.scan_result.start
        words = [edit.text for edit in self._restore_fixed_marks(edits)]
        output: list[str] = []
        word_index = 0
        for start, end, word_count, _, _ in self.scan_result.spans:
            if word_count:
                output += (
                    text[position:start],
                    _replace_words(text[start:end], words[word_index : word_index + word_count]),
                )
                position, word_index = end, word_index + word_count
        return "".join(output) + text[position : self.scan_result.end]

    def iter_tokens(self, edits: Sequence[Edit]) -> Iterable[Token]:
        """Yield the words, with `edits` applied, and the annotations. Only headers give times."""
        located_tokens = self.scan_result.locate_tokens(self._restore_fixed_marks(edits))
        if self.timeline is None:
            return (token for _, _, token in located_tokens)
        located = list(located_tokens)
        times = self.timeline.iter_time_ranges([(start, end) for start, end, _ in located])
        return (
            token._replace(time=time)
            for (start, _, token), time in zip(located, times, strict=True)
            if not (self._omits_titles and self.timeline.is_title(start))
        )

    def _restore_fixed_marks(self, edits: Sequence[Edit]) -> Sequence[Edit]:
        """Undo the edits to a mark that no space follows; without it, two words would merge."""
        if not self.scan_result.fixed_mark_ends:
            return edits
        text, restored, index = self.scan_result.text, list(edits), -1
        for start, end, word_count, _, _ in self.scan_result.spans:
            if word_count and start in self.scan_result.fixed_mark_ends and text[start].isupper():
                next_edit = restored[index + 1]
                restored[index + 1] = next_edit._replace(text=text[start] + next_edit.text[1:])
            index += word_count
            if word_count and end in self.scan_result.fixed_mark_ends:
                restored[index] = _restore_mark(text[start:end].split()[-1], restored[index])
        return restored


def _restore_mark(word: str, edit: Edit) -> Edit:
    """Return `edit` with its own case, but with the trailing punctuation of `word`."""
    stem_length = len(word.rstrip(_TRAILING_PUNCTUATION))
    text = edit.text[:stem_length] + word[stem_length:]
    if text == edit.text:
        return edit
    return Edit(text, word[-1] if word[-1] in ",.?" else "", 1.0, word[-1] in ".?!")


def _replace_words(speech: str, words: list[str]) -> str:
    """Return `speech` with its words replaced by `words`, preserving the whitespace.

    An empty word is a detached mark that was removed. The single space before it is removed too.
    """
    stripped, has_removals = speech.strip(), not all(words)
    if stripped.count(" ") == len(words) - 1 and stripped.isprintable() and not has_removals:
        indent = len(speech) - len(speech.lstrip())  # The words have only single spaces between.
        return speech[:indent] + " ".join(words) + speech[indent + len(stripped) :]
    fields = WORD_SPLITTER.split(speech)
    fields[1::2] = words
    for index in range(2, len(fields) - 1, 2) if has_removals else ():
        if not fields[index + 1] and fields[index] in _MARK_SPACES:
            fields[index] = ""
    return "".join(fields)


class TextBuffer:
    """Holds the text that is not yet in a part, preceded by one character of context."""

    def __init__(self, scanner: PlainScanner) -> None:
        self.scanner = scanner
        self.text = ""
        self.position = 0
        self._line_number = 1

    def append_chunk(self, chunk: str) -> None:
        """Append `chunk`, and discard the text that has been consumed."""
        consumed_length = max(self.position - 1, 0)
        self._line_number += count_lines(self.text, 0, consumed_length)
        self.text = self.text[consumed_length:] + chunk
        self.position -= consumed_length

    def check_word_length(self, stop: int) -> None:
        """Raise `PuncshellError` if a word before `stop` exceeds `MAX_WORD_LENGTH`."""
        if (offset := find_long_word(self.text, self.position, stop)) is not None:
            raise make_line_error(
                self._line_number + count_lines(self.text, 0, offset), LONG_WORD_MESSAGE
            )

    def consume_part(self, stop: int, *, last: bool = False) -> PlainPart:
        """Consume and return the part that ends at `stop`, or after an annotation or label there.

        `last` is true for the final part. Raises as `check_word_length` does.
        """
        stop += self.text[stop - 1 : stop + 1] == "\r\n"
        self.check_word_length(stop)
        self.scanner.headers, self.scanner.title_starts = [], set()
        scan_result = self.scanner.scan_range(self.text, self.position, stop, last=last)
        self.position = scan_result.end
        return PlainPart(scan_result)


def read_text(chunks: Iterable[str], options: ReadOptions) -> Iterator[Part]:
    """Yield `chunks` as parts of about `PART_SIZE` characters.

    Raises `PuncshellError` if a word exceeds `MAX_WORD_LENGTH`.
    """
    scanner = PlainScanner(lookahead_characters=_NAME_LOOKAHEAD, separate=options.lines)
    tracker = CueTracker()
    pending_parts: list[PlainPart] = []
    for part in _split_parts(chunks, TextBuffer(scanner)):
        cue_count = tracker.cue_count
        part.timeline = tracker.add_part(part.scan_result, scanner.headers, scanner.title_starts)
        if part.timeline is None:
            yield part
            continue
        # The times of a part are known once a later header ends its last cue.
        if tracker.cue_count > cue_count or len(pending_parts) * PART_SIZE > _MAX_CUE_LENGTH:
            yield from _finish_times(pending_parts, options)
            pending_parts = []
        pending_parts.append(part)
    yield from _finish_times(pending_parts, options)


def _finish_times(parts: list[PlainPart], options: ReadOptions) -> Iterator[PlainPart]:
    for part in parts:
        if part.timeline:
            part.timeline.fix_rates()
            if options.pauses:
                part.timeline.attach_word_times()
        yield part


def _split_parts(chunks: Iterable[str], buffer: TextBuffer) -> Iterator[PlainPart]:
    for chunk in chain(chunks, [None]):
        buffer.append_chunk(chunk or "")
        limit = len(buffer.text) - (0 if chunk is None else _BUFFER_LOOKAHEAD)
        while buffer.position + PART_SIZE < limit:
            stop = find_match_end(REST_OF_WORD, buffer.text, buffer.position + PART_SIZE)
            if stop >= limit:
                buffer.check_word_length(stop)
                break
            yield buffer.consume_part(stop)
    yield buffer.consume_part(len(buffer.text), last=True)
