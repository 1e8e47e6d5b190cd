"""Decides what train loses: whole pieces, or spans of their time."""

import collections
import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mt3_events.curation import masks
from mt3_events.curation.aligning import passages
from mt3_events.curation.copies.chord_tokens import Chords
from mt3_events.curation.copies.pairs import Pair, PairSide
from mt3_events.curation.label_reading import LabelledPiece
from mt3_events.curation.labels.findings import Finding, corrected_audio_times, corrected_times
from mt3_events.curation.linked_groups import group_leaders
from mt3_events.curation.loaded_piece import LoadedPiece
from mt3_events.notes.columns import Notes
from mt3_events.notes.timing import FRAMES_PER_SECOND
from mt3_events.stored.pieces import no_spans

NEAR_IDENTICAL = 0.8  # The share of both pieces from which only one of them is kept.
_RING_SECONDS = 0.5  # A passage's last chord is heard for a while.


@dataclasses.dataclass(frozen=True)
class Verdict:
    """What becomes of a training piece.

    Attributes:
        kind: If it is dropped, why: `leak`, `composition`, `duplicate`, `near_duplicate` or
            `passages`.
        others: The ids of the pieces that it gives way to.
        masked: If it stays, the [spans, 2] frames that it loses.
        same_recording: Whether it is a leak by its audio, and not by its notes.
    """

    kind: str | None = None
    others: tuple[str, ...] = ()
    masked: np.ndarray = dataclasses.field(default_factory=no_spans)
    same_recording: bool = False


class _Partner(NamedTuple):
    """A piece that shares music with the one that is judged, whose side of the pair is `own`."""

    number: int
    own: PairSide
    pair: Pair


