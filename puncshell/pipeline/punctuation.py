"""Punctuates files: connects the readers, the punctuator and the destination of one run."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from puncshell.errors import ModelError, classify_errors
from puncshell.formats import (
    ReadOptions,
    WriteOptions,
    get_output_suffix,
    get_skip_reason,
    read_parts,
    write_parts,
)
from puncshell.formats.document import Edit, Part, Passage, count_words
from puncshell.models.config import compute_fingerprint
from puncshell.models.resolver import find_multilingual_directory
from puncshell.pipeline.batching import CrossFileBatcher
from puncshell.pipeline.inputs import InputFile
from puncshell.pipeline.outputs import Destination, StdoutDestination
from puncshell.pipeline.runner import FileJob, ModelSettings, Outputs
from puncshell.pipeline.stored_settings import (
    FORCE,
    LANGUAGES_SKIPPED,
    PUNCTUATION,
    READING,
    WRITING,
    serialize_multilingual_model,
)
from puncshell.punctuation.options import Options

if TYPE_CHECKING:
    from puncshell.pipeline.output_directory import OutputDirectory
    from puncshell.punctuation.punctuator import Punctuator
    from puncshell.punctuation.stream_routing import StreamSession

_logger = logging.getLogger(__name__)

type PunctuatorFactory = Callable[..., Punctuator]
"""Takes the arguments of the `Punctuator` constructor."""
type EditedPart = tuple[Part, Sequence[Edit]]


@dataclass
class PunctuationWorker:
    """The `Worker` that punctuates with `options`. It loads the model on first use."""

    model: ModelSettings
    options: Options
    punctuator_factory: PunctuatorFactory | None = None
    """Creates the model; None for `Punctuator`."""
    _input_settings: dict[str, str] = field(default_factory=dict, init=False)

    @cached_property
    def _punctuator(self) -> Punctuator:
        from puncshell.punctuation.punctuator import Punctuator

        return self.model.load_model(self.punctuator_factory or Punctuator)

    @cached_property
    def language_setting(self) -> str:
        """The stored setting of a complete result for an input that has other languages."""
        if not self.model.selects_by_language:
            return LANGUAGES_SKIPPED
        directory = find_multilingual_directory()
        return serialize_multilingual_model(compute_fingerprint(directory) if directory else "")

    def pop_input_setting(self, name: str) -> str | None:
        """Return the stored setting that the languages of the input `name` require, or None."""
        return self._input_settings.pop(name, None)

    def check_language(self, parts: Iterator[Part], name: str) -> Iterator[Part]:
        """Yield the parts of the input `name`, with each passage marked for its language.

        Raises `PuncshellError` if the whole input is in an unsupported language and needs marks.
        """
        for part in parts:
            if not count_words(part):
                yield part
                continue
            for routed_part in self._punctuator.route_parts(
                chain([part], parts), self.options, partial(_log_warning, name), self.model.force
            ):
                self._record_languages(routed_part, name)
                yield routed_part

    def _record_languages(self, part: Part, name: str) -> None:
        from puncshell.punctuation.language_routing import ForeignPassage, RoutedPassage

        for passage in part.passages:
            if isinstance(passage, ForeignPassage) and passage.needs_model:
                self._input_settings[name] = LANGUAGES_SKIPPED
            elif isinstance(passage, ForeignPassage | RoutedPassage):
                self._input_settings.setdefault(name, self.language_setting)

    def count_results(self, part: Part) -> int:
        """Return the number of words in `part`."""
        return count_words(part)

    def get_units(self, part: Part) -> list[Passage]:
        """Return the passages of `part`."""
        return part.passages

    def get_closing_units(self, last: Passage) -> list[Passage]:
        """Return an empty passage that ends `last`, if `last` would continue."""
        return [Passage([])] if last.continues else []

    def process_units(self, units: Iterable[Passage]) -> Iterator[Edit]:
        """Yield one edit for each word of `units`. Raises `ModelError`."""
        with classify_errors(ModelError):
            yield from self._punctuator.edit_passages(units, self.options)

    def open_stream_session(self, name: str) -> StreamSession:
        """Return a new session for the live input `name`. Raises `ModelError`."""
        with classify_errors(ModelError):
            return self._punctuator.open_stream_session(
                self.options, partial(_log_warning, name), self.model.force
            )


def _log_warning(name: str, message: str) -> None:
    _logger.warning("%s: %s", name, message)


@dataclass(frozen=True, kw_only=True)
class PunctuationJob(FileJob):
    """Punctuates files, and writes the results or their diffs."""

    can_edit_in_place = True

    worker: PunctuationWorker
    read_options: ReadOptions
    write_options: WriteOptions
    in_place: bool
    diff: bool
    stream: bool

    def _get_skip_reason(self, path: Path) -> str | None:
        edits_text = self.write_options.output_field is None
        return get_skip_reason(path, self.read_options, speech_only=edits_text)

    def _open_destination(
        self, sources: Sequence[InputFile]
    ) -> AbstractContextManager[Destination]:
        if self.in_place and not self.diff:
            from puncshell.pipeline.in_place import InPlaceDestination

            return nullcontext(InPlaceDestination(self.read_options.encoding))
        if self.diff or self.output_directory is None:
            return nullcontext(StdoutDestination(live=self.stream))
        settings = (
            PUNCTUATION.serialize_options(self.worker.options),
            READING.serialize_options(self.read_options),
            WRITING.serialize_options(self.write_options),
            *([FORCE] if self.worker.model.force else []),
        )
        return self._open_output_directory(
            self.output_directory, sources, self.worker.model.directory, *settings
        )

    def _get_directory_factory(self) -> Callable[..., OutputDirectory]:
        from puncshell.pipeline.routed_output_directory import RoutedOutputDirectory

        return partial(
            RoutedOutputDirectory,
            get_input_setting=self.worker.pop_input_setting,
            get_current_setting=lambda: self.worker.language_setting,
        )

    def _get_output_suffix(self, source: InputFile) -> str | None:
        return self.write_options.format and get_output_suffix(self.write_options.format)

    def _generate_outputs(self, sources: Iterable[InputFile]) -> Outputs:
        for source, edited in self._edit_sources(sources):
            if self.diff:
                from puncshell.pipeline.diff import generate_diff

                yield source, generate_diff(edited, source.name)
            else:
                yield source, write_parts(edited, self.write_options)

    def _edit_sources(
        self, sources: Iterable[InputFile]
    ) -> Iterable[tuple[InputFile, Iterator[EditedPart]]]:
        if not self.stream:
            read_input = partial(read_parts, options=self.read_options)
            return CrossFileBatcher(sources, read_input, self.worker)

        from puncshell.pipeline.streaming import edit_stream

        return ((source, edit_stream(source, self.read_options, self.worker)) for source in sources)
