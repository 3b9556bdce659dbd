"""The files of a model directory, its configuration and its fingerprint. No heavy imports."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from puncshell.errors import PuncshellError
from puncshell.filesystem import hash_file

FORMAT_VERSION = 1
CONVERSION_VERSION = 3
"""Increment this when the conversion of an adapter or a checkpoint changes its output."""
TASKS = ("punctuate", "shellnouns")
CASES = ["lower", "Capital", "UPPER", "MiXed"]
"""The labels of a case head."""
PIECE_LABELS = ["X", "PAD"]
"""Bert-Punct's labels for a word's unlabelled subwords, and for tokens that belong to no word."""

CONFIG_FILE = "puncshell.json"
TOKENIZER_FILE = "tokenizer.json"
WEIGHTS_FILE = "model.safetensors"
GRAPH_FILE = "model.onnx"
ADAPTER_FILE = "adapter.safetensors"
CARD_FILE = "README.md"
MODEL_FILES = (WEIGHTS_FILE, GRAPH_FILE, ADAPTER_FILE, TOKENIZER_FILE, CARD_FILE, CONFIG_FILE)
TRANSFORMERS_CONFIG_FILE = "config.json"


@dataclass(frozen=True, slots=True)
class ModelConfig:
    """The contents of `puncshell.json`: everything except the weights and the tokenizer."""

    task: str
    heads: dict[str, list[str]]
    """Each head's labels. The tagger's output concatenates the heads in this order."""
    encoder: dict[str, Any]
    """The transformers configuration of the encoder."""
    opening: list[int]
    """Token ids at the start of every window, such as [CLS]."""
    closing: list[int]
    """Token ids at the end of every window, such as [SEP]."""
    edge: list[int]
    """Boundary token ids, inserted where a window reaches the start or the end of its text."""
    window: int = 128
    """The window size in tokens, including the special tokens and the boundary tokens."""
    widths: list[list[int]] | None = None
    """For a pruned encoder, each layer's attention head count and feed-forward size."""
    embedding_bits: int = 8
    """Bits per stored word embedding value: 8, or 4 for a smaller file."""
    lstm: int = 0
    """The hidden size of each direction of the BiLSTM; 0 for no BiLSTM."""
    word_vectors: bool | None = None
    """Whether the encoder's word embeddings are concatenated to its output."""
    crf: bool = False
    """Whether a CRF decodes the first head."""
    piece_labels: bool | None = None
    """Whether the output and the CRF's labels end with PIECE_LABELS, which only training uses."""
    guess_case: bool | None = None
    """Whether each word is tokenised in the case that the vocabulary makes likeliest."""
    language: str | None = None
    """ISO 639-1 code."""
    languages: list[str] | None = None
    """For a multilingual model, whose `language` is None: the codes that it supports."""
    spellings: list[str] = field(default_factory=list)
    """Acronyms and mixed-case forms learned from the data, such as BBC and iPhone."""
    adapter: dict[str, Any] | None = None
    """For a directory that holds only a LoRA adapter: its base model, rank and layers."""
    pools: list[list[int]] | None = None
    """For a converted classifier: per label, the source label indices whose probabilities sum."""
    piece: str | None = None
    """The subword that carries a word's labels: None for the last, or `first`.

    With `both`, the first head reads the last subword, and the other heads read the first.
    """

    @property
    def supported_languages(self) -> list[str] | None:
        """The codes of the languages that the model supports; None if it does not state them."""
        return [self.language] if self.language else self.languages

    @property
    def longest_window(self) -> int:
        """The maximum window size in tokens, less 2 because RoBERTa's position ids start at 2."""
        return int(self.encoder.get("max_position_embeddings", 1 << 20)) - 2

    @property
    def columns(self) -> dict[str, slice]:
        """Each head's slice of the last axis of the tagger's output."""
        columns, start = {}, 0
        for name, labels in self.heads.items():
            columns[name] = slice(start, start + len(labels))
            start += len(labels)
        return columns

    @property
    def extra_labels(self) -> list[str]:
        """Training-only labels, appended to the tagger's output and to the CRF's labels."""
        return PIECE_LABELS if self.piece_labels else []

    @property
    def max_content_tokens(self) -> int:
        """The window size less the special tokens and the boundary tokens."""
        return self.window - len(self.opening) - len(self.closing) - 2 * len(self.edge)

    def add_special_tokens(
        self, tokens: list[int], opens: bool, closes: bool
    ) -> tuple[list[int], int]:
        """Return a window's token ids, and the offset of `tokens` in them.

        `opens` and `closes` say whether `tokens` are at the start and at the end of the text.
        """
        prefix = self.opening + self.edge * opens
        return prefix + tokens + self.edge * closes + self.closing, len(prefix)

    @classmethod
    def read(cls, directory: Path) -> Self:
        """Return the configuration in `directory`.

        Raises PuncshellError if the file is invalid or has an unsupported format version, and
        OSError if it cannot be read.
        """
        path = directory / CONFIG_FILE
        try:
            settings = json.loads(path.read_bytes())
            version = settings.pop("format_version")
            if version != FORMAT_VERSION:
                raise PuncshellError(
                    f"{directory} is a model of format {version}, and this release reads "
                    f"format {FORMAT_VERSION}; upgrade puncshell"
                )
            return cls(**settings)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise PuncshellError(f"{path} is damaged ({error}); copy the model again") from error

    def write(self, directory: Path) -> None:
        """Write the configuration into `directory`, omitting the fields that are None."""
        settings = {"format_version": FORMAT_VERSION, **asdict(self)}
        settings = {name: value for name, value in settings.items() if value is not None}
        text = json.dumps(settings, indent=1, ensure_ascii=False)
        (directory / CONFIG_FILE).write_text(text + "\n", encoding="utf-8")


def hash_files(files: Iterable[Path]) -> str:
    """Return a 16-digit hexadecimal digest of the contents of `files`, in order.

    Returns `unknown` if one is not a regular file, because hashing would consume a pipe.
    """
    combined_hash = hashlib.sha256()
    for path in files:
        if path.exists() and not path.is_file():
            return "unknown"
        combined_hash.update(hash_file(path))
    return combined_hash.hexdigest()[:16]


def compute_fingerprint(directory: Path) -> str:
    """Return a digest of the model in `directory`, independent of its path and its card."""
    files = (directory / name for name in (ADAPTER_FILE, WEIGHTS_FILE, CONFIG_FILE, TOKENIZER_FILE))
    digest = hash_files(filter(Path.exists, files))
    return add_conversion_version(digest) if (directory / ADAPTER_FILE).exists() else digest


def add_conversion_version(source_digest: str) -> str:
    """Return the cache key for the conversion of the model that has `source_digest`."""
    return f"{source_digest}-{CONVERSION_VERSION}"
