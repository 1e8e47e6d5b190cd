"""Takes the fingerprints of pieces, and finds which pieces share sound."""

import collections
import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mt3_events.audio.fingerprints import Fingerprint, fingerprint
from mt3_events.base import remarks
from mt3_events.base.errors import InputError
from mt3_events.base.progress import bar
from mt3_events.corpora.excerpts import Excerpt
from mt3_events.corpora.sources import Source
from mt3_events.curation.recordings import matching
from mt3_events.curation.recordings.matching import SharedSound
from mt3_events.notes.timing import FRAMES_PER_SECOND
from mt3_events.parallel.workers import Workers
from mt3_events.stored import fingerprint_file
from mt3_events.stored.built import BuiltDataset
from mt3_events.stored.piece_index import StoredPiece

_SAME_LENGTH_SECONDS = 0.1


def fingerprints_of(sources: Sequence[Source], pool: Workers) -> dict[str, Fingerprint]:
    """Reads the pieces' audio, and returns the fingerprints by id of all that can be read."""
    heard = [source for source in sources if source.has_audio]
    prints = bar("Listening", "piece", pool.map(_fingerprint_of, heard, "threads"), len(heard))
    return {source.id: each for source, each in zip(heard, prints, strict=True) if each}


def stored_fingerprints(
    dataset: BuiltDataset, pieces: Sequence[StoredPiece]
) -> dict[str, Fingerprint]:
    """Returns the fingerprints of a dataset's pieces, from its file or else from their audio."""
    prints = {}
    if fingerprint_file.FILE in dataset.metadata["files"]:
        dataset.check_file(fingerprint_file.FILE)
        prints = fingerprint_file.read(dataset.folder / fingerprint_file.FILE)

    def needs_listening(piece: StoredPiece) -> bool:
        if piece.id not in prints:
            return not dataset.metadata["options"].get("soundfont")  # Its notes are its sound.
        # The label check has changed its speed.
        return (
            abs(prints[piece.id].seconds - piece.frames / FRAMES_PER_SECOND) > _SAME_LENGTH_SECONDS
        )

    with Workers() as pool:
        return prints | fingerprints_of([each for each in pieces if needs_listening(each)], pool)


def shared_sound(
    sources: Sequence[Source],
    prints: Mapping[str, Fingerprint],
    groups: Sequence[int],
    pool: Workers,
) -> list[SharedSound]:
    """Finds what pieces of different groups share, unless both are in train.

    Args:
        sources: The pieces, which the result names by their numbers.
        prints: By id. A piece without one is in no pair.
        groups: A number for each piece.
        pool: Does the work.
    """
    heard = [number for number, source in enumerate(sources) if source.id in prints]
    found = matching.find_shared(
        [prints[sources[number].id] for number in heard],
        [groups[number] for number in heard],
        [sources[number].split != "train" for number in heard],
        pool,
    )
    found = [each._replace(one=heard[each.one], other=heard[each.other]) for each in found]
    overlaps = _overlaps(sources, prints, heard)
    return found + [each for each in overlaps if groups[each.one] != groups[each.other]]


def _overlaps(
    sources: Sequence[Source], prints: Mapping[str, Fingerprint], numbers: Sequence[int]
) -> Iterator[SharedSound]:
    """Yields the overlaps of excerpts of one file, which count however short they are."""
    by_file = collections.defaultdict(list)
    for number in numbers:
        source = sources[number]
        start = source.start if isinstance(source, Excerpt) else 0.0
        if file := source.whole.audio if isinstance(source, Excerpt) else source.audio:
            by_file[file].append((number, start, start + prints[source.id].seconds))
    pairs = (itertools.combinations(cuts, 2) for cuts in by_file.values())
    for (one, *own), (other, *others) in itertools.chain.from_iterable(pairs):
        overlap = np.array([[max(own[0], others[0]), min(own[1], others[1])]])
        is_cut = isinstance(sources[one], Excerpt) or isinstance(sources[other], Excerpt)
        if is_cut and overlap[0, 1] - overlap[0, 0] > _SAME_LENGTH_SECONDS:
            yield SharedSound(one, other, overlap - own[0], overlap - others[0])


def _fingerprint_of(source: Source) -> Fingerprint | None:
    # A build reports a file's faults when it stores the piece.
    try:
        with remarks.collecting():
            samples = source.read_audio()
    except InputError:
        return None
    return None if samples is None else fingerprint(samples)
