"""Applies user-supplied spellings, which override the case of the model and of the input."""

from collections.abc import Iterable
from dataclasses import replace

from puncshell.punctuation.case import CaseRules, split_possessive
from puncshell.punctuation.words import Word, WordParser


class NameDictionary:
    """The spellings of `names`, each of one or more words, indexed by their lowercase stems."""

    def __init__(self, names: Iterable[str], parser: WordParser) -> None:
        self._case_rules = parser.case_rules
        self._spellings: dict[tuple[str, ...], list[str]] = {}
        for name in names:
            if words := parser.parse_words(name.split())[0]:
                spellings = [split_possessive(word.core)[0] for word in words]
                self._spellings[_get_stems(words)] = spellings
        self._name_lengths = sorted({len(stems) for stems in self._spellings})

    def respell_words(self, words: list[Word]) -> None:
        """Respell and protect each name in `words`, in place. Longer names take precedence."""
        stems = _get_stems(words) if self._name_lengths else ()
        for length in self._name_lengths:
            for start in range(len(words) - length + 1):
                spellings = self._spellings.get(stems[start : start + length], ())
                for index, spelling in enumerate(spellings, start):
                    words[index] = _respell_word(words[index], spelling, self._case_rules)


def _get_stems(words: Iterable[Word]) -> tuple[str, ...]:
    return tuple(split_possessive(word.key)[0] for word in words)


def _respell_word(word: Word, spelling: str, case_rules: CaseRules) -> Word:
    core = case_rules.copy_case(word.core[: len(spelling)], spelling) + word.core[len(spelling) :]
    token = word.prefix + core + word.dot + word.suffix
    return replace(word, token=token, core=core, is_protected=True, needs_capital=False)
