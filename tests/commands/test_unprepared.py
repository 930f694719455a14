"""Programs that were not written for a tuner: without a seed, without usable output, in real trees."""

import json
import re

import pytest
from tuning import PROGRAMS, Results, contents, patched_copy, shell, trade_project, tune, write_project

SERIES = (PROGRAMS / "series.c").read_text()
TERMS = "{array: terms, count: LENGTH, members: [value, slope], metric: relative-max, tolerance: 1e-6}"
FREE_LINE = SERIES.splitlines().index("    free(terms);") + 1
GAIN = {"a": (30, 0)}


def series(folder, files=None, **changes):
    keys = {"build": "cc series.c -o series", "run": "./series", "seed_calls": "true", "outputs": TERMS}
    return write_project(folder, {"series.c": SERIES, **(files or {})}, **keys | changes)


def assert_only_step_is_lowered(results):
    assert list(results.json["changed"]) == ["main.step"]
    assert [line for line in results.patch.splitlines() if re.match("[-+] ", line)] == [
        "-    double step = large;",
        "+    float step = large;",
    ]
    assert 5e-8 < results.json["outputs"][0]["worst_error"] <= 1.001e-7


@pytest.mark.parametrize("place", ["", f", before: 'series.c:{FREE_LINE}'"])
def test_a_clock_seeded_program_is_judged_by_a_captured_array(ampt, project, out, place):
    results = tune(ampt, series(project, outputs=TERMS.replace("}", place + "}")), out)
    assert_only_step_is_lowered(results)
    assert (results.json["holdout"]["scope"], results.json["warnings"]) == ("random", [])
    assert results.json["fails_own_check"]
    assert "fails the program's own check on 4 of 4" in ampt("report", out).stdout


def test_a_harness_shows_the_result_and_stays_out_of_the_patch(ampt, project, out, tmp_path):
    harnessed = SERIES.replace("    double base", '    puts("next to an edit");\n    double base').replace(
        "    free(terms);", '    for (int i = 0; i < LENGTH; i++) printf("= %.12Lf %Lf\\n", terms[i].value, terms[i].slope);\n'
    )
    for name, text in ("a", SERIES), ("b", harnessed):
        (tmp_path / name).mkdir()
        (tmp_path / name / "series.c").write_text(text)
    harness = {"show.patch": shell("diff -ru a b || true", tmp_path)}
    series(project, harness, harness="show.patch", outputs="{stdout: '= (.*)', metric: relative-max, tolerance: 1e-6}")
    results = tune(ampt, project, out)
    assert_only_step_is_lowered(results)
    assert shell("cc series.c && ./a.out", patched_copy(project, results.patch, tmp_path / "copy")) == "check: FAILED\n"


@pytest.mark.parametrize(
    "changes, status, message",
    [
        ({"outputs": TERMS.replace("terms", "other")}, 3, "'other' is freed in 0 places"),
        ({"outputs": TERMS.replace("slope", "slop")}, 4, "with the harness and the captured arrays"),
        ({"harness": "series.c"}, 4, "the harness, given to `patch -p1`"),
        ({"generate": "echo no mesher; false"}, 6, "the generate command, with seed="),
        ({"other_builds": "cc -DLENGTH= series.c"}, 4, "the build command `cc -DLENGTH= series.c` exited"),
        ({"must_print": "converged"}, 7, "did not print 'converged'"),
    ],
)
def test_a_key_that_does_not_fit_the_program_is_named(ampt, project, out, changes, status, message):
    assert message in ampt("tune", series(project, **changes), "--out", out, status=status).stderr


@pytest.mark.parametrize("check", [{"must_print": "PASSED"}, {"must_not_print": "[FAIL, other]"}])
def test_a_program_s_own_check_can_bind_and_is_warned_of_if_alone(ampt, project, out, check):
    result = tune(ampt, series(project, outputs=None, **check), out).json
    assert list(result["changed"]) == ["main.base"] and "wrong-text" in result["outcomes"]
    assert ["only the program's own check" in text for text in result["warnings"]] == [True]
    assert not result["fails_own_check"]


def test_stated_exit_codes_are_allowed_and_a_changed_one_is_told(ampt, project, tmp_path):
    series(project, run="./series | grep -q PASSED")
    assert tune(ampt, project, tmp_path / "strict").json["verdict"] == "no-gain"
    result = tune(ampt, series(project, run="./series | grep -q PASSED", exit_codes="[0, 1]"), tmp_path / "lenient").json
    assert (result["verdict"], result["fails_own_check"]) == ("gain", True)


