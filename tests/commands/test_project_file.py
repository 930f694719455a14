import json
import random

import pytest
from tuning import shell, tune, write_project

OUTPUT = "[{file: values.txt, format: text, metric: relative-max, tolerance: 1e-6}]"


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"tmeout": 5}, ":5: unknown key 'tmeout'; did you mean 'timeout'?"),
        ({"build": None}, ":1: the key 'build' is missing"),
        ({"build": ""}, ":1: build has no value"),
        ({"run": "./canary {sead}"}, ":2: unknown input 'sead'; did you mean 'seed'?"),
        ({"run": "[a, b"}, ":3: not valid YAML"),
        ({"outputs": "[]"}, ":3: the list of outputs is empty"),
        ({"outputs": OUTPUT.replace("relative-max", "rms")}, ":3: unknown metric 'rms'; use one of relative-l2"),
        ({"outputs": OUTPUT.replace("1e-6", "1e-6x")}, ":3: tolerance must be a number"),
        ({"outputs": OUTPUT.replace("1e-6", "nan")}, ":3: tolerance must be a number"),
        ({"outputs": OUTPUT.replace("1e-6", "-1")}, ":3: tolerance must not be negative"),
        ({"outputs": OUTPUT.replace("values", "../values")}, ":3: the output '../values.txt' must be a relative path"),
        ({"outputs": "[{stdout: '(', metric: ulp, tolerance: 1}]"}, ":3: the stdout pattern is not valid"),
        ({"run": "./canary {n}", "inputs": "{n: {min: 2, max: 1}}"}, ":5: min is above max"),
        ({"fixed_inputs": "[{n: 1}]"}, ":5: this input gives no value for {seed}"),
        ({"holdout_inputs": 0}, ":4: holdout-inputs must be a whole number"),
        ({"timeout": "soon"}, ":5: timeout must be a duration"),
        ({"outputs": "{stdout: a, metric: exact, tolerance: 1}"}, ":3: 'tolerance' goes with neither"),
        ({"outputs": "{file: a, format: f64, columns: 1, metric: exact}"}, ":3: the key 'width' is missing"),
        ({"outputs": "{file: a, format: f64, columns: 3, width: 2, metric: exact}"}, ":3: a column must be a whole number from 1 to 2"),
        ({"outputs": "{file: a, metric: value, max: 1}"}, ":3: the key 'format' is missing"),
        ({"outputs": "{stdout: a, metric: value, min: 2, max: 1}"}, ":3: min is above max"),
        ({"outputs": "{array: a, count: 1, before: here, metric: exact}"}, ":3: before must be FILE:LINE"),
        ({"outputs": "{compare: 'cmp {orignal} {candidate}'}"}, ":3: unknown input 'orignal'; did you mean"),
        ({"outputs": None}, ":1: the key 'outputs' is missing"),
        ({"data": ".."}, ":5: /"),
        ({"root": "nowhere"}, ":5: /"),
        ({"exit_codes": "[0, 256]"}, ":5: an exit code must be a whole number from 0 to 255"),
        ({"env": "{a b: 1}"}, ":5: 'a b' is no name for a variable"),
        ({"build": "make X={x}", "inputs": "{x: [a;b]}"}, ":1: 'a;b' cannot be a value of {x} in a build"),
        ({"run": "./canary {x}", "inputs": "{x: {files: '*.mesh'}}"}, ":5: no file in"),
        ({"leave": "{files: a, files: b}"}, ":5: the key 'files' is given twice"),
        ({"leave": "[" * 100000}, ":5: nested more than 16 deep"),
        ({"leave": "x" * 2**20}, ": a project file is a plain file of at most 1 MiB"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_a_wrong_project_file_is_named_with_its_line_and_cause(ampt, project, changes, message):
    write_project(project, **changes)
    assert f"{project}/ampt.yaml{message}" in ampt("analyze", project, status=3).stderr


def test_a_missing_project_file_is_named_and_no_output_folder_is_made(ampt, project, out):
    assert f"cannot read the project file {project}" in ampt("tune", project, "--out", out, status=3).stderr
    assert not out.exists()


def test_damaged_project_files_get_a_message_and_never_a_crash(ampt, project):
    write_project(project, build="exit 1", inputs="&a {n: [1, *a], m: {min: 0, max: 1.5}}", leave="{files: [a]}")
    text = (project / "ampt.yaml").read_bytes()
    draw = random.Random(1)
    for _ in range(40):
        start = draw.randrange(len(text))
        junk = bytes(draw.choices(b"{}[]:,'\"\n *&\0\xff-", k=draw.randrange(3)))
        (project / "ampt.yaml").write_bytes(text[:start] + junk + text[start + draw.randrange(9) :])
        with ampt.start("analyze", project) as process:
            assert process.communicate()[1].startswith(f"ampt: {project}/ampt.yaml")
        assert process.returncode in (3, 4)


def test_a_project_file_may_have_any_name_a_byte_order_mark_and_crlf(ampt, project):
    text = (write_project(project) / "ampt.yaml").read_text()
    (project / "other.yaml").write_text("\ufeff# größe\r\n" + text.replace("\n", "\r\n"))
    genes = json.loads(ampt("analyze", project / "other.yaml", "--json").stdout)["genes"]
    assert [(gene["kind"], gene["file"], gene["levels"]) for gene in genes] == [("scalar", "canary.c", ["double", "float"])]


def test_input_values_are_arguments_and_never_shell_syntax(ampt, project, out, tmp_path):
    log, value = tmp_path / "log", "a b; $(false) \"*' `x`"
    run = f"printf '%s|' {{v}} \"<{{v}}>\" '<{{v}}>' {{n}} >{log}; ./canary slow 1"
    tune(ampt, write_project(project, run=json.dumps(run), inputs=f"{{v: [{json.dumps(value)}], n: 1e6}}"), out)
    assert log.read_text() == f"{value}|<{value}>|<{value}>|1000000|"


def test_inputs_are_drawn_from_their_lists_and_ranges(ampt, project, out):
    write_project(
        project,
        run="true {size} {count} {rate}; ./canary fast {seed}",
        inputs="{size: [512, 768], count: {min: 1, max: 3}, rate: {min: 1.0, max: 2.0}}",
        holdout_inputs=30,
    )
    drawn = [dict(word.split("=") for word in row["description"].split()) for row in tune(ampt, project, out).rows("inputs")]
    assert {each["size"] for each in drawn} == {"512", "768"}
    assert {each["count"] for each in drawn} == {"1", "2", "3"}
    assert len({float(each["rate"]) for each in drawn if 1 <= float(each["rate"]) <= 2}) == 33
    seeds = {int(each["seed"]) for each in drawn}
    assert len(seeds) == 33 and 0 <= min(seeds) < 2**30 < max(seeds) < 2**31


def test_without_a_gpu_its_keys_override_the_others(ampt, project):
    write_project(project, build="exit 7", without_gpu="{build: cc canary.c -o canary}")
    assert "canary" in ampt("analyze", project, env={"CUDA_VISIBLE_DEVICES": ""}).stdout


@pytest.mark.parametrize("key, count", [("leave", 0), ("tune", 1)])
def test_functions_can_be_chosen_by_pattern(ampt, project, key, count):
    write_project(project, **{key: "{functions: ['is_*']}"})
    assert len(json.loads(ampt("analyze", project, "--json").stdout)["genes"]) == count


def test_apply_sets_a_gene_by_name(ampt, project):
    (gene,) = json.loads(ampt("analyze", write_project(project), "--json").stdout)["genes"]
    assert ampt("apply", project, "--all", "double").stdout == ""
    assert "no gene is named 'other'" in ampt("apply", project, "--set", "other=float", status=2).stderr
    shell("patch -p1", project, input=ampt("apply", project, "--set", gene["name"] + "=float").stdout)
    assert "float canary" in (project / "canary.c").read_text()


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["polish"], "unknown command 'polish'"),
        (["apply", "."], "give --all LEVEL"),
        (["apply", ".", "--all", "quad"], "unknown level 'quad'"),
        (["tune", "."], "give --out DIR"),
        (["tune", ".", "--out", "x", "--budget", "-3"], "--budget takes a whole number"),
        (["tune", ".", "--out", "x", "--time-limit", "0"], "--time-limit takes a duration"),
        (["report"], "takes one DIR"),
    ],
)
def test_a_wrong_command_line_says_what_to_give(ampt, tmp_path, arguments, message):
    assert message in ampt(*arguments, status=2, cwd=tmp_path).stderr
