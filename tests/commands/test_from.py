"""A job that starts from an earlier one, as the nightly run does."""

import pytest
from tuning import Results, shell, trade_project, tune

# Each is within the tolerance, but not both.
TWO = {"a": (30, 6e-4), "b": (15, 6e-4)}


@pytest.fixture
def yesterday(ampt, project, tmp_path):
    results = tune(ampt, trade_project(project, TWO), tmp_path / "yesterday")
    assert list(results.json["changed"]) == ["a.a_value"]
    return results


def test_the_patch_is_tested_afresh_and_kept_unless_another_is_clearly_faster(ampt, yesterday, project, out):
    trade_project(project, {"new": (1, 0), **TWO}, pause=90)
    today = tune(ampt, project, out, "--from", yesterday.folder, "--budget", 40)
    assert (today.json["previous"], today.json["changed"]) == ("kept", yesterday.json["changed"])
    assert today.rows("evaluations", phase="search", digest=today.rows("verdicts")[-1]["digest"])
    assert today.json["program"]["original_seconds"] > 0.09
    held_out = [{row["description"] for row in night.rows("inputs", holdout=1)} for night in (yesterday, today)]
    assert len(held_out[1]) == 4 and not held_out[0] & held_out[1]


def test_a_clearly_faster_patch_replaces_it_and_the_history_grows(ampt, yesterday, project, out, tmp_path):
    trade_project(project, {**TWO, "new": (20, 0)})
    today = tune(ampt, project, out, "--from", yesterday.folder, "--fail-on-regression").json
    assert (today["previous"], set(today["changed"])) == ("replaced", {"a.a_value", "new.new_value"})
    tomorrow = tune(ampt, project, tmp_path / "tomorrow", "--from", out).json
    assert [night["speedup"] for night in tomorrow["history"]] == [yesterday.json["speedup"], today["speedup"]]


@pytest.mark.parametrize(
    "genes, regression",
    [
        ({**TWO, "a": (30, 2e-3)}, "no longer holds: it had an error of 0.002 (absolute-max)"),
        ({"a": (8, 6e-4), "b": (0, 6e-4)}, "the speed-up fell from"),
    ],
)
def test_a_regression_is_reported_and_can_fail_the_job(ampt, yesterday, project, out, genes, regression):
    trade_project(project, genes)
    assert regression in tune(ampt, project, out, "--from", yesterday.folder).json["regression"]
    assert regression in ampt("tune", project, "--out", out, "--fail-on-regression", status=13).stderr


def test_a_merge_cannot_spend_the_tolerance_twice(ampt, yesterday, project, out, tmp_path):
    shell("patch -p1", project, input=yesterday.patch)
    assert list(tune(ampt, project, tmp_path / "alone").json["changed"]) == ["b.b_value"]
    today = tune(ampt, project, out, "--from", yesterday.folder, "--fail-on-regression", ranks=2).json
    assert (today["verdict"], today["previous"], today["outcomes"]) == ("no-gain", "merged", {"inaccurate": 1})
    assert tune(ampt, project, tmp_path / "tomorrow", "--from", out).json["verdict"] == "no-gain"


def test_a_fixed_revision_serves_where_the_merge_cannot_be_undone(ampt, yesterday, project, out, tmp_path):
    shell("git init -q .. && git add . && git -c user.name=a -c user.email=a@b commit -qm first && git tag v1", project)
    shell("patch -p1 && sed -i 's/(long)a_value/(long int)a_value/' trade.c", project, input=yesterday.patch)
    assert "with --reference" in ampt("tune", project, "--out", out, "--from", yesterday.folder, status=4).stderr
    assert "'v2' is no folder" in ampt("tune", project, "--out", out, "--reference", "v2", status=4).stderr
    today = tune(ampt, project, out, "--from", yesterday.folder, "--reference", "v1").json
    assert (today["verdict"], today["reference"]) == ("no-gain", "v1")

    shell("sed -i s/0.0006/0.0016/ trade.c", project)
    stderr = ampt("tune", project, "--out", tmp_path / "tomorrow", "--from", out, status=7).stderr
    assert "has itself moved out of the tolerance" in stderr


def test_a_sweep_judges_against_the_reference_too(ampt, project, out, tmp_path):
    reference = trade_project(tmp_path / "reference", {"a": (30, 3e-4), "b": (15, 2e-4)})
    trade_project(project, {"a": (30, 3e-4), "b": (15, 2e-4)})
    shell("sed -i 's/double a_value/float a_value/' trade.c", project)
    tune(ampt, project, out, "--reference", reference)
    ampt("sweep", out, "--inputs", 3)
    assert Results(out).json["sweep"]["errors"][0]["max"] == pytest.approx(5e-4, 1e-4)
