"""Keeps JSON valid for schemas in which a mark is an item of its own.

An edit appends marks to the word's string and empties the string of a removed mark. This module
rewrites those patches: it moves each appended mark into a new item, deletes emptied items and
renumbers item ids.
"""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from puncshell.formats.asr.json_document import JsonDocument, decode_string
from puncshell.formats.asr.json_fields import compile_getter, find_items
from puncshell.formats.asr.json_schemas import Item
from puncshell.formats.asr.json_segments import Speech
from puncshell.formats.source_map import MARKS, Patch, apply_patches

_Span = tuple[int, int]
_ID = re.compile(r'"id"\s*+:\s*+(\d{1,15})\b')
_ID_LIST = re.compile(r'"items"\s*+:\s*+\[\s*+(\d{1,15}(?:\s*+,\s*+\d{1,15})*+)\s*+\]')


class _ItemChange(NamedTuple):
    """What an edit does to the list of items."""

    added_marks: str = ""
    is_deleted: bool = False


class MarkItemEditor:
    """Rewrites the patches of the `recordings` in `document` whose schema has mark items."""

    def __init__(self, source: str, document: JsonDocument, recordings: Sequence[Speech]) -> None:
        recordings = [speech for speech in recordings if speech.schema.build_mark]
        spans = document.locate_objects() if recordings else {}
        self._editors = [_ItemEditor(source, document, spans, speech) for speech in recordings]

    def move_marks(self, patches: list[Patch]) -> list[Patch]:
        """Return the sorted `patches`, with each appended mark in an item of its own."""
        result: list[Patch] = []
        position = 0
        for editor in self._editors:
            first, last = (bisect_left(patches, (offset,)) for offset in editor.root_span)
            result += patches[position:first] + editor.rewrite_patches(patches[first:last])
            position = last
        return sorted(result + patches[position:])


