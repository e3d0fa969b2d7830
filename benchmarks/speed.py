"""Time each core method on one core, against the plain program and against its floor.

A time covers a fit and the scores of the test rows, with nothing shared between fits.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import plain
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from pml_bench import load, make_method
from pml_bench.core.arrays import Array
from pml_bench.protocol.metrics import evaluate
from pml_bench.protocol.noise import Noise
from pml_bench.protocol.scaling import fit_scaling
from pml_bench.protocol.splits import make_splits

Program = Callable[[Array, Array, Array], Any]

SETTINGS = {"scene": (3, "none"), "emotions": (4, "minmax")}
ENOUGH_SECONDS, MOST_REPEATS = 1.0, 20

#: The products that a method cannot avoid.
FLOORS: dict[str, Program] = {
    "all pairs": lambda X, _, new: (X @ X.T, new @ X.T),
    "test pairs": lambda X, _, new: new @ X.T,
    "X'X": lambda X, *_: X.T @ X,
}

CASES: list[tuple[str, str, str, Program, str]] = [
    ("drama", "scene", "cvxopt, SVR, trees", plain.drama, "all pairs"),
    ("n-drama", "scene", "cvxopt, SVR", partial(plain.drama, rounds=0), "all pairs"),
    ("pml-fp", "emotions", "one cvxopt W-step", plain.w_step, "X'X"),
    ("pml-lc", "emotions", "one cvxopt W-step", plain.w_step, "X'X"),
    ("ranksvm", "emotions", "cvxopt", plain.ranksvm, "X'X"),
    ("p-vls", "scene", "NNLS, SVC", plain.p_vls, "all pairs"),
    ("p-map", "scene", "NNLS, SVC", plain.p_map, "all pairs"),
    ("cplst", "scene", "Ridge", plain.cplst, "X'X"),
    ("pml-knn", "scene", "KNeighborsRegressor", plain.pml_knn, "test pairs"),
    ("ml-knn", "scene", "NearestNeighbors", plain.ml_knn, "all pairs"),
    ("br", "scene", "scikit-multilearn, SVC", plain.binary_relevance, "all pairs"),
    ("bsvm", "scene", "scikit-multilearn, SVC", plain.linear_relevance, "X'X"),
    ("lift", "scene", "KMeans, SVC", plain.lift, "X'X"),
]


def problem(name: str) -> tuple[tuple[Array, Array, Array], Array]:
    """Return a program's three arguments, and the test rows' true labels."""
    data, (size, scale) = load(name), SETTINGS[name]
    candidates = Noise("fixed-size", size).draw(data.Y, seed=0)
    train, test = make_splits("holdout", seed=0)[0].rows(len(data.Y))
    X = fit_scaling(data.X[train], scale).apply(data.X)
    return (X[train], candidates[train], X[test]), data.Y[test]


def best_time(program: Program, arguments: tuple[Array, Array, Array]) -> tuple[float, Any]:
    """Repeat a quick program and keep its least processor time."""
    times: list[float] = []
    while sum(times) < ENOUGH_SECONDS and len(times) < MOST_REPEATS:
        start = time.process_time()
        result = program(*arguments)
        times.append(time.process_time() - start)
    return min(times), result


def measure(name: str, dataset: str, words: str, program: Program, floor: str) -> dict[str, str]:
    def method(X: Array, Y: Array, new: Array) -> Array:
        return make_method(name, random_state=0).fit(X, Y).decision_function(new)

    arguments, truth = problem(dataset)
    method(*arguments)  # compiles
    (ours, our_scores), (theirs, their_scores), (least, _) = (
        best_time(timed, arguments) for timed in (method, program, FLOORS[floor])
    )
    precisions = (
        evaluate(truth, truth, s)["average_precision"] for s in (our_scores, their_scores)
    )
    return {
        "Method": name,
        "Data": dataset,
        "Ours, s": f"{ours:.3f}",
        "Plain program": words,
        "Plain, s": f"{theirs:.3f}",
        "Speed-up": f"{theirs / ours:.{0 if theirs > 10 * ours else 1}f}×",
        "Floor, s": f"{least:.4f} ({floor})",
        "Average precision, ours / plain": " / ".join(f"{value:.3f}" for value in precisions),
    }


def main(names: list[str]) -> None:
    rows = []
    with threadpool_limits(1):
        for case in CASES:
            if case[0] in names or not names:
                rows.append(measure(*case))
                print(f"{case[0]}: {rows[-1]['Speed-up']}", file=sys.stderr)
    print(tabulate(rows, headers="keys", tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main(sys.argv[1:])
