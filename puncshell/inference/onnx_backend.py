"""The CPU back end: ONNX Runtime, with one window per call and one thread per available core."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

import numpy as np
import onnxruntime

from puncshell.errors import PuncshellError, summarize_error
from puncshell.inference.viterbi import Scores
from puncshell.inference.windows import Window
from puncshell.models.config import GRAPH_FILE

MEMBERSHIP_FILE = Path("/proc/self/cgroup")
MOUNT_DIRECTORY = Path("/sys/fs/cgroup")

_WORDS_PER_THREAD = 2048
_QUOTA_FILES_V1 = ("cpu.cfs_quota_us", "cpu.cfs_period_us")
_QUOTA_FILES_V2 = ("cpu.max",)

# ORT_DISABLE_TELEMETRY has no effect if the calling program imported onnxruntime first.
onnxruntime.disable_telemetry_events()


def count_available_cores() -> int:
    """Return the number of cores that this process's CPU affinity and cgroup quota allow.

    `os.process_cpu_count` ignores the quota of a Linux container.
    """
    core_count = os.process_cpu_count() or 1
    return min(core_count, read_cpu_quota() or core_count)


def read_cpu_quota() -> int | None:
    """Return this process's CPU quota in cores, rounded up, or None if it has no quota."""
    quotas = (_read_quota(directory, names) for directory, names in _list_cgroups())
    return min(filter(None, quotas), default=None)


def _list_cgroups() -> Iterator[tuple[Path, tuple[str, ...]]]:
    """Yield the directory and quota file names of this process's CPU cgroup and its ancestors.

    A container may have its own cgroup mounted as the root, in which case only the root exists.
    """
    try:
        lines = MEMBERSHIP_FILE.read_text("utf-8", "surrogateescape").splitlines()
    except OSError:
        return
    for line in lines:
        controllers, _, path = line.partition(":")[2].partition(":")
        cgroup = PurePosixPath(path.lstrip("/"))
        for ancestor in (cgroup, *cgroup.parents):
            if not controllers:
                yield MOUNT_DIRECTORY / ancestor, _QUOTA_FILES_V2
            elif "cpu" in controllers.split(","):
                yield MOUNT_DIRECTORY / "cpu" / ancestor, _QUOTA_FILES_V1
                yield MOUNT_DIRECTORY / controllers / ancestor, _QUOTA_FILES_V1


def _read_quota(directory: Path, names: tuple[str, ...]) -> int | None:
    """Return one cgroup's quota in cores, or None if unlimited (`max` in v2, -1 in v1)."""
    try:
        fields = b" ".join((directory / name).read_bytes() for name in names).split()
        quota, period = map(int, fields)
    except OSError, ValueError:
        return None
    return -(-quota // period) if quota > 0 and period > 0 else None


class OnnxBackend:
    """Runs the graph in `directory` on `threads` threads, by default one per available core.

    Each call is single-threaded, so its result cannot depend on the number of threads.
    """

    def __init__(self, directory: Path, threads: int | None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        # The higher levels take longer to load, and their SkipLayerNorm kernel is not vectorised.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        self._session = onnxruntime.InferenceSession(
            directory / GRAPH_FILE,
            options,
            providers=["CPUExecutionProvider"],
            enable_fallback=False,  # the fallback prints to stdout, and retries the same provider
        )
        self._directory = directory
        threads = threads or count_available_cores()
        self._pool = ThreadPoolExecutor(threads)
        self.target_word_count = _WORDS_PER_THREAD * threads

    def submit_windows(self, windows: Sequence[Window]) -> Callable[[], Scores]:
        """Start computing `windows`, and return a function that waits for the logits.

        Both raise PuncshellError if a thread cannot start or ONNX Runtime fails.
        """
        try:
            results = self._pool.map(self._run_window, windows)
        except RuntimeError as error:
            raise PuncshellError(
                f"cannot start a worker thread ({summarize_error(error)}); lower `threads`"
            ) from error
        return lambda: np.concatenate(list(results))

    def _run_window(self, window: Window) -> Scores:
        try:
            (logits,) = self._session.run(None, {"ids": np.array([window.ids], np.int64)})
        except Exception as error:  # ONNX Runtime's exceptions have no other common base
            raise PuncshellError(
                f"cannot run {self._directory} ({summarize_error(error)}); "
                "check that there is enough memory, or copy the model again"
            ) from error
        label_logits: Scores = logits[0].take(window.label_positions, 0)
        return label_logits
