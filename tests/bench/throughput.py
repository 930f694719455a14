"""Candidates a second, from a cold cache, on one input. Needs a GPU, and `evaluations` built in BUILD.

    throughput.py BUILD rival PARTICLES BACKEND...  the pair-force program's 64 vectors, beside Kernel Tuner
    throughput.py BUILD serial PROJECT COUNT        random vectors, beside a loop that rebuilds and reruns
    throughput.py BUILD limits PROJECT COUNT        random vectors, beside what the cores and the GPU allow
    throughput.py BUILD growth PROJECT COUNT        memory and scratch space along the way
"""

import itertools
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

HERE = Path(__file__).resolve().parent
TYPES = {"position": "position", "force": r"device_force", "offset": "offset", "square": "square",
         "weight": "weight|exp", "sum": "sum"}  # fmt: skip
SERIAL_CANDIDATES, SAME_CODE, MOST_GENES = 3, 4, 500


class Row(NamedTuple):
    clock: float
    number: int
    outcome: str
    shortcuts: int
    build: float
    compare: float
    wall: float = 0
    device: float = 0
    kernels: float = 0
    error: float = 0


class Timing(NamedTuple):
    start_seconds: float
    seconds: float
    rows: list[Row]

    def distinct(self) -> list[Row]:
        return [row for row in self.rows if not row.shortcuts & SAME_CODE]

    def describe(self) -> str:
        means = ", ".join(
            f"{part} {1000 * statistics.mean(getattr(row, part) for row in self.distinct()):.1f}"
            for part in ("build", "wall", "device", "kernels", "compare")
        )
        return (
            f"ampt: {len(self.rows) / self.seconds:.1f}/s, distinct {len(self.distinct()) / self.seconds:.1f}/s, "
            f"start-up {self.start_seconds:.1f} s; mean ms: {means}; {dict(Counter(r.outcome for r in self.rows))}; "
            f"short cuts {dict(Counter(row.shortcuts for row in self.rows))}"
        )


def gene_names(build: Path, project: Path) -> list[str]:
    listing = subprocess.check_output([build / "bin/ampt", "analyze", project, "--json"])
    return [gene["name"] for gene in json.loads(listing)["genes"]]


def random_vectors(count: str) -> list[str]:
    generator = random.Random(1)
    return ["".join(generator.choices("01", k=MOST_GENES)) for _ in range(int(count))]


def evaluate(
    build: Path, project: Path, vectors: list[str], mode: str, watch: Callable[[int, int], None] | None = None
) -> Timing:
    Path("vectors").write_text("\n".join(vectors))
    start, rows = time.monotonic(), []
    with subprocess.Popen([build / "bin/evaluations", project, "vectors", mode], stdout=subprocess.PIPE) as process:
        for line in process.stdout:
            clock, number, outcome, shortcuts, *rest = line.decode().split()
            rows.append(Row(float(clock), int(number), outcome, int(shortcuts), *map(float, rest)))
            if watch:
                watch(process.pid, len(rows) - 1)
    assert process.returncode == 0
    return Timing(rows[0].clock - start, rows[-1].clock - rows[0].clock, rows[1:])


def rival(build: Path, particles: str, *backends: str) -> None:
    project = Path("project").resolve()
    project.mkdir()
    shutil.copy(HERE / "pair_force.cu", project)
    positions = Path("positions").resolve()
    np.random.default_rng(1).uniform(0, 2, 3 * int(particles)).tofile(positions)
    (project / "ampt.yaml").write_text(
        "build: nvcc -O3 -arch=native pair_force.cu -o pair_force\n"
        f"run: ./pair_force {particles} {positions} forces\n"
        "levels: [double, float]\n"
        "outputs: [{file: forces, format: f64, metric: relative-l2, tolerance: 1e-5}]\n"
    )
    types = [[bool(re.search(rf"\.\w*({pattern})", name)) for pattern in TYPES.values()].index(True)
             for name in gene_names(build, project)]  # fmt: skip
    vectors = ["".join(levels[index] for index in types) for levels in itertools.product("01", repeat=len(TYPES))]
    ours = evaluate(build, project, vectors, "run")
    print(ours.describe(), flush=True)
    for backend in backends:
        race(ours, positions, backend)


