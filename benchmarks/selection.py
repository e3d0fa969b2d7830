"""What choosing parameters on the candidates loses against choosing them on the true labels.

    python benchmarks/selection.py [--out FOLDER] [--jobs N]

Both rules get the same grid and the same inner splits, and are scored on the true test labels.
The mean over the grid shows what a blind choice would give. Prints the table of docs/protocol.md.
"""

import tempfile
from pathlib import Path
from typing import Any

import click
import pandas as pd
from tabulate import tabulate

import pml_bench

#: A low and a high number of candidates for each dataset.
SIZES = {"emotions": [3, 5], "image": [2, 4], "scene": [2, 4], "yeast": [7, 11], "medical": [5, 15]}
PENALTIES = [0.1, 1, 10, 100, 1000]
#: The method, the parameter, its values, and the metric that both chooses and scores.
SEARCHES = [
    ("pml-knn", "k", [3, 5, 10, 20, 40], "average_precision"),
    ("pml-ni", "penalty", PENALTIES, "average_precision"),
    ("kernel-ridge", "penalty", PENALTIES, "average_precision"),
    ("ridge", "threshold", [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9], "micro_f1"),
]
RULES = ("candidates", "oracle")


def config() -> dict[str, Any]:
    datasets, methods = [], []
    for name, sizes in SIZES.items():
        common = {"name": name, "scale": "standard" if name == "emotions" else "none"}
        plausible = {"label": f"{name}-plausible", "noise": "instance-dependent", "candidates": 1}
        datasets += [common | {"candidates": sizes}, common | plausible]
    for name, parameter, values, metric in SEARCHES:
        methods.append({"name": name, "sweep": {parameter: values}})
        methods += [
            {
                "name": name,
                "label": f"{name}/{rule}",
                "grid": {parameter: values},
                "select": {"labels": rule, "metric": metric},
            }
            for rule in RULES
        ]
    return {"name": "selection", "datasets": datasets, "methods": methods}


def rows(results: pml_bench.Results) -> list[list[Any]]:
    found = []
    for name, parameter, _, metric in SEARCHES:
        table = results.table(metric)
        plausible = table.index.get_level_values("dataset").str.endswith("-plausible")
        for noise, part in (("fixed-size", ~plausible), ("instance-dependent", plausible)):
            means: pd.DataFrame = table[part]
            fair, oracle = (means[f"{name}/{rule}"] for rule in RULES)
            blind = means.loc[:, means.columns.str.startswith(f"{name} ")].mean(axis=1)
            loss = oracle - fair
            figures = [blind.mean(), fair.mean(), oracle.mean(), loss.mean(), loss.max()]
            found.append([f"{name} `{parameter}`", metric, noise, *figures])
    return found


@click.command(help=__doc__)
@click.option("--out", type=click.Path(path_type=Path), help="Keep the runs here, and resume.")
@click.option("--jobs", default=1)
def main(out: Path | None, jobs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        results = pml_bench.run(config(), out or scratch, jobs=jobs, report=False)
    if results.manifest["missing_datasets"] or (results.runs["status"] != "ok").any():
        raise click.ClickException(f"Not every run could be done: {results}")
    headers = ["Search", "Metric", "Noise", "Blind", "Candidates", "Oracle", "Loss", "Worst loss"]
    click.echo(tabulate(rows(results), headers, tablefmt="github", floatfmt=".3f"))


if __name__ == "__main__":
    main()
