"""Escapes user text so that a terminal or spreadsheet displays it instead of interpreting it."""

from puncshell.formats.text.lookahead import compile_pattern

_UNSAFE_CHARACTER = "[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
"""Control characters, bidirectional overrides, and surrogates from undecodable file names."""
_FORMULA_START = r'(?:^|(?<=;))(?=[\s"]*+[-=+@＝＋－＠])'
"""Matches where a formula could start. In many locales a spreadsheet splits at semicolons."""


def escape_control_characters(text: str, *, allowed_characters: str = "") -> str:
    """Return `text` with control characters other than `allowed_characters` as in `\\x1b`."""
    return compile_pattern(_UNSAFE_CHARACTER).sub(
        lambda match: match[0] if match[0] in allowed_characters else ascii(match[0])[1:-1], text
    )


def escape_csv_formula(text: str) -> str:
    """Return `text` as a CSV field that no spreadsheet evaluates as a formula."""
    return compile_pattern(_FORMULA_START).sub("'", escape_control_characters(text))
