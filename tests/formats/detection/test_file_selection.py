"""The files that a directory run skips, and the reasons that it reports."""

import json

import pytest

from puncshell.formats import ReadOptions, get_skip_reason
from tests.support.structured_files import BUILDERS

UTTERANCES = ["we flew to rome", "it rained all week", "did you pack a coat"]
SPEECH = " ".join(UTTERANCES * 4)
NOT_A_TRANSCRIPT = "Markdown that is not a transcript"
SKIP_CASES = [
    ("talk.WAV", "RIFF", ".wav"),
    ("prices.csv", "item,price\ntea,3\n", "CSV without speech"),
    ("prices.txt", "id,price,count\n1,3,2\n2,4,1\n", "CSV without speech"),
    ("talk.csv", "start,end,text\n0,1000,we flew\n", None),
    ("talk.TSV", "start\tend\ttext\n0\t1000\twe flew\n", None),
    ("scores.tsv", "1\t2\n3\t4\n", "TSV without speech"),
    ("reviews.csv", "id,rating,text\n1,5,would buy again\n", "CSV without speech"),
    ("strings.csv", "key,text,de\nsave,save all,Alles speichern\n", "CSV without speech"),
    ("books.csv", "title,subtitle\nRome,a short history\n", "CSV without speech"),
    ("photos.csv", "image,caption\n1.jpg,a dog runs\n", "CSV without speech"),
    ("calendar.csv", "start,end,text\n09:00,10:00,team meeting\n", "CSV without speech"),
    ("entities.csv", "start,end,text,type\n4,12,new york,LOC\n", "CSV without speech"),
    ("chat.csv", "timestamp,user,text\n12:00:01,bob,see you\n", "CSV without speech"),
    ("marks.csv", "timestamp,text\n0:01,we flew\n", None),
    ("turns.csv", "speaker,text\nann,we flew\n", None),
    ("clips.tsv", "path\tsentence\na.mp3\twe flew\n", None),
    ("calls.csv", "id,transcription\n7,we flew\n", None),
    ("editor.csv", "Start Time,End Time,Text\n00:00:01:12,00:00:04:03,we flew\n", None),
    ("song.lrc", "[ar:Ann Lee]\n[00:01.00]we flew\n", "song lyrics"),
    ("talk.lrc", "[ar:]\n[00:01.00]we flew\n", None),
    ("talk.chapters.txt", "0:00 intro\n1:20 first steps\n", "chapter list"),
    ("tasks.md", "**Status:** open\n\n**Owner:** ann\n\n" * 2, NOT_A_TRANSCRIPT),
    ("agenda.md", "# monday\n\n(09:00) coffee\n\n(10:30) keynote\n", NOT_A_TRANSCRIPT),
    (
        "ner.jsonl",
        '{"text": "in rome", "spans": [{"start": 3, "end": 7}]}',
        "text with annotated offsets",
    ),
    ("README.md", SPEECH, "project file"),
    ("notes.md", "# monday\n\ncall the bank\n\n- milk\n- tea\n", NOT_A_TRANSCRIPT),
    ("jottings.md", "call the bank\n\nbuy more tea\n" * 20, NOT_A_TRANSCRIPT),
    ("essay.md", "# Rome\n\n" + "We flew to Rome, and it rained. " * 20, NOT_A_TRANSCRIPT),
    ("guide.md", "**Note:** run it\n\n**Note:** stop it\n", NOT_A_TRANSCRIPT),
    ("setup.md", f"{SPEECH}\n\n```\nls\n```\n", NOT_A_TRANSCRIPT),
    ("notes.txt", "## Agenda\n\n- milk\n- tea\n", NOT_A_TRANSCRIPT),
    ("speech.md", f"---\ntitle: Rome\n---\n# Rome\n\n{SPEECH}\n", None),
    ("dialogue.md", "**Ann:** we flew\n\n**Bob:** where\n\n**Ann:** to rome\n", None),
    ("timed.md", "[00:00:01] We flew.\n\n[00:00:09] It rained.\n", None),
    ("talk", "we flew", "no extension"),
    ("package.json", '{"name": "a"}', "JSON without speech"),
    ("events.jsonl", '{"level": 1}\n{"level": 2}\n', "JSON without speech"),
    ("theme.json", '{"background": "black", "text": "white"}', "JSON without speech"),
    ("settings.txt", '{"level": 1}\n', "JSON without speech"),
    ("LICENSE-MIT.txt", "you may copy this", "project file"),
    ("terms.txt", "Permission is hereby granted, free of charge", "project file"),
    ("CMakeLists.txt", "project(talk)", "project file"),
    ("requirements-gpu.txt", "torch\nnumpy\n", "requirement list"),
    ("stopwords.txt", "a\nan\nthe\n", "word list"),
    ("train.txt", "take_01.wav we flew\ntake_02.wav it rained\n", "audio manifest"),
    ("requirements-meeting.txt", "we need a new roof\n", None),
    ("robots.txt", "robots can walk now\n", None),
    ("words.txt", "we\nflew\nand\nwe\nleft\n", None),
    ("text", "utt1 we flew\n", None),
    ("late.jsonl", '{"id": 1}\n{"text": "we flew"}\n', None),
    ("broken.jsonl", "we flew", None),
    ("broken.txt", "we\0flew", None),
]
OTHER_FIELDS = {
    "training-data": {},
    "log": {"timestamp": "2026-01-02T10:00:00Z", "level": "info", "offset": 120},
    "chat": {"user": "ann", "ts": "1512085950.000216", "from": 12},
    "code": {"meta": {"path": "src/main.py", "language": "Python"}},
    "chunks": {"document": "a.pdf", "start": 100, "end": 116},
    "job": {"start_time": 1700000000, "end_time": 1700000002},
}
SPEECH_FIELDS = {
    "nemo": {"audio_filepath": "clips/1", "duration": 2.5},
    "audio-folder": {"file_name": "1.flac"},
    "nested-media": {"source": {"path": "1.wav"}},
    "lhotse": {"recording_id": "r1"},
    "utterance-id": {"utt_id": "a-1"},
    "speaker": {"speaker": "ann"},
    "seconds": {"start": 1.0, "end": 2.5},
    "milliseconds": {"start": 1000, "end": 2500},
    "duration": {"start": 1.0, "duration": 1.5},
    "whisper": {"segments": [{"start": 0.0, "end": 1.5, "text": UTTERANCES[0]}]},
}
OTHER_TEXTS = {
    "commented-settings": "# the port to listen on\n# and the peers to accept\n" * 3 + "port 22\n",
    "fortran": "      SUBROUTINE GREET(NAME)\n      REAL*8 R\n      CALL SHOW(NAME, R)\n",
    "lisp": "(defun greet (name)\n  (let* ((x 'a_b))\n    (show-it #'car `(,x))))\n",
    "manual": "put greet_all in ~/bin and then call `greet` when you want to see a message\n",
    "numbers": "0.25 0.5 0.75 1.0\n",
}
SPEECH_TEXTS = {
    "annotations": "[door slams] we flew <unk> {BREATH} *laughs* >> to rome (she said) for $5\n",
    "labels": "".join(f"ann@example.org 0:0{n}\nSPEAKER_0{n}: {SPEECH}\n" for n in range(5)),
    "metadata": f"# id: 7\n# by: ann\n# on: monday\n# at: home\n{SPEECH}\n",
    "link": f"https://example.org/talks/7\n{SPEECH} and/or stayed\n",
    "chinese": "我们飞到了罗马，下了一个星期的雨\n",
}


