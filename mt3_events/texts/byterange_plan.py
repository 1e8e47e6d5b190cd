"""Takes the spans to remove from a byterange file, and checks that it was made for this data.

Here each job has one block, which holds all the documents of its part end to end.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from mt3_events.base.errors import InputError
from mt3_events.texts import byteranges
from mt3_events.texts.cut_jobs import CutJob

# Takes the number of documents in each part. Returns the documents' numbers, counted through all
# parts, in the order in which deduplicate-text-datasets read them.
ReadingOrder = Callable[[list[int]], np.ndarray]

_SPANS_TO_PROBE = 32
_PROBE_BYTES = 40


def assign(
    training: Sequence[CutJob], size_file: str, byterange_file: str, order: ReadingOrder | None
) -> None:
    """Gives each training job the ranges that lie in its documents.

    Raises:
        InputError: A file is malformed, or its offsets do not fit these documents.
    """
    edges_of_parts = [job.contents[0].edges for job in training]
    part_sizes = [len(edges) - 1 for edges in edges_of_parts]
    lengths = np.concatenate([np.zeros(0, np.int64), *map(np.diff, edges_of_parts)])
    reading_order = order(part_sizes) if order else np.arange(len(lengths))
    turn_of_span, spans = byteranges.read(size_file, byterange_file, lengths[reading_order])
    document_of_span = reading_order[turn_of_span]

    first_document = 0
    for job, edges, size in zip(training, edges_of_parts, part_sizes, strict=True):
        in_part = (document_of_span >= first_document) & (document_of_span < first_document + size)
        document_starts = edges[document_of_span[in_part] - first_document]
        block_spans = spans[in_part] + document_starts[:, None]
        job.results = [block_spans[np.argsort(block_spans[:, 0])]]
        first_document += size


def check_repeated(
    training: Sequence[CutJob], all_jobs: Sequence[CutJob], byterange_file: str
) -> None:
    """Raises InputError if a sample of the assigned spans holds text that occurs only once.

    Offsets can fit the wrong data. The right ranges begin and end with text that is repeated.
    """
    probes = _probes(training, min(_PROBE_BYTES, all_jobs[0].options.min_length))
    texts = (text for job in all_jobs for text, _ in job.part.documents())
    unrepeated = _unrepeated(probes, texts)
    if unrepeated:
        raise InputError(
            f"{byterange_file} belongs to other data: it marks text that occurs only once, such as "
            f"{unrepeated[0].decode(errors='replace')!r}"
        )


def _probes(training: Sequence[CutJob], probe_length: int) -> Iterator[bytes]:
    """Yields the first and the last bytes of an evenly spread sample of the spans."""
    num_spans = sum(len(job.results[0]) for job in training)
    stride = max(num_spans // _SPANS_TO_PROBE, 1)
    for text, (start, stop) in itertools.islice(_spans_with_texts(training), 0, None, stride):
        if stop - start >= probe_length:
            yield text[start : start + probe_length]
            yield text[stop - probe_length : stop]


def _spans_with_texts(jobs: Sequence[CutJob]) -> Iterator[tuple[bytes, tuple[int, int]]]:
    """Yields each span after the text of its document."""
    for job in jobs:
        for (text, _), spans in zip(job.part.documents(), job.spans(), strict=False):
            for span in spans:
                yield text, span


def _unrepeated(probes: Iterable[bytes], texts: Iterable[bytes]) -> list[bytes]:
    """Returns the probes that occur less than twice in the texts, overlaps included."""
    was_seen = dict.fromkeys(probes, False)
    for text in texts:
        for probe in list(was_seen):
            position = text.find(probe)
            if position < 0:
                continue
            if was_seen[probe] or text.find(probe, position + 1) >= 0:
                del was_seen[probe]
            else:
                was_seen[probe] = True
    return list(was_seen)