def race(ours: Timing, positions: Path, backend: str) -> None:
    start = time.monotonic()
    command = [sys.executable, "-Wignore", HERE / "kernel_tuner_pair_force.py", positions, backend, *TYPES]
    caches = {"CUPY_CACHE_IN_MEMORY": "1", "CUDA_CACHE_DISABLE": "1"}
    theirs = json.loads(subprocess.check_output(command, env=os.environ | caches).splitlines()[-1])
    seconds = theirs["end"] - theirs["warm"]
    print(
        f"Kernel Tuner ({backend}): {len(ours.rows) / seconds:.1f}/s, start-up {theirs['warm'] - start:.1f} s; "
        f"ampt is {seconds / ours.seconds:.2f}x as fast"
    )
    rows = sorted(ours.rows, key=lambda row: row.number)
    print(
        f"FP64 kernel ms: {1000 * rows[0].kernels:.2f} and {theirs['ms'][0]:.2f}; all float: "
        f"{1000 * rows[-1].kernels:.2f} and {theirs['ms'][-1]:.2f}, error {rows[-1].error:.3g} and "
        f"{theirs['errors'][-1]:.3g}; correlation of the 64 times "
        f"{np.corrcoef([row.kernels for row in rows], theirs['ms'])[0, 1]:.2f}",
        flush=True,
    )


def serial(build: Path, project: Path, count: str) -> None:
    """The loop keeps its built copy, builds in parallel, and does not even compare the outputs."""
    vectors = random_vectors(count)
    ours = evaluate(build, project, vectors, "run")
    settings = yaml.safe_load((project / "ampt.yaml").read_text())
    run = settings["run"].format(seed=1, **{name: values[0] for name, values in settings["inputs"].items()})
    copy, parallel = shutil.copytree(project, "copy"), os.environ | {"MAKEFLAGS": "-s -j8"}
    subprocess.run(settings["build"], shell=True, cwd=copy, env=parallel, check=True)
    start = time.monotonic()
    for number in range(SERIAL_CANDIDATES):
        patch = f"patch -s -p1 -i ../{number}.patch"
        steps = f"{patch} && {settings['build']} && {run} >/dev/null && {patch} -R"
        subprocess.run(steps, shell=True, cwd=copy, env=parallel, check=True)
    each = (time.monotonic() - start) / SERIAL_CANDIDATES
    print(f"{ours.describe()}\nserial: {1 / each:.2f}/s; ampt is {each * len(ours.distinct()) / ours.seconds:.1f}x")


def limits(build: Path, project: Path, count: str) -> None:
    vectors = random_vectors(count)
    ours, builds = evaluate(build, project, vectors, "run"), evaluate(build, project, vectors, "build")
    cores, gpu = len(vectors) / builds.seconds, 1 / statistics.mean(row.device for row in ours.distinct())
    share = len(ours.distinct()) / ours.seconds / min(cores, gpu)
    print(f"{ours.describe()}\ncores {cores:.1f}/s, GPU {gpu:.1f}/s; ampt reaches {share:.0%} of the lesser")


def growth(build: Path, project: Path, count: str) -> None:
    def resident_mb(pid: str) -> int:
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20

    def watch(pid: int, done: int) -> None:
        if done % (int(count) // 10) == 0 and done < int(count):
            listing = subprocess.run(["pgrep", "-f", f"ampt-host .*{scratch}"], capture_output=True, text=True)
            size = subprocess.run(["du", "-sm", scratch], capture_output=True, text=True).stdout.split()[0]
            hosts = [resident_mb(host) for host in listing.stdout.split()]
            print(f"{done}: rank {resident_mb(str(pid))} MB, hosts {hosts} MB, scratch {size} MB", flush=True)

    os.environ["TMPDIR"] = scratch = tempfile.mkdtemp(dir=os.getcwd())
    print(evaluate(build, project, random_vectors(count), "run", watch).describe())


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    build, name, first, *rest = Path(sys.argv[1]).resolve(), *sys.argv[2:]
    subject = first if name == "rival" else Path(first).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        {"rival": rival, "serial": serial, "limits": limits, "growth": growth}[name](build, subject, *rest)


if __name__ == "__main__":
    main()
