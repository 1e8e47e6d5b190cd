"""Finds what one corpus's train shares with another's validation or test."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mt3_events.audio.fingerprints import Fingerprint
from mt3_events.base.errors import InputError
from mt3_events.base.splits import SPLITS
from mt3_events.corpora.sources import Source
from mt3_events.curation import splitting
from mt3_events.curation.compositions import groups, linking
from mt3_events.curation.copies.pairs import CopySearch, Pair, with_recordings
from mt3_events.curation.label_reading import LabelledPiece, read_labels
from mt3_events.curation.recordings import listening
from mt3_events.curation.removal import TrainingJudge, Verdict
from mt3_events.parallel.workers import Workers


class Corpus(NamedTuple):
    """Pieces, and by id the fingerprints of those that have a recording.

    Its held-out pieces take their compositions from the others' train, unless `only_copies`.
    """

    sources: Sequence[Source]
    fingerprints: Mapping[str, Fingerprint]
    only_copies: bool = False


def leaks(corpora: Mapping[str, Corpus]) -> dict[tuple[str, str], Verdict]:
    """Returns the verdict on each training piece that loses something, by corpus and id."""
    keys = []
    sources = []
    corpus_of = []
    prints: dict[str, Fingerprint] = {}
    for corpus_number, (name, corpus) in enumerate(corpora.items()):
        prints |= {f"{name}/{piece}": each for piece, each in corpus.fingerprints.items()}
        for source in corpus.sources:
            keys.append((name, source.id))
            sources.append(dataclasses.replace(source, id=f"{name}/{source.id}"))
            corpus_of.append(corpus_number)

    pieces = []
    with Workers() as pool:
        for result in read_labels(sources, pool, sustain=False, save_notes=False):
            if isinstance(result, InputError):
                raise result
            pieces.append(result)
        matches = CopySearch([piece.chord_tokens for piece in pieces], pool)
        shared_sound = listening.shared_sound(sources, prints, corpus_of, pool)

    # Each corpus's splits count apart, so that a crowd of copies hides no leak across corpora.
    splits = zip(corpus_of, splitting.split_numbers(pieces), strict=True)
    pairs = matches.pairs([corpus * len(SPLITS) + split for corpus, split in splits])
    pairs = with_recordings(pairs, shared_sound, lambda number: prints[sources[number].id].seconds)
    across = [pair for pair in pairs if corpus_of[pair.a.piece] != corpus_of[pair.b.piece]]
    only_copies = [corpus.only_copies for corpus in corpora.values()]
    compositions = [
        [number for number in group if not only_copies[corpus_of[number]]]
        for group in _compositions_across(pieces, corpus_of, across)
    ]
    removal = TrainingJudge(pieces, across, "compositions", compositions)
    verdicts = {
        keys[number]: removal.judge_labels(number)
        for number, piece in enumerate(pieces)
        if piece.split == "train"
    }
    return {key: verdict for key, verdict in verdicts.items() if verdict.others}


def _compositions_across(
    pieces: Sequence[LabelledPiece], corpus_of: Sequence[int], pairs: Sequence[Pair]
) -> list[list[int]]:
    """Returns, for each composition and corpus, its training pieces with the others' held-out ones.

    A composition in two splits of one corpus is that corpus's own affair.
    """
    links = linking.links([piece.run_sample for piece in pieces])
    found = []
    for group in groups.groups_of(pieces, groups.without_quotations(links, pairs)):
        for corpus in {corpus_of[number] for number in group}:
            found.append(
                [n for n in group if (corpus_of[n] == corpus) == (pieces[n].split == "train")]
            )
    return found
