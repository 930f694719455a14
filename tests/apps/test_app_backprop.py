from types import SimpleNamespace

import numpy as np
import pytest

HIDDEN = 16
PATTERNS = 4
LEARNING_RATE = MOMENTUM = 0.3


def train(backprop, inputs, steps, *arguments):
    names = ["weights", "changes", "history", "patterns"]
    outputs = [f"--{name}={name}.bin" for name in names]
    backprop.run("--inputs", inputs, "--steps", steps, *arguments, *outputs)
    run = SimpleNamespace(**{name: np.fromfile(backprop.folder / f"{name}.bin") for name in names})
    run.history = run.history.reshape(steps, HIDDEN + 1)
    run.patterns, run.targets = run.patterns[:-PATTERNS].reshape(PATTERNS, -1), run.patterns[-PATTERNS:]
    return run


def forward(weights, pattern):
    hidden_layer, output_layer = weights[: -HIDDEN - 1].reshape(-1, HIDDEN), weights[-HIDDEN - 1 :]
    hidden = 1 / (1 + np.exp(-pattern @ hidden_layer))
    return np.append(hidden, 1 / (1 + np.exp(-output_layer[0] - hidden @ output_layer[1:])))


def finite_difference(weights, pattern, target, index, step=1e-5):
    def loss(shift):
        shifted = weights.copy()
        shifted[index] += shift
        return 0.5 * (target - forward(shifted, pattern)[-1]) ** 2

    return (loss(step) - loss(-step)) / (2 * step)


# The wider network spans several blocks, the last of them in part; a sample of its weights is checked.
@pytest.mark.parametrize("inputs, seed, stride", [(1, 0, 1), (21, 2**31 - 1, 1), (20000, 77, 4001)])
def test_each_update_follows_the_finite_difference_gradient_with_momentum(app, inputs, seed, stride):
    weights, previous_changes = None, 0
    for step in range(PATTERNS + 2):
        run = train(app("backprop"), inputs, step + 1, "--seed", seed)
        if step == 0:
            weights = run.weights - run.changes
        pattern, target = run.patterns[step % PATTERNS], run.targets[step % PATTERNS]
        checked = np.r_[0 : weights.size : stride, -2 * HIDDEN - 1 : 0]
        gradient = [finite_difference(weights, pattern, target, index) for index in checked]

        np.testing.assert_allclose(run.history[step], forward(weights, pattern), rtol=1e-12)
        descent = (run.changes - MOMENTUM * previous_changes)[checked]
        np.testing.assert_allclose(-descent / LEARNING_RATE, gradient, rtol=1e-6, atol=1e-10)
        np.testing.assert_allclose(run.weights, weights + run.changes, rtol=0, atol=1e-16)
        weights, previous_changes = run.weights, run.changes


def test_training_learns_the_targets(app):
    run = train(app("backprop"), 4096, 400)
    np.testing.assert_allclose(run.history[-PATTERNS:, -1], run.targets, atol=0.02)


def test_a_stride_keeps_every_nth_row_and_the_whole_output_layer(app):
    whole, sample = (train(app("backprop"), 100, 3, "--stride", stride).weights for stride in (1, 7))
    rows = whole[: -HIDDEN - 1].reshape(-1, HIDDEN)
    assert np.array_equal(sample, np.append(rows[::7], whole[-HIDDEN - 1 :]))


def test_the_seed_alone_decides_the_result(app):
    first, again, other = (train(app("backprop"), 5000, 8, "--seed", seed).weights for seed in (5, 5, 6))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("--inputs 0", "--inputs needs a whole number from 1 to 33554432, not '0'"),
        ("--steps many", "not 'many'"),
        ("--stride 0", "--stride needs a whole number from 1"),
        ("--layers 3", "usage: backprop"),
        ("65536", "unexpected argument '65536'"),
        ("--inputs 4 --weights missing/weights.bin", "cannot write missing/weights.bin"),
    ],
)
def test_bad_arguments_are_named(cpu_app, arguments, message):
    assert message in cpu_app("backprop").refusal(*arguments.split())
