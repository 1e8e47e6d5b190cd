"""Finds the pieces of a corpus with its layout's reader, and checks what the reader gives."""

import collections
import dataclasses
import difflib
import os
import pathlib
import re

from mt3_events.audio.audio_files import AUDIO_SUFFIXES
from mt3_events.audio.rendering.soundfonts import find_soundfonts
from mt3_events.base.errors import InputError, printable
from mt3_events.base.splits import SPLITS
from mt3_events.corpora import layouts
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.excerpts import Excerpt
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.listing_report import ListingReport
from mt3_events.corpora.sources import Source, with_table_options
from mt3_events.notes.event_tables import SUFFIX
from mt3_events.notes.label_files import is_table
from mt3_events.notes.midi.reader import MIDI_SUFFIXES

_LIKE_EVENT_TABLE = re.compile(r"[._-]events\.[ct]sv$", re.IGNORECASE)
_LAYOUTS_WITH_OWN_COLUMNS = (
    *("slakh", "cerberus4", "guitarset", "musicnet", "urmp", "magenta"),
    *("mdb-drums", "enst-drums", "vocadito"),
)


def find_sources(
    root: pathlib.Path,
    options: BuildOptions,
    report: ListingReport,
    *,
    labels_only: bool = False,
    by_path: bool = False,
) -> list[Source]:
    """Lists the pieces of a corpus, without reading their labels or audio.

    Args:
        root: The corpus's folder, or a manifest's file.
        options: Those of the build.
        report: Takes the layout's name, and what is left out.
        labels_only: Whether a piece that lacks audio, or labels, is kept beside the others.
        by_path: Whether the pieces of a plain folder are all its label files, named by their paths.

    Returns:
        The pieces, in the order of their ids.
    """
    find_soundfonts(options.soundfont)  # Refuses a bad one before any work.
    listing = Listing(root, options, report)
    report.layout = layouts.choose(listing, wanted_layout(root, options), several_are_plain=by_path)
    if by_path and report.layout == "folder":
        report.layout = "label_files"
    read = layouts.reader(report.layout)

    sources = [source for source in read(listing) if not listing.excludes(source.id)]
    if not labels_only:
        sources = [source for source in sources if source.has_labels]
    if report.layout == "guitarset":
        sources = [_with_audio_of_its_name(source, listing) for source in sources]
    _warn_of_unused_options(sources, options, report)
    sources = [with_table_options(piece, options.columns, options.drum_names) for piece in sources]
    sources = [_with_options_and_events(source, options) for source in sources]
    _list_unread_files(sources, listing)
    _check_exclusions(listing)
    _check_pieces(sources, listing)
    sources.sort(key=lambda source: source.id)
    sources = [dataclasses.replace(source, id=printable(source.id)) for source in sources]
    if options.soundfont:
        _say_what_is_rendered(sources, report)
    return sources if labels_only or options.soundfont else _with_audio(sources, listing)


def wanted_layout(root: pathlib.Path, options: BuildOptions) -> str:
    """Returns the option `layout`, unless the path or another option shows a manifest."""
    is_mapped = options.layout == "auto" and options.manifest_map
    return "manifest" if root.is_file() or is_mapped else options.layout


def _with_options_and_events(source: Source, options: BuildOptions) -> Source:
    """Gives a piece the options `labelled` and `align`, and any table of events beside it."""
    if isinstance(source, Excerpt):  # The table is on the clock of the labels.
        source = dataclasses.replace(source, whole=_with_options_and_events(source.whole, options))
    elif not source.events and os.path.isfile(table := source.labels.with_suffix(SUFFIX)):
        source = dataclasses.replace(source, events=table)
    align = options.align if source.align is None else source.align
    return dataclasses.replace(source, labelled=source.labelled or options.labelled, align=align)


