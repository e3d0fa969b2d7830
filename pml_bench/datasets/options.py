"""The data options, which are the same in `load`, in configs and on the command line."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from os import PathLike
from typing import Any, Self, TypeAlias

from pml_bench.core.errors import ConfigError, did_you_mean

Names: TypeAlias = str | Sequence[str] | None


@dataclass(frozen=True)
class DataOptions:
    """See `pml_bench.load` for the meaning of each."""

    labels: Names | int | PathLike[str] = None
    tags: str | None = None
    tag_separator: str = ","
    id: Names = None
    text: Names = None
    drop: Names = None
    orientation: str | None = None
    sheet: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header_row: int | None = None

    def __post_init__(self) -> None:
        if self.tags is not None and self.labels is not None:
            raise ConfigError(
                "Give `labels` (a column per label) or `tags` (one column), not both."
            )
        if self.tags is not None and not isinstance(self.tags, str):
            raise ConfigError(f"`tags` is the name of one column, not {self.tags!r}.")
        if not isinstance(self.tag_separator, str) or not self.tag_separator:
            raise ConfigError("`tag_separator` must be at least one character.")
        if self.orientation not in (None, "rows", "columns"):
            raise ConfigError(
                "`orientation` is 'rows' (labels are n x q) or 'columns' (q x n), "
                f"not {self.orientation!r}."
            )
        if self.decimal not in (None, ".", ","):
            raise ConfigError(f"`decimal` is '.' or ',', not {self.decimal!r}.")
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise ConfigError(f"`delimiter` is one character or 'tab', not {self.delimiter!r}.")
        row = self.header_row
        if row is not None and (not isinstance(row, int) or row < 1):
            raise ConfigError(f"`header_row` counts from 1, so it cannot be {row!r}.")

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> Self:
        """Take the keywords of `load` from a function that passes them on."""
        known = [field.name for field in fields(cls)]
        for key in keywords.keys() - known:
            raise ConfigError(f"There is no option {key!r}.{did_you_mean(key, known)}")
        return cls(**{key: value for key, value in keywords.items() if value is not None})

    def named_columns(self) -> list[str]:
        """Return every column name that the options mention; lists may still be comma-joined."""
        labels = None if isinstance(self.labels, int | PathLike) else self.labels
        options = (labels, self.tags, self.id, self.text, self.drop)
        return [name for option in options for name in as_list(option)]


def as_list(names: Names) -> list[str]:
    """Accept one name where several may be given."""
    if names is None:
        return []
    if isinstance(names, str) or not isinstance(names, Iterable):
        return [str(names)]
    return [str(name) for name in names]
