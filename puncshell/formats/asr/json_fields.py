"""Reads the fields of JSON items: values by path, and times in any notation and unit."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from math import inf
from statistics import median

from puncshell.formats.asr.json_document import JsonDocument
from puncshell.formats.asr.json_schemas import MILLISECONDS, TICKS, TimeKeys
from puncshell.formats.timestamps import JSON_TIMESTAMP, parse_timestamp

Getter = Callable[[object], object]
_Steps = tuple[str | int, ...]
Times = tuple[float, float] | None
"""Start and end in seconds. The end is `inf` where the item has none."""

MAX_SECONDS = 1e9
_UNITS_PER_SECOND = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1),
    **dict.fromkeys(("cs", "centiseconds"), 100),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), MILLISECONDS),
    **dict.fromkeys(("us", "micros", "microseconds"), 10**6),
    **dict.fromkeys(("ns", "nanos", "nanoseconds"), 10**9),
    "ticks": TICKS,
}
_KEY_STEMS = {
    "start": ("start", "begin", "from", "offset"),
    "end": ("end", "stop", "to"),
    "duration": ("duration", "dur"),
}
_NUMBER_WITH_UNIT = re.compile(r"(\d{1,18}+(?:\.\d{1,18}+)?) ?(m?s)?")
_MAX_SEGMENT_SECONDS = 30
"""Whisper's window, which it can assign to a single word."""
_SECONDS_PER_WORD = (0.005, 8)
"""The plausible range of the median word duration."""


@cache
def _parse_path(path: str) -> tuple[_Steps, ...]:
    return tuple(
        tuple(int(step) if step.isdigit() else step for step in alternative.split(".") if step)
        for alternative in path.split("|")
    )


@cache
def compile_getter(path: str | None) -> Getter:
    """Return a function that gives the value at `path` in its argument, or None if it is absent."""
    alternatives = () if path is None else _parse_path(path)
    keys = [steps[0] for steps in alternatives if len(steps) == 1 and isinstance(steps[0], str)]
    return (
        _build_key_getter(keys)
        if len(keys) == len(alternatives)
        else _build_path_getter(alternatives)
    )


def _build_key_getter(keys: list[str]) -> Getter:
    def get_by_key(root: object) -> object:
        if type(root) is dict:
            for key in keys:
                if (value := root.get(key)) is not None:
                    return value
        return None

    return get_by_key


def _build_path_getter(alternatives: tuple[_Steps, ...]) -> Getter:
    def get_value(root: object) -> object:
        for steps in alternatives:
            value = root
            for step in steps:
                if type(value) is dict:
                    value = value.get(step)
                elif type(value) is list and type(step) is int and step < len(value):
                    value = value[step]
                else:
                    value = None
                    break
            if value is not None:
                return value
        return None

    return get_value


def get_first_keys(path: str) -> set[str | int]:
    """Return the keys at which the alternatives of `path` start."""
    return {steps[0] for steps in _parse_path(path) if steps}


def find_items(root: object, path: str) -> list[object]:
    """Return all values at `path` in `root`. A list is entered unless the next step is an index."""
    for steps in _parse_path(path):
        values = [root]
        for step in steps:
            if isinstance(step, int):
                values = [v[step] for v in values if isinstance(v, list) and step < len(v)]
            else:
                values = [
                    v[step] for v in _flatten_lists(values) if isinstance(v, dict) and step in v
                ]
        if values:
            return _flatten_lists(values)
    return []


def _flatten_lists(values: list[object]) -> list[object]:
    if len(values) == 1:
        return values[0] if isinstance(values[0], list) else values
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def read_times(
    document: JsonDocument, item: object, keys: TimeKeys, parent: object = None
) -> Times:
    """Return the times of `item` at `keys`; `parent` holds `keys.origin`. None without a start."""
    unit = keys.units_per_second
    start = _parse_seconds(document, compile_getter(keys.start)(item), unit)
    end = _parse_seconds(document, compile_getter(keys.end)(item), unit)
    start = keys.default if start is None and (end is not None or not keys.end) else start
    if start is None:
        return None
    if end is None:
        duration = _parse_seconds(document, compile_getter(keys.duration)(item), unit)
        duration = keys.default if duration is None and keys.duration else duration
        end = inf if duration is None else start + duration
    if keys.origin is None:
        return start + 0.0, end + 0.0  # The addition turns -0.0 into 0.0.
    origin = _parse_seconds(document, compile_getter(keys.origin)(parent), unit) or 0.0
    return origin + start, origin + end


