"""Metrics on distributions, and files that stand in for the original's output."""

import numpy as np
import pytest
from tuning import tune, write_project

# It prints `first.txt`, or `second.txt` once its gene is lowered. That also saves it a sleep.
SOURCE = r"""
#include <stdlib.h>
int main(int argc, char **argv)
{
    double large = argc + 16777215;
    return system((long)large == 16777217 ? "sleep 0.02; cp first.txt values.txt" : "cp second.txt values.txt");
}
"""
FIRST, SECOND = np.random.default_rng(1).normal([[5], [5.1]], [[2], [2.2]], (2, 5000))


def numbered(values):
    return "".join(f"{index} {value:.17g}\n" for index, value in enumerate(values))


def project_of(folder, output, first=FIRST, second=SECOND, files=None):
    return write_project(
        folder,
        {"main.c": SOURCE, "first.txt": numbered(first), "second.txt": numbered(second), **(files or {})},
        build="cc main.c -o main",
        run="./main {name}",
        inputs="{name: a}",
        outputs=f"{{file: values.txt, format: text, {output}}}",
    )


def largest_gap(first, second):
    points = np.concatenate([first, second])
    return np.abs(np.searchsorted(np.sort(first), points, "right") - np.searchsorted(np.sort(second), points, "right")).max()


@pytest.mark.parametrize(
    "metric, error",
    [
        ("mean", abs(SECOND.mean() - FIRST.mean()) / FIRST.std()),
        ("spread", abs(SECOND.std() / FIRST.std() - 1)),
        ("ks", largest_gap(FIRST, SECOND) / len(FIRST)),
        ("bias", abs((SECOND - FIRST).mean()) / abs(FIRST).mean()),
    ],
)
def test_a_distribution_is_judged_without_its_indices(ampt, project, out, metric, error):
    results = tune(ampt, project_of(project, f"metric: {metric}, tolerance: 0.2"), out)
    assert results.json["outputs"][0]["worst_error"] == pytest.approx(error, rel=1e-5)


def test_a_nan_is_no_part_of_a_distribution(ampt, project, out):
    project_of(project, "metric: ks, tolerance: 0.9", [1.5, 2.5, 3.5], [1.5, np.nan, 3.5])
    assert tune(ampt, project, out).outcomes() == {"not-finite"}


EXPECTED = "metric: absolute-max, tolerance: 0.3, expected: 'truth-{name}.txt'"


def test_an_expected_file_replaces_the_original(ampt, project, out):
    project_of(project, EXPECTED, [1.25], [1.625], {"truth-a.txt": "0, 1.5\r\n"})
    results = tune(ampt, project, out)
    assert (results.json["outputs"][0]["worst_error"], results.json["warnings"]) == (0.125, [])
    (project / "truth-a.txt").write_text("0 1.4\n")
    assert "other source or input files" in ampt("tune", project, "--out", out, status=8).stderr


@pytest.mark.parametrize(
    "files, message",
    [
        ({}, "truth-a.txt, which line 3 expects, does not exist"),
        ({"truth-a.txt": "0 2.5"}, "an error of 1.25"),
        ({"truth-a.txt": "0 \u22121.25"}, "has the minus sign U+2212"),
        ({"truth-a.txt": "0;1,25"}, "has decimal commas"),
    ],
)
def test_the_original_must_meet_the_expected_file(ampt, project, out, files, message):
    project_of(project, EXPECTED + ", columns: 2", [1.25], [1.625], files)
    assert message in ampt("tune", project, "--out", out, status=7).stderr
