"""Kills, full disks, a machine that goes bad, and candidates that take all they can."""

import os
import random
import re
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import h5py
import pytest
from tuning import Results, processes_under, shell, trade_project, tune, wait_until, write_project

KILLS = int(os.environ.get("AMPT_KILLS", 5))


@contextmanager
def small_disk(folder, size):
    folder.mkdir(exist_ok=True)
    if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    try:
        yield lambda size: shell(f"mount -o remount,size={size} {folder}", "/")
    finally:
        shell(f"umount --lazy {folder}", "/")


def digests_of(out):
    with h5py.File(out / "archive.h5") as archive:
        table = archive["evaluations"]
        return list(table["digest"][:][table["phase"][:] == b"search"])


def test_a_kill_of_any_rank_at_any_moment_loses_and_repeats_nothing(ampt, project, out, scratch, tmp_path):
    trade_project(project, {f"g{i}": (0, 0) for i in range(14)}, pause=1, search_inputs=1)
    arguments = "tune", project, "--out", out, "--strategy", "random"
    generator, done = random.Random(1), []
    for _ in range(KILLS):
        with ampt.start(*arguments, ranks=generator.randint(1, 3), env={"TMPDIR": str(scratch)}) as job:
            wait_until(lambda: Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text())
            time.sleep(generator.uniform(0, 3))
            ranks = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
            with ampt.start("report", out) as report:
                reported = re.findall(r"(\d+) candidates", report.communicate()[0])
            os.kill(int(generator.choice(ranks)), signal.SIGKILL)
            reported += re.findall(r"(\d+) candidates", job.communicate()[1])
        wait_until(lambda: not processes_under(scratch) and not list(scratch.glob("ampt-*")))
        if not reported and not (out / "archive.h5").exists():
            continue
        ampt("report", out)
        assert Results(out).json["candidates"] >= max(map(int, reported), default=0)
        if (out / "archive.h5").exists():
            before, done = done, digests_of(out)
            assert done[: len(before)] == before

    executions = Results(out).json["executions"]
    results = tune(ampt, *arguments[1:2], out, *arguments[4:], "--budget", executions + 10)
    digests = digests_of(out)
    assert digests[: len(done)] == done and len(done) > 0
    assert len(digests) == len(set(digests)) == results.json["candidates"]
    assert {path.name for path in out.iterdir()} <= {"archive.h5", "archive.journal", "result.json", "best.patch", "report.html"}


@pytest.mark.parametrize("size", ["16k", "200k"])
def test_a_full_output_disk_is_reported_and_the_job_resumes(ampt, project, tmp_path, size):
    trade_project(project, {f"g{i}": (1, 0) for i in range(8)}, pause=10)
    with small_disk(tmp_path / "disk", size) as resize:
        out = tmp_path / "disk/out"
        # HDF5 loses a block when it cannot write a new file.
        failed = ampt("tune", project, "--out", out, status=11, env={"ASAN_OPTIONS": "detect_leaks=0"})
        assert re.search("cannot write .*(No space|full)", failed.stderr)
        resize("10m")
        digests = [row["digest"] for row in tune(ampt, project, out).rows("evaluations", phase="search")]
        assert len(digests) == len(set(digests)) > 0


@pytest.mark.parametrize("step", ["build", "run"])
def test_a_full_scratch_disk_is_not_held_against_a_candidate(ampt, project, out, scratch, tmp_path, step):
    fill = f"if [ -e {tmp_path}/full ] && grep -q 'float a_' trade.c; then cat /dev/zero >{scratch}/filler; fi 2>&-; "
    commands = {"build": "cc trade.c -o trade", "run": "./trade {seed}"}
    trade_project(project, {"a": (30, 0)}, **{step: fill + commands[step]})
    (tmp_path / "full").touch()
    with small_disk(scratch, "8m"):
        stderr = ampt("tune", project, "--out", out, env={"TMPDIR": str(scratch)}, status=11).stderr
    assert re.search("is full|No space", stderr)
    (tmp_path / "full").unlink()
    assert tune(ampt, project, out).json["outcomes"] == {"passed": 1}


def test_a_machine_that_goes_bad_is_not_held_against_a_candidate(ampt, project, out, tmp_path):
    log = tmp_path / "log"
    write_project(project, run=f"echo >>{log}; [ $(wc -l <{log}) -lt 7 ] && ./canary fast {{seed}}")
    assert "the machine is at fault" in ampt("tune", project, "--out", out, status=11).stderr
    log.unlink()
    log.symlink_to("/dev/null")
    assert tune(ampt, project, out).json["outcomes"] == {"passed": 1}


@pytest.mark.parametrize(
    "greed",
    [
        "for (int i = 0; i < 300; i++) if (fork() == 0 && setsid() > 0) pause(); pause();",
        'for (;;) puts("flood flood flood flood flood flood flood flood flood flood flood flood");',
        "for (int i = 0; i < 3000; i++) __builtin_memset(malloc(1 << 20), 1, 1 << 20); pause();",
    ],
    ids=["forks", "floods", "eats"],
)
def test_a_greedy_candidate_is_stopped_and_the_search_goes_on(ampt, project, out, scratch, greed):
    trade_project(project, {"a": (0, 0), "b": (30, 0)}, timeout="1m")
    source = project / "trade.c"
    source.write_text(source.read_text().replace("    usleep", f"    if (a()) {{ {greed} }}\n    usleep"))
    results = tune(ampt, project, out, env={"TMPDIR": str(scratch)})
    assert list(results.json["changed"]) == ["b.b_value"]
    messages = [row["message"] for row in results.rows("evaluations", outcome="crashed")]
    assert messages and all("far more than the original" in message for message in messages)
    assert not processes_under(scratch) and not list(scratch.iterdir())
