"""Checks one piece: places its labels on its audio, and says what is wrong with them."""

import dataclasses

import numpy as np

from mt3_events.base import spans
from mt3_events.curation.aligning import passages
from mt3_events.curation.aligning.features import Heard
from mt3_events.curation.labels import gaps, mismatch, pictures, wandering
from mt3_events.curation.labels.alignment import ON_TIME_SECONDS, align
from mt3_events.curation.labels.alignment_scores import Alignment, AlignmentScorer
from mt3_events.curation.labels.findings import Finding, corrected_notes, is_bass
from mt3_events.curation.labels.octaves import octave_shifts
from mt3_events.notes.columns import Notes
from mt3_events.notes.events import NO_EVENTS, labelled_spans, uncovered
from mt3_events.notes.timing import SAMPLE_RATE

LEAST_SECONDS = 5
_MOST_OVERRUN = 1.125  # Later notes cannot be in the audio, however slow the labels are.
_IN_TUNE_SEMITONES = 0.7  # Nearer than this to its labels, a recording is only out of tune.
_SPEED_SEMITONES = 0.3  # How closely pitch must follow speed for the audio to be at fault.
_LEAST_NOTES_OF_PART = 20
# Their stops sound an octave below the key, which is what is labelled.
_ORGAN_PROGRAMS = range(16, 24)


def check_labels(
    notes: Notes, samples: np.ndarray, is_partial: bool = False
) -> tuple[Finding, ...] | None:
    """Compares a piece's labels with its audio.

    Args:
        notes: The labels.
        samples: float32 at 16 kHz.
        is_partial: Whether the labels leave out instruments on purpose.

    Returns:
        The findings, or None if nothing was found in a piece that is too short or has too few notes
        to be placed.
    """
    if len(samples) < LEAST_SECONDS * SAMPLE_RATE:
        return None
    findings = _Check(notes.replace(events=NO_EVENTS), samples).findings(is_partial)
    covered = labelled_spans(notes.events)
    is_partial |= covered is not None and len(uncovered(covered, len(samples) / SAMPLE_RATE)) > 0
    if findings and is_partial:
        return tuple(finding for finding in findings if finding.kind != "unlabelled")
    return findings


