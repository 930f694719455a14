"""Replayed builds, hosted runs and recalled runs, on a stand-in for the CUDA runtime and on a real GPU."""

import os
import re
import shutil
from pathlib import Path

import pytest
from tuning import PROGRAMS, Results, processes_under, shell, tune, write_project

GUEST = (PROGRAMS / "guest.cu").read_text()
REPLAYED, HOSTED, SAME_CODE = 1, 2, 4
# The default skips what it expects to fail, while this one tries all seven vectors.
EVERY_VECTOR = "--strategy=random"

pytestmark = pytest.mark.needs_nvcc


@pytest.fixture(scope="session")
def stand_in(ampt, tmp_path_factory):
    """The environment in which `$NVCC` builds for the stand-in, and the timer talks to it."""
    folder = tmp_path_factory.mktemp("runtime")
    toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
    timer = ampt.path.parents[1] / "lib/ampt/libampt-timer.so"
    name = re.search(r"libcupti\S+", shell(f"objdump -p {timer}", folder))[0]
    shell(
        f"cc -w -O1 -D_GNU_SOURCE -shared -fPIC -I{toolkit}/include -I{toolkit}/extras/CUPTI/include "
        f"{PROGRAMS}/runtime.c -Wl,-soname,{name},--default-symver -o {name}",
        folder,
    )
    (folder / "libcudart.so").symlink_to(name)
    (folder / "libcudart_static.a").symlink_to(name)
    return {"LD_LIBRARY_PATH": str(folder), "NVCC": f"nvcc --no-compress -L{folder}"}


@pytest.fixture(params=["stand-in", pytest.param("gpu", marks=pytest.mark.needs_gpu)])
def device(request):
    return request.getfixturevalue("stand_in") if request.param == "stand-in" else {"NVCC": "nvcc -arch=native"}


def guest(folder, act="crash", extra="", files=None, **changes):
    keys = {
        "build": "$NVCC guest.cu -o guest",
        "run": f"./guest -a {act}",
        "outputs": "[{file: values.txt, format: text, metric: relative-max, tolerance: 1e-4}]",
    }
    return write_project(folder, {"guest.cu": GUEST.replace("// EXTRA", extra), **(files or {})}, **keys | changes)


def findings(results):
    """For each candidate, its outcome, and each run's errors and launches unless it died."""
    runs = results.rows("runs")
    return {
        row["digest"]: (
            row["outcome"],
            [(list(run["errors"]), run["launches"]) for run in runs if run["parent"] == row["row"]]
            if row["outcome"] in ("passed", "inaccurate")
            else None,
        )
        for row in results.rows("evaluations", phase="search")
    }


def shortcuts(results):
    return {row["shortcuts"] for row in results.rows("evaluations", phase="search")}


def test_every_shortcut_finds_what_the_plain_path_finds(ampt, project, tmp_path, device, scratch):
    env = device | {"TMPDIR": str(scratch)}
    plain = tune(ampt, guest(project), tmp_path / "plain", EVERY_VECTOR, "--no-shortcuts", env=env)
    hosted = tune(ampt, project, tmp_path / "hosted", EVERY_VECTOR, env=env)
    assert (shortcuts(plain), shortcuts(hosted)) == ({0}, {REPLAYED | HOSTED})
    assert plain.outcomes() == {"passed", "inaccurate", "crashed"}
    assert findings(hosted) == findings(plain)
    assert hosted.json["shortcuts"] == {"replayed": 7, "hosted": 7, "same_code": 0, "obstacle": None}
    assert not processes_under(scratch) and not list(scratch.iterdir())


@pytest.mark.parametrize(
    "act, outcome, message",
    [
        ("crash", "crashed", "signal 6"),
        ("exit", "crashed", "status 3"),
        ("hang", "timed-out", "did not end"),
        ("bad-address", "cuda-error", "CUDA error 700"),
    ],
)
def test_a_candidate_that_ends_its_host_leaves_the_next_unharmed(ampt, project, out, device, act, outcome, message):
    # One core makes one host, so the candidates that follow a failure meet its successor.
    results = tune(ampt, guest(project, act), out, EVERY_VECTOR, env=device, cores=1)
    rows = results.rows("evaluations", phase="search")
    assert shortcuts(results) == {REPLAYED | HOSTED}
    for row in rows:
        assert row["outcome"] == {1: outcome, 2: "inaccurate", 3: "passed"}[sum(row["vector"])]
        assert sum(row["vector"]) != 1 or message in row["message"]
    errors = {run["errors"][0] for run in results.rows("runs") if run["parent"] in [row["row"] for row in rows]}
    assert {error for error in errors if error == error} == {3e-6, 1e-3}
    assert any(first["outcome"] == outcome != second["outcome"] for first, second in zip(rows, rows[1:]))


