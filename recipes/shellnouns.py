"""Writes the shell-noun data as CoNLL, in which `?` is the tag of a token without a label.

Usage: python recipes/shellnouns.py DATA WORK

    train/      the model-labelled examples, without the held-out nouns: `shell` and `plain`
    backward/   those after `this`, `these` or `such`, in textbooks and lectures: `backward`
    held-out/   model-labelled examples: `seen` nouns to choose settings on, `unseen` to test,
                and `backward` uses
    fold0..4/   the parliament corpus by turn: `parliament` to train on, and `test`
    all/        the whole parliament corpus, to train the shipped models
    paper/      fold 0 under Yao & Wang's measure: `train`, and `test`

Parts of speech are those that the shipped `fast` gives.
"""

import csv
import json
import sys
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from typing import Any

from puncshell import ShellTagger
from puncshell.datasets.files import open_data_file
from puncshell.shellnouns.tokenizer import tokenize_sentences

LABELS_PATH = Path(__file__).with_name("shellnouns-labels.tsv")
FOLD_COUNT = 5
FULL_SENTENCE_SHARE = 0.08
SHELL, PLAIN, UNKNOWN = "B-SHELL", "O", "?"

type Sentence = list[tuple[str, str]]
"""Each token with its tag."""


def write_conll(path: Path, examples: Iterable[Sentence], *, pos: bool = True) -> None:
    """Write `examples` to `path`, with a part-of-speech column if `pos` is true."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        for rows in add_pos_tags(list(examples)) if pos else examples:
            file.writelines("\t".join(row) + "\n" for row in rows)
            file.write("\n")


def add_pos_tags(examples: list[Sentence]) -> Iterator[list[tuple[str, str, str]]]:
    """Yield token, part of speech and tag. An unlabelled token becomes plain unless a noun."""
    tagged = ShellTagger().tag([token for token, _ in sentence] for sentence in examples)
    for sentence, (_, pos_tags, _) in zip(examples, tagged, strict=True):
        yield [
            (token, pos, PLAIN if tag == UNKNOWN and pos != "NOUN" else tag)
            for (token, tag), pos in zip(sentence, pos_tags, strict=True)
        ]


def compute_bucket(name: str, bucket_count: int) -> int:
    """Return a stable hash of `name` in `range(bucket_count)`."""
    return zlib.crc32(name.encode()) % bucket_count


def read_turns(data_directory: Path) -> list[dict[str, Any]]:
    """Return the English turns of the parliament corpus, sorted by name."""
    with tarfile.open(data_directory / "shellnouns" / "sn_corpus.tar.xz") as archive:
        files = (
            archive.extractfile(member)
            for member in archive
            if "/en/" in member.name and member.isfile()
        )
        return sorted((json.load(file) for file in files if file), key=lambda turn: turn["name"])


def tag_turn(turn: dict[str, Any], *, paper: bool) -> list[Sentence]:
    """Return the sentences of `turn` that have an annotated noun.

    With `paper`, return all sentences; every annotated noun is a shell noun, and the rest plain.
    """
    tokens = turn["tokens"]
    is_noun = [token["pos"] in {"NN", "NNS"} for token in tokens]
    tags = [PLAIN if paper else UNKNOWN] * len(tokens)
    for span in turn["anaphors"]:
        # A few spans are phrases; each counts once, at its first noun.
        index = next(
            (index for index in range(span["start"], span["end"]) if is_noun[index]), span["start"]
        )
        tag = {"true": SHELL, "false": PLAIN}.get(span["shellnoun"], UNKNOWN)
        tags[index] = SHELL if paper else tag
    rows = [(token["text"], tag) for token, tag in zip(tokens, tags, strict=True)]
    annotated_indices = [span["start"] for span in turn["anaphors"]]
    return [
        rows[start:end]
        for start, end in turn["sentences"]
        if paper or any(start <= index < end for index in annotated_indices)
    ]


def tag_turns(turns: Iterable[dict[str, Any]], *, paper: bool = False) -> list[Sentence]:
    """Return the sentences of all `turns`, as `tag_turn` selects them."""
    return [sentence for turn in turns for sentence in tag_turn(turn, paper=paper)]


def write_parliament(data_directory: Path, work_directory: Path) -> None:
    """Write the parliament corpus to `all/`, to each fold's directory and to `paper/`."""
    turns = read_turns(data_directory)
    write_conll(work_directory / "all" / "parliament.conll", tag_turns(turns))
    for fold in range(FOLD_COUNT):
        test = turns[fold::FOLD_COUNT]
        train = [turn for index, turn in enumerate(turns) if index % FOLD_COUNT != fold]
        write_conll(work_directory / f"fold{fold}" / "parliament.conll", tag_turns(train))
        write_conll(work_directory / f"fold{fold}" / "test.conll", tag_turns(test), pos=False)
        if fold == 0:
            write_conll(
                work_directory / "paper" / "test.conll", tag_turns(test, paper=True), pos=False
            )
            subsets = defaultdict(list)
            for sentence in tag_turns(train, paper=True):
                has_shell_noun = any(tag == SHELL for _, tag in sentence)
                subsets["shell" if has_shell_noun else "plain"].append(sentence)
            for subset, examples in subsets.items():
                write_conll(work_directory / "paper" / "train" / f"{subset}.conll", examples)


