"""Parses a whitespace-free token into a word and the punctuation around it."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from puncshell.caching import cache_results
from puncshell.punctuation.case import CaseRules, classify_case
from puncshell.punctuation.conventions import WRITTEN_MARK_LABELS, get_conventions
from puncshell.punctuation.marks import (
    CLAUSE_MARKS,
    DASHES,
    QUESTION_MARKS,
    STOPS,
    classify_punctuation,
)

_INITIALS = re.compile(r"[^\W\d_](?:\.[^\W\d_])*")
_ORDINAL = re.compile(r"\d{1,2}")
_CODE = re.compile(r"[\d/\\@_=#<>{}\[\]()|~^$`*+]|[^.]\.[^.]|:.")
_WORD_SYMBOLS = "#%&@/\\_`"


@dataclass(slots=True)
class Word:
    """A parsed token: `token == prefix + core + dot + suffix`.

    The parser's cache shares instances, so they are never modified. A slot is read in half the time
    of a named tuple's field, and a frozen class would be slow to construct.
    """

    token: str
    prefix: str
    core: str
    """Empty for a token that is not a word, such as a dash or an emoji: all of it is `suffix`."""
    dot: str
    """The dot of an abbreviation, or empty."""
    suffix: str
    key: str
    """The model input: `core` in lowercase, with straight apostrophes."""
    mark: str
    """The model's mark that represents `suffix`, or empty."""
    has_mark: bool
    """`suffix` contains a mark, even one that the model lacks."""
    has_stop: bool
    """`suffix` ends a sentence."""
    has_weak_stop: bool
    """The stop ends a sentence only before a capital: `well... maybe`, `"Why?" she asked`."""
    is_title: bool
    """One of the language's titles, with its dot."""
    is_protected: bool
    """An address, a number or code, whose case must not change."""
    case: int
    needs_capital: bool
    """The word would be capitalized at the start of a sentence."""

    def copy_mark_from(self, source: Word) -> Word:
        """Return this word with the mark and stop fields of `source`. The text is unchanged."""
        return replace(
            self,
            mark=source.mark,
            has_mark=source.has_mark,
            has_stop=source.has_stop,
            has_weak_stop=source.has_weak_stop,
        )


