"""Subword encoding, and splitting requests into windows."""

from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers

from puncshell.inference.windows import (
    MARGIN_TOKENS,
    MAX_SUBWORDS,
    LabelRequest,
    make_subword_encoder,
    split_into_windows,
)
from tests.support.models import (
    make_tiny_config,
    make_tiny_tokenizer,
)

BOUNDARY_ID = 3
FIRST_WORD_ID = 10


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, MAX_SUBWORDS), min_size=1, max_size=300), st.data())
def test_windows_label_each_word_once_with_its_margins(lengths, data):
    config = make_tiny_config(window=64)
    ends = list(accumulate(lengths, initial=FIRST_WORD_ID))
    subword_ids = [range(end - length, end) for end, length in zip(ends[1:], lengths, strict=True)]
    start = data.draw(st.integers(0, len(lengths) - 1))
    stop = data.draw(st.integers(start + 1, len(lengths)))
    labelled_tokens = []
    for ids, positions in split_into_windows(
        LabelRequest(["x"] * len(lengths), start, stop), subword_ids, config
    ):
        tokens = [token for token in ids if token >= FIRST_WORD_ID]
        assert len(ids) <= config.window
        assert (ids[1] == BOUNDARY_ID) == (tokens[0] == FIRST_WORD_ID)
        assert (ids[-2] == BOUNDARY_ID) == (tokens[-1] == ends[-1] - 1)
        for token in (ids[position] for position in positions):
            assert tokens[0] <= max(token - MARGIN_TOKENS, FIRST_WORD_ID)
            assert tokens[-1] >= min(token + MARGIN_TOKENS, ends[-1] - 1)
            labelled_tokens.append(token)
    assert labelled_tokens == [word[-1] for word in subword_ids[start:stop]]


@pytest.mark.parametrize(
    "word",
    ["z" * 5000, "\u200b", "\u0301", "\ud800", "🙂"],
    ids=["long", "zero width", "combining mark", "lone surrogate", "emoji"],
)
def test_every_word_has_between_one_and_max_subwords_ids(word):
    assert 1 <= len(make_subword_encoder(make_tiny_tokenizer())(word)) <= MAX_SUBWORDS


@pytest.mark.parametrize(
    ("word", "guess_case", "expected_tokens"),
    [
        ("oslo", True, ["Oslo"]),
        ("nato", True, ["NATO"]),
        ("the", True, ["the"]),
        ("oslo", False, ["os", "##lo"]),
    ],
    ids=["name", "acronym", "similar ranks", "off"],
)
def test_guess_case_selects_the_likeliest_form(word, guess_case, expected_tokens):
    tokens = ["The", "the", "os", "##lo", "na", "##to", "Oslo", "NATO", *map(str, range(99)), "?"]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    ids = make_subword_encoder(tokenizer, guess_case)(word)
    assert [tokens[token_id] for token_id in ids] == expected_tokens
