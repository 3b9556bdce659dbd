"""Content tests for markup, configuration, source code and other text that is not a transcript."""

import re
from itertools import pairwise

from puncshell.formats.detection.sample import (
    HEAD_SIZE,
    MAX_TITLE_LINES,
    LineSignature,
    RecordSignature,
    Sample,
    are_records,
)

_ATTRIBUTE_TAG = r"<[A-Za-z][\w:-]*+\s++[\w:-]++=[\"']"
_HTML_BLOCK = r"(?i:html|head|body|div|p|h[1-6]|ul|ol|li|table|span|a|section|article|script|meta)"
_ANNOTATION_TAGS = ("s", "i", "b", "u", "v", "c", "unk")

FRONT_MATTER = r"(?s)\s*+(---|\+\+\+)[ \t]*+[\r\n].*?(?<=[\r\n])(?:\1|\.\.\.)[ \t]*+(?![^\r\n])"
"""YAML or TOML at the start of a Markdown file."""
MARKDOWN_TIMESTAMP = (
    r"(?:\*\*)?\\?[\[(](?P<time>\d{1,5}:\d\d(?::\d\d)?(?:\.\d{1,3})?)\\?[\])](?::?\*\*)?"
)
"""`[00:01:02]` or `(01:02)`, which may be bold."""
MARKDOWN_LABEL = (
    r"\*\*(?P<name>(?:[^*\\\r\n]|\\.){1,120}?)"
    r"(?::\*\*|\*\*:|\*\*(?= \\?[\[(]\d{1,5}:\d\d))(?!\S)"
)
"""`**Ann:**`, `**Ann**:`, or `**Ann**` before a timestamp."""

_LABELLED_LINE = rf"(?:{MARKDOWN_TIMESTAMP} *)?{MARKDOWN_LABEL}"
_MARKDOWN_STRUCTURE = r"```|~~~|\||<|[-*+] |\d+[.)] |>(?!>)|\[[^\]]*+\]: |\[?!\["
_FIELD_LABEL = (
    r"(?i)(?:status|owner|date|time|author|title|type|version|priority|due|deadline|location"
    r"|tag|note|tip|warning|example|description|summary|input|output|return|default|source|link"
    r"|price|goal|problem|solution|result|pro|con|before|after)s?"
)
"""Bold labels of notes and documentation, which name no speaker."""
_TIME_OF_DAY = r"(?:0?[6-9]|1\d|2[0-3]):\d[05]"
"""As the first timestamp of a file, the start of an agenda."""
_MAX_STRUCTURE_SHARE = 0.2
_MIN_WORDS_PER_LINE = 10
_MIN_UNPUNCTUATED_WORDS = 40
"""A paragraph of speech has a run of this many words without a mark; written prose seldom has."""
_MARKDOWN_BLOCK = r"```|~~~\w*\Z|\|? *:?-{3,}:? *\| *:?-{3,}|\[[^\]]+\]: +https?://|\[?!\[.*\]\("
_MARKDOWN_HEADING = r"#{1,6} +\S|={3,}\Z"
_MARKDOWN_LINE = r"[-*+] +\S|> |\*\*\S|.*\]\(\S+\)|.*`\S+`"
_MARKDOWN_SYNTAX = (
    r"(?m)^(?: {4}|\t| *(?:#|>(?!>)|[-*+] |\d+[.)] |[-=~+:]{3}|\[[^\]\n]{1,200}+\]:))"
    r"|[`*|\\]|(?<!\w)_|\][(\[]|\[\^|<[A-Za-z/!]|&#?\w+;|\$\$|\{[{%]"
)

_YAML_KEY = r"[a-z_][\w.-]*+:(?: |\Z)"
_YAML_SETTING = (
    r"(?!speaker|spk)\w*[a-z]_[a-z]\w*:"
    r"|(?:name|title|version|description|text|id|author|date|type|language|model|path|url):"
    r"|\S+ +(?:true|false|null|[\d.]+|\S*[/_]\S*|\[.*,.*\]|\{.*\}|[|>]-?)\Z"
)
_ASSIGNMENT = r"(?:export )?[A-Za-z_][\w.-]*+ *= *\S"
_REQUIREMENT = r"[A-Za-z][\w.-]*+(?:\[[\w,-]+\])?"
_VERSION_SPECIFIER = r" *(?:[=~!<>]=|[<>]) *\d| @ \w+[:+]"