class TrainingJudge:
    """Judges each training piece against evaluation, and against the training pieces kept so far.

    So a piece is never given up for one that then turns out to be unreadable.

    Args:
        pieces: All pieces. One that could not be read has no split.
        pairs: The music that they share.
        mode: The build's `dedup` option, other than `off`.
        compositions: Groups of pieces whose training ones give way to any that is held out.
    """

    def __init__(
        self,
        pieces: Sequence[LabelledPiece],
        pairs: Sequence[Pair],
        mode: str,
        compositions: Sequence[Sequence[int]] = (),
    ) -> None:
        self._pieces = pieces
        self._mode = mode
        self._partners: dict[int, list[_Partner]] = collections.defaultdict(list)
        for pair in pairs:
            self._partners[pair.a.piece].append(_Partner(pair.b.piece, pair.a, pair))
            self._partners[pair.b.piece].append(_Partner(pair.a.piece, pair.b, pair))
        links = [(pair.a.piece, pair.b.piece) for pair in pairs if _is_near_identical(pair)]
        self._group_of = group_leaders(len(pieces), links)
        self._held_out_performance: dict[int, int] = {}
        for group in compositions:
            if held_out := [number for number in group if self._is_held_out(number)]:
                self._held_out_performance |= dict.fromkeys(group, held_out[0])

        self._kept: set[int] = set()
        self._first_kept_of_group: dict[int, int] = {}
        self._id_by_content: dict[str, str] = {}

    def judge_labels(self, number: int) -> Verdict:
        """Returns what a piece loses to evaluation pieces, which needs none of its audio."""
        partners = self._giving_way_to(number, also_train=False)
        verdict = self._mask_or_drop(number, partners, None, "leak")
        if not verdict.kind and number in self._held_out_performance:
            return Verdict("composition", (self._pieces[self._held_out_performance[number]].id,))
        return verdict

    def judge(self, number: int, piece: LoadedPiece) -> Verdict:
        """Returns all that a piece loses, and remembers it if it stays."""
        verdict = self._verdict(number, piece)
        if not verdict.kind:
            self._kept.add(number)
            self._first_kept_of_group.setdefault(self._group_of[number], number)
            self._id_by_content[piece.digest] = piece.id
        return verdict

    def _verdict(self, number: int, piece: LoadedPiece) -> Verdict:
        if piece.digest in self._id_by_content:
            return Verdict("duplicate", (self._id_by_content[piece.digest],))
        first = self._first_kept_of_group.get(self._group_of[number])
        wants_one = self._mode in ("pieces", "passages")
        if wants_one and first is not None and not self._are_variants(number, first):
            return Verdict("near_duplicate", (self._pieces[first].id,))
        partners = self._giving_way_to(number, also_train=self._mode == "passages")
        only_leaks = all(self._is_held_out(partner.number) for partner in partners)
        return self._mask_or_drop(number, partners, piece, "leak" if only_leaks else "passages")

    def _giving_way_to(self, number: int, also_train: bool) -> list[_Partner]:
        """Returns the partners to which a piece loses what they share, the most alike first."""

        def takes_precedence(partner: _Partner) -> bool:
            if self._is_held_out(partner.number):
                return True
            # Within train, another performance or another microphone is new data.
            is_new = not partner.pair.same_timing or self._are_variants(number, partner.number)
            return also_train and partner.number in self._kept and not is_new

        def closeness(partner: _Partner) -> tuple[bool, bool, float]:
            return partner.pair.equal, partner.pair.same_recording, partner.own.share

        partners = filter(takes_precedence, self._partners[number])
        return sorted(partners, key=closeness, reverse=True)

    def _is_held_out(self, number: int) -> bool:
        return self._pieces[number].split in ("validation", "test")

    def _are_variants(self, one: int, other: int) -> bool:
        family = self._pieces[one].source.family
        return family is not None and family == self._pieces[other].source.family

    def _mask_or_drop(
        self, number: int, partners: list[_Partner], piece: LoadedPiece | None, kind: str
    ) -> Verdict:
        """Masks what a piece shares with its partners, or drops it as `kind` if that is most."""
        if not partners:
            return Verdict()
        others = tuple(self._pieces[partner.number].id for partner in partners)
        if partners[0].pair.equal:
            return Verdict(kind, others)

        notes = self._pieces[number].read_notes()
        end = (
            piece.num_frames
            if piece
            else int(notes.duration * FRAMES_PER_SECOND) + masks.LEAST_FRAMES
        )
        masked = masks.covering(_shared_seconds(notes, partners, piece), end)
        by_sound = partners[0].pair.same_recording
        if masks.takes_most(masked, _onsets(notes, piece), end):
            return Verdict(kind, others, same_recording=by_sound)
        return Verdict(None, others, masked, by_sound)


def _is_near_identical(pair: Pair) -> bool:
    # Two training pieces are not made one by an evaluation piece that has the recording of one.
    if pair.same_recording and not pair.equal:
        return False
    return pair.same_timing and min(pair.a.share, pair.b.share) >= NEAR_IDENTICAL


def _shared_seconds(
    notes: Notes, partners: list[_Partner], piece: LoadedPiece | None
) -> np.ndarray:
    """Returns the spans of seconds in which the shared chords and the shared sound are heard."""
    chords = Chords.of(notes).times(np.concatenate([partner.own.covered for partner in partners]))
    if piece and piece.passages is not None:
        chords = passages.playing(piece.passages, chords)
    chords = corrected_times(chords, _corrections(piece)) + np.array([0, _RING_SECONDS])
    sound = np.concatenate([partner.own.heard for partner in partners])
    return np.concatenate([chords, corrected_audio_times(sound, _corrections(piece))])


def _onsets(notes: Notes, piece: LoadedPiece | None) -> np.ndarray:
    """Returns when a piece's notes start. For an aligned score, its passages stand in for them."""
    if piece and piece.passages is not None:
        return passages.kept(piece.passages)[:, :2].mean(axis=1)
    return corrected_times(notes.start, _corrections(piece))


def _corrections(piece: LoadedPiece | None) -> Sequence[Finding]:
    return piece.findings or () if piece and piece.is_corrected else ()
