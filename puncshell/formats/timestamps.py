"""The timestamp patterns of each format, and conversion between timestamps and seconds.

The patterns are strings without capturing groups, so that a module compiles only what it uses.
"""

CUE_TIMESTAMP = r"\d{1,5}:\d\d?(?::\d\d?)?(?:[.,]\d{1,6})?"
"""In an SRT or WebVTT timing line. Hand-edited files omit digits and mix both decimal signs."""
VTT_TAG_TIMESTAMP = r"\d{1,5}:\d\d(?::\d\d)?\.\d{1,3}"
"""In a WebVTT timestamp tag, such as `<00:01.200>`."""
SBV_TIMESTAMP = r"\d{1,5}:\d\d:\d\d\.\d{1,3}"
WHISPER_TIMESTAMP = r"\d{1,5}:\d\d(?::\d\d)?[.,]\d{1,6}"
"""In the lines that Whisper and whisper.cpp print."""
JSON_TIMESTAMP = r"\d{1,5}:\d\d(?::\d\d(?:[.,]\d{1,9})?|[.,]\d{1,9})"
"""In a JSON string. It needs hours or a fraction, because `10:30` may be a time of day."""
DETECTION_TIMESTAMP = r"\d+:\d\d(?::\d\d)?[.,]\d+"
"""In format detection. Its fields are unbounded, so that the reader reports an invalid one."""


def parse_timestamp(timestamp: str) -> float:
    """Return the seconds that a `timestamp` such as `1:02:03.450`, `02:03,450` or `62.5s` denotes.

    The frames of a timecode (`00:00:01:12`, `00:00:01;12`, `00;00;01;12`) are ignored.
    """
    if ";" in timestamp:
        is_drop_frame = timestamp.count(";") > 1
        timestamp = timestamp.replace(";", ":") if is_drop_frame else timestamp.partition(";")[0]
    total = 0.0
    for field in timestamp.removesuffix("s").replace(",", ".").split(":")[:3]:
        total = total * 60 + float(field)
    return total


def format_timestamp(time: float, decimal_sign: str) -> str:
    """Return `time`, in seconds, as `HH:MM:SS`, `decimal_sign` and milliseconds."""
    seconds, milliseconds = divmod(round(time * 1000), 1000)
    hours, minutes = seconds // 3600, seconds // 60 % 60
    return f"{hours:02}:{minutes:02}:{seconds % 60:02}{decimal_sign}{milliseconds:03}"
