import re
import shutil

import numpy
import pytest
from tuning import PROGRAMS, ROOT, patched_copy, shell, trade_project, tune, wait_until, write_project

CASES = ROOT / "tests/cases"


def test_a_gain_rests_on_72_fresh_inputs_and_every_run_is_counted(ampt, project, out, tmp_path):
    write_project(project, run=f"echo {{seed}} >>{tmp_path}/log; ./canary fast {{seed}}", holdout_inputs=None)
    result = tune(ampt, project, out).json
    assert result["verdict"] == "gain"
    assert result["holdout"] == {"scope": "random", "inputs": 72, "passed": 72, "tries": 1} | {
        "pass_rate": pytest.approx(0.025 ** (1 / 72)),
        "confidence": 0.95,
    }
    seeds = (tmp_path / "log").read_text().split()
    assert len(set(seeds)) == 3 + 72
    assert sum(result["runs"].values()) == len(seeds)
    assert result["executions"] == result["runs"]["baseline"] + result["runs"]["search"]


def test_a_failing_held_out_input_joins_the_search(ampt, project, out):
    results = tune(ampt, write_project(project, run="./canary rarely-wrong {seed}", holdout_inputs=None), out)
    assert (results.json["verdict"], results.patch) == ("no-gain", "")
    wrong = [int(row["description"].split("=")[1]) % 8 == 3 for row in results.rows("inputs", holdout=0)]
    assert wrong == [False, False, False, True]


def test_errors_that_strike_each_patch_on_other_inputs_end_in_one_with_a_small_error(ampt, project, out):
    # `rough` saves little, and fails on one input in 16. The other genes decide on which.
    others = {name: (0, 0) for name in "cdef"}
    rough = "2e-4 + 2e-3 * ((seed / 8 + c() + 2 * d() + 4 * e() + 8 * f()) % 16 == 0)"
    trade_project(project, {"fine": (20, 1e-7), "rough": (2, rough), **others}, pause=40, holdout_inputs=None)
    result = tune(ampt, project, out, "--strategy", "random", "--budget", 100).json
    assert result["verdict"] == "gain" and result["holdout"]["tries"] <= 6
    assert "fine.fine_value" in result["changed"] and "rough.rough_value" not in result["changed"]


def test_a_slower_candidate_is_no_gain(ampt, project, out):
    assert tune(ampt, write_project(project, run="./canary slow {seed}"), out).json["verdict"] == "no-gain"


def test_a_gain_that_does_not_repeat_is_no_gain(ampt, project, out, tmp_path):
    log = tmp_path / "log"
    run = f"echo >>{log}; if [ $(wc -l <{log}) -le 9 ]; then ./canary fast {{seed}}; else ./canary slow {{seed}}; fi"
    result = tune(ampt, write_project(project, run=run), out).json
    assert (result["verdict"], result["runs"]["timing"]) == ("no-gain", 14)


def test_fixed_inputs_are_all_run_and_are_all_that_is_claimed(ampt, project, out):
    write_project(project, run="./canary {act} {n}", fixed_inputs=[{"act": "fast", "n": n} for n in range(5)])
    holdout = tune(ampt, project, out).json["holdout"]
    assert holdout == {"scope": "fixed", "inputs": 5, "passed": 5, "tries": 1, "pass_rate": None, "confidence": None}


def test_a_program_with_nothing_to_tune_gets_a_verdict(ampt, project, out):
    result = tune(ampt, write_project(project, leave="{files: '*.c'}"), out).json
    assert result["verdict"] == "no-gain" and "nothing can be tuned" in result["reason"]


@pytest.mark.parametrize("limit, stop", [(("--budget", 9), "budget"), (("--time-limit", "0.01s"), "time-limit")])
def test_a_search_that_runs_out_ends_with_its_best_validated_result(ampt, project, out, limit, stop):
    source = (PROGRAMS / "canary.c").read_text().replace("return (long)", "double spare = 1;\n    return spare && (long)")
    result = tune(ampt, write_project(project, {"canary.c": source}), out, *limit).json
    assert (result["verdict"], result["stopped"]) == ("gain", stop)


def test_a_budget_too_small_for_one_candidate_is_refused(ampt, project, out):
    assert "at least 9" in ampt("tune", write_project(project), "--out", out, "--budget", 8, status=2).stderr


