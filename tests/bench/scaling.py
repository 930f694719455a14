"""Evaluations a second for each rank, with a program that sleeps: scaling.py BUILD SECONDS RANKS...

Each rank gets a host name of its own, so it acts as a node does. That needs root.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

GENES, EVALUATIONS_FOR_EACH_RANK = 24, 15


def write_project(folder: Path, seconds: str) -> None:
    """Every candidate is inaccurate, so that no time goes into a verdict."""
    terms = "".join(f"    volatile double term{i} = sum + {2 * i};\n    sum = term{i};\n" for i in range(GENES))
    (folder / "sleeper.c").write_text(
        "int usleep(unsigned), printf(const char *, ...);\nint main(void)\n{\n    int sum = 1 << 30 | 1;\n"
        f'{terms}    usleep({int(1e6 * float(seconds))});\n    printf("%d\\n", sum);\n}}\n'
    )
    (folder / "ampt.yaml").write_text(
        "build: cc sleeper.c -o sleeper\nrun: ./sleeper\noutputs: {stdout: '.+', metric: ulp, tolerance: 0}\n"
    )


def rate(build: Path, folder: Path, ranks: int) -> float:
    launch = ["mpirun", "--oversubscribe", "-np", str(ranks), "unshare", "--uts"]
    rename = ["sh", "-c", 'hostname "node$OMPI_COMM_WORLD_RANK" && exec "$@"', "sh"]
    out, budget = folder / f"out-{ranks}", ranks * (2 + EVALUATIONS_FOR_EACH_RANK)
    tune = [build / "bin/ampt", "tune", folder, "--out", out, "--strategy", "random", "--budget", str(budget)]
    subprocess.run([*launch, *rename, *tune], check=True, capture_output=True, env=os.environ | {"OMPI_MCA_btl": "self,vader"})
    result = json.loads((out / "result.json").read_text())
    return result["runs"]["search"] / result["elapsed"]["search"] / ranks


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        write_project(Path(name), sys.argv[2])
        first = None
        for ranks in map(int, sys.argv[3:]):
            each = rate(Path(sys.argv[1]).resolve(), Path(name), ranks)
            first = first or each
            print(f"{ranks} ranks: {each:.4f} a second each, {each / first:.1%} of the first", flush=True)


if __name__ == "__main__":
    main()