_CODE_LINE = (
    r"import [\w.]+(?:, [\w.]+)*(?: as \w+)?;?\Z|from [\w.]+ import [\w*(]|import .* from [\"']"
    r"|(?:async |pub |export )?(?:def|function|fn|func|sub) [\w.]+\(|class \w+(?:\(.*\))?:\Z"
    r"|#(?:include *[<\"]|define \w|ifn?def \w)|(?:const|let|var|int|local) (?:mut )?\w+ *="
    r"|[A-Za-z_$][\w.\[\]]*+ *(?:[-+:|]?=|<-) *(?:\S+\Z|[\"'\[{(]|[\w.]+\()"
    r"|[A-Za-z_][\w.:!]*+\((?:.*\)[;,]?)?\Z|.*(?:\{|\w\(.*\);)\Z|[})\]]+[;,]?\Z|[\w-]+: *\S+;\Z"
    r"|(?:if|elif|for|while|with) .*(?:[=<>(\[_].*:| in \S+:|; *(?:then|do))\Z|(?:else:|fi|esac)\Z"
    r"|(?:\$ |RUN )?(?:sudo|cd|ls|cp|mv|rm|mkdir|echo|set|cat|grep|curl|wget|source|python3?|make)"
    r" (?:.* )?(?:--?[a-zA-Z]|\S*[/$]|\"|\w+\.\w)"
    r"|(?:\$ |RUN |sudo )?(?:pip3?|npm|apt|apt-get|conda|git|docker)"
    r" (?:install|update|clone|run|pull|commit|add)(?: \S+){0,3}\Z"
    r"|(?i:select .* from \S+(?: where .*=.*)?;|select \* from|create table \S+ *\("
    r"|insert into \S+ (?:\(|values))"
)
_MIN_CODE_SHARE = 0.3
_CERTAIN_CODE_LINE_COUNT = 15
_LOG_LEVEL = r"(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL)"
_LOG_LINE = (
    rf"\[?{_LOG_LEVEL}(?:\]|:\S|: | +[-\[(\d])|[\[\d][^a-z]{{5,40}}\b{_LOG_LEVEL}(?:[\]:]| .*[a-z])"
    r"|\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d|[A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d \S+ \S+:"
    r"|\S+ \S+ \S+ \[\d\d/\w+/\d{4}:|\[ *\d+\.\d{6}\] "
)

_TECHNICAL_CHARACTERS = tuple("=_{}(|\\/@$")
_TECHNICAL_SYNTAX = (
    r"[{}=|\\]|\w\w(?:_\w\w|\((?!\d\)|s\)|ph\))|::|@\w+\.)|/\S*/|\w/\S+\.\w|\$[A-Za-z({]"
)
_NEUTRAL_TOKEN = (
    r"[\w\[\]-]+:|\[\S+\]|<\S+>|\{\w+\}|(?i:speaker|spk)_?\d+|[\d\[(][\d:.,/s\])-]*|=+|-*>+"
)
"""Speaker labels, annotations, times and numbers are evidence of neither speech nor code."""
_MIN_TECHNICAL_COUNT = 3
_MIN_TECHNICAL_SHARE = 0.25
_MAX_TOKEN_COUNT = 500
_SYMBOL = r"[{}=|\\_/<>#@^~`]|\w[(\[*+]"
"""What a transcript has only in a few labels, which recur."""
_MIN_SYMBOL_SHARE = 0.05
_MIN_LETTER_SHARE = 0.1

