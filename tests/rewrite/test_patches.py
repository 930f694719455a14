"""A patch keeps the owner's text, and touches only what changes."""

import shutil

import pytest
from rewriting import ROOT, Result, build, lowering, patch, patched, program

SOURCE = """#include <stdio.h>
typedef double real;   /* café */

/* Writes {the} values. */
int main(void)
{
\treal   low = 0.1,   // stays
\t       high = 0.7, values[2] = {0};
\tvalues[0] = low * 3.0 + \\
\t    high * 1e-60 + high * 2.0;
\tFILE *file = fopen("values.bin", "wb");
\tfwrite(values, sizeof(real), 2, file);
\tprintf("%.17g\\n", values[0]);
\treturn fclose(file);
}
"""
SAVED = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "latin-1": lambda text: text.encode("latin-1"),
    "no final line end": lambda text: text.rstrip("\n").encode(),
}


@pytest.mark.parametrize("saved", SAVED)
def test_one_declarator_is_split_off_and_the_rest_keeps_its_bytes(ampt, tmp_path, saved):
    project = program(tmp_path / "project", SAVED[saved](SOURCE))
    result = patched(project, patch(ampt, project, *lowering("main.high")), tmp_path / "patched")
    expected = (
        SOURCE.replace("0.1,   //", "0.1;   //")
        .replace("high = 0.7, values", "float high = 0.7; real values")
        .replace("high * 2.0", "high * 2.0f")
    )
    assert (result / "main.c").read_bytes() == SAVED[saved](expected)


@pytest.mark.parametrize("saved", SAVED)
def test_a_wrapper_has_the_file_s_line_ends_and_stands_above_the_comment(ampt, tmp_path, saved):
    project = program(tmp_path / "project", SAVED[saved](SOURCE))
    original = Result(build(patched(project, b"", tmp_path / "original")))
    result = patched(project, patch(ampt, project, "--all", "float"), tmp_path / "patched")
    text = (result / "main.c").read_bytes()
    assert text.count(b"\r\n") == (text.count(b"\n") if saved == "crlf" else 0)
    assert text.index(b"fwrite_from_float") < text.index(b"/* Writes")
    Result(build(result)).assert_close_to(original, 1e-6)


@pytest.mark.parametrize("name", ["two words.c", "größe.c", 'say "x".c'])
def test_a_file_with_an_unusual_name_is_patched(ampt, tmp_path, name):
    project = program(tmp_path / "project", SOURCE, name)
    result = patched(project, patch(ampt, project, *lowering("main.low")), tmp_path / "patched")
    assert "float   low" in (result / name).read_text()


def test_a_change_in_a_last_line_without_a_line_end_applies(ampt, tmp_path):
    project = program(tmp_path / "project", "int main(int count, char **words) { double x = count; return x < 1; }")
    result = patched(project, patch(ampt, project, "--all", "float"), tmp_path / "patched")
    assert (result / "main.c").read_text() == "int main(int count, char **words) { float x = count; return x < 1; }"


COPIES = """#include <stdio.h>
#include <stdlib.h>
#include "device.h"
static __global__ void square(double *values, int count)
{
    for (int i = 0; i < count; i++) values[i] *= values[i];
}
int main()
{
    const int count = 600001;
    double *host = (double *)malloc(count * sizeof(double)), *device;
    for (int i = 0; i < count; i++) host[i] = 1 + i / 1024.0;
    cudaMalloc(&device, count * sizeof(double));
    cudaMemcpy(device, host, count * sizeof(double), cudaMemcpyHostToDevice);
    LAUNCH(square, 1, 1, device, count);
    cudaMemcpy(host, device, count * sizeof(double), cudaMemcpyDeviceToHost);
    FILE *file = fopen("values.bin", "wb");
    fwrite(host, sizeof(double), count, file);
    return fclose(file);
}
"""


@pytest.mark.parametrize("side", ["main.device", "main.host"])
def test_a_copy_of_several_pieces_converts_every_value(ampt, tmp_path, side):
    project = program(tmp_path / "project", COPIES, "main.cpp")
    shutil.copy(ROOT / "apps" / "rodinia" / "lavamd" / "device.h", project)
    original = Result(build(patched(project, b"", tmp_path / "original")))
    changes = patch(ampt, project, *lowering(side))
    assert b"piece" in changes
    lowered = Result(build(patched(project, changes, tmp_path / "patched")))
    assert all(abs(a / b - 1) < 1e-6 for a, b in zip(lowered.files["values.bin"], original.files["values.bin"], strict=True))
