import pytest
import yaml
from tuning import PROGRAMS, contents, tune, write_project

PRINTER = """#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    if (argc != ARGUMENTS) return puts("usage: solver SIZE");
    volatile int large = (1 << 24) + 1;
    double canary = large;
    usleep((long)canary == large ? 40000 : 0);
    srand(time(NULL));
    const long double energy = 1 + rand() % 1000 / 7.0L;
    printf("step 12: the cell's energy (J) = %.12Le\\nElapsed time: 1.5 s\\nprocess %d.5\\n", energy, getpid());
    WRITE;
}
"""


def solver(folder, files, arguments=1, write=""):
    source = PRINTER.replace("ARGUMENTS", str(arguments)).replace("WRITE", write)
    for name, text in {"solver.c": source, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_a_make_project_gets_a_file_that_tunes_as_it_is(ampt, tmp_path, out):
    files = {"Makefile": "include ../common/flags\nsolver: solver.c\nrun: solver\n\t./solver 64\n", "../common/flags": "CFLAGS=-O1\n"}
    project = solver(tmp_path / "tree/my solver", files, arguments=2)
    before = contents(tmp_path / "tree")
    assert "Fill in" not in ampt("init", cwd=project).stdout
    assert set(contents(tmp_path / "tree")) - set(before) == {project / "ampt.yaml"}
    settings = yaml.safe_load((project / "ampt.yaml").read_text())
    assert (settings["run"], settings["root"], settings["copy"], settings["seed-calls"]) == ("./solver 64", "..", ["common"], True)
    assert ["energy" in output["stdout"] for output in settings["outputs"]] == [True]
    result = tune(ampt, project, out, "--pass-rate", 0.5).json
    assert (result["verdict"], result["holdout"]["scope"], result["warnings"]) == ("gain", "random", [])
    assert "exists already" in ampt("init", project, status=2).stderr


def test_a_cmake_project_is_judged_by_the_files_that_it_writes(ampt, project):
    write = 'fprintf(fopen("log.txt", "w"), "%.9Lf", energy); fwrite((double[]){1.5, 2}, 8, 2, fopen("field.bin", "w"))'
    lists = "cmake_minimum_required(VERSION 3.10)\nproject(s C)\nadd_executable(solver solver.c)\n"
    ampt("init", solver(project, {"CMakeLists.txt": lists, "old.txt": "1.5"}, write=write))
    settings = yaml.safe_load((project / "ampt.yaml").read_text())
    assert settings["run"] == "./ampt-build/solver"
    assert [(output["file"], output["format"]) for output in settings["outputs"]] == [("field.bin", "f64"), ("log.txt", "text")]
    assert "main.canary" in ampt("analyze", project).stdout


@pytest.mark.parametrize(
    "files, keys, hint",
    [
        ({}, ["run", "outputs"], "usage: solver SIZE"),
        ({"Makefile": "all:\n\t@echo set ARCH first; false\n"}, ["build", "run", "outputs"], "set ARCH first"),
        ({"solver.c": (PROGRAMS / "series.c").read_text()}, ["outputs"], "array: field"),
    ],
)
def test_what_cannot_be_found_out_is_named_by_its_line(ampt, project, files, keys, hint):
    said = ampt("init", solver(project, files, arguments=2)).stdout
    lines = (project / "ampt.yaml").read_text().splitlines()
    numbers = [lines.index(f"{key}: TODO") + 1 for key in keys]
    assert [line.split(";")[0] for line in said.splitlines() if line.startswith("Fill")] == [
        f"Fill in line {number}, `{key}`" for number, key in zip(numbers, keys)
    ]
    assert hint in said
    assert f"ampt.yaml:{numbers[0]}: {keys[0]} is still TODO" in ampt("analyze", project, status=3).stderr


def test_tune_says_how_long_it_will_take_before_it_searches(ampt, project, out):
    log = ampt("tune", write_project(project), "--out", out).stderr
    assert 0 < log.index("the search should take up to") < log.index("searching")


@pytest.mark.needs_nvcc
def test_a_makefile_for_a_gpu_that_the_toolkit_has_dropped_is_overridden(ampt, tmp_path):
    project = solver(tmp_path / "solver", {"Makefile": "ARCH = sm_13\r\nsolver:\n\tnvcc -arch=$(strip $(ARCH)) solver.c -o solver\n"})
    ampt("init", project)
    assert yaml.safe_load((project / "ampt.yaml").read_text())["build"] == "make ARCH=native"


@pytest.mark.parametrize("kind, format", [("float", "f32"), ("double", "f64")])
def test_a_field_of_small_values_is_told_by_its_type(ampt, project, kind, format):
    write = f'{kind} wave[512]; for (int i = 0; i < 512; i++) wave[i] = 1e-6 / (i + 3); fwrite(wave, sizeof wave, 1, fopen("wave.bin", "w"))'
    ampt("init", solver(project, {}, write=write))
    assert [output["format"] for output in yaml.safe_load((project / "ampt.yaml").read_text())["outputs"]] == [format]
