"""Slakh2100 in its three releases, and Cerberus4's quartets of its stems."""

import dataclasses
import itertools
import pathlib
from collections.abc import Iterator
from typing import Any

import yaml

from mt3_events.base import text_files
from mt3_events.base.errors import InputError
from mt3_events.base.splits import SPLIT_NAMES
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Ensemble, Source
from mt3_events.notes.groupings import program_map
from mt3_events.notes.note_tables import DRUMS

METADATA = r"(?:(?P<folder>[^/]+)/)?(?P<track>Track(?P<number>\d{5}))/metadata\.yaml"
_LAST_OF_SPLIT = {"train": 1500, "validation": 1875, "test": 99999}
_QUARTET = {"Piano": 0, "Guitar": 24, "Bass": 32, "Drums": DRUMS}
_BASSES, _BASS_AT_PITCH = range(32, 40), "scarbee_jay_bass_slap_both.nkm"
_TONES = ("Track01500/S12", "Track01500/S13")
_MAX_METADATA = 1 << 16


@dataclasses.dataclass(frozen=True)
class _Track:
    """`mix` is None where it holds other stems than these."""

    name: str
    split: str
    metadata: pathlib.Path
    mix: pathlib.Path | None
    stems: list[tuple[Source, str]]


def read(listing: Listing) -> Iterator[Source]:
    for track in _tracks(listing):
        stems = [stem for stem, _ in track.stems]
        if not listing.as_published:
            programs = [*program_map("slakh").tolist(), DRUMS]
            stems = [dataclasses.replace(s, program=programs[s.program or 0]) for s in stems]
        yield Ensemble(track.name, track.mix, track.metadata, track.split, parts=tuple(stems))


def read_cerberus4(listing: Listing) -> Iterator[Source]:
    for track in _tracks(listing):
        choices = {name: [s for s, kind in track.stems if kind == name] for name in _QUARTET}
        if missing := [name.lower() for name, stems in choices.items() if not stems]:
            listing.report.exclude(track.name, f"it has no {' or '.join(missing)} stem")
        for stems in itertools.product(*choices.values()):
            name = f"{track.name}/{'-'.join(stem.labels.stem for stem in stems)}"
            if not listing.as_published:
                pairs = zip(stems, _QUARTET.values(), strict=True)
                stems = tuple(dataclasses.replace(stem, program=p) for stem, p in pairs)
            yield Ensemble(name, None, track.metadata, track.split, track.name, parts=stems)


def _tracks(listing: Listing) -> Iterator[_Track]:
    for path, match in listing.matching(METADATA):
        name, above = match["track"], (match["folder"] or "").casefold()
        if above == "omitted" and not listing.root.resolve().match("omitted"):
            if not listing.excludes(name):
                listing.report.exclude(name, "the redux release omits it as a duplicate")
            continue
        by_number = next(s for s, last in _LAST_OF_SPLIT.items() if int(match["number"]) <= last)
        try:
            stems = [_stem(listing, name, path, *entry) for entry in _described(path).items()]
        except InputError as error:
            listing.skip(path, error)
            continue
        # The metadata's flags and folders are unreliable, so the files decide.
        stems = [row for row in stems if row[0].audio or row[0].labels.is_file()]
        heard = any(stem.audio for stem, _ in stems)
        used = [row for row in stems if _is_usable(listing, row[0], heard)]
        mix = listing.audio("mix", path.parent) if len(used) == len(stems) else None
        if used:
            yield _Track(name, SPLIT_NAMES.get(above, by_number), path, mix, used)
        elif not stems:
            listing.skip(path, "none of its stems has a file")


def _described(path: pathlib.Path) -> dict[Any, Any]:
    text_files.check_size(path, _MAX_METADATA)
    text = text_files.read(path, legacy=True)
    try:
        stems = yaml.safe_load(text)["stems"]
        return dict(stems.items())
    except (
        yaml.YAMLError,
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        raise InputError(f"{path}: it lists no stems: {' '.join(str(error).split())}") from None


def _stem(
    listing: Listing, track: str, path: pathlib.Path, key: Any, fields: Any
) -> tuple[Source, str]:
    if not isinstance(fields, dict) or fields.get("program_num") not in range(DRUMS + 1):
        raise InputError(f"{path}: stem {key} has no program_num from 0 to 128")
    name = f"{track}/{key}"
    program = DRUMS if fields.get("is_drum") is True else int(fields["program_num"])
    audio, labels = listing.audio(str(key), path.parent), path.parent / "MIDI" / f"{key}.mid"
    stem = Source(name, audio, labels, program=program)
    if (
        program in _BASSES
        and fields.get("plugin_name") != _BASS_AT_PITCH
        and not listing.as_published
    ):
        why = f"the bass of {key} is lowered by an octave, to the pitch that it sounds at"
        stem = dataclasses.replace(stem, semitones=-12, corrections=(why,))
    return stem, str(fields.get("inst_class"))


def _is_usable(listing: Listing, stem: Source, heard: bool) -> bool:
    if listing.excludes(stem.id):
        return False
    if stem.id in _TONES and not listing.as_published:
        listing.report.exclude(stem.id, "its audio is a constant tone")
    elif not stem.labels.is_file():
        listing.skip(stem.audio or stem.labels, "this stem has no MIDI file")
    elif heard and not stem.audio:
        listing.skip(stem.labels, "this stem has no audio file")
    else:
        return True
    return False