is_ass = LineSignature(
    r"(?i:\[(?:Script Info|V4\+? Styles)\])|Dialogue: *(?:(?:Marked=)?\d+,\d+:\d\d:|[\d:.]{10},\d)",
    ("[S", "[s", "[V4", "Dialogue:"),
    anywhere=True,
)
is_ttml = LineSignature(r"(?:<[?!][^>]*>\s*)*<(?:\w+:)?tt[\s>]|<tt\Z", ("<tt", ":tt"))
is_sami = LineSignature(r"(?i)<sami>|<sync start=", ("<S", "<s"))
is_textgrid = LineSignature(r'(?:File type = )?"ooTextFile', ("ooTextFile",))
is_rtf = LineSignature(r"\{\\rtf", ("{\\rtf",))
is_pdf = LineSignature(r"%PDF-|%!PS", ("%PDF-", "%!PS"))
is_chat = LineSignature(r"@(?:UTF8\Z|Begin\Z|Participants:)|\*[A-Z][A-Z\d]{2}:\t", ("@", ":\t"))
is_scc = LineSignature(r"Scenarist_SCC|\d\d:\d\d:\d\d[:;]\d\d\s+(?:[\da-f]{4} ){2}", ("_SCC", ":"))
is_microdvd = RecordSignature(r"\{\d+\}\{\d*\}|\[\d+\]\[\d*\]\S", ("}{", "]["))
is_spruce_stl = RecordSignature(r"\d\d(?::\d\d){3}\s*,\s*\d\d(?::\d\d){3}\s*,|\$\w+ *=", (":",))
is_latex = LineSignature(
    r"\\(?:documentclass|usepackage|begin|chapter|(?:sub)*section)\*?[\[{]", ("\\",), anywhere=True
)
is_restructured_text = LineSignature(
    r"\.\. (?:[\w-]+::|_[\w -]+:)|.*:\w+:`\S", (".. ", ":`"), anywhere=True
)
is_diff = LineSignature(r"diff --git |@@ -\d+(?:,\d+)? \+\d", ("diff --git", "@@ -"), anywhere=True)
is_email = LineSignature(r"(?i)MIME-Version: 1|Message-ID: <|From: .*\w@\w+\.", ("@", "MIME-"))
is_robots_file = LineSignature(r"(?i)user-agent: *\S+\Z", ("-agent:", "-Agent:"))
is_python_literal = LineSignature(
    r"[\[({][\[({\s]*+(?:-?[\d.]++,\s*+)*+b?'[^']*+'\s*+(?::\s*+\S|,\s*+(?:['\"\d\[({]|\Z)|[\])]+\Z)"
    r"|[\[(]*+[A-Z]\w++\(\w++=|\{\d+: ['\"]",
    ("['", "('", "{'", ", '", "=", "{", "[\n"),
)
is_data_file = LineSignature(
    r"BEGIN:V[A-Z]+\Z|-----BEGIN [A-Z]|#EXTM3U|@[a-zA-Z]+\{[^\s,]+,|msgid \"|\\data\\\Z",
    ("BEGIN", "#EXTM3U", "@", "msgid", "\\data"),
)
_has_shebang = LineSignature(r"#! ?/|<\?php|@echo off", ("#!", "<?php", "@echo"))
_has_declaration = LineSignature(
    r"#\s*(?:include *[<\"]|if(?:n?def \w+\Z| !?defined)|pragma once)|use (?:strict|warnings);"
    r"|package [\w.:]+;|def \w+\(.*\).*:\Z|from [\w.]*[_.][\w.]* import [\w*(]"
    r"|\(?function ?\w*\(.*\{"
    r"|(?:CREATE|ALTER|DROP) (?:OR REPLACE )?(?:TABLE|FUNCTION|INDEX|VIEW|TYPE) \S*[a-z_]",
    ("#", ";", "def ", " import ", "function", "CREATE ", "ALTER ", "DROP "),
    anywhere=True,
)
_has_xml_declaration = LineSignature(
    r"<\?xml\s|<!DOCTYPE|<timedtext", ("<?xml", "<!", "<timedtext")
)
_has_html_start = LineSignature(
    rf"(?i:<!doctype html)|<{_HTML_BLOCK}\s++[\w-]++=|<(?i:html|head|body)>", ("<",)
)
_has_assignments = RecordSignature(rf"{_ASSIGNMENT}|\[[\w. \"-]+\]\Z", ("=",), 2)
_has_requirement_lines = RecordSignature(
    rf"{_REQUIREMENT}(?:{_VERSION_SPECIFIER}|\s*(?:[;#]|\Z))|--?[a-z]|git\+", ("",)
)


def is_html(sample: Sample) -> bool:
    """Return whether `sample` is an HTML document or fragment."""
    if not sample.contains("<"):
        return False
    closed_count = sample.count_lines(rf".*?(?:</{_HTML_BLOCK}>|<br ?/?>\Z)")
    is_tagged = closed_count and (sample.head[0] == "<" or 3 * closed_count >= len(sample.lines))
    return bool(is_tagged) or _has_html_start(sample)


