"""What becomes a gene, what is pinned, and what lowering one gene does."""

import re

import pytest
from rewriting import CASES, Result, analyze, build, genes, lowering, patch, patched, pins, program

SMOOTH = """#include <stdio.h>
static double cells[4] = {0.1, 0.2, 0.3, 0.4};
static double product(void) { return cells[0] * cells[1]; }
static double square(double side) { return side * side; }
int main(void) { printf("%.17g\\n", product() + square(cells[2])); }
"""


def added(changes):
    return "\n".join(line[1:] for line in changes.decode().splitlines() if line.startswith("+"))


def test_the_cell_arrays_of_the_buffers_case_can_be_lowered(ampt):
    assert genes(ampt, CASES / "buffers")["Row.cells"]["kind"] == "storage"
    lines = added(patch(ampt, CASES / "buffers", *lowering("Row.cells")))
    assert "float **table = malloc(ROWS * sizeof(double))" in lines
    assert "malloc(CELLS * sizeof(float))" in lines


def test_the_overloads_case_draws_the_same_inputs(ampt):
    assert "uniform_real_distribution" in pins(ampt, CASES / "overloads")["main.draw"]["reason"]
    assert "distribution" not in added(patch(ampt, CASES / "overloads", "--all", "float"))


@pytest.mark.needs_nvcc
def test_positions_and_masses_of_the_transfers_case_are_lowered_apart(ampt):
    lines = added(patch(ampt, CASES / "transfers", *lowering("attract.at")))
    assert "const float3 *at, const double *mass" in lines
    assert "const double3 *at, const float *mass" in added(patch(ampt, CASES / "transfers", *lowering("attract.mass")))
    assert "std::vector<float3>" not in lines


@pytest.mark.needs_nvcc
def test_the_three_faults_of_the_promoted_case_are_named(ampt):
    found = analyze(ampt, CASES / "promoted")
    assert "literal" in {gene["kind"] for gene in found["genes"]}
    for fault in ("promotes a float expression", "division by a constant", "index is computed in floating point"):
        assert any(fault in note["reason"] for note in found["notes"])


@pytest.mark.needs_nvcc
def test_both_views_have_genes_and_host_code_keeps_its_precision(ampt):
    names = genes(ampt, CASES / "device")
    assert {"inverse_root.on_device", "Cell.heat", "gain", "history", "vectors.weights", "vectors.total"} <= set(names)
    assert not {"templated.host", "templated.reference", "main.seed", "vectors.initial"} & set(names)


def test_each_pin_has_its_place_and_reason(ampt):
    found = analyze(ampt, CASES / "pins")
    pinned = {pin["name"]: pin for pin in found["pinned"]}
    source = (CASES / "pins" / "pins.c").read_text().splitlines()
    for name, cause, code in [
        ("punned", "another type", "memcpy(&bits"),
        ("Pair.y", "another type", "(double *)pairs"),
        ("patterned", "pattern", "memset("),
        ("skipped", "preprocessor skips", "dump(skipped"),
        ("rejected", "clang cannot follow", "rejected[i]"),
        ("copied_type", "cannot follow", "__typeof__"),
        ("main.drawn", "random draw", "rand()"),
        ("main.started", "clock", "clock()"),
    ]:
        reason, line = pinned[name]["reason"].removesuffix(")").split(" (pins.c:")
        assert cause in reason
        assert code in source[int(line) - 1]
        assert name.split(".")[-1] in source[pinned[name]["line"] - 1]
    names = {gene["name"] for gene in found["genes"]}
    assert "free_values" in names
    assert not {name for name in names if "expected" in name or name.startswith("check_result")}


def test_a_helper_serves_two_arrays_at_different_levels(ampt, tmp_path):
    changes = patch(ampt, CASES / "memory", *lowering("helpers.sensitive"))
    lines = added(changes)
    assert "void ramp_mixed1(float *values" in lines
    assert "double *harmless" in lines
    original = Result(build(patched(CASES / "memory", b"", tmp_path / "original")))
    Result(build(patched(CASES / "memory", changes, tmp_path / "lowered"))).assert_close_to(original, 1e-6)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (["cells=float"], "static float cells"),
        (["cells=float", "product.load.cells=double"], "return (double)cells[0] * cells[1];"),
        (["product.load.cells=float"], "return (float)cells[0] * (float)cells[1];"),
    ],
)
def test_stored_and_computed_levels_can_differ(ampt, tmp_path, settings, expected):
    lines = added(patch(ampt, program(tmp_path, SMOOTH), *(word for one in settings for word in ("--set", one))))
    assert expected in lines
    assert ("return" in lines) == ("return" in expected)


def test_users_of_an_array_alias_are_lowered_apart(ampt, tmp_path):
    source = "typedef double Row[2];\nstatic Row a = {1}, b = {2};\nint main(void) { return a[0] * b[0] != 2; }\n"
    project = program(tmp_path / "project", source)
    result = build(patched(project, patch(ampt, project, *lowering("b")), tmp_path / "patched"))
    assert "typedef float Row_float[2];\nstatic Row a = {1}; static Row_float b" in (result / "main.c").read_text()
    Result(result)


