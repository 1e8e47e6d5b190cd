"""Which tokens may follow which. A segment that keeps to this has no invalid or dropped event.

- With ties, it opens with notes that the segment before left sounding, each once, and then `tie`.
- Time only goes forwards, and stays within the segment.
- A note needs the segment to have stated its velocity, and its program if programs are written.
- Only a sounding note ends, and a drum hit is no note-off.
- A program or a velocity is not followed at once by another of its type.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mt3_events.event_codec import Event
from mt3_events.notes import groupings
from mt3_events.tokens.note_codec import EOS, FIRST_EVENT
from mt3_events.tokens.note_decoder import Voice
from mt3_events.tokens.token_format import TokenFormat

Voices = frozenset[Voice]


class Progress(NamedTuple):
    """How far a segment has come.

    Attributes:
        num_steps: Its length.
        inherited: The notes that sounded at its start. None, for unknown, allows any.
        is_tying: Whether its tie section is open.
        program: The current program, or None before one is stated.
        is_on: Whether the current velocity starts notes, or None before one is stated.
        keeps_inherited: Whether inherited notes that it has not named still sound.
        named: The notes that it has tied, started or ended.
        sounding: Those of them that sound.
        step: The time of its last event.
        shifted: The sum of the shifts since then.
        last_type: The type of its last token.
    """

    num_steps: int
    inherited: Voices | None
    is_tying: bool
    program: int | None
    is_on: bool | None = None
    keeps_inherited: bool = True
    named: Voices = frozenset()
    sounding: Voices = frozenset()
    step: int = 0
    shifted: int = 0
    last_type: str = ""

    @property
    def left_sounding(self) -> Voices | None:
        """The notes that sound if the segment ends here, or None if that is unknown."""
        if not self.keeps_inherited:
            return self.sounding
        return None if self.inherited is None else self.sounding | (self.inherited - self.named)

    def may_inherit(self, voice: Voice) -> bool:
        """Returns whether a note can still be sounding from before the segment."""
        is_inherited = self.inherited is None or voice in self.inherited
        return is_inherited and self.keeps_inherited and voice not in self.named


class Grammar:
    """The valid sequences of a model's ids, in one token format."""

    def __init__(self, token_format: TokenFormat) -> None:
        codec = token_format.codec
        self._format = token_format
        self._onsets_only = token_format.onsets_only
        self._max_shift = codec.max_shift_steps
        self._writes_programs = groupings.get_grouping(token_format.grouping).written
        self._events_of_id = {
            token: tuple(map(codec.decode_event_index, token_format.events_of([token]).tolist()))
            for token in range(FIRST_EVENT, FIRST_EVENT + codec.num_classes)
        }

    def start(self, num_steps: int, inherited: Voices | None) -> Progress:
        """Returns a segment with no tokens yet."""
        program = None if self._writes_programs else 0
        return Progress(num_steps, inherited, self._format.ties, program)

    def after(self, progress: Progress, ids: Iterable[int]) -> Progress | None:
        """Returns the progress after some ids, or None if one of them is not allowed."""
        for token in ids:
            if token == EOS:
                return None if progress.is_tying else progress
            if token not in self._events_of_id:
                return None
            for event in self._events_of_id[token]:
                moved = self._after_event(progress, event)
                if moved is None:
                    return None
                progress = moved._replace(last_type=event.type)
        return progress

    def best(self, progress: Progress, scores: np.ndarray) -> tuple[int, Progress]:
        """Returns the allowed id with the highest score, and the progress after it."""
        top = int(scores.argmax())
        if moved := self.after(progress, [top]):  # Usually so, which saves sorting.
            return top, moved
        for token in np.argsort(-scores, kind="stable").tolist():
            if moved := self.after(progress, [token]):
                return token, moved
        return EOS, progress  # Only when a program's every pitch has been tied.

    def _after_event(self, progress: Progress, event: Event) -> Progress | None:
        if event.type == "program" and not self._writes_programs:
            return None
        if event.type == progress.last_type and event.type in ("program", "velocity"):
            return None
        if progress.is_tying:
            return _in_tie_section(progress, event)
        if event.type == "shift":
            return self._after_shift(progress, event.value)
        if progress.shifted:
            if progress.shifted <= progress.step:
                return None
            progress = progress._replace(step=progress.shifted, shifted=0)
        if self._onsets_only:
            return progress if event.type == "pitch" else None
        return _after_note_event(progress, event)

    def _after_shift(self, progress: Progress, steps: int) -> Progress | None:
        """Only the largest shift can be followed by another, so only it may fall short."""
        total = progress.shifted + steps
        follows_largest = progress.shifted % self._max_shift == 0
        goes_forwards = total > progress.step or steps == self._max_shift
        is_allowed = follows_largest and goes_forwards and total < progress.num_steps
        return progress._replace(shifted=total) if is_allowed else None


def _in_tie_section(progress: Progress, event: Event) -> Progress | None:
    if event.type == "tie" and progress.last_type != "program":
        return progress._replace(is_tying=False, keeps_inherited=False)
    if event.type == "program":
        untied = None if progress.inherited is None else progress.inherited - progress.named
        if untied is None or any(program == event.value for program, _ in untied):
            return progress._replace(program=event.value)
    if event.type == "pitch" and progress.program is not None:
        voice = (progress.program, event.value)
        if progress.may_inherit(voice):
            return _with_voice(progress, voice, sounds=True)
    return None


def _after_note_event(progress: Progress, event: Event) -> Progress | None:
    if event.type == "program":
        return progress._replace(program=event.value)
    if event.type == "velocity":
        return progress._replace(is_on=event.value > 0)
    if event.type == "drum" and progress.is_on:
        return progress
    if event.type == "pitch" and progress.program is not None and progress.is_on is not None:
        voice = (progress.program, event.value)
        if progress.is_on or voice in progress.sounding or progress.may_inherit(voice):
            return _with_voice(progress, voice, sounds=progress.is_on)
    return None


def _with_voice(progress: Progress, voice: Voice, sounds: bool) -> Progress:
    sounding = progress.sounding | {voice} if sounds else progress.sounding - {voice}
    return progress._replace(named=progress.named | {voice}, sounding=sounding)
