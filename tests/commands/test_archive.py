import re
import shutil
import signal
import threading
import time

import h5py
import pytest
from tuning import PROGRAMS, ROOT, Results, contents, processes_under, shell, tune, wait_until, write_project

# Eight vectors, so that a job can be stopped among them.
SOURCE = (PROGRAMS / "canary.c").read_text().replace("return (long)", "volatile double a = 1, b = 2;\n    return a < b && (long)")


@pytest.fixture
def finished(ampt, project, out):
    return tune(ampt, write_project(project), out)


@pytest.fixture
def held_job(ampt, project, out, scratch, tmp_path):
    """A job whose 20th run waits, with at least one candidate evaluated before it."""
    log, held = tmp_path / "log", tmp_path / "held"
    run = f"echo >>{log}; if [ $(wc -l <{log}) = 20 ]; then touch {held}; sleep 1000; fi; ./canary fast {{seed}}"
    write_project(project, {"canary.c": SOURCE}, run=run, timeout="1h")
    with ampt.start("tune", project, "--out", out, env={"TMPDIR": str(scratch)}) as job:
        wait_until(lambda: held.exists() and " 0 candidates" not in ampt("report", out).stdout)
        yield job
        job.kill()


def test_the_archive_has_the_documented_layout_and_plain_tools_read_it(finished, out):
    documented = set(re.findall(r"`/?(\w+)`", (ROOT / "docs/archive.md").read_text()))
    with h5py.File(out / "archive.h5") as archive:
        assert archive.attrs["format_version"] == 1
        assert set(archive) <= documented
        columns = {name for table in archive.values() if isinstance(table, h5py.Group) for name in table}
    assert columns <= documented
    assert '"passed"' in shell("h5dump -d /evaluations/outcome archive.h5", out)


def test_the_result_says_where_the_time_went(finished):
    seconds = dict(finished.json["seconds"])
    assert seconds.pop("build") == pytest.approx(sum(row["build_seconds"] for row in finished.rows("evaluations")), 1e-5)
    assert seconds.pop("compare") == pytest.approx(sum(row["judge_seconds"] for row in finished.rows("evaluations")), 1e-5)
    assert (seconds.pop("device"), seconds.pop("kernels")) == (0, 0)
    assert finished.json["elapsed"]["search"] > seconds["search"] and finished.json["elapsed"]["verdict"] > seconds["timing"]
    assert sum(seconds.values()) == pytest.approx(sum(row["wall_seconds"] for row in finished.rows("runs")), 1e-5)
    assert {phase for phase in seconds if seconds[phase]} == {phase for phase, runs in finished.json["runs"].items() if runs}


def test_the_example_in_the_docs_runs(finished, out, capsys, monkeypatch):
    monkeypatch.chdir(out)
    exec(re.search("```python\n(.*?)```", (ROOT / "docs/archive.md").read_text(), re.S)[1], {})
    assert "is_lowered.canary" in capsys.readouterr().out


@pytest.mark.parametrize("lost", ["archive.h5", "archive.journal"])
def test_report_writes_the_same_results_from_either_file(ampt, finished, out, lost):
    for name in lost, "result.json", "best.patch":
        (out / name).unlink()
    assert "Verdict: gain" in ampt("report", out).stdout
    assert (Results(out).json, Results(out).patch) == (finished.json, finished.patch)


def test_report_on_another_folder_says_so(ampt, tmp_path):
    assert "holds no archive" in ampt("report", tmp_path, status=8).stderr


def test_a_finished_job_runs_nothing_again_whatever_the_comments_and_a_torn_journal(ampt, finished, project, out):
    (project / "ampt.yaml").write_text("# A remark.\n" + (project / "ampt.yaml").read_text())
    journal = (out / "archive.journal").read_bytes()
    (out / "archive.journal").write_bytes(journal + journal[15:50])
    assert tune(ampt, project, out).json == finished.json
    assert (out / "archive.journal").read_bytes() == journal


