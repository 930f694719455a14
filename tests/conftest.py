"""Fixtures for driving the `ampt` command. AMPT_BUILD_DIR names the build to test."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("AMPT_BUILD_DIR", ROOT / "build-test")).resolve()


class Ampt:
    """`ampt("analyze", folder)` runs the command, asserts its exit status, and returns the finished process."""

    path = BUILD / "bin" / "ampt"
    environment = {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_btl": "self,vader",
        "LSAN_OPTIONS": f"suppressions={ROOT / 'tests' / 'leaks.supp'}:print_suppressions=0",
        "XDG_CACHE_HOME": str(BUILD / "cache"),
        "G_SLICE": "always-malloc",
        "G_DEBUG": "fatal-criticals",
    }

    def start(self, *arguments, ranks=None, cores=None, env=None, text=True, **options):
        launcher = ["mpirun", "--oversubscribe", "-np", str(ranks)] if ranks else []
        if cores:
            launcher = ["taskset", "-c", ",".join(map(str, random.sample(sorted(os.sched_getaffinity(0)), cores))), *launcher]
        # Open MPI leaks from plug-ins that it has unloaded, which no suppression can name.
        leaks = {"ASAN_OPTIONS": "detect_leaks=0"} if ranks else {}
        return subprocess.Popen(
            [*launcher, self.path, *map(str, arguments)],
            env={**os.environ, **self.environment, **leaks, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace" if text else None,
            **options,
        )

    def __call__(self, *arguments, status=0, **options):
        with self.start(*arguments, **options) as process:
            stdout, stderr = process.communicate()
        assert process.returncode == status, stderr
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


@pytest.fixture(scope="session")
def ampt():
    assert Ampt.path.exists(), f"{Ampt.path} is missing; build it, or set AMPT_BUILD_DIR"
    return Ampt()


def has_gpu():
    probe = BUILD / "lib" / "ampt" / "ampt-gpus"
    return probe.exists() and bool(subprocess.run([probe], capture_output=True, check=True).stdout)


def pytest_configure(config):
    config.addinivalue_line("markers", "needs_gpu: skipped without a CUDA device")
    config.addinivalue_line("markers", "needs_nvcc: skipped without the CUDA Toolkit")


def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_gpu") and not has_gpu():
        pytest.skip("needs a CUDA device")
    if item.get_closest_marker("needs_nvcc") and not shutil.which("nvcc"):
        pytest.skip("needs nvcc")
