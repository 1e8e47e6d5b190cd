"""The digest that names contents."""

import hashlib

import numpy as np


def digest(*parts: bytes | np.ndarray) -> str:
    """Returns 32 hexadecimal digits for the bytes of all the parts."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part if isinstance(part, bytes) else np.ascontiguousarray(part).data)
    return hashed.hexdigest()[:32]
