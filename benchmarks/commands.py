"""Times puncshell's commands, formats and input modes."""

import subprocess
import time
from itertools import cycle, islice
from select import select
from statistics import quantiles

from context import LINE_WORDS, PUNCSHELL, BenchmarkContext, Rows
from inputs import FORMATS
from timing import measure_command, measure_median


def measure_startup(context: BenchmarkContext) -> Rows:
    """Time each command on one line, and `--help`."""
    line = context.write_input(LINE_WORDS)
    for name in "punctuate", "shellnouns":
        yield (
            f"{name}, one line",
            f"{measure_median(context.build_command(name), 11, line).seconds:.2f} s",
        )
    yield "--help", f"{measure_median([*PUNCSHELL, '--help'], 11).seconds:.2f} s"


def measure_memory(context: BenchmarkContext) -> Rows:
    """Measure peak memory on two inputs that differ in size by a factor of ten."""
    for word_count in 5 * context.args.words, 50 * context.args.words:
        measurement = measure_command(context.build_command(), context.write_input(word_count))
        yield (
            f"{word_count:,} words on one line",
            f"{measurement.megabytes:.0f} MB, {measurement.seconds:.1f} s",
        )


def measure_stream_latency(context: BenchmarkContext) -> Rows:
    """Write one word at a time, and time each write to the first output that follows it."""
    pipe, latencies = subprocess.PIPE, []
    with subprocess.Popen([*context.build_command(), "--stream"], 0, None, pipe, pipe) as process:
        assert process.stdin is not None
        assert process.stdout is not None
        for word in context.words[:400]:
            start_time = time.perf_counter()
            process.stdin.write(f"{word} ".encode())
            if select([process.stdout], [], [], 0.06)[0]:
                latencies.append(time.perf_counter() - start_time)
            while select([process.stdout], [], [], 0.01)[0]:
                process.stdout.read(1 << 16)
        process.communicate()
    percentiles = quantiles(latencies, n=20)
    yield "--stream", f"{1000 * percentiles[9]:.0f} ms; 95% within {1000 * percentiles[18]:.0f} ms"


def measure_other_commands(context: BenchmarkContext) -> Rows:
    """Time `eval` and `shellnouns` on the output of `punctuate`."""
    word_count = context.args.words
    baseline_seconds, prose = (
        measure_command(context.build_command(), context.write_input(word_count)).seconds,
        context.write_prose(word_count),
    )
    seconds = measure_command([*context.build_command("eval"), str(prose)]).seconds
    yield "eval", f"{seconds / baseline_seconds:.2f} times punctuate"
    measurement = measure_command(context.build_command("shellnouns"), prose)
    yield (
        "shellnouns",
        f"{word_count / measurement.seconds:,.0f} words/s, {measurement.megabytes:.0f} MB",
    )


def measure_formats(context: BenchmarkContext) -> Rows:
    """Time three hours of speech in each format, and 15 hours in the slowest to parse."""
    slowest_formats = ("plain.txt", "rolling.vtt", "whisperx.json")
    for word_count, names in (27_000, tuple(FORMATS)), (135_000, slowest_formats):
        baseline_seconds = 0.0
        for name in names:
            seconds = measure_command(
                [*context.build_command(), str(context.write_input(word_count, name))]
            ).seconds
            baseline_seconds = baseline_seconds or seconds
            yield (
                f"{name}, {word_count:,} words",
                f"{seconds:.1f} s; {seconds / baseline_seconds:.2f} times plain",
            )


def measure_many_files(context: BenchmarkContext) -> Rows:
    """Time 10,000 short texts, as lines and as files, relative to one file."""
    baseline_seconds = measure_command(
        context.build_command(), context.write_input(10_000 * LINE_WORDS)
    ).seconds
    words, directory = cycle(context.words), context.scratch_directory / "many"
    lines = [" ".join(islice(words, LINE_WORDS)) + "\n" for _ in range(10_000)]
    directory.mkdir()
    for index, line in enumerate(lines):
        (directory / f"{index}.txt").write_text(line, "utf-8")
    (context.scratch_directory / "lines.txt").write_text("".join(lines), "utf-8")
    for name, arguments in {
        "10,000 lines, --lines": ["--lines", str(context.scratch_directory / "lines.txt")],
        "10,000 files, --output-dir": [
            str(directory),
            "-o",
            str(context.scratch_directory / "out"),
        ],
    }.items():
        seconds = measure_command([*context.build_command(), *arguments]).seconds
        yield name, f"{seconds:.1f} s; {seconds / baseline_seconds:.2f} times one file"
