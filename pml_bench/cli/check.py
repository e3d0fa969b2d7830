"""`pml-bench check`: has any figure moved?"""

import math
from pathlib import Path

import click


@click.command("check")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--against",
    "reference",
    metavar="DIR",
    required=True,
    type=click.Path(path_type=Path),
    help="The reference, such as a committed results folder.",
)
@click.option(
    "--tolerance",
    type=float,
    default=0.005,
    show_default=True,
    help="How far a mean may move. The default allows for another CPU's rounding.",
)
def command(folder: Path, reference: Path, tolerance: float) -> None:
    """Compare two results folders, and name each drifted or missing cell.

    Exits with 1 if a mean moved by more than the tolerance, or if either folder lacks a figure
    that the other has. A slice made by `run --only` answers only for what it asked for. Times are
    not compared.
    """
    if not 0 <= tolerance < math.inf:
        raise click.BadParameter("must be a number from 0 up.", param_hint="--tolerance")
    from pml_bench.report.drift import find_drift

    drift = find_drift(folder, reference, tolerance)
    for word, lines in (("Drifted", drift.drifted), ("Missing", drift.missing)):
        for line in lines:
            click.echo(f"{word}: {line}")
    scope = f"{drift.compared} figures{' of the slice' if drift.is_slice else ''}"
    if drift.passed:
        click.echo(
            f"OK: all {scope} are within {tolerance:g} of {reference} "
            f"(largest difference {drift.largest:.2g})."
        )
        return
    for cause in drift.causes:
        click.echo(f"Changed: {cause}")
    click.echo(
        f"FAILED: {len(drift.drifted)} of {scope} moved by more than {tolerance:g}; "
        f"cells with a missing figure: {len(drift.missing)}."
    )
    raise SystemExit(1)