def is_xml(sample: Sample) -> bool:
    """Return whether `sample` starts with an XML element. `<unk>` and `<s> … </s>` are not."""
    if not sample.contains("<"):
        return False
    for row in sample.rows[: MAX_TITLE_LINES + 1]:
        tag = re.match(r"<([\w:-]+)>(?!\s)", row)
        if tag and tag[1] not in _ANNOTATION_TAGS and f"</{tag[1]}>" in sample.head:
            return True
        if re.match(_ATTRIBUTE_TAG, row):
            return True
    return _has_xml_declaration(sample)


def is_markdown(sample: Sample) -> bool:
    """Return whether `sample` has Markdown structure. A title or a list alone is prose."""
    if sample.contains("**") and sample.count_lines(_LABELLED_LINE):
        return True
    if not sample.contains("#", "```", "~~~", "---", "===", "](", "]: "):
        return False
    lines = sample.lines
    has_front_matter = lines[0] == "---" and "---" in lines[2:] and re.match(r"\w+:", lines[1])
    if has_front_matter or sample.count_lines(_MARKDOWN_BLOCK):
        return True
    heading_count = sample.count_lines(_MARKDOWN_HEADING)
    if heading_count and (sample.count_lines(r"#{2,6} +\S") or sample.count_lines(_MARKDOWN_LINE)):
        return True
    return sample.count_lines(r"[-*+] +\[.*\]\(\S+\)") > 1


def is_markdown_transcript(sample: Sample) -> bool:
    """Return whether Markdown is mostly paragraphs with timestamps, with speakers or without marks.

    Notes and documentation have more lists, tables or code, and their prose is punctuated.
    """
    front_matter = re.match(FRONT_MATTER, sample.head)
    body = sample.head[front_matter.end() if front_matter else 0 : HEAD_SIZE]
    lines = [line for line in map(str.strip, body.splitlines()) if line and line[0] != "#"]
    prose = [line for line in lines if not re.match(_MARKDOWN_STRUCTURE, line)]
    size = sum(map(len, lines))
    if not prose or "```" in body or sum(map(len, prose)) < (1 - _MAX_STRUCTURE_SHARE) * size:
        return False
    names = [match["name"] for line in prose if (match := re.match(_LABELLED_LINE, line))]
    names = [name for name in names if not re.fullmatch(_FIELD_LABEL, name)]
    timestamps = (re.match(rf"(?:\S+ ){{0,3}}{MARKDOWN_TIMESTAMP}", line) for line in prose)
    times = [timestamp["time"] for timestamp in timestamps if timestamp]
    is_timed = 4 * len(times) >= len(prose) and not re.fullmatch(_TIME_OF_DAY, times[0])
    is_dialogue = 1 < len(set(names)) < len(names) and 4 * len(names) >= len(prose)
    if is_dialogue or is_timed:
        return True
    run_lengths = [len(run.split()) for run in re.split(r"[.,;?!][*_\"”)]*+\s", " ".join(prose))]
    long_runs = [length for length in run_lengths if length >= _MIN_UNPUNCTUATED_WORDS]
    is_flowing = sum(run_lengths) >= _MIN_WORDS_PER_LINE * len(prose)
    return is_flowing and 2 * sum(long_runs) > sum(run_lengths)


def is_plain_paragraphs(sample: Sample) -> bool:
    """Return whether `sample` is a whole file without any Markdown syntax."""
    return sample.is_complete and not re.search(_MARKDOWN_SYNTAX, sample.head.replace("\r", "\n"))


def is_yaml(sample: Sample) -> bool:
    """Return whether `sample` is YAML, as opposed to speech after `name:` labels."""
    if not sample.contains(":") or len(sample.rows) < 2:
        return False
    lines = [line for line in sample.full_lines if line.strip() != "---"]
    key_count = sample.count_lines(rf"(?:- +)?{_YAML_KEY}")
    starts_with_key = re.match(rf"(?:- +)?{_YAML_KEY}", sample.rows[0])
    if not starts_with_key and key_count < max(2, len(sample.rows) / 4):
        return False
    for parent, child in pairwise(lines):
        if re.match(rf"(?:- +{_YAML_KEY}.*|{_YAML_KEY}\s*)\Z", parent) and re.match(
            rf" +(?:- +)?{_YAML_KEY}|- +{_YAML_KEY}| +- \S+\Z", child
        ):
            return True
    setting_count = sample.count_lines(rf"(?={_YAML_KEY})(?:{_YAML_SETTING})")
    is_mapping = are_records(
        [re.match(rf"{_YAML_KEY}|\s|- |#", line) for line in lines], min_count=2
    )
    return is_mapping and (2 * setting_count >= key_count or sample.lines[0] == "---")


