"""Tiny models, synthetic corpora and command helpers for tests."""

import os
import string
import subprocess
import sys
import zlib
from pathlib import Path
from random import Random

import numpy as np
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from puncshell.inference.engine import Engine
from puncshell.inference.windows import Window
from puncshell.models.config import CASES, ModelConfig

DATA_DIRECTORY = Path(
    os.environ.get("PUNCSHELL_DATA", Path(__file__).parents[3] / "shared" / "data")
)
RECIPES_DIRECTORY = Path(__file__).parents[2] / "recipes"
FORMAT_1_MODEL = Path(__file__).parents[1] / "fixtures" / "format-1"
"""Written by the first release, and never to be regenerated: every later release must open it."""
RECIPE = "window = 32\nbatch_tokens = 256\nlearning_rate = 0.01\nepochs = 6\nchecks = 2\n"
HEADS = {"mark": ["", ",", ".", "?"], "case": CASES}
SENTENCES = [
    "We left early.",
    "Are you in?",
    "Well, Anna stayed.",
    "They asked NASA.",
    "Is it late?",
    "Yes, my iPhone broke.",
]
ENCODER = {
    "model_type": "bert",
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "intermediate_size": 128,
    "max_position_embeddings": 130,
    "vocab_size": 100,
}


def make_tiny_tokenizer():
    """Return a WordPiece tokenizer of the words in `SENTENCES` and of single letters."""
    words = sorted({word.strip(",.?") for word in " ".join(SENTENCES).lower().split()})
    letters = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
    tokens = ["[PAD]", "[CLS]", "[SEP]", ".", "[UNK]", "[MASK]", *words, *letters]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    return tokenizer


def make_tiny_config(**settings):
    """Return a punctuation configuration on `ENCODER`, with `settings` as overrides."""
    return ModelConfig("punctuate", HEADS, ENCODER, [1], [2], [3], **{"language": "en"} | settings)


def generate_prose(documents, seed=0, sentences=SENTENCES):
    """Return `documents` paragraphs, each of 20 random `sentences`."""
    random = Random(seed)
    return "\n\n".join(" ".join(random.choices(sentences, k=20)) for _ in range(documents)) + "\n"


class HashLogitsBackend:
    """A back end whose logits hash each token and its neighbours.

    `no_mark` biases label 0, and a higher `temperature` lowers the confidence.
    """

    target_word_count = 50

    def __init__(self, no_mark, temperature=2):
        self.no_mark, self.temperature = no_mark, temperature

    def submit_windows(self, windows):
        seeds = [
            zlib.crc32(bytes(window.ids[position - 1 : position + 2]))
            for window in windows
            for position in window.label_positions
        ]
        logits = np.array(
            [[seed >> 4 * index & 15 for index in range(8)] for seed in seeds], np.float32
        )
        logits[:, 0] += self.no_mark
        return lambda: logits / self.temperature


def make_hash_engine(no_mark=4, temperature=2, **settings):
    """Return an engine with pseudo-random output, for rules that must hold for any model."""
    config = make_tiny_config(spellings=["iPhone"], **settings)
    return Engine(config, make_tiny_tokenizer(), HashLogitsBackend(no_mark, temperature), None)


def run_puncshell(*args, stdin=b""):
    """Run the command in a subprocess, and return its stdout. Raises if it fails."""
    command = [sys.executable, "-m", "puncshell", *map(str, args)]
    return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout.decode()


def assert_one_line_error(result, cause):
    """Assert that `result` has status 1, no stdout, and one line of stderr with `cause`."""
    status, stdout, stderr = result
    assert status == 1, stderr
    assert stdout == ""
    assert stderr.count("\n") == 1, stderr
    assert cause in stderr


def make_random_windows(lengths):
    """Return a window of random token ids for each of `lengths`, labelled at odd positions."""
    generator = np.random.default_rng(0)
    return [
        Window(generator.integers(4, 90, length).tolist(), np.arange(1, length, 2))
        for length in lengths
    ]


def compute_logits(backend, windows):
    """Submit `windows` to `backend`, and wait for the logits."""
    return backend.submit_windows(windows)()