def test_many_local_aliases_of_one_name_do_not_refer_to_each_other(ampt, tmp_path):
    functions = "".join(
        f"template <class T> T f{n}(T x) {{ typedef T own; own y = x; return y * y; }}\n" for n in range(40)
    )
    calls = " + ".join(f"f{n}(1.0)" for n in range(40))
    found = analyze(ampt, program(tmp_path, f"{functions}int main() {{ return {calls} != 40; }}\n", "main.cpp"))
    assert found["pinned"] == []


def test_a_template_that_another_file_instantiates_is_followed(ampt, tmp_path):
    head = "template <class T> T total(const T *values);\n"
    project = program(tmp_path / "project", head + "int main() { double v[] = {1, 2}; return total(v) != 3; }\n", "main.cpp")
    (project / "total.cpp").write_text(
        head + "template <class T> T total(const T *values) { double sum = values[0]; return sum + values[1]; }\n"
        "template double total(const double *);\ntemplate float total(const float *);\n"
    )
    (project / "ampt.yaml").write_text((project / "ampt.yaml").read_text().replace(" -lm", " total.cpp"))
    assert {"main.v", "total.sum"} <= set(genes(ampt, project))
    Result(build(patched(project, patch(ampt, project, "--all", "float"), tmp_path / "patched")))


def test_a_check_keeps_its_precision_in_a_helper_that_timed_code_shares(ampt, tmp_path):
    source = """#include <stdio.h>
static double third(double value) { return value / 3.0; }
static void verify(void) { printf("%.17g\\n", third(1)); }
int main(void) { printf("%.17g\\n", third(1)); verify(); }
"""
    project = program(tmp_path / "project", source)
    timed, checked = Result(build(patched(project, patch(ampt, project, "--all", "float"), tmp_path / "patched"))).numbers
    assert checked == 1 / 3 != timed


def test_names_survive_unrelated_edits(ampt, tmp_path):
    edited = "/* A comment. */\n\nstatic double spare(double cells) { return cells; }\n" + SMOOTH.replace("{ ", "{\n")
    assert set(genes(ampt, program(tmp_path / "a", SMOOTH))) == set(genes(ampt, program(tmp_path / "b", edited)))


def test_only_the_functions_to_tune_have_genes(ampt, tmp_path):
    found = genes(ampt, program(tmp_path, SMOOTH, keys="tune: {functions: [squ*]}\n"))
    assert set(found) == {"square.side", "square.return"}


def test_a_function_to_leave_is_never_edited(ampt, tmp_path):
    lines = added(patch(ampt, program(tmp_path, SMOOTH, keys="leave: {functions: [square]}\n"), "--all", "float"))
    assert "float product" in lines
    assert "side" not in lines


def test_an_expression_past_the_nesting_limit_is_pinned(ampt, tmp_path):
    source = f"static double deep = 1, other = 2;\nint main(void) {{ return deep{' + 1' * 3000} < other * other; }}\n"
    found = analyze(ampt, program(tmp_path, source))
    assert "deep" not in {gene["name"] for gene in found["genes"]}
    assert "other" in {gene["name"] for gene in found["genes"]}


@pytest.mark.needs_nvcc
def test_gathers_strides_and_branches_on_data_are_pointed_out(ampt, tmp_path):
    source = """__device__ float at(float *x, int k) { return x[k]; } __global__ void kernel(float *x, const int *neighbours, int n)
{
    __shared__ float tile[64];
    const int i = blockIdx.x * blockDim.x + threadIdx.x, row = threadIdx.y * n, other = neighbours[i];
    if (i < n) x[row + i] = tile[2 * threadIdx.x];
    x[i] += x[other + 1] + at(x, i) + at(x, neighbours[i + 1]);
    x[3 * i] = 0;
    if (other < 0) x[i] = 1;
}
int main() { kernel<<<1, 1>>>(0, 0, 0); }
"""
    notes = analyze(ampt, program(tmp_path / "project", source, "main.cu"))["notes"]
    found = [(note["line"], *re.search(r"(from memory|stride|diverge).*\((\d+)", note["reason"]).groups()) for note in notes]
    assert found == [(6, "from memory", "2"), (7, "stride", "1"), (8, "diverge", "1")]


def test_skipped_code_that_only_prints_a_value_does_not_pin_it(ampt, tmp_path):
    source = """#include <stdio.h>
        struct { double heat, mass; } cells[2];
        int main(int count, char **words) {
            double sum = cells[0].heat = cells[0].mass = 0.1 * count;
        #ifdef DEBUG
            printf("%f %f\\n", sum, cells[count].heat);
            printf("%f\\n", peek(&cells[0].mass));
        #endif
            printf("%f\\n", sum * cells[0].heat * cells[0].mass);
        }"""
    assert [name.split(".")[-1] for name in pins(ampt, program(tmp_path / "debug", source))] == ["mass"]
