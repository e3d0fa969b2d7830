"""How a report is drawn up: the config's `report:` section, then the caller's overrides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from pml_bench.core.errors import ConfigError, did_you_mean
from pml_bench.report.study import Study

TESTS = {
    "paired-t": "paired t-test",
    "corrected-t": "corrected resampled t-test",
    "wilcoxon": "Wilcoxon signed-rank test with Holm's correction",
    "none": "",
}
BOLD_RULES = ("best", "tied")


@dataclass(frozen=True)
class Options:
    """The choices behind every table of one report."""

    digits: int = 3
    against: str | None = None
    test: str = "paired-t"
    alpha: float = 0.05
    bold: str = "best"
    contestants: Sequence[str] | None = None
    metrics: Sequence[str] | None = None


def resolve_options(study: Study, overrides: Mapping[str, Any] | None = None) -> Options:
    """Fill in every option for this study. None means not chosen; bad values raise ConfigError."""
    section = dict(study.manifest["config"].get("report") or {})
    # A run of part of a config may lack the methods that its report section names.
    named = [label for label in section.get("contestants") or () if label in study.labels]
    section["contestants"] = named or None
    if section.get("against") not in study.labels:
        section["against"] = None
    given = [*section.items(), *(overrides or {}).items()]
    chosen: dict[str, Any] = {key: value for key, value in given if value is not None}
    for key in chosen:
        _require("report option", key, [field.name for field in fields(Options)])
    options = Options(**chosen)
    _require("test", options.test, list(TESTS))
    _require("bold rule", options.bold, BOLD_RULES)
    for metric in options.metrics or ():
        _require("metric", metric, study.metrics)
    if options.digits not in range(1, 9):
        raise ConfigError(f"'digits' must be a whole number from 1 to 8, not {options.digits!r}.")
    if not 0 < options.alpha < 1:
        raise ConfigError(f"'alpha' must lie between 0 and 1, not {options.alpha!r}.")

    contestants = [study.labels[column] for column in study.contestants(options.contestants)]
    against = study.labels[study.column(options.against or contestants[0])]
    metrics = list(dict.fromkeys(options.metrics or study.metrics))
    return replace(options, against=against, contestants=contestants, metrics=metrics)


def _require(what: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        hint = did_you_mean(value, choices) or f" Choose from {', '.join(choices)}."
        raise ConfigError(f"There is no {what} {value!r} here.{hint}")
