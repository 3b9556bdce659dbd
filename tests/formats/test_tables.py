"""CSV and TSV: layouts, quoting, columns, times and speakers."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from puncshell.errors import PuncshellError
from puncshell.formats import Edit
from puncshell.formats.detection.record_selection import is_speech_table
from tests.support.formats import convert_text, edit_parts, extract_passages, parse_parts

WORDS = ["we", "well", "stop", "rome", "école", '"hi"', '"', "a\\b", "a;b", "a|b", "3.5", "x\ny"]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join)
OTHER_CELLS = st.sampled_from(["", "7", "well we", 'a "b"', "a,b", "a\r\nb", "text"])
ROWS = st.lists(st.tuples(OTHER_CELLS, TEXTS, OTHER_CELLS), min_size=1, max_size=6)
QUICK_SETTINGS = settings(max_examples=30, derandomize=True, deadline=None, database=None)
WHISPER_TSV = "start\tend\ttext\n0\t1500\twell we go\n2000\t3000\tto rome\n"


def convert_table(data, **options):
    return convert_text(data, "talk.csv", **options)


def list_tokens(data, **options):
    edited = edit_parts(parse_parts(data, "talk.csv", **options))
    return [token for part, edits in edited for token in part.iter_tokens(edits)]


def strip_marks_and_case(text):
    return text.lower().replace(".", "").replace(",", "")


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL], ids=["minimal", "all"])
@pytest.mark.parametrize("delimiter", ",;\t|", ids=["comma", "semicolon", "tab", "pipe"])
class TestProperties:
    @staticmethod
    def build_table(rows, delimiter, quoting):
        output = io.StringIO()
        writer = csv.writer(output, delimiter=delimiter, quoting=quoting)
        # With a tab or pipe, a cell that has both it and a line break is read as stray quotes.
        texts = (t.replace("\n", " ") if delimiter == "|" and "|" in t else t for _, t, _ in rows)
        writer.writerow(["key", "text", "note"])
        writer.writerows((row[0], text, row[2]) for row, text in zip(rows, texts, strict=True))
        return output.getvalue()

    @QUICK_SETTINGS
    @given(rows=ROWS)
    def test_csv_module_reads_back_only_new_marks_and_case(self, delimiter, quoting, rows):
        def read_rows(data):
            reader = csv.reader(io.StringIO(data, newline=""), delimiter=delimiter, strict=True)
            return [(key, strip_marks_and_case(text), note) for key, text, note in reader]

        data = self.build_table(rows, delimiter, quoting)
        assert read_rows(convert_table(data)) == read_rows(data)

    @QUICK_SETTINGS
    @given(rows=ROWS)
    def test_second_run_changes_nothing(self, delimiter, quoting, rows):
        result = convert_table(self.build_table(rows, delimiter, quoting))
        assert convert_table(result) == result

    @QUICK_SETTINGS
    @given(rows=ROWS)
    def test_each_row_is_one_text(self, delimiter, quoting, rows):
        expected = [" ".join(text.split()) for _, text, _ in rows if text]
        assert extract_passages(self.build_table(rows, delimiter, quoting), "a.csv") == expected


@pytest.mark.parametrize(
    ("template", "edited_cell"),
    [
        pytest.param("id,text\n1,{}\n", '"Well, we go."', id="gains-delimiter"),
        pytest.param('id,text\n1,"{}"\n', None, id="quoted"),
        pytest.param("id;text\r\n1,5;{}\r\n", None, id="semicolons-and-crlf"),
        pytest.param("id;text\r1;{}", None, id="cr-without-final-newline"),
        pytest.param("sep=;\nid;Text\n1;{}\n", None, id="sep-line"),
        pytest.param("Interview, day 2\n\nid;TEXT\n1;{}\n", None, id="title"),
        pytest.param("Transcript;;\n;;\nid;text;n\n1;{};2\n", None, id="padded-title"),
        pytest.param("Transcript\nid;text\n1;{}\n", None, id="title-is-a-column-name"),
        pytest.param("Call 4;3 May;\nid;text;n\n1;{};2\n", None, id="title-of-two-cells"),
        pytest.param('Call 4, day 2\nid,text\n1,"{}"\n', None, id="title-with-the-delimiter"),
        pytest.param("# exported, v2\nid;text\n1;{}\n", None, id="comment"),
        pytest.param("id;text\n\n;\n1;\n2\n3;{}\n\n", None, id="empty-and-short-rows"),
        pytest.param(";text\n0;{}\n", None, id="unnamed-index"),
        pytest.param("text\n{}\n", '"Well, we go."', id="one-column"),
        pytest.param("Day one\ntext\n{}\n", '"Well, we go."', id="one-column-with-title"),
        pytest.param("path\tsentence\na.mp3\t{}\n", None, id="usual-name"),
        pytest.param("transcript;text\nwe go;{}\n", None, id="text-precedes-usual-names"),
        pytest.param("id;text\nid;text\n1;{}\n", None, id="repeated-header"),
        pytest.param("id;text\n1;nan\n2;=sum(a1)\n3;{}\n", None, id="missing-value-and-formula"),
        pytest.param('0, 900, "{}"\n', None, id="whisper-cpp-without-header"),
    ],
)
def test_only_the_speech_cell_changes(template, edited_cell):
    expected = template.format(edited_cell or "Well, we go.")
    assert convert_table(template.format("well we go")) == expected


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        pytest.param('1,well say "go" now', '1,"Well, say ""go"" now."', id="bare-quotes"),
        pytest.param('1,"say ""go"" now"', '1,"Say ""go"" now."', id="doubled-quotes"),
        pytest.param('1,"say \\"go\\" now"', '1,"Say \\"go\\" now."', id="backslash-quotes"),
        pytest.param('1,"we go\r\nto rome"', '1,"We go\r\nto Rome."', id="multi-line"),
        pytest.param("1,we go", "1,We go.", id="no-needless-quotes"),
    ],
)
def test_quoting_stays_valid(data, expected):
    assert convert_table(f"id,text\n{data}\n") == f"id,text\n{expected}\n"


def test_stray_quotes_in_tsv_do_not_join_rows():
    data = 'id\ttext\nrome\t"we go\nrome\twe stay"\n'
    assert extract_passages(data, "a.tsv") == ['"we go', 'we stay"']


@pytest.mark.parametrize("cell", [".=1+1", ".@a", ".-2+3"], ids=["equals", "at", "minus"])
def test_removed_mark_does_not_create_a_formula(cell):
    def remove_leading_mark(word, *_):
        return Edit(word.lstrip("."), "", 1.0, False)

    data = f"id,text\n1,{cell}\n"
    assert convert_table(data, editor=remove_leading_mark) == data


@pytest.mark.parametrize(
    ("data", "field"),
    [
        pytest.param("id,ASR output,text\n1,we go,no\n", "asr output", id="name"),
        pytest.param("id,hyp,text\n1,we go,no\n", "2", id="number"),
        pytest.param("a,b\nx,we go\n", "2", id="number-with-unknown-header"),
        pytest.param("0,1\nx,we go\n", "2", id="number-with-numeric-header"),
        pytest.param("clip-1|we go|no\n", "2", id="number-without-header"),
    ],
)
def test_field_selects_the_column(data, field):
    assert extract_passages(data, "a.csv", field=field) == ["we go"]


@pytest.mark.parametrize(
    ("data", "field", "message"),
    [
        pytest.param("id,body\n1,we go\n", "text", "no column 'text'.*'id', 'body'", id="default"),
        pytest.param("Transcript\nid,body\n1,we go\n", "text", "'id', 'body'", id="title"),
        pytest.param("Transcript,\nid,body\n1,we go\n", "text", "'id', 'body'", id="padded-title"),
        pytest.param("id,kind\n1,text\n2,we go\n", "text", "'id', 'kind'", id="name-in-a-record"),
        pytest.param(
            "Notes\nid,kind\n1,text\n", "text", "'id', 'kind'", id="title-and-name-in-a-record"
        ),
        pytest.param("id,text\n1,we go\n", "body", "no column 'body'", id="name"),
        pytest.param("id,text\n1,we go\n", "3", "no column '3'", id="number"),
        pytest.param("1,we go\n2,we stay\n", "3", "no column '3'", id="number-without-header"),
        pytest.param('id,text\n1,ok\n2,"we go\n', "text", "line 3: a quoted cell", id="unclosed"),
        pytest.param('id,text\n1,"we" go\n', "text", "line 2: a quoted cell", id="after-quote"),
        pytest.param("id,text\n1,well, go\n", "text", "line 2: this row has 3", id="extra-cell"),
    ],
)
def test_refusal_names_the_cause(data, field, message):
    with pytest.raises(PuncshellError, match=message):
        convert_table(data, field=field)


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(WHISPER_TSV, id="whisper"),
        pytest.param('start,end,text\n0,1500," well we go"\n2000,3000," to rome"', id="cpp"),
        pytest.param("start,end,text\n0,1.5,well we go\n2,3,to rome\n", id="seconds"),
        pytest.param("start;end;text\n0;1,5;well we go\n2;3;to rome\n", id="decimal-comma"),
        pytest.param("offset,duration,text\n0,1.5,well we go\n2,1,to rome\n", id="duration"),
        pytest.param("Start (cs),End (cs),text\n0,150,well we go\n200,300,to rome", id="unit"),
        pytest.param(
            "Start Time,End Time,text\n0:00,0:01,well we go\n0:02,0:03,to rome", id="clock"
        ),
    ],
)
class TestTimedRows:
    def test_rows_continue_each_other(self, data):
        assert extract_passages(data, "a.csv") == ["well we go to rome"]

    def test_tokens_have_times_in_seconds(self, data):
        *_, first, last = list_tokens(data)
        assert (first.time.start, last.time.end) == (2, 3)


def test_stated_times_are_evidence_for_marks():
    times = parse_parts(WHISPER_TSV, "a.tsv")[0].passages[-1].times
    assert (times[2][1], times[3][0]) == (1.5, 2)


def test_row_without_end_time_ends_at_the_next_start():
    tokens = list_tokens("time,text\n0:05,well we go\n0:07,to rome\n")
    assert (tokens[0].time.start, tokens[2].time.end) == (5, 7)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        pytest.param("file,start,end,text\na,0,1,we go\nb,2,3,we stay\n", {}, id="other-file"),
        pytest.param("start,end,text\n2,3,we go\n0,1,we stay\n", {}, id="earlier-time"),
        pytest.param("start,end,speaker,text\n0,1,a,we go\n2,3,b,we stay\n", {}, id="speaker"),
        pytest.param("start,end,text\n0,1,we go\n2,3,we stay\n", {"lines": True}, id="lines"),
        pytest.param("speaker,duration,text\na,1,we go\na,1,we stay\n", {}, id="no-start"),
    ],
)
def test_rows_are_separate_texts(data, options):
    assert extract_passages(data, "a.csv", **options) == ["we go", "we stay"]


def test_speakers_reach_the_tokens():
    data = 'start,end,speaker,text\n0,900,0," yes"\n900,1800,Ann," no"\n'
    assert [token.speaker for token in list_tokens(data)] == ["Speaker 0", "Ann"]


def test_word_split_between_whisper_cpp_rows_is_joined():
    data = 'start,end,text\n0,300," we"\n300,600," ro"\n600,900,"me"\n'
    assert convert_table(data) == data.replace("we", "We").replace("ro", "Ro").replace("me", "me.")


def test_unknown_time_unit_refuses_subtitles():
    with pytest.raises(PuncshellError, match="time unit is unknown"):
        convert_table("n,start,end,text\n1,0,2000,we go\n", to="srt")


def test_result_does_not_depend_on_the_part_size(monkeypatch):
    rows = (f'{second}000,{second}900," well we go"\n' for second in range(1, 30))
    data = "start,end,text\n" + "".join(rows)
    expected = convert_table(data), list_tokens(data)
    monkeypatch.setattr("puncshell.formats.tables.PART_SIZE", 50)
    assert (convert_table(data), list_tokens(data)) == expected


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        pytest.param(WHISPER_TSV, True, id="whisper"),
        pytest.param('id,text\n1,we go\n2,"we st', True, id="truncated"),
        pytest.param("word,start,end\nwe,0,0.2\n", True, id="timed-words"),
        pytest.param("item,price\ngreen tea,3\n", False, id="no-column"),
        pytest.param("gene,transcript\nabc1,t0001\n", False, id="identifiers"),
        pytest.param("", False, id="empty"),
    ],
)
def test_speech_column_is_found(sample, expected):
    assert is_speech_table(sample, "csv", "text", include_documents=True) is expected


def test_tsv_of_single_words_is_not_taken_for_conll():
    source = "start\tend\ttext\n0\t900\twe\n900\t2000\tflew\n"
    assert convert_text(source, "a.tsv", to="text") == "We flew.\n"


def test_subtitles_from_frame_timecodes_are_refused():
    source = "Start Time,End Time,Text\n00:00:01:12,00:00:04:03,we flew\n"
    with pytest.raises(PuncshellError, match="no frame rate"):
        convert_text(source, "a.csv", to="srt")


def test_subtitles_of_overlapping_recordings_are_refused():
    source = "file,start,end,text\na.wav,0,2,we flew\nb.wav,0,2,it rained\n"
    with pytest.raises(PuncshellError, match=r"line 3: the recording 'b\.wav' overlaps"):
        convert_text(source, "a.csv", to="srt")


@pytest.mark.parametrize(
    "value", ["2024-01-02", "https://example.org/a", "calls/a.txt"], ids=["date", "url", "path"]
)
def test_cell_that_is_data_is_not_edited(value):
    source = f"id,text\n1,{value}\n"
    assert convert_text(source, "a.csv") == source


@pytest.mark.parametrize(
    "source",
    [
        "Start,End,Text\n1000,3000,we flew\n",
        "start,end,text,\n1000,3000,we flew,\n",
        "start;end;text\n1 000;3\xa0000;we flew\n",
        "start,end,text\n1.00E+03,3.00E+03,we flew\n",
    ],
    ids=["header-case", "trailing-delimiter", "digit-groups", "exponent"],
)
def test_whisper_times_survive_a_spreadsheet(source):
    assert "00:00:01,000 --> 00:00:03,000" in convert_text(source, "a.csv", to="srt")
