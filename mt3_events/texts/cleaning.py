"""Plans what each part of a collection loses, and cuts it.

Evaluation splits are searched first, so that train loses what it shares with them.
"""

import collections
import dataclasses
import functools
import itertools
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from mt3_events.base import workers
from mt3_events.base.errors import InputError
from mt3_events.base.progress import bar
from mt3_events.base.splits import split_in
from mt3_events.base.workers import Workers
from mt3_events.dedup import documents
from mt3_events.dedup.documents import Contents
from mt3_events.dedup.repeats import Repeats
from mt3_events.dedup.search import Search
from mt3_events.texts import byteranges, units
from mt3_events.texts.text_options import TextOptions
from mt3_events.texts.text_parts import Part

_PROBES, _PROBE_BYTES = 32, 40
COUNTS = ("documents", "changed", "emptied", "bytes", "repeated", "removed")
Counts = collections.Counter[str]
# Takes the number of documents in each part. Returns the order in which another tool reads them.
Order = Callable[[list[int]], np.ndarray]


@dataclasses.dataclass
class Job:
    """A part and the spans that it loses. `counts` is whole once `documents` has ended."""

    part: Part
    options: TextOptions
    checksum: int
    contents: list[Contents]
    results: list[np.ndarray] = dataclasses.field(default_factory=list)
    counts: Counts = dataclasses.field(default_factory=collections.Counter)

    def documents(self) -> Iterator[tuple[bytes, Any]]:
        """Yields each document's new text with its old record."""
        found, checksum = documents.unpack(self.contents, self.results), 0
        for text, record in self.part.documents():
            checksum, spans = _checksum(text, checksum), next(found, [])
            left = units.cut(text, spans, self.options.tokenizer)
            emptied, repeated = bool(text and not left), sum(stop - first for first, stop in spans)
            values = (1, left != text, emptied, len(text), repeated, len(text) - len(left))
            self.counts.update(dict(zip(COUNTS, map(int, values), strict=True)))
            if not (emptied and self.options.drop_empty):
                yield left, record
        if checksum != self.checksum:
            raise InputError(f"{self.part.name} changed while it was read; run this again")


def is_evaluation(split: str) -> bool:
    return split_in(split) not in (None, "train")


def plan(
    parts: Sequence[Part], options: TextOptions, pool: Workers, order: Order | None = None
) -> tuple[list[Job], list[str]]:
    """Returns a job for each part, and warnings."""
    search = Search(options.min_length, pool, options.memory_budget)
    stage = functools.partial(_stage, options, search.block_size, pool.folder)
    staged = list(bar("Reading", "part", pool.map(stage, parts), len(parts)))
    jobs = [job for job, _ in staged]
    training = [job for job in jobs if not is_evaluation(job.part.split)]
    held_out = [row for row in staged if is_evaluation(row[0].part.split)]
    warnings = []
    if options.size_file and options.byterange_file:
        _apply_ranges(training, jobs, options.size_file, options.byterange_file, order)
    else:
        ordered = [*held_out, *(row for row in staged if not is_evaluation(row[0].part.split))]
        _search(search, ordered, Repeats(options.keep))
        splits = list(dict.fromkeys(job.part.split for job, _ in held_out))
        for one, other in itertools.combinations(splits, 2):
            warnings += _overlap(held_out, one, other, options, pool)
    for job, _ in held_out:
        job.contents, job.results = [], []
    return jobs, warnings


_Staged = tuple[Job, list[tuple[workers.Saved, int, int]]]


def _stage(options: TextOptions, block_size: int, folder: str, part: Part) -> _Staged:
    """Saves a part's blocks, each with its size and its symbols' size."""
    job, blocks = Job(part, options, 0, []), []

    def symbols() -> Iterator[Any]:
        for text, _ in part.documents():
            job.checksum = _checksum(text, job.checksum)
            yield units.symbols(text, options.tokenizer)

    if options.size_file:
        job.contents.append(Contents(0, np.cumsum([0, *map(len, symbols())])))
        return job, []
    for block, contents in documents.pack(symbols(), options.min_length, block_size):
        job.contents.append(contents)
        blocks.append((*workers.save(folder, [block]), len(block.symbols), block.symbols.itemsize))
    return job, blocks  # type: ignore[return-value]


