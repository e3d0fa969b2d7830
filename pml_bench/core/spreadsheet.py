"""Keep users' text from being read as a formula when a CSV file is opened in a spreadsheet."""

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would evaluate."""
    return f"'{text}" if text.lstrip("' ").startswith(_FORMULA_STARTS) else text


def from_text_cell(cell: str) -> str:
    """Undo `as_text_cell`."""
    guarded = cell.startswith("'") and cell.lstrip("' ").startswith(_FORMULA_STARTS)
    return cell[1:] if guarded else cell
