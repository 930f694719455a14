"""Seeded random vectors on every case and app: each builds, runs clean, and computes the same thing."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from rewriting import CASES, ROOT, Result, build, patch, patched

# Raise it for a longer search.
SEEDS = int(os.environ.get("AMPT_TEST_VECTORS", "2"))
ALL_FLOAT = ("--all", "float")
VECTORS = [ALL_FLOAT] + [("--random", seed) for seed in range(1, SEEDS + 1)]
APPS = {
    "rodinia/lavamd": "./lavamd --boxes 2 --seed 37 --output out.bin",
    "rodinia/cfd": "./cfd --cells 384 --steps 20 --seed 37 --output out.bin",
    "rodinia/backprop": "./backprop --inputs 256 --seed 37 --weights out.bin",
    "lulesh": "./lulesh -s 5 -i 20 --seed 37 --output out.bin",
}
SANITIZER = "compute-sanitizer --error-exitcode 9 --log-file sanitizer.log "


def built(ampt, project, vectors, folder, **environment):
    """A built copy for each vector; None stands for the untouched source."""

    def one(numbered):
        number, vector = numbered
        changes = patch(ampt, project, *vector, env=environment) if vector else b""
        assert changes or vector != ALL_FLOAT
        return build(patched(project, changes, folder / str(number)), **environment)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(one, enumerate(vectors)))


def vectors_for(app):
    """LULESH tests two of its variables for equality, so they must have one level."""
    equal = ("--set", "advance_gas.unbounded=float", "--set", "advance_gas.volume=float") * (app == "lulesh")
    return [None, ALL_FLOAT, *(vector + equal for vector in VECTORS[1:])]


def without_16_bits(project, tmp_path):
    """Their roundings would hide a wrong edit. test_narrow.py runs them on a case that is made for them."""
    copy = patched(project, b"", tmp_path / project.name)
    with (copy / "ampt.yaml").open("a") as settings:
        settings.write("levels: [double, float, fast]\n")
    return copy


@pytest.mark.parametrize(
    "project",
    [CASES / name for name in ("buffers", "cancellation", "language", "memory", "messages", "overloads", "pins", "rare_c", "rare_cpp")]
    + [pytest.param(CASES / name, marks=pytest.mark.needs_nvcc) for name in ("approximate", "device", "promoted", "transfers")]
    + [ROOT / "apps" / name for name in APPS],
    ids=lambda project: project.name,
)
def test_the_original_vector_gives_an_empty_patch(ampt, project):
    assert patch(ampt, project, "--all", "double") == b""


@pytest.mark.parametrize("case", ["buffers", "language", "memory", "messages", "pins", "rare_c", "rare_cpp"])
def test_every_vector_of_a_host_case_computes_the_same(ampt, tmp_path, case):
    original, *candidates = map(Result, built(ampt, CASES / case, [None, *VECTORS], tmp_path))
    for candidate in candidates:
        candidate.assert_close_to(original, 1e-5)


@pytest.mark.parametrize("case", ["cancellation", "overloads"])
def test_every_vector_of_a_fragile_case_builds_and_keeps_its_format(ampt, tmp_path, case):
    """Here rounding may spoil the value or keep a loop from ending, as the cases intend."""
    original, *candidates = built(ampt, CASES / case, [None, *VECTORS], tmp_path)
    words = Result(original).words
    for folder in candidates:
        try:
            assert Result(folder, prefix="exec ", timeout=3 if case == "overloads" else 300).words == words
        except subprocess.TimeoutExpired:
            assert case == "overloads"


@pytest.mark.parametrize("app", APPS)
def test_every_vector_of_an_app_computes_the_same_on_the_cpu(ampt, tmp_path, app):
    folders = built(ampt, ROOT / "apps" / app, vectors_for(app), tmp_path, TARGET="cpu")
    original, *candidates = (Result(folder, APPS[app]) for folder in folders)
    for candidate in candidates:
        candidate.assert_files_close_to(original, 1e-4)
        assert candidate.files != original.files


@pytest.mark.needs_nvcc
@pytest.mark.parametrize(
    "project",
    [CASES / name for name in ("device", "promoted", "transfers")] + [ROOT / "apps" / name for name in APPS],
    ids=lambda project: project.name,
)
def test_nvcc_builds_random_vectors(ampt, tmp_path, project):
    for folder in built(ampt, project, VECTORS[1:], tmp_path, TARGET="gpu", ARCH="sm_90"):
        assert os.access(folder / project.name, os.X_OK)


@pytest.mark.needs_gpu
@pytest.mark.parametrize("case", ["device", "transfers"])
def test_every_vector_of_a_device_case_computes_the_same(ampt, tmp_path, case):
    folders = built(ampt, without_16_bits(CASES / case, tmp_path), [None, *VECTORS], tmp_path)
    original, *candidates = (Result(folder, prefix=SANITIZER) for folder in folders)
    for candidate in candidates:
        candidate.assert_close_to(original, 1e-4)


@pytest.mark.needs_gpu
def test_every_vector_of_the_promoted_case_writes_the_same_floats(ampt, tmp_path):
    import numpy

    fields = []
    for folder in built(ampt, without_16_bits(CASES / "promoted", tmp_path), [None, *VECTORS], tmp_path):
        Result(folder, prefix=SANITIZER)
        fields.append(numpy.fromfile(folder / "wave.bin", numpy.float32))
    for field in fields[1:]:
        assert numpy.linalg.norm(field - fields[0]) <= 1e-4 * numpy.linalg.norm(fields[0])


@pytest.mark.needs_gpu
@pytest.mark.parametrize("app", APPS)
def test_every_vector_of_an_app_computes_the_same_on_the_gpu(ampt, tmp_path, app):
    folders = built(ampt, without_16_bits(ROOT / "apps" / app, tmp_path), vectors_for(app), tmp_path, TARGET="gpu")
    original, *candidates = (Result(folder, APPS[app], SANITIZER) for folder in folders)
    for candidate in candidates:
        candidate.assert_files_close_to(original, 1e-4)
