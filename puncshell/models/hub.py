"""Downloads models from the Hugging Face Hub, and uses its cache when the Hub is unavailable.

huggingface_hub's own fallback to the cache has requests without a timeout, and does not cover
proxy errors. So one request with a timeout resolves the revision, and downloads name the commit.
"""

import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, suppress
from logging import ERROR
from pathlib import Path
from threading import Thread
from typing import Any

import huggingface_hub as hub
from huggingface_hub import constants, errors
from huggingface_hub.utils import httpx, logging  # type: ignore[attr-defined]
from huggingface_hub.utils.tqdm import disable_progress_bars, enable_progress_bars

from puncshell.errors import PuncshellError, summarize_error
from puncshell.models.config import (
    ADAPTER_FILE,
    CARD_FILE,
    CONFIG_FILE,
    GRAPH_FILE,
    TOKENIZER_FILE,
    TRANSFORMERS_CONFIG_FILE,
    WEIGHTS_FILE,
    ModelConfig,
)

WEIGHT_FILE_PATTERNS = ("*.safetensors", "*.bin")
CACHED_MODEL_TIMEOUT = 3.0
"""Seconds to wait for the Hub before a cached model is used."""

# Xet and LFS transfers report their failures as RuntimeError.
_TRANSFER_ERRORS = (OSError, ValueError, RuntimeError, httpx.HTTPError, errors.XetDownloadError)

# The environment variable has no effect if the calling program imported huggingface_hub first.
constants.HF_HUB_DISABLE_TELEMETRY = True
# The HTTP client raises OverflowError for a connection timeout of more than 2**31 milliseconds.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)


@contextmanager
def wrap_hub_errors(failure: str, remedy: str) -> Iterator[None]:
    """Show progress on a terminal only, and raise a one-line PuncshellError for a failed request.

    The message is `failure`, the cause in parentheses, and `remedy`.
    """
    if sys.stderr and sys.stderr.isatty():
        enable_progress_bars()
    else:
        disable_progress_bars()
    verbosity = logging.get_verbosity()
    logging.set_verbosity(ERROR)  # each retry would log two warnings
    try:
        yield
    except _TRANSFER_ERRORS as error:
        raise PuncshellError(f"{failure} ({_describe_error(error)}); {remedy}") from error
    finally:
        logging.set_verbosity(verbosity)


def wrap_download_errors(name: str) -> AbstractContextManager[None]:
    """Return the `wrap_hub_errors` context for a download of the model `name`."""
    remedy = "check the name and the network, or run `hf auth login` for a private or gated model"
    return wrap_hub_errors(f"cannot get '{name}'", remedy)


def _describe_error(error: BaseException) -> str:
    """Describe the HTTP error in the chain of causes of `error`, or else the root cause."""
    while error.__cause__ and not isinstance(error, errors.HfHubHTTPError):
        error = error.__cause__
    match error:
        case errors.GatedRepoError():
            return "the repository is gated: request access on its Hub page"
        case errors.RepositoryNotFoundError():
            return "the repository does not exist, or is private"
        case errors.RevisionNotFoundError():
            return "the revision does not exist"
        case errors.HfHubHTTPError(response=response):
            reason = " ".join((error.server_message or response.reason_phrase).split())
            return f"HTTP {response.status_code}: {reason[:200]}"
        case errors.OfflineModeIsEnabled():
            return "it is not cached, and HF_HUB_OFFLINE is set"
    return summarize_error(error)


def split_revision(name: str, revision: str | None = None) -> tuple[str, str]:
    """Split `org/repo@revision`. Without a suffix, the revision is `revision`, or else `main`."""
    repo, _, suffix = name.partition("@")
    return repo, suffix or revision or constants.DEFAULT_REVISION


def fetch_snapshot(name: str, revision: str | None = None) -> Path:
    """Download a puncshell model, or only the configuration of a transformers checkpoint.

    Returns the snapshot directory, whose name is the commit. Raises PuncshellError if the model
    is neither available nor cached.
    """
    repo, revision = split_revision(name, revision)
    with wrap_download_errors(name):
        cached_snapshot = _find_cached_snapshot(repo, revision)
        if cached_snapshot and cached_snapshot.name == revision:
            return cached_snapshot
        try:
            config_name, commit = _resolve_commit(
                repo, revision, is_cached=cached_snapshot is not None
            )
        except _TRANSFER_ERRORS:
            if cached_snapshot is None:
                raise
            return cached_snapshot
        snapshot = Path(hub.hf_hub_download(repo, config_name, revision=commit)).parent
        if config_name == CONFIG_FILE and snapshot != cached_snapshot:
            for file_name in _list_required_files(snapshot):
                hub.hf_hub_download(repo, file_name, revision=commit)
            fetch_optional_file(repo, commit, CARD_FILE)
    _record_revision(snapshot, revision)
    return snapshot


