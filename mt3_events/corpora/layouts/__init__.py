"""The table of layouts. Each has a file in this folder, and a row here."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from mt3_events.base.errors import InputError
from mt3_events.corpora.layouts import (
    cerberus4,
    groove,
    guitarset,
    maestro,
    magenta,
    manifest,
    mdb_drums,
    musicnet,
    plain_folder,
    slakh,
    urmp,
)
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source

Reader = Callable[[Listing], Iterable[Source]]


class _Layout(NamedTuple):
    read: Reader
    marker: str | None = None


_LAYOUTS = {
    "folder": _Layout(plain_folder.read),
    "label_files": _Layout(plain_folder.read_by_path),
    "manifest": _Layout(manifest.read, manifest.TABLE),
    "maestro": _Layout(maestro.read, maestro.TABLE),
    "groove": _Layout(groove.read, groove.LABELS),
    "slakh": _Layout(slakh.read, slakh.METADATA),
    "cerberus4": _Layout(cerberus4.read),
    "guitarset": _Layout(guitarset.read, guitarset.LABELS),
    "musicnet": _Layout(musicnet.read, musicnet.LABELS),
    "musicnet_em": _Layout(musicnet.read_em, musicnet.EM_LABELS),
    "urmp": _Layout(urmp.read, urmp.LABELS),
    "magenta": _Layout(magenta.read, magenta.FILES),
    "mdb-drums": _Layout(mdb_drums.read, mdb_drums.LABELS),
}


def register_layout(name: str, read: Reader, marker: str | None = None) -> None:
    r"""Adds a layout, or replaces one.

    Args:
        name: Its value of the `layout` option.
        read: Takes a `Listing`, and yields a `Source` for each piece.
        marker: A regular expression for the end of a file's path, from the start of a name. If
            any file matches it, the layout `auto` picks this one.

    Example:
        >>> from mt3_events.corpora import Source, register_layout
        >>> def read(listing):
        ...     for path, match in listing.matching(r"(\w+)\.notes"):
        ...         yield Source(match[1], listing.audio(match[1]), path)
        >>> register_layout("takes", read, marker=r"\w+\.notes")
    """
    _LAYOUTS[name] = _Layout(read, marker)


def reader(name: str) -> Reader:
    """Returns the function that lists the pieces of a layout."""
    return _LAYOUTS[name].read


def choose(listing: Listing, wanted: str, several_are_plain: bool = False) -> str:
    """Returns the name of the layout to read: `wanted`, or for `auto` the one that files mark.

    Args:
        listing: The corpus.
        wanted: The `layout` option.
        several_are_plain: Whether a folder of several corpora is read as a plain one, with a
            warning, instead of being refused.
    """
    if wanted in _LAYOUTS:
        return wanted
    if wanted != "auto":
        raise InputError(f"layout is {wanted!r}; choose from auto, {', '.join(_LAYOUTS)}")
    marked = [
        name
        for name, layout in _LAYOUTS.items()
        if layout.marker and any(listing.matching(layout.marker))
    ]
    if len(marked) == 1:
        return marked[0]
    if marked:
        problem = f"{listing.root} holds several layouts: {', '.join(marked)}"
        if not several_are_plain:
            raise InputError(f"{problem}. Build the folder of one, or set the layout")
        listing.report.warn(f"{problem}. It is read as a plain folder, without their splits.")
    return "folder"
