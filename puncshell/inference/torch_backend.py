"""The GPU back end: torch, with length-sorted batches that halve when memory runs out."""

import re
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from puncshell.errors import PuncshellError, summarize_error
from puncshell.inference.viterbi import Scores
from puncshell.inference.windows import Window
from puncshell.models.serialization import load_model
from puncshell.models.tagger import Tagger

DEFAULT_BATCH_SIZE = 512


def find_gpu_device() -> str | None:
    """Return `cuda` or `mps` if torch can run on such a device here, and otherwise None."""
    if _find_cuda_problem() is None:
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else None


def require_device(device: str) -> None:
    """Raise PuncshellError, with the cause, unless torch can run on `device`."""
    if device != "cpu" and device != find_gpu_device():
        problem = _find_cuda_problem() if device == "cuda" else None
        problem = problem or f"torch finds no {device} device here"
        raise PuncshellError(f"{problem}; use `device=cpu`")


def _find_cuda_problem() -> str | None:
    """Return why CUDA is unusable, or None. It allocates no device memory."""
    # For an old driver or card, torch warns in several lines.
    with warnings.catch_warnings(action="ignore"):
        if not torch.cuda.is_available():
            return "torch finds no cuda device here"
        try:
            major, minor = torch.cuda.get_device_capability()
        except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
            return f"torch cannot initialise cuda ({summarize_error(error)})"
    if not _has_kernels(torch.cuda.get_arch_list(), major, minor):
        return f"this build of torch has no kernels for the GPU's CUDA capability {major}.{minor}"
    return None


def _has_kernels(architectures: list[str], major: int, minor: int) -> bool:
    """A binary (`sm_`) runs on later minor versions, and PTX (`compute_`) on all later versions.

    A ROCm build lists neither, and is assumed to have kernels.
    """
    targets = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(architectures))
    return not targets or any(
        (int(target_major), int(target_minor)) <= (major, minor)
        and (kind == "compute" or int(target_major) == major)
        for kind, target_major, target_minor in targets
    )


def _create_device_error(device: object, error: Exception) -> PuncshellError:
    return PuncshellError(
        f"cannot run the model on {device} ({summarize_error(error)}); use `device=cpu`"
    )


class TorchBackend:
    """Runs `tagger` on its device in a worker thread, `batch_size` windows at a time."""

    target_word_count = 1 << 16

    def __init__(self, tagger: Tagger, batch_size: int | None = None) -> None:
        self._tagger = tagger
        self._device = tagger.heads.weight.device
        self._batch_size = batch_size or DEFAULT_BATCH_SIZE
        self._pool = ThreadPoolExecutor(1)

    @classmethod
    def open(cls, directory: Path, device: str, batch_size: int | None) -> TorchBackend:
        """Load the model in `directory` onto `device`. Raises PuncshellError if that fails."""
        require_device(device)
        tagger = load_model(directory)
        try:
            return cls(tagger.to(device, torch.float16), batch_size)
        except RuntimeError as error:
            raise _create_device_error(device, error) from error

    def submit_windows(self, windows: Sequence[Window]) -> Callable[[], Scores]:
        """Start computing `windows`, and return a function that waits for the logits.

        That function raises PuncshellError if the device fails, or cannot fit a single window.
        """
        return self._pool.submit(self._run_with_retry, windows).result

    def _run_with_retry(self, windows: Sequence[Window]) -> Scores:
        while True:
            try:
                return self._run_sorted(windows)
            except RuntimeError as error:
                # The message is tested because MPS raises a plain RuntimeError when out of memory.
                if "out of memory" not in str(error):
                    raise _create_device_error(self._device, error) from error
                if self._batch_size == 1:
                    raise PuncshellError("the GPU is out of memory; use `device=cpu`") from error
                self._batch_size //= 2

    @torch.inference_mode()
    def _run_sorted(self, windows: Sequence[Window]) -> Scores:
        """Batch `windows` by length to minimise padding, and return logits in the input order."""
        order = sorted(range(len(windows)), key=lambda index: -len(windows[index].ids))
        batches = [
            self._run_batch([windows[index] for index in order[offset : offset + self._batch_size]])
            for offset in range(0, len(order), self._batch_size)
        ]
        window_indices = np.repeat(order, [len(windows[index].label_positions) for index in order])
        logits: Scores = torch.cat(batches).float().cpu().numpy()
        return logits[np.argsort(window_indices, kind="stable")]

    def _run_batch(self, windows: Sequence[Window]) -> torch.Tensor:
        lengths = np.array([len(window.ids) for window in windows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.fromiter(chain.from_iterable(window.ids for window in windows), np.int64)
        rows = np.repeat(
            np.arange(len(windows)), [len(window.label_positions) for window in windows]
        )
        positions = np.concatenate([window.label_positions for window in windows])
        device_ids, device_mask, device_rows, device_positions = (
            torch.from_numpy(array).to(self._device) for array in (ids, mask, rows, positions)
        )
        logits: torch.Tensor = self._tagger(device_ids, None if mask.all() else device_mask)
        return logits[device_rows, device_positions]
