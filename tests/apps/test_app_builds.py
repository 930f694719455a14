import os
import shutil
import subprocess

import pytest


def make(folder, *arguments):
    return subprocess.run(["make", *arguments], cwd=folder, capture_output=True, text=True)


@pytest.fixture
def built_copy(build_app, app_name, tmp_path):
    """An up-to-date CPU build that the test may change."""
    folder = shutil.copytree(build_app(app_name, "cpu").parent, tmp_path / app_name)
    arch = next(folder.glob("*.stamp")).stem.removeprefix("cpu-")
    settings = ["TARGET=cpu", f"ARCH={arch}"]
    assert make(folder, "--question", *settings).returncode == 0
    return folder, settings


@pytest.mark.parametrize("header", ["device.h", "support.h"])
def test_shared_headers_are_identical(app_folders, header):
    assert len({(folder / header).read_bytes() for folder in app_folders.values()}) == 1


def test_nvcc_builds_device_code(build_app, app_name):
    assert b".nv_fatbin" in build_app(app_name, "gpu").read_bytes()


def test_a_change_to_any_source_causes_a_rebuild(built_copy):
    folder, settings = built_copy
    sources = [name for name in os.listdir(folder) if name.endswith((".h", ".cuh", ".cu", ".cpp"))]
    assert sources
    for source in sources:
        assert make(folder, "--question", f"--what-if={source}", *settings).returncode == 1, source


def test_a_change_of_target_rebuilds_every_kernel(built_copy):
    folder, settings = built_copy
    plan = make(folder, "--dry-run", *settings, "TARGET=gpu").stdout
    compiled = [line for line in plan.splitlines() if line.startswith("nvcc") and " -c " in line]
    assert len(compiled) == len(list(folder.glob("*.cu")))


def test_an_unknown_target_is_refused(app_folders, app_name):
    assert "TARGET must be gpu or cpu, not 'fpga'" in make(app_folders[app_name], "TARGET=fpga").stderr
