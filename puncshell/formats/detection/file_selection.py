"""Selects the files that a directory run reads. A broken transcript is read, so that it fails."""

import re
from functools import cached_property
from pathlib import Path

from puncshell.errors import PuncshellError
from puncshell.formats.detection.document_signatures import (
    consists_of_words,
    is_markdown_transcript,
)
from puncshell.formats.detection.sample import HEAD_SIZE, Sample
from puncshell.formats.dispatch import identify_input
from puncshell.formats.options import ReadOptions
from puncshell.formats.registry import (
    FORMATS,
    FORMATS_BY_EXTENSION,
    TEXT,
    TEXT_EXTENSION,
)

_JSON_HEAD_SIZE = 16 * HEAD_SIZE
_JSON_FORMATS = ("json", "jsonl")
_JSON_READERS = (*_JSON_FORMATS, "json3", "vosk")
_TABLE_FORMATS = ("csv", "tsv")
_MARKDOWN = "markdown"
_MARKUP_FORMATS = (*_JSON_FORMATS, *_TABLE_FORMATS, _MARKDOWN, "ass", "ttml", "lrc", "textgrid")
_MIN_WORD_LIST_LENGTH = 3
_KALDI_FILE_NAME = "text"
_NO_SPEECH_REASON = "JSON without speech"
_PROJECT_FILE_REASON = "project file"
_PROJECT_FILE_NAME = (
    r"(?:(?i:licen[cs]es?|copying|copyright|readme|changelog|authors|contributors|cmakelists"
    r"|cmakecache|requirements(?:[-_](?:dev|test|docs))?|third.?party.?notices)"
    r"|(?:LICEN[CS]E|COPYING|README)[-_.][\w.-]+|NOTICE|CHANGES|INSTALL|SOURCES|TODO)\.(?i:txt|md|markdown)"
)
_CHAPTER_FILE_NAME = r"(?:.*[._-])?chapters(?:\.[a-z]{2})?\.(?:txt|vtt|srt)"
_SONG_TAG = r"(?im)^\[(?:ar|al): *+[^\]\s]"
"""The artist or album of an LRC file."""
_LABELLED_SPAN = (
    r'(?m)^(?!.*"(?:words|segments)").*?"(?:spans|entities|ents|labels?)": ?\['
    r'(?:\[\d++,|\{[^{}]{0,200}"start(?:_offset)?": ?\d++[,}])'
)
"""An annotation of a record at character offsets, which an edit would shift."""
_LICENCE_TEXT = (
    r"Permission is hereby granted, free|Redistribution and use in source|Apache License\Z"
    r"|GNU [A-Z ]*LICENSE\Z|Mozilla Public License Version|This Font Software is licensed"
)


def get_skip_reason(
    path: Path,
    options: ReadOptions | None = None,
    *,
    include_documents: bool = False,
    speech_only: bool = False,
) -> str | None:
    """Return why a directory run skips `path`, or None if it reads the file.

    A reason is short and shared by many files, so that it can be counted: an extension such as
    `.wav`, a format's title, or a cause such as `JSON without speech`. With `options.format`,
    a `.txt` file is selected by its name alone. Markdown and tables must look like transcripts,
    and lyrics and chapter lists are skipped, unless `include_documents` is set by a command that
    edits nothing. With `speech_only`, set by a command that edits, plain text must consist of
    words, and JSON Lines need evidence of speech, `options.format` or `options.field`.
    """
    name = path.name.lower()
    if name.startswith("."):
        return "hidden file"
    if name.endswith((".info.json", ".live_chat.json")):
        return _NO_SPEECH_REASON
    if not include_documents and re.fullmatch(_CHAPTER_FILE_NAME, name):
        return "chapter list"
    candidate = _Candidate(path, options or ReadOptions(), include_documents, speech_only)
    try:
        if path.suffix.lower() == TEXT_EXTENSION or name == _KALDI_FILE_NAME:
            return candidate.check_text_file()
        return candidate.check_structured_file()
    except OSError, PuncshellError:
        return None  # Reading the file reports the cause.


