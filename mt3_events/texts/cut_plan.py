"""Plans which spans each part of a collection of documents loses.

Each part is read once and saved as blocks for the search. The evaluation splits come first in the
search, so a passage that train shares with them counts as a repeat in train. They themselves lose
nothing. With a byterange file, its ranges take the place of the search.
"""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from mt3_events.base.progress import bar
from mt3_events.dedup import documents as packing
from mt3_events.dedup.repeats import Repeats
from mt3_events.dedup.search import Search
from mt3_events.files import paths
from mt3_events.parallel import workers
from mt3_events.parallel.workers import Saved, Workers
from mt3_events.texts import byterange_plan, search_units, text_parts
from mt3_events.texts.byterange_plan import ReadingOrder
from mt3_events.texts.cut_jobs import CutJob, extend_checksum
from mt3_events.texts.text_options import TextOptions
from mt3_events.texts.text_parts import Part
from mt3_events.texts.text_splits import whole_splits


@dataclasses.dataclass(frozen=True)
class _SavedBlock:
    """A block in a scratch file, with what the search must know without loading it."""

    saved: Saved
    num_symbols: int
    bytes_per_symbol: int


@dataclasses.dataclass(frozen=True)
class _StagedPart:
    """A part that has been read: its job, still without spans, and its blocks."""

    job: CutJob
    blocks: list[_SavedBlock]

    @property
    def split(self) -> str:
        return self.job.part.split


def plan(
    parts: Sequence[Part], options: TextOptions, pool: Workers, order: ReadingOrder | None = None
) -> tuple[list[CutJob], list[str]]:
    """Works out what each part loses.

    Args:
        parts: The documents, in order.
        options: What counts as a repeat.
        pool: The workers that read and search.
        order: The order in which the maker of a byterange file read the training documents. By
            default it is that of the parts.

    Returns:
        A job for each part, and warnings of evaluation splits that share text.

    Raises:
        InputError: A part cannot be read or is of no clear split, or the byterange file belongs to
            other data.
    """
    text_parts.check_splits(parts)
    if options.tokenizer:
        options = dataclasses.replace(options, tokenizer=paths.absolute(options.tokenizer))
    search = Search(options.min_length, pool, options.memory_budget)
    stage = functools.partial(_stage, options, search.block_size, pool.folder)
    staged_parts = list(bar("Reading", "part", pool.map(stage, parts), len(parts)))
    jobs = [staged.job for staged in staged_parts]
    whole = whole_splits({staged.split for staged in staged_parts})
    training = [staged for staged in staged_parts if staged.split not in whole]
    evaluation = [staged for staged in staged_parts if staged.split in whole]

    if options.size_file and options.byterange_file:
        training_jobs = [staged.job for staged in training]
        byterange_plan.assign(training_jobs, options.size_file, options.byterange_file, order)
        byterange_plan.check_repeated(training_jobs, jobs, options.byterange_file)
        warnings = []
    else:
        _assign_repeats(search, evaluation + training, Repeats(options.keep))
        warnings = list(_overlap_warnings(evaluation, options, pool))

    # Evaluation splits are left whole.
    for staged in evaluation:
        staged.job.contents = []
        staged.job.results = []
    return jobs, warnings


def _stage(options: TextOptions, block_size: int, folder: str, part: Part) -> _StagedPart:
    """Reads a part, takes its checksum, and saves its blocks in the scratch folder."""
    job = CutJob(part, options)

    def read_symbols() -> Iterator[bytes | np.ndarray]:
        for text, _ in part.documents():
            job.checksum = extend_checksum(job.checksum, text)
            yield search_units.symbols(text, options.tokenizer)

    if options.size_file:
        # Nothing is searched, so the part counts as one block, of which only the edges are kept.
        edges = np.cumsum([0, *map(len, read_symbols())])
        job.contents.append(packing.Contents(skipped=0, edges=edges))
        return _StagedPart(job, blocks=[])

    blocks = []
    for block, contents in packing.pack(read_symbols(), options.min_length, block_size):
        job.contents.append(contents)
        (saved,) = workers.save(folder, [block])
        blocks.append(_SavedBlock(saved, len(block.symbols), block.symbols.itemsize))
    return _StagedPart(job, blocks)


def _assign_repeats(search: Search, staged_parts: Sequence[_StagedPart], rule: Repeats) -> None:
    """Searches the parts in this order, and gives each job the spans in its blocks."""
    for staged in staged_parts:
        for block in staged.blocks:
            search.add_saved(block.saved, block.num_symbols, block.bytes_per_symbol)
    results = iter(search.run(rule))
    for staged in staged_parts:
        staged.job.results = [next(results) for _ in staged.blocks]


def _overlap_warnings(
    evaluation: Sequence[_StagedPart], options: TextOptions, pool: Workers
) -> Iterator[str]:
    """Yields a warning for each two evaluation splits that share text."""
    unit = "tokens" if options.tokenizer else "bytes"
    splits = dict.fromkeys(staged.split for staged in evaluation)
    for earlier_split, later_split in itertools.combinations(splits, 2):
        earlier = [staged for staged in evaluation if staged.split == earlier_split]
        later = [staged for staged in evaluation if staged.split == later_split]
        shared_lengths = _shared_lengths(earlier, later, options, pool)
        if shared_lengths:
            yield (
                f"{sum(shared_lengths):,} {unit} in {len(shared_lengths):,} documents of "
                f"{later_split} are also in {earlier_split}. Both are left as they are."
            )


def _shared_lengths(
    earlier: list[_StagedPart], later: list[_StagedPart], options: TextOptions, pool: Workers
) -> list[int]:
    """Returns how much is shared, for each document of `later` that has text of `earlier`."""
    search = Search(options.min_length, pool, options.memory_budget)
    rule = Repeats(within=sum(len(staged.blocks) for staged in earlier))
    _assign_repeats(search, earlier + later, rule)
    return [
        sum(stop - start for start, stop in spans)
        for staged in later
        for spans in staged.job.spans()
        if spans
    ]
