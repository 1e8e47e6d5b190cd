"""The table of layouts, and what all of them have in common."""

import collections
import dataclasses
import difflib
import pathlib
from collections.abc import Callable, Iterable

from mt3_events.base.errors import InputError, printable
from mt3_events.base.splits import SPLITS
from mt3_events.corpora import rendering
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.layouts import guitarset, manifests, musicnet, plain_folder, slakh, urmp
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.curation.report import Report

Reader = Callable[[Listing], Iterable[Source]]
_LAYOUTS: dict[str, tuple[Reader, str | None]] = {
    "folder": (plain_folder.read, None),
    "manifest": (manifests.read, manifests.MANIFEST),
    "maestro": (manifests.read_maestro, manifests.MAESTRO),
    "groove": (manifests.read_groove, manifests.GROOVE),
    "slakh": (slakh.read, slakh.METADATA),
    "cerberus4": (slakh.read_cerberus4, None),
    "guitarset": (guitarset.read, guitarset.LABELS),
    "musicnet": (musicnet.read, musicnet.LABELS),
    "musicnet_em": (musicnet.read_em, musicnet.EM_LABELS),
    "urmp": (urmp.read, urmp.LABELS),
}


def register_layout(name: str, read: Reader, marker: str | None = None) -> None:
    """Adds a layout, or replaces one.

    Args:
        name: Its value of the `layout` option.
        read: Takes a `Listing`, and yields a `Source` for each piece.
        marker: A pattern as for `Listing.matching`. If a file matches, `auto` picks this layout.
    """
    _LAYOUTS[name] = (read, marker)


def list_pieces(
    root: pathlib.Path, options: BuildOptions, report: Report
) -> tuple[list[Source], Listing]:
    """Returns the pieces by name, whether or not they have audio."""
    listing = Listing(root, options, report)
    name = report.layout = _choose(listing, "manifest" if root.is_file() else options.layout)
    found = [source for source in _LAYOUTS[name][0](listing) if not listing.excludes(source.id)]
    _check(found, listing, name)
    found = [dataclasses.replace(s, id=printable(s.id)) for s in sorted(found, key=lambda s: s.id)]
    return found, listing


def find_pieces(root: pathlib.Path, options: BuildOptions, report: Report) -> list[Source]:
    """Returns the pieces by name. Either all have audio, or none has."""
    soundfont = pathlib.Path(options.soundfont).expanduser() if options.soundfont else None
    if soundfont:
        rendering.check(soundfont)
    found, listing = list_pieces(root, options, report)
    if soundfont:
        return [
            s if s.has_audio else rendering.Rendered.of(s, soundfont, options.sustain)
            for s in found
        ]
    if not any(source.has_audio for source in found):
        report.warn(
            f"{root} holds no audio, so the dataset serves pre-training on notes only. If the "
            "audio lies beside this folder, build its parent; or render it with a soundfont."
        )
        return found
    for source in found:
        if not source.has_audio:
            listing.skip(source.labels, "no audio file has this name")
    return [source for source in found if source.has_audio]


def _choose(listing: Listing, name: str) -> str:
    if name in _LAYOUTS:
        return name
    if name != "auto":
        raise InputError(f"layout is {name!r}; choose from auto, {', '.join(_LAYOUTS)}")
    seen = [n for n, (_, marker) in _LAYOUTS.items() if marker and any(listing.matching(marker))]
    if len(seen) > 1:
        raise InputError(
            f"{listing.root} holds several layouts: {', '.join(seen)}. Build the folder of one, "
            "or set the layout"
        )
    return seen[0] if seen else "folder"


def _check(found: list[Source], listing: Listing, layout: str) -> None:
    if listing.unused_exclusions:
        unknown = min(listing.unused_exclusions)
        nearest = ", ".join(difflib.get_close_matches(unknown, listing.ids, cutoff=0))
        raise InputError(f"Nothing is named {unknown!r} to exclude; the nearest ids are {nearest}")
    if not found:
        seen = listing.report.skipped.lines()
        seen += [f"its first file is {file}" for file in listing.files[:1]]
        raise InputError(
            f"{listing.root} holds no piece in the layout {layout}; {(seen or ['it is empty'])[0]}"
        )
    (name, count), *_ = collections.Counter(source.id for source in found).most_common(1)
    if count > 1:
        remedy = "give each an id" if layout == "manifest" else "build one of their folders"
        one, other, *_ = (source.labels for source in found if source.id == name)
        raise InputError(f"{one} and {other} are both the piece {name}; {remedy}")
    if odd := [source for source in found if source.split not in (*SPLITS, None)]:
        raise InputError(f"{odd[0].id} has the split {odd[0].split!r}; use {', '.join(SPLITS)}")
