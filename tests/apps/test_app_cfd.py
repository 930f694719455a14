from pathlib import Path

import numpy as np
import pytest

BUMP = Path(__file__).with_name("bump-384.mesh")

# From Rodinia's OpenMP FP64 solver after 2,000 steps on that mesh: 2-norm, minimum, maximum.
REFERENCE = {
    "density": (2.764533601454e01, 1.107357293528e00, 1.688093818244e00),
    "momentum": (3.278972352093e01, -1.340921628519e-01, 1.812886718242e00),
    "density_energy": (6.916983406504e01, 2.778541046342e00, 4.227764005472e00),
}


def solve(cfd, *arguments):
    printed = cfd.run(*arguments, "--output", "flow.bin")
    return printed, np.fromfile(cfd.folder / "flow.bin").reshape(5, -1)


def test_bump_matches_the_reference(app):
    cfd = app("cfd")
    cfd.run(BUMP)
    for name, expected in REFERENCE.items():
        field = np.loadtxt(cfd.folder / name, skiprows=1)
        assert (np.linalg.norm(field), field.min(), field.max()) == pytest.approx(expected, rel=1e-7)


def test_text_files_have_rodinias_layout_and_every_digit(app):
    cfd = app("cfd")
    _, flow = solve(cfd, "--cells", 200, "--steps", 20)
    cfd.run("--cells", 200, "--steps", 20)
    for name, expected in [("density", flow[0]), ("momentum", flow[1:4].T), ("density_energy", flow[4])]:
        assert (cfd.folder / name).read_text().startswith("240 256\n")
        assert np.array_equal(np.loadtxt(cfd.folder / name, skiprows=1), expected)


@pytest.mark.parametrize("seed", [0, 1234567890, 2**31 - 1])
def test_generated_flow_is_physical_and_far_from_uniform(app, seed):
    printed, flow = solve(app("cfd"), "--cells", 3072, "--steps", 200, "--seed", seed)
    density, momentum, energy = flow[0], flow[1:4], flow[4]
    assert printed["Cells"] == 3072
    assert 1.1 <= printed["Mach number"] <= 1.3 and abs(printed["Angle of attack"]) <= 2
    assert density.min() > 0 and (energy - 0.5 * (momentum**2).sum(axis=0) / density).min() > 0
    assert np.mean(np.abs(density / 1.4 - 1) > 0.01) > 0.5


@pytest.mark.parametrize("cells", [1, 385, 5000])
def test_generated_meshes_pass_the_readers_checks_and_give_the_same_flow(app, cells):
    cfd = app("cfd")
    printed, generated = solve(cfd, "--cells", cells, "--steps", 10, "--seed", 8, "--write-mesh", "duct.mesh")
    assert printed["Cells"] >= cells
    assert np.array_equal(solve(cfd, "duct.mesh", "--steps", 10, "--seed", 8)[1], generated)


def test_the_seed_changes_both_the_mesh_and_the_free_stream(cpu_app):
    cfd = cpu_app("cfd")
    first, other = (cfd.run("--cells", 48, "--seed", n, "--write-mesh", f"{n}.mesh") for n in (1, 2))
    assert first["Mach number"] != other["Mach number"]
    assert (cfd.folder / "1.mesh").read_text() != (cfd.folder / "2.mesh").read_text()


def test_shuffling_scatters_the_cells_and_keeps_the_result(app):
    arguments = ["--cells", 10368, "--steps", 10, "--seed", 4]
    ordered, expected = solve(app("cfd"), *arguments)
    shuffled, flow = solve(app("cfd"), *arguments, "--shuffle")
    assert shuffled["Mean neighbour distance"] > 10 * ordered["Mean neighbour distance"]
    assert np.array_equal(flow, expected)


SAME_MESH = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "byte order mark": lambda text: "\ufeff" + text,
    "byte order mark, then padding": lambda text: "\ufeff   " + text,
    "no final newline": lambda text: text.rstrip(),
    "tabs and blank lines": lambda text: text.replace(" ", "\t").replace("\n", "\n\n"),
    "a number on each line": lambda text: text.replace(" ", "\n"),
}