@pytest.mark.parametrize(
    "extra, env, obstacle",
    [
        ("cudaMallocManaged(&on_device, 4);", {}, "calls cudaMallocManaged"),
        ('fprintf(never_closed, "%d", 1 + (umask(7) == 7));', {}, "otherwise the original"),
        ("", {"STAND_IN_EXCLUSIVE": "1"}, "cannot keep a CUDA context"),
    ],
)
def test_a_program_that_a_host_would_change_gets_new_processes(ampt, project, out, stand_in, extra, env, obstacle):
    guest(project, extra=extra, build="$NVCC -include sys/stat.h guest.cu -o guest")
    results = tune(ampt, project, out, "--budget", 9, env=stand_in | env)
    assert shortcuts(results) == {REPLAYED}
    assert obstacle in results.json["shortcuts"]["obstacle"]
    assert results.json["executions"] <= 9
    assert results.json["verdict"] == "gain"


@pytest.mark.parametrize(
    "build, taken",
    [
        ("$NVCC -c guest.cu && ar rc libguest.a guest.o && $NVCC libguest.a -o guest", REPLAYED | HOSTED),
        ("$NVCC -dc guest.cu && $NVCC guest.o -o guest", REPLAYED | HOSTED),
        ("$NVCC -c $PWD/guest.cu -o first.o && cp first.o second.o && $NVCC second.o -o guest", 0),
        ("$NVCC guest.cu && mv a.out guest", 0),
    ],
)
def test_a_build_is_replayed_only_if_the_compilers_alone_make_the_program(ampt, project, out, stand_in, build, taken):
    guest(project, build=build)
    shell(build, project, env=os.environ | stand_in)
    results = tune(ampt, project, out, "--budget", 7, env=stand_in)
    assert shortcuts(results) == {taken}
    assert (results.json["shortcuts"]["obstacle"] is None) == bool(taken)
    # The stand-in cannot read device code that has been linked.
    assert len(results.json["changed"]) == 3 or ("-dc" in build and results.outcomes() == {"passed"})


def test_candidates_with_the_same_machine_code_run_once(ampt, project, out, stand_in):
    guest(project, "hang")
    source = project / "guest.cu"
    source.write_text(source.read_text().replace("double third = c;", "double one = 1;\n int third = c * (int)one;"))
    results = tune(ampt, project, out, env=stand_in, cores=1)
    rows = results.rows("evaluations", phase="search")
    recalled = [row for row in rows if row["shortcuts"] & SAME_CODE]
    assert recalled and len(recalled) == results.json["shortcuts"]["same_code"]
    originals = {row["row"] for row in results.rows("evaluations", phase="baseline")}
    controls = [run for run in results.rows("runs") if run["parent"] in originals]
    assert results.json["executions"] == len(controls) + len(rows) - len(recalled)
    names = [gene["name"] for gene in results.rows("genes")]
    for row in rows:
        lowered = sum(level for level, name in zip(row["vector"], names) if not name.endswith("one"))
        assert row["outcome"] == ["passed", "timed-out", "inaccurate"][lowered]


def test_hosts_serve_held_out_originals_and_sweeps_of_a_clock_seeded_program(ampt, project, out, stand_in):
    extra = 'srand(time(0)); printf("drawn %d\\n", rand());'
    outputs = "[{file: values.txt, format: text, metric: relative-max, tolerance: 1e-4}, {stdout: 'drawn .*', metric: exact}]"
    results = tune(ampt, guest(project, extra=extra, seed_calls="true", outputs=outputs, search_inputs=2), out, env=stand_in)
    assert shortcuts(results) == {REPLAYED | HOSTED}
    assert (results.json["holdout"]["passed"], results.json["warnings"]) == (4, [])
    assert {row["shortcuts"] for row in results.rows("evaluations", phase="holdout")} == {0}
    ampt("sweep", out, "--inputs", 16, env=stand_in, cores=1)
    ampt("sweep", out, "--inputs", 32, "--no-shortcuts", env=stand_in)
    rows = Results(out).rows("swept")
    assert [row["shortcuts"] for row in rows] == 4 * [0] + 12 * [REPLAYED | HOSTED] + 16 * [0]
    assert {tuple(row["errors"]) for row in rows} == {(3e-6, 0)}


