import os

import numpy
import pytest
from tuning import PROGRAMS, ROOT, patched_copy, shell, tune, write_project

LAVAMD = ROOT / "apps/rodinia/lavamd"
NO_GPU = {"TARGET": "cpu", "CUDA_VISIBLE_DEVICES": ""}


@pytest.mark.parametrize("ranks", [1, 4])
def test_lavamd_is_tuned_on_the_cpu_and_its_patch_holds_without_ampt(ampt, out, tmp_path, ranks):
    results = tune(ampt, LAVAMD, out, "--budget", 30 * ranks, ranks=ranks, env=NO_GPU)
    assert results.json["verdict"] in ("gain", "no-gain")
    assert results.json["executions"] <= 30 * ranks
    evaluations = results.rows("evaluations", phase="search")
    assert {row["island"] for row in evaluations} == set(range(ranks))
    assert len({row["digest"] for row in evaluations}) == len(evaluations)
    assert any(row["vector"].all() for row in evaluations)
    assert results.outcomes() <= {"passed", "outpaced", "inaccurate"}
    migrations = results.rows("migrations")
    assert bool(migrations) == (ranks > 1)
    assert all(row["destination"] == (row["source"] + 1) % ranks for row in migrations)

    fields = []
    for name, patch in ("original", ""), ("tuned", results.patch):
        copy = patched_copy(LAVAMD, patch, tmp_path / name)
        shell("make TARGET=cpu && ./lavamd --boxes 4 --seed 5 --output field.bin", copy)
        fields.append(numpy.fromfile(copy / "field.bin"))
    assert numpy.linalg.norm(fields[1] - fields[0]) <= 1e-5 * numpy.linalg.norm(fields[0])


def test_ranks_spread_over_the_gpus(ampt, project, out, tmp_path):
    shell(f"cc -shared -fPIC {PROGRAMS}/driver.c -o libcuda.so.1", tmp_path)
    write_project(project, run=f"echo $CUDA_VISIBLE_DEVICES >>{tmp_path}/log; ./canary fast {{seed}}")
    libraries = f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    results = tune(ampt, project, out, ranks=3, env={"LD_LIBRARY_PATH": libraries, "CUDA_VISIBLE_DEVICES": "5,3"})
    assert [row["gpu_uuid"][:2] for row in results.rows("ranks")] == ["a5", "a3", "a5"]
    assert set((tmp_path / "log").read_text().split()) == {"5", "3"}


def test_timed_runs_overlap_with_no_other_run_or_candidate_build(ampt, project, out, tmp_path):
    log = tmp_path / "log"
    source = (PROGRAMS / "canary.c").read_text().replace("return (long)", "double a = 1, b = a;\n    return b && (long)")
    write_project(
        project,
        {"canary.c": source},
        build=f"echo build >>{log}; cc canary.c -o canary; echo built >>{log}",
        run=f"printf '<' >>{log}; ./canary slow {{seed}}; echo '>' >>{log}",
        holdout_inputs=1,
    )
    tune(ampt, project, out, ranks=3)
    building = 0
    for line in log.read_text().split():
        building += {"build": 1, "built": -1, "<>": 0}[line]
        assert line != "<>" or building == 0


def test_children_get_all_the_cores_and_may_start_mpi_themselves(ampt, project, out, tmp_path):
    source = "#include <mpi.h>\nint main(void) { return MPI_Init(0, 0) || MPI_Finalize(); }\n"
    write_project(
        project,
        {"start.c": source},
        build=f"nproc >{tmp_path}/cores && mpicc start.c -o start && ./start && cc canary.c -o canary",
        run="./canary crash 1",
    )
    tune(ampt, project, out, ranks=1)
    assert int((tmp_path / "cores").read_text()) == len(os.sched_getaffinity(0))


def test_an_error_under_mpirun_is_told_once_with_its_status(ampt, project, out):
    stderr = ampt("tune", write_project(project, run="exit 3"), "--out", out, ranks=2, status=6).stderr
    assert stderr.count("exited with status 3") == 1
