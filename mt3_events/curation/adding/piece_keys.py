"""A piece's key: a digest of all that loading it depends on. While that stays, it is reused."""

import dataclasses
import functools
import json
import os
import pathlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mt3_events.base import remarks
from mt3_events.base.errors import InputError
from mt3_events.base.progress import bar
from mt3_events.corpora.build_options import BuildOptions, soundfont_paths
from mt3_events.corpora.sources import Source
from mt3_events.files.digests import digest
from mt3_events.parallel.workers import Workers

# Raise this when the same files and options give other data, chord tokens, run samples or
# fingerprints, so that datasets are built again and no piece is reused.
RECIPE = 5
# These choose pieces and their splits, or show in a source's fields and files. Any other option
# counts, so that a new one cannot be forgotten.
_OPTIONS_BESIDE_LOADING = (
    *("layout", "dedup", "strict", "validation_share", "test_share"),
    *("exclude", "soundfont", "labels", "labels_also"),
)


def piece_keys(
    sources: Sequence[Source],
    options: BuildOptions,
    stamps: Mapping[pathlib.Path, object],
    pool: Workers,
) -> dict[str, str]:
    """Returns the keys by id.

    A source of a user's own class is told by what it reads, since its code may have been edited.

    Args:
        sources: The pieces as the layout lists them.
        options: Those of the build.
        stamps: The size and the times of each of their files, and of any soundfont.
        pool: Reads the sources of a user's own class.
    """
    settings = [item for item in vars(options).items() if item[0] not in _OPTIONS_BESIDE_LOADING]
    # What is done about findings matters only to the pieces that have some, which `Selection` sees.
    settings.append(("checks_labels", options.labels != "off"))
    soundfonts = [stamps[soundfont] for soundfont in soundfont_paths(options)]

    own_sources = [source for source in sources if _is_users(type(source))]
    contents = {}
    if own_sources:
        digests = pool.map(functools.partial(_content_digest, options), own_sources, "threads")
        counted = bar("Looking for changes", "piece", digests, len(own_sources))
        contents = dict(zip([source.id for source in own_sources], counted, strict=True))

    keys = {}
    for source in sources:
        reading = [RECIPE, contents.get(source.id, digest())]
        files = [stamps[file] for file in source.files()]
        text = json.dumps([[reading, settings, soundfonts], source, files], default=_described)
        keys[source.id] = digest(text.encode())
    return keys


def _is_users(definition: Any) -> bool:
    return not definition.__module__.startswith("mt3_events.")


def _content_digest(options: BuildOptions, source: Source) -> str:
    """Returns a digest of a piece's notes, and of any sound that the user's code reads."""
    sounds: list[np.ndarray | None] = []
    try:
        with remarks.collecting():  # The build reports them when it reads the piece.
            notes = source.read_notes(options.sustain)
            if _is_users(source.read_audio):
                sounds.append(source.read_audio())
            if options.stems and _is_users(source.read_stems):
                sounds += source.read_stems()
    except InputError as error:
        return digest(repr(error).encode())
    return digest(notes.to_array(), *(sound for sound in sounds if sound is not None))


def _described(value: Any) -> Any:
    """Returns a path or a source in a form that JSON can hold."""
    if isinstance(value, pathlib.PurePath):
        return os.path.abspath(value)
    if not isinstance(value, Source):
        return repr(value)
    # The fields that a user's class adds may be anything. They show in what it reads.
    kind = Source if _is_users(type(value)) else type(value)
    fields = [getattr(value, field.name) for field in dataclasses.fields(kind)]
    fields = [list(field.items()) if isinstance(field, dict) else field for field in fields]
    return [kind.__module__, kind.__qualname__, fields]
