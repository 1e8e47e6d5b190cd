"""Makes a piece of each recording, where a corpus has several for one label file.

A version is one way of recording, such as an amplifier. It is the first folder of a piece's id, as
in `full_mix/MusicDelta_Rock`, so that `exclude` can leave it out as a whole.
"""

import dataclasses
import pathlib
from collections.abc import Callable, Sequence

from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source


def in_versions(
    listing: Listing,
    takes: Sequence[Source],
    versions: Sequence[str],
    find_audio: Callable[[Source, str], pathlib.Path | None],
    is_released: Callable[[Source, str], bool] = lambda take, version: True,
) -> list[Source]:
    """Returns each take in each version that the folder holds and the user does not exclude.

    Args:
        listing: The corpus.
        takes: A source with no audio for each label file. Excluding its id excludes all versions.
        versions: Their names. A folder with no audio is taken to hold the first.
        find_audio: Gives a take's recording in a version, or None.
        is_released: Says whether the corpus has a take in a version at all.

    Returns:
        The pieces. Those of one take are a family, and so share a split.
    """
    held = [name for name in versions if any(find_audio(take, name) for take in takes)]
    held = held or [versions[0]]
    # It is no mistake to exclude a version that was never downloaded.
    listing.unused_exclusions -= set(versions) - set(held)

    pieces = []
    for take in takes:
        if listing.excludes(take.id):
            continue
        family = take.family or take.id
        for version in held:
            name = f"{version}/{take.id}"
            if not is_released(take, version) or listing.excludes(name):
                continue
            audio = find_audio(take, version)
            # One piece without audio is enough to score, render or pre-train on the labels.
            if audio or version == held[0]:
                pieces.append(dataclasses.replace(take, id=name, audio=audio, family=family))
            else:
                listing.skip(take.labels, f"{name} has no audio file")
    return pieces


def labelled_only(pieces: Sequence[Source], part: str) -> list[Source]:
    """Says of the pieces of the version `full_mix` that only one part has labels."""
    return [
        dataclasses.replace(piece, labelled=part) if piece.id.startswith("full_mix/") else piece
        for piece in pieces
    ]
