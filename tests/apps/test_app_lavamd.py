import numpy as np
import pytest

ALPHA = 0.5


def simulate(lavamd, boxes, seed):
    printed = lavamd.run("--boxes", boxes, "--seed", seed, "--output", "out.bin", "--particles", "in.bin")
    particles = np.fromfile(lavamd.folder / "in.bin").reshape(4, -1)
    field = np.fromfile(lavamd.folder / "out.bin").reshape(4, -1)
    return printed, particles, field


def direct_sum(particles):
    """Visits every pair, and finds a particle's box from its position alone."""
    position, charge = particles[:3], particles[3]
    box = np.floor(position)
    field = np.empty_like(particles)
    for i in range(charge.size):
        near = np.abs(box - box[:, [i]]).max(axis=0) <= 1
        offset = position[:, [i]] - position[:, near]
        pair = charge[near] * np.exp(-(ALPHA**2) * (offset**2).sum(axis=0))
        field[0, i] = pair.sum()
        field[1:, i] = 2 * ALPHA**2 * (offset * pair).sum(axis=1)
    return field


@pytest.mark.parametrize("boxes, seed", [(1, 0), (2, 2**31 - 1), (4, 918273645)])
def test_field_matches_a_direct_sum(app, boxes, seed):
    printed, particles, field = simulate(app("lavamd"), boxes, seed)
    expected = direct_sum(particles)
    assert printed["Particles"] == field.shape[1] == 100 * boxes**3
    np.testing.assert_allclose(field, expected, rtol=0, atol=1e-13 * expected.max())
    assert printed["Energy"] == pytest.approx(0.5 * particles[3] @ expected[0], rel=1e-13)


def test_the_seed_alone_decides_the_result(app):
    first, again, other = (simulate(app("lavamd"), 3, seed)[2] for seed in (5, 5, 6))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("--boxes 0", "--boxes needs a whole number from 1 to 256, not '0'"),
        ("--boxes 2x", "not '2x'"),
        ("--seed -1", "--seed needs a whole number from 0 to 2147483647"),
        ("--seed 2147483648", "--seed needs"),
        ("--colour", "usage: lavamd"),
        ("4", "unexpected argument '4'"),
        ("--boxes 1 --output missing/out.bin", "cannot write missing/out.bin: No such file"),
        ("--boxes 1 --output /dev/full", "cannot write /dev/full: No space"),
    ],
)
def test_bad_arguments_are_named(cpu_app, arguments, message):
    assert message in cpu_app("lavamd").refusal(*arguments.split())
