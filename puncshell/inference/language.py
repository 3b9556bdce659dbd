"""Language identification for transcripts, which are often short and have no marks or capitals.

py3langid names the language. It takes most of a second to load, and it names a language for any
list of names or jargon. So text in the Latin script reaches it only if it has few common English
words, and its answer counts only if the text has common words of that language.
"""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from puncshell.errors import PuncshellError

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

MAX_SAMPLE_WORDS = 2000
MAX_SAMPLE_CHARACTERS = 4000
MIN_WORDS = 4
"""Fewer words than this in the Latin script have no detectable language."""
MIN_WORDS_WITHOUT_LIST = 8
"""The minimum for a language whose common words are not in `languages.tsv`."""
MAX_CODE_LETTERS = 2
"""A text with no longer word is a list of codes or letters, such as `AL AK AZ AR`."""
MAX_QUOTED_CHARACTERS = 8
"""The most characters of another script that count as a quotation among English words."""
MIN_ENGLISH_SHARE = 0.15
MIN_COMMON_WORD_SHARE = 0.08
MIN_SHORT_WORD_SHARE = 0.15
MIN_PROBABILITY_RATIO = 10.0
"""The minimum ratio of another language's probability to that of the expected language."""

_NON_LANGUAGE_LABELS = {"zxx", "la"}
"""py3langid's label for code and numbers, and Latin, which medical and legal jargon resembles."""
_RELATED_LANGUAGES = [
    set(group.split())
    for group in (
        "af nl", "ar fa ur", "be bg kk mk ru sr uk", "bs hr sl sr", "ca es gl pt", "cs sk",
        "da nn no sv", "hi mr ne", "id jv ms",
    )
]  # fmt: skip
_SURROUNDING_PUNCTUATION = ".,?!:;…\"'“”„‘«»()[]¿¡-–—*،؟।"
_NOT_A_WORD = re.compile(r"[/\\@_=#<>{}|]|^[^\w]*\d")
_NON_LATIN = re.compile(r"[^\W\d_\x00-\u036f\u1e00-\u1eff]")
_OTHER_SCRIPT = re.compile(r"[^\W\d_\x00-\u04ff\u1e00-\u1fff]")
_GREEK_OR_CYRILLIC = re.compile(r"[\u0386-\u04ff\u1f00-\u1fff]{2}")
"""One letter does not match, since it may be a symbol: `π`, `μm`."""
_ENGLISH_FILLERS = frozenset({"ah", "eh", "em", "er", "ha", "hm", "mm", "oh", "ok", "uh", "um"})
"""Some are common words in other languages, and count as such only in a longer text."""
_LETTER = re.compile(r"[^\W\d_]")


class _Language(NamedTuple):
    name: str
    common_words: frozenset[str]


