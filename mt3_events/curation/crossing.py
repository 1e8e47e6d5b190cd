"""Finds what one corpus's train shares with another's validation or test."""

import dataclasses
from collections.abc import Mapping, Sequence

from mt3_events.base.errors import InputError
from mt3_events.base.splits import SPLITS
from mt3_events.base.workers import Workers
from mt3_events.corpora.sources import Source
from mt3_events.curation import comparison, splitting
from mt3_events.curation.copies import Matches
from mt3_events.curation.removal import Removal, Verdict


def leaks(corpora: Mapping[str, Sequence[Source]]) -> dict[tuple[str, str], Verdict]:
    """Returns the verdict on each training piece that loses something, by corpus and id."""
    keys = [(name, source.id) for name, sources in corpora.items() for source in sources]
    every = (source for sources in corpora.values() for source in sources)
    sources = [dataclasses.replace(s, id="/".join(key)) for s, key in zip(every, keys, strict=True)]
    with Workers() as pool:
        read = comparison.read_sketches(sources, pool, _fail)
        matches = Matches([sketch for _, sketch in read], pool)
    corpus = [list(corpora).index(name) for name, _ in keys]
    numbers = zip(corpus, splitting.numbers(sources), strict=True)
    pairs = matches.pairs([number * len(SPLITS) + split for number, split in numbers])
    removal = Removal(
        sources, [p for p in pairs if corpus[p.a.piece] != corpus[p.b.piece]], "leaks"
    )
    for piece, source in enumerate(sources):
        if source.split != "train":
            removal.keep(piece, "")
    training = (piece for piece, source in enumerate(sources) if source.split == "train")
    verdicts = {keys[piece]: removal.leak(piece) for piece in training}
    return {key: verdict for key, verdict in verdicts.items() if verdict.others}


def _fail(_: Source, error: InputError) -> None:
    raise error