def test_inputs_can_be_build_parameters(ampt, project, out, tmp_path):
    makefile = {"Makefile": f"series: series.c\n\techo $(N) >>{tmp_path}/log; cc -DLENGTH=$(N) $< -o $@\n"}
    run = "./series && test $(wc -c <ampt-array-0-0.f64) = $((16 * $LENGTH))"
    series(project, makefile, build="make N={n}", run=run, env="{LENGTH: '{n}'}", inputs="{n: [2, 3, 4, 7], seed: 1}")
    results = tune(ampt, project, out)
    assert_only_step_is_lowered(results)
    assert (results.json["holdout"]["scope"], results.json["holdout"]["passed"]) == ("fixed", 4)
    assert set((tmp_path / "log").read_text().split()) == set("2347")


def test_a_generator_runs_once_for_an_input_and_every_run_gets_its_files(ampt, project, out, tmp_path):
    generate = f"echo {{seed}} >>{tmp_path}/log; mkdir new; date +%N >new/number; echo {{seed}} >old"
    run = "test $(cat old) = {seed} && ./trade $(cat new/number)"
    trade_project(project, GAIN, generate=generate, run=run, search_inputs=2)
    (project / "old").write_bytes(bytes(2 << 20))
    before = contents(project)
    assert tune(ampt, project, out).json["verdict"] == "gain"
    assert contents(project) == before
    assert len((tmp_path / "log").read_text().split()) == 2 + 7 + 4


def test_a_program_deep_in_a_tree_with_data_that_is_never_copied(ampt, out, tmp_path):
    root = tmp_path / "a tree"
    project = trade_project(
        root / "cuda/trade",
        GAIN,
        root="../..",
        copy="common",
        data="data",
        build="test ! -e ../../others && cc -include ../../common/shared.h trade.c -o trade",
        run="test -L ../../data && ./trade $(cat {mesh}) >../../common/result",
        inputs="{mesh: {files: '../../data/*.mesh'}}",
        outputs="{file: ../../common/result, format: text, metric: absolute-max, tolerance: 1e-3}",
    )
    for name, text in {"common/shared.h": "", "others/x": "", **{f"data/{n}.mesh": str(n) for n in (10, 9, 1, 2)}}.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    results = tune(ampt, project, out)
    assert [row["description"][-7:] for row in results.rows("inputs", holdout=1)] == ["/1.mesh", "/2.mesh", "/9.mesh", "10.mesh"]
    assert "float a_value" in (patched_copy(root, results.patch, tmp_path / "copy") / "cuda/trade/trade.c").read_text()
    (root / "data/9.mesh").write_text("99")
    assert "other source or input" in ampt("tune", project, "--out", out, status=8).stderr


def test_the_verdict_builds_every_listed_configuration(ampt, project, out):
    genes = {"a": (30, 2e-4), "b": (20, 1e-4)}
    results = tune(ampt, trade_project(project, genes, other_builds="[cc -c trade.c, grep -q 'double a_' trade.c]"), out)
    assert list(results.json["changed"]) == ["b.b_value"]


def test_the_search_runs_small_inputs_and_the_verdict_production_ones(ampt, project, out, tmp_path):
    log, genes = tmp_path / "log", {"a": (30, "seed == 902 ? 1 : 0"), "b": (20, 1e-4)}
    run = f"echo {{size}} $(grep -c 'float ._' trade.c) >>{log}; ./trade {{size}}"
    trade_project(project, genes, run=run, inputs="{size: [1, 2]}", validate="{inputs: {size: [900, 901, 902, 903]}}")
    results = tune(ampt, project, out)
    assert list(results.json["changed"]) == ["b.b_value"]
    assert (results.json["holdout"]["scope"], results.json["holdout"]["passed"]) == ("fixed", 4)
    assert [row["description"] for row in results.rows("inputs", holdout=0)] == ["size=1", "size=2", "size=902"]
    log.unlink()
    ampt("sweep", out, "--inputs", 9)
    assert sorted(log.read_text().splitlines()) == [f"{size} 1" for size in range(900, 904)]


@pytest.mark.parametrize(
    "changes, need",
    [({"validate": "{run: 'sleep 999 #{seed}'}", "holdout_inputs": 300}, "needs over 0."), ({"holdout_inputs": 90000}, "needs about")],
)
def test_a_verdict_that_cannot_fit_the_time_limit_is_refused_at_once(ampt, project, out, changes, need):
    trade_project(project, GAIN, **changes)
    assert need in ampt("tune", project, "--out", out, "--time-limit", "5s", status=2).stderr
    assert Results(out).json["candidates"] == 0