class _Candidate:
    """One file, with the arguments of `get_skip_reason`. Each check returns a reason or None."""

    def __init__(
        self, path: Path, options: ReadOptions, include_documents: bool, speech_only: bool
    ) -> None:
        self._path, self._options = path, options
        self._includes_documents, self._is_speech_only = include_documents, speech_only

    def check_structured_file(self) -> str | None:
        extension, requested_format = self._path.suffix.lower(), self._options.format
        entry = FORMATS_BY_EXTENSION.get(extension)
        if entry is None or not entry.is_readable:
            return extension or "no extension"
        if entry.name in _JSON_FORMATS and requested_format in (None, *_JSON_READERS):
            return self._check_json(records="jsonl" in (entry.name, requested_format))
        if entry.name in _MARKUP_FORMATS and requested_format not in (None, entry.name):
            return extension  # Reading it as `requested_format` would edit its markup.
        return self._check_document(entry.name)

    def check_text_file(self) -> str | None:
        if re.fullmatch(_PROJECT_FILE_NAME, self._path.name):
            return _PROJECT_FILE_REASON
        if self._options.format:
            return None
        entry = FORMATS[self._identification[0]]
        if not entry.is_readable:
            return entry.title
        if entry.name == TEXT:
            return _check_prose(self._create_sample(), self._is_speech_only)
        if entry.name == "kaldi" and FORMATS["manifest"].is_match(self._create_sample()):
            return FORMATS["manifest"].title
        if entry.name in _JSON_FORMATS:
            return self._check_json(records=False)
        return self._check_document(entry.name)

    @cached_property
    def _identification(self) -> tuple[str, str]:
        """The format name of the file, and the start of its text."""
        with self._path.open("rb") as stream:
            return identify_input(stream, self._path.name, self._options)[:2]

    def _create_sample(self) -> Sample:
        head = self._identification[1]
        return Sample(self._path.name, head, is_complete=len(head) <= HEAD_SIZE)

    def _check_document(self, format_name: str) -> str | None:
        """Check a file in one of the formats that often hold other text than speech."""
        if format_name in _TABLE_FORMATS:
            return _check_table(*self._identification, self._options, self._includes_documents)
        if self._includes_documents or format_name not in (_MARKDOWN, "lrc"):
            return None
        if format_name == "lrc":
            return "song lyrics" if re.search(_SONG_TAG, self._identification[1]) else None
        if re.fullmatch(_PROJECT_FILE_NAME, self._path.name):
            return _PROJECT_FILE_REASON
        is_transcript = is_markdown_transcript(self._create_sample())
        return None if is_transcript else "Markdown that is not a transcript"

    def _check_json(self, *, records: bool) -> str | None:
        from puncshell.formats.asr.json_reader import contains_speech
        from puncshell.formats.detection.record_selection import has_speech_records

        options = self._options
        needs_evidence = not self._includes_documents and options.field == ReadOptions.field
        if records and needs_evidence and re.search(_LABELLED_SPAN, self._identification[1]):
            return "text with annotated offsets"
        with self._path.open("rb") as stream:
            head = stream.read(_JSON_HEAD_SIZE)
        if records and b"{" not in head:
            return None  # It is broken.
        if not contains_speech(head, options, records=records):
            return _NO_SPEECH_REASON
        if self._is_speech_only and needs_evidence and not options.format:
            is_json_lines = self._identification[0] == "jsonl"
            if is_json_lines and not has_speech_records(self._create_sample()):
                return "JSON Lines not known to be speech"
        return None


def _check_table(
    format_name: str, head: str, options: ReadOptions, include_documents: bool
) -> str | None:
    from puncshell.formats.detection.record_selection import is_speech_table

    entry = FORMATS[format_name]
    if format_name not in _TABLE_FORMATS:  # CoNLL, or an empty file.
        return "empty table" if entry.is_readable else entry.title
    if is_speech_table(head, format_name, options.field, include_documents=include_documents):
        return None
    return f"{entry.title} without speech"


def _check_prose(sample: Sample, speech_only: bool) -> str | None:
    if sample.contains("Licen", "LICEN", "licen", "Permission", "Redistribution") and any(
        re.match(_LICENCE_TEXT, line) for line in sample.lines[:10]
    ):
        return _PROJECT_FILE_REASON
    rows = sample.rows
    has_one_word_per_line = len(rows) >= _MIN_WORD_LIST_LENGTH and not any(
        " " in row for row in rows
    )
    # Speech with one word per line repeats its common words; a list does not.
    if has_one_word_per_line and len(set(rows)) >= 0.95 * len(rows):
        return "word list"
    if speech_only and not consists_of_words(sample):
        return FORMATS["technical"].title
    return None
