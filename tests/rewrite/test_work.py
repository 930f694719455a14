"""The static count of operations, against what nvcc makes of the patched source."""

import json
import re
import shutil
import subprocess

import pytest

# Each value is used once, so that the compiler has nothing to share. No lone operation widens floats and narrows its
# result, which the compiler would do in float.
SOURCE = """
__device__ double blend(double first, double second) { return first * second + 0.3; }

__global__ void straight(const double *in, const double *more, double *out, float single)
{
    const int i = threadIdx.x;
    double a = in[i] * 1.1;
    double b = more[i] / in[i + 1] + 0.1;
    double c = sqrt(a + in[i + 2] + 0.3);
    double d = (blend(b, more[i + 1]) - c) * 0.7;
    out[i] = d * single + 0.7;
    out[i + 64] += more[i + 2] * in[i + 3];
}

__global__ void looped(const double *values, double *results)
{
#pragma unroll
    for (int k = 0; k < 5; k++) results[threadIdx.x + 64 * k] = values[k] * values[k + 5] + 0.1;
}

int main()
{
    double *in, *more, *out;
    cudaMalloc(&in, 4096 * sizeof(double));
    cudaMalloc(&more, 4096 * sizeof(double));
    cudaMalloc(&out, 4096 * sizeof(double));
    straight<<<1, 64>>>(in, more, out, 2);
    looped<<<1, 64>>>(in, out);
}
"""
INSTRUCTIONS = {"arithmetic": r"(add|sub|mul)\.rn", "divisions": r"div\.rn", "roots": r"sqrt\.rn",
                "accesses": r"(ld|st)\.global(\.nc)?"}  # fmt: skip


@pytest.mark.needs_nvcc
@pytest.mark.parametrize("vector", ["--all double", "--all float", "--random 1", "--random 2", "--random 3"])
def test_the_count_of_each_kernel_matches_its_ptx(ampt, tmp_path, vector):
    project = tmp_path / "project"
    project.mkdir()
    (project / "work.cu").write_text(SOURCE)
    (project / "ampt.yaml").write_text(
        "levels: [double, float]\n"
        "build: nvcc -ptx -fmad=false work.cu\nrun: 'true'\noutputs: [{stdout: x, metric: ulp, tolerance: 0}]\n"
    )
    kernels = json.loads(ampt("apply", project, *vector.split(), "--work").stdout)
    copy = shutil.copytree(project, tmp_path / "copy")
    patch = ampt("apply", project, *vector.split()).stdout
    subprocess.run("patch -p1 && nvcc -ptx -fmad=false work.cu", shell=True, cwd=copy, input=patch, text=True, check=True)
    bodies = (copy / "work.ptx").read_text().split(".entry")[1:]

    assert sorted(kernel["name"] for kernel in kernels) == ["looped", "straight"]
    for kernel in kernels:
        (body,) = [body for body in bodies if kernel["name"] in body.split("(")[0]]
        for work, pattern in INSTRUCTIONS.items():
            found = {level: len(re.findall(rf"{pattern}\.f{bits}", body)) for level, bits in (("double", 64), ("float", 32))}
            assert kernel[work] == found, (kernel["name"], work)
        assert kernel["conversions"] == len(re.findall(r"cvt(\.rn)?\.f\d\d\.f\d\d", body)), kernel["name"]
