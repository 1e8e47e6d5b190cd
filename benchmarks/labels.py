"""Plants faults in labels that are right, and counts those that the label check finds."""

import collections
import time
import zlib

import numpy as np
import soxr

import mt3_events as me
from mt3_events.base import terminal
from mt3_events.curation.labels.checking import check_labels
from mt3_events.curation.labels.findings import Finding, corrected_notes

LONGEST_SECONDS = 120


def _offset(notes, samples, rng):
    late = rng.choice([-1, 1]) * np.exp(rng.uniform(np.log(0.06), np.log(2)))
    return corrected_notes(notes, [Finding("offset", -late)]), samples, "offset", late, 0.03


def _drift(notes, samples, rng):
    ratio = 1 + rng.choice([-1, 1]) * np.exp(rng.uniform(np.log(0.005), np.log(0.1)))
    labels = corrected_notes(notes, [Finding("drift", 1 / ratio)])
    return labels, samples, "drift", ratio, 0.002


def _sample_rate(notes, samples, rng):
    ratio = (48000 / 44100) ** rng.choice([-1, 1])
    return notes, soxr.resample(samples, 16000 * ratio, 16000), "drift", ratio, 0.002


def _transposed(notes, samples, rng, sizes=range(1, 12)):
    high = rng.choice([-1, 1]) * rng.choice(sizes)
    return corrected_notes(notes, [Finding("transposed", -high)]), samples, "transposed", high, 0


def _octave(notes, samples, rng):
    return _transposed(notes, samples, rng, [12])


def _silence(notes, samples, rng):
    """Five seconds from a note's onset become faint noise."""
    first = int(np.quantile(notes.start, 0.3) * 16000)
    samples = samples.copy()
    gap = samples[first : first + 5 * 16000]
    gap[:] = rng.normal(0, samples.std() * 10 ** rng.uniform(-4, -2), len(gap))
    return notes, samples, "silent", 5, 3


def _unlabelled(notes, samples, rng):
    """The last 40% of the notes are missing."""
    cut = np.quantile(notes.start, 0.6)
    labels = notes[notes.start < cut]
    labels = labels.replace(end=np.minimum(labels.end, cut))
    return labels, samples, "unlabelled", notes.duration - cut, (notes.duration - cut) / 2


FAULTS = {
    "Offset": _offset,
    "Drift": _drift,
    "Sample rate": _sample_rate,
    "Transposed": _transposed,
    "Octave": _octave,
    "Silence": _silence,
    "Unlabelled": _unlabelled,
}


def _read(midi):
    samples = me.read_audio(midi.with_suffix(".wav"))[: LONGEST_SECONDS * 16000]
    notes = me.read_midi(midi)
    notes = notes[notes.start < LONGEST_SECONDS]
    return notes.replace(end=np.minimum(notes.end, LONGEST_SECONDS)), samples


def trials(midi, others):
    """Yields each fault's name, whether the check gave the right answer, and its findings."""
    notes, samples = _read(midi)
    rng = np.random.default_rng(zlib.crc32(midi.name.encode()))
    findings = check_labels(notes, samples) or ()
    yield "Nothing", not findings, findings

    for name, plant in FAULTS.items():
        labels, audio, kind, amount, tolerance = plant(notes, samples, rng)
        if kind == "transposed" and notes.is_drum.all():
            continue
        findings = check_labels(labels, audio) or ()
        amounts = [finding.amount for finding in findings if finding.kind == kind]
        yield name, bool(amounts) and abs(amounts[0] - amount) <= tolerance, (amount, *findings)

    findings = check_labels(_read(others[rng.integers(len(others))])[0], samples) or ()
    yield "Other labels", any(finding.kind == "mismatch" for finding in findings), findings


def figures(folder):
    """Takes pairs of WAV and MIDI files, in a folder for each kind of music.

    Files whose names agree up to an `@` are one piece, and are never swapped for each other.
    """
    files = sorted(folder.glob("*/*.mid"))
    results = collections.defaultdict(lambda: collections.defaultdict(list))
    for midi in files:
        piece = midi.stem.partition("@")[0]
        others = [file for file in files if file.stem.partition("@")[0] != piece]
        alike = [file for file in others if file.parent == midi.parent]
        for fault, is_right, _ in trials(midi, alike or others):
            results[midi.parent.name][fault].append(is_right)
            results["all"][fault].append(is_right)

    faults = list(results["all"])
    rows = [
        [kind, *(f"{sum(right[fault])}/{len(right[fault])}" for fault in faults)]
        for kind, right in sorted(results.items())
    ]
    print(terminal.table(rows, ["Right answers", *faults]))

    pieces = [_read(midi) for midi in files]
    started = time.process_time()
    for notes, samples in pieces:
        check_labels(notes, samples)
    seconds = sum(len(samples) for _, samples in pieces) / 16000
    print(
        f"The label check runs at {seconds / (time.process_time() - started):.0f} times real time"
    )
