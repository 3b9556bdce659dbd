"""Prints, as JSON, the words per second if a model only multiplied each token by its weights.

Usage: python benchmarks/limit.py MODEL TEXT
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import puncshell  # noqa: F401 (disables telemetry before the libraries below are imported)

# isort: split
import numpy as np
import onnx
import onnxruntime
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from puncshell.inference.onnx_backend import count_available_cores
from puncshell.inference.windows import make_subword_encoder
from puncshell.models.config import TOKENIZER_FILE, WEIGHTS_FILE, ModelConfig
from puncshell.models.conversion import ensure_converted_model
from puncshell.models.resolver import resolve_model

MATRIX_SIZE, CALL_COUNT = 768, 100
GRAPH = """<ir_version: 10, opset_import: ["": 20]>
product (uint8[N, N] rows) => (int32[N, N] sums) {sums = MatMulInteger(rows, weights)}"""


def measure_operation_rate() -> float:
    """Return the peak operations per second of square int8 matrix products on all cores."""
    model = onnx.parser.parse_model(GRAPH)
    weights = np.ones((MATRIX_SIZE, MATRIX_SIZE), np.int8)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    feed, durations = {"rows": weights.astype(np.uint8)}, []
    with ThreadPoolExecutor(count_available_cores()) as pool:
        for _ in range(9):
            start_time = time.perf_counter()
            list(pool.map(lambda _: len(session.run(None, feed)), range(CALL_COUNT)))
            durations.append(time.perf_counter() - start_time)
    return 2 * MATRIX_SIZE**3 * CALL_COUNT / min(durations)


def main(model: str, text_path: str) -> None:
    """Print the operation rate, and the resulting word rate of `model` on the text."""
    directory = ensure_converted_model(resolve_model(model))
    words = Path(text_path).read_text("utf-8").split()
    encode_word = make_subword_encoder(
        Tokenizer.from_file(str(directory / TOKENIZER_FILE)), ModelConfig.read(directory).guess_case
    )
    token_count = sum(len(encode_word(word)) for word in words)
    tensors = load_file(directory / WEIGHTS_FILE)
    weight_count = sum(codes.size for name, codes in tensors.items() if name.endswith(".columns"))
    operation_rate = measure_operation_rate()
    operations_per_word = 2 * weight_count * token_count / len(words)
    print(json.dumps({"operations": operation_rate, "words": operation_rate / operations_per_word}))


if __name__ == "__main__":
    main(*sys.argv[1:])
