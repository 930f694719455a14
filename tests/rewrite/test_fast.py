"""The level `fast`: what gets it, that patches with it mean the same, and what nvcc makes of them."""

import re

import pytest
from rewriting import CASES, ROOT, Result, genes, patch, patched, program, shell

CASE = CASES / "approximate"
ALL_FAST = ("--all", "fast")
ON_THE_CPU = "g++ -Wall -Werror -x c++ approximate.cu -o approximate"

pytestmark = pytest.mark.needs_nvcc


def ptx(folder, source, flags=""):
    return shell(f"nvcc -std=c++17 -O3 -arch=sm_90 -Werror all-warnings {flags} -ptx {source} -o code.ptx && cat code.ptx", folder)


def test_calls_and_divisions_are_genes_only_where_every_use_can_take_the_edit(ampt):
    found = genes(ampt, CASE)
    assert found["pressure.sqrt"]["levels"] == ["double", "float", "fast"]
    assert found["pressure.div"]["levels"] == ["double", "fast"]
    assert (found["wave.sin"]["levels"], found["wave.sin"]["original"]) == (["float", "fast"], "float")
    # Also used on integers; constexpr; shared with the host's check; a whole exponent; an index.
    assert not {"cell.div", "share.div", "inverse.div", "checked.div", "compute.powf#2"} & set(found)


@pytest.mark.parametrize("vector", [ALL_FAST, ("--random", 1), ("--random", 2)], ids=str)
def test_a_patch_means_the_same_and_builds_for_both_sides(ampt, tmp_path, vector):
    original, candidate = patched(CASE, b"", tmp_path / "0"), patched(CASE, patch(ampt, CASE, *vector), tmp_path / "1")
    for folder in original, candidate:
        shell(ON_THE_CPU, folder)
    Result(candidate).assert_close_to(Result(original), 2e-6)
    assert ".approx.ftz.f32" in ptx(candidate, "approximate.cu")


@pytest.mark.needs_gpu
def test_the_approximations_are_close_on_the_gpu(ampt, tmp_path):
    original, candidate = patched(CASE, b"", tmp_path / "0"), patched(CASE, patch(ampt, CASE, *ALL_FAST), tmp_path / "1")
    for folder in original, candidate:
        shell("nvcc -arch=native approximate.cu -o approximate", folder)
    Result(candidate).assert_close_to(Result(original), 2e-5)


@pytest.mark.parametrize("project", [CASES / "promoted", ROOT / "apps/rodinia/lavamd", ROOT / "apps/rodinia/cfd"], ids=lambda p: p.name)
def test_all_fast_leaves_no_double_and_no_exact_root_or_division(ampt, tmp_path, project):
    folder = patched(project, patch(ampt, project, *ALL_FAST, env={"TARGET": "gpu", "ARCH": "sm_90"}), tmp_path / "fast")
    code = "".join(ptx(folder, source.name) for source in folder.glob("*.cu"))
    assert ".approx.ftz.f32" in code
    assert not re.findall(r"\.f64|(?:sqrt|div|rcp)\.rn", code)


def test_a_merged_patch_can_be_tuned_further(ampt, tmp_path):
    merged = patched(CASE, patch(ampt, CASE, "--set", "compute.div=fast", "--set", "compute.expf=fast"), tmp_path / "merged")
    assert not [name for name in genes(ampt, merged) if name.startswith("approx_") and "div" in name]
    assert "ex2.approx.ftz" in ptx(patched(merged, patch(ampt, merged, *ALL_FAST), tmp_path / "again"), "approximate.cu")


def test_a_header_and_its_source_may_both_need_a_function(ampt, tmp_path):
    source = '#include "a.h"\r\n__global__ void k(float *x) { *x = sinf(wave(*x)); }\r\nint main() { k<<<1, 1>>>(0); }\r\n'
    project = program(tmp_path / "project", source, "main.cu")
    (project / "a.h").write_text("__device__ inline float wave(float x) { return sinf(x); }\n")
    folder = patched(project, patch(ampt, project, *ALL_FAST), tmp_path / "fast")
    assert ptx(folder, "main.cu").count("sin.approx") == 2
    assert not re.search(b"[^\r]\n", (folder / "main.cu").read_bytes())


def test_the_project_file_can_forbid_it(ampt, tmp_path):
    project = patched(CASE, b"", tmp_path / "project")
    (project / "ampt.yaml").write_text((CASE / "ampt.yaml").read_text() + "levels: [double, float]\n")
    assert {tuple(gene["levels"]) for gene in genes(ampt, project).values()} == {("double", "float")}
