"""Reads or renders one piece's audio, checks its labels against it, and fits them to it."""

import os
from typing import NamedTuple

import numpy as np

from mt3_events.audio.rendering import draws, soundfonts
from mt3_events.audio.rendering.renderer import render_piece
from mt3_events.audio.samples import quantise
from mt3_events.base import remarks
from mt3_events.base.errors import InputError
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.sources import Source
from mt3_events.curation.aligning.aligned_score import AlignedScore, align_files
from mt3_events.curation.copies import equal_pieces
from mt3_events.curation.label_reading import LabelledPiece
from mt3_events.curation.labels.actions import REPAIRS, action_for
from mt3_events.curation.labels.checking import check_labels
from mt3_events.curation.labels.findings import (
    Finding,
    corrected_audio,
    corrected_notes,
    needs_aligning,
)
from mt3_events.curation.labels.repair import Repair, find_repair
from mt3_events.curation.loaded_piece import LoadedPiece
from mt3_events.files.digests import digest
from mt3_events.notes.columns import Notes
from mt3_events.notes.events import labelled_spans, uncovered, within
from mt3_events.notes.instruments import Instruments, are_among, read_instruments
from mt3_events.notes.timing import SAMPLE_RATE

_GRACE_SECONDS = 1.0
_LATE_EVENTS = "events after the end of the audio are left out; their times must be in seconds"


class _Checked(NamedTuple):
    """A piece's labels as they are stored, with what the check found and any alignment."""

    labels: Notes
    findings: tuple[Finding, ...] | None = None
    repair: Repair | None = None
    is_corrected: bool = False
    aligned: AlignedScore | None = None


def load(options: BuildOptions, labelled: LabelledPiece) -> LoadedPiece | InputError:
    """Returns the piece, or else the error, so that one bad file does not stop the workers."""
    labels = labelled.read_notes()
    instruments = read_instruments(labelled.source.labelled)
    try:
        with remarks.collecting() as audio_remarks:
            _check_instruments(labelled.source, labels, instruments)
            labels, samples, stems = _sound(options, labelled.source, labels)
        num_labels = len(labels)
        checked = _checked(options, labelled.source, labels, samples)
    except InputError as error:
        return error

    labels = checked.labels
    if checked.is_corrected and samples is not None:
        samples, *stems = (
            corrected_audio(each, checked.findings or ()) for each in (samples, *stems)
        )
    if checked.aligned:
        num_labels = len(labels)  # The report lists what aligning leaves out by its time.

    if samples is None:
        num_samples = int(labels.duration * SAMPLE_RATE) + 1
        audio = np.zeros(0, np.int16)
        scale = 1.0
    else:
        num_samples = len(samples)
        (audio, *stems), scale = quantise(samples, *(_fitted(stem, num_samples) for stem in stems))

    seconds = num_samples / SAMPLE_RATE
    notes = labels[labels.start < seconds]
    if labelled.source.events and labels.events.time.max(initial=0) > seconds + _GRACE_SECONDS:
        audio_remarks.warnings.append((os.fspath(labelled.source.events), _LATE_EVENTS))
    notes = notes.replace(end=np.minimum(notes.end, seconds), events=within(notes.events, seconds))
    covered = labelled_spans(notes.events)
    return LoadedPiece(
        id=labelled.id,
        split=labelled.split or "train",
        notes=notes,
        labelled=None if instruments is None else sorted(instruments),
        unlabelled=[] if covered is None else uncovered(covered, seconds).tolist(),
        num_samples=num_samples,
        audio=audio,
        audio_scale=scale,
        stems=stems,
        digest=digest(equal_pieces.label_digest(notes).encode(), audio, np.array([scale])),
        num_notes_cut=num_labels - len(notes),
        label_seconds=labels.duration,
        num_notes_bent=labelled.remarks.counts["bent_notes"],
        num_notes_silent=(labelled.remarks.counts + audio_remarks.counts)["silent_notes"],
        warnings=labelled.remarks.warnings + audio_remarks.warnings,
        findings=checked.findings,
        repair=checked.repair,
        is_corrected=checked.is_corrected,
        passages=checked.aligned.passages if checked.aligned else None,
        semitones=checked.aligned.semitones if checked.aligned else 0,
    )


