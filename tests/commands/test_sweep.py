import json
import shlex
import subprocess

import pytest
from tuning import Results, contents, patched_copy, shell, trade_project, tune, wait_until

# The seeds that tuning draws with --seed 0 and four held-out inputs have none of these remainders.
RARE = {"a": (15, "seed % 10 == 9 ? 2e-3 : seed % 7 * 1e-5")}


def seed_of(row):
    return int(row["description"].split("=")[1])


def sweep(ampt, out, *arguments, **options):
    ampt("sweep", out, *arguments, **options)
    return Results(out)


def test_a_sweep_spreads_fresh_inputs_over_ranks_and_reports_the_errors(ampt, project, out):
    tune(ampt, trade_project(project, {"a": (15, "seed % 7 * 1e-5")}, pause=20), out)
    results = sweep(ampt, out, "--inputs", 200, ranks=3)
    rows, found = results.rows("swept"), results.json["sweep"]
    assert len({row["description"] for row in rows} - {row["description"] for row in results.rows("inputs")}) == 200
    assert {row["rank"] for row in rows} == {0, 1, 2}
    assert [row["errors"][0] for row in rows] == pytest.approx([seed_of(row) % 7 * 1e-5 for row in rows], abs=2e-9)
    assert (found["inputs"], found["passed"], found["required"], found["met"]) == (200, 200, 0.95, True)
    assert found["interval"] == pytest.approx([0.025 ** (1 / 200), 1], 1e-5)
    assert [found["errors"][0][name] for name in ("min", "median", "max")] == pytest.approx([0, 3e-5, 6e-5], abs=2e-9)


def test_a_missed_rate_fails_and_the_worst_inputs_can_be_reproduced(ampt, project, tmp_path):
    out = tmp_path / "the owner's results"
    patch = tune(ampt, trade_project(project, RARE, pause=20), out).patch
    assert "misses the required 95%" in ampt("sweep", out, "--inputs", 100, status=12).stderr
    results = Results(out)
    failing = sum(seed_of(row) % 10 == 9 for row in results.rows("swept"))
    assert results.json["sweep"]["passed"] == 100 - failing < 95
    assert sweep(ampt, out, "--inputs", 100, "--pass-rate", "70%").json["sweep"]["met"]

    worst, before = results.json["sweep"]["worst"][0], contents(out)
    assert (worst["outcome"], worst["error"]) == ("inaccurate", pytest.approx(2, 1e-5))
    assert "absolute-max 0.002" in ampt(*shlex.split(worst["reproduce"])[1:], status=12).stderr
    assert contents(out) == before
    values = [
        float(shell(f"cc trade.c -o trade && {worst['run']}", patched_copy(project, text, tmp_path / name)))
        for name, text in (("original", ""), ("tuned", patch))
    ]
    assert values[1] - values[0] == pytest.approx(2e-3, 1e-5)


def test_a_killed_sweep_resumes_on_other_ranks_and_a_larger_one_adds_to_it(ampt, project, out):
    tune(ampt, trade_project(project, {"a": (15, 0)}, pause=40), out)

    def done():
        ampt("report", out)
        return (json.loads((out / "result.json").read_text())["sweep"] or {}).get("inputs", 0)

    with ampt.start("sweep", out, "--inputs", 100) as job:
        wait_until(lambda: done() > 5)
        job.kill()
    kept = done()
    assert f"{kept} inputs done and {100 - kept} to go" in ampt("sweep", out, "--inputs", 100, ranks=2).stderr
    numbers = [row["input"] for row in sweep(ampt, out, "--inputs", 110).rows("swept")]
    assert len(numbers) == len(set(numbers)) == 110


def test_fixed_inputs_are_swept_once_each_and_their_commands_keep_values_as_text(ampt, project, out):
    values = ["1", "it's $(false) 2", "1", "3"]
    trade_project(project, {"a": (15, 0)}, pause=20, run="./trade {x}", fixed_inputs=json.dumps([{"x": x} for x in values]))
    tune(ampt, project, out)
    results = sweep(ampt, out, "--inputs", 50)
    assert (results.json["sweep"]["inputs"], results.json["sweep"]["interval"]) == (3, [1, 1])
    (project / "trade").write_text('#!/bin/sh\necho "$1"\n')
    (project / "trade").chmod(0o755)
    assert {shell(row["command"], project).strip() for row in results.rows("swept")} == set(values)


def test_a_sweep_needs_a_patch_and_the_source_that_it_was_made_for(ampt, project, out, tmp_path):
    assert "holds no archive" in ampt("sweep", out, "--inputs", 5, status=8).stderr
    assert not out.exists()
    assert "either --inputs" in ampt("sweep", out, status=2).stderr
    tune(ampt, trade_project(project, {"a": (15, 1)}), tmp_path / "none")
    assert "its verdict is no-gain" in ampt("sweep", tmp_path / "none", "--inputs", 5, status=8).stderr

    tune(ampt, trade_project(project, {"a": (15, 0)}, pause=20), out)
    moved = project.rename(tmp_path / "moved")
    assert "give --project" in ampt("sweep", out, "--inputs", 5, status=3).stderr
    assert sweep(ampt, out, "--inputs", 5, "--project", moved).json["sweep"]["passed"] == 5
    subprocess.run(["sed", "-i", "s/PAUSE 20/PAUSE 21/", moved / "trade.c"], check=True)
    assert "other source" in ampt("sweep", out, "--inputs", 9, "--project", moved, status=8).stderr
