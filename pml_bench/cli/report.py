"""`pml-bench report`: tables, tests and plots from stored results."""

from pathlib import Path
from typing import Any

import click


@click.command("report")
@click.argument(
    "folders", nargs=-1, required=True, metavar="DIR...", type=click.Path(path_type=Path)
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write the report. Default: DIR. Required to merge folders.",
)
@click.option("--against", metavar="LABEL", help="Test this method against each of the others.")
@click.option(
    "--test",
    type=click.Choice(["paired-t", "corrected-t", "wilcoxon", "none"]),
    help="The test behind the marks; corrected-t allows for overlapping splits. Default: paired-t.",
)
@click.option("--alpha", type=float, help="The significance level. Default: 0.05.")
@click.option("--digits", type=int, help="Decimals to show. Default: 3.")
@click.option(
    "--bold",
    type=click.Choice(["best", "tied"]),
    help="Bold the best mean, or also those not significantly behind it. Default: best.",
)
@click.option(
    "--contestant",
    "contestants",
    metavar="LABEL",
    multiple=True,
    help="A column that competes for bold and ranks; repeat it. Default: no oracle or sweep.",
)
@click.option("--metric", "metrics", metavar="NAME", multiple=True, help="Only this; repeat it.")
@click.option("--quiet", is_flag=True, help="Write the files without printing the tables.")
def command(folders: tuple[Path, ...], out: Path | None, quiet: bool, **options: Any) -> None:
    """Rebuild tables, tests and plots from a results folder, fitting nothing.

    Several folders that share a seed and splits are merged into one report. Options override the
    `report:` section of the config that made the (first) folder.
    """
    from rich.console import Console

    from pml_bench.report import terminal_tables, write_report
    from pml_bench.report.merge import read_study

    chosen = {key: value for key, value in options.items() if value != ()}
    written = write_report(folders, out, **chosen)
    if not quiet:
        console = Console()
        for table in terminal_tables(read_study(folders), **chosen):
            console.print(table)
    names = dict.fromkeys(
        "plots/" if path.suffix in (".pdf", ".png") else path.name for path in written
    )
    click.echo(f"Wrote {', '.join(names)} in {written[0].parent}")
