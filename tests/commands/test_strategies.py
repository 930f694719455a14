import pytest
from tuning import tune, write_project

# Lowering `fast` ends the pause, lowering `wrong` spoils the result, and the other two do nothing.
SOURCE = """
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    volatile int large = (1 << 24) + 1;
    volatile double idle = 1;
    volatile double wrong = large;
    volatile double spare = 2;
    for (int i = 0; i < 100; i++) {
        double fast = large;
        if ((long)(fast * fast / fast) == large && i == 0) usleep(40000);
    }
    FILE *out = fopen("values.txt", "w");
    fprintf(out, "%ld %d\\n", (long)wrong % 2 + 1, (int)idle + (int)spare);
    return fclose(out);
}
"""


@pytest.fixture
def four_genes(project):
    return write_project(project, {"canary.c": SOURCE}, run="./canary")


@pytest.mark.parametrize(
    "options, ranks",
    [
        ("ga", None),
        ("ga --without groups,time-model,error-model,filter", None),
        ("paper", None),
        ("naive", None),
        ("random", None),
        ("dd", 2),
        ("hierarchical", None),
    ],
)
def test_each_strategy_finds_the_gain_and_runs_no_patch_twice(ampt, four_genes, out, options, ranks):
    results = tune(ampt, four_genes, out, "--strategy", *options.split(), ranks=ranks)
    assert results.json["strategy"] == options.replace("--", "").replace(",", " ")
    assert results.json["verdict"] == "gain"
    assert "main.fast" in results.json["changed"] and "main.wrong" not in results.json["changed"]
    digests = [row["digest"] for row in results.rows("evaluations", phase="search")]
    assert len(set(digests)) == len(digests)

    front = results.json["front"]
    assert front and all(a["speedup"] >= b["speedup"] and a["error"] > b["error"] for a, b in zip(front, front[1:]))
    assert front[-1]["error"] == 0


def test_a_resumed_job_keeps_its_strategy(ampt, four_genes, out):
    tune(ampt, four_genes, out, "--strategy", "dd", "--budget", 3)
    assert "another --strategy" in ampt("tune", four_genes, "--out", out, status=8).stderr


@pytest.mark.parametrize(
    "options, message",
    [
        ("--strategy gaa", "one of ga, paper, naive, dd, hierarchical, random, not 'gaa'"),
        ("--without filter,group", "not 'group'"),
        ("--strategy dd --without filter", "only for --strategy ga"),
    ],
)
def test_a_wrong_strategy_is_named(ampt, four_genes, out, options, message):
    assert message in ampt("tune", four_genes, "--out", out, *options.split(), status=2).stderr
