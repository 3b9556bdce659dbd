"""Reads punctuated data as words, each with its expected mark and case.

The data is a transcript in any format, or IWSLT-style rows: `token TAB label` on each line, and a
blank line between documents.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise, tee
from pathlib import Path
from typing import BinaryIO, NamedTuple

from puncshell import formats
from puncshell.datasets.files import (
    DataLayout,
    detect_layout,
    get_uncompressed_name,
    open_data_file,
)
from puncshell.errors import PuncshellError
from puncshell.formats.decoding import decode_stream, peek_lines, split_lines
from puncshell.formats.document import LABEL_NAMES, UNKNOWN_TIME, WordTime
from puncshell.formats.limits import make_line_error
from puncshell.inference.language import MAX_SAMPLE_WORDS, detect_language
from puncshell.punctuation.marks import classify_punctuation, is_stop
from puncshell.punctuation.words import Word, WordParser

MAX_DOCUMENT_WORDS = 200_000
"""A longer passage is read as several documents, which bounds memory use."""
MAX_WORDS_PER_MARK = 50
"""A file with more words per mark is unpunctuated. Ordinary text has fewer than ten."""

_CLITICS = {"'s", "n't", "'re", "'m", "'ll", "'ve", "'d"}
_WORD_SEPARATORS = ("—", "--", "…", "...")
_HEADER = re.compile(r"(?i)(?:token|word|text)s?\s+(?:label|tag|punct|mark|class)\w*\s*")
_PUNCTUATOR2_MARKS = {
    token: token[0]
    for token in (
        ",COMMA",
        ".PERIOD",
        "?QUESTIONMARK",
        "!EXCLAMATIONMARK",
        ":COLON",
        ";SEMICOLON",
        "-DASH",
    )
}


class Reference(NamedTuple):
    """One document: its words, the mark after each ("" for none), and whether it has both cases."""

    words: list[Word]
    marks: list[str]
    is_cased: bool
    times: Sequence[WordTime] = ()
    """The time of each word; empty if the data has none."""
    language: str | None = None
    """The language whose conventions the words were parsed with."""

    def slice_words(self, start: int, stop: int | None = None) -> Reference:
        """Return the words from index `start` up to `stop` as a document."""
        indices = slice(start, stop)
        return self._replace(
            words=self.words[indices], marks=self.marks[indices], times=self.times[indices]
        )

    @property
    def keys(self) -> list[str]:
        """The words as a model receives them: in lower case, without marks."""
        return [word.key for word in self.words]

    @property
    def forms(self) -> list[str]:
        """The keys in their original case."""
        return [word.core.replace("’", "'") for word in self.words]


def read_references(
    path: Path,
    parser: WordParser,
    encoding: str | None,
    field: str = "text",
    *,
    detects_language: bool = False,
) -> Iterator[Reference]:
    """Yield the documents of `path`: rows of tokens and mark labels, or any transcript format.

    With `detects_language`, the language of the file's first words replaces that of `parser`,
    unless it cannot be detected. Raises `PuncshellError`, with the path, if the file is malformed
    or has shell-noun tags.
    """
    with open_data_file(path) as file:
        name = get_uncompressed_name(path)
        first_lines, stream = peek_lines(file, encoding)
        layout = detect_layout(first_lines, name)
        if layout is DataLayout.SHELL_TAGS:
            raise PuncshellError("its labels are not marks; for tags, set `task=shellnouns`")
        if layout is DataLayout.TRANSCRIPT:
            options = formats.ReadOptions(encoding=encoding, field=field)
            documents = _read_transcript_tokens(stream, name, options)
            if detects_language:
                sample, documents = tee(documents)
                parser = _detect_parser((word for tokens, _ in sample for word in tokens), parser)
                del sample  # Otherwise `tee` buffers every document.
            yield from filter(
                None, (parse_reference(tokens, parser, times) for tokens, times in documents)
            )
            return
        if detects_language:
            parser = _detect_parser((row[0] for row in map(str.split, first_lines) if row), parser)
        lines: Iterator[tuple[int, str]] = enumerate(
            split_lines(decode_stream(stream, encoding)), 1
        )
        if layout is DataLayout.MARK_SENTENCES:
            # Reading its blank lines as document ends would reveal the sentence boundaries.
            lines = ((line_number, line) for line_number, line in lines if line.strip())
        for words, marks in _read_labelled_rows(lines, parser):
            yield Reference(words, marks, _is_cased(words), language=parser.language)


def _detect_parser(tokens: Iterable[str], default: WordParser) -> WordParser:
    """Return a parser for the language of the first `tokens`, or `default` if it is unknown."""
    language = detect_language(list(islice(tokens, MAX_SAMPLE_WORDS)))
    return default if language in {None, default.language} else WordParser(default.marks, language)


def parse_reference(
    tokens: Sequence[str], parser: WordParser, times: Sequence[WordTime] = ()
) -> Reference | None:
    """Return the document of the punctuated `tokens`, or None if they contain no word.

    A dash or an ellipsis inside a token splits it into two words, as a recogniser would.
    `times` is empty, or has the time of each token.
    """
    words, indices = parser.parse_words(_split_at_separators(" ".join(tokens)))
    if not words:
        return None
    if times:
        counts = [len(_split_at_separators(token)) for token in tokens]
        split_times = [
            time if count == 1 else UNKNOWN_TIME
            for time, count in zip(times, counts, strict=True)
            for _ in range(count)
        ]
        times = [split_times[index] for index in indices]
    marks = [word.mark for word in words]
    cores = {word.core for word in words}
    for index, word in enumerate(words):
        if word.dot or word.has_weak_stop:
            next_word = words[index + 1] if index + 1 < len(words) else None
            marks[index] = _resolve_ambiguous_mark(word, next_word, cores, parser.marks)
    return Reference(words, marks, _is_cased(words), times, parser.language)


def _split_at_separators(text: str) -> list[str]:
    for separator in _WORD_SEPARATORS:
        text = text.replace(separator, f"{separator} ")
    return text.split()


def require_punctuation(references: Iterable[Reference], path: Path) -> Iterator[Reference]:
    """Yield the `references` of `path`, then raise `PuncshellError` if they are unpunctuated.

    Every mark counts, whether or not it is one of the classes being scored.
    """
    word_count = mark_count = 0
    for reference in references:
        word_count += len(reference.words)
        pairs = zip(reference.words, reference.marks, strict=True)
        mark_count += sum(1 for word, mark in pairs if mark or word.has_mark)
        yield reference
    if word_count and (not mark_count or word_count >= MAX_WORDS_PER_MARK * (mark_count + 1)):
        raise PuncshellError(
            f"{path}: {mark_count} marks in {word_count} words, so it is not punctuated; "
            "remove it from the data"
        )


def limit_word_count(references: Iterable[Reference], max_words: int | None) -> Iterator[Reference]:
    """Yield `references`, truncated after `max_words` words in total. None means no limit."""
    remaining_count = max_words or sys.maxsize
    for reference in references:
        yield reference.slice_words(0, remaining_count)
        remaining_count -= len(reference.words)
        if remaining_count <= 0:
            return


def split_references(references: Iterable[Reference]) -> Iterator[Reference]:
    """Yield each sentence of `references` as a separate document."""
    for reference in references:
        ends = (end for end, mark in enumerate(reference.marks[:-1], 1) if is_stop(mark))
        for start, end in pairwise([0, *ends, len(reference.marks)]):
            yield reference.slice_words(start, end)


def _read_labelled_rows(
    numbered_lines: Iterable[tuple[int, str]], parser: WordParser
) -> Iterator[tuple[list[Word], list[str]]]:
    """Yield the words and marks of each document.

    Recognisers do not split clitics, so `it` and `'s` are joined, with the label of the latter.
    """
    marks_by_label = _build_label_table(parser.marks) | {
        written: classify_punctuation(mark, parser.marks)
        for mark, written in parser.written_marks.items()
    }
    words: list[Word] = []
    marks: list[str] = []
    for line_number, line in chain(numbered_lines, [(0, "")]):
        if not line.strip():
            if words:
                yield words, marks
            words, marks = [], []
            continue
        if line_number == 1 and _HEADER.fullmatch(line):
            continue
        token, label = _parse_row(line.rstrip(), line_number, marks_by_label)
        word, mark = parser.parse_token(token), marks_by_label[label]
        if words and token.lower().replace("’", "'") in _CLITICS:
            words[-1], marks[-1] = parser.parse_token(words[-1].token + token), mark
        elif word.core:
            if len(words) == MAX_DOCUMENT_WORDS:
                yield words, marks
                words, marks = [], []
            words.append(word)
            marks.append(mark)
        elif marks:
            marks[-1] = marks[-1] or mark
        if words and not mark and label != LABEL_NAMES[""]:
            words[-1] = replace(words[-1], has_mark=True)  # Its mark is outside `parser.marks`.


def _build_label_table(classes: Sequence[str]) -> dict[str, str]:
    """Map each label, which is a mark's name or the mark itself, to one of `classes`."""
    names = {name: mark for mark, name in LABEL_NAMES.items()}
    literals = {mark: mark for mark in (*LABEL_NAMES, *classes) if mark}
    return {
        label: classify_punctuation(mark, classes) for label, mark in (names | literals).items()
    }


