"""Size limits, far above real use, and reading and writing files within them."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from pml_bench.core.errors import ConfigError, DataError
from pml_bench.core.files import write_atomically

MIB = 2**20
MAX_BYTES = 4096 * MIB
MAX_DENSE_CELLS = 10**9
MAX_ROWS = 10**8
MAX_COLUMNS = 5 * 10**6
#: An archive may always expand to FREE_BYTES, and past that to MAX_RATIO times its own size.
FREE_BYTES = 256 * MIB
MAX_RATIO = 200

COMPRESSIONS: dict[str, Any] = {".gz": gzip, ".xz": lzma, ".bz2": bz2}
_MAGIC = {".gz": (b"\x1f\x8b",), ".xz": (b"\xfd7zXZ",), ".bz2": (b"1AY&SY", b"\x17rE8P\x90")}


def plain_name(path: Path) -> Path:
    """Return the path without a suffix of compression."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def check_file(path: Path) -> None:
    """Refuse a file that is empty or past the size limit."""
    size = path.stat().st_size
    if not size:
        raise DataError(f"{path} is empty.")
    check_expansion(path, size, size)


def read_bytes(path: Path) -> bytes:
    """Read a file, undoing gzip, xz or bzip2 compression whatever its name says."""
    check_file(path)
    with path.open("rb") as stored:
        start = stored.read(10)
        stored.seek(0)
        for suffix, magic in _MAGIC.items():
            if start.startswith(magic, 4 if suffix == ".bz2" else 0):
                return _expand(path, stored, COMPRESSIONS[suffix])
        return stored.read()


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file atomically, compressed if its name says so."""
    compression = COMPRESSIONS.get(path.suffix.lower())
    write_atomically(path, compression.compress(content) if compression else content)


def _expand(path: Path, stored: Any, compression: Any) -> bytes:
    pieces, size = [], 0
    try:
        with compression.open(stored) as expanding:
            while piece := expanding.read(4 * MIB):
                pieces.append(piece)
                size += len(piece)
                check_expansion(path, stored.tell(), size)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise DataError(f"{path} is truncated or damaged: {error}.") from None
    if not size:
        raise DataError(f"{path} is empty.")
    return b"".join(pieces)


def check_expansion(path: Path, stored: int, expanded: int) -> None:
    """Refuse content that is too large, or out of all proportion to its archive."""
    if expanded > MAX_BYTES:
        raise DataError(f"{path} holds more than the limit of {MAX_BYTES // MIB} MiB.")
    if expanded > max(FREE_BYTES, MAX_RATIO * stored):
        raise DataError(
            f"{path} expands past the limit for archives: {FREE_BYTES // MIB} MiB and {MAX_RATIO} "
            "times its own size. If it is real data, store it uncompressed or sparse."
        )


def check_zip(path: Path) -> None:
    """Apply the limits to a ZIP container. Python never reads past a member's stated size."""
    with zipfile.ZipFile(path) as archive:
        expanded = sum(member.file_size for member in archive.infolist())
    check_expansion(path, path.stat().st_size, expanded)


def check_shape(what: str, rows: int, columns: int, *, is_sparse: bool = False) -> None:
    """Refuse a matrix before it is allocated. `what` names the file and the variable."""
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        limit = f"{MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns"
    elif not is_sparse and rows * columns > MAX_DENSE_CELLS:
        limit = f"{MAX_DENSE_CELLS:,} dense cells"
    else:
        return
    raise DataError(f"{what} would be {rows:,} x {columns:,}, past the limit of {limit}.")


@contextmanager
def damage_reported(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever another library's parser raises on a bad file into a DataError."""
    try:
        yield
    except (DataError, ConfigError, PermissionError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise DataError(f"{path} is truncated, damaged or not {kind}: {cause}") from error


def import_extra(module: str, extra: str, path: Path) -> Any:
    """Import the optional library that a file needs, or say how to install it."""
    try:
        return import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise DataError(f"{path} needs {package}: pip install 'pml-bench[{extra}]'") from None
