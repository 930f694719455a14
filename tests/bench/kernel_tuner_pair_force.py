"""kernel_tuner_pair_force.py POSITIONS BACKEND TYPE...: Kernel Tuner's side of throughput.py.

It gets the kernel alone, with macros for its types, times each candidate once, and measures the error with BLAS.
"""

import json
import re
import sys
import time
from pathlib import Path

import numpy as np
from kernel_tuner import run_kernel, tune_kernel
from kernel_tuner.accuracy import AccuracyObserver, TunablePrecision

LEVELS = ["double", "float"]


def templated_kernel(types: list[str]) -> str:
    source = (Path(__file__).parent / "pair_force.cu").read_text()
    kernel = source[source.index("__global__") : source.index("int main")]
    kernel = re.sub(rf"double (\*?({'|'.join(types)}))", r"\2_type \1", kernel)
    return 'extern "C" ' + kernel.replace("exp(-square)", "exp(-(weight_type)square)")


def main() -> None:
    positions, backend, types = np.fromfile(sys.argv[1]), sys.argv[2], sys.argv[3:]
    count, kernel = len(positions) // 3, templated_kernel(types)
    parameters = {f"{name}_type": LEVELS for name in types} | {"block_size_x": [128]}
    plain = [np.int32(count), positions, np.zeros_like(positions)]
    original = {name: values[0] for name, values in parameters.items()}
    answer = run_kernel("pair_forces", kernel, count, plain, original, lang=backend, quiet=True)[2]
    size, clocks = np.linalg.norm(answer), []

    def relative_l2(expected: np.ndarray, found: np.ndarray) -> float:
        error = float(np.linalg.norm(expected - found) / size)
        clocks.append(time.monotonic())
        return error

    tunable = [TunablePrecision(f"{name}_type", array, LEVELS) for name, array in zip(("position", "force"), plain[1:])]
    results, _ = tune_kernel(
        "pair_forces", kernel, count, [plain[0], *tunable], parameters, lang=backend, iterations=1, quiet=True,
        answer=[None, None, answer], observers=[AccuracyObserver(relative_l2)],
    )  # fmt: skip
    end = time.monotonic()
    results.sort(key=lambda result: [LEVELS.index(result[f"{name}_type"]) for name in types])
    # Its first run only warms the GPU up.
    report = {"warm": clocks[0], "end": end, "ms": [float(result["time"]) for result in results]}
    print(json.dumps(report | {"errors": [float(result["error"]) for result in results]}))


if __name__ == "__main__":
    main()