def _parse_row(line: str, line_number: int, marks_by_label: dict[str, str]) -> tuple[str, str]:
    fields = [field.strip() for field in line.split("\t" if "\t" in line else None)]
    if len(fields) != 2 or len(fields[0].split()) > 1:
        raise make_line_error(
            line_number, f"expected a token, a tab and a label, found {line[:60]!r}"
        )
    token, label = fields
    if label not in marks_by_label:
        raise make_line_error(
            line_number, f"unknown label {label[:30]!r}; use one of {' '.join(marks_by_label)}"
        )
    return token, label


def _read_transcript_tokens(
    stream: BinaryIO, name: str, options: formats.ReadOptions
) -> Iterator[tuple[list[str], list[WordTime]]]:
    """Yield the tokens of each document, and their times if all of them have one."""
    tokens: list[str] = []
    times: list[WordTime] = []
    for part in formats.read_parts(stream, name, options):
        for passage in part.passages:
            tokens += [_PUNCTUATOR2_MARKS.get(word, word) for word in passage.words]
            times += passage.times
            if not passage.continues or len(tokens) >= MAX_DOCUMENT_WORDS:
                yield tokens, times if len(times) == len(tokens) else []
                tokens, times = [], []


def _resolve_ambiguous_mark(
    word: Word, next_word: Word | None, cores: set[str], classes: Sequence[str]
) -> str:
    """Return the mark of a word whose dot or ellipsis may or may not end the sentence.

    An abbreviation ends it if `next_word` is capitalised here and is in `cores` in lower case.
    """
    if word.has_mark:
        is_pause = word.has_weak_stop and word.mark == "." and next_word and next_word.needs_capital
        return classify_punctuation(",", classes) if is_pause else word.mark
    ends_sentence = next_word is None or (
        not word.is_title and next_word.core != next_word.key and next_word.key in cores
    )
    return classify_punctuation(".", classes) if ends_sentence else ""


def _is_cased(words: Sequence[Word]) -> bool:
    text = "".join([word.core for word in words])
    return not text.islower() and not text.isupper()
