"""The manifest of an output directory: the input and settings from which each output was made.

It is SQLite because several processes may share the directory, and any of them may be killed.
"""

import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from puncshell.errors import OutputError, PuncshellError
from puncshell.pipeline.inputs import MANIFEST_NAME
from puncshell.pipeline.permissions import Permissions

_LOCK_TIMEOUT_SECONDS = 600


class ManifestEntry(NamedTuple):
    """The record of one output. The field names are the stored column names."""

    source: bytes
    """The input's path relative to the output directory, so that the two can be moved together."""
    source_digest: bytes
    settings_digest: bytes
    output_digest: bytes


def read_sources(directory: str) -> dict[str, str]:
    """Return the input of each output in the manifest of `directory`, both relative to it.

    Nothing is written. Raises `PuncshellError` if the manifest cannot be read.
    """
    path = Path(directory, MANIFEST_NAME)
    uri = f"{path.absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(uri, timeout=_LOCK_TIMEOUT_SECONDS, uri=True)) as database:
            if not database.execute("SELECT 1 FROM sqlite_master").fetchall():
                return {}
            rows = database.execute("SELECT name, source FROM outputs")
            return {os.fsdecode(name): os.fsdecode(source) for name, source in rows}
    except sqlite3.DatabaseError as error:
        raise PuncshellError(
            f"{path}: {error}, so earlier outputs are read as inputs; move that directory away"
        ) from error


class OutputManifest:
    """Entries by the output's path within `directory`. Database errors raise `OutputError`.

    A missing manifest is created with `mode`.
    """

    def __init__(self, directory: str, mode: int) -> None:
        self._path = os.path.join(directory, MANIFEST_NAME)
        # If this fails, the file exists or SQLite reports the cause.
        with suppress(OSError):
            os.close(os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode))
        try:
            self._database = sqlite3.connect(
                self._path, timeout=_LOCK_TIMEOUT_SECONDS, isolation_level=None
            )
        except sqlite3.DatabaseError as error:
            raise self._create_error(error) from error
        # An fsync would cost more than processing a short file, and a lost entry is harmless.
        self._execute_statement("PRAGMA synchronous = OFF")
        self._execute_statement(
            f"CREATE TABLE IF NOT EXISTS outputs (name PRIMARY KEY, "
            f"{', '.join(ManifestEntry._fields)}) WITHOUT ROWID"
        )

    def get_entry(self, name: str) -> ManifestEntry | None:
        """Return the entry of the output `name`, or None if it has none."""
        rows = self._execute_statement("SELECT * FROM outputs WHERE name = ?", os.fsencode(name))
        return ManifestEntry(*rows[0][1:]) if rows else None

    def put_entry(self, name: str, entry: ManifestEntry) -> None:
        """Store `entry` for the output `name`."""
        self._execute_statement(
            "REPLACE INTO outputs VALUES (?, ?, ?, ?, ?)", os.fsencode(name), *entry
        )

    def restrict_access(self, permissions: Permissions) -> None:
        """Hide the manifest's file names and digests from users whom `permissions` exclude."""
        if permissions.group is not None:
            status = os.stat(self._path)
            allowed_mode = permissions.get_allowed_mode(status.st_gid)
            if status.st_mode & 0o066 & ~allowed_mode:
                os.chmod(self._path, stat.S_IMODE(status.st_mode) & allowed_mode)

    @contextmanager
    def hold_lock(self) -> Iterator[None]:
        """Hold the write lock, which keeps other processes from writing outputs."""
        self._execute_statement("BEGIN IMMEDIATE")
        try:
            yield
            self._execute_statement("COMMIT")
        finally:
            self._database.rollback()

    def close(self) -> None:
        """Close the database."""
        self._database.close()

    def _execute_statement(self, statement: str, *values: bytes) -> list[tuple[bytes, ...]]:
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._create_error(error) from error

    def _create_error(self, error: sqlite3.DatabaseError) -> OutputError:
        remedy = "delete it and run again"
        if isinstance(error, sqlite3.OperationalError):
            remedy = "check the directory's free space and permissions"
        return OutputError(f"{self._path}: {error}; {remedy}")