class _ItemEditor:
    """Builds the patches that insert, delete and renumber the items of one recording."""

    def __init__(
        self, source: str, document: JsonDocument, spans: dict[int, _Span], speech: Speech
    ) -> None:
        """`spans` has the source range of each object. No parsed value is kept."""
        self._source, self._schema = source, speech.schema
        self.root_span = spans[id(speech.root)]
        self._items = sorted(
            (*document.get_string_span(handle), *spans[id(item)])
            for item, handle in _find_word_items(speech)
        )
        """The start and end of each word's string, followed by those of its item."""
        containers = find_items(speech.root, path) if (path := self._schema.id_lists) else []
        self._id_list_spans = [spans[id(each)] for each in containers if isinstance(each, dict)]
        self._patches: list[Patch] = []
        self._added_after: list[int] = []
        """For each new item, the id of the item before it; sorted."""
        self._deleted_ids: list[int] = []

    def rewrite_patches(self, patches: list[Patch]) -> list[Patch]:
        self._patches = []
        changes: dict[int, _ItemChange] = {}
        string_starts = [item[0] for item in self._items]

        def find_item(patch: Patch) -> int | None:
            index = bisect_right(string_starts, patch[0]) - 1
            return index if index >= 0 and patch[1] <= self._items[index][1] else None

        for index, group in groupby(patches, find_item):
            if index is None:
                self._patches += group
            elif change := self._edit_string(self._items[index], group):
                changes[index] = change
        if changes:
            self._edit_items(changes)
        return self._patches

    def _edit_string(self, item: tuple[int, ...], patches: Iterator[Patch]) -> _ItemChange | None:
        """Apply `patches` to the string of `item`, except for the returned change, if any."""
        start, end, item_start, _ = item
        content = apply_patches(self._source, patches, start, end)
        old_text, new_text = decode_string(self._source[start:end]), decode_string(content)
        if old_text and not new_text and self._get_indent(item_start)[1] == ",":
            return _ItemChange(is_deleted=True)
        stem_length = len(new_text.rstrip(MARKS))
        while (
            stem_length < min(len(old_text), len(new_text))
            and old_text[stem_length] == new_text[stem_length]
        ):
            stem_length += 1
        added_marks = new_text[stem_length:]
        self._patches.append((start, end, content[: len(content) - len(added_marks)]))
        return _ItemChange(added_marks) if added_marks else None

    def _edit_items(self, changes: dict[int, _ItemChange]) -> None:
        """Apply `changes`, whose keys are indices of `_items`."""
        id_matches = {
            index: match
            for index, (_, _, start, end) in enumerate(self._items if self._schema.id_lists else ())
            if (match := _ID.search(self._source, start, end))
        }
        # An item that is listed again, as by its channel, counts once.
        by_id = {int(id_matches[i][1]): change for i, change in changes.items() if i in id_matches}
        self._added_after = sorted(key for key, change in by_id.items() if change.added_marks)
        self._deleted_ids = sorted(key for key, change in by_id.items() if change.is_deleted)
        for index, change in changes.items():
            _, _, start, end = self._items[index]
            if change.is_deleted:
                id_matches.pop(index, None)
                self._patches.append((start - len(self._get_indent(start)[0]) - 1, end, ""))
            else:
                self._add_mark_item(start, end, change.added_marks, id_matches.get(index))
        self._patches += [
            (*match.span(1), str(self._get_new_id(int(match[1])))) for match in id_matches.values()
        ]
        for span in self._id_list_spans if by_id else ():
            self._edit_id_list(*span)

    def _get_indent(self, start: int) -> tuple[str, str]:
        """Return the whitespace before offset `start`, and the character before that."""
        position = start
        while self._source[position - 1].isspace():
            position -= 1
        return self._source[position:start], self._source[position - 1]

    def _add_mark_item(
        self, start: int, end: int, marks: str, id_match: re.Match[str] | None
    ) -> None:
        """Insert an item with `marks` after the one at `source[start:end]`."""
        if build_mark := self._schema.build_mark:
            template = self._source[start:end]
            item = build_mark(json.loads(template, parse_int=_parse_integer), marks)
            item |= {"id": self._get_new_id(int(id_match[1])) + 1} if id_match else {}
            text = self._format_item(item, template, self._get_indent(start)[0])
            self._patches.append((end, end, text))

    @staticmethod
    def _format_item(item: Item, template: str, indent: str) -> str:
        """Return a comma and `item`, laid out like `template`, which follows `indent`."""
        if line_break := re.match(r"\{(\r?\n)([ \t]*)", template):
            margin = template[:-1].rpartition("\n")[2]
            margin = margin if margin.isspace() else ""
            text = json.dumps(item, ensure_ascii=False, indent=line_break[2].removeprefix(margin))
            return "," + (indent or " ") + text.replace("\n", line_break[1] + margin)
        space = " " if '": ' in template else ""
        text = json.dumps(item, ensure_ascii=False, separators=("," + space, ":" + space))
        return "," + (indent or space) + text

    def _get_new_id(self, item_id: int) -> int:
        added_count = bisect_left(self._added_after, item_id)
        return item_id + added_count - bisect_left(self._deleted_ids, item_id)

    def _edit_id_list(self, start: int, end: int) -> None:
        if match := _ID_LIST.search(self._source, start, end):
            separator = re.search(r"\s*+,\s*+", match[1])
            old_ids, get_new_id = map(int, match[1].split(",")), self._get_new_id
            ids = [i for old in old_ids for i in range(get_new_id(old), get_new_id(old + 1))]
            text = (separator[0] if separator else ", ").join(map(str, ids))
            self._patches.append((*match.span(1), text))


def _find_word_items(speech: Speech) -> Iterator[tuple[object, str]]:
    """Yield each item of the word levels of `speech`, with the handle of its text."""
    for level in speech.schema.levels:
        get_handle = compile_getter(level.text)
        for item in find_items(speech.root, f"{level.path}.{level.items}") if level.is_word else ():
            if isinstance(handle := get_handle(item), str):
                yield item, handle


def _parse_integer(digits: str) -> float:
    """Parse an integer, as a float if it is longer than `int` accepts."""
    return int(digits) if len(digits) < 100 else float(digits)