def write_records(path, fields):
    path.write_text((json.dumps({"text": UTTERANCES[0], **fields}) + "\n") * 3)


@pytest.mark.parametrize("kind", BUILDERS)
def test_directory_run_skips_structured_text(tmp_path, kind):
    title, build = BUILDERS[kind]
    (tmp_path / "export.txt").write_text(build(UTTERANCES), encoding="utf-8")
    assert get_skip_reason(tmp_path / "export.txt") in title.split("|")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    SKIP_CASES,
    ids=[name for name, *_ in SKIP_CASES],
)
def test_skip_reason_follows_name_and_content(tmp_path, name, content, expected):
    (tmp_path / name).write_text(content)
    assert get_skip_reason(tmp_path / name) == expected


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.txt"])
@pytest.mark.parametrize("fields", OTHER_FIELDS.values(), ids=OTHER_FIELDS)
def test_editing_skips_records_without_evidence_of_speech(tmp_path, name, fields):
    write_records(path := tmp_path / name, fields)
    assert get_skip_reason(path, speech_only=True) == "JSON Lines not known to be speech"


@pytest.mark.parametrize("fields", SPEECH_FIELDS.values(), ids=SPEECH_FIELDS)
def test_editing_reads_records_with_evidence_of_speech(tmp_path, fields):
    write_records(path := tmp_path / "a.jsonl", fields)
    assert get_skip_reason(path, speech_only=True) is None