def is_configuration(sample: Sample) -> bool:
    """Return whether `sample` has the `key = value` lines of TOML, INI or a properties file."""
    if not sample.contains("="):
        return False
    if re.search(rf"(?m)^\[\[?[\w. \"-]+\]\]?\n{_ASSIGNMENT}", "\n".join(sample.rows)):
        return True
    return _has_assignments(sample) and sample.count_lines(_ASSIGNMENT) > 1


def is_requirement_list(sample: Sample) -> bool:
    """Return whether `sample` lists packages: with a version, or in a file named for them."""
    is_named = sample.file_name.startswith(("requirements", "constraints"))
    if not is_named and not sample.contains("=", "<", ">", " @ "):
        return False
    has_version = sample.count_lines(
        _REQUIREMENT + f"(?:{_VERSION_SPECIFIER})" + r"\S*(?: *[;#,\\]|\Z)"
    )
    return bool(is_named or has_version) and _has_requirement_lines(sample)


def is_source_code(sample: Sample) -> bool:
    """Return whether `sample` has a shebang, or enough lines that are statements or commands."""
    if _has_shebang(sample) or (_has_declaration(sample) and not sample.contains("```")):
        return True
    if len(sample.lines) < 2 or not sample.contains(*"=({;/$<", " -", "import ", " install "):
        return False
    min_count = min(_MIN_CODE_SHARE * len(sample.rows), _CERTAIN_CODE_LINE_COUNT)
    return sample.count_lines(_CODE_LINE) >= max(2, min_count)


def _is_mostly_comments(sample: Sample) -> bool:
    """Return whether comments, more than a title's lines of them, are most of `sample`."""
    comment_count = len(sample.lines) - len(sample.rows)
    return comment_count > MAX_TITLE_LINES and 2 * sum(map(len, sample.rows)) < len(sample.text)


def is_log(sample: Sample) -> bool:
    """Return whether half the lines of `sample` start with a log level or a date and time."""
    if len(sample.lines) < 2 or not sample.contains(":", "["):
        return False
    if sample.contains("Traceback (most recent call last):"):
        return True
    return sample.count_lines(_LOG_LINE) >= max(2, len(sample.rows) / 2)


def is_technical_text(sample: Sample) -> bool:
    """Return whether `sample` is mostly comments, or a quarter is paths, URLs and expressions."""
    if _is_mostly_comments(sample):
        return True
    if not sample.contains(*_TECHNICAL_CHARACTERS):
        return False
    tokens = _list_tokens(sample)
    technical_count = sum(1 for token in tokens if re.search(_TECHNICAL_SYNTAX, token))
    min_count = _MIN_TECHNICAL_COUNT if len(sample.lines) > 1 else 2 * _MIN_TECHNICAL_COUNT
    return technical_count >= max(min_count, _MIN_TECHNICAL_SHARE * len(tokens))


def consists_of_words(sample: Sample) -> bool:
    """Return whether `sample` has letters, and hardly any distinct tokens with a symbol.

    This is stricter than `is_technical_text`, because a file that fails is skipped, not refused.
    """
    if sum(map(str.isalpha, sample.text)) < _MIN_LETTER_SHARE * len(sample.text):
        return False
    if not re.search(_SYMBOL, sample.text):
        return True
    tokens = set(_list_tokens(sample))
    symbol_count = sum(1 for token in tokens if re.search(_SYMBOL, token))
    return symbol_count < max(_MIN_TECHNICAL_COUNT, _MIN_SYMBOL_SHARE * len(tokens))


def _list_tokens(sample: Sample) -> list[str]:
    """Return the first tokens outside comments, except labels, annotations, times and numbers."""
    tokens = [token for row in sample.rows for token in row.split()][:_MAX_TOKEN_COUNT]
    return [token for token in tokens if not re.fullmatch(_NEUTRAL_TOKEN, token)]
