import pytest
from tuning import PROGRAMS, ROOT, patched_copy, shell, tune, write_project


def cuda_canary(folder, act, **changes):
    return write_project(
        folder,
        {"canary.cu": (PROGRAMS / "canary.cu").read_text()},
        build="nvcc -arch=native canary.cu -o canary",
        run=f"./canary {act}",
        outputs=r"[{stdout: 'answer = (\S+)', metric: ulp, tolerance: 0}]",
        **changes,
    )


@pytest.mark.needs_gpu
@pytest.mark.parametrize(
    "act, outcome", [("bad-address", "cuda-error"), ("bad-launch", "cuda-error"), ("skip", "fewer-launches")]
)
def test_a_candidate_that_only_looks_fast_fails(ampt, project, out, act, outcome):
    results = tune(ampt, cuda_canary(project, act), out)
    assert results.outcomes() == {outcome}
    assert results.json["verdict"] == "no-gain"


@pytest.mark.needs_gpu
def test_fewer_launches_can_be_allowed_and_kernels_are_timed_across_a_device_reset(ampt, project, out):
    results = tune(ampt, cuda_canary(project, "skip", allow_fewer_launches="true"), out)
    assert (results.json["verdict"], results.json["time"]) == ("gain", "kernels")
    assert results.json["speedup"] == results.json["kernels"]["speedup"]
    assert results.json["program"]["speedup"] > 0
    phases = {row["row"]: row["phase"] for row in results.rows("evaluations")}
    launches = {(phases[run["parent"]], run["launches"]) for run in results.rows("runs")}
    assert {pair for pair in launches if pair[0] in ("baseline", "search")} == {("baseline", 2), ("search", 1)}


@pytest.mark.needs_nvcc
def test_rewritten_lavamd_compiles_with_nvcc(ampt, tmp_path):
    app = ROOT / "apps/rodinia/lavamd"
    patch = ampt("apply", app, "--all", "float", env={"TARGET": "gpu", "ARCH": "sm_80"}).stdout
    copy = patched_copy(app, patch, tmp_path / "copy")
    assert "expf" in patch
    assert "nvcc" in shell("make TARGET=gpu ARCH=sm_80", copy)


@pytest.mark.needs_gpu
def test_a_random_walk_keeps_only_its_biased_cosine_exact_and_its_kernel_is_profiled(ampt, out):
    results = tune(ampt, ROOT / "tests/cases/walk", out, "--pass-rate", "80%")
    assert results.json["changed"]["walk.sinf"] == "fast"
    assert "walk.cosf#3" not in results.json["changed"]
    (kernel,) = results.json["profile"]["kernels"]
    assert kernel["original"]["bound"] == "arithmetic"
    assert kernel["original"]["fp64_instructions"] > kernel["tuned"]["fp64_instructions"]
    assert 0 < kernel["tuned"]["occupancy"] <= 1
