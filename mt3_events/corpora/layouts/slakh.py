"""The layout `slakh`: Slakh2100 in its three releases."""

import dataclasses
import pathlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from mt3_events.base.errors import InputError
from mt3_events.base.splits import split_named
from mt3_events.corpora.layouts.releases import Release
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Ensemble, Source
from mt3_events.files import text_files
from mt3_events.notes.groupings import program_map
from mt3_events.notes.instrument_names import DRUMS

RELEASE = Release(
    contents="synthesised bands, with stems",
    address="https://zenodo.org/record/4599666",
    licence="CC BY 4.0",
    citation="Manilow, Wichern, Seetharaman and Le Roux. Cutting Music Source Separation Some "
    "Slakh: A Dataset to Study the Impact of Training Data Quality and Quantity. WASPAA 2019",
)
METADATA = r"(?:(?P<folder>[^/]+)/)?(?P<track>Track(?P<number>\d{5}))/metadata\.yaml"
_MAX_METADATA_BYTES = 2**16
_LAST_TRACK_OF_SPLIT = {"train": 1500, "validation": 1875, "test": 99999}
# Known faults: basses sound an octave below their notes, and two stems are one endless tone.
_BASS_PROGRAMS = range(32, 40)
_BASS_PATCH_AT_PITCH = "scarbee_jay_bass_slap_both.nkm"
_CONSTANT_TONES = ("Track01500/S12", "Track01500/S13")
_BAD_METADATA = (yaml.YAMLError, ValueError, KeyError, TypeError, AttributeError, RecursionError)


class Stem(NamedTuple):
    """One instrument of a track, with Slakh's name for its class, such as `Piano`."""

    source: Source
    instrument_class: str


@dataclasses.dataclass(frozen=True)
class Track:
    """One of Slakh's songs. `mix` is None where the mix holds other stems than these."""

    name: str
    split: str
    metadata: pathlib.Path
    mix: pathlib.Path | None
    stems: list[Stem]


def read(listing: Listing) -> Iterator[Source]:
    """Yields each track, with MT3's program for each class of instrument."""
    class_programs = [*program_map("slakh").tolist(), DRUMS]
    for track in read_tracks(listing):
        parts = [stem.source for stem in track.stems]
        if not listing.as_published:
            parts = [
                dataclasses.replace(part, program=class_programs[part.program or 0])
                for part in parts
            ]
        yield Ensemble(track.name, track.mix, track.metadata, track.split, parts=tuple(parts))


def read_tracks(listing: Listing) -> Iterator[Track]:
    """Yields the tracks that have a stem that can be used."""
    for metadata, match in listing.matching(METADATA):
        name = match["track"]
        folder = (match["folder"] or "").casefold()
        if folder == "omitted" and not listing.root.resolve().match("omitted"):
            if not listing.excludes(name):
                listing.report.exclude(name, "the redux release omits it as a duplicate")
            continue
        try:
            stems = _read_stems(listing, name, metadata)
        except InputError as error:
            listing.skip(metadata, error)
            continue

        has_audio = any(stem.source.audio for stem in stems)
        usable = [stem for stem in stems if _is_usable(listing, stem.source, has_audio)]
        if usable:
            split = split_named(folder) or _split_by_number(int(match["number"]))
            mix = listing.audio("mix", metadata.parent) if usable == stems else None
            yield Track(name, split, metadata, mix, usable)


def _split_by_number(number: int) -> str:
    return next(split for split, last in _LAST_TRACK_OF_SPLIT.items() if number <= last)


def _read_stems(listing: Listing, track: str, metadata: pathlib.Path) -> list[Stem]:
    """Returns the stems that have a file. The metadata's own flags and folders are unreliable."""
    text_files.check_size(metadata, _MAX_METADATA_BYTES)
    text = text_files.read(metadata, legacy=True)
    try:
        described = dict(yaml.safe_load(text)["stems"].items())
    except _BAD_METADATA as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{metadata}: it lists no stems: {cause}") from None
    stems = [_stem(listing, track, metadata, key, fields) for key, fields in described.items()]
    stems = [stem for stem in stems if stem.source.audio or stem.source.labels.is_file()]
    if not stems:
        raise InputError(f"{metadata}: none of its stems has a file")
    return stems


def _stem(listing: Listing, track: str, metadata: pathlib.Path, key: Any, fields: Any) -> Stem:
    if not isinstance(fields, dict) or fields.get("program_num") not in range(DRUMS + 1):
        raise InputError(f"{metadata}: stem {key} has no program_num from 0 to 128")
    program = DRUMS if fields.get("is_drum") is True else int(fields["program_num"])
    source = Source(
        f"{track}/{key}",
        listing.audio(str(key), metadata.parent),
        metadata.parent / "MIDI" / f"{key}.mid",
        program=program,
    )
    sounds_lower = program in _BASS_PROGRAMS and fields.get("plugin_name") != _BASS_PATCH_AT_PITCH
    if sounds_lower and not listing.as_published:
        why = f"the bass of {key} is lowered by an octave, to the pitch that it sounds at"
        source = dataclasses.replace(source, semitones=-12, corrections=(why,))
    return Stem(source, str(fields.get("inst_class")))


def _is_usable(listing: Listing, stem: Source, track_has_audio: bool) -> bool:
    """Returns whether to keep a stem, and lists it if not."""
    if listing.excludes(stem.id):
        return False
    if stem.id in _CONSTANT_TONES and not listing.as_published:
        listing.report.exclude(stem.id, "its audio is a constant tone")
        return False
    if not stem.labels.is_file():
        listing.skip(stem.audio or stem.labels, "this stem has no MIDI file")
        return False
    if track_has_audio and not stem.audio:
        listing.skip(stem.labels, "this stem has no audio file")
        return False
    return True