@pytest.mark.parametrize(
    "options", [ReadOptions(format="jsonl"), ReadOptions(field="body")], ids=["format", "field"]
)
def test_records_need_no_evidence_of_speech_on_request(tmp_path, options):
    write_records(path := tmp_path / "a.jsonl", {"body": "we flew"})
    assert get_skip_reason(path, options, speech_only=True) is None


def test_one_media_attachment_is_no_evidence_of_speech(tmp_path):
    lines = '{"text": "see you"}\n' * 3 + '{"text": "look", "attachment": "cat.mp4"}\n'
    (path := tmp_path / "chat.jsonl").write_text(lines)
    assert get_skip_reason(path, speech_only=True) is not None


def test_broken_records_are_read_so_that_they_fail(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"text": "we fl')
    assert get_skip_reason(path, speech_only=True) is None


def test_unix_times_in_large_json_are_no_evidence_of_speech(tmp_path):
    message = {"user": "U1", "text": "see you " * 50, "ts": "1512085950.000216"}
    (path := tmp_path / "general.json").write_text(json.dumps([message] * 3000))
    assert get_skip_reason(path) == "JSON without speech"


@pytest.mark.parametrize("content", OTHER_TEXTS.values(), ids=OTHER_TEXTS)
def test_editing_skips_text_that_does_not_consist_of_words(tmp_path, content):
    (path := tmp_path / "a.txt").write_text(content)
    assert get_skip_reason(path, speech_only=True) == "non-prose text"


@pytest.mark.parametrize("content", SPEECH_TEXTS.values(), ids=SPEECH_TEXTS)
def test_editing_reads_speech_with_a_few_symbols(tmp_path, content):
    (path := tmp_path / "a.txt").write_text(content, encoding="utf-8")
    assert get_skip_reason(path, speech_only=True) is None


def test_any_markdown_is_read_when_documents_are_included(tmp_path):
    (tmp_path / "notes.md").write_text("# monday\n\nThe plan is to call.\n")
    assert get_skip_reason(tmp_path / "notes.md", include_documents=True) is None


@pytest.mark.parametrize(
    "extension", [".md", ".csv", ".jsonl", ".ass", ".ttml", ".lrc", ".textgrid"]
)
def test_markup_is_skipped_when_another_format_is_requested(tmp_path, extension):
    (tmp_path / f"talk{extension}").write_text(SPEECH)
    assert get_skip_reason(tmp_path / f"talk{extension}", ReadOptions(format="text")) == extension


@pytest.mark.parametrize(
    ("field", "include_documents"),
    [("2", False), ("text", True)],
    ids=["field-is-set", "documents-are-included"],
)
def test_table_needs_no_evidence_of_speech_on_request(tmp_path, field, include_documents):
    (path := tmp_path / "a.csv").write_text("id,text\n1,we flew\n")
    options = ReadOptions(field=field)
    assert get_skip_reason(path, options, include_documents=include_documents) is None