def detect_language(words: Sequence[str], expected: str = "en") -> str | None:
    """Return the ISO 639-1 code of the language of `words`, whatever their marks and case.

    The result is None if there is too little evidence, as for a few words, names or jargon.
    Another language is returned only if it is far more probable than `expected`.
    """
    sampled_words = words[:: len(words) // MAX_SAMPLE_WORDS + 1]
    if expected == "en" and _is_plain_english(sampled_words):
        return "en"
    tokens = _normalize_words(sampled_words)
    non_latin_share = _measure_non_latin_share("".join(tokens))
    if non_latin_share <= 0.5 and _measure_share(tokens, _get_english_words()) >= MIN_ENGLISH_SHARE:
        return "en" if expected == "en" else _confirm_english(tokens, expected)
    tokens = [word for word in tokens if not _NOT_A_WORD.search(word)]
    if non_latin_share > 0.25:
        if not _has_non_latin_text(sampled_words, tokens):
            return None
        return next(iter(_rank_languages(tokens, expected)), None)
    return _detect_latin_language(tokens, expected)


def is_detectable(language: str | None) -> bool:
    """Return whether `language` can be detected; any other would be mistaken for a relative."""
    if language is None:
        return False
    return language in _load_languages() or language in _load_identifier().labels


def are_related(language: str, other: str) -> bool:
    """Return whether two languages are so similar that a short text of one can pass for both."""
    return language == other or any({language, other} <= group for group in _RELATED_LANGUAGES)


def get_language_name(language: str) -> str:
    """Return the English name for the ISO 639-1 code `language`, or the quoted code."""
    entry = _load_languages().get(language)
    return entry.name if entry else f"'{language}'"


def get_common_words(language: str | None) -> frozenset[str]:
    """Return the most frequent words of `language` in lower case; empty if none are listed."""
    entry = _load_languages().get(language or "")
    return entry.common_words if entry else frozenset()


def make_language_error(detected: str, expected: str | None) -> PuncshellError:
    """Return the error for text in the `detected` languages, which are given by name."""
    return PuncshellError(
        f"the text is in {detected}, but the model's language is '{expected}'; "
        "use another `model`, or `force`"
    )


def check_language(words: Sequence[str], language: str | None) -> None:
    """Raise `PuncshellError` if `words` are in a language other than `language`."""
    if language and is_detectable(language):
        detected = detect_language(words, language)
        if detected and detected != language:
            raise make_language_error(get_language_name(detected), language)


def _is_plain_english(words: Sequence[str]) -> bool:
    """A fast path: normalization can only raise the share of English words."""
    share = _measure_share(words, _get_english_words())
    return share >= MIN_ENGLISH_SHARE and "".join(words).isascii()


def _has_non_latin_text(words: Sequence[str], tokens: Sequence[str]) -> bool:
    """Return whether `words` have more than names, symbols and a word quoted in English.

    `tokens` are the normalized `words`.
    """
    non_latin_words = [
        word
        for word in words
        if _OTHER_SCRIPT.search(word) or (_GREEK_OR_CYRILLIC.search(word) and not word.istitle())
    ]
    english_count = sum(map(_get_english_words().__contains__, tokens))
    character_count = sum(map(len, non_latin_words))
    return len(non_latin_words) > english_count or character_count > MAX_QUOTED_CHARACTERS


def _confirm_english(tokens: Sequence[str], expected: str) -> str | None:
    """Return `en`, unless the English words are loanwords or homographs in `expected`."""
    if len(tokens) < MIN_WORDS:
        return None
    return expected if expected in _rank_languages(tokens, expected) else "en"


def _detect_latin_language(tokens: Sequence[str], expected: str) -> str | None:
    if len(tokens) < MIN_WORDS or max(map(len, tokens)) <= MAX_CODE_LETTERS:
        return None
    # Running text has short grammatical words, and a list of names has few.
    is_running_text = len(tokens) >= MIN_WORDS_WITHOUT_LIST and (
        sum(len(word) <= 3 for word in tokens) >= MIN_SHORT_WORD_SHARE * len(tokens)
    )
    if _measure_share(tokens, _get_non_english_words()) < MIN_COMMON_WORD_SHARE and (
        not is_running_text or _resembles_english(tokens)
    ):
        return None
    for language, probability in _rank_languages(tokens, expected).items():
        if language == expected:
            return language
        if common_words := get_common_words(language):
            distinctive_words = common_words - get_common_words(expected)
            if len(tokens) < MIN_WORDS_WITHOUT_LIST and all(map(str.isascii, tokens)):
                distinctive_words -= _ENGLISH_FILLERS
            if _measure_share(tokens, distinctive_words) >= MIN_COMMON_WORD_SHARE:
                return language
        elif probability >= 0.9 and is_running_text:
            return language
    return None


def _resembles_english(tokens: Sequence[str]) -> bool:
    """Test with all common English words, including ambiguous ones such as `in` and `was`."""
    if _measure_share(tokens, get_common_words("en")) >= MIN_ENGLISH_SHARE:
        return all(map(str.isascii, tokens)) or not _get_english_words().isdisjoint(tokens)
    return False


def _rank_languages(tokens: Sequence[str], expected: str) -> dict[str, float]:
    """Return the candidate languages with their probabilities, the most probable first."""
    ranking = _load_identifier().rank(" ".join(tokens)[:MAX_SAMPLE_CHARACTERS])
    best_language, best_probability = ranking[0]
    expected_probability = dict(ranking).get(expected, 0.0)
    if best_language == expected:
        return {expected: best_probability}
    if best_language in _NON_LANGUAGE_LABELS:
        return {}
    threshold = max(
        expected_probability * MIN_PROBABILITY_RATIO, best_probability / MIN_PROBABILITY_RATIO
    )
    return {
        language: probability
        for language, probability in ranking
        if probability >= threshold and language not in _NON_LANGUAGE_LABELS
    }


def _normalize_words(words: Sequence[str]) -> list[str]:
    tokens = " ".join(words).replace("İ", "i").lower().replace("’", "'").split()
    return [word for token in tokens if (word := token.strip(_SURROUNDING_PUNCTUATION))]


def _measure_share(tokens: Sequence[str], vocabulary: frozenset[str]) -> float:
    return len([token for token in tokens if token in vocabulary]) / max(len(tokens), 1)


def _measure_non_latin_share(text: str) -> float:
    if text.isascii():
        return 0.0
    text = text[:MAX_SAMPLE_CHARACTERS]
    return len(_NON_LATIN.findall(text)) / max(len(_LETTER.findall(text)), 1)


@cache
def _load_languages() -> dict[str, _Language]:
    """Read `languages.tsv`: a code, a name and, optionally, the language's most frequent words.

    The lists omit the particles of personal names, such as `de` and `van`.
    """
    lines = Path(__file__).with_name("languages.tsv").read_text("utf-8").splitlines()
    rows = (line.split() for line in lines)
    return {code: _Language(name, frozenset(words)) for code, name, *words in rows}


@cache
def _get_english_words() -> frozenset[str]:
    """Return the words that are common in English and in no other listed language."""
    other_vocabularies = (
        entry.common_words for code, entry in _load_languages().items() if code != "en"
    )
    return get_common_words("en").difference(*other_vocabularies)


@cache
def _get_non_english_words() -> frozenset[str]:
    vocabularies = (entry.common_words for entry in _load_languages().values())
    return frozenset().union(*vocabularies) - get_common_words("en")


@cache
def _load_identifier() -> LanguageIdentifier:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    codes = [code for code in identifier.labels if len(code) == 2 or code in _NON_LANGUAGE_LABELS]
    identifier.set_languages(codes)
    return identifier
