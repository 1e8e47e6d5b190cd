"""Files of named NumPy arrays, with a format version."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from etils import epath

from mt3_events.base.errors import InputError, check_version
from mt3_events.files import atomic


def write(path: epath.Path, version: int, arrays: Mapping[str, Any]) -> None:
    """Writes a compressed `.npz` file."""
    content = io.BytesIO()
    np.savez_compressed(content, format_version=version, **arrays)
    atomic.write_bytes(path, content.getvalue())


def read(path: epath.Path, version: int) -> dict[str, np.ndarray]:
    """Returns the arrays. Raises InputError if the file is damaged, or of another version."""
    try:
        arrays = dict(np.load(io.BytesIO(path.read_bytes())))
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be read ({error})") from None
    check_version(arrays.get("format_version"), version, path)
    return arrays