@pytest.mark.parametrize("better, figure", [("lower", "$((100 - 50 * n))"), ("higher", "$((50 + 50 * n))")])
def test_a_printed_figure_can_be_what_is_timed(ampt, project, out, better, figure):
    run = f"n=$(grep -c 'float a_' trade.c); echo FOM 1 >&2; ./trade {{seed}} >out; echo FOM 7; echo FOM {figure}"
    outputs = "{file: out, format: text, metric: absolute-max, tolerance: 1e-3}"
    time = f"{{stdout: 'FOM (\\d+)', better: {better}}}"
    result = tune(ampt, trade_project(project, {"a": (0, 0)}, pause=0, run=run, outputs=outputs, time=time), out).json
    assert (result["time"], result["speedup"]) == ("figure", 2)


def test_an_mpi_program_with_a_halo_exchange_is_tuned_on_two_ranks(ampt, project, out, tmp_path):
    keys = {
        "build": "mpicc -O2 halo.c -lm -o halo",
        "run": "mpirun --oversubscribe --bind-to none -np 2 ./halo {seed}",
        "env": "{OMPI_MCA_btl: 'self,vader'}",
        "time": r"{stdout: 'cost (\d+)', better: lower}",
        "outputs": "{file: 'part-*.f64', format: f64, metric: relative-l2, tolerance: 1e-5}",
        "search_inputs": 1,
        "holdout_inputs": 2,
    }
    write_project(project, {"halo.c": (PROGRAMS / "halo.c").read_text()}, **keys)
    results = tune(ampt, project, out, "--budget", 6, ranks=2)
    assert results.json["verdict"] == "gain" and 0 < results.json["outputs"][0]["worst_error"] < 1e-6
    assert "MPI_Sendrecv" in results.patch and "MPI_FLOAT" not in results.patch


def test_the_parts_of_a_mixed_output_can_be_told_apart(ampt, project, out):
    show = """
import struct, sys
wrong = "float a_" in open("trade.c").read()
error = 0.001 * wrong
print("step 1 residual 0.5", "step 2 residual 0.25" if wrong else "step 2 residual 0.5", "hash 9f3a", sep="\\n")
open("table.csv", "w", newline="").write(
    f'\\ufeff# run {7 + wrong}\\r\\nid,name,x,y\\r\\n1000000,"a, b",{3 + error:.6f},\\r\\n2.000000e+06, c , 4.5D0, {1e-30 * (1 + wrong)}\\r\\n'
)
for number in 10, 9:
    open(f"frame{number}.bin", "wb").write(b"head" + struct.pack("4f", number, 2 + wrong * (number == 10), 0, 4))
"""
    table, frames = "file: table.csv, format: text, skip: 2", "file: 'frame*.bin', format: f32, skip: 4"
    outputs = {
        f"{table}, metric: relative-l2, tolerance: 9": 0.001 / 4.5,
        f"{table}, columns: 3, metric: relative-max, tolerance: 9": 0.001 / 3,
        f"{table}, columns: [4], metric: relative-max, tolerance: 9": 1,
        f"{table}, columns: [4], metric: relative-max, floor: 1e-20, tolerance: 9": 1e-10,
        f"{table}, columns: 1, metric: exact": 0,
        "file: table.csv, pattern: 'run (\\d)', metric: absolute-max, tolerance: 9": 1,
        f"{frames}, width: 2, columns: 2, metric: relative-l2, tolerance: 9": 1 / 40**0.5,
        f"{frames}, width: 2, columns: 1, metric: exact": 0,
        "stdout: 'residual (\\S+)', match: first, metric: absolute-max, tolerance: 9": 0,
        "stdout: 'residual (\\S+)', match: last, metric: value, min: 0.2, max: 0.6": 0.15,
        "stdout: 'residual (\\S+)', metric: value, min: 0.3": 0.05,
        "stdout: 'hash (\\w+)', metric: exact": 0,
        "file: frame10.bin, compare: 'cmp -l {original} {candidate} | wc -l', tolerance: 9": 1,
        "compare: 'cmp {original} {candidate}'": float("inf"),
    }
    listing = "".join(f"\n  - {{{output}}}" for output in outputs)
    trade_project(project, GAIN, run="LC_ALL=C.UTF-8 python3 -S show.py", outputs=listing, timeout="1m")
    (project / "show.py").write_text(show)
    results = tune(ampt, project, out)
    assert list(results.rows("runs")[-1]["errors"]) == pytest.approx(list(outputs.values()))
    assert "rejected by the compare command on line 17" in json.dumps(results.rows("evaluations")[-1]["message"])
