"""ampt as it is installed: built from a clone that is then deleted, and run without root."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from tuning import ROOT, shell, trade_project

pytestmark = pytest.mark.xdist_group("install")


@pytest.fixture(scope="module")
def prefixes():
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        top.chmod(0o777)
        for part in "CMakeLists.txt README.md CHANGELOG.md apps cmake docs include jobs packaging src tests/bench".split():
            (shutil.copytree if (ROOT / part).is_dir() else shutil.copy)(ROOT / part, (top / "origin").mkdir(exist_ok=True) or top / "origin" / part)
        shell("git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm all", top / "origin")
        shell(f"git clone -q file://{top}/origin clone && cmake -S clone -B build -DCMAKE_BUILD_TYPE=None && cmake --build build -j 2", top)
        shell("cmake --install build --prefix installed && cpack -B packages --config build/CPackConfig.cmake", top)
        shell("mkdir tarball && tar -C tarball --strip-components 1 -xf packages/*.tar.gz && dpkg -x packages/*.deb deb", top)
        shell("rm -r origin clone build", top)
        yield {"installed": top / "installed", "tarball": top / "tarball", "deb": top / "deb/usr"}


def run_unprivileged(prefix, command):
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    top = prefix.parent if prefix.name != "usr" else prefix.parents[1]
    environment = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "HOME": str(top), "TARGET": "cpu", "CUDA_VISIBLE_DEVICES": ""}
    return shell(command, top, env=environment | {"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}, **user)


@pytest.mark.parametrize("kind, app", [("installed", "rodinia/lavamd"), ("tarball", "rodinia/backprop"), ("deb", "rodinia/cfd"), ("deb", "lulesh")])
def test_it_tunes_the_bundled_apps(prefixes, kind, app):
    out = f"{kind}-{Path(app).name}"
    result = json.loads(
        run_unprivileged(
            prefixes[kind],
            f"ampt tune {prefixes[kind]}/share/ampt/apps/{app} --out {out} --budget 9 --pass-rate 0.5 >&2 && cat {out}/result.json",
        )
    )
    assert result["verdict"] in ("gain", "no-gain") and result["outcomes"] in ({"passed": 1}, {"outpaced": 1})


def test_it_tunes_a_user_s_program_under_mpi(prefixes):
    project = trade_project(prefixes["installed"].parent / "own", {"a": (30, 0)}, seed_calls="true")
    assert "Verdict: gain" in run_unprivileged(prefixes["deb"], f"mpirun --oversubscribe --mca btl self,vader -np 2 ampt tune {project} --out own-results")


def test_the_package_names_what_it_needs(prefixes):
    needs = shell("dpkg -f packages/*.deb Depends", prefixes["installed"].parent)
    assert all(name in needs for name in ("libclang-common", "libclang1", "libhdf5", "libjansson", "openmpi-bin"))


def test_every_command_has_an_example_and_every_option_is_in_the_manual_and_completes(prefixes):
    prefix = prefixes["installed"]

    def complete(*words):
        script = f'. {prefix}/share/bash-completion/completions/ampt; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _ampt "$1"; echo "${{COMPREPLY[@]}}"'
        return set(subprocess.check_output(["bash", "-c", script, "bash", prefix / "bin/ampt", *words], text=True).split())

    manuals = [(prefix / "share" / name).read_text().replace("\\-", "-") for name in ("man/man1/ampt.1", "doc/ampt/docs/commands.md")]
    commands = complete("") - {"--help", "--version"}
    assert commands == {"init", "analyze", "apply", "tune", "sweep", "report"}
    assert complete("tune", "--strategy", "h") == {"hierarchical"}
    for command in commands:
        text = run_unprivileged(prefix, f"ampt {command} --help")
        options = set(re.findall(r"^  (--[a-z-]+)", text, re.M))
        assert f"ampt {command}" in text.split("Example:")[1]
        assert complete(command, "-") == options | {"--help"}
        assert all(option in manual for option in options for manual in manuals)
