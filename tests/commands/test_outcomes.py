"""A candidate that fails is a recorded result; an original that fails is an error."""

import sys

import pytest
from tuning import processes_under, tune, write_project


@pytest.mark.parametrize(
    "act, outcome",
    [
        ("crash", "crashed"),
        ("hang", "timed-out"),
        ("nan", "not-finite"),
        ("silent", "no-output"),
        ("short", "wrong-count"),
        ("wrong", "inaccurate"),
    ],
)
def test_a_failing_candidate_is_recorded_at_its_first_input(ampt, project, out, scratch, act, outcome):
    # The right output already lies in the tree, and must not pass for a new one.
    write_project(project, {"values.txt": "2\n5\n"}, run=f"./canary {act} {{seed}}")
    results = tune(ampt, project, out, env={"TMPDIR": str(scratch)})
    (evaluation,) = results.rows("evaluations", phase="search")
    assert evaluation["outcome"] == outcome and evaluation["message"]
    assert len(results.rows("runs", parent=evaluation["row"])) == 1
    assert (results.json["verdict"], results.json["speedup"], results.patch) == ("no-gain", 1, "")
    assert not processes_under(scratch) and not list(scratch.iterdir())


def test_a_candidate_that_does_not_build_is_recorded(ampt, project, out):
    write_project(project, build="grep -q 'double canary' canary.c && cc canary.c -o canary")
    assert tune(ampt, project, out).outcomes() == {"build-failed"}


@pytest.mark.parametrize(
    "changes, status, message",
    [
        ({"run": "echo out of cheese >&2; exit 3"}, 6, "exited with status 3:\n    out of cheese"),
        ({"run": "./absent {seed}"}, 6, "absent: not found"),
        ({"run": "sleep 100", "timeout": "0.2s"}, 6, "did not end within"),
        ({"time": "kernels"}, None, "`time: wall`"),
        ({"run": "'true'"}, 7, "the output on line 3, values.txt, was not written"),
        ({"run": "echo nan >values.txt"}, 7, "gave NaN or infinity in values.txt"),
        ({"run": "date +%N >values.txt"}, 7, "does not repeat its own result"),
        (
            {"run": "echo sum is 3", "outputs": r"{stdout: 'sum = (\S+)', metric: ulp, tolerance: 1}"},
            7,
            "stdout 'sum = (\\S+)', matches nothing in:\n    sum is 3",
        ),
        ({"run": "echo 3", "outputs": "{stdout: '.+', metric: value, tolerance: 1}"}, 7, "above the tolerance of 1"),
    ],
)
def test_a_failing_original_names_the_cause(ampt, project, out, changes, status, message):
    # Without CUPTI, asking for kernel times is the installation's fault and not the program's.
    status = status or (6 if (ampt.path.parents[1] / "lib/ampt/libampt-timer.so").exists() else 11)
    assert message in ampt("tune", write_project(project, **changes), "--out", out, status=status).stderr


def test_an_output_behind_a_link_out_of_the_project_is_refused(ampt, project, out, tmp_path):
    write_project(project, outputs="{file: data/values.txt, format: text, metric: ulp, tolerance: 0}")
    (project / "data").symlink_to(tmp_path)
    assert "outside the run's folder" in ampt("tune", project, "--out", out, status=3).stderr


def test_a_mended_project_file_may_use_the_same_output_folder(ampt, project, out):
    ampt("tune", write_project(project, run="exit 1"), "--out", out, status=6)
    assert tune(ampt, write_project(project), out).json["verdict"] == "gain"


def test_every_format_and_metric_measures_what_it_should(ampt, project, out):
    convert = """
import h5py, numpy
values = numpy.loadtxt("values.txt")
values.tofile("a.f64")
values.astype("f4").tofile("a.f32")
with h5py.File("a.h5", "w") as file:
    file["fields/u"], file["fields/v"], file["index"] = values, 2 * values, [1000]
print(f"L2 norm: x={values[0]:.1f}D+00, {values[1]}")
"""
    outputs = {
        "file: a.f64, format: f64, metric: relative-l2": 1 / 29**0.5,
        "file: a.f32, format: f32, metric: ulp": 2**22,
        "file: a.h5, format: hdf5, metric: absolute-max": 2,
        "file: a.h5, format: hdf5, dataset: fields/u, metric: absolute-max": 1,
        "stdout: 'norm: (.*)', metric: relative-max": 0.5,
        "file: values.txt, format: text, metric: value": 5,
    }
    write_project(
        project,
        {"convert.py": convert},
        run=f"./canary wrong 1 && {sys.executable} convert.py",
        outputs="".join(f"\n  - {{{output}, tolerance: 5}}" for output in outputs),
        timeout="1m",
    )
    assert list(tune(ampt, project, out).rows("runs")[-1]["errors"]) == pytest.approx(list(outputs.values()))