@pytest.mark.parametrize("form", SAME_MESH)
def test_other_ways_to_save_a_mesh_read_the_same(cpu_app, form):
    cfd = cpu_app("cfd")
    (cfd.folder / "saved.mesh").write_bytes(SAME_MESH[form](BUMP.read_text()).encode())
    assert np.array_equal(solve(cfd, "saved.mesh", "--steps", 5)[1], solve(cfd, BUMP, "--steps", 5)[1])


def with_words(line, changes):
    """The bump mesh with some words of one line replaced."""
    rows = [row.split() for row in BUMP.read_text().splitlines()]
    for column, word in changes.items():
        rows[line - 1][column] = word
    return "\n".join(map(" ".join, rows)).encode()


def with_first_cell_enlarged():
    words = BUMP.read_text().splitlines()[1].split()
    return with_words(2, {i: str(2 * float(words[i])) for i in range(1, 17) if i % 4 != 1})


BAD_MESHES = {
    "bad.mesh: the file is empty": b" \n",
    "bad.mesh:1: not a mesh in plain text": BUMP.read_text().encode("utf-16"),
    "bad.mesh:1: a mesh starts with its number of cells": with_words(1, {0: "cells"}),
    "bad.mesh:385: the file ends in cell 385 of 400, before its volume": with_words(1, {0: "400"}),
    "bad.mesh:385: the file ends in cell 384 of 384, before its face normal": with_words(385, {16: ""}),
    "bad.mesh:386: '7' follows the last of the 384 cells": BUMP.read_bytes() + b"7\n",
    "bad.mesh:3: cell 2 has '0,0026' as its volume": with_words(3, {0: "0,0026"}),
    "bad.mesh:3: cell 2 has 'nan' as its face normal": with_words(3, {2: "nan"}),
    "bad.mesh:3: cell 2 has volume -1, which is not positive": with_words(3, {0: "-1"}),
    "bad.mesh:2: cell 1 has '385' as a neighbour, but cells are numbered 1 to 384": with_words(2, {1: "385"}),
    "bad.mesh:2: cell 1 has '2.5' as a neighbour": with_words(2, {1: "2.5"}),
    "bad.mesh:2: cell 1 is its own neighbour": with_words(2, {1: "1"}),
    "bad.mesh:2: cell 1 has cell 50 (line 51) as a neighbour, but not the reverse": with_words(2, {1: "50"}),
    "bad.mesh:2: cell 1 is not closed": with_words(2, {2: "0.5"}),
    "bad.mesh:2: cell 1 and cell 100 (line 101) give their shared face": with_first_cell_enlarged(),
    "the solution diverged": with_words(2, {0: "1e-12"}),
}


@pytest.mark.parametrize("message", BAD_MESHES)
def test_a_bad_mesh_is_refused_with_the_place_and_the_cause(cpu_app, message):
    cfd = cpu_app("cfd")
    (cfd.folder / "bad.mesh").write_bytes(BAD_MESHES[message])
    assert message in cfd.refusal("bad.mesh", "--steps", 50)
    assert not (cfd.folder / "density").exists()


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("", "give either a mesh file or --cells"),
        ("a.mesh --cells 48", "give either a mesh file or --cells"),
        ("a.mesh b.mesh", "unexpected argument 'b.mesh'"),
        ("a.mesh", "cannot read a.mesh: No such file"),
        (".", "cannot read .: Is a directory"),
        ("--cells 1e6", "--cells needs a whole number from 1 to 100000000, not '1e6'"),
        ("--cells 48 --steps -1", "--steps needs a whole number from 0"),
        ("--cells 48 --mach 2", "usage: cfd"),
    ],
)
def test_bad_arguments_are_named(cpu_app, arguments, message):
    assert message in cpu_app("cfd").refusal(*arguments.split())