def _checksum(text: bytes, before: int) -> int:
    return zlib.crc32(b"\xff", zlib.crc32(text, before))


def _search(search: Search, staged: Sequence[_Staged], rule: Repeats) -> None:
    for _, blocks in staged:
        for block in blocks:
            search.add_saved(*block)
    results = iter(search.run(rule))
    for job, blocks in staged:
        job.results = [next(results) for _ in blocks]


def _overlap(
    staged: Sequence[_Staged], one: str, other: str, options: TextOptions, pool: Workers
) -> list[str]:
    first, second = ([row for row in staged if row[0].part.split == s] for s in (one, other))
    rule = Repeats(within=sum(len(blocks) for _, blocks in first))
    _search(Search(options.min_length, pool, options.memory_budget), first + second, rule)
    found = [s for job, _ in second for s in documents.unpack(job.contents, job.results) if s]
    size = sum(stop - start for spans in found for start, stop in spans)
    text = (
        f"{size:,} {'tokens' if options.tokenizer else 'bytes'} in {len(found):,} documents of "
        f"{other} are also in {one}. Both are left as they are."
    )
    return [text] if found else []


def _apply_ranges(
    training: list[Job], jobs: list[Job], size_file: str, byterange_file: str, order: Order | None
) -> None:
    lengths = [np.diff(job.contents[0].edges) for job in training]
    sizes = [len(some) for some in lengths]
    every = np.concatenate([np.zeros(0, np.int64), *lengths])
    read = order(sizes) if order else np.arange(len(every))
    document, spans = byteranges.read(size_file, byterange_file, every[read])
    document, first = read[document], 0
    for job, size in zip(training, sizes, strict=True):
        own = (document >= first) & (document < first + size)
        found = spans[own] + job.contents[0].edges[document[own] - first, None]
        job.results, first = [found[np.argsort(found[:, 0])]], first + size
    _check_repeated(training, jobs, byterange_file, max(len(spans) // _PROBES, 1))


def _check_repeated(training: list[Job], jobs: list[Job], path: str, every: int) -> None:
    """Offsets alone cannot tell whose ranges they are, but the right ones hold repeated text."""
    size = min(_PROBE_BYTES, jobs[0].options.min_length)
    marked = (
        (text, span)
        for job in training
        for (text, _), spans in zip(
            job.part.documents(), documents.unpack(job.contents, job.results), strict=False
        )
        for span in spans
    )
    sample = itertools.islice(marked, 0, None, every)
    ends = ((text[a : a + size], text[b - size : b]) for text, (a, b) in sample if b - a >= size)
    probes = dict.fromkeys(itertools.chain.from_iterable(ends), 0)
    for text, _ in itertools.chain.from_iterable(job.part.documents() for job in jobs):
        for probe in list(probes):
            if (at := text.find(probe)) >= 0:
                probes[probe] += 1 + (text.find(probe, at + 1) >= 0)
                if probes[probe] > 1:
                    del probes[probe]
    if probes:
        raise InputError(
            f"{path} belongs to other data: it marks text that occurs only once, such as "
            f"{next(iter(probes)).decode(errors='replace')!r}"
        )


def totals(counts: Sequence[tuple[str, Counts]]) -> dict[str, dict[str, int]]:
    """Adds up the counts of parts by split."""
    summed = collections.defaultdict[str, Counts](collections.Counter)
    for split, some in counts:
        summed[split].update(some)
    return {split: {name: some[name] for name in COUNTS} for split, some in summed.items()}


def table(splits: dict[str, dict[str, int]]) -> str:
    rows = [f"{'split':<12}" + "".join(f"{name:>14}" for name in COUNTS)]
    rows += [f"{s:<12}" + "".join(f"{c[name]:>14,}" for name in COUNTS) for s, c in splits.items()]
    return "\n".join(rows)
