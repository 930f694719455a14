import numpy as np
import pytest

# From LLNL's serial LULESH 2.0 in FP64: arguments, cycles, final origin energy.
REFERENCE = [
    ("-s 5", 72, 7.853665102146e03),
    ("-s 10", 231, 2.720531168470e04),
    ("-s 20", 575, 9.668855981578e04),
    ("-s 30", 932, 2.025074785072e05),
    ("-s 50 -i 20", 20, 2.027947113188e07),
]


def simulate(lulesh, size, *arguments):
    printed = lulesh.run("-s", size, *arguments, "--output", "energy.bin")
    return printed, np.fromfile(lulesh.folder / "energy.bin").reshape(size, size, size)


@pytest.mark.parametrize("arguments, cycles, energy", REFERENCE)
def test_standard_problem_matches_the_reference(app, arguments, cycles, energy):
    printed = app("lulesh").run(*arguments.split())
    assert printed["Iteration count"] == cycles
    assert printed["Final Origin Energy"] == pytest.approx(energy, rel=1e-9)


def test_large_problems_match_the_seven_digits_of_llnls_cuda_port(app, app_target):
    if app_target == "cpu":
        pytest.skip("takes minutes without a GPU")
    size_45, size_50 = (app("lulesh").run("-s", size) for size in (45, 50))
    assert size_45["Iteration count"] == 1477
    assert f"{size_45['Final Origin Energy']:.6e}" == "4.234875e+05"
    assert f"{size_50['Final Origin Energy']:.6e}" == "5.124778e+05"


def test_printed_figures_describe_the_energy_field(app):
    printed, energy = simulate(app("lulesh"), 8)
    upper = np.triu_indices(8, 1)
    mirrored = energy[0].T[upper]
    difference = np.abs(energy[0][upper] - mirrored)
    reached = mirrored != 0
    assert printed["Final Origin Energy"] == energy[0, 0, 0]
    assert printed["MaxAbsDiff"] == difference.max()
    assert printed["TotalAbsDiff"] == pytest.approx(difference.sum(), rel=1e-12, abs=0)
    assert printed["MaxRelDiff"] == (difference[reached] / mirrored[reached]).max()
    updates = energy.size * printed["Iteration count"]
    assert printed["FOM"] == pytest.approx(1e-3 * updates / printed["Elapsed time"], rel=1e-2)


@pytest.mark.parametrize("seed", [0, 1234567890, 2**31 - 1])
def test_a_seed_changes_the_problem_but_not_its_symmetry(app, seed):
    _, standard = simulate(app("lulesh"), 9)
    printed, energy = simulate(app("lulesh"), 9, "--seed", seed)
    assert printed["Final time"] == pytest.approx(0.01, rel=1e-14)
    assert np.linalg.norm(energy - standard) > 1e-3 * np.linalg.norm(standard)
    for axes in [(0, 2, 1), (1, 0, 2)]:
        np.testing.assert_allclose(energy, energy.transpose(axes), rtol=0, atol=1e-12 * energy.max())


def test_a_run_repeats_exactly(app):
    first, again = (simulate(app("lulesh"), 12, "--seed", 3)[1] for _ in range(2))
    assert np.array_equal(first, again)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("-s 0", "-s needs a whole number from 1 to 400, not '0'"),
        ("-s ten", "not 'ten'"),
        ("-i -3", "-i needs a whole number from 1"),
        ("--seed 2147483648", "--seed needs a whole number from 0 to 2147483647"),
        ("-s", "usage: lulesh"),
        ("30", "unexpected argument '30'"),
        ("-s 2 --output missing/energy.bin", "cannot write missing/energy.bin"),
    ],
)
def test_bad_arguments_are_named(cpu_app, arguments, message):
    assert message in cpu_app("lulesh").refusal(*arguments.split())
