"""Times puncshell's commands as whole processes, and the peers' in the same run.

Run it on an idle machine, after `pip install -r benchmarks/requirements.txt`. TEXT is any English
prose or transcript; its marks and capitals are removed, and it is repeated as needed. The
peers have random weights, so only their speed is meaningful.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import commands
import race
import training
from context import BenchmarkContext

PARTS = {
    "start": commands.measure_startup,
    "peers": race.compare_peers,
    "pipeline": race.compare_pipeline,
    "limit": race.compare_cpu_limit,
    "overhead": race.measure_overhead,
    "others": commands.measure_other_commands,
    "files": commands.measure_many_files,
    "stream": commands.measure_stream_latency,
    "formats": commands.measure_formats,
    "memory": commands.measure_memory,
    "train": training.compare_trainer,
}


def run_part(part: str, context: BenchmarkContext) -> None:
    """Run one of `PARTS`, and print each result as it is ready."""
    for name, result in PARTS[part](context):
        print(f"{name:44}{result}", flush=True)


def main() -> None:
    """Run the parts that the command line selects."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, metavar="TEXT")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--model", default="fast")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda", "mps"])
    parser.add_argument("--words", type=int, default=200_000, help="the size of a large input")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the peers' models here")
    parser.add_argument(
        "--plot", nargs=2, type=Path, metavar=("TEST", "SVG"),
        help="with the peers, plot speed against F1 on TEST, which is IWSLT's test2011.tsv",
    )  # fmt: skip
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch_directory:
        context = BenchmarkContext(args, Path(scratch_directory))
        for part in args.only:
            # A child's peak memory starts from its parent's, so each part has a fresh parent.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(run_part, part, context).result()


if __name__ == "__main__":
    main()
