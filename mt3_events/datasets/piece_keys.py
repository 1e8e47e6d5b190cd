"""A digest of all that loading a piece depends on. While that stays, the piece is reused."""

import dataclasses
import json
import os
import pathlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mt3_events.base.digests import digest
from mt3_events.corpora.build_options import BuildOptions, soundfont_paths
from mt3_events.corpora.sources import Source
from mt3_events.datasets.build_inputs import BuildInputs

# These choose pieces and their splits, or show in a source's fields and files. Any other option
# counts, so that a new one cannot be forgotten.
_OPTIONS_BESIDE_LOADING = (
    *("layout", "dedup", "strict", "validation_share", "test_share"),
    *("exclude", "soundfont", "labels", "labels_also"),
)


class _NoDescriptionError(Exception):
    """A value cannot be told from another by any text that it gives."""


def piece_keys(
    sources: Sequence[Source], options: BuildOptions, inputs: BuildInputs, code: Any
) -> dict[str, str]:
    """Returns the keys by id. A source with a field that cannot be compared has none.

    Args:
        sources: The pieces as the layout lists them.
        options: Those of the build.
        inputs: Has the stamps of their files, and of any soundfont.
        code: Stands for the code that reads and stores them, in a form that JSON can hold.
    """
    loading_options = {
        name: value
        for name, value in dataclasses.asdict(options).items()
        if name not in _OPTIONS_BESIDE_LOADING
    }
    # What is done about findings matters only to the pieces that have some, which `Selection` sees.
    loading_options["checks_labels"] = options.labels != "off"
    soundfonts = [inputs.stamps[soundfont] for soundfont in soundfont_paths(options)]
    shared = [code, _described(loading_options), soundfonts]
    keys = {}
    for source in sources:
        try:
            fields = _described(source)
        except _NoDescriptionError:
            continue
        stamps = [inputs.stamps[file] for file in source.files()]
        keys[source.id] = digest(json.dumps([shared, fields, stamps]).encode())
    return keys


def _described(value: Any) -> Any:
    """Returns all of a value as JSON can hold it. A plug-in's source may have any fields."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, pathlib.PurePath):
        return os.path.abspath(value)
    if isinstance(value, list | tuple):
        return [_described(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(json.dumps(_described(item)) for item in value)
    if isinstance(value, Mapping):
        return _described(list(value.items()))
    if isinstance(value, np.ndarray):
        return _described(value.tolist())
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = [_described(getattr(value, field.name)) for field in dataclasses.fields(value)]
        return [type(value).__module__, type(value).__qualname__, fields]
    text = repr(value)
    # By convention, angle brackets and an ellipsis mark a text that leaves something out.
    if "<" in text or "..." in text:
        raise _NoDescriptionError
    return text
