"""The levels half and bfloat16, and packed loops: on a GPU, and on the CPU one thread after another."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pytest
from rewriting import CASES, ROOT, SANITIZERS, genes, patch, patched, pins, program, shell

PACKED = CASES / "packed"
SEEDS = int(os.environ.get("AMPT_TEST_VECTORS", "2"))
LAUNCH = re.compile(r"(\w+)<<<(.*?)>>>(\(.*\));")
# A few roundings of each format.
TOLERANCES = {"half": 4e-3, "bfloat16": 4e-2}

pytestmark = pytest.mark.needs_nvcc


def emulate(folder):
    source = (folder / "packed.cu").read_text().replace("__CUDACC__", "__cplusplus")
    (folder / "emulated.cpp").write_text(LAUNCH.sub(r"Launch(\2)([&] { \1\3; });", source))
    include = Path(shutil.which("nvcc")).resolve().parents[1] / "include"
    header = Path(__file__).with_name("emulation.h")
    shell(f"g++ -w -O1 {SANITIZERS} -isystem {include} -include {header} emulated.cpp -o packed && ./packed 5", folder)


def on_gpu(folder):
    shell("nvcc -O2 -arch=native packed.cu -o packed && compute-sanitizer --error-exitcode 9 ./packed 5", folder)


@pytest.mark.parametrize("run", [emulate, pytest.param(on_gpu, marks=pytest.mark.needs_gpu)])
def test_every_vector_computes_each_element_within_its_roundings(ampt, tmp_path, run):
    vectors = [("--all", "float"), ("--all", "half"), ("--all", "bfloat16"), ("--set", "main.x=half", "--set", "main.z=half")]
    vectors += [("--random", seed) for seed in range(1, SEEDS + 1)]

    def values(numbered):
        number, vector = numbered
        changes = patch(ampt, PACKED, *vector)
        folder = patched(PACKED, changes, tmp_path / str(number))
        run(folder)
        return numpy.fromfile(folder / "values.f32", "f4"), "bfloat16" if b"bfloat16" in changes else "half"

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        (original, _), *candidates = pool.map(values, enumerate(vectors))
    for candidate, coarsest in candidates:
        numpy.testing.assert_allclose(candidate, original, rtol=TOLERANCES[coarsest])
    assert not any(numpy.array_equal(candidate, original) for candidate, _ in candidates[:3])


def test_doubles_go_to_16_bits_too_in_a_file_with_crlf(ampt, tmp_path):
    project = patched(PACKED, b"", tmp_path / "project")
    source = re.sub(r"\b(exp|sqrt|fmax)f\b|(?<=\d)f\b", lambda name: name[1] or "", (project / "packed.cu").read_text())
    source = re.sub(r"\bfloat\b", "double", source)
    (project / "packed.cu").write_bytes(source.replace("\n", "\r\n").encode())
    values = []
    for number, vector in enumerate([("--all", "double"), ("--all", "half"), *(("--random", seed) for seed in range(SEEDS))]):
        folder = patched(project, patch(ampt, project, *vector), tmp_path / str(number))
        assert not re.search(b"[^\r]\n", (folder / "packed.cu").read_bytes())
        emulate(folder)
        values.append(numpy.fromfile(folder / "values.f32"))
        numpy.testing.assert_allclose(values[-1], values[0], rtol=TOLERANCES["bfloat16"])
    assert not numpy.allclose(values[1], values[0], rtol=1e-4)


def test_only_loops_that_keep_their_meaning_are_packed_with_wide_accesses_and_paired_arithmetic(ampt, tmp_path):
    folder = patched(PACKED, patch(ampt, PACKED, "--all", "half"), tmp_path / "half")
    shell("nvcc -O2 -arch=sm_80 -c packed.cu && nvcc -O2 -arch=sm_80 -ptx packed.cu", folder)
    entries = re.findall(r"\.entry _Z(\d+)(.*?)(?=\.entry|\Z)", (folder / "packed.ptx").read_text(), re.DOTALL)
    kernels = [(code[: int(length)], code) for length, code in entries]
    wide = {name for name, code in kernels if re.search(r"(ld|st)\.global\S*\.v[24]\.[bu](32|64)", code)}
    assert wide == {"guarded", "returning", "unguarded", "strided", "rows", "scaled", "branching"}
    assert {name for name, code in kernels if re.search(r"(mul|add)\.f16x2", code)} == {"guarded", "returning", "unguarded", "scaled"}


def test_an_array_that_needs_its_type_is_pinned_with_the_place(ampt):
    assert "only a float will do (packed.cu:91)" in pins(ampt, PACKED)["main.counts"]["reason"]


@pytest.mark.parametrize(
    "use",
    [
        "float &r = a[0]; r = 1;",
        "const float &r = a[0]; a[0] = 2; a[1] = r;",
        "((int *)a)[0] = 1;",
        "((float4 *)a)[0].x = 1;",
        "volatile float *v = a; v[0] = 1;",
        "(a[0] > 0 ? a[1] : a[2]) = 1;",
        "atomicExch(a, 1.0f);",
        "sincosf(1, a, a + 1);",
        "void *p = a; *(float *)p = 1;",
        "float own[2]; float *p = a[0] > 0 ? a : &own[0]; own[0]++; p[0] = 1;",
        'asm("mov.f32 %0, 1.0;" : "=f"(a[0]));',
    ],
)
def test_an_array_whose_floats_are_seen_as_such_has_no_gene(ampt, tmp_path, use):
    source = f"""__global__ void work(float *a, float *b) {{ {use} a[3] = b[0]; }}
        int main() {{ float *a, *b; cudaMalloc(&a, 64); cudaMalloc(&b, 64); work<<<1, 1>>>(a, b); }}"""
    found = genes(ampt, program(tmp_path / "use", source, "main.cu"))
    assert [name for name, gene in found.items() if gene["kind"] == "storage"] == ["main.b"]


@pytest.mark.parametrize(
    "grid, repeated",
    [
        ("enough(n, 32)", True),
        ("dim3(std::min(n, 9))", True),
        ("shape", True),
        ("n--", False),
        ("counted()", False),
        ("enough(indirect(), 2)", False),
        ("rand() % 8 + 1", False),
        ("pointer()", False),
    ],
)
def test_a_grid_is_repeated_only_if_that_changes_nothing(ampt, tmp_path, grid, repeated):
    source = f"""#include <algorithm>
        __global__ void work(float *a, int n) {{ int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) a[i] *= 3; }}
        int enough(int n, int each) {{ return (n + each - 1) / each; }}
        int counted() {{ static int calls; return ++calls; }}
        int indirect() {{ return counted(); }}
        int main(int n, char **) {{
            float *a; cudaMalloc(&a, 64); dim3 shape(n); int (*pointer)() = indirect;
            work<<<{grid}, 32>>>(a, 16);
        }}"""
    assert (b"packed::across" in patch(ampt, program(tmp_path / "grid", source, "main.cu"), "--all", "half")) == repeated


def test_the_project_file_can_rule_a_format_out(ampt, tmp_path):
    project = patched(PACKED, b"", tmp_path / "project")
    with (project / "ampt.yaml").open("a") as settings:
        settings.write("levels: [double, float, bfloat16]\n")
    assert {tuple(gene["levels"]) for gene in genes(ampt, project).values()} == {("float", "bfloat16")}


@pytest.mark.parametrize("app", ["rodinia/backprop", "rodinia/cfd", "lulesh"])
def test_an_app_in_16_bits_builds_for_the_gpu_and_still_for_the_cpu(ampt, tmp_path, app):
    project, gpu = ROOT / "apps" / app, {"TARGET": "gpu", "ARCH": "sm_80"}
    changes = patch(ampt, project, "--all", "half", env=gpu)
    assert b"sizeof(half_value)" in changes
    shell("make", patched(project, changes, tmp_path / "gpu"), **gpu)
    shell("make", patched(project, changes, tmp_path / "cpu"), TARGET="cpu")


def test_a_merged_patch_can_be_tuned_further(ampt, tmp_path):
    merged = patched(PACKED, patch(ampt, PACKED, "--set", "main.x=half", "--set", "guarded.loop=half"), tmp_path / "merged")
    again = patched(merged, patch(ampt, merged, "--all", "bfloat16"), tmp_path / "again")
    shell("nvcc -c packed.cu", again)
    original = patched(PACKED, b"", tmp_path / "original")
    for folder in original, again:
        emulate(folder)
    numpy.testing.assert_allclose(*(numpy.fromfile(f / "values.f32", "f4") for f in (again, original)), rtol=TOLERANCES["bfloat16"])
