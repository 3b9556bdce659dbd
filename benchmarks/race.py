"""Compares puncshell's throughput with its peers, a transformers pipeline, and the CPU's limit."""

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from context import LINE_WORDS, BenchmarkContext, Rows
from peers import PEERS, Peer
from timing import measure_command, measure_median

BENCHMARK_DIRECTORY = Path(__file__).parent
PEER_COMMAND = [sys.executable, str(BENCHMARK_DIRECTORY / "peers" / "run.py")]
WORD_SHARES = {"fast": 1.0, "multilingual": 0.05, "best": 0.025}
"""The fraction of the benchmark's word count that each shipped model receives."""


class Throughput(NamedTuple):
    """The time for one line, and the speed and peak memory on a large input."""

    line_seconds: float
    words_per_second: float
    """Excludes `line_seconds`, which is mostly start-up."""
    megabytes: float

    def __str__(self) -> str:
        return (
            f"{self.words_per_second:7,.0f} words/s, {self.megabytes:5,.0f} MB; "
            f"one line {self.line_seconds:.2f} s"
        )


def measure_throughput(
    context: BenchmarkContext, command: list[str], word_share: float
) -> Throughput:
    """Measure `command`, enlarging the input until it takes at least twice as long as one line."""
    line_seconds = measure_median(command, 3, context.write_input(LINE_WORDS)).seconds
    word_count = round(word_share * context.args.words)
    while True:
        seconds, megabytes = measure_command(command, context.write_input(word_count))
        if seconds >= 2 * line_seconds:
            return Throughput(line_seconds, word_count / (seconds - line_seconds), megabytes)
        word_count *= 4


def compare_peers(context: BenchmarkContext) -> Rows:
    """Measure the shipped models and each peer, and draw the plot if requested."""
    own_results, peer_results = {}, {}
    for model, word_share in WORD_SHARES.items():
        own_results[model] = measure_throughput(
            context, context.build_command(model=model), word_share
        )
        yield f"puncshell, {model}", str(own_results[model])
    for key, peer in PEERS.items():
        if context.args.device != "cpu" and not peer.uses_torch:
            continue
        model_directory = _ensure_peer_model(context, key)
        command = [*PEER_COMMAND, peer.wrapper, str(model_directory), context.args.device]
        peer_results[peer] = result = measure_throughput(context, command, peer.word_share)
        ratios = (
            f"{model} is {own.words_per_second / result.words_per_second:.3g} times"
            for model, own in own_results.items()
        )
        yield peer.name, f"{result}; {', '.join(ratios)}"
    if context.args.plot:
        _plot_results(context, own_results, peer_results)


def _plot_results(
    context: BenchmarkContext,
    own_results: dict[str, Throughput],
    peer_results: dict[Peer, Throughput],
) -> None:
    from plot import PlotPoint, draw_plot

    test_path, plot_path = context.args.plot
    own_points = [
        PlotPoint(
            f"puncshell, {model}", result.words_per_second, _evaluate_f1(context, model, test_path)
        )
        for model, result in own_results.items()
    ]
    peer_points = [
        PlotPoint(peer.plot_label, result.words_per_second, peer.f1)
        for peer, result in peer_results.items()
    ]
    draw_plot(own_points, peer_points, plot_path)


def _ensure_peer_model(context: BenchmarkContext, key: str) -> Path:
    directory = (context.args.keep or context.scratch_directory).resolve() / key
    if not directory.exists():
        text = context.write_input(len(context.words))
        staging_directory = directory.with_suffix(".partial")
        staging_directory.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            [sys.executable, "-m", "peers.build", key, text, staging_directory],
            cwd=BENCHMARK_DIRECTORY,
            check=True,
        )
        staging_directory.rename(directory)
    return directory


def _evaluate_f1(context: BenchmarkContext, model: str, test_path: Path) -> float:
    scores = subprocess.check_output([*context.build_command("eval", model), test_path, "--json"])
    return float(json.loads(scores)["micro"]["f1"])


def compare_pipeline(context: BenchmarkContext) -> Rows:
    """Compare with the same weights in transformers: float32 on a CPU, float16 on a GPU."""
    model, device = context.args.model, context.args.device
    word_share = WORD_SHARES.get(model, 1.0)
    own = measure_throughput(context, context.build_command(), word_share)
    baseline = measure_throughput(context, [*PEER_COMMAND, "same", model, device], word_share / 4)
    ratio = own.words_per_second / baseline.words_per_second
    yield f"puncshell, {model}", str(own)
    yield "its encoder in a pipeline", f"{baseline}; ours is {ratio:.3g} times"


def measure_overhead(context: BenchmarkContext) -> Rows:
    """Measure `punctuate` with a constant in place of the model, which bounds a GPU's speed."""
    command = [sys.executable, str(BENCHMARK_DIRECTORY / "overhead.py"), "punctuate"]
    yield "everything but the model", str(measure_throughput(context, command, 15))


def compare_cpu_limit(context: BenchmarkContext) -> Rows:
    """Compare with the word rate that the CPU's int8 matrix multiplication allows."""
    if context.args.device != "cpu":
        return
    model = context.args.model
    word_share = WORD_SHARES.get(model, 1.0)
    text = context.write_input(len(context.words))
    limits = json.loads(
        subprocess.check_output([sys.executable, BENCHMARK_DIRECTORY / "limit.py", model, text])
    )
    words_per_second = measure_throughput(
        context, context.build_command(), word_share
    ).words_per_second
    yield "the CPU's int8 limit", f"{limits['operations'] / 1e9:,.0f} GOP/s"
    yield (
        f"the limit for {model}",
        f"{limits['words']:,.0f} words/s; it reaches {words_per_second / limits['words']:.0%}",
    )
