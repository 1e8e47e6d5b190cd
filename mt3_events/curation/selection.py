"""Reads a corpus, settles its splits and leaves out its leaks and duplicates."""

import dataclasses
import functools
import pathlib
from collections.abc import Generator, Iterator, Sequence

from tqdm import tqdm

from mt3_events.base.errors import InputError
from mt3_events.base.progress import bar
from mt3_events.base.workers import Workers
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.sources import Source
from mt3_events.curation import comparison, loading, report_page, splitting
from mt3_events.curation.copies import Matches
from mt3_events.curation.loading import Loaded
from mt3_events.curation.pieces import Piece
from mt3_events.curation.removal import Removal, Verdict
from mt3_events.curation.report import Report


class Selection:
    """Reads and compares all labels when it is made, and the audio as `pieces` is consumed.

    Attributes:
        overlaps: The pairs of pieces that share music, once `pieces` has ended.
    """

    def __init__(
        self,
        root: pathlib.Path,
        sources: Sequence[Source],
        options: BuildOptions,
        report: Report,
        pool: Workers,
    ) -> None:
        self._root, self._options, self._report, self._pool = root, options, report, pool
        self.overlaps: list[report_page.Overlap] = []
        self._check_strict()
        read = comparison.read_sketches(sources, pool, self._skip)
        # In the order of a hash, so that neighbours in a shard are unrelated.
        read.sort(key=lambda row: (splitting.digest(*row), row[0].id))
        self._sketches = [sketch for _, sketch in read]
        self._sources = splitting.settled(read, lambda: self._matches, options)
        if 0 < len(loose := [source.id for source, _ in read if not source.split]) < len(read):
            report.warn(
                f"{len(loose)} pieces without a split, such as {min(loose)}, went to train."
            )

    def estimated_seconds(self, split: str) -> float:
        return sum(self._sketches[piece].seconds for piece in self._of(split))

    def pieces(self) -> Generator[Piece, None, None]:
        """Yields the pieces to store, split by split, and completes the report."""
        with bar("Storing pieces", "piece", total=len(self._sources)) as progress:
            held_out = {}
            for piece, loaded in self._load(self._of("test") + self._of("validation"), progress):
                held_out[piece] = loaded.content
                yield self._keep(piece, loaded, Verdict())
            removal = self._removal(held_out)
            wanted = []
            for piece in self._of("train"):
                if removal and (verdict := removal.leak(piece)).kind:
                    self._report.drop(self._sources[piece], verdict)
                    progress.update()
                else:
                    wanted.append(piece)
            for piece, loaded in self._load(wanted, progress):
                verdict = Verdict()
                if removal:
                    frames = loaded.piece.num_frames
                    verdict = removal.judge(piece, loaded.labels, frames, loaded.content)
                    if verdict.kind:
                        self._report.drop(self._sources[piece], verdict)
                        continue
                    removal.keep(piece, loaded.content)
                yield self._keep(piece, loaded, verdict)
        self._report.finish(self._root, self.overlaps)

    @functools.cached_property
    def _matches(self) -> Matches:
        return Matches(self._sketches, self._pool)

    def _of(self, split: str) -> list[int]:
        return [piece for piece, source in enumerate(self._sources) if source.split == split]

    def _removal(self, held_out: dict[int, str]) -> Removal | None:
        if self._options.dedup == "off":
            return None
        # A piece that could not be read belongs to no split.
        sources = [
            s if s.split == "train" or piece in held_out else dataclasses.replace(s, split=None)
            for piece, s in enumerate(self._sources)
        ]
        pairs = self._matches.pairs(splitting.numbers(sources))
        self.overlaps = comparison.describe(pairs, sources)
        removal = Removal(sources, pairs, self._options.dedup)
        for piece, content in held_out.items():
            removal.keep(piece, content)
        return removal

    def _load(self, pieces: list[int], progress: tqdm) -> Iterator[tuple[int, Loaded]]:
        sources = [self._sources[piece] for piece in pieces]
        results = self._pool.map(functools.partial(loading.load, self._options), sources, "threads")
        for piece, result in zip(pieces, results, strict=True):
            progress.update()
            if isinstance(result, InputError):
                self._skip(self._sources[piece], result)
            else:
                yield piece, result

    def _keep(self, piece: int, loaded: Loaded, verdict: Verdict) -> Piece:
        self._report.keep(self._root, self._sources[piece], loaded, verdict)
        return dataclasses.replace(loaded.piece, masked=verdict.masked)

    def _skip(self, source: Source, error: InputError) -> None:
        self._report.skip_piece(self._root, source, error)
        self._check_strict()

    def _check_strict(self) -> None:
        if self._options.strict and self._report.skipped:
            first = self._report.skipped[0]
            raise InputError(
                f"{self._root / first.file}: {first.reason}. "
                "Fix or remove it, or build without the strict option to skip it"
            )
