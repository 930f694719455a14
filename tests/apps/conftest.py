"""Builds each application once, from a copy of its folder alone, and runs it in a scratch folder."""

import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

APPS = Path(__file__).resolve().parents[2] / "apps"
FOLDERS = {makefile.parent.name: makefile.parent for makefile in sorted(APPS.rglob("Makefile"))}


@functools.cache
def gpu_present():
    found = shutil.which("nvidia-smi")
    return bool(found) and subprocess.run([found, "-L"], capture_output=True).returncode == 0


class Program:
    """A built application, and the folder that it runs in."""

    def __init__(self, path, folder):
        self.path = path
        self.folder = folder

    def start(self, *arguments):
        command = [self.path, *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=600)

    def run(self, *arguments):
        """Returns the figures that it printed as `name = number`."""
        done = self.start(*arguments)
        assert done.returncode == 0, done.stderr
        return {name: float(value) for name, value in re.findall(r"(?m)^\s*(.+?)\s*= *(\S+)", done.stdout)}

    def refusal(self, *arguments):
        """Returns the message with which it refused the arguments."""
        done = self.start(*arguments)
        assert done.returncode == 1, done.stdout + done.stderr
        return done.stderr


@pytest.fixture(scope="session")
def app_folders():
    return FOLDERS


@pytest.fixture(params=FOLDERS)
def app_name(request):
    return request.param


@pytest.fixture(scope="session")
def build_app(tmp_path_factory):
    @functools.cache
    def build(name, target):
        if target == "gpu" and not shutil.which("nvcc"):
            pytest.skip("needs nvcc")
        copy = tmp_path_factory.mktemp(f"{name}-{target}") / name
        shutil.copytree(FOLDERS[name], copy, ignore=shutil.ignore_patterns("*.o", "*.stamp", name))
        arch = "native" if gpu_present() else "sm_90"
        command = ["make", f"-j{os.cpu_count()}", f"TARGET={target}", f"ARCH={arch}"]
        done = subprocess.run(command, cwd=copy, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return copy / name

    return build


@pytest.fixture(params=["cpu", "gpu"])
def app_target(request):
    if request.param == "gpu" and not gpu_present():
        pytest.skip("needs a CUDA device")
    return request.param


@pytest.fixture
def app(build_app, app_target, tmp_path):
    """Gives the named application; the test runs once on the CPU and once on the GPU."""
    return lambda name: Program(build_app(name, app_target), tmp_path)


@pytest.fixture
def cpu_app(build_app, tmp_path):
    """The same on the CPU only, for tests of host code."""
    return lambda name: Program(build_app(name, "cpu"), tmp_path)
