"""Keeps the splits of the dataset that a build replaces, as far as they can still be read."""

import collections
import contextlib
import dataclasses
import json
import logging
import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from etils import epath

from mt3_events.base.splits import SPLITS
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.curation.adding import reuse_file
from mt3_events.curation.copies import equal_pieces
from mt3_events.curation.label_reading import LabelledPiece
from mt3_events.curation.linked_groups import group_leaders
from mt3_events.stored import piece_index
from mt3_events.stored.built import READ_ERRORS, REPORT_FILE, BuiltDataset

_logger = logging.getLogger(__name__)
_MOST_NAMED = 20


class EarlierPiece(NamedTuple):
    """A piece of the dataset that is replaced. `music` is a digest of its notes, or else empty."""

    id: str
    split: str
    music: str


@dataclasses.dataclass(frozen=True)
class EarlierSplits:
    """The splits of the dataset that a build replaces. By default there is none.

    Attributes:
        pieces: Those whose splits are kept.
        why_drawn_anew: The reason, if there is a dataset whose splits are not kept.
    """

    pieces: Sequence[EarlierPiece] = ()
    why_drawn_anew: str | None = None

    def of(self, pieces: Sequence[LabelledPiece]) -> list[str | None]:
        """Returns the split that each piece had, by its id or else its notes, or None if new."""
        if self.why_drawn_anew:
            _logger.warning("The splits are drawn anew, since %s.", self.why_drawn_anew)
        split_by_id = {earlier.id: earlier.split for earlier in self.pieces}

        # Copies can lie in two splits. Those that were renamed are paired in the order of names.
        unchanged = {(piece.id, piece.chord_tokens.digest) for piece in pieces}
        unclaimed: dict[str, collections.deque[str]] = collections.defaultdict(collections.deque)
        for earlier in sorted(self.pieces, key=_by_file_name):
            if earlier.music and (earlier.id, earlier.music) not in unchanged:
                unclaimed[earlier.music].append(earlier.split)
        for piece in sorted(pieces, key=_by_file_name):
            if piece.id not in split_by_id and unclaimed[piece.chord_tokens.digest]:
                split_by_id[piece.id] = unclaimed[piece.chord_tokens.digest].popleft()
        return [split_by_id.get(piece.id) for piece in pieces]


def read_splits(folder: epath.Path, options: BuildOptions) -> EarlierSplits:
    """Returns the splits of the dataset in a folder that a build with these options keeps."""
    with contextlib.suppress(*READ_ERRORS):  # Without metadata, the shares count as the same.
        stored = BuiltDataset.at(folder).metadata["options"]
        shares = (stored["validation_share"], stored["test_share"])
        if shares != (options.validation_share, options.test_share):
            reason = f"the validation and test shares were {shares[0]} and {shares[1]}"
            return EarlierSplits(why_drawn_anew=reason)

    splits: dict[str, str] = {}
    names = [REPORT_FILE, piece_index.INDEX_FILE, reuse_file.FILE]
    # A damaged file may still parse, so one that is whole goes first.
    for name in sorted(names, key=lambda name: not _is_whole(folder, name)):
        with contextlib.suppress(*READ_ERRORS):
            splits = _splits_in(folder / name) | splits
        if name == REPORT_FILE and _is_whole(folder, name):
            break
    if not splits:
        return EarlierSplits(why_drawn_anew="those of the old dataset cannot be read")

    music = _music_digests(folder)
    pieces = [EarlierPiece(name, split, music.get(name, "")) for name, split in splits.items()]
    return EarlierSplits(pieces)


def _is_whole(folder: epath.Path, name: str) -> bool:
    try:
        BuiltDataset.at(folder).check_file(name)
    except READ_ERRORS:
        return False
    return True


def _splits_in(file: epath.Path) -> dict[str, str]:
    """Returns the splits by id that the report, the index or `reuse.json` gives."""
    content = json.loads(file.read_text())
    if file.name == REPORT_FILE:
        entries = content["dropped"] + content["kept"]
        found = [(entry["piece"], entry.get("split", "train")) for entry in entries]
    elif file.name == piece_index.INDEX_FILE:
        found = [(entry["id"], entry["split"]) for entry in content]
    else:
        found = [(name, entry["split"]) for name, entry in content["pieces"].items()]
    return {str(name): split for name, split in found if split in SPLITS}


def _music_digests(folder: epath.Path) -> dict[str, str]:
    """Returns the digests in `reuse.json`, or else those of the stored notes."""
    with contextlib.suppress(*READ_ERRORS):
        entries = json.loads((folder / reuse_file.FILE).read_text())["pieces"]
        return {name: str(entry["music"]) for name, entry in entries.items()}
    music = {}
    with contextlib.suppress(*READ_ERRORS):
        for piece in piece_index.stored_pieces(BuiltDataset.at(folder)):
            if notes := piece.read_labels(sustain=True):
                music[piece.id] = equal_pieces.music_digest(notes)
    return music


def link_warnings(
    pieces: Sequence[LabelledPiece], links: Sequence[tuple[int, int]], kept: Sequence[str | None]
) -> list[str]:
    """Returns a sentence for each group of pieces that is linked across splits.

    Args:
        pieces: With their final splits.
        links: Pairs of the numbers of pieces that belong in one split.
        kept: The split that each piece had before, or None for a new one.
    """
    across = [(one, other) for one, other in links if pieces[one].split != pieces[other].split]
    if not across:
        return []
    # A new piece is named with all that it links, and not only with what lies in another split.
    of_new_pieces = [(one, other) for one, other in links if not (kept[one] and kept[other])]
    leaders = group_leaders(len(pieces), [*across, *of_new_pieces])

    groups: dict[int, list[int]] = {leaders[one]: [] for one, _ in across}
    for number, leader in enumerate(leaders):
        if leader in groups:
            groups[leader].append(number)
    return sorted(_warning(group, pieces, kept) for group in groups.values())


def _warning(group: list[int], pieces: Sequence[LabelledPiece], kept: Sequence[str | None]) -> str:
    # The new pieces come first, and then those that are held out, so that a long list names them.
    group = sorted(group, key=lambda n: (bool(kept[n]), kept[n] == "train", pieces[n].id))
    names = []
    for number in group[:_MOST_NAMED]:
        piece = pieces[number]
        place = piece.split if kept[number] else f"new, put in {piece.split}"
        names.append(f"{piece.id} ({place})")
    if len(group) > _MOST_NAMED:
        names.append(f"and {len(group) - _MOST_NAMED} more")
    return f"These pieces are linked, but earlier pieces keep their splits: {', '.join(names)}."


def _by_file_name(piece: EarlierPiece | LabelledPiece) -> tuple[str, str]:
    return posixpath.basename(piece.id), piece.id
