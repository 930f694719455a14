"""analysis.py BUILD_DIR: times the analysis and one patch on CUDA files of 5,000 and 50,000 lines.

It needs nvcc, and the `patches` target of that build.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

HEAD = """#include <cstdio>
#include <vector>
typedef double real;
#define LIMIT(v) fmin(fmax((v), -10.0), 10.0)
__device__ inline real mean(const real *values, int i) { return 0.5 * (values[i - 1] + values[i + 1]); }
"""
STAGE = """
struct State{n} {{
    real heat, flux;
}};

__global__ void advance{n}(const real *now, real *next, State{n} *states, real step, int count)
{{
    const int i = blockIdx.x * blockDim.x + threadIdx.x + 1;
    if (i + 1 >= count) return;
    real slope = (now[i + 1] - now[i - 1]) / 2.0, bend = mean(now, i) - now[i];
    const real source = exp(-states[i].heat * step) * sqrt(1.0 + slope * slope);
    states[i].flux = LIMIT(bend + source);
    next[i] = now[i] + step * (states[i].flux - 0.25 * slope);
}}

static double stage{n}(std::vector<real> &field)
{{
    real *now, *next;
    State{n} *states;
    const size_t bytes = field.size() * sizeof(real);
    cudaMalloc(&now, bytes);
    cudaMalloc(&next, bytes);
    cudaMalloc(&states, field.size() * sizeof(State{n}));
    cudaMemcpy(now, field.data(), bytes, cudaMemcpyHostToDevice);
    advance{n}<<<4, 256>>>(now, next, states, 0.01, field.size());
    cudaMemcpy(field.data(), next, bytes, cudaMemcpyDeviceToHost);
    return field[1];
}}
"""


def source(lines: int) -> str:
    stages = range(lines // (STAGE.count("\n") + 1))
    calls = "".join(f'    printf("%g\\n", stage{n}(field));\n' for n in stages)
    main = f"int main()\n{{\n    std::vector<real> field(1024);\n{calls}}}\n"
    return HEAD + "".join(STAGE.format(n=n) for n in stages) + main


def measure(build: Path, lines: int) -> str:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as patches:
        Path(folder, "stages.cu").write_text(source(lines))
        # A dry run shows the compile line, and the program's own build is not what is measured.
        Path(folder, "ampt.yaml").write_text(
            "build: NVCC_APPEND_FLAGS=--dryrun nvcc stages.cu -o stages\nrun: ./stages\n"
            "outputs:\n  - {stdout: '(\\S+)', metric: relative-max, tolerance: 1e-5}\n"
        )
        return subprocess.check_output([build / "bin" / "patches", folder, patches, "30"], text=True)


if __name__ == "__main__":
    for size in (5_000, 50_000):
        print("lines", size, *measure(Path(sys.argv[1]).resolve(), size).split())
