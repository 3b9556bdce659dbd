"""Converts a model's probabilities to edits, under the rules that preserve existing punctuation."""

from collections.abc import Sequence
from itertools import compress, count, repeat
from operator import add, mul, or_
from typing import NamedTuple

import numpy as np

from puncshell.caching import cache_results
from puncshell.errors import PuncshellError
from puncshell.formats.document import Edit, WordTime
from puncshell.inference.viterbi import Scores
from puncshell.models.config import ModelConfig
from puncshell.punctuation.case import CAPITAL, LOWER
from puncshell.punctuation.editable_spans import (
    MAX_UNMARKED_WORDS,
    compute_editable_mask,
    expand_to_sentences,
    is_sentence_end,
    weaken_inner_stops,
)
from puncshell.punctuation.marks import is_stop
from puncshell.punctuation.missing_marks import (
    compute_case_evidence,
    compute_mark_evidence,
    compute_run_mask,
)
from puncshell.punctuation.options import Options
from puncshell.punctuation.pauses import compute_log_odds_offsets
from puncshell.punctuation.words import Word, WordParser

MAX_CAPITAL_WEIGHT = 30.0
"""The maximum factor by which a capital in the input multiplies the odds of a stop before it.
It is bounded because captions often start each cue with a capital."""
PAUSE_WEIGHT = 4.0
"""The factor by which an idle timeout after a streamed word multiplies the odds of a stop."""
FINAL_PAUSE_WEIGHT = 30.0
"""The same factor when the mark must be selected before the next word arrives."""


class ParsedChunk(NamedTuple):
    """The words of a chunk: `words[start:stop]` are edited, and the others are context."""

    words: list[Word]
    start: int
    stop: int
    starts_passage: bool
    ends_passage: bool
    is_uncased: bool
    """The input's case was discarded, so the model sets the case of every word."""
    uppercase_runs: Sequence[range] = ()
    """Index ranges of `words` that were uppercase. Their sentences are editable."""
    has_pause: bool = False
    """The input was idle after `words[start]`."""
    times: Sequence[WordTime] = ()
    """The time of each of `words`; empty if the input has none."""