def _checked(
    options: BuildOptions, source: Source, labels: Notes, samples: np.ndarray | None
) -> _Checked:
    """Aligns a score with its audio, or else checks the labels and corrects them if it may."""
    # Audio that is rendered here has just these notes.
    if samples is None or not source.has_audio:
        return _Checked(labels)
    if source.align:
        aligned = align_files(samples, labels, source.labels)
        return _Checked(aligned.as_labels(), findings=(), aligned=aligned)
    if options.labels == "off":
        return _Checked(labels)

    is_partial = read_instruments(source.labelled) is not None
    findings = check_labels(labels, samples, is_partial)
    repair = find_repair(labels, samples, findings, is_partial) if findings else None
    if not findings or action_for(options, source, findings, repair) not in REPAIRS:
        return _Checked(labels, findings, repair)
    if needs_aligning(findings):
        aligned = align_files(samples, labels, source.labels)
        return _Checked(aligned.as_labels(), findings, repair, is_corrected=True, aligned=aligned)
    return _Checked(corrected_notes(labels, findings), findings, repair, is_corrected=True)


def can_load(options: BuildOptions, source: Source) -> bool:
    """Returns whether a piece's labels and audio can be read."""
    try:
        with remarks.collecting():
            labels, samples, _ = _sound(options, source, source.read_notes(options.sustain))
            if source.align:
                _checked(options, source, labels, samples)
    except InputError:
        return False
    return True


def _check_instruments(source: Source, labels: Notes, labelled: Instruments | None) -> None:
    """Raises InputError if targets would hold none of a piece's notes, and warns of a part."""
    others = labels[~are_among(labels, labelled)]
    if not len(others):
        return
    example = "drums" if others.is_drum[0] else f"program {others.program[0]}"
    if len(others) == len(labels):
        raise InputError(
            f"{source.labels}: its notes, such as of {example}, are of no `labelled` instrument. "
            "Give them their program, or name theirs"
        )
    remarks.warn(source.labels, "notes of instruments that are not `labelled` are in no target")


def _sound(
    options: BuildOptions, source: Source, labels: Notes
) -> tuple[Notes, np.ndarray | None, list[np.ndarray]]:
    """Returns the notes that sound, any samples, and those of the stems that are stored."""
    with_stems = options.stems and source.split == "train"
    if options.soundfont and not source.has_audio:
        return _rendered(options, source, labels, with_stems)
    return labels, source.read_audio(), source.read_stems() if with_stems else []


def _rendered(
    options: BuildOptions, source: Source, labels: Notes, with_stems: bool
) -> tuple[Notes, np.ndarray, list[np.ndarray]]:
    sounds = draws.fixed_sounds(labels.to_array(), soundfonts.find_soundfonts(options.soundfont))
    for soundfont in dict.fromkeys(sound.soundfont for sound in sounds.values()):
        if not soundfonts.is_general_midi(soundfont):
            remarks.warn(soundfont.path, "it is not General MIDI, so listen to what it plays")
    is_heard = draws.are_heard(labels.to_array(), sounds)
    if len(labels) and not is_heard.any():
        raise InputError(f"No soundfont has the instruments of {source.labels or source.id}")
    remarks.count("silent_notes", int((~is_heard).sum()))

    events = labels.events[~np.isin(labels.events.type, draws.UNHEARD_EVENTS)]
    heard = labels[is_heard].replace(events=events)
    tracks = range(labels.track.max(initial=-1) + 1) if with_stems else ()
    stems = [render_piece(heard[heard.track == track], sounds) for track in tracks]
    return heard, render_piece(heard, sounds), stems


def _fitted(stem: np.ndarray, num_samples: int) -> np.ndarray:
    """Cuts a stem to the mix's length, or fills it up with silence."""
    return np.pad(stem[:num_samples], (0, max(num_samples - len(stem), 0)))
