"""What low-rank kernels and the neighbour index cost in accuracy, on one 80/20 split."""

import time

from tabulate import tabulate
from threadpoolctl import threadpool_limits

from pml_bench import load, make_method
from pml_bench.datasets import prepare
from pml_bench.protocol.metrics import evaluate
from pml_bench.protocol.noise import Noise
from pml_bench.protocol.splits import make_splits

DATASETS = ("delicious", "bibtex")
METHODS = ("sieve", "drama", "br", "ml-knn")
LABELS, FALSE_LABELS = 15, 2


def measure(dataset: str) -> list[list[str]]:
    data = prepare(load(dataset), most_frequent=LABELS, drop_unlabelled=True)
    candidates = Noise("extra", FALSE_LABELS).draw(data.Y, seed=0)
    train, test = make_splits("holdout", seed=0)[0].rows(len(data.Y))
    rows = []
    for name in METHODS:
        figures = []
        for approximate in (False, True):
            model = make_method(name, approximate=approximate, random_state=0)
            model.fit(data.X[:300], candidates[:300])  # loads the compiled code
            start = time.process_time()
            scores = model.fit(data.X[train], candidates[train]).decision_function(data.X[test])
            seconds = time.process_time() - start
            metrics = evaluate(data.Y[test], model.labels_from_scores(scores), scores)
            figures.append(
                (
                    f"{metrics['average_precision']:.3f}",
                    f"{metrics['micro_f1']:.3f}",
                    f"{seconds:.1f}",
                )
            )
        rows.append(
            [f"{dataset}, {len(train):,} rows", name, *map(" → ".join, zip(*figures, strict=True))]
        )
    return rows


def main() -> None:
    with threadpool_limits(1):
        rows = [row for dataset in DATASETS for row in measure(dataset)]
    headers = ["Data", "Method", "Average precision", "Micro-F1", "Seconds"]
    print("Exact → approximate", tabulate(rows, headers, tablefmt="github"), sep="\n\n")


if __name__ == "__main__":
    main()