def read_standoff_labels(
    data_directory: Path, labels_path: Path
) -> Iterator[tuple[dict[str, str], list[str], int]]:
    """Yield each stand-off label, the tokens of its sentence, and the labelled token's index."""
    corpora = {}
    with labels_path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if row["corpus"] not in corpora:
                (path,) = data_directory.glob(f"*/{row['corpus']}.txt.*")
                with open_data_file(path) as stream:
                    corpora[row["corpus"]] = stream.read().decode().split("\n")
            for tokens in tokenize_sentences(corpora[row["corpus"]][int(row["line"]) - 1]):
                for index, token in enumerate(tokens):
                    if (token.start, token.text) == (int(row["offset"]), row["word"]):
                        yield row, [token.text for token in tokens], index


def sample_excerpt[T](sentence: list[T], index: int, random: Random) -> list[T]:
    """Return the words around `index`, which halves the training cost, or rarely all of them."""
    if random.random() < FULL_SENTENCE_SHARE:
        return sentence
    return sentence[max(index - random.randint(4, 14), 0) : index + random.randint(9, 16)]


def write_labelled_examples(
    data_directory: Path, work_directory: Path, labels_path: Path = LABELS_PATH
) -> None:
    """Write `train/` and `held-out/`, which gets a seventh of the lemmas and a tenth of lines."""
    parliament_lemmas = {
        turn["tokens"][index]["lemma"].lower()
        for turn in read_turns(data_directory)
        for span in turn["anaphors"]
        for index in range(span["start"], span["end"])
    }
    subsets, random = defaultdict(list), Random(0)
    for row, tokens, index in read_standoff_labels(data_directory, labels_path):
        sentence = [(token, UNKNOWN) for token in tokens]
        sentence[index] = tokens[index], SHELL if row["shell"] == "1" else PLAIN
        is_unseen = row["lemma"] not in parliament_lemmas and compute_bucket(row["lemma"], 7) == 0
        is_held_out_line = compute_bucket(row["line"], 10) == 0
        if row["sample"] == "backward":
            directory = "held-out" if is_unseen or is_held_out_line else "backward"
            subsets[f"{directory}/backward"].append(sentence)
        elif is_unseen:
            subsets["held-out/unseen"].append(sentence)
        elif is_held_out_line:
            subsets["held-out/seen"].append(sentence)
        else:
            subset = "train/shell" if row["shell"] == "1" else "train/plain"
            subsets[subset].append(sample_excerpt(sentence, index, random))
    for subset, examples in subsets.items():
        write_conll(
            work_directory / f"{subset}.conll", examples, pos=not subset.startswith("held-out")
        )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    write_parliament(*map(Path, sys.argv[1:]))
    write_labelled_examples(*map(Path, sys.argv[1:]))
