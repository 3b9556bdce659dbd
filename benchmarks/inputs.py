"""Builds a transcript of the same words in each format that is timed."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from typing import Any
from xml.sax.saxutils import escape

CUE_WORDS = 8
TURN_WORDS = 96
WORD_SECONDS = 0.4


def _split_cues(words: list[str]) -> Iterator[tuple[int, list[str]]]:
    return ((index, words[index : index + CUE_WORDS]) for index in range(0, len(words), CUE_WORDS))


def _format_timestamp(index: int) -> str:
    seconds = index * WORD_SECONDS
    return f"{seconds // 3600:02.0f}:{seconds // 60 % 60:02.0f}:{seconds % 60:06.3f}"


def _format_range(index: int, word_count: int) -> str:
    return f"{_format_timestamp(index)} --> {_format_timestamp(index + word_count)}"


def _get_times(index: int, word_count: int) -> dict[str, Any]:
    return {
        "start": round(index * WORD_SECONDS, 2),
        "end": round((index + word_count) * WORD_SECONDS, 2),
    }


def build_srt(words: list[str]) -> str:
    """Return SubRip subtitles."""
    return "".join(
        f"{number}\n{_format_range(index, len(cue)).replace('.', ',')}\n{' '.join(cue)}\n\n"
        for number, (index, cue) in enumerate(_split_cues(words), 1)
    )


def build_rolling_vtt(words: list[str]) -> str:
    """Return WebVTT captions in which each cue repeats the previous line."""
    blocks, previous_line = ["WEBVTT\n"], " "
    for index, cue in _split_cues(words):
        timed = "".join(
            f"<{_format_timestamp(position)}><c> {word}</c>"
            for position, word in enumerate(cue[1:], index + 1)
        )
        end = _format_timestamp(index + len(cue))
        blocks.append(f"{_format_timestamp(index)} --> {end}\n{previous_line}\n{cue[0]}{timed}\n")
        previous_line = " ".join(cue)
        blocks.append(f"{end} --> {end}\n{previous_line}\n \n")
    return "\n".join(blocks)


def build_whisper(words: list[str], whisperx: bool = False) -> str:
    """Return Whisper's JSON, or whisperX's. Each word occurs three times in either."""
    timed = [
        {"word": " " * (not whisperx) + word, **_get_times(index, 1), "score": 0.9}
        for index, word in enumerate(words)
    ]
    segments = [
        {
            **_get_times(index, len(cue)),
            "text": " " + " ".join(cue),
            "words": timed[index : index + len(cue)],
        }
        for index, cue in _split_cues(words)
    ]
    top_level_fields = {"word_segments": timed} if whisperx else {"text": " " + " ".join(words)}
    return json.dumps({"segments": segments, **top_level_fields})


def build_vosk(words: list[str]) -> str:
    """Return one Vosk JSON result per cue."""
    results = (
        {
            "result": [
                {**_get_times(position, 1), "word": word}
                for position, word in enumerate(cue, index)
            ],
            "text": " ".join(cue),
        }
        for index, cue in _split_cues(words)
    )
    return "\n".join(json.dumps(result, indent=2) for result in results)


def build_ctm(words: list[str]) -> str:
    """Return one CTM row per word."""
    return "".join(
        f"rec 1 {index * WORD_SECONDS:.2f} 0.4 {word}\n" for index, word in enumerate(words)
    )


def _format_clock(index: int) -> str:
    """Return the time of the word `index` as ASS writes it: `H:MM:SS.CC`."""
    return _format_timestamp(index)[:-1].removeprefix("0")


def _split_turns(words: list[str]) -> Iterator[tuple[int, str, list[tuple[str, float, float]]]]:
    """Yield the speaker, the text and the timed words of each turn. Two speakers alternate."""
    timed = [(word, *_get_times(index, 1).values()) for index, word in enumerate(words)]
    for number, index in enumerate(range(0, len(words), TURN_WORDS)):
        turn = slice(index, index + TURN_WORDS)
        yield number % 2, " ".join(words[turn]), timed[turn]


def build_amazon(words: list[str]) -> str:
    """Return Amazon Transcribe's JSON. Each word occurs three times, and a mark is an item."""
    items: list[dict[str, Any]] = []
    segments = []
    for number, (speaker, text, turn) in enumerate(_split_turns(words)):
        ids = range(len(items), len(items) + len(turn))
        segments.append({"id": number, "transcript": text, "items": list(ids)})
        items += [
            {
                "id": item_id,
                "type": "pronunciation",
                "alternatives": [{"confidence": "0.9", "content": word}],
                "start_time": str(start),
                "end_time": str(end),
                "speaker_label": f"spk_{speaker}",
            }
            for item_id, (word, start, end) in zip(ids, turn, strict=True)
        ]
    transcripts = [{"transcript": " ".join(words)}]
    results = {"transcripts": transcripts, "items": items, "audio_segments": segments}
    return json.dumps({"jobName": "job", "results": results})


def build_google(words: list[str]) -> str:
    """Return Google's JSON, whose last result lists all words again with their speakers."""
    results, tagged = [], []
    for speaker, text, turn in _split_turns(words):
        timed = [
            {"startTime": f"{start}s", "endTime": f"{end}s", "word": word}
            for word, start, end in turn
        ]
        results.append({"alternatives": [{"transcript": text, "words": timed}]})
        tagged += [item | {"speakerTag": speaker + 1} for item in timed]
    return json.dumps({"results": [*results, {"alternatives": [{"words": tagged}]}]})


