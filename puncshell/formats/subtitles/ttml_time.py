"""Converts TTML's time expressions to seconds (TTML2, sections 7.2, 12.3.1 and appendix I)."""

import re
from collections.abc import Mapping

_NUMBER = r"\d{1,18}(?:\.\d++)?"
_OFFSET_TIME = re.compile(rf"({_NUMBER})(h|ms|m|s|f|t|)")
_CLOCK_TIME = re.compile(
    r"(?:(\d{1,9}):)?(\d\d?):(\d\d?(?:\.\d++)?)(?:[:;](\d{1,9})(?:\.(\d{1,9}))?)?"
)
"""Hours are required by the specification, but lyrics omit them."""
_RATE = re.compile(r"\s*+(\d{1,12}(?:\.\d{1,9})?)(?:[\s:/]++(\d{1,12}))?\s*+")
_DEFAULT_FRAME_RATE = 30.0


class TimeParser:
    """Parses the time expressions of one document."""

    def __init__(self, parameters: Mapping[str, str]) -> None:
        """`parameters` are the root's attributes by local name.

        Raises `ValueError` if a rate is not a positive number.
        """
        self._frame_rate = _parse_rate(parameters, "frameRate", _DEFAULT_FRAME_RATE)
        self._effective_rate = self._frame_rate * _parse_rate(parameters, "frameRateMultiplier", 1)
        self._subframe_rate = _parse_rate(parameters, "subFrameRate", 1)
        subframes_per_second = self._effective_rate * self._subframe_rate
        tick_rate = _parse_rate(
            parameters, "tickRate", subframes_per_second if "frameRate" in parameters else 1
        )
        self._unit_seconds = {"h": 3600, "m": 60, "s": 1, "": 1, "ms": 0.001}
        self._unit_seconds |= {"f": 1 / self._effective_rate, "t": 1 / tick_rate}
        self._is_smpte = parameters.get("timeBase") == "smpte"
        self._drop_mode = parameters.get("dropMode")

    def parse_time(self, expression: str) -> float:
        """Return the seconds that `expression` denotes. Raises `ValueError` if it is invalid."""
        text = expression.strip()
        sign = -1 if text.startswith("-") else 1  # iTT offsets a `div` by a negative time.
        text = text.removeprefix("-")
        if ":" not in text and (match := _OFFSET_TIME.fullmatch(text)):
            return sign * float(match[1]) * self._unit_seconds[match[2]]
        if match := _CLOCK_TIME.fullmatch(text.replace(",", ".")):
            return sign * self._convert_clock_time(*map(float, match.groups("0")))
        raise ValueError(
            f"the time {expression[:40]!r} is invalid; expected a form like 1.5s or 00:00:01.500"
        )

    def _convert_clock_time(
        self, hours: float, minutes: float, seconds: float, frames: float, subframes: float
    ) -> float:
        total_minutes = hours * 60 + minutes
        seconds += total_minutes * 60
        frames += subframes / self._subframe_rate
        if not self._is_smpte:
            return seconds + frames / self._effective_rate
        if self._drop_mode == "dropNTSC":
            frames -= 2 * (total_minutes - total_minutes // 10)
        elif self._drop_mode == "dropPAL":
            frames -= 4 * (total_minutes // 2 - total_minutes // 20)
        return (seconds * self._frame_rate + frames) / self._effective_rate


def _parse_rate(parameters: Mapping[str, str], name: str, default: float) -> float:
    """Return the parameter `name`, which is a number, or a numerator and a denominator."""
    if name not in parameters:
        return default
    match = _RATE.fullmatch(parameters[name])
    numerator, denominator = map(float, match.groups("1")) if match else (0.0, 0.0)
    if not (numerator and denominator):
        raise ValueError(f"{name} must be positive, but is {parameters[name][:40]!r}")
    return numerator / denominator
