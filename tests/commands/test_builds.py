"""Whatever the build and whatever the tree holds, candidates are made from the edited source."""

import os
import shutil

import pytest
from tuning import PROGRAMS, contents, shell, tune, write_project

# The canary's variable moves to a header, which two candidates edit in turn.
SOURCE = (PROGRAMS / "canary.c").read_text()
START, END = SOURCE.index("static int is_lowered"), SOURCE.index("int main")
FILES = {
    "canary.h": SOURCE[START:END].replace("return", "double spare = large % 2;\n    return spare > 0 &&"),
    "canary.c": SOURCE[:START] + '#include "canary.h"\n' + SOURCE[END:],
    "other.c": "int other;\n",
}
OMITS_HEADER = {"Makefile": "canary: canary.o other.o\n"}
CMAKE = {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.13)\nproject(c C)\nadd_executable(canary canary.c other.c)\n"}


def assert_only_the_canary_gains(results):
    """A stale object would give a candidate another one's time."""
    assert results.json["verdict"] == "gain"
    assert "+    float canary" in results.patch
    canary = next(gene["row"] for gene in results.rows("genes") if gene["name"].endswith(".canary"))
    evaluations = results.rows("evaluations", phase="search")
    assert len(evaluations) == 3
    for evaluation in evaluations:
        runs = results.rows("runs", parent=evaluation["row"])
        assert runs and (evaluation["vector"][canary] or all(run["wall_seconds"] >= 0.04 for run in runs))


@pytest.mark.parametrize(
    "build, files",
    [
        ("make", OMITS_HEADER),
        ("make", {"Makefile": "canary:\n\tcc canary.c -o canary\n"}),
        (f"{shutil.which('cc')} @flags", {"flags": "canary.c -o canary\n"}),
        ("mpicc -c canary.c && ar rc lib.a canary.o && mpicc lib.a -o canary", {}),
    ],
    ids=["header-omitted", "no-prerequisites", "absolute-compiler-and-response-file", "wrapper-and-archive"],
)
def test_an_already_built_tree_gives_right_candidates_and_is_not_written(ampt, project, out, build, files):
    write_project(project, {**FILES, **files}, build=build)
    shell(f"{build} && ./canary fast 1", project)
    before = contents(project)
    assert_only_the_canary_gains(tune(ampt, project, out))
    assert contents(project) == before


@pytest.mark.parametrize("build", ["make -C build", "cmake -B build && cmake --build build"])
def test_a_copied_cmake_cache_does_not_lead_back_to_the_first_tree(ampt, tmp_path, out, build):
    first = write_project(tmp_path / "first tree", {**FILES, **CMAKE}, build=build, run="build/canary fast {seed}")
    shell("cmake -B build && cmake --build build", first)
    second = shutil.copytree(first, tmp_path / "second")
    before = contents(first), contents(second)
    results = tune(ampt, second, out)
    assert_only_the_canary_gains(results)
    assert len(results.rows("setup")[0]["compile_lines"].splitlines()) == 2
    assert (contents(first), contents(second)) == before


def test_only_what_depends_on_an_edit_is_compiled_again(ampt, project, out, tmp_path):
    write_project(project, {**FILES, **OMITS_HEADER}, build=f"make >>{tmp_path}/log")
    tune(ampt, project, out, preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))
    log = (tmp_path / "log").read_text()
    # The original, three candidates in one copy, and the verdict's clean copy.
    assert (log.count("canary.c"), log.count("other.c")) == (5, 3)


def test_a_vendors_object_file_is_kept(ampt, project, out):
    write_project(project, FILES, build="cc canary.c other.o -o canary")
    shell("cc -c other.c && rm other.c", project)
    assert_only_the_canary_gains(tune(ampt, project, out))


def test_an_output_folder_inside_the_project_is_not_copied(ampt, project):
    write_project(project, build="test ! -e results && cc canary.c -o canary")
    assert tune(ampt, project, project / "results").json["verdict"] == "gain"


def test_a_failing_build_is_shown(ampt, project, out):
    write_project(project, {"canary.c": "int main(void) { return missing; }\n"})
    stderr = ampt("tune", project, "--out", out, status=4).stderr
    assert "the build command `cc -O1 canary.c -o canary` exited with status 1" in stderr and "missing" in stderr


def test_a_build_that_compiles_nothing_is_refused(ampt, project):
    assert "compiled no C, C++ or CUDA source" in ampt("analyze", write_project(project, build="'true'"), status=4).stderr


def test_a_build_that_reads_the_users_own_tree_is_refused(ampt, project, out):
    write_project(project, {**FILES, "Makefile": f"canary:\n\tcc {project}/canary.c -o canary\n"}, build="make")
    assert "not from the private copy" in ampt("tune", project, "--out", out, status=4).stderr