def test_damage_inside_the_journal_is_not_cut_away(ampt, finished, project, out):
    (out / "archive.h5").unlink()
    journal = bytearray((out / "archive.journal").read_bytes())
    journal[len(journal) // 2] ^= 1
    (out / "archive.journal").write_bytes(journal)
    assert "is damaged" in ampt("tune", project, "--out", out, status=8).stderr
    assert (out / "archive.journal").read_bytes() == journal


@pytest.mark.parametrize(
    "change, arguments, cause",
    [
        ("sed -i s/1e-6/1e-5/ ampt.yaml", [], "other settings"),
        ("sed -i s/40000/30000/ canary.c", [], "other source"),
        ("sed -i s/-O1/-O2/ ampt.yaml", [], "other settings"),
        ("true", ["--reference", "PROJECT"], "another reference"),
        ("true", ["--seed", 5], "another --seed"),
    ],
)
def test_another_job_is_refused_and_changes_nothing(ampt, finished, project, out, change, arguments, cause):
    shell(change, project)
    before = contents(out)
    arguments = [project if word == "PROJECT" else word for word in arguments]
    stderr = ampt("tune", project, "--out", out, *arguments, status=8).stderr
    assert cause in stderr and f"`--from {out}`" in stderr
    assert contents(out) == before


def test_a_larger_budget_goes_on_from_the_smaller_one_on_more_ranks(ampt, project, out):
    first = tune(ampt, write_project(project, {"canary.c": SOURCE}), out, "--budget", 9).json
    second = tune(ampt, project, out, "--budget", 60, ranks=2)
    digests = [row["digest"] for row in second.rows("evaluations", phase="search")]
    assert (first["candidates"], first["executions"]) == (1, 9)
    assert len(set(digests)) == len(digests) > 1 and second.json["executions"] <= 60
    assert second.json["verdict"] == "gain"


def test_a_second_job_on_the_same_folder_is_refused(ampt, held_job, project, out):
    assert "another job is using" in ampt("tune", project, "--out", out, status=9).stderr


@pytest.mark.parametrize("ending, status", [(signal.SIGKILL, -9), (signal.SIGTERM, 10)])
def test_a_stopped_job_leaves_nothing_running_and_resumes(ampt, held_job, project, out, scratch, ending, status):
    held_job.send_signal(ending)
    assert held_job.wait() == status
    wait_until(lambda: not processes_under(scratch) and not list(scratch.iterdir()))
    ampt("report", out)
    stopped = Results(out).json
    assert stopped["verdict"] == "incomplete" and stopped["candidates"] >= 1

    resumed = tune(ampt, project, out)
    digests = [row["digest"] for row in resumed.rows("evaluations", phase="search")]
    assert resumed.json["verdict"] == "gain"
    assert len(set(digests)) == len(digests) >= stopped["candidates"]


def test_a_job_on_another_node_keeps_this_one_out_until_it_dies(ampt, finished, project, out):
    alive = threading.Event()

    def beat():
        while alive.is_set():
            (out / "archive.lock").write_text(f"other-node 1 job {time.monotonic()}\n")
            time.sleep(0.5)

    alive.set()
    heart = threading.Thread(target=beat)
    heart.start()
    try:
        assert "another job is using" in ampt("tune", project, "--out", out, status=9).stderr
    finally:
        alive.clear()
        heart.join()
    assert tune(ampt, project, out).json == finished.json
    assert not (out / "archive.lock").exists()


def test_an_archive_of_release_0_1_opens_whole_and_can_be_gone_on_from(ampt, project, out, tmp_path):
    out.mkdir()
    shutil.copy(PROGRAMS / "archive-0.1.h5", out / "archive.h5")
    ampt("report", out)
    old = Results(out)
    assert (old.json["verdict"], old.json["executions"], old.json["holdout"]["passed"]) == ("gain", 9, 4)
    assert "float canary" in old.patch
    tables = {name: old.rows(name) for name in ("evaluations", "runs", "genes", "inputs", "verdicts")}

    ampt("sweep", out, "--inputs", 3, "--project", write_project(project))
    for name, rows in tables.items():
        for before, after in zip(rows, Results(out).rows(name), strict=True):
            assert repr(before) == repr({column: after[column] for column in before})
    assert tune(ampt, project, tmp_path / "new", "--from", out).json["previous"] == "kept"
