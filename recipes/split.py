"""Splits the text corpora into training and held-out documents.

Usage: python recipes/split.py DATA WORK
"""

import re
import sys
from pathlib import Path

from puncshell.datasets.files import open_data_file

PROSE_CORPORA = ("ted", "ted-ed", "podcasts", "committees", "wikipedia")
"""earnings22 is absent: it is the unseen domain, and no model trains on it."""
EXCLUDED_SPEECH_CORPORA = {
    *("talkpython", "whisper-podcasts"),  # A recogniser punctuated them.
    *("au-pm", "densho-oral-history", "scotus", "sgd"),  # Their punctuation is atypical.
}
_RELIGIOUS_NAME = re.compile(
    r"\b(?:J[eé]s[uú]s|Gesù|Jezus|Ježí?š|Jézus|Jeesu|Isus|İsa|Yesus|Giê-su|Иисус|Исус|Ісус|Ιησού"
    r"|Di[eo]u?s?\b|Deus|Déu|Gott|Gud|God\b|B[oóůe][gh][au]?\b|Isten|Jumal|Dumneze|Tanrı|Allah|Chúa"
    r"|Бог|Θεό|Θεού|يسوع|الله|عیسی|خدا|ישוע|אלוהים|यीशु|परमेश्वर|예수|하나님)"
)
LESSON_STRIDE = 3
"""One religious lesson in this many is trained on, so that speech outweighs the lessons."""


def downsample_lessons(documents: list[str]) -> list[str]:
    """Return `documents`, with fewer of those that name God or Jesus in each 2,000 characters."""
    return [
        document
        for index, document in enumerate(documents)
        if index % LESSON_STRIDE == 0
        or len(_RELIGIOUS_NAME.findall(document)) < len(document) / 2000
    ]


def split_corpus(path: Path, training_directory: Path, held_out_directory: Path) -> None:
    """Write documents 1, 11, 21… of `path` to `held_out_directory`, and the rest to the other."""
    with open_data_file(path) as stream:
        documents = stream.read().decode().strip().split("\n\n")
    training_documents = [document for index, document in enumerate(documents) if index % 10]
    if path.parent.name == "multilingual":
        training_documents = downsample_lessons(training_documents)
    subsets = (held_out_directory, documents[::10]), (training_directory, training_documents)
    for directory, subset in subsets:
        directory.mkdir(parents=True, exist_ok=True)
        (directory / path.stem).write_text("\n\n".join(subset) + "\n", "utf-8")


def split_corpora(data_directory: Path, work_directory: Path) -> None:
    """Write `train/`, `speech/`, `multilingual/` and `held-out/` in `work_directory`."""
    held_out_directory = work_directory / "held-out"
    for name in PROSE_CORPORA:
        path = data_directory / "prose" / f"{name}.txt.xz"
        split_corpus(path, work_directory / "train", held_out_directory)
    for path in data_directory.glob("speech/*.txt.bz2"):
        if path.name.partition(".")[0] not in EXCLUDED_SPEECH_CORPORA:
            split_corpus(path, work_directory / "speech", held_out_directory)
    for path in data_directory.glob("multilingual/*.txt.bz2"):
        split_corpus(path, work_directory / "multilingual", held_out_directory / "multilingual")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    split_corpora(Path(sys.argv[1]), Path(sys.argv[2]))
