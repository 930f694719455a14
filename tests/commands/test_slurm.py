"""The scripts in jobs/, on a real Slurm of one node with four stand-in GPUs."""

import os
import shutil
import socket
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest
from tuning import PROGRAMS, ROOT, Results, shell, trade_project, wait_until

pytestmark = pytest.mark.xdist_group("slurm")

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.sock,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=2000 Gres=gpu:4
PartitionName=all Nodes=ALL Default=YES
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Slurm:
    def __init__(self, environment):
        self.environment = environment

    def __call__(self, command, folder="/"):
        return shell(command, folder, env=self.environment).strip()

    def submit(self, command, folder):
        return self(command, folder).split()[-1]

    def state(self, job):
        return self(f"squeue --noheader --states=all --job {job} --format %T")

    def finish(self, job, folder):
        wait_until(lambda: self.state(job) in ("COMPLETED", "FAILED"))
        return self.state(job), next(folder.glob(f"ampt-*-{job}.log")).read_text()


@pytest.fixture(scope="module")
def cluster(ampt):
    if os.geteuid() != 0 or not shutil.which("slurmctld"):
        pytest.skip("needs Slurm, and root to start it")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        host = socket.gethostname().split(".")[0]
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder, host=host, ports=[free_port(), free_port()]))
        (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-3]\n")
        for number in range(4):
            os.mknod(folder / f"gpu{number}", stat.S_IFCHR | 0o666, os.makedev(1, 3))
        shell(f"mkdir state spool && mungekey -k key && cc -shared -fPIC {PROGRAMS}/driver.c -o libcuda.so.1", folder)
        environment = {**os.environ, **ampt.environment, "ASAN_OPTIONS": "detect_leaks=0", "SLURM_CONF": f"{folder}/slurm.conf"}
        environment["LD_LIBRARY_PATH"] = f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        environment.pop("CUDA_VISIBLE_DEVICES", None)
        munge = f"munged -F -f -S {folder}/munge.sock --key-file key --pid-file munge.pid --seed-file seed"
        daemons = []
        try:
            for command in munge, "slurmctld -D", "slurmd -D":
                with open(folder / f"{command.split()[0]}.log", "w") as log:
                    daemons.append(subprocess.Popen(command.split(), cwd=folder, env=environment, stdout=log, stderr=log))
                wait_until((folder / "munge.sock").exists)
            wait_until(lambda: Slurm(environment)("sinfo --noheader --format %t || true") == "idle")
            yield environment
            Slurm(environment)("scancel --partition all")
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()


@pytest.fixture
def slurm(cluster, ampt, project, tmp_path):
    (tmp_path / "site.sh").write_text(
        f"RESOURCES=(--ntasks=4 --gpus-per-task=1 --time=30)\nAMPT={ampt.path}\nNIGHTLY_RESULTS={tmp_path}/nights\n"
        f"NIGHTLY_PROJECTS=([trade]={project})\n"
    )
    return Slurm(cluster | {"AMPT_SITE": f"{tmp_path}/site.sh"})


def test_a_warned_job_requeues_and_resumes_with_a_gpu_for_each_rank(slurm, project, out, tmp_path):
    log, gate = tmp_path / "runs", tmp_path / "gate"
    run = f"echo $CUDA_VISIBLE_DEVICES >>{log}; [ $(wc -l <{log}) -lt 30 -o -e {gate} ] || sleep 999; ./trade {{seed}}"
    trade_project(project, {name: (8, 3e-4) for name in "abcde"}, run=run, timeout="1h")
    job = slurm.submit(f"{ROOT}/jobs/submit tune {project} --out {out}", tmp_path)
    wait_until(lambda: log.exists() and len(log.read_text().split()) >= 30)
    slurm(f"scancel --batch --signal USR1 {job}")
    wait_until(lambda: slurm.state(job) == "PENDING")
    saved = Results(out).json
    gate.touch()
    state, text = slurm.finish(job, tmp_path)
    results = Results(out)
    assert (saved["verdict"], results.json["verdict"], state) == ("incomplete", "gain", "COMPLETED"), text
    assert "goes back into the queue" in text and "resuming" in text
    digests = [row["digest"] for row in results.rows("evaluations", phase="search")]
    assert len(set(digests)) == len(digests) > saved["candidates"] > 0
    assert sorted(row["gpu_uuid"][:2] for row in results.rows("ranks")) == sorted(2 * ["a0", "a1", "a2", "a3"])
    assert set(log.read_text().split()) == set("0123")

    job = slurm.submit(f"sbatch --ntasks 4 --gpus-per-task 1 {ROOT}/jobs/sweep.sbatch {out} --inputs 40", tmp_path)
    assert slurm.finish(job, tmp_path)[0] == "COMPLETED"
    assert Results(out).json["sweep"]["passed"] == 40
    assert {row["rank"] for row in Results(out).rows("swept")} == {0, 1, 2, 3}


def test_nights_of_tuning_merging_and_regressing(slurm, project, tmp_path):
    def night():
        state, text = slurm.finish(slurm.submit(f"{ROOT}/jobs/submit nightly", tmp_path), tmp_path)
        return state, Results(tmp_path / "nights/trade/latest"), text

    trade_project(project, {"a": (30, 6e-4), "b": (15, 6e-4)})
    state, first, text = night()
    assert (state, list(first.json["changed"])) == ("COMPLETED", ["a.a_value"]), text

    trade_project(project, {"a": (30, 2e-3), "b": (15, 6e-4), "c": (5, 6e-4)})
    state, second, text = night()
    assert (state, list(second.json["changed"])) == ("FAILED", ["b.b_value"]), text
    assert "ampt: trade: Verdict: gain" in text and "no longer holds" in text

    shell("patch -p1", project, input=second.patch)
    state, third, text = night()
    assert (state, third.json["verdict"], third.json["previous"]) == ("COMPLETED", "no-gain", "merged"), text
    assert len((tmp_path / "nights/trade/history.txt").read_text().splitlines()) == 3
