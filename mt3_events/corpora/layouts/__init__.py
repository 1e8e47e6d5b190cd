"""The table of layouts. Each has a file in this folder, and a row here."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from mt3_events.base.errors import InputError
from mt3_events.corpora.layouts import (
    cerberus4,
    cmedia,
    e_gmd,
    egdb,
    enst_drums,
    groove,
    guitarset,
    maestro,
    magenta,
    manifest,
    maps,
    mdb_drums,
    mir_st500,
    musicnet,
    other_midi,
    plain_folder,
    rwc_pop,
    slakh,
    urmp,
    vocadito,
)
from mt3_events.corpora.layouts.releases import Release
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source

Reader = Callable[[Listing], Iterable[Source]]


class _Layout(NamedTuple):
    """A row of the table.

    Attributes:
        read: Lists the pieces.
        description: The corpus's release, or a few words for a layout that is no corpus.
        marker: Matches a file by which `auto` recognises it.
        gives_way: Whether `auto` prefers a layout that does not, and a plain folder with other
            pieces. A new layout should, so that folders that users build already stay as they are.
        midi: Matches all MIDI files of a corpus that gives way, if it has any.
    """

    read: Reader
    description: Release | str
    marker: str | None = None
    gives_way: bool = False
    midi: str | None = None


_LAYOUTS = {
    "folder": _Layout(plain_folder.read, "your own audio, with labels of the same name"),
    "label_files": _Layout(plain_folder.read_by_path, "your own labels, named by their paths"),
    "manifest": _Layout(manifest.read, "your own files, listed in a table", manifest.TABLE),
    "magenta": _Layout(magenta.read, "your own TFRecords of NoteSequence", magenta.FILES),
    "maestro": _Layout(maestro.read, maestro.RELEASE, maestro.TABLE),
    "groove": _Layout(groove.read, groove.RELEASE, groove.LABELS),
    "slakh": _Layout(slakh.read, slakh.RELEASE, slakh.METADATA),
    "cerberus4": _Layout(cerberus4.read, cerberus4.RELEASE),
    "guitarset": _Layout(guitarset.read, guitarset.RELEASE, guitarset.LABELS),
    "musicnet": _Layout(musicnet.read, musicnet.RELEASE, musicnet.LABELS),
    "musicnet_em": _Layout(musicnet.read_em, musicnet.EM_RELEASE, musicnet.EM_LABELS),
    "urmp": _Layout(urmp.read, urmp.RELEASE, urmp.LABELS),
    "maps": _Layout(maps.read, maps.RELEASE, maps.MARKER, gives_way=True, midi=maps.MIDI),
    "e-gmd": _Layout(e_gmd.read, e_gmd.RELEASE, e_gmd.TABLE, gives_way=True, midi=e_gmd.MIDI),
    "enst-drums": _Layout(enst_drums.read, enst_drums.RELEASE, enst_drums.LABELS, gives_way=True),
    "mdb-drums": _Layout(mdb_drums.read, mdb_drums.RELEASE, mdb_drums.LABELS, gives_way=True),
    "egdb": _Layout(egdb.read, egdb.RELEASE, egdb.LABELS, gives_way=True, midi=egdb.LABELS),
    "mir-st500": _Layout(mir_st500.read, mir_st500.RELEASE, mir_st500.LABELS, gives_way=True),
    "cmedia": _Layout(cmedia.read, cmedia.RELEASE, cmedia.LABELS, gives_way=True),
    "vocadito": _Layout(vocadito.read, vocadito.RELEASE, vocadito.LABELS, gives_way=True),
    "rwc-pop": _Layout(
        rwc_pop.read, rwc_pop.RELEASE, rwc_pop.MARKER, gives_way=True, midi=rwc_pop.MIDI
    ),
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
    module = getattr(read, "__module__", None) or "your own code"
    _LAYOUTS[name] = _Layout(read, f"registered by {module}", marker)


def descriptions() -> dict[str, Release | str]:
    """Returns each layout's release, or a few words for one that is no public corpus."""
    return {name: layout.description for name, layout in _LAYOUTS.items()}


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
    marked = _without_those_that_give_way(listing, marked)
    if len(marked) == 1:
        return marked[0]
    if marked:
        problem = f"{listing.root} holds several layouts: {', '.join(marked)}"
        if not several_are_plain:
            raise InputError(f"{problem}. Build the folder of one, or set the layout")
        listing.report.warn(f"{problem}. It is read as a plain folder, without their splits.")
    return "folder"


def _without_those_that_give_way(listing: Listing, marked: list[str]) -> list[str]:
    """Returns the marked layouts that are left to choose from, and warns of the others."""
    yielding = [name for name in marked if _LAYOUTS[name].gives_way]
    firm = [name for name in marked if name not in yielding]
    own_midi = [_LAYOUTS[name].midi for name in yielding]
    if not firm and not any(other_midi.has_other_pieces(listing, midi) for midi in own_midi):
        return yielding
    # A manifest says itself which files are meant.
    if yielding and firm != ["manifest"]:
        listing.report.warn(
            f"{listing.root} holds {', '.join(yielding)} among other pieces, and is read as "
            f"{', '.join(firm) or 'a plain folder'}. To read it as that corpus, set the layout."
        )
    return firm
