"""An output directory that mirrors the inputs, and that a later run can resume.

A file is replaced only if the manifest shows that it was made from the same input and has not
changed since. It is written first and recorded second: if the process is killed between the two,
the next run produces the same bytes and records the file.
"""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache

from puncshell.errors import PuncshellError
from puncshell.filesystem import get_file_id, hash_file
from puncshell.formats.compression import compress_blocks, get_uncompressed_name
from puncshell.pipeline.inputs import MANIFEST_NAME, InputFile
from puncshell.pipeline.manifest import ManifestEntry, OutputManifest
from puncshell.pipeline.outputs import encode_utf8, spool_output, stat_regular_file
from puncshell.pipeline.permissions import (
    OutputPermissions,
    Permissions,
    make_directories,
    restrict_to_existing,
)

_logger = logging.getLogger(__name__)

_EMPTY_DIGEST = hashlib.sha256().digest()
_COLLISION_REMEDY = "give each its own `output_dir`, or name a directory that holds both"


class OutputDirectory:
    """Writes the outputs of `sources` to `directory`, which it creates if necessary.

    `get_suffix` returns an output's extension, or None to keep its input's. `settings` serialises
    everything that a result depends on besides its input. `overwrite` allows the replacement of
    files that are edited or are not recorded as outputs. `can_edit_in_place` lets an error
    suggest that mode.
    """

    def __init__(
        self,
        directory: str,
        sources: Sequence[InputFile],
        get_suffix: Callable[[InputFile], str | None],
        *,
        settings: str,
        overwrite: bool,
        can_edit_in_place: bool,
    ) -> None:
        self._directory = directory
        self._get_suffix = get_suffix
        self._settings_digest = hashlib.sha256(settings.encode(errors="backslashreplace")).digest()
        self._overwrite = overwrite
        self._replacement_hint = ", or `in_place`" if can_edit_in_place else ""
        self._sources_by_file_id = {get_file_id(source.path): source for source in sources}
        self._reservations: dict[str, InputFile] = {}
        self._pending_entries: dict[str, ManifestEntry] = {}
        self._get_relative_path = cache(self._compute_relative_path)
        self._permissions = OutputPermissions(directory)
        self._manifest = self._open_manifest(sources)

    def should_process(self, source: InputFile) -> bool:
        """Return whether the output is missing or stale. Raises `PuncshellError` on a collision."""
        stat_regular_file(source)
        name = self._get_output_name(source)
        if self._is_earlier_output(source, name) or not self._reserve_output(source, name):
            return False
        parent, base = os.path.split(source.path)
        relative_source = os.fsencode(os.path.join(self._get_relative_path(parent), base))
        entry = ManifestEntry(relative_source, hash_file(source.path), self._settings_digest, b"")
        if os.path.exists(self._get_output_path(name)) and self._is_up_to_date(name, entry):
            return False
        self._pending_entries[name] = entry
        return True

    def write_output(self, source: InputFile, texts: Iterable[str]) -> None:
        """Write and record the output. Raises `PuncshellError` if a file would be lost."""
        name = self._get_output_name(source)
        entry, path = self._pending_entries.pop(name), self._get_output_path(name)
        blocks = compress_blocks(map(encode_utf8, texts), name)
        with spool_output(blocks) as output, self._manifest.hold_lock():
            permissions = self._permissions.derive_from_input(source.path)
            self._manifest.restrict_access(permissions)
            existing_digest = self._hash_output(name)
            if existing_digest != output.digest:
                self._check_replaceable(name, existing_digest, entry)
                make_directories(os.path.dirname(path), permissions.get_directory_permissions())
                output.replace_file(
                    path,
                    restrict_to_existing(permissions, path) if existing_digest else permissions,
                )
            self._manifest.put_entry(name, entry._replace(output_digest=output.digest))

    def close(self) -> None:
        """Close the manifest."""
        self._manifest.close()

    def _open_manifest(self, sources: Sequence[InputFile]) -> OutputManifest:
        """Give a new directory the widest input permissions, and a new manifest the narrowest."""
        directory_permissions, manifest_mode = [], 0o644
        if not os.path.exists(self._get_output_path(MANIFEST_NAME)):
            for permissions in self._read_permissions(sources):
                directory_permissions.append(permissions.get_directory_permissions())
                manifest_mode &= permissions.get_allowed_mode(group=None)
        widest_permissions = max(
            directory_permissions, key=lambda candidate: candidate.mode, default=Permissions(0o777)
        )
        make_directories(self._directory, widest_permissions)
        return OutputManifest(self._directory, manifest_mode)

    def _read_permissions(self, sources: Sequence[InputFile]) -> Iterator[Permissions]:
        for source in sources:
            with suppress(OSError):  # `should_process` reports the error.
                yield self._permissions.derive_from_input(source.path)

    def _get_output_name(self, source: InputFile) -> str:
        """Return the output's path within the directory. Another format is not compressed."""
        uncompressed = InputFile(get_uncompressed_name(source.path), source.root_directory)
        if (suffix := self._get_suffix(uncompressed)) is None:
            return source.relative_path
        return os.path.splitext(uncompressed.relative_path)[0] + suffix

    def _get_output_path(self, name: str) -> str:
        return os.path.join(self._directory, name)

    def _compute_relative_path(self, input_directory: str) -> str:
        directory = os.path.realpath(input_directory)
        try:
            return os.path.relpath(directory, os.path.realpath(self._directory))
        except ValueError:  # Windows has no relative path between two drives.
            return directory

    def _hash_output(self, name: str) -> bytes | None:
        path = self._get_output_path(name)
        return hash_file(path) if os.path.exists(path) else None

    def _is_earlier_output(self, source: InputFile, name: str) -> bool:
        """Outputs written beside their inputs are found again by the next search."""
        if source.root_directory is None or self._find_input_at(name) != source:
            return False
        return self._manifest.get_entry(name) is not None

    def _find_input_at(self, name: str) -> InputFile | None:
        file = get_file_id(self._get_output_path(name))
        return self._sources_by_file_id.get(file) if file else None

    def _reserve_output(self, source: InputFile, name: str) -> bool:
        """Reserve the output `name` for `source`; return False if `source` is a duplicate."""
        path, replaced_input = self._get_output_path(name), self._find_input_at(name)
        if replaced_input and not self._is_earlier_output(replaced_input, name):
            raise PuncshellError(
                f"its output would replace the input {path}; "
                f"use another `output_dir`{self._replacement_hint}"
            )
        owner = self._reservations.setdefault(name, source)
        if owner is not source and get_file_id(owner.path) != get_file_id(source.path):
            raise PuncshellError(
                f"{path} is already the output of {owner.name}; {_COLLISION_REMEDY}"
            )
        return owner is source

    def _is_up_to_date(self, name: str, entry: ManifestEntry) -> bool:
        existing_digest = self._hash_output(name)
        recorded = self._manifest.get_entry(name) if existing_digest else None
        if recorded is None or recorded._replace(output_digest=b"") != entry:
            return False
        if existing_digest == recorded.output_digest:
            return True
        if self._overwrite or existing_digest == _EMPTY_DIGEST:
            return False
        _logger.warning(
            "%s: kept as you edited it; `overwrite` regenerates it", self._get_output_path(name)
        )
        return True

    def _check_replaceable(
        self, name: str, existing_digest: bytes | None, entry: ManifestEntry
    ) -> None:
        if existing_digest is None:
            return
        path, recorded = self._get_output_path(name), self._manifest.get_entry(name)
        if recorded and recorded.source != entry.source:
            other_source = os.path.realpath(self._get_output_path(os.fsdecode(recorded.source)))
            if os.path.exists(other_source) and recorded.source_digest != entry.source_digest:
                raise PuncshellError(
                    f"{path} is already the output of {other_source}; {_COLLISION_REMEDY}"
                )
        if (
            existing_digest != _EMPTY_DIGEST
            and not self._overwrite
            and (cause := _describe_loss(recorded, existing_digest, entry))
        ):
            raise PuncshellError(f"{path} {cause}; move it away, or set `overwrite`")


def _describe_loss(
    recorded: ManifestEntry | None, existing_digest: bytes, entry: ManifestEntry
) -> str | None:
    """Return why replacing the existing file would lose data, or None if it would not."""
    if recorded is None:
        return "is there already, and is not on record as an output"
    if recorded.output_digest != existing_digest:
        return "has been edited since it was written"
    if recorded.source != entry.source and recorded.source_digest != entry.source_digest:
        return "was made from another input"
    return None
