"""Keeps a transcription from taking the place of its recording's labels."""

import contextlib
import functools
import os
import pathlib
import re
from collections.abc import Mapping

from mt3_events.base.errors import InputError
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.finding import find_sources
from mt3_events.corpora.listing_report import ListingReport
from mt3_events.notes.midi.reader import MIDI_SUFFIXES

_LABEL_FOLDER = re.compile("midi|mid$|label|annot|note|score|truth|^ref", re.IGNORECASE)


def check_not_labels(audio_by_midi_file: Mapping[pathlib.Path, pathlib.Path]) -> None:
    """Raises InputError if a MIDI file to be written would replace, or pass for, its labels.

    Labels are a MIDI file of the recording's name, beside it or in a folder such as `midi/` or
    `labels/`, or a file that a `manifest.csv` above the recording lists.
    """
    listed_in = functools.cache(_labels_of_manifest)
    for midi_file, audio_file in audio_by_midi_file.items():
        # A link to a recording has its labels beside the link.
        audio_folder = audio_file.parent.resolve()
        if midi_file.exists():
            real_file = midi_file.resolve()
            recording = audio_folder / audio_file.name
            is_listed = any(real_file in listed_in(folder) for folder in recording.parents)
            if is_listed or _is_named_as_labels(real_file, recording):
                raise InputError(
                    f"{midi_file} is taken for the labels of {audio_file}, so it is never "
                    "replaced; choose another --out"
                )
        is_beside = midi_file.parent.resolve() == audio_folder
        if is_beside and midi_file.stem.casefold() == audio_file.stem.casefold():
            _check_no_labels_beside(audio_file, midi_file)


def _is_named_as_labels(midi_file: pathlib.Path, audio_file: pathlib.Path) -> bool:
    if midi_file.stem.casefold() != audio_file.stem.casefold():
        return False
    shared_folder = os.path.commonpath([midi_file.parent, audio_file.parent])
    own_folders = set(midi_file.parent.relative_to(shared_folder).parts)
    own_folders -= set(audio_file.parent.relative_to(shared_folder).parts)
    return not own_folders or any(map(_LABEL_FOLDER.search, own_folders))


def _check_no_labels_beside(audio_file: pathlib.Path, midi_file: pathlib.Path) -> None:
    for suffix in (*MIDI_SUFFIXES, *map(str.upper, MIDI_SUFFIXES)):
        labels = audio_file.with_suffix(suffix)
        if labels.exists():
            raise InputError(
                f"{midi_file} would pass for the labels {labels}; choose another --out"
            )


def _labels_of_manifest(folder: pathlib.Path) -> set[pathlib.Path]:
    manifest = folder / "manifest.csv"
    sources = []
    if manifest.is_file():
        with contextlib.suppress(InputError):  # A table of another kind lists no labels.
            sources = find_sources(manifest, BuildOptions(), ListingReport(), labels_only=True)
    return {file.resolve() for source in sources for file in source.files()}
