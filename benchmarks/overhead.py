"""Runs a puncshell command with a constant in place of the model, to time everything else.

Usage: python benchmarks/overhead.py punctuate [ARGUMENTS]
"""

from collections.abc import Callable, Sequence

from puncshell.cli import main

# isort: split
import numpy as np

from puncshell.inference import backends
from puncshell.inference.viterbi import Scores
from puncshell.inference.windows import Window

PATTERN = np.zeros((14, 8), np.float32)
"""Logits for 14 words: one comma, one full stop and one name, about as often as in speech."""
PATTERN[4, 1] = PATTERN[13, 2] = PATTERN[8, 5] = 9


class ConstantBackend:
    """Returns `PATTERN`, repeated, in batches of the GPU back end's size."""

    target_word_count = 1 << 16

    def submit_windows(self, windows: Sequence[Window]) -> Callable[[], Scores]:
        """Return a function that gives one row for each label position of `windows`."""
        row_count = sum(len(window.label_positions) for window in windows)
        return lambda: np.tile(PATTERN, (row_count // len(PATTERN) + 1, 1))[:row_count]


if __name__ == "__main__":
    backends.open_backend = lambda *_: ConstantBackend()
    main()