class LabelDecoder:
    """Decodes consecutive chunks. Its state describes the end of the previous chunk.

    A mark label is an index into the model's marks; label 0 is no mark. The constructor raises
    `PuncshellError` if `options.marks` has a mark that the model lacks.
    """

    def __init__(self, config: ModelConfig, options: Options, parser: WordParser) -> None:
        self._parser = parser
        self._marks = config.heads["mark"]
        self._columns = config.columns
        self._spellings = {spelling.lower(): spelling for spelling in config.spellings}
        self._restores_case, self._replaces_marks = options.case, options.replace
        allowed_marks = parser.parse_allowed_marks(options.marks)
        self._projection = _build_mark_projection(self._marks, allowed_marks)
        self._is_stop = [is_stop(mark) for mark in self._marks]
        self._allowed_labels = [
            label for label in range(1, len(self._marks)) if self._projection[label, label]
        ]
        self._stop_labels = [label for label in self._allowed_labels if self._is_stop[label]]
        self._recase_token = cache_results(self._recase_uncached, 1 << 14)
        self._reset_state()

    def decode_chunk(self, chunk: ParsedChunk, scores: Scores) -> list[Edit]:
        """Return one edit for each of `chunk.words[chunk.start : chunk.stop]`.

        `scores` has a row for each of those words, and one for the next word if it exists.
        """
        if chunk.start == chunk.stop:
            return []
        if chunk.starts_passage and chunk.start == 0:
            self._reset_state()
        mark_scores = scores[:, self._columns["mark"]]
        words = chunk.words[chunk.start : chunk.stop]
        marked_indices = [index for index, word in enumerate(words) if word.has_mark or word.dot]
        if self._restores_case and not chunk.is_uncased:
            chunk = self._weaken_inner_stops(chunk, mark_scores, marked_indices)
        case_scores = self._get_case_scores(chunk, scores)
        cases: list[int] = case_scores.argmax(1).tolist()
        capital_weights = _compute_capital_weights(chunk, case_scores, cases)
        unfinished = editable = self._compute_editable_mask(chunk)
        self._previous_editable = unfinished[-1]
        if all(unfinished):
            self._run_evidence = 0.0
        else:
            lacks_marks = self._find_missing_marks(chunk, mark_scores, case_scores, capital_weights)
            editable = list(map(or_, unfinished, lacks_marks, strict=True))
        probabilities = self._compute_probabilities(chunk, mark_scores, capital_weights)
        labels = self._select_labels(chunk, probabilities, editable, marked_indices)
        for index in marked_indices if editable is not unfinished else ():
            # A weak stop in a finished sentence stays weak, since the next run may not be editable.
            word = chunk.words[chunk.start + index]
            if word.has_weak_stop and editable[index] and not unfinished[index]:
                labels[index] = 0
        return self._build_edits(chunk, labels, probabilities, cases, editable, marked_indices)

    def _reset_state(self) -> None:
        self._previous_editable = False
        self._at_sentence_start = True
        self._unmarked_count = 0
        self._run_evidence = 0.0
        self._next_case_scores: Scores | None = None

    def _get_case_scores(self, chunk: ParsedChunk, scores: Scores) -> Scores:
        """Return the case probabilities in `scores`; lowercase if the model has no case head.

        The first word keeps those that it had in the previous chunk. Otherwise, a second run could
        take a capital that this chunk adds as evidence for a stop in that one.
        """
        if "case" not in self._columns:
            return np.ones((len(scores), 1), np.float32)
        case_scores = scores[:, self._columns["case"]].copy()
        if self._next_case_scores is not None:
            case_scores[0] = self._next_case_scores
        self._next_case_scores = case_scores[-1] if chunk.stop < len(chunk.words) else None
        return case_scores

    def _find_missing_marks(
        self,
        chunk: ParsedChunk,
        mark_scores: Scores,
        case_scores: Scores,
        capital_weights: dict[int, float],
    ) -> list[bool]:
        """Return, for each word to edit, whether its run lacks marks or capitals.

        `mark_scores` are from the text alone, so that a pause never splits a punctuated sentence.
        """
        words = chunk.words[chunk.start : chunk.stop]
        stop_scores = mark_scores[: len(words), self._is_stop].sum(1)
        clause_scores = 1 - mark_scores[: len(words), 0] - stop_scores
        evidence = compute_mark_evidence(
            chunk.words[chunk.start : chunk.stop + 1],
            stop_scores.tolist(),
            clause_scores.tolist(),
            capital_weights,
        )
        if self._restores_case and not chunk.is_uncased:
            lowercase_scores = case_scores[: len(words), LOWER].tolist()
            next_words = [*chunk.words[chunk.start + 1 : chunk.stop + 1], None][: len(words)]
            case_evidence = map(
                compute_case_evidence, words, next_words, lowercase_scores, strict=True
            )
            evidence = list(map(add, evidence, case_evidence, strict=True))
        mask, self._run_evidence = compute_run_mask(words, evidence, self._run_evidence)
        return mask

    def _compute_probabilities(
        self, chunk: ParsedChunk, mark_scores: Scores, capital_weights: dict[int, float]
    ) -> Scores:
        """Return the probabilities of the allowed marks, given times, pauses and capitals."""
        if chunk.times:
            mark_scores = self._apply_time_weights(chunk, mark_scores)
        probabilities: Scores = mark_scores @ self._projection
        if chunk.has_pause:
            self._apply_pause_weight(chunk, probabilities)
        for index, weight in capital_weights.items():
            probabilities[index, self._stop_labels] *= weight
            probabilities[index] /= probabilities[index].sum()
        return probabilities

    def _apply_time_weights(self, chunk: ParsedChunk, probabilities: Scores) -> Scores:
        """Return the mark `probabilities` given the pauses and durations in `chunk.times`."""
        offsets = compute_log_odds_offsets(chunk.times, [word.key for word in chunk.words])
        columns = [0, *(1 + is_stop for is_stop in self._is_stop[1:])]
        weighted = probabilities * np.exp(offsets[chunk.start :][: len(probabilities), columns])
        normalized: Scores = (weighted / weighted.sum(1, keepdims=True)).astype(np.float32)
        return normalized

    def _compute_editable_mask(self, chunk: ParsedChunk) -> list[bool]:
        """Return, for each word to edit, whether its sentence is unfinished."""
        word_count = chunk.stop - chunk.start
        if self._replaces_marks:
            return [True] * word_count
        is_uncased = chunk.is_uncased or not self._restores_case
        editable = compute_editable_mask(
            chunk.words, chunk.start, chunk.ends_passage, is_uncased, self._previous_editable
        )[:word_count]
        for sentence in expand_to_sentences(chunk.words, chunk.uppercase_runs):
            for index in range(max(sentence.start, chunk.start), min(sentence.stop, chunk.stop)):
                editable[index - chunk.start] = True
        return editable

    def _weaken_inner_stops(
        self, chunk: ParsedChunk, probabilities: Scores, marked_indices: list[int]
    ) -> ParsedChunk:
        """Weaken each stop before a lowercase word where the model predicts no sentence end."""
        words, start = chunk.words, chunk.start
        indices = [
            index
            for index in [start + offset for offset in (-1, *marked_indices)]
            if 0 <= index < len(words) - 1
            and words[index].has_stop
            and words[index + 1].needs_capital
            if (
                self._is_inner_stop(words, index, probabilities[index - start])
                if index >= start
                else not self._at_sentence_start
            )
        ]
        if not indices:
            return chunk
        words = weaken_inner_stops(
            words, indices, start, chunk.ends_passage, self._previous_editable
        )
        return chunk._replace(words=words)

    def _is_inner_stop(self, words: list[Word], index: int, probabilities: Scores) -> bool:
        """Return whether the stop after `words[index]` is inside a sentence.

        Less evidence is needed after `!`, `?`, a short unit or a word without vowels.
        """
        word = words[index]
        stop_probability = float(probabilities[self._is_stop].sum())
        is_unit = index > 0 and words[index - 1].core[-1].isdigit() and len(word.core) <= 4
        has_no_vowel = word.key.isascii() and word.key.isalpha() and not set("aeiouy") & {*word.key}
        if "." not in word.suffix:
            return stop_probability < 0.5
        return stop_probability < 0.8 if is_unit or has_no_vowel else bool(probabilities[0] > 0.5)

    def _apply_pause_weight(self, chunk: ParsedChunk, probabilities: Scores) -> None:
        """Favour a stop after the first word, in place. With no next word, allow no other mark."""
        if chunk.start + 1 < len(chunk.words):
            probabilities[0, self._stop_labels] *= PAUSE_WEIGHT
        else:
            probabilities[0, self._stop_labels] *= FINAL_PAUSE_WEIGHT
            other_labels = [label for label in self._allowed_labels if not self._is_stop[label]]
            probabilities[0, other_labels] = 0
        probabilities[0] /= probabilities[0].sum() or 1

    def _select_labels(
        self,
        chunk: ParsedChunk,
        probabilities: Scores,
        editable: list[bool],
        marked_indices: list[int],
    ) -> list[int]:
        """Return the most probable mark label of each word, subject to two constraints.

        A passage ends with a stop, and no run without a mark exceeds `MAX_UNMARKED_WORDS`.
        `marked_indices` are the words that have punctuation in the input.
        """
        word_count = len(editable)
        labels: list[int] = probabilities[:word_count].argmax(1).tolist()
        if chunk.ends_passage and chunk.stop == len(chunk.words) and self._stop_labels:
            labels[-1] = max(self._stop_labels, key=probabilities[word_count - 1].__getitem__)
        predicted_indices = compress(count(), _mask_labels(labels, editable))
        run_start = -self._unmarked_count
        for run_end in sorted({*marked_indices, *predicted_indices, word_count}):
            while run_end - run_start > MAX_UNMARKED_WORDS and self._allowed_labels:
                # Force a mark at the word where "no mark" is least probable.
                offset = max(run_start, 0)
                candidates = probabilities[offset : run_start + MAX_UNMARKED_WORDS + 1, 0]
                index = offset + int(candidates.argmin())
                labels[index] = max(self._allowed_labels, key=probabilities[index].__getitem__)
                run_start = index + 1
            self._unmarked_count, run_start = run_end - run_start, run_end + 1
        return labels

    def _build_edits(
        self,
        chunk: ParsedChunk,
        predicted_labels: list[int],
        probabilities: Scores,
        cases: list[int],
        editable: list[bool],
        marked_indices: list[int],
    ) -> list[Edit]:
        """Apply `predicted_labels` and `cases` to the editable words.

        `map` and `compress` keep the per-word loops in C; only marked or recased words run Python.
        """
        words = chunk.words[chunk.start : chunk.stop + 1]
        labels = _mask_labels(predicted_labels, editable)
        marks = [self._marks[label] for label in labels]
        sentence_ends = [self._is_stop[label] for label in labels]
        added_marks = marks.copy()
        for index in marked_indices:
            next_word = words[index + 1] if index + 1 < len(words) else None
            added_marks[index], labels[index], sentence_ends[index] = self._resolve_existing_mark(
                words[index], next_word, predicted_labels[index], editable[index], chunk.is_uncased
            )
            marks[index] = self._marks[labels[index]]
        if self._replaces_marks:
            # A second run keeps the dot of a title, so the first must not end a sentence there.
            for index in compress(range(len(words) - 1), sentence_ends):
                if added_marks[index] == "." and self._parser.is_title(words[index]):
                    sentence_ends[index] = False
        tokens = [word.token for word in words]
        sentence_starts = [self._at_sentence_start, *sentence_ends]
        self._at_sentence_start = sentence_starts.pop()
        if self._restores_case:
            for index in compress(count(), map(or_, cases, sentence_starts, strict=False)):
                if (editable[index] or chunk.is_uncased) and not words[index].is_protected:
                    tokens[index] = self._recase_token(
                        (tokens[index], cases[index], sentence_starts[index])
                    )
        label_array = np.fromiter(labels, np.intp, len(labels))
        confidences = probabilities[np.arange(len(labels)), label_array].tolist()
        texts = map(add, tokens, added_marks, strict=False)
        rows = zip(texts, marks, confidences, sentence_ends, strict=True)
        return list(map(tuple.__new__, repeat(Edit), rows))  # `Edit(...)` is a Python-level call.

    def _recase_uncached(self, arguments: tuple[str, int, bool]) -> str:
        token, case, starts_sentence = arguments
        word = self._parser.parse_token(token)
        if not word.core.islower():
            return word.token
        core = self._parser.apply_case(word.core, case, self._spellings)
        if starts_sentence and core == word.core:
            core = self._parser.capitalize_word(core)
        return word.prefix + core + word.dot + word.suffix

    def _resolve_existing_mark(
        self, word: Word, next_word: Word | None, label: int, is_editable: bool, is_uncased: bool
    ) -> tuple[str, int, bool]:
        """Return the mark to add to a punctuated `word`, its label, and whether it ends a sentence.

        The predicted `label` decides only the ambiguous cases: whether an ellipsis or the dot of
        an abbreviation is also a stop.
        """
        ends_sentence = self._is_stop[label] and (
            is_editable or is_uncased or next_word is None or not next_word.needs_capital
        )
        if word.has_mark:
            is_end = is_sentence_end(word, next_word) or (word.has_weak_stop and ends_sentence)
            return "", self._marks.index(word.mark), is_end
        if word.is_title and next_word is not None:
            return "", 0, False
        if self._marks[label] == ".":
            return "", label if ends_sentence else 0, ends_sentence
        return (self._marks[label], label, ends_sentence) if is_editable else ("", 0, ends_sentence)


