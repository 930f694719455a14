"""What the tests of the commands share."""

import json
import shutil
import subprocess
import time
from pathlib import Path

import h5py

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(__file__).resolve().parent / "programs"

CANARY = {
    "build": "cc -O1 canary.c -o canary",
    "run": "./canary fast {seed}",
    "outputs": "[{file: values.txt, format: text, metric: relative-max, tolerance: 1e-6}]",
    "holdout-inputs": 4,
}


def write_project(folder, files=None, **changes):
    """Makes the canary's project. A keyword replaces a key, with _ for -; None removes it."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in {"canary.c": (PROGRAMS / "canary.c").read_text(), **(files or {})}.items():
        (folder / name).write_text(text)
    keys = {**CANARY, **{key.replace("_", "-"): value for key, value in changes.items()}}
    (folder / "ampt.yaml").write_text("".join(f"{key}: {value}\n" for key, value in keys.items() if value is not None))
    return folder


def trade_project(folder, genes, pause=70, **changes):
    """A program with one gene for each name. Lowering it saves so many milliseconds, for an error of a C
    expression in `seed`. The tolerance is 1e-3."""
    functions = "".join(
        f"static int {name}(void)\n{{\n    volatile int large = (1 << 24) + 1;\n    double {name}_value = large;\n"
        f"    return (long){name}_value != large;\n}}\n\n"
        for name in genes
    )
    saved = " + ".join(f"{name}() * {saving}" for name, (saving, _) in genes.items())
    error = " + ".join(f"{name}() * (long)(1e9 * ({error}))" for name, (_, error) in genes.items())
    source = (
        f"#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n#define PAUSE {pause}\n\n{functions}"
        "int main(int argc, char **argv)\n{\n    const long seed = atol(argv[argc - 1]);\n"
        f"    usleep(1000 * (PAUSE - ({saved})));\n"
        f'    printf("%lde-9\\n", seed % 1000 * 1000000000 + {error});\n}}\n'
    )
    keys = {
        "build": "cc trade.c -o trade",
        "run": "./trade {seed}",
        "outputs": "{stdout: '.+', metric: absolute-max, tolerance: 1e-3}",
        "leave": "{functions: main}",
    }
    return write_project(folder, {"trade.c": source}, **keys | changes)


class Results:
    """An output folder, read without ampt."""

    def __init__(self, folder):
        self.folder = folder
        self.json = json.loads((folder / "result.json").read_text())
        self.patch = (folder / "best.patch").read_text(errors="surrogateescape")

    def rows(self, table, **wanted):
        with h5py.File(self.folder / "archive.h5") as archive:
            columns = {
                name: (data.asstr() if data.dtype.kind == "O" else data)[:] for name, data in archive[table].items()
            }
        rows = [dict(zip(columns, values), row=row) for row, values in enumerate(zip(*columns.values()))]
        return [row for row in rows if all(row[name] == value for name, value in wanted.items())]

    def outcomes(self):
        return {row["outcome"] for row in self.rows("evaluations", phase="search")}


def tune(ampt, project, out, *arguments, **options):
    ampt("tune", project, "--out", out, *arguments, **options)
    return Results(out)


def shell(command, folder, **options):
    return subprocess.run(command, shell=True, cwd=folder, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def patched_copy(project, patch, folder):
    shutil.copytree(project, folder)
    if patch:
        shell("patch -p1", folder, input=patch)
    return folder


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


def processes_under(folder):
    """The processes that work in this folder."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            if str(link.readlink()).startswith(str(folder)):
                found.append(link.parent.name)
        except OSError:
            continue
    return found
