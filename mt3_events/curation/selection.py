"""Selects what a build stores: all of evaluation, and train without its leaks and duplicates."""

import dataclasses
import functools
from collections.abc import Generator, Iterator

from tqdm import tqdm

from mt3_events.base.errors import InputError
from mt3_events.base.progress import bar
from mt3_events.curation import loading, shared_music
from mt3_events.curation.pieces import Piece
from mt3_events.curation.removal import Removal, Verdict
from mt3_events.curation.survey import Survey


class Selection:
    """Reads all labels when it is made, and the audio as `pieces` is consumed.

    Attributes:
        shared: The pairs of pieces that share music, once `pieces` has ended.
    """

    def __init__(self, survey: Survey) -> None:
        self.shared: list[shared_music.SharedMusic] = []
        self._survey = survey
        self._report = survey.report
        self._labelled = list(survey.pieces)

    def estimated_seconds(self, split: str) -> float:
        """Returns the length of a split's labels."""
        return sum(self._labelled[number].sketch.seconds for number in self._numbers_in(split))

    def pieces(self) -> Generator[Piece, None, None]:
        """Yields the pieces of test, validation and train in turn, and completes the report."""
        with bar("Storing pieces", "piece", total=len(self._labelled)) as progress:
            held_out = self._numbers_in("test") + self._numbers_in("validation")
            for number, piece in self._load(held_out, progress):
                yield self._keep(number, piece, Verdict())
            if self._survey.options.dedup == "off":
                for number, piece in self._load(self._numbers_in("train"), progress):
                    yield self._keep(number, piece, Verdict())
            else:
                yield from self._cleaned_train(progress)
        self._report.finish(self._survey.root, self.shared)

    def _cleaned_train(self, progress: tqdm) -> Iterator[Piece]:
        pairs = self._survey.pairs(self._labelled)
        self.shared = shared_music.worst_first(shared_music.describe(pairs, self._labelled))
        removal = Removal(self._labelled, pairs, self._survey.options.dedup)

        # A piece that its labels show to be a leak is dropped before its audio is read.
        candidates = []
        for number in self._numbers_in("train"):
            verdict = removal.judge_labels(number)
            if verdict.kind:
                self._report.drop(self._labelled[number].id, verdict)
                progress.update()
            else:
                candidates.append(number)

        for number, piece in self._load(candidates, progress):
            verdict = removal.judge(number, piece)
            if verdict.kind:
                self._report.drop(piece.id, verdict)
            else:
                yield self._keep(number, piece, verdict)

    def _numbers_in(self, split: str) -> list[int]:
        return [number for number, piece in enumerate(self._labelled) if piece.split == split]

    def _load(self, numbers: list[int], progress: tqdm) -> Iterator[tuple[int, Piece]]:
        """Yields the pieces whose audio can be read, and skips the others."""
        load = functools.partial(loading.load, self._survey.options)
        results = self._survey.pool.map(load, [self._labelled[n] for n in numbers], "threads")
        for number, result in zip(numbers, results, strict=True):
            progress.update()
            if isinstance(result, InputError):
                self._survey.skip(self._labelled[number].source, result)
                if self._labelled[number].split != "train":
                    # Train loses nothing to an evaluation piece that is not stored.
                    self._labelled[number] = self._labelled[number].in_split(None)
            else:
                yield number, result

    def _keep(self, number: int, piece: Piece, verdict: Verdict) -> Piece:
        piece = dataclasses.replace(piece, masked=verdict.masked)
        self._report.keep(self._survey.root, self._labelled[number].source, piece, verdict)
        return piece
