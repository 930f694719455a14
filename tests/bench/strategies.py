"""Compares searches: strategies.py BUILD PROJECT FOLDER [--plot FILE] JOB...

The jobs and FOLDER are as for searches.c. Those that differ only in their seed give one row, with medians.
Efficiency is the share of the all-float gain for each execution. Jobs with a budget of 0 judge the models, and should come
last.
"""

import argparse
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np


def ranks(values: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(values))


def judge_models(rows: list[list[float]]) -> tuple[float, float]:
    """The rank correlation of the times, and the mean of the right calls among passes and among failures."""
    predicted, ratio, chance, excess = np.array(rows).T
    timed, passed = np.isfinite(ratio), excess <= 1
    right = [np.mean((chance[side] > 0.5) == passed[side]) for side in (passed, ~passed)]
    return np.corrcoef(ranks(predicted[timed]), ranks(ratio[timed]))[0, 1], np.mean(right)


def best_so_far(runs: list[list[float]], all_low_gain: float) -> tuple[np.ndarray, np.ndarray]:
    executions, ratio, excess = np.array(runs).T
    return executions, (1 / np.minimum.accumulate(np.where(excess <= 1, np.minimum(ratio, 1), 1)) - 1) / all_low_gain


def plot(curves: dict[str, list[tuple[np.ndarray, np.ndarray]]], path: Path) -> None:
    import matplotlib.pyplot as plt

    for colour, (name, seeds) in enumerate(curves.items()):
        for number, curve in enumerate(seeds):
            plt.step(*curve, where="post", color=f"C{colour}", label=None if number else name)
    plt.gca().set(xscale="log", xlabel="Executions", ylabel="Best share of the all-float gain")
    plt.legend()
    plt.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "build", "project", "folder", "--plot":
        parser.add_argument(name, type=Path)
    parser.add_argument("jobs", nargs="+")
    options = parser.parse_intermixed_args()
    command = [options.build / "bin/searches", options.project, options.folder, *options.jobs]
    first, *lines = subprocess.check_output(command, text=True).splitlines()
    all_low_ratio, records = float(first.split()[1]), defaultdict(list)
    for kind, job, *numbers in map(str.split, lines):
        records[kind, job].append([float(number) for number in numbers])
    curves, models = defaultdict(list), defaultdict(list)
    for job in options.jobs:
        strategy, _, tolerance, _, *without = job.split(":")
        name = " without ".join([strategy, *without]) + f" at {tolerance}"
        if records["ran", job]:
            curves[name].append(best_so_far(records["ran", job], 1 / all_low_ratio - 1))
        if records["predicted", job]:
            models[name].append(judge_models(records["predicted", job]))

    print(f"All-float: {1 / all_low_ratio:.2f}x\n")
    print("| Search | Share of the gain | Executions | To 95% of its gain | Efficiency |")
    print("|---|---|---|---|---|")
    for name, seeds in curves.items():
        share, executions, early, efficiency = np.median(
            [(y[-1], x[-1], x[np.argmax(y >= 0.95 * y[-1])], y[-1] / x[-1]) for x, y in seeds], axis=0
        )
        print(f"| {name} | {share:.0%} | {executions:.0f} | {early:.0f} | {efficiency:.2%} |")
    for name, seeds in models.items():
        print("\n{}: rank correlation of times {:.2f}, right calls {:.0%}".format(name, *np.median(seeds, axis=0)))
    if options.plot:
        plot(curves, options.plot)


if __name__ == "__main__":
    main()
