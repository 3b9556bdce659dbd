"""The shell-noun task: training on whole sentences, which may be partly tagged."""

import json
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from random import Random

from puncshell.datasets.files import TrainingFiles
from puncshell.datasets.shellnouns import (
    POS_TAGS,
    TAGS,
    UNKNOWN_TAG,
    LabelledSentence,
    read_labelled_sentences,
)
from puncshell.errors import PuncshellError
from puncshell.evaluation.evaluator import evaluate_tagger
from puncshell.evaluation.metrics import MetricAccumulator
from puncshell.inference.engine import Engine
from puncshell.inference.windows import LabelRequest, split_into_windows
from puncshell.models.config import ModelConfig
from puncshell.shellnouns.matches import BEGIN
from puncshell.shellnouns.tagger import ShellTagger
from puncshell.shellnouns.tokenizer import normalize_token
from puncshell.training.batches import IGNORE_INDEX, DataSource, Example, SourceSampler
from puncshell.training.recipe import Recipe
from puncshell.training.tasks.base import SubwordEncoder

MIN_SHELL_NOUNS = 10
MAX_VALIDATION_SENTENCES = 5000
"""The limit over all files, divided equally among them."""
BUCKET_STEPS = 16
"""The sentences of this many steps are sorted by length together, which avoids most padding."""
_OFFSET_BYTES = 8


class SentenceStore:
    """Sentences on disk, so that memory is constant: JSON lines and an index of their offsets."""

    def __init__(self, data_path: Path) -> None:
        self._data_path, self._index_path = data_path, data_path.with_suffix(".index")
        for path in self._data_path, self._index_path:
            path.write_bytes(b"")

    def __len__(self) -> int:
        return self._index_path.stat().st_size // _OFFSET_BYTES

    def extend(self, sentences: Iterable[LabelledSentence]) -> None:
        """Append `sentences` to the store."""
        with self._data_path.open("ab") as data_file, self._index_path.open("ab") as index_file:
            for sentence in sentences:
                index_file.write(data_file.tell().to_bytes(_OFFSET_BYTES))
                data_file.write(f"{json.dumps(sentence)}\n".encode())

    def read_sentences(self, indices: Iterable[int]) -> Iterator[LabelledSentence]:
        """Yield the sentence at each of `indices`."""
        with self._data_path.open("rb") as data_file, self._index_path.open("rb") as index_file:
            for index in indices:
                index_file.seek(index * _OFFSET_BYTES)
                data_file.seek(int.from_bytes(index_file.read(_OFFSET_BYTES)))
                yield LabelledSentence(*json.loads(data_file.readline()))


