"""A patch keeps the owner's text, and touches only what changes."""

import pytest
from rewriting import Result, build, lowering, patch, patched, program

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
