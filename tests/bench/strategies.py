"""Compares the searches in logs of `searches`: strategies.py [--plot FILE] LOG...

A log's name, up to its first dot, names its program. Jobs that differ only in their seed give one row, with medians.
Efficiency is the share of the all-float gain for each execution. The means leave out tolerances that all-float passes.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

BASELINES = "dd", "hierarchical"


class Curve(NamedTuple):
    executions: np.ndarray
    shares: np.ndarray  # the best so far, of the all-float gain

    def reaches(self, share: float) -> float:
        enough = self.shares >= 0.95 * share
        return self.executions[np.argmax(enough)] if enough.any() else np.inf


class Case(NamedTuple):
    program: str
    tolerance: float
    all_low_gain: float


Searches = dict[str, list[Curve]]


def ranks(values: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(values))


def judge_models(rows: list[list[float]]) -> tuple[float, float]:
    """The rank correlation of the times, and the mean of the right calls among passes and among failures."""
    predicted, ratio, chance, excess = np.array(rows).T
    timed, passed = np.isfinite(ratio), excess <= 1
    right = [np.mean((chance[side] > 0.5) == passed[side]) for side in (passed, ~passed)]
    return np.corrcoef(ranks(predicted[timed]), ranks(ratio[timed]))[0, 1], np.mean(right)


def best_so_far(runs: list[list[float]], all_low_gain: float) -> Curve:
    executions, ratio, excess = np.array(runs).T
    return Curve(executions, (1 / np.minimum.accumulate(np.where(excess <= 1, np.minimum(ratio, 1), 1)) - 1) / all_low_gain)


def read_log(path: Path, cases: dict[Case, Searches], models: dict[Case, list[tuple[float, float]]]) -> None:
    first, *lines = path.read_text().splitlines()
    gain, records = 1 / float(first.split()[1]) - 1, defaultdict(list)
    for kind, job, *numbers in map(str.split, lines):
        records[kind, job].append([float(number) for number in numbers])
    for (kind, job), rows in records.items():
        strategy, _, tolerance, _, *without = job.split(":")
        case = Case(path.name.split(".")[0], float(tolerance), gain)
        if kind == "ran":
            name = " --without ".join([strategy, *without]) + ("" if ("ended", job) in records else " (unfinished)")
            cases[case][name].append(best_so_far(rows, gain))
        elif kind == "predicted":
            models[case].append(judge_models(rows))


def efficiency(seeds: list[Curve]) -> float:
    return np.median([curve.shares[-1] / curve.executions[-1] for curve in seeds])


def print_searches(cases: dict[Case, Searches]) -> None:
    print("| Program | Tolerance | Search | Speed-up | Share of the gain | Executions | Efficiency | To 95%: its own, `ga` |")
    for case, searches in sorted(cases.items()):
        for name, seeds in sorted(searches.items()):
            share, executions, early = np.median([(c.shares[-1], c.executions[-1], c.reaches(c.shares[-1])) for c in seeds], 0)
            ours = np.median([curve.reaches(share) for curve in searches.get("ga", seeds)])
            print(
                f"| {case.program} | {case.tolerance} | `{name}` | {1 + share * case.all_low_gain:.3f}x | {share:.1%} "
                f"| {executions:.0f} | {efficiency(seeds):.2%} | {early:.0f}, {ours:.0f} |"
            )


def print_means(cases: dict[Case, Searches]) -> None:
    for name in BASELINES:
        pairs = [(each["ga"], each[name][0]) for case, each in cases.items() if case.tolerance < 1 and {"ga", name} <= set(each)]
        ratios = [
            (efficiency(ours) / efficiency([theirs]), np.median([c.reaches(theirs.shares[-1]) for c in ours]) / theirs.reaches(theirs.shares[-1]))
            for ours, theirs in pairs
        ]
        if ratios:
            gain, cost = np.exp(np.mean(np.log(ratios), 0))
            print(f"Against {name}, over {len(pairs)} cases: {gain:.2f}x the efficiency, {cost:.2f}x the executions to 95% of its gain")


def plot(cases: dict[Case, Searches], path: Path) -> None:
    import matplotlib.pyplot as plt

    shown = {case: searches for case, searches in sorted(cases.items()) if case.tolerance < 1}
    names = sorted({name for searches in shown.values() for name in searches if " " not in name})
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    rows = (len(shown) + 1) // 2
    figure, grid = plt.subplots(rows, 2, figsize=(9, 2.3 * rows + 0.6), sharex=True, layout="constrained", squeeze=False)
    lines = {}
    for axes, (case, searches) in zip(grid.flat, shown.items()):
        axes.set(xscale="log", title=f"{case.program}, at {case.tolerance} of the all-float error")
        for colour, name in enumerate(names):
            for curve in searches.get(name, []):
                steps = np.diff(curve.shares, prepend=-1, append=-1).astype(bool)
                kept = steps[:-1] | steps[1:]
                (lines[name],) = axes.step(curve.executions[kept], 100 * curve.shares[kept], where="post", color=f"C{colour}")
    grid[0, 0].legend(lines.values(), lines, loc="lower right")
    figure.supxlabel("Executions")
    figure.supylabel("Best so far, in % of the all-float gain")
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("logs", nargs="+", type=Path)
    options = parser.parse_args()
    cases, models = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for log in options.logs:
        read_log(log, cases, models)
    print_searches(cases)
    print_means(cases)
    for case, seeds in sorted(models.items()):
        print("{} at {}: rank correlation of times {:.2f}, right calls {:.1%}".format(*case[:2], *np.median(seeds, axis=0)))
    if options.plot:
        plot(cases, options.plot)


if __name__ == "__main__":
    main()