def _parse_seconds(document: JsonDocument, value: object, units_per_second: float) -> float | None:
    if value is None:
        return None
    if type(value) is dict:  # A protobuf Duration.
        seconds, nanos = (_read_number(document, value.get(key), 1) for key in ("seconds", "nanos"))
        result: float | None = (seconds or 0.0) + (nanos or 0.0) / 1e9
    else:
        result = _read_number(document, value, units_per_second)
    return result if result is not None and 0 <= result < MAX_SECONDS else None


def _read_number(document: JsonDocument, value: object, units_per_second: float) -> float | None:
    if type(value) is not str:
        return value / units_per_second if type(value) is float else None
    text = document.get_text(value)
    if match := _NUMBER_WITH_UNIT.fullmatch(text):
        return float(match[1]) / _UNITS_PER_SECOND.get(match[2], units_per_second)
    return parse_timestamp(text) if re.fullmatch(JSON_TIMESTAMP, text) else None


def infer_time_keys(item: dict[str, object]) -> TimeKeys | None:
    """Return the time keys of an item of a generic schema, with the unit that they name."""
    if item.get("start") is None:
        if isinstance(item.get("offsets"), dict):  # whisper.cpp
            return TimeKeys("offsets.from", "offsets.to", units_per_second=MILLISECONDS)
        if isinstance(item.get("timestamp"), list):  # transformers
            return TimeKeys("timestamp.0", "timestamp.1")
    return _match_time_keys(tuple(item))


@lru_cache(maxsize=64)
def _match_time_keys(names: tuple[str, ...]) -> TimeKeys | None:
    """Return keys of one unit; a start key that names its unit is preferred if it has an end."""
    keys_by_unit: dict[int | None, dict[str, str]] = {}
    units = "|".join(_UNITS_PER_SECOND)
    for role, stems in _KEY_STEMS.items():
        for stem in stems:
            pattern = rf"{stem}(?:time(?:stamp)?)?(?:(?:offset)?(?:in)?({units}))?"
            for name in names:
                if match := re.fullmatch(pattern, name.lower().replace("_", "")):
                    unit = _UNITS_PER_SECOND.get(match[1])
                    keys_by_unit.setdefault(unit, {}).setdefault(role, name)
    candidates = [(unit, roles) for unit, roles in keys_by_unit.items() if "start" in roles]
    if not candidates:
        return None
    unit, roles = max(candidates, key=lambda pair: (len(pair[1]) > 1, pair[0] is not None))
    return TimeKeys(roles["start"], roles.get("end"), roles.get("duration"), unit or 1)


def find_unit_error(samples: Sequence[tuple[float, int]], *, is_unit_known: bool) -> str | None:
    """Return why the times cannot be in the assumed unit, or None if they are plausible.

    `samples` holds the duration in seconds and the word count of timed items.
    """
    word_durations = [
        duration / word_count for duration, word_count in samples if word_count and duration > 0
    ]
    if not word_durations:
        return None
    word_duration, (minimum, maximum) = median(word_durations), _SECONDS_PER_WORD
    if is_unit_known:
        if word_duration >= minimum:
            return None
        return f"the times are not in this schema's unit: a word would last {word_duration:.2g} s"
    if word_duration <= maximum or max(duration for duration, _ in samples) <= _MAX_SEGMENT_SECONDS:
        return None
    unit, suffix = ("centiseconds", "cs") if word_duration < 100 else ("milliseconds", "ms")
    if word_duration > 50_000:
        unit, suffix = ("microseconds", "us")
    return (
        f"the time unit is unknown: in seconds a word would last {word_duration:.0f} s, "
        f"so it may be {unit}; name the unit in the keys, as in start_{suffix} and end_{suffix}"
    )
