"""Finds what one corpus's train shares with another's validation or test."""

import dataclasses
from collections.abc import Mapping, Sequence

from mt3_events.base.errors import InputError
from mt3_events.base.splits import SPLITS
from mt3_events.corpora.sources import Source
from mt3_events.curation import splitting
from mt3_events.curation.compositions import groups, linking
from mt3_events.curation.copies import same_recordings
from mt3_events.curation.copies.pairs import CopySearch, Pair, with_recordings
from mt3_events.curation.label_reading import LabelledPiece, read_labels
from mt3_events.curation.removal import TrainingJudge, Verdict
from mt3_events.parallel.workers import Workers

# A copied passage that is this much of a piece links two compositions by itself.
_QUOTED_SHARE = 0.4


def leaks(corpora: Mapping[str, Sequence[Source]]) -> dict[tuple[str, str], Verdict]:
    """Returns the verdict on each training piece that loses something, by corpus and id."""
    keys = []
    sources = []
    corpus_of = []
    for corpus_number, (name, corpus) in enumerate(corpora.items()):
        for source in corpus:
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
        # Each corpus's train against everything that is held out.
        sides = [source.split == "train" for source in sources]
        same_recording = same_recordings.find_same(sources, sides, pool)

    # Each corpus's splits count apart, so that a crowd of copies hides no leak across corpora.
    splits = zip(corpus_of, splitting.split_numbers(pieces), strict=True)
    pairs = matches.pairs([corpus * len(SPLITS) + split for corpus, split in splits])
    pairs = with_recordings(pairs, same_recording)
    across = [pair for pair in pairs if corpus_of[pair.a.piece] != corpus_of[pair.b.piece]]
    compositions = _compositions_across(pieces, corpus_of, across)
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

    A composition in two splits of one corpus is that corpus's own affair. A long piece that only
    quotes another loses that passage, and is not of its composition.
    """
    quotations = {(pair.a.piece, pair.b.piece) for pair in pairs if _is_quotation(pair)}
    links = linking.links([piece.run_sample for piece in pieces])
    found = []
    for group in groups.groups_of(pieces, [link for link in links if link not in quotations]):
        for corpus in {corpus_of[number] for number in group}:
            found.append(
                [n for n in group if (corpus_of[n] == corpus) == (pieces[n].split == "train")]
            )
    return found


def _is_quotation(pair: Pair) -> bool:
    smaller, larger = sorted((pair.a.share, pair.b.share))
    return smaller < _QUOTED_SHARE <= larger
