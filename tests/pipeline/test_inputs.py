"""What a directory run reads, and what it reports as skipped."""

from pathlib import Path

import pytest

SENTENCE = "The fact is plain.\n"


@pytest.mark.parametrize("name", ["run_punctuate", "run_shellnouns"])
def test_skipped_files_are_counted_in_one_line(request, write_files, name):
    write_files({"a/talk.txt": SENTENCE, "a/x.gz": b"\x1f\x8b", "a/deep/y.GZ": b"\x1f\x8b"})
    write_files({"b/talk.txt": SENTENCE, "b/z.wav": b"RIFF\0"})
    status, _, err = request.getfixturevalue(name)("a", "b")
    assert (status, err) == (0, "puncshell: skipped 3 files (.gz: 2, .wav: 1)\n")


def test_directory_without_transcripts_is_named_in_the_same_line(run_punctuate, write_files):
    write_files({"in/a.wav": b"RIFF\0"})
    Path("in/b.txt").symlink_to("gone.txt")
    expected = "in: no transcripts found; skipped 2 files (broken link: 1, .wav: 1)"
    assert run_punctuate("in").err == f"puncshell: {expected}\n"


def test_rare_reasons_are_counted_together(run_punctuate, write_files):
    write_files({f"in/a.part{index:02}": b"\0" for index in range(20)})
    assert run_punctuate("in").err.endswith(".part11: 1, other: 8)\n")


@pytest.mark.parametrize("output_directory", ["in/tagged", "in/a b#/tagged", "in"])
def test_earlier_outputs_are_not_counted_beside_their_inputs(
    run_shellnouns, write_files, output_directory
):
    write_files({"in/deep/a.txt": SENTENCE})
    expected = run_shellnouns("in", "--to", "csv").out
    assert run_shellnouns("in", "-o", output_directory) == (0, "", "")
    message = "puncshell: skipped 1 file (earlier output: 1)\n"
    assert run_shellnouns("in", "--to", "csv") == (0, expected, message)


def test_only_recorded_outputs_are_skipped(run_punctuate, write_files):
    write_files({"a.txt": "we left\n", "out/own.txt": "it rained\n"})
    run_punctuate(".", "-o", "out")
    assert run_punctuate(".").out == "We left.\nIt rained.\n"


@pytest.mark.parametrize("named", ["out", "out/part"])
def test_named_output_directory_is_read(run_punctuate, write_files, named):
    write_files({"a.txt": "we left\n"})
    run_punctuate("a.txt", "-o", "out/part")
    assert run_punctuate(named) == (0, "We left.\n", "")


def test_damaged_manifest_below_the_directory_is_an_error(run_punctuate, write_files):
    write_files({"in/out/a.txt": "we left\n", "in/out/.puncshell.db": "not a database " * 100})
    status, _, err = run_punctuate("in")
    assert status == 1
    assert "in/out/.puncshell.db: file is not a database" in err


@pytest.mark.parametrize(
    ("arguments", "is_edited"),
    [
        (["data"], False),
        (["data/a.jsonl"], True),
        (["data", "--from", "jsonl"], True),
        (["data", "--output-field", "result"], True),
    ],
    ids=["directory", "named-file", "format", "output-field"],
)
def test_records_without_evidence_of_speech_are_edited_only_on_request(
    run_punctuate, write_files, read_tree, arguments, is_edited
):
    write_files({"data/a.jsonl": '{"id": 1, "text": "we left"}\n'})
    run_punctuate(*arguments, "--in-place")
    assert ("We left." in read_tree("data")["a.jsonl"]) is is_edited
