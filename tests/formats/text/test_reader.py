"""The plain text reader: annotations, labels, boundaries, and independence of the part size."""

from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from puncshell.formats.document import Edit
from puncshell.formats.text import reader
from tests.support.formats import collect_texts, convert_text, extract_passages, parse_parts


@pytest.mark.parametrize(
    ("text", "passages"),
    [
        pytest.param("we went\nhome\n\nit rained", ["we went home", "it rained"], id="blank-line"),
        pytest.param("a\r\nb\r\n \t\r\nc\rd\r\re", ["a b", "c d", "e"], id="crlf-and-cr"),
        pytest.param(
            "[Music] okay (laughs) so <unk> we ♪ start♪", ["okay so we start"], id="annotations"
        ),
        pytest.param('["Pomp and Circumstance"][Applause] hi', ["hi"], id="adjacent-annotations"),
        pytest.param("[door\ncloses] hi", ["hi"], id="wrapped-annotation"),
        pytest.param("It is AI [sic].", ["It is AI ."], id="mark-after-annotation"),
        pytest.param("it (as we all know) is", ["it (as we all know) is"], id="long-parenthesis"),
        pytest.param(
            "a[0] f(x) [T]he (s)he a < b > c",
            ["a[0] f(x) [T]he (s)he a < b > c"],
            id="brackets-in-words",
        ),
        pytest.param(
            "[never closed\n\nlater] on", ["[never closed", "later] on"], id="unclosed-bracket"
        ),
        pytest.param(
            "hi >> hello >>yes [SPEAKER_TURN] no", ["hi", "hello", "yes", "no"], id="turn-markers"
        ),
        pytest.param("- a list\n- of things", ["a list", "of things"], id="list"),
        pytest.param(
            "SPEAKER_01: a\nSPEAKER_01: b\nSPEAKER_02: c", ["a b", "c"], id="numbered-labels"
        ),
        pytest.param(
            "[Ann Lee]: a\n(speaker 0) b\nSpeaker 2: c\n[SPEAKER_00] d",
            ["a", "b", "c", "d"],
            id="bracketed-labels",
        ),
        pytest.param(
            "Ann Lee: a\nbo: b\nAnn Lee: c\nbo: d", ["a", "b", "c", "d"], id="recurring-names"
        ),
        pytest.param(
            "[00:01] Ann: a\n[00:02] Bo: b\n>> Ann: c\n[00:09] Bo: d",
            ["a", "b", "c", "d"],
            id="names-after-times",
        ),
        pytest.param(
            "Warning: the floor is wet", ["Warning: the floor is wet"], id="name-used-once"
        ),
        pytest.param(
            "at 5:30 we\nsaid SPEAKER_01: no",
            ["at 5:30 we said SPEAKER_01: no"],
            id="colon-inside-line",
        ),
    ],
)
def test_passages_hold_only_speech_and_end_at_boundaries(text, passages):
    assert extract_passages(text) == passages


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("[Music] okay so", id="annotation"),
        pytest.param("[1] see below", id="reference"),
        pytest.param("{name} is here", id="braces"),
        pytest.param("2020 was a year\n2021 was another\n2022 too", id="years"),
        pytest.param("covid-19 spread fast", id="hyphenated-number"),
        pytest.param("2024-01-01 we met\n2024-01-02 we left\n2024-01-03 we slept", id="dates"),
        pytest.param("SPEAKER_01 hello\nSPEAKER_02 hi", id="speaker-ids"),
        pytest.param("we have 2 3 apples", id="numbers"),
        pytest.param("take a 10 20 break", id="time-like-numbers"),
        pytest.param("WebVTT is a format", id="webvtt-word"),
        pytest.param("12\nangry men", id="number-line"),
        pytest.param("from a --> b", id="arrow"),
    ],
)
def test_prose_is_detected_as_plain_text(text):
    assert isinstance(parse_parts(text)[0], reader.PlainPart)