def _list_unread_files(sources: list[Source], listing: Listing) -> None:
    """Reports tables of events that no piece has, and MIDI files that lie beside a corpus."""
    if listing.report.excluded:
        return  # Their files are not known.
    read = {os.path.relpath(file, listing.root) for source in sources for file in source.files()}
    unread = [file for file in listing.files if os.fspath(file) not in read]
    for file in unread:
        if _LIKE_EVENT_TABLE.search(file.name):
            listing.skip(listing.root / file, f"it is not NAME{SUFFIX} beside a piece's labels")
    if read and listing.report.layout not in ("folder", "label_files", "manifest"):
        corpus = os.path.commonpath([os.path.dirname(file) for file in read])
        midi = [file for file in unread if file.suffix.lower() in MIDI_SUFFIXES]
        if outside := [file for file in midi if not file.is_relative_to(corpus)]:
            listing.report.warn(
                f"MIDI files outside the corpus {listing.report.layout} are not read: "
                f"{len(outside)}, such as {outside[0]}. The layout `folder` reads all."
            )


def _with_audio_of_its_name(source: Source, listing: Listing) -> Source:
    """Pairs files by name, since a plain folder passes for a corpus if its labels are so named."""
    if source.has_audio:
        return source
    return dataclasses.replace(source, audio=listing.audio(source.labels.stem))


def _say_what_is_rendered(sources: list[Source], report: ListingReport) -> None:
    """Warns unless all are: audio that was not found would be replaced without a word."""
    rendered = [source.id for source in sources if not source.has_audio]
    if not rendered:
        report.warn("Every piece has audio, so the soundfont is not used.")
    elif len(rendered) < len(sources):
        report.warn(f"Pieces with no audio are rendered: {len(rendered)}, such as {rendered[0]}.")


def _with_audio(sources: list[Source], listing: Listing) -> list[Source]:
    """Skips the pieces that have no audio, unless none has any."""
    if not any(source.has_audio for source in sources):
        listing.report.warn(
            f"{listing.root} holds no audio, so the dataset has only notes, to render while "
            "training. If the audio lies beside this folder, build its parent."
        )
        return sources
    is_listed = listing.report.layout == "manifest"
    why = "the manifest names no audio for it" if is_listed else "no audio file has this name"
    for source in sources:
        if not source.has_audio:
            listing.skip(source.labels, why)
    return [source for source in sources if source.has_audio]


def _warn_of_unused_options(
    sources: list[Source], options: BuildOptions, report: ListingReport
) -> None:
    if options.manifest_map and report.layout != "manifest":
        report.warn(f"The layout {report.layout} does not use the option manifest_map.")
    for option in ("columns", "drum_names"):
        if not getattr(options, option):
            continue
        if not any(map(_has_table, sources)):
            report.warn(f"No piece's labels are a table, so the option {option} is not used.")
        elif report.layout in _LAYOUTS_WITH_OWN_COLUMNS:
            report.warn(f"The layout {report.layout} does not use the option {option}.")


def _has_table(source: Source) -> bool:
    files = [file for file in source.files() if file.suffix.lower() not in AUDIO_SUFFIXES]
    return any(map(is_table, files))


def _check_exclusions(listing: Listing) -> None:
    if listing.unused_exclusions:
        unknown = min(listing.unused_exclusions)
        nearest = ", ".join(difflib.get_close_matches(unknown, listing.ids, cutoff=0))
        raise InputError(f"Nothing is named {unknown!r} to exclude; the nearest ids are {nearest}")


def _check_pieces(sources: list[Source], listing: Listing) -> None:
    """Raises InputError unless there are pieces, with ids of their own and known splits."""
    layout = listing.report.layout
    if not sources:
        raise InputError(f"{listing.root} holds no piece in the layout {layout}; {_seen(listing)}")
    ((commonest, count),) = collections.Counter(source.id for source in sources).most_common(1)
    if count > 1:
        remedy = "give each an id" if layout == "manifest" else "build one of their folders"
        one, other, *_ = (source.labels for source in sources if source.id == commonest)
        raise InputError(f"{one} and {other} are both the piece {commonest}; {remedy}")
    for source in sources:
        if source.split not in (*SPLITS, None):
            raise InputError(f"{source.id} has the split {source.split!r}; use {', '.join(SPLITS)}")


def _seen(listing: Listing) -> str:
    if listing.report.skipped:
        return str(listing.report.skipped[0])
    return f"its first file is {listing.files[0]}" if listing.files else "it is empty"
