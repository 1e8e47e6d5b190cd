"""`fingerprints.npz`: the fingerprint of each recording, so that no audio is searched twice."""

from collections.abc import Mapping

import numpy as np
from etils import epath

from mt3_events.audio.fingerprints import Fingerprint
from mt3_events.files import array_files

FILE = "fingerprints.npz"
FORMAT_VERSION = 1


def write(path: epath.Path, prints: Mapping[str, Fingerprint]) -> None:
    """Writes fingerprints by their pieces' ids."""
    array_files.write(path, FORMAT_VERSION, to_arrays(prints))


def read(path: epath.Path) -> dict[str, Fingerprint]:
    """Returns the fingerprints by id. Raises InputError if the file cannot be used."""
    return from_arrays(array_files.read(path, FORMAT_VERSION))


def to_arrays(prints: Mapping[str, Fingerprint]) -> dict[str, np.ndarray]:
    """Puts fingerprints end to end."""
    ids = sorted(prints)
    return {
        "ids": np.array(ids, str),
        "num_frames": np.array([prints[name].num_frames for name in ids], np.int64),
        "edges": np.cumsum([0, *(len(prints[name].peaks) for name in ids)]),
        "peaks": np.concatenate([np.zeros(0, np.uint32), *(prints[name].peaks for name in ids)]),
    }


def from_arrays(arrays: Mapping[str, np.ndarray]) -> dict[str, Fingerprint]:
    """Undoes `to_arrays`."""
    peaks = np.split(arrays["peaks"], arrays["edges"][1:-1])
    prints = map(Fingerprint, peaks, arrays["num_frames"].tolist())
    return dict(zip(arrays["ids"].tolist(), prints, strict=False))
