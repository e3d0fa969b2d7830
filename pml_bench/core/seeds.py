"""Seeds derived from names, so that no figure depends on the order of the runs."""

import hashlib
import json


def derive_seed(*parts: str | int | float | None) -> int:
    """Return a 32-bit seed that depends on the parts alone, on every platform."""
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:4], "big")