class WordParser:
    """Parses tokens for a model's `marks` and `language`. `parse_token` caches its results."""

    def __init__(self, marks: Sequence[str], language: str | None) -> None:
        self.marks, self.language = marks, language
        self.conventions = conventions = get_conventions(language)
        self.case_rules = CaseRules(conventions)
        has_own_marks = any(mark in marks for mark in conventions.written_marks.values())
        self.written_marks = {} if has_own_marks else conventions.written_marks
        """The written form of each of `marks` that has another in this language."""
        self._label_table = str.maketrans(
            {written: label for label, written in self.written_marks.items()}
        )
        self._opening_mark_table = str.maketrans("", "", conventions.opening_marks)
        self._titles = set(conventions.titles.split())
        self._abbreviations = self._titles | set(conventions.abbreviations.split())
        self._letter_words = set(conventions.letter_words.split())
        self.parse_token = cache_results(self._parse_uncached, 1 << 16)

    def __reduce__(self) -> tuple[type[WordParser], tuple[Sequence[str], str | None]]:
        """Pickle the arguments only, since the cache of `parse_token` cannot be pickled."""
        return type(self), (self.marks, self.language)

    def parse_allowed_marks(self, marks: str | None) -> str:
        """Return `marks` with each written form, such as `؟`, as its label; all labels for None."""
        if marks is None:
            return "".join(self.marks)
        return "".join(
            mark if mark in self.marks else WRITTEN_MARK_LABELS.get(mark, mark)
            for mark in marks.translate(self._label_table)
        )

    def is_title(self, word: Word) -> bool:
        """Return whether a dot after `word` would be an abbreviation's, and never a stop."""
        return word.key in self._titles and not word.suffix

    def capitalize_word(self, core: str) -> str:
        """Return `core` as it is written at the start of a sentence."""
        return self.case_rules.capitalize_word(core)

    def apply_case(self, core: str, case: int, spellings: Mapping[str, str]) -> str:
        """Return the lowercase `core` in `case`, as `CaseRules.apply_case` does."""
        return self.case_rules.apply_case(core, case, spellings)

    def parse_words(self, tokens: Sequence[str]) -> tuple[list[Word], Sequence[int]]:
        """Return the words among `tokens`, and the index of each in `tokens`.

        Detached punctuation, as in `really ?`, is attributed to the preceding word.
        """
        parsed = list(map(self.parse_token, tokens))
        words: list[Word] = [word for word in parsed if word.core]
        if len(words) == len(parsed):
            return words, range(len(words))
        token_indices = [index for index, word in enumerate(parsed) if word.core]
        detached_indices = [
            index for index, word in enumerate(parsed) if word.has_mark and not word.core
        ]
        for token_index in detached_indices:
            word_index = bisect_left(token_indices, token_index) - 1
            if word_index >= 0 and not words[word_index].has_stop:
                words[word_index] = words[word_index].copy_mark_from(parsed[token_index])
        return words, token_indices

    def _parse_uncached(self, token: str) -> Word:
        prefix, core, suffix = _split_token(token, self.marks)
        key = self.case_rules.make_key(core)
        is_initials = self._is_initials(key)
        is_abbreviation = key in self._abbreviations
        dot = ""
        if (
            suffix[:1] == "."
            and suffix[:2] != ".."
            and (is_initials or is_abbreviation or self._may_be_ordinal(key))
        ):
            dot, suffix = ".", suffix[1:]
        is_code = (
            bool(_CODE.search(core))
            or prefix.lstrip("¿") in {"-", "--", "."}
            or suffix.startswith("()")
        )
        is_protected = is_code and not (is_initials and prefix in {"", "¿"}) and not is_abbreviation
        labels = suffix.translate(self._label_table) if self._label_table else suffix
        has_stop = any(char in STOPS for char in labels) and labels[-1] not in CLAUSE_MARKS
        is_quoted = labels[-1:] not in STOPS and any(
            char in QUESTION_MARKS + "!" for char in labels
        )
        mark = classify_punctuation(labels, self.marks)
        return Word(
            token, prefix, core, dot, suffix, key, mark,
            has_mark=bool(mark) or any(char in STOPS or char in CLAUSE_MARKS for char in labels),
            has_stop=has_stop,
            has_weak_stop=has_stop and (is_quoted or ".." in suffix or "…" in suffix),
            is_title=bool(dot) and key in self._titles,
            is_protected=is_protected,
            case=classify_case(core),
            needs_capital=(
                not is_protected and core.islower() and self.capitalize_word(core) != core
            ),
        )  # fmt: skip

    def _is_initials(self, key: str) -> bool:
        if len(key) == 1 and (key in self._letter_words or not self.conventions.has_initials):
            return False
        return bool(_INITIALS.fullmatch(key))

    def _may_be_ordinal(self, key: str) -> bool:
        return self.conventions.has_ordinal_dots and bool(_ORDINAL.fullmatch(key))

    def strip_marks(self, token: str) -> str:
        """Return `token` without marks, keeping quotes, brackets, dashes and abbreviation dots."""
        word = self.parse_token(token)
        kept_characters = (
            char
            for char in word.suffix
            if char in DASHES or not (char in STOPS or char in CLAUSE_MARKS or char in self.marks)
        )
        if not word.core and not all(char in STOPS or char in CLAUSE_MARKS for char in token):
            return token  # For example, an emoticon.
        prefix = word.prefix.translate(self._opening_mark_table)
        return prefix + word.core + word.dot + "".join(kept_characters)


@lru_cache(64)
def get_word_parser(marks: tuple[str, ...], language: str | None) -> WordParser:
    """Return the shared parser for `marks` and `language`, so that calls share its cache."""
    return WordParser(list(marks), language)


def _split_token(token: str, marks: Sequence[str]) -> tuple[str, str, str]:
    """Return the leading punctuation, the word, and the trailing punctuation or emoji."""
    if token.isalnum():
        return "", token, ""
    word_indices = [
        index for index, char in enumerate(token) if _is_word_character(char) and char not in marks
    ]
    if not word_indices:
        return "", "", token
    start, end = word_indices[0], word_indices[-1] + 1
    return token[:start], token[start:end], token[end:]


def _is_word_character(char: str) -> bool:
    category = unicodedata.category(char)
    if category[0] == "M":
        return not "\ufe00" <= char <= "\ufe0f"  # Emoji variation selectors.
    return category[0] in "LN" or category in {"Sc", "Sm"} or char in _WORD_SYMBOLS