class _Check:
    """A piece's audio in the forms that are compared, and the notes that it may hold."""

    def __init__(self, notes: Notes, samples: np.ndarray) -> None:
        self._seconds = len(samples) / SAMPLE_RATE
        self._notes = notes[notes.start < self._seconds * _MOST_OVERRUN].sorted()
        self._audio = Heard.of(samples)
        self._spectrogram = self._audio.spectrogram
        self._levels = self._audio.levels
        self._evidence = self._audio.evidence

    def findings(self, is_partial: bool) -> tuple[Finding, ...] | None:
        if mismatch.count_onsets(self._heard(Alignment())) < mismatch.LEAST_ONSETS:
            return tuple(self._gaps(self._notes)) or None
        alignment = self._in_the_key_that_sounds(
            align(AlignmentScorer(self._evidence, self._notes))
        )
        heard = self._heard(alignment)
        is_enough = mismatch.count_onsets(heard) >= mismatch.LEAST_ONSETS
        if not is_enough or not mismatch.fits(self._evidence, heard, alignment, is_partial):
            extent = [[self._notes.start[0], min(self._notes.duration, self._seconds)]]
            wander = self._wander(self._heard(Alignment()))
            return (wander or self._of_spans("mismatch", np.array(extent), self._notes),)

        lost = mismatch.lost_stretches(self._evidence, heard, alignment)
        fitting = _placed(heard, alignment)
        if wander := self._wander(fitting[~spans.contain(lost, fitting.start)]):
            return (wander,)
        placed = _placed(self._notes, alignment)
        mismatches = [self._of_spans("mismatch", lost, placed)] if len(lost) else []
        return (*self._corrections(alignment, heard), *mismatches, *self._gaps(placed))

    def _in_the_key_that_sounds(self, alignment: Alignment) -> Alignment:
        """Undoes a shift that fits the sound no better. A bell's attack has partials of its own."""
        if alignment.shift % 12 == 0:
            return alignment  # Octaves are judged later.
        unshifted = dataclasses.replace(alignment, shift=0)
        fits = []
        for each in (unshifted, alignment):
            notes = _placed(self._heard(each), each)
            if not mismatch.is_pitched(notes):
                return alignment
            fits.append(passages.fit(self._audio, notes[~notes.is_drum], slice(None)))
        return unshifted if fits[0] >= fits[1] else alignment

    def _wander(self, notes: Notes) -> Finding | None:
        """Returns a finding if notes are out of time, though they lie where they fit best."""
        found = wandering.find(self._audio, notes) if mismatch.is_pitched(notes) else None
        if found is None:
            return None
        share_off, moved = found
        picture = pictures.draw(self._levels, float(np.median(moved.start)), self._notes, moved)
        return Finding("wander", round(share_off, 2), picture=picture)

    def _heard(self, alignment: Alignment) -> Notes:
        """Returns the notes that an alignment puts within the audio, and not over silence."""
        silences = gaps.silent_spans(self._spectrogram.magnitudes, _placed(self._notes, alignment))
        times = alignment.times(self._notes.start)
        is_within = (times > -ON_TIME_SECONDS) & (times < self._seconds)
        return self._notes[is_within & ~spans.contain(silences, times + 1e-6)]

    def _gaps(self, notes: Notes) -> list[Finding]:
        spans_by_kind = {
            "silent": gaps.silent_spans(self._spectrogram.magnitudes, notes),
            "unlabelled": gaps.unlabelled_spans(self._spectrogram.magnitudes, notes),
        }
        return [
            self._of_spans(kind, found, notes)
            for kind, found in spans_by_kind.items()
            if len(found)
        ]

    def _of_spans(self, kind: str, seconds: np.ndarray, notes: Notes) -> Finding:
        """Returns a finding whose picture shows how the longest span begins."""
        lengths = seconds[:, 1] - seconds[:, 0]
        middle = seconds[lengths.argmax(), 0] + pictures.SECONDS / 4
        picture = pictures.draw(self._levels, middle, notes, None)
        affected = tuple((first, stop) for first, stop in seconds.tolist())
        return Finding(kind, round(float(lengths.sum()), 2), picture=picture, spans=affected)

    def _corrections(self, alignment: Alignment, heard: Notes) -> list[Finding]:
        """Returns the findings that would move the labels to where they are heard."""
        octave, is_bass_high = self._octaves(heard, alignment)
        shift = alignment.shift + octave if mismatch.is_pitched(heard) else 0
        above_labels = shift + self._spectrogram.tuning
        from_speed = -12 * np.log2(alignment.scale)
        is_resampled = shift != 0 and abs(above_labels - from_speed) < _SPEED_SEMITONES
        is_resampled &= alignment.scale != 1

        findings = []
        if abs(alignment.lag) > ON_TIME_SECONDS:
            findings.append(Finding("offset", round(-alignment.lag / alignment.scale, 3)))
        if alignment.scale != 1:
            subject = "audio" if is_resampled else "labels"
            findings.append(Finding("drift", round(1 / alignment.scale, 6), subject))
        if abs(above_labels) > _IN_TUNE_SEMITONES and not is_resampled:
            findings.append(Finding("transposed", -shift))
        if is_bass_high:
            findings.append(Finding("transposed", 12, "bass"))
        if not findings:
            return []

        bass = [finding for finding in findings if finding.subject == "bass"]
        after = corrected_notes(
            _placed(self._notes, dataclasses.replace(alignment, shift=shift)), bass
        )
        shown = after[is_bass(after)] if findings == bass else after
        middle = np.median(shown.start[shown.start < self._seconds])
        picture = pictures.draw(self._levels, middle, self._notes, after)
        return [dataclasses.replace(finding, picture=picture) for finding in findings]

    def _octaves(self, heard: Notes, alignment: Alignment) -> tuple[int, bool]:
        """Returns the octaves, in semitones, by which notes sound above an alignment.

        With them comes whether the bass sounds an octave lower than that, as some samplers play it.
        """
        notes = _placed(heard[~heard.is_drum], alignment)
        is_organ = np.isin(notes.program, _ORGAN_PROGRAMS)
        masks = {"rest": ~is_bass(notes) & ~is_organ, "bass": is_bass(notes), "organ": is_organ}
        parts = {name: notes[mask] for name, mask in masks.items() if mask.any()}
        if not parts:
            return 0, False
        shifts = dict(zip(parts, octave_shifts(self._levels, list(parts.values())), strict=True))
        largest = max(parts, key=lambda name: (name != "organ", len(parts[name])))
        if largest == "organ" or len(parts[largest]) < mismatch.LEAST_ONSETS:
            return -12 * int(alignment.shift / 12), False
        has_bass = len(parts.get("bass", ())) >= _LEAST_NOTES_OF_PART
        if largest == "bass" and len(parts.get("rest", ())) >= _LEAST_NOTES_OF_PART:
            largest = "rest"
        return shifts[largest], has_bass and shifts["bass"] == shifts[largest] - 12


def _placed(notes: Notes, alignment: Alignment) -> Notes:
    """Returns the notes where an alignment puts them in the audio."""
    findings = [
        Finding("offset", -alignment.lag / alignment.scale),
        Finding("drift", 1 / alignment.scale),
        Finding("transposed", -alignment.shift),
    ]
    return corrected_notes(notes, findings)