def test_cancellation_lowers_the_response_and_keeps_the_variance_right(ampt, out, tmp_path):
    case = CASES / "cancellation"
    results = tune(ampt, case, out)
    assert results.json["verdict"] == "gain"
    assert any(name.startswith("response.") for name in results.json["changed"])
    holdout = results.json["holdout"]
    assert holdout["inputs"] == [72, 86, 99, 113, 126, 140, 153, 167][holdout["tries"] - 1]
    build = re.search("build: (.*)", (case / "ampt.yaml").read_text())[1]
    figures = []
    for name, patch in ("original", ""), ("tuned", results.patch):
        copy = patched_copy(case, patch, tmp_path / name)
        text = shell(f"{build} && for seed in $(seq 130 170); do ./cancellation $seed; done", copy)
        figures.append(numpy.array(re.findall(r"= (\S+)", text), float).reshape(-1, 2))
    assert (abs(figures[1] / figures[0] - 1) <= [1e-3, 1e-4]).all()


def test_overloads_ends_with_a_verdict_and_its_hang_is_a_time_out(ampt, out):
    results = tune(ampt, CASES / "overloads", out, "--budget", 40)
    assert results.json["verdict"] in ("gain", "no-gain")
    assert "timed-out" in results.outcomes() and "build-failed" not in results.outcomes()


def test_the_nan_of_overloads_is_a_failure(ampt, project, out):
    shutil.copytree(CASES / "overloads", project)
    with open(project / "ampt.yaml", "a") as file:
        file.write("leave: {functions: [root_of]}\n")
    assert "not-finite" in tune(ampt, project, out, "--budget", 15).outcomes()


def test_asking_for_more_validates_a_finished_job_again_on_fresh_inputs(ampt, project, out):
    trade_project(project, {"a": (10, 0)}, holdout_inputs=None, pause=12)
    assert tune(ampt, project, out, "--pass-rate", "0.8").json["holdout"]["inputs"] == 17
    results = tune(ampt, project, out, "--pass-rate", "99%", ranks=2)
    assert (results.json["holdout"]["inputs"], results.json["holdout"]["tries"]) == (437, 2)
    assert 0.99 <= results.json["holdout"]["pass_rate"] < 0.9901
    assert len({row["description"] for row in results.rows("inputs")}) == 3 + 17 + 437
    assert tune(ampt, project, out, "--pass-rate", "0.9").json == results.json


@pytest.mark.parametrize("text", ["99", "1", "high", "0.99x"])
def test_a_pass_rate_that_is_no_share_is_refused(ampt, project, out, text):
    assert "such as 99%" in ampt("tune", project, "--out", out, "--pass-rate", text, status=2).stderr


def test_an_interrupted_held_out_test_goes_on_where_it_was(ampt, project, out, tmp_path):
    log = tmp_path / "log"
    write_project(project, run=f"echo {{seed}} >>{log}; ./canary fast {{seed}}", holdout_inputs=None)
    with ampt.start("tune", project, "--out", out) as job:
        wait_until(lambda: log.exists() and len(set(log.read_text().split())) > 30)
        job.terminate()
        job.communicate()
    assert job.returncode == 10
    results = tune(ampt, project, out)
    assert (results.json["holdout"]["passed"], results.json["holdout"]["tries"]) == (72, 1)
    assert results.json["runs"]["holdout"] == 2 * 72
    assert len(set(log.read_text().split())) == 3 + 72


def test_a_winner_that_does_not_repeat_gives_way_to_the_next_point_of_the_front(ampt, project, out, tmp_path):
    # Patches with `a` gain only during the search, in which no copy is patched by `patch`.
    build = "if ls ../*.patch && grep -q 'float a_' trade.c; then sed -i 's/PAUSE 90/PAUSE 200/' trade.c; fi"
    genes = {"a": (40, 5e-4), "b": (20, 1e-4), "c": (2, 2e-5), "d": (2, 1e-5)}
    trade_project(project, genes, build=f"{build}; cc trade.c -o trade", pause=90)
    result = tune(ampt, project, out).json
    assert result["verdict"] == "gain"
    assert "b.b_value" in result["changed"] and "a.a_value" not in result["changed"]


@pytest.mark.parametrize(
    "run, tolerance, warning",
    [
        ("echo 0.{seed} | cut -c1-5", 1e-6, "is below its printed digits, which hide errors up to about 0.001"),
        ("echo 1.0000000{seed} | cut -c1-12", 1e-6, None),
        ("true {seed}; echo 7", 1e-6, "different inputs give the same outputs"),
        ("echo >>LOG; echo {seed}$(($(wc -l <LOG) % 2))", None, "varies by 1 between runs"),
    ],
)
def test_a_check_that_cannot_see_enough_is_named(ampt, project, out, tmp_path, run, tolerance, warning):
    metric = f"metric: relative-max, tolerance: {tolerance}" if tolerance else "metric: absolute-max, tolerance: 2"
    write_project(project, run=run.replace("LOG", f"{tmp_path}/log"), outputs=f"{{stdout: '.+', {metric}}}")
    result = tune(ampt, project, out, "--budget", 9).json
    assert [warning in text for text in result["warnings"]] == [True] * bool(warning)
    assert result["outputs"][0]["variation"] == (0 if tolerance else 1)
