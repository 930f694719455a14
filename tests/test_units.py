"""Runs the GLib test programs in tests/unit."""

import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize("name", sorted(source.stem for source in (Path(__file__).parent / "unit").glob("*.c")))
def test_unit(ampt, name):
    process = subprocess.run([ampt.path.parents[1] / "unit" / name], capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stdout + process.stderr