class ShellNounTask:
    """The `Task` for the CoNLL files in `data`, which it stores at `scratch_path`.

    `base` is the config of a puncshell base model, if any. Raises `PuncshellError` if the data has
    too few shell nouns, or has untagged tokens and the model has a CRF.
    """

    tokens_per_word = 1.0
    """Marks and clitics are already separate tokens."""

    def __init__(
        self, data: TrainingFiles, recipe: Recipe, base: ModelConfig | None, scratch_path: Path
    ) -> None:
        self._recipe, self._store = recipe, SentenceStore(scratch_path)
        self.head_weights = (1.0, recipe.pos_weight)
        self._validation_data = [
            sentence
            for path in data.dev
            for sentence in _limit_word_count(
                read_labelled_sentences(path, data.encoding), recipe.dev_words
            )
        ]
        self.sources: list[DataSource] = []
        validation_limit = 0 if data.dev else max(MAX_VALIDATION_SENTENCES // len(data.files), 1)
        for path in data.files:
            self._store.extend(
                self._split_off_validation(
                    read_labelled_sentences(path, data.encoding), validation_limit
                )
            )
            start = self.sources[-1].end if self.sources else 0
            self.sources += [DataSource(path, start, len(self._store))] * (len(self._store) > start)
        tags: Counter[str] = Counter()
        has_pos = bool(base and "pos" in base.heads)
        for sentence in self._iterate_sentences():
            tags.update(sentence.tags)
            has_pos = has_pos or set(sentence.pos) != {UNKNOWN_TAG}
        self._check_tag_counts(
            tags, recipe.crf if recipe.crf is not None else bool(base and base.crf)
        )
        self.heads = {"shell": TAGS} | ({"pos": POS_TAGS} if has_pos and recipe.pos_weight else {})
        self.spellings: list[str] = []
        self.languages: list[str] = []
        self.word_count = tags.total()

    def _split_off_validation(
        self, sentences: Iterable[LabelledSentence], validation_limit: int
    ) -> Iterator[LabelledSentence]:
        """Yield a file's training sentences. Its end is held out, as neighbours are similar."""
        tail: deque[LabelledSentence] = deque()
        for seen_count, sentence in enumerate(sentences, 1):
            tail.append(sentence)
            if len(tail) > min(seen_count // 10, validation_limit):
                yield tail.popleft()
        self._validation_data += tail

    def _iterate_sentences(self) -> Iterator[LabelledSentence]:
        return self._store.read_sentences(range(len(self._store)))

    def _check_tag_counts(self, tags: Counter[str], crf: bool) -> None:
        if tags[BEGIN] < MIN_SHELL_NOUNS and not (self._recipe.teacher and tags):
            raise PuncshellError(
                f"only {tags[BEGIN]} shell nouns to train on; tag at least {MIN_SHELL_NOUNS}"
            )
        if not any(BEGIN in sentence.tags for sentence in self._validation_data):
            raise PuncshellError(
                "the held-out sentences have no shell noun; set `dev` to data with some"
            )
        if crf and tags[UNKNOWN_TAG]:
            raise PuncshellError("a CRF needs every token tagged; replace each ?, or drop crf")

    def count_common_words(self, count: int) -> dict[str, int]:
        """Return the `count` most frequent normalised words, with their frequencies."""
        keys = Counter(
            normalize_token(token)
            for sentence in self._iterate_sentences()
            for token in sentence.tokens
        )
        return dict(keys.most_common(count))

    def make_sampler(
        self, config: ModelConfig, encode_word: SubwordEncoder, step_count: int
    ) -> Callable[[int, Random], list[Example]]:
        """Return a function from a step and a random generator to that step's windows."""
        source_sampler = SourceSampler(self.sources, self._recipe, step_count)
        count = max(self._recipe.batch_tokens * len(self._store) // self.word_count, 1)

        @lru_cache(1)
        def build_bucket(bucket_index: int) -> list[list[LabelledSentence]]:
            indices = source_sampler.draw_indices(
                bucket_index * BUCKET_STEPS, count * BUCKET_STEPS, bucket_index
            ).tolist()
            ordered = sorted(
                self._store.read_sentences(indices), key=lambda sentence: len(sentence.tokens)
            )
            batches = [ordered[start : start + count] for start in range(0, len(ordered), count)]
            Random(bucket_index).shuffle(batches)
            return batches

        def sample_examples(step: int, _: Random) -> list[Example]:
            sentences = build_bucket(step // BUCKET_STEPS)[step % BUCKET_STEPS]
            return [
                window
                for sentence in sentences
                for window in _make_examples(sentence, config, encode_word)
            ]

        return sample_examples

    def evaluate_engine(self, engine: Engine) -> MetricAccumulator:
        """Return the metrics of `engine` on the validation data."""
        return evaluate_tagger(ShellTagger(engine), self._validation_data)


def _limit_word_count(
    sentences: Iterable[LabelledSentence], word_limit: int | None
) -> Iterator[LabelledSentence]:
    seen_count = 0
    for sentence in sentences:
        yield sentence
        seen_count += len(sentence.tokens)
        if word_limit and seen_count >= word_limit:
            return


def _make_examples(
    sentence: LabelledSentence, config: ModelConfig, encode_word: SubwordEncoder
) -> list[Example]:
    keys = list(map(normalize_token, sentence.tokens))
    labels = zip(
        _encode_labels(sentence.tags, TAGS), _encode_labels(sentence.pos, POS_TAGS), strict=True
    )
    examples, start = [], 0
    for ids, positions in split_into_windows(
        LabelRequest(keys, 0, len(keys)), list(map(encode_word, keys)), config
    ):
        rows = [(position, *next(labels)) for position in positions.tolist()]
        examples.append(Example(ids, rows, LabelRequest(keys, start, start + len(positions))))
        start += len(positions)
    return examples


def _encode_labels(labels: list[str], names: list[str]) -> list[int]:
    return [IGNORE_INDEX if label == UNKNOWN_TAG else names.index(label) for label in labels]