def fetch_config(name: str, revision: str | None = None) -> tuple[Path, str]:
    """Return the path of the configuration of the checkpoint `name`, and its commit.

    Raises PuncshellError as `fetch_snapshot` does.
    """
    snapshot = fetch_snapshot(name, revision)
    return snapshot / TRANSFORMERS_CONFIG_FILE, snapshot.name


def fetch_optional_file(repo: str, commit: str, file_name: str) -> Path | None:
    """Download `file_name` and return its path, or None if `repo` does not have it at `commit`.

    Raises PuncshellError if a request fails.
    """
    if isinstance(cached_path := hub.try_to_load_from_cache(repo, file_name, revision=commit), str):
        return Path(cached_path)
    with wrap_download_errors(repo):
        if _request_commit(repo, commit, file_name, constants.HF_HUB_ETAG_TIMEOUT) is None:
            return None
        return Path(hub.hf_hub_download(repo, file_name, revision=commit))


def resolve_load_arguments(
    name: str, revision: str | None, file_patterns: Sequence[str]
) -> tuple[str, dict[str, Any]]:
    """Return the repository and keyword arguments for transformers' `from_pretrained`.

    If the Hub is unavailable, they select the cache, provided that it has a file that matches one
    of `file_patterns`. Call this inside `wrap_download_errors`.
    """
    repo, revision = split_revision(name, revision)
    cached_snapshot = _find_cached_snapshot(repo, revision)
    if cached_snapshot and not any(any(cached_snapshot.glob(pattern)) for pattern in file_patterns):
        cached_snapshot = None
    try:
        _, commit = _resolve_commit(repo, revision, is_cached=cached_snapshot is not None)
    except _TRANSFER_ERRORS:
        if cached_snapshot is None:
            raise
        return repo, {"revision": cached_snapshot.name, "local_files_only": True}
    return repo, {"revision": commit}


def _list_required_files(snapshot: Path) -> tuple[str, ...]:
    return (
        (ADAPTER_FILE,)
        if ModelConfig.read(snapshot).adapter
        else (WEIGHTS_FILE, GRAPH_FILE, TOKENIZER_FILE)
    )


def _find_cached_snapshot(repo: str, revision: str) -> Path | None:
    """Return the cached snapshot of `revision`, unless it is missing or incomplete."""
    if isinstance(path := hub.try_to_load_from_cache(repo, CONFIG_FILE, revision=revision), str):
        snapshot = Path(path).parent
        is_complete = all((snapshot / name).is_file() for name in _list_required_files(snapshot))
        return snapshot if is_complete else None
    path = hub.try_to_load_from_cache(repo, TRANSFORMERS_CONFIG_FILE, revision=revision)
    return Path(path).parent if isinstance(path, str) else None


def _record_revision(snapshot: Path, revision: str) -> None:
    """Point the cache's `refs/<revision>` at `snapshot`. A read-only cache is left as it is."""
    if revision != snapshot.name:
        reference = snapshot.parents[1] / "refs" / revision
        with suppress(OSError):
            if not reference.is_file() or reference.read_text() != snapshot.name:
                reference.parent.mkdir(parents=True, exist_ok=True)
                reference.write_text(snapshot.name)


def _resolve_commit(repo: str, revision: str, is_cached: bool) -> tuple[str, str]:
    """Return the name of the repository's configuration file, and the commit of `revision`."""
    timeout = CACHED_MODEL_TIMEOUT if is_cached else constants.HF_HUB_ETAG_TIMEOUT
    for config_name in CONFIG_FILE, TRANSFORMERS_CONFIG_FILE:
        if commit := _request_commit(repo, revision, config_name, timeout):
            return config_name, commit
    raise FileNotFoundError(
        f"the Hub has no {CONFIG_FILE} or {TRANSFORMERS_CONFIG_FILE} under that name"
    )


def _request_commit(repo: str, revision: str, file_name: str, timeout: float) -> str | None:
    """Return the commit of `revision`, or None if it has no file named `file_name`."""
    try:
        metadata = _request_metadata(hub.hf_hub_url(repo, file_name, revision=revision), timeout)
    except errors.RepositoryNotFoundError, errors.RevisionNotFoundError:
        raise
    except errors.HfHubHTTPError as error:
        # The status is tested because a mirror's response may lack the Hub's error code.
        if error.response.status_code != 404:
            raise
        return None
    if not (metadata.commit_hash and metadata.commit_hash.isalnum()):
        raise ConnectionError(f"{constants.ENDPOINT} did not respond as a Hub does")
    return metadata.commit_hash


def _request_metadata(url: str, timeout: float) -> hub.HfFileMetadata:
    """Send the request from a daemon thread, because a socket timeout does not cover DNS."""
    future: Future[hub.HfFileMetadata] = Future()

    def send_request() -> None:
        try:
            future.set_result(hub.get_hf_file_metadata(url, timeout=2 * timeout))
        except Exception as error:  # noqa: BLE001 (raised again by `future.result`)
            future.set_exception(error)

    Thread(target=send_request, daemon=True).start()
    try:
        return future.result(timeout)
    except TimeoutError:
        raise TimeoutError(f"no response from the Hub in {timeout:g} s") from None