def test_a_patch_that_a_host_would_change_is_validated_in_new_processes(ampt, project, out, stand_in):
    extra = 'if (lowered == 3 && getenv("AMPT_HOST_REPORT")) rewind(never_closed), fprintf(never_closed, "1000050");'
    results = tune(ampt, guest(project, extra=extra, run="./guest -a crash {seed}", holdout_inputs=20), out, env=stand_in)
    assert (results.json["holdout"]["passed"], results.json["outputs"][0]["worst_error"]) == (20, 3e-6)
    assert {row["shortcuts"] for row in results.rows("evaluations", phase="holdout")} == {0}


def test_a_float_program_gets_the_approximations_that_pass(ampt, project, out, stand_in):
    kernel = "float x = __int_as_float(a), y = __int_as_float(b), z = __int_as_float(c);\nx = sqrtf(x / y) + y / z;\n*count = x;\n}"
    source = re.sub(r"double first.*?\n}", lambda _: kernel, GUEST, count=1, flags=re.S)
    results = tune(ampt, guest(project, files={"guest.cu": source}), out, env=stand_in)
    assert results.json["changed"] == {"count_lowered.div": "fast", "count_lowered.div#2": "fast"}
    assert (results.outcomes(), shortcuts(results)) == ({"passed", "crashed"}, {REPLAYED | HOSTED})


@pytest.mark.parametrize("unlucky, verdict", [(7, "gain"), (1000, "no-gain")])
def test_faster_kernels_give_way_only_if_the_whole_program_stays_slower(ampt, project, out, stand_in, tmp_path, unlucky, verdict):
    extra = f"""if (!getenv("CUDA_INJECTION64_PATH")) {{
        FILE *log = fopen("{tmp_path}/log", "a");
        if (lowered) fputc('.', log);
        usleep(!lowered ? 40000 : ftell(log) > {unlucky} ? 0 : ftell(log) % 7 == 1 ? 200000 : 60000);
    }}"""
    source = GUEST.replace("double second", "int second").replace("double third", "int third")
    source = source.replace("lowered == 1 ? nullptr : on_device", "on_device").replace("// EXTRA", extra)
    assert tune(ampt, guest(project, "pass", files={"guest.cu": source}), out, env=stand_in).json["verdict"] == verdict


def test_a_changed_number_of_launches_is_reported(ampt, project, out, stand_in):
    guest(project, extra="if (lowered) count_lowered<<<1, 1>>>(on_device, 1, 2, 3);")
    assert "kernel launches from 2 to 3" in ampt("tune", project, "--out", out, env=stand_in).stdout
    assert Results(out).json["launches"] == {"original": 2, "tuned": 3}


def test_the_report_says_why_kernels_have_no_counters(ampt, project, out, stand_in, tmp_path):
    refusing = tmp_path / "bin/ncu"
    refusing.parent.mkdir()
    refusing.write_text('#!/bin/sh\nwhile [ "$1" != --log-file ]; do shift; done\necho "==ERROR== ERR_NVGPUCTRPERM" >"$2"\n')
    refusing.chmod(0o755)
    if (Path(shutil.which("nvcc")).parent / "ncu").exists():
        pytest.skip("the toolkit's own ncu comes first")
    results = tune(ampt, guest(project), out, env=stand_in | {"PATH": f"{refusing.parent}:{os.environ['PATH']}"})
    (kernel,) = results.json["profile"]["kernels"]
    assert (kernel["name"], kernel["original"]["launches"], kernel["tuned"]["l2_hits"]) == ("count_lowered", 2, None)
    assert kernel["tuned"]["seconds"] < kernel["original"]["seconds"]
    assert "may not read the GPU&apos;s counters" in (out / "report.html").read_text().replace("&#39;", "&apos;")
