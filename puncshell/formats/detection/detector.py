"""Detects the format of an input: by its extension, else by its content."""

import re

from puncshell.formats.detection.document_signatures import is_plain_paragraphs
from puncshell.formats.detection.sample import HEAD_SIZE, Sample
from puncshell.formats.options import ReadOptions
from puncshell.formats.registry import (
    FORMATS,
    FORMATS_BY_EXTENSION,
    INPUT_FORMATS,
    TEXT,
    Format,
    get_format,
)


def detect_format(name: str, head: str, options: ReadOptions, *, is_complete: bool) -> Format:
    """Return the format, readable or not, of the input `name` that starts with `head`.

    `is_complete` says that `head` is the whole input. Raises `PuncshellError` if
    `options.format` is not an input format.
    """
    if options.format:
        return get_format(options.format, INPUT_FORMATS)
    sample = Sample(name, head, is_complete=is_complete, field=options.field)
    entry = (
        FORMATS_BY_EXTENSION.get(sample.file_name)
        or FORMATS_BY_EXTENSION.get(sample.extension)
        or _match_content(sample)
    )
    alternatives = (FORMATS[alternative] for alternative in entry.alternatives.split())
    return next((each for each in alternatives if _is_match(each, sample)), entry)


def _match_content(sample: Sample) -> Format:
    matching = (entry for entry in FORMATS.values() if entry.is_match(sample))
    return next(matching, FORMATS[TEXT])


def _is_match(entry: Format, sample: Sample) -> bool:
    if entry.name == TEXT:
        return is_plain_paragraphs(sample) and _match_content(sample) is entry
    return entry.is_match(sample)


def is_undecided(head: str) -> bool:
    """Return whether `head`, the start of a live input, could still become several formats."""
    words = head.split(maxsplit=8)
    if not words or (len(words) == 1 and not head[-1].isspace()):
        return len(head) < HEAD_SIZE
    if words[0].isdigit() and len(words) < 4 and head.count("\n") < 2 and "\n" in head:
        return True  # Possibly an SRT cue number.
    if words[0][0] in "{[" and re.match(r"\s*+(?:\{\s*+(?:\"|\Z)|\[\s*+(?:\{|\Z))", head):
        return "\n" not in head.strip() and not head.endswith("}\n") and len(head) < HEAD_SIZE
    is_unusual = words[0] in ("LOG", "WARNING") or re.search(r"[\d_;]|\.\w|,\S|^<", words[0])
    return bool(is_unusual) and "\n" not in head.lstrip() and len(words) <= 8
