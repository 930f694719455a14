"""Asks `ampt` for genes and patches, and builds and runs them as an owner would, without it."""

import array
import json
import math
import os
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests" / "cases"
SANITIZERS = "-fsanitize=address,undefined -fno-sanitize-recover=all"
NUMBER = re.compile(r"-?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan|inf)")


def analyze(ampt, project, **options):
    return json.loads(ampt("analyze", project, "--json", **options).stdout)


def genes(ampt, project, **options):
    return {gene["name"]: gene for gene in analyze(ampt, project, **options)["genes"]}


def pins(ampt, project):
    return {pin["name"]: pin for pin in analyze(ampt, project)["pinned"]}


def patch(ampt, project, *vector, **options):
    return ampt("apply", project, *vector, text=False, **options).stdout


def lowering(*names):
    return [word for name in names for word in ("--set", f"{name}=float")]


def shell(command, folder, timeout=300, **environment):
    allowed = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_MCA_btl": "self", "ASAN_OPTIONS": "detect_leaks=0"}
    done = subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env={**os.environ, **allowed, **environment},
        capture_output=True,
        errors="replace",
        timeout=timeout,
        check=False,
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def setting(project, key):
    return re.search(rf"^{key}: ([^#\n]*)", (project / "ampt.yaml").read_text(), re.MULTILINE)[1].strip()


def patched(project, changes, folder):
    shutil.copytree(project, folder)
    if changes:
        subprocess.run(["patch", "-p1", "--silent", "--fuzz=0"], cwd=folder, input=changes, check=True)
    return folder


def build(folder, **environment):
    """Builds by the project's own command, with the sanitizers wherever a host compiler is used."""
    command = setting(folder, "build")
    if command == "make":
        command += f" CFLAGS='{SANITIZERS}' CXXFLAGS='-O1 {SANITIZERS}' LDFLAGS='{SANITIZERS}'" * (
            environment.get("TARGET") != "gpu"
        )
    elif not command.startswith("nvcc"):
        command += " " + SANITIZERS
    shell(command, folder, **environment)
    return folder


class Result:
    """What a run printed, as words and numbers apart, and the doubles in the files that it wrote."""

    def __init__(self, folder, command=None, prefix="", timeout=300):
        printed = shell(prefix + (command or setting(folder, "run").format(seed=37)), folder, timeout)
        self.words = NUMBER.sub("#", printed).split()
        self.numbers = [float(number) for number in NUMBER.findall(printed)]
        self.files = {path.name: array.array("d", path.read_bytes()) for path in folder.glob("*.bin")}

    def assert_files_close_to(self, original, tolerance):
        assert {name: len(values) for name, values in self.files.items()} == {
            name: len(values) for name, values in original.files.items()
        }
        for name, values in original.files.items():
            assert math.dist(self.files[name], values) <= tolerance * math.hypot(*values), name

    def assert_close_to(self, original, tolerance):
        assert self.words == original.words
        for number, expected in zip(self.numbers, original.numbers, strict=True):
            assert math.isclose(number, expected, rel_tol=tolerance)
        self.assert_files_close_to(original, tolerance)


def program(folder, source, name="main.c", keys=""):
    """Writes a project of one source file, given as text or bytes."""
    compiler = {".c": "cc", ".cpp": "g++", ".cu": "nvcc"}[Path(name).suffix]
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(source.encode() if isinstance(source, str) else source)
    (folder / "ampt.yaml").write_text(
        f"build: {compiler} '{name}' -lm -o program\nrun: ./program {{seed}}\n"
        f"outputs:\n  - {{stdout: '(\\S+)', metric: relative-max, tolerance: 1e-4}}\n{keys}"
    )
    return folder