def test_whitespace_and_annotations_are_preserved():
    text = " we  went\u00a0to\trome [Music] \r\n\r\n\r\nwell yes "
    assert convert_text(text) == " We  went\u00a0to\tRome. [Music] \r\n\r\n\r\nWell, yes. "


def test_the_lines_option_makes_each_line_an_independent_text():
    parts = parse_parts("WE LEFT\nit rained\n", lines=True)
    assert list(collect_texts(parts)) == [(["WE", "LEFT"], True), (["it", "rained"], False)]


@pytest.mark.parametrize(
    ("text", "is_uppercase"),
    [
        pytest.param("WE FLY [Music] 2\n\nHOME", True, id="all-uppercase"),
        pytest.param("WE FLY\n\nhome", False, id="lowercase-paragraph"),
        pytest.param("12 34", False, id="digits"),
    ],
)
def test_uppercase_detection_uses_all_words(text, is_uppercase):
    assert {flag for _, flag in collect_texts(parse_parts(text))} == {is_uppercase}


@pytest.mark.parametrize(
    ("text", "is_uppercase"),
    [
        pytest.param("IT CLOSED IN THE 1980s FOR GOOD", True, id="decade"),
        pytest.param("WE ASKED McBRIDE ABOUT CDs", True, id="mixed-case-words"),
        pytest.param("GO TO example.org FOR MORE", True, id="address"),
        pytest.param("Ann: WE ARE LATE", True, id="label-used-once"),
        pytest.param("WE ARE *sighs* LATE (door opens)", True, id="annotations"),
        pytest.param("WE ARE LATE " * 7 + "uh", True, id="one-word-in-22"),
        pytest.param("we asked NASA AND THE BBC", False, id="acronyms"),
        pytest.param("NATO 1980s", False, id="too-few-capitals"),
        pytest.param("I SAW A Cat", False, id="capitalised-word"),
    ],
)
def test_uppercase_detection_tolerates_a_few_lowercase_letters(text, is_uppercase):
    assert {flag for _, flag in collect_texts(parse_parts(text))} == {is_uppercase}


@pytest.mark.parametrize("text", ["", " \n"], ids=["empty", "whitespace"])
def test_json_without_words_is_an_empty_list(text):
    assert convert_text(text, to="json") == '{"words": []}\n'


def test_a_long_line_is_split_into_bounded_parts():
    parts = parse_parts("word " * 100_000)
    assert len(parts) > 5
    assert max(len(part.passages[0].words) for part in parts) < 14_000
    assert [part.passages[-1].continues for part in parts] == [True] * (len(parts) - 1) + [False]


FRAGMENTS = ["we", "Ann:", "Ann Lee:", "S1:", "[Music]", "[a b", "c]", "(x y)", ".", ">>", "♪"]
FRAGMENTS += [
    "0:03",
    "10:30",
    "[0:01]",
    "Old Mill",
    "a)",
    "-",
    "; and",
    "it.[1]",
    "go?I",
    "*sighs*",
]
FRAGMENTS += [" ", " ", " ", "\n", "\r\n", "\n\n", "\t"]


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join), st.integers(1, 9), st.booleans()
)
def test_output_is_independent_of_the_part_size(text, size, lines):
    def convert_to_both_formats():
        return [convert_text(text, to=to, format="text", lines=lines) for to in (None, "text")]

    expected = convert_to_both_formats()
    with patch.object(reader, "PART_SIZE", size):
        assert convert_to_both_formats() == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("yes , we do .\n", "yes we do\n"), ("oui\u00a0,  non\n, si\n", "oui  non\n si\n")],
    ids=["spaces", "other whitespace"],
)
def test_a_removed_mark_takes_the_space_before_it(text, expected):
    (part,) = parse_parts(text)
    edits = [Edit(token.strip(",."), "", 1.0, False) for token in text.split()]
    assert part.splice_edits(edits) == expected