def _mask_labels(labels: list[int], editable: list[bool]) -> list[int]:
    """Return a copy of `labels` with no mark at the words that are not `editable`."""
    return labels.copy() if all(editable) else list(map(mul, labels, editable, strict=True))


def _compute_capital_weights(
    chunk: ParsedChunk, case_scores: Scores, cases: list[int]
) -> dict[int, float]:
    """Return a factor on the odds of a stop before each capital that is lowercase mid-sentence.

    The keys are indices relative to `chunk.start`. A model without a case head gives no factors.
    """
    next_words = chunk.words[chunk.start + 1 : chunk.start + len(cases)]
    return {
        index: 1 / max(1 - float(case_scores[index + 1, LOWER]), 1 / MAX_CAPITAL_WEIGHT)
        for index, word in enumerate(next_words if case_scores.shape[1] > 1 else ())
        if word.case == CAPITAL and cases[index + 1] == LOWER and not word.is_protected
    }


def _build_mark_projection(marks: Sequence[str], allowed_marks: str) -> Scores:
    """Return a square matrix that moves probability from the marks that are not allowed.

    That of a stop goes to the full stop, if allowed, and that of any other mark to no mark.
    """
    model_marks = "".join(marks)
    if unknown_marks := [mark for mark in allowed_marks if mark not in marks]:
        raise PuncshellError(
            f"the model has no mark '{unknown_marks[0]}'; "
            f"set `marks` to a subset of '{model_marks}'"
        )
    projection = np.zeros((len(marks), len(marks)), np.float32)
    for label, mark in enumerate(marks):
        fallback = "." if is_stop(mark) and "." in allowed_marks else ""
        projection[label, marks.index(mark if mark in allowed_marks else fallback)] = 1
    return projection
