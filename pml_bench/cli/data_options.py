"""The data options, for the commands that read a user's file."""

import re
from collections.abc import Callable
from typing import Any

import click

_OPTIONS = [
    click.option("--tags", metavar="COLUMN", help="The column that holds each row's tags."),
    click.option("--tag-separator", metavar="TEXT", help="What separates tags.  [default: ,]"),
    click.option(
        "--labels",
        metavar="COLUMNS",
        multiple=True,
        help="Or a 0/1 column per label: a,b,c or 'tag_*', -6 for the last six, an XML file.",
    ),
    click.option("--text", metavar="COLUMNS", multiple=True, help="Columns of free text."),
    click.option("--drop", metavar="COLUMNS", multiple=True, help="Columns to ignore."),
    click.option("--id", metavar="COLUMNS", multiple=True, help="Columns that identify a row."),
    click.option("--sheet", metavar="NAME", help="The worksheet of an Excel file."),
    click.option("--delimiter", metavar="CHAR", help="A table's delimiter, or 'tab'."),
    click.option("--decimal", type=click.Choice([".", ","]), help="A table's decimal mark."),
    click.option("--encoding", metavar="NAME", help="A text file's encoding, such as cp1251."),
    click.option("--header-row", type=click.IntRange(1), metavar="N", help="The header's line."),
    click.option(
        "--orientation",
        type=click.Choice(["rows", "columns"]),
        help="Where the instances are in a square label matrix.",
    ),
]


def data_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options of `pml_bench.load` to a command."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def load_keywords(given: dict[str, Any]) -> dict[str, Any]:
    """Turn the options that were given into keywords for `pml_bench.load`."""
    keywords = {key: value for key, value in given.items() if value not in (None, ())}
    labels = keywords.get("labels", ())
    if len(labels) == 1 and re.fullmatch(r"-?[0-9]{1,9}", labels[0]):
        keywords["labels"] = int(labels[0])
    if "tag_separator" in keywords:
        typed = keywords["tag_separator"]
        keywords["tag_separator"] = {"\\n": "\n", "\\t": "\t"}.get(typed, typed)
    return keywords
