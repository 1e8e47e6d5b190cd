"""Selects what a build stores: all of evaluation, and train without its leaks and duplicates."""

import dataclasses
import functools
from collections.abc import Generator, Iterator

import numpy as np
from tqdm import tqdm

from mt3_events.base.errors import InputError
from mt3_events.base.progress import bar
from mt3_events.curation import loading, masks, splitting
from mt3_events.curation.compositions import groups
from mt3_events.curation.copies.pairs import Pair
from mt3_events.curation.label_reading import LabelledPiece
from mt3_events.curation.labels.actions import REPAIRS, Flagged, action_for, check_names
from mt3_events.curation.linked_groups import group_leaders
from mt3_events.curation.loaded_piece import LoadedPiece
from mt3_events.curation.removal import TrainingJudge, Verdict
from mt3_events.curation.reporting import shared_music
from mt3_events.curation.survey import Survey


class Selection:
    """Reads all labels when it is made, and the audio as `pieces` is consumed.

    Attributes:
        shared: The pairs of pieces that share music, once `pieces` has ended.
        flagged: The pieces in which the label check found something, likewise.
        reused: The numbers of the pieces, kept or dropped, that did not have to be loaded again.
    """

    def __init__(self, survey: Survey) -> None:
        self.shared: list[shared_music.SharedMusic] = []
        self.flagged: list[Flagged] = []
        self.reused: set[int] = set()
        check_names(survey.options, survey.sources)
        self._survey = survey
        self._report = survey.report
        self._labelled = list(survey.pieces)

    def estimated_seconds(self, split: str) -> float:
        """Returns the length of a split's labels."""
        return sum(
            self._labelled[number].chord_tokens.seconds for number in self._numbers_in(split)
        )

    def pieces(self) -> Generator[LoadedPiece, None, None]:
        """Yields the pieces of test, validation and train in turn, and completes the report."""
        with bar("Storing pieces", "piece", total=len(self._labelled)) as progress:
            held_out = self._numbers_in("test") + self._numbers_in("validation")
            yield from self._all_of(held_out, progress)
            if self._survey.options.dedup == "off":
                yield from self._all_of(self._numbers_in("train"), progress)
            else:
                yield from self._cleaned_train(progress)
        self.flagged.sort(key=lambda flagged: flagged.piece)
        self._report.labels = [entry for flagged in self.flagged for entry in flagged.to_json()]
        if self._survey.options.dedup != "off":
            compositions = self._survey.compositions
            self._report.compositions = groups.ids_of(self._labelled, compositions)
        if self._survey.options.dedup == "leaks":
            self._report.warn_of_compositions()
        self._report.finish(self._survey.root, self.shared)

    def _all_of(self, numbers: list[int], progress: tqdm) -> Iterator[LoadedPiece]:
        for number, piece in self._load(numbers, progress):
            if kept := self._keep(number, piece, Verdict()):
                yield kept

    def _cleaned_train(self, progress: tqdm) -> Iterator[LoadedPiece]:
        pairs = self._survey.pairs(self._labelled)
        self.shared = shared_music.worst_first(shared_music.describe(pairs, self._labelled))
        removal = self._removal(pairs)

        # A piece that its labels show to be a leak is dropped before its audio is read.
        candidates = []
        for number in self._with_copies_together(pairs):
            verdict = removal.judge_labels(number)
            if verdict.kind:
                self._report.drop(self._labelled[number].id, verdict)
                progress.update()
            else:
                candidates.append(number)

        staying = []
        for number, piece in self._load(candidates, progress):
            verdict = removal.judge(number, piece)
            if verdict.kind:
                self._report.drop(piece.id, verdict)
            elif kept := self._keep(number, piece, verdict):
                staying.append((number, piece.without_content()))
                yield kept
            else:
                # It was judged to stay and then could not be read. No piece may give way to it.
                removal = self._removal(pairs)
                for earlier in staying:
                    removal.judge(*earlier)

    def _with_copies_together(self, pairs: list[Pair]) -> list[int]:
        """Returns the training pieces in an order in which a cut divides at most one group."""
        links = [(pair.a.piece, pair.b.piece) for pair in pairs if pair.linked]
        links += [(group[0], number) for group in self._survey.compositions for number in group]
        leaders = group_leaders(len(self._labelled), links + splitting.family_links(self._labelled))
        return sorted(self._numbers_in("train"), key=leaders.__getitem__)

    def _removal(self, pairs: list[Pair]) -> TrainingJudge:
        mode = self._survey.options.dedup
        links = groups.without_quotations(self._survey.composition_links, pairs)
        compositions = [] if mode == "leaks" else groups.groups_of(self._labelled, links)
        return TrainingJudge(self._labelled, pairs, mode, compositions)

    def _numbers_in(self, split: str) -> list[int]:
        return [number for number, piece in enumerate(self._labelled) if piece.split == split]

    def _load(self, numbers: list[int], progress: tqdm) -> Iterator[tuple[int, LoadedPiece]]:
        """Yields the pieces whose audio can be read and whose labels will do.

        One that an earlier build has loaded comes without its notes and sound. That is enough to
        judge it, and `_keep` fetches the rest.
        """
        recalled = {number: self._recalled(self._labelled[number]) for number in numbers}
        unknown = [self._labelled[number] for number in numbers if not recalled[number]]
        load = functools.partial(loading.load, self._survey.options)
        results = self._survey.pool.map(load, unknown, "threads")
        for number, piece in recalled.items():
            if piece:
                self.reused.add(number)
            else:
                piece = self._note_result(number, next(results))
            progress.update()
            if piece and self._passes_label_check(number, piece):
                yield number, piece

    def _recalled(self, labelled: LabelledPiece) -> LoadedPiece | None:
        """Returns what an earlier build loaded, if it corrected the piece as this one would."""
        piece = self._survey.reuse.recall(labelled)
        if piece is None:
            return None
        action = action_for(self._survey.options, labelled.source, piece.findings, piece.repair)
        return piece if piece.is_corrected == (action in REPAIRS) else None

    def _passes_label_check(self, number: int, piece: LoadedPiece) -> bool:
        """Lists a piece's findings, and drops it if the options say so."""
        labelled = self._labelled[number]
        if piece.findings is None:
            if self._survey.options.labels != "off" and labelled.source.has_audio:
                self._report.unchecked.append(piece.id)
            return True
        action = action_for(self._survey.options, labelled.source, piece.findings, piece.repair)
        if piece.findings:
            self.flagged.append(Flagged(piece.id, piece.split, piece.findings, action))
        if action == "dropped":
            self._report.drop_for_labels(piece)
            self._leave_out_of_evaluation(number)
        return action != "dropped"

    def _leave_out_of_evaluation(self, number: int) -> None:
        """Sees to it that train loses nothing to an evaluation piece that is not stored."""
        if self._labelled[number].split != "train":
            self._labelled[number] = self._labelled[number].in_split(None)

    def _note_result(self, number: int, result: LoadedPiece | InputError) -> LoadedPiece | None:
        """Remembers a piece that was loaded for the next build, or skips one that could not be."""
        labelled = self._labelled[number]
        if isinstance(result, LoadedPiece):
            self._survey.reuse.loaded[labelled.id] = result.without_content()
            return result
        self._survey.reuse.loaded.pop(labelled.id, None)
        # A recalled piece has been listed before it turned out to be unreadable.
        self.flagged = [flagged for flagged in self.flagged if flagged.piece != labelled.id]
        self._report.unchecked = [name for name in self._report.unchecked if name != labelled.id]
        self._survey.skip(labelled.source, result)
        self._leave_out_of_evaluation(number)
        return None

    def _keep(self, number: int, piece: LoadedPiece, verdict: Verdict) -> LoadedPiece | None:
        """Lists a piece and returns it as it is stored, unless it is unreadable or all masked."""
        masked = verdict.masked
        if piece.is_corrected and piece.repair:
            masked = masks.joined(masked, piece.repair.masked, piece.num_frames)
        if piece.unlabelled and piece.split == "train":
            unlabelled = masks.covering(np.array(piece.unlabelled), piece.num_frames, least=1)
            masked = masks.joined(masked, unlabelled, piece.num_frames)
        if len(masked) and masks.takes_all(masked, piece.num_frames):
            self._report.drop_for_labels(piece)
            return None
        whole = self._restored(number, masked) if number in self.reused else piece
        if whole is None:
            return None
        whole = dataclasses.replace(whole, masked=masked)
        self._report.keep(self._survey.root, self._labelled[number].source, whole, verdict)
        return whole

    def _restored(self, number: int, masked: np.ndarray) -> LoadedPiece | None:
        """Returns a recalled piece with its notes and sound, from the old dataset or its files."""
        labelled = self._labelled[number]
        if piece := self._survey.reuse.restore(labelled.id, masked):
            return piece
        self.reused.remove(number)
        return self._note_result(number, loading.load(self._survey.options, labelled))
