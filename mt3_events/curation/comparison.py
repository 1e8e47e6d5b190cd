"""Reads the labels of many pieces and finds the music that they share."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from mt3_events.base.errors import InputError
from mt3_events.base.progress import bar
from mt3_events.base.workers import Workers
from mt3_events.corpora.sources import Source
from mt3_events.curation import report_page
from mt3_events.curation.copies import Pair
from mt3_events.curation.sketches import Sketch, sketch

_BATCH = 100
_WORTH_PROCESSES = 500


def read_sketches(
    sources: Sequence[Source], pool: Workers, skip: Callable[[Source, InputError], None]
) -> list[tuple[Source, Sketch]]:
    """Returns the sources whose labels can be read, and calls `skip` for the others."""
    batches = [sources[first : first + _BATCH] for first in range(0, len(sources), _BATCH)]
    local = "processes" if len(sources) >= _WORTH_PROCESSES else "serial"
    found = []
    with bar("Reading labels", "piece", total=len(sources)) as progress:
        for batch, results in zip(batches, pool.map(_sketch_all, batches, local), strict=True):
            progress.update(len(batch))
            for source, result in zip(batch, results, strict=True):
                if isinstance(result, InputError):
                    skip(source, result)
                else:
                    found.append((source, result))
    return found


def _sketch_all(sources: Sequence[Source]) -> list[Sketch | InputError]:
    results: list[Sketch | InputError] = []
    for source in sources:
        try:
            results.append(sketch(source.read_notes(sustain=False)))
        except InputError as error:
            results.append(error)
    return results


def describe(pairs: Sequence[Pair], sources: Sequence[Source]) -> list[report_page.Overlap]:
    """Returns leaks first, then the overlap of validation with test, and then by share."""
    found = []
    for pair in pairs:
        a, b = sources[pair.a.piece], sources[pair.b.piece]
        splits = {a.split, b.split}
        if len(splits) == 1 or None in splits:
            kind = "copy"
        else:
            kind = "leak" if "train" in splits else "evaluation"
        facts: dict[str, Any] = {
            "a": a.id,
            "b": b.id,
            "share": round(pair.share, 4),
            "kind": kind,
            "share_a": round(pair.a.share, 4),
            "share_b": round(pair.b.share, 4),
            "split_a": a.split,
            "split_b": b.split,
            "equal": pair.equal,
            "same_timing": pair.same_timing,
        }
        read_a, read_b = (functools.partial(s.read_notes, sustain=False) for s in (a, b))
        found.append(report_page.Overlap(facts, pair, (read_a, read_b)))
    order = list(report_page.KINDS)
    found.sort(key=lambda o: (order.index(o.facts["kind"]), -o.facts["share"], o.facts["a"]))
    return found
