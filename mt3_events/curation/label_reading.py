"""Reads the labels of many pieces once, for the searches for copies and compositions."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence

from mt3_events.base.errors import InputError
from mt3_events.base.progress import bar
from mt3_events.base.remarks import Remarks, collecting
from mt3_events.corpora.sources import Source
from mt3_events.curation.compositions.run_samples import RunSample, sample_runs
from mt3_events.curation.copies.chord_tokens import ChordTokens, tokenize_chords
from mt3_events.files.digests import digest
from mt3_events.notes.columns import Notes
from mt3_events.parallel import workers

_PIECES_A_BATCH = 100
_PIECES_WORTH_PROCESSES = 500


@dataclasses.dataclass(frozen=True)
class LabelledPiece:
    """A piece whose labels could be read.

    Attributes:
        source: Its files, its id and its split.
        chord_tokens: What the search for copies compares.
        run_sample: What the search for compositions compares.
        read_notes: Gives its notes again. A corpus's notes would not fit in memory.
        remarks: What the reader said of its labels.
    """

    source: Source
    chord_tokens: ChordTokens
    run_sample: RunSample
    read_notes: Callable[[], Notes]
    remarks: Remarks

    @property
    def id(self) -> str:
        """The piece's name."""
        return self.source.id

    @property
    def split(self) -> str | None:
        """The piece's split, if it has one."""
        return self.source.split

    @property
    def digest(self) -> str:
        """What its place and any drawn split follow from: its music, or without notes its name."""
        return self.chord_tokens.digest or digest(self.id.encode())

    def in_split(self, split: str | None) -> "LabelledPiece":
        """Returns the piece in another split."""
        return dataclasses.replace(self, source=dataclasses.replace(self.source, split=split))


def read_labels(
    sources: Sequence[Source], pool: workers.Workers, sustain: bool, save_notes: bool
) -> Iterator[LabelledPiece | InputError]:
    """Reads the labels of each piece, in order.

    Args:
        sources: The pieces.
        pool: Does the work.
        sustain: Whether the pedal lengthens notes. It makes no difference to what is a copy.
        save_notes: Whether the notes go into the pool's scratch folder, so that no label file is
            parsed again. That pays where the notes of every piece are needed later.

    Yields:
        Each piece, or the reason why it cannot be read.
    """
    firsts = range(0, len(sources), _PIECES_A_BATCH)
    batches = [sources[first : first + _PIECES_A_BATCH] for first in firsts]
    read_batch = functools.partial(_read_batch, sustain, pool.folder if save_notes else None)
    how = "processes" if len(sources) >= _PIECES_WORTH_PROCESSES else "serial"
    with bar("Reading labels", "piece", total=len(sources)) as progress:
        for results in pool.map(read_batch, batches, how):
            progress.update(len(results))
            yield from results


def _read_batch(
    sustain: bool, scratch: str | None, sources: Sequence[Source]
) -> list[LabelledPiece | InputError]:
    results: list[LabelledPiece | InputError] = []
    for source in sources:
        read_notes: Callable[[], Notes] = functools.partial(read_again, source, sustain)
        try:
            with collecting() as remarks:
                notes = source.read_notes(sustain)
        except InputError as error:
            results.append(error)
            continue
        if scratch:
            (saved,) = workers.save(scratch, [notes])
            read_notes = saved.load
        results.append(
            LabelledPiece(source, tokenize_chords(notes), sample_runs(notes), read_notes, remarks)
        )
    return results


def read_again(source: Source, sustain: bool) -> Notes:
    """Reads the notes of a piece whose remarks are known already."""
    with collecting():
        return source.read_notes(sustain)