def build_deepgram(words: list[str]) -> str:
    """Return Deepgram's JSON with utterances. Each word is edited in four strings."""
    utterances = [
        {
            "transcript": text,
            "words": [
                {"word": word, "start": start, "end": end, "speaker": speaker}
                | {"punctuated_word": word}
                for word, start, end in turn
            ],
        }
        for speaker, text, turn in _split_turns(words)
    ]
    timed = [item for utterance in utterances for item in utterance["words"]]
    channel = {"alternatives": [{"transcript": " ".join(words), "words": timed}]}
    return json.dumps({"results": {"channels": [channel], "utterances": utterances}})


def build_rev(words: list[str]) -> str:
    """Return Rev AI's JSON, in which each space and each mark is an item."""
    monologues = []
    for speaker, _, turn in _split_turns(words):
        elements: list[dict[str, Any]] = []
        for word, start, end in turn:
            elements.append({"type": "text", "value": word, "ts": start, "end_ts": end})
            elements.append({"type": "punct", "value": " "})
        monologues.append({"speaker": speaker, "elements": elements[:-1]})
    return json.dumps({"monologues": monologues})


def build_speechmatics(words: list[str]) -> str:
    """Return Speechmatics' JSON, in which a mark is an item."""
    results = [
        {
            "alternatives": [{"confidence": 1.0, "content": word, "speaker": f"S{speaker + 1}"}],
            "start_time": start,
            "end_time": end,
            "type": "word",
        }
        for speaker, _, turn in _split_turns(words)
        for word, start, end in turn
    ]
    return json.dumps({"format": "2.9", "results": results})


def build_ass(words: list[str]) -> str:
    """Return ASS subtitles with a karaoke tag before each word."""
    tag = f"{{\\k{WORD_SECONDS * 100:.0f}}}"
    return "[Script Info]\n\n[Events]\nFormat: Layer, Start, End, Style, Text\n" + "".join(
        f"Dialogue: 0,{_format_clock(index)},{_format_clock(index + len(cue))},Default,"
        f"{' '.join(tag + word for word in cue)}\n"
        for index, cue in _split_cues(words)
    )


def build_ttml(words: list[str]) -> str:
    """Return TTML with a timed span for each word."""
    spans = [
        f'<span begin="{_format_timestamp(index)}" end="{_format_timestamp(index + 1)}">'
        f"{escape(word)}</span>"
        for index, word in enumerate(words)
    ]
    body = "".join(f"<p>{' '.join(cue)}</p>\n" for _, cue in _split_cues(spans))
    return f'<tt xmlns="http://www.w3.org/ns/ttml"><body><div>\n{body}</div></body></tt>\n'


def _format_tier(name: str, groups: list[tuple[int, list[str]]], end_time: float) -> str:
    intervals = "".join(
        "intervals [{}]:\nxmin = {start}\nxmax = {end}\n".format(
            number, **_get_times(index, len(group))
        )
        + 'text = "{}"\n'.format(" ".join(group).replace('"', '""'))
        for number, (index, group) in enumerate(groups, 1)
    )
    return (
        f'class = "IntervalTier"\nname = "{name}"\nxmin = 0\nxmax = {end_time}\n'
        f"intervals: size = {len(groups)}\n{intervals}"
    )


def build_textgrid(words: list[str]) -> str:
    """Return a TextGrid in the long format, with a tier of utterances and a tier of words."""
    end_time = _get_times(0, len(words))["end"]
    single_words = [(index, [word]) for index, word in enumerate(words)]
    return (
        'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
        f"xmin = 0\nxmax = {end_time}\ntiers? <exists>\nsize = 2\nitem []:\n"
        f"item [1]:\n{_format_tier('utterances', list(_split_cues(words)), end_time)}"
        f"item [2]:\n{_format_tier('words', single_words, end_time)}"
    )


def build_csv(words: list[str]) -> str:
    """Return CSV with one timed word a row."""
    rows = ([*_get_times(index, 1).values(), word] for index, word in enumerate(words))
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows([["start", "end", "word"], *rows])
    return output.getvalue()


FORMATS: dict[str, Callable[[list[str]], str]] = {
    "plain.txt": " ".join,
    "subtitles.srt": build_srt,
    "rolling.vtt": build_rolling_vtt,
    "whisper.json": build_whisper,
    "whisperx.json": lambda words: build_whisper(words, whisperx=True),
    "vosk.json": build_vosk,
    "amazon.json": build_amazon,
    "google.json": build_google,
    "deepgram.json": build_deepgram,
    "rev.json": build_rev,
    "speechmatics.json": build_speechmatics,
    "karaoke.ass": build_ass,
    "spans.ttml": build_ttml,
    "tiers.TextGrid": build_textgrid,
    "words.csv": build_csv,
    "words.ctm": build_ctm,
    "printed.txt": lambda words: "".join(
        f"[{_format_range(index, len(cue))}]  {' '.join(cue)}\n"
        for index, cue in _split_cues(words)
    ),
    "records.jsonl": lambda words: "".join(
        json.dumps({"id": index, "text": " ".join(cue)}) + "\n" for index, cue in _split_cues(words)
    ),
    "kaldi.txt": lambda words: "".join(
        f"utt{index} {' '.join(cue)}\n" for index, cue in _split_cues(words)
    ),
}
